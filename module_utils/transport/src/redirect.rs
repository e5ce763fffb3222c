//! Which redirects are followed.

use crate::proxy::Proxies;
use crate::url::Target;
use crate::{Fault, FaultKind, Method};

pub(crate) const MAX_REDIRECTS: usize = 5;

/// Where to repeat the request, if this answer is a redirect.
pub(crate) fn follow(
    method: Method,
    from: &Target,
    status: u16,
    location: Option<&str>,
) -> Result<Option<Target>, Fault> {
    let (301..=303 | 307 | 308, Some(location)) = (status, location) else { return Ok(None) };
    // 302 and 303 are also how a server says "done; see this other address".
    let maybe_received = matches!(status, 302 | 303);
    let refuse = |what: String| Fault {
        kind: FaultKind::Redirect,
        maybe_received,
        message: format!("{method} {from} was redirected ({status}) to {what}"),
    };
    let to = from
        .resolve(location.trim())
        .map_err(|reason| refuse(format!("an address that is not usable: {reason}.")))?;
    let objection = if from.origin.tls && !to.origin.tls {
        "which would drop TLS. Correct the redirect on the server or its proxy"
    } else if method == Method::Get {
        return Ok(Some(to));
    } else if to.origin != from.origin {
        "and a write never goes to another origin. If that is the server's address, configure it"
    } else if maybe_received {
        "and is not repeated there, since it may have taken effect. A login page may be in the way"
    } else {
        return Ok(Some(to));
    };
    Err(refuse(format!("{to}, {objection}.")))
}

pub(crate) fn endless(method: Method, last: &Target) -> Fault {
    Fault::unsent(
        FaultKind::Redirect,
        format!("{method} was redirected more than {MAX_REDIRECTS} times, last to {last}."),
    )
}

/// A refusal at the other origin says nothing about the credentials, which it never saw.
pub(crate) fn needs_credentials(first: &Target, last: &Target, status: u16) -> Fault {
    Fault::unsent(
        FaultKind::Redirect,
        format!(
            "GET {first} was redirected to {last}, which answered {status}. Credentials never go \
             to another origin. If that is the server's address, configure it."
        ),
    )
}

/// For the fuzzer: the URL that a 307 would lead to, with its proxy chosen and nothing sent.
pub fn route_of_redirect(
    method: Method,
    from: &str,
    location: &str,
    env: &dyn Fn(&str) -> Option<String>,
) -> Result<String, Fault> {
    let from = Target::of_request(from)?;
    let to = follow(method, &from, 307, Some(location))?.unwrap_or(from);
    Proxies::from_env(env).for_origin(&to.origin)?;
    Ok(to.url())
}
