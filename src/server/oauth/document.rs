//! Fetches a client's metadata document. A stranger chooses the address, so the request must reach
//! nothing that the stranger could not reach, and must cost little.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::ensure;
use ipnet::IpNet;
use ureq::Agent;
use ureq::config::{Config, ConfigBuilder};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use url::Url;

use crate::model::api::Code;
use crate::server::error::{Error, Result};
use crate::server::limits::CLIENT_DOCUMENTS;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 16 << 10;
const MAX_URL_BYTES: usize = 500;

/// Of IPv6, all but this is local, reserved, or stands for an IPv4 address.
const UNICAST: [&str; 2] = ["0.0.0.0/0", "2000::/3"];
/// IANA's ranges for special purposes, multicast, and the address of Azure's hosts.
const NOT_PUBLIC: [&str; 19] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "168.63.129.16/32",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    "2001::/23",
    "2001:db8::/32",
    "2002::/16",
    "3fff::/20",
];

/// The client's id as a URL, if it is one that a document may have.
pub fn address(client_id: &str) -> Option<Url> {
    let url = Url::parse(client_id).ok().filter(|url| url.as_str() == client_id)?;
    let is_plain = url.scheme() == "https"
        && !url.authority().contains('@')
        && url.path() != "/"
        && url.fragment().is_none();
    (is_plain && client_id.len() <= MAX_URL_BYTES).then_some(url)
}

pub async fn fetch(url: &Url, user_id: &str) -> Result<Vec<u8>> {
    let (turn, address) = (CLIENT_DOCUMENTS.take(Some(user_id)).await?, url.to_string());
    let fetched = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        get(&guarded(settings()), &address)
    });
    fetched.await.map_err(Error::internal)?.map_err(|error| {
        // The cause would tell the asker which names the server's own network has.
        tracing::warn!(host = url.host_str(), %error, "cannot fetch a client's document");
        Code::InvalidClient.error(format!(
            "cannot fetch the client's description from {url}; if this server cannot reach the \
             internet, its operator can turn oauth_client_documents off, so that clients register"
        ))
    })
}

/// With no proxy, since that would resolve the name out of the guard's sight.
fn settings() -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .https_only(true)
        .proxy(None)
        .max_redirects(0)
        .accept("application/json")
        .accept_encoding("identity")
        .timeout_global(Some(TIMEOUT))
}

fn guarded(settings: ConfigBuilder<AgentScope>) -> Agent {
    Agent::with_parts(settings.build(), DefaultConnector::default(), PublicOnly)
}

fn get(agent: &Agent, url: &str) -> anyhow::Result<Vec<u8>> {
    let reply = agent.get(url).call()?;
    ensure!(reply.status() == 200, "it answered {}", reply.status());
    // The inner limit is on what is sent, and the outer on what that may unpack to.
    let sent = reply.into_body().into_with_config().limit(MAX_BYTES).reader();
    let mut body = Vec::new();
    sent.take(MAX_BYTES).read_to_end(&mut body)?;
    ensure!((body.len() as u64) < MAX_BYTES, "it is too long");
    Ok(body)
}

/// The addresses that it lets through are the very ones that are connected to, so a name that
/// changes its answer gains nothing.
#[derive(Debug)]
struct PublicOnly;

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout)?;
        let mut public = self.empty();
        found.iter().filter(|it| is_public(it.ip())).for_each(|it| public.push(*it));
        if public.is_empty() { Err(ureq::Error::HostNotFound) } else { Ok(public) }
    }
}

fn is_public(address: IpAddr) -> bool {
    let holds = |range: &&str| range.parse::<IpNet>().expect("a range").contains(&address);
    UNICAST.iter().any(holds) && !NOT_PUBLIC.iter().any(holds)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, ErrorKind, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn only_the_addresses_of_the_internet_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.100.0.1 127.0.0.2 169.254.1.1 172.31.0.1 192.168.0.1 \
            198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 \
            2001::1 2002:a00:1:: fc00::1 fd00::1 fe80::1 ff02::1";
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 223.255.255.254 2001:200::1 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_document_is_at_a_plain_https_address_with_a_path() {
        assert!(address("https://a.example/client.json").is_some());
        let refused = "http://a.example/c https://a.example https://a.example/ ctxc_abc \
            https://me@a.example/c https://a.example/b/../c \
            https://a.example/c#d";
        for id in refused.split(' ') {
            assert!(address(id).is_none(), "{id}");
        }
    }

    #[test]
    fn loopback_is_never_connected_to_by_name_or_by_number() {
        let mock = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = mock.local_addr().unwrap().port();
        for host in ["127.0.0.1", "localhost"] {
            let error = get(&guarded(settings()), &format!("https://{host}:{port}/c")).unwrap_err();
            assert!(matches!(error.downcast_ref(), Some(ureq::Error::HostNotFound)), "{error}");
        }
        assert!(get(&settings().build().into(), &format!("http://127.0.0.1:{port}/c")).is_err());
        mock.set_nonblocking(true).unwrap();
        assert_eq!(mock.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    /// Without the guard and without TLS, which a mock on loopback could not pass.
    fn get_from_mock(head: &str, body: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mock = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/c", mock.local_addr().unwrap());
        let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len());
        let reply = [head.as_bytes(), body].concat();
        std::thread::spawn(move || {
            let (mut stream, _) = mock.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let _ = stream.write_all(&reply);
        });
        get(&settings().https_only(false).build().into(), &url)
    }

    #[test]
    fn only_a_short_and_direct_answer_is_taken() {
        assert_eq!(get_from_mock("200 OK", b"{}").unwrap(), b"{}");
        let moved = get_from_mock("302 Found\r\nLocation: /d", b"{}").unwrap_err();
        assert_eq!(moved.to_string(), "it answered 302 Found");
        let long = [b' '; 2 * MAX_BYTES as usize];
        assert!(get_from_mock("200 OK", &long).is_err());
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(&long).unwrap();
        let packed = packed.finish().unwrap();
        assert!(get_from_mock("200 OK\r\nContent-Encoding: gzip", &packed).is_err());
    }
}
