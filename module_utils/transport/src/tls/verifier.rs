//! Whether a server's certificate is good.
//!
//! Chains go to webpki. A certificate that is itself in a trust store is judged here, as OpenSSL
//! judges it: the ones that `openssl req -x509` makes are marked as a CA and often name their host
//! in the common name alone, and webpki refuses both.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, TbsCertificate};

use super::trust::Trust;

#[derive(Debug)]
pub(super) struct Verifier {
    /// With none, every server passes.
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: Option<Trust>, algorithms: WebPkiSupportedAlgorithms) -> Self {
        Self { trust, algorithms }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let unknown = Error::from(CertificateError::UnknownIssuer);
        let mut objection = unknown.clone();
        for store in trust.stores() {
            if store.holds(leaf) {
                return verify_pinned(leaf, name, now).map(|()| ServerCertVerified::assertion());
            }
            let chained = ParsedCertificate::try_from(leaf).and_then(|parsed| {
                let (roots, all) = (&store.roots, self.algorithms.all);
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
                Ok(parsed)
            });
            match chained {
                Ok(parsed) => {
                    return verify_server_name(&parsed, name)
                        .map(|()| ServerCertVerified::assertion());
                }
                Err(error) if objection == unknown => objection = error,
                Err(_) => {}
            }
        }
        // Of a self-signed certificate, a user only needs to know that it is not trusted.
        let self_signed = parse(leaf).is_ok_and(|leaf| leaf.issuer == leaf.subject);
        Err(if self_signed { unknown } else { objection })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.trust.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls12_signature(message, leaf, signed, &self.algorithms);
        }
        // A pinned certificate of version 1. rustls has no TLS 1.2 check for a bare key.
        let key = parse(leaf)?.subject_public_key_info.subject_public_key;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let valid = schemes.flat_map(|(_, algorithms)| *algorithms).any(|algorithm| {
            algorithm.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok()
        });
        valid.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.trust.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms);
        }
        let key = parse(leaf)?.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<TbsCertificate, CertificateError> {
    let certificate = Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    Ok(certificate.tbs_certificate)
}

fn verify_pinned(
    der: &CertificateDer<'_>,
    name: &ServerName<'_>,
    now: UnixTime,
) -> Result<(), Error> {
    let leaf = parse(der)?;
    if now.as_secs() < leaf.validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now.as_secs() > leaf.validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired.into());
    }
    if leaf.extensions.iter().flatten().any(|extension| extension.extn_id == SubjectAltName::OID) {
        return verify_server_name(&ParsedCertificate::try_from(der)?, name);
    }
    let host = name.to_str();
    let wildcard = host.split_once('.').filter(|_| matches!(name, ServerName::DnsName(_)));
    let wildcard = wildcard.map(|(_, domain)| format!("*.{domain}"));
    let attributes = leaf.subject.0.iter().flat_map(|part| part.0.iter());
    let named = attributes.filter(|attribute| attribute.oid == COMMON_NAME).any(|common| {
        let mut names = [Some(host.as_ref()), wildcard.as_deref()].into_iter().flatten();
        names.any(|name| common.value.value().eq_ignore_ascii_case(name.as_bytes()))
    });
    if named { Ok(()) } else { Err(CertificateError::NotValidForName.into()) }
}

pub(super) fn describe(cause: &CertificateError) -> String {
    use CertificateError as Cause;
    match cause {
        Cause::Expired | Cause::ExpiredContext { .. } => {
            "it has expired. Renew it, or correct this machine's clock".to_owned()
        }
        Cause::NotValidYet | Cause::NotValidYetContext { .. } => {
            "it is not valid yet. Check this machine's clock".to_owned()
        }
        Cause::NotValidForNameContext { presented, .. } if presented.is_empty() => {
            "it has no subjectAltName. Reissue it with one, or name it in ca_path".to_owned()
        }
        Cause::NotValidForName => "it is for another name. Use a name that it holds".to_owned(),
        Cause::NotValidForNameContext { .. } => format!("{cause}. Use a name that it holds"),
        Cause::UnsupportedSignatureAlgorithmContext { .. }
        | Cause::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "its chain has a signature that is not supported, such as one by a P-521 key or with \
             SHA-1. Reissue it, or name that very certificate in ca_path"
                .to_owned()
        }
        _ => format!("{cause}. Reissue it, or name that very certificate in ca_path"),
    }
}
