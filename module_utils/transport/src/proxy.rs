//! The proxy variables, as curl reads them. As in Python, an entry of `no_proxy` may have a port.

use std::net::IpAddr;

use ipnet::IpNet;
use secrecy::{ExposeSecret, SecretString};

use crate::url::{Origin, decode_credentials, split_authority, split_scheme};
use crate::{Authorization, Fault};

#[derive(Clone, Debug)]
pub(crate) struct Proxy {
    pub origin: Origin,
    pub authorization: Authorization,
    /// The variable that named it.
    pub variable: &'static str,
}

impl Proxy {
    fn parse(variable: &'static str, value: &str) -> Result<Self, Fault> {
        let unusable = |reason: &str| {
            Fault::settings(format!(
                "The proxy in {variable} is not usable: {reason}. \
                 Correct it, or list the server in no_proxy."
            ))
        };
        let (scheme, rest) = split_scheme(value).unwrap_or(("http".to_owned(), value));
        let (tls, default_port) = match scheme.as_str() {
            "http" => (false, 1080),
            "https" => (true, 443),
            _ => return Err(unusable(&format!("only http and https are supported, not {scheme}"))),
        };
        let (user, authority, path) = split_authority(rest);
        if path.contains('@') {
            return Err(unusable("a `/`, `?` or `#` in its password must be percent-encoded"));
        }
        let origin = Origin::parse(tls, authority, default_port).map_err(unusable)?;
        let credentials = user.map(decode_credentials);
        let authorization = credentials.map_or(Authorization::None, |(username, password)| {
            Authorization::Basic { username, password }
        });
        Ok(Self { origin, authorization, variable })
    }

    pub fn refused_login(&self) -> Fault {
        Fault::settings(format!(
            "The proxy {} wants a valid user and password (407). \
             Put them in {} as http://USER:PASSWORD@HOST:PORT.",
            self.origin, self.variable
        ))
    }
}

/// A malformed proxy is an error only for a request that would go through it.
#[derive(Debug)]
pub(crate) struct Proxies {
    http: Option<Result<Proxy, Fault>>,
    https: Option<Result<Proxy, Fault>>,
    exempt: String,
}

impl Proxies {
    pub fn from_env(env: &dyn Fn(&str) -> Option<String>) -> Self {
        let first = |names: &[&'static str]| {
            names.iter().find_map(|name| {
                let value = env(name)?.trim().to_owned();
                (!value.is_empty()).then_some((*name, value))
            })
        };
        let proxy = |names| first(names).map(|(name, value)| Proxy::parse(name, &value));
        Self {
            // Not HTTP_PROXY: under CGI a request's `Proxy` header sets that one.
            http: proxy(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            https: proxy(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            exempt: first(&["no_proxy", "NO_PROXY"])
                .map(|(_, list)| list.to_ascii_lowercase())
                .unwrap_or_default(),
        }
    }

    pub fn for_origin(&self, origin: &Origin) -> Result<Option<&Proxy>, Fault> {
        let mut exempt = self.exempt.split(|c: char| c == ',' || c.is_whitespace());
        if exempt.any(|entry| covers(entry, origin)) {
            return Ok(None);
        }
        let proxy = if origin.tls { &self.https } else { &self.http };
        proxy.as_ref().map(|proxy| proxy.as_ref().map_err(Fault::clone)).transpose()
    }

    /// Each password, plain and as it travels in a header.
    pub fn secrets(&self) -> Vec<SecretString> {
        let mut secrets = Vec::new();
        for proxy in [&self.http, &self.https].into_iter().flatten().flatten() {
            if let Authorization::Basic { password, .. } = &proxy.authorization
                && !password.expose_secret().is_empty()
            {
                secrets.push(password.clone());
                let header = proxy.authorization.header_value();
                secrets.extend(header.map(|h| h.expose_secret().replacen("Basic ", "", 1).into()));
            }
        }
        secrets
    }
}

/// Whether one entry of `no_proxy` covers the origin. Names are never resolved for this.
fn covers(entry: &str, origin: &Origin) -> bool {
    if entry == "*" {
        return true;
    }
    // The last group of an IPv6 address without brackets is not a port.
    let with_port =
        entry.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    let entry = match with_port {
        Some((host, port)) if port.parse() == Ok(origin.port) => host,
        Some(_) => return false,
        None => entry,
    };
    if let Some(ip) = origin.ip() {
        let entry = entry.replace(['[', ']'], "");
        return entry.parse::<IpAddr>().is_ok_and(|listed| listed == ip)
            || entry.parse::<IpNet>().is_ok_and(|range| range.contains(&ip));
    }
    let domain = entry.trim_matches('.');
    let front = origin.host.trim_end_matches('.').strip_suffix(domain);
    !domain.is_empty() && front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::url::Target;

    fn proxies(variables: &[(&str, &str)]) -> Proxies {
        Proxies::from_env(&|name| {
            variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
        })
    }

    fn route(variables: &[(&str, &str)], url: &str) -> String {
        match proxies(variables).for_origin(&Target::of_request(url).unwrap().origin) {
            Ok(proxy) => proxy.map_or("direct".to_owned(), |proxy| proxy.origin.to_string()),
            Err(fault) => fault.message,
        }
    }

    #[test]
    fn each_scheme_has_its_variables_in_order() {
        let all = [
            ("https_proxy", "a:1"),
            ("HTTPS_PROXY", "b:2"),
            ("all_proxy", "c"),
            ("ALL_PROXY", "https://d/"),
        ];
        let chosen = [0, 1, 2, 3, 4].map(|from| route(&all[from..], "https://awx"));
        assert_eq!(chosen, ["http://a:1", "http://b:2", "http://c:1080", "https://d", "direct"]);
        assert_eq!(route(&all, "http://awx"), "http://c:1080");
        assert_eq!(route(&[("http_proxy", "a:1")], "https://awx"), "direct");
        assert_eq!(route(&[("HTTP_PROXY", "a:1")], "http://awx"), "direct");
        assert_eq!(
            route(&[("https_proxy", ""), ("HTTPS_PROXY", "b:2")], "https://awx"),
            "http://b:2"
        );
    }

    #[test]
    fn no_proxy_takes_domains_addresses_ranges_and_ports() {
        for (list, host, direct) in [
            ("*", "awx", true),
            ("Example.com", "example.com", true),
            ("example.com", "awx.example.com.", true),
            (".example.com", "example.com", true),
            ("example.com", "badexample.com", false),
            ("a, b  c,,", "c", true),
            (",.", "awx", false),
            ("10.0.0.0/8", "10.2.3.4", true),
            ("10.0.0.0/8", "11.2.3.4", false),
            ("3.4", "10.2.3.4", false),
            ("::1", "[::1]", true),
            ("[::1]", "[::1]", true),
            ("fd00::/8", "[fd00::7]", true),
            ("localhost", "127.0.0.1", false),
            ("awx.internal:8043", "awx.internal:8043", true),
            ("awx.internal:8043", "awx.internal", false),
            ("awx.internal:8043", "other.internal:8043", false),
            ("awx.internal", "awx.internal:8043", true),
            (".internal:443", "awx.internal", true),
            ("awx.internal:", "awx.internal", false),
            (":443", "awx.internal", false),
            ("10.2.3.4:8043", "10.2.3.4:8043", true),
            ("10.2.3.4:8043", "10.2.3.4:8044", false),
            ("[::1]:8043", "[::1]:8043", true),
            ("[::1]:8043", "[::1]", false),
            ("fd00::7:443", "[fd00::7]", false),
            ("fd00::7:443", "[fd00::7:443]:8043", true),
        ] {
            let route =
                route(&[("all_proxy", "p:1"), ("NO_PROXY", list)], &format!("https://{host}"));
            assert_eq!(route == "direct", direct, "{host} in {list}");
        }
    }

    #[test]
    fn an_unusable_proxy_matters_only_where_it_applies() {
        let variables = [("all_proxy", "socks5h://me:hunter2@p:1"), ("no_proxy", "near")];
        assert_eq!(route(&variables, "https://near"), "direct");
        let message = route(&variables, "https://far");
        assert!(message.contains("all_proxy") && message.contains("not socks5h"), "{message}");
        assert!(!message.contains("hunter2"));
    }

    #[test]
    fn passwords_are_secrets_in_both_forms() {
        let secrets = proxies(&[("https_proxy", "http://me:p%40ss@p:1")]).secrets();
        let secrets: Vec<_> = secrets.iter().map(ExposeSecret::expose_secret).collect();
        assert_eq!(secrets, ["p@ss", "bWU6cEBzcw=="]);
    }
}
