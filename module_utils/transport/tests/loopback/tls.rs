use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use bide_transport::{Fault, FaultKind, Http, Network, Request, TlsSettings};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, SigningKey};
use rustls::crypto::{CryptoProvider, SupportedKxGroup, ring};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion};
use tempfile::TempDir;
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};

use crate::server::{Server, ok, redirect};
use crate::{client_with, get, post, trusting_all};

/// A certificate and its key, also as `cert.pem`, `key.pem` and `both.pem` in a folder.
pub struct Holder {
    params: CertificateParams,
    der: CertificateDer<'static>,
    key: KeyPair,
    folder: TempDir,
}

fn params(common_name: &str, names: &[&str], ca: bool) -> CertificateParams {
    let names: Vec<_> = names.iter().map(|name| (*name).to_owned()).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    if ca {
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    params
}

pub fn self_signed() -> Holder {
    Holder::new(params("awx", &["localhost"], true), None)
}

fn authority(name: &str) -> Holder {
    Holder::new(params(name, &[], true), None)
}

impl Holder {
    fn new(params: CertificateParams, issuer: Option<&Self>) -> Self {
        let key = KeyPair::generate().unwrap();
        let certificate = match issuer {
            Some(ca) => params.signed_by(&key, &Issuer::from_params(&ca.params, &ca.key)),
            None => params.self_signed(&key),
        };
        let der = certificate.unwrap().der().clone();
        Self { params, der, key, folder: TempDir::new().unwrap() }.saved()
    }

    fn saved(self) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let body = BASE64_STANDARD.encode(&self.der);
        let cert = format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
        let key = self.key.serialize_pem();
        for (name, pem) in
            [("both.pem", &format!("{key}{cert}")), ("cert.pem", &cert), ("key.pem", &key)]
        {
            fs::write(self.path(name), pem).unwrap();
        }
        self
    }

    /// What `openssl x509 -req -signkey` made before OpenSSL 3.2.
    fn into_version_1(self) -> Self {
        let mut certificate = x509_cert::Certificate::from_der(&self.der).unwrap();
        certificate.tbs_certificate.version = x509_cert::Version::V1;
        certificate.tbs_certificate.extensions = None;
        let signature = self.key.sign(&certificate.tbs_certificate.to_der().unwrap()).unwrap();
        certificate.signature = BitString::from_bytes(&signature).unwrap();
        Self { der: certificate.to_der().unwrap().into(), ..self }.saved()
    }

    fn issue(&self, name: &str) -> Self {
        Self::new(params("leaf", &[name], false), Some(self))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn as_ca_path(&self) -> TlsSettings {
        TlsSettings { ca_path: Some(self.path("cert.pem")), ..TlsSettings::default() }
    }

    pub fn serve(&self) -> ServerConfig {
        self.serve_with(&TLS13, None)
    }

    fn serve_with(
        &self,
        version: &'static SupportedProtocolVersion,
        clients: Option<&Self>,
    ) -> ServerConfig {
        self.serve_on(ring::ALL_KX_GROUPS, version, clients)
    }

    fn serve_on(
        &self,
        curves: &[&'static dyn SupportedKxGroup],
        version: &'static SupportedProtocolVersion,
        clients: Option<&Self>,
    ) -> ServerConfig {
        #[allow(deprecated)]
        let provider =
            Arc::new(CryptoProvider { kx_groups: curves.to_vec(), ..ring::default_provider() });
        let builder = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[version])
            .unwrap();
        let key = PrivateKeyDer::try_from(self.key.serialize_der()).unwrap();
        let key = provider.key_provider.load_private_key(key).unwrap();
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |ca| {
            let mut roots = RootCertStore::empty();
            roots.add(ca.der.clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build().unwrap()
        });
        let certified = SingleCertAndKey::from(CertifiedKey::new(vec![self.der.clone()], key));
        builder.with_client_cert_verifier(verifier).with_cert_resolver(Arc::new(certified))
    }
}

fn write_to(config: ServerConfig, tls: &TlsSettings, env: &[(&str, &str)]) -> Result<(), Fault> {
    let server = Server::replying(Some(config), |_| ok(""));
    let result = client_with(tls, env).send(&post(&server.url));
    assert_eq!(server.requests().len(), usize::from(result.is_ok()));
    result.map(drop)
}

#[track_caller]
fn assert_refused(result: Result<(), Fault>, reason: &str) {
    let fault = result.unwrap_err();
    assert_eq!((fault.kind, fault.maybe_received), (FaultKind::Certificate, false), "{fault}");
    assert!(fault.message.contains(reason), "{fault}");
}

#[test]
fn a_company_ca_is_trusted_through_ca_path_or_either_variable() {
    let (ca, other) = (authority("corp"), authority("other"));
    let leaf = ca.issue("localhost");
    let (file, folder) = (ca.path("cert.pem"), ca.path(""));
    let folder_as_ca_path = TlsSettings { ca_path: Some(folder.clone()), ..TlsSettings::default() };
    write_to(leaf.serve(), &ca.as_ca_path(), &[]).unwrap();
    write_to(leaf.serve(), &folder_as_ca_path, &[]).unwrap();
    fs::copy(&file, ca.path("5ed36f99.0")).unwrap();
    // ca_path adds to the other stores.
    for variable in [("SSL_CERT_FILE", &file), ("SSL_CERT_DIR", &folder)] {
        let env = [(variable.0, variable.1.to_str().unwrap())];
        write_to(leaf.serve(), &other.as_ca_path(), &env).unwrap();
    }
    assert_refused(write_to(leaf.serve(), &other.as_ca_path(), &[]), "ca_path or SSL_CERT_FILE");
    let elsewhere = ca.issue("elsewhere");
    assert_refused(write_to(elsewhere.serve(), &ca.as_ca_path(), &[]), "elsewhere");
}

#[test]
fn only_hashed_names_count_in_the_systems_directory() {
    let ca = authority("corp");
    let leaf = ca.issue("localhost");
    let write_with_ca_named = |name: &str| {
        let folder = TempDir::new().unwrap();
        std::os::unix::fs::symlink(ca.path("cert.pem"), folder.path().join(name)).unwrap();
        let env = [("SSL_CERT_DIR", folder.path().to_str().unwrap())];
        write_to(leaf.serve(), &TlsSettings::default(), &env)
    };
    for name in ["5ed36f99.0", "0000abcd.12"] {
        write_with_ca_named(name).unwrap();
    }
    for name in
        ["stray.pem", "5ed36f99.pem", "5ed36f99.r0", "5ed36f99.0.bak", "snakeoil.0", "abc.0"]
    {
        assert_refused(write_with_ca_named(name), "its issuer is unknown");
    }
}

#[test]
fn a_self_signed_certificate_is_trusted_as_openssl_trusts_it() {
    let by_common_name = || Holder::new(params("LocalHost", &[], true), None);
    let no_ca = Holder::new(params("awx", &["localhost"], false), None);
    for holder in [self_signed(), no_ca, by_common_name(), by_common_name().into_version_1()] {
        for version in [&TLS12, &TLS13] {
            let serve = || holder.serve_with(version, None);
            write_to(serve(), &holder.as_ca_path(), &[]).unwrap();
            write_to(serve(), &trusting_all(), &[]).unwrap();
            assert_refused(write_to(serve(), &self_signed().as_ca_path(), &[]), "self-signed");
        }
    }
}

#[test]
fn a_trusted_self_signed_certificate_still_needs_its_name_dates_and_key() {
    let mut expired = params("localhost", &[], true);
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let mut early = params("localhost", &[], true);
    early.not_before = rcgen::date_time_ymd(3001, 1, 1);
    for (params, reason) in [
        (expired, "expired"),
        (early, "not valid yet"),
        (params("elsewhere", &[], true), "another name"),
        (params("localhost", &["elsewhere"], true), "elsewhere"),
    ] {
        let holder = Holder::new(params, None);
        assert_refused(write_to(holder.serve(), &holder.as_ca_path(), &[]), reason);
    }
    for genuine in
        [self_signed(), Holder::new(params("localhost", &[], true), None).into_version_1()]
    {
        let wrong_key = Holder { key: KeyPair::generate().unwrap(), ..genuine };
        for version in [&TLS12, &TLS13] {
            let result =
                write_to(wrong_key.serve_with(version, None), &wrong_key.as_ca_path(), &[]);
            assert_refused(result, "not trusted");
        }
    }
}

#[test]
fn a_client_certificate_is_shown_and_its_refusal_is_certain() {
    let (ca, server) = (authority("corp"), self_signed());
    let (user, stranger) = (ca.issue("user"), authority("other").issue("user"));
    let settings = |cert, key| TlsSettings { client_cert: cert, client_key: key, ..trusting_all() };
    for version in [&TLS12, &TLS13] {
        let write = |tls| write_to(server.serve_with(version, Some(&ca)), &tls, &[]);
        write(settings(Some(user.path("cert.pem")), Some(user.path("key.pem")))).unwrap();
        write(settings(Some(user.path("both.pem")), None)).unwrap();
        assert_refused(write(settings(None, None)), "client_cert");
        assert_refused(write(settings(Some(stranger.path("both.pem")), None)), "client_cert");
    }
}

#[test]
fn a_refusal_is_read_though_the_server_hangs_up_while_we_write() {
    let config = self_signed().serve_with(&TLS13, Some(&authority("corp")));
    let server = Server::replying(Some(config), |_| ok(""));
    let more_than_sockets_buffer = "x".repeat(16 << 20);
    let request = Request {
        body: Some(serde_json::Value::from(more_than_sockets_buffer).into()),
        ..post(&server.url)
    };
    assert_refused(client_with(&trusting_all(), &[]).send(&request).map(drop), "client_cert");
}

#[test]
fn a_client_certificate_is_not_shown_to_another_origin() {
    let ca = authority("corp");
    let other = Server::replying(Some(self_signed().serve_with(&TLS13, Some(&ca))), |_| ok(""));
    let location = other.url.clone();
    let server = Server::replying(Some(self_signed().serve()), move |_| redirect(302, &location));
    let user = ca.issue("user");
    let http = client_with(
        &TlsSettings { client_cert: Some(user.path("both.pem")), ..trusting_all() },
        &[],
    );
    assert!(http.send(&get(&other.url)).is_ok());
    assert_refused(http.send(&get(&server.url)).map(drop), "wants a client certificate");
}

#[test]
fn unusable_files_are_named_before_any_request() {
    let (one, two) = (self_signed(), self_signed());
    for (ca_path, client_cert, client_key, reason) in [
        (Some(one.path("absent")), None, None, "cannot be read"),
        (Some(one.path("key.pem")), None, None, "holds no certificate"),
        (None, Some(one.path("")), None, "not a regular file"),
        (None, Some(one.path("cert.pem")), None, "holds no private key"),
        (None, None, Some(one.path("key.pem")), "needs client_cert"),
        (None, Some(one.path("cert.pem")), Some(two.path("key.pem")), "not the key of"),
    ] {
        let tls = TlsSettings { validate_certs: true, ca_path, client_cert, client_key };
        let fault = Http::new(&tls, &|_| None, Arc::new(|| ())).err().unwrap();
        assert!(fault.kind == FaultKind::Settings && fault.message.contains(reason), "{fault}");
    }
}

#[test]
fn a_failed_handshake_sent_nothing() {
    let write = |server: &Server| {
        let url = server.url.replace("http", "https");
        client_with(&trusting_all(), &[]).send(&post(&url)).unwrap_err()
    };
    let plain = write(&Server::start(None, |mut peer| {
        peer.write("HTTP/1.1 400 Bad Request\r\n\r\n");
        peer.wait_for_hang_up();
    }));
    assert!(!plain.maybe_received && plain.message.contains("http://"), "{plain}");
    let hung_up = write(&Server::start(None, drop));
    assert!(!hung_up.maybe_received && hung_up.is_transient(), "{hung_up}");
}

#[test]
fn an_alert_in_answer_to_our_hello_never_blames_a_client_certificate() {
    // handshake_failure, insufficient_security and protocol_version.
    for (alert, cause) in [(40, "P-521"), (71, "CBC"), (70, "TLS 1.2 or 1.3")] {
        let server = Server::start(None, move |mut peer| {
            peer.stream.write_all(&[21, 3, 3, 0, 2, 2, alert]).unwrap();
            peer.wait_for_hang_up();
        });
        let url = server.url.replace("http", "https");
        let result = client_with(&trusting_all(), &[]).send(&post(&url)).map(drop);
        assert!(!result.as_ref().unwrap_err().message.contains("client"));
        assert_refused(result, cause);
    }
}

#[test]
fn a_server_may_insist_on_any_one_curve() {
    let holder = self_signed();
    for curve in ring::ALL_KX_GROUPS {
        for version in [&TLS12, &TLS13] {
            let result =
                write_to(holder.serve_on(&[*curve], version, None), &holder.as_ca_path(), &[]);
            assert!(result.is_ok(), "{curve:?}, {version:?}: {result:?}");
        }
    }
}
