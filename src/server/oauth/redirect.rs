//! Where a client may have a person sent.

use url::Url;

const MAX_BYTES: usize = 1000;
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// An address that is HTTPS or on loopback.
pub struct Redirect {
    /// As a browser reads it.
    pub host: String,
    /// Two addresses match if this is the same.
    pub key: String,
}

impl Redirect {
    pub fn parse(uri: &str) -> Option<Self> {
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\\#".contains(&byte);
        if uri.len() > MAX_BYTES || !uri.bytes().all(is_plain) {
            return None;
        }
        let url = Url::parse(uri).ok()?;
        let host = url.host_str()?.to_owned();
        let start = format!("{}://{host}", url.scheme());
        let rest = uri.strip_prefix(&start)?;
        let key = match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => return None,
            "https" => uri.to_owned(),
            // A program on the person's machine takes whichever port is free.
            "http" if LOOPBACK.contains(&host.as_str()) => {
                start + rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit())
            }
            _ => return None,
        };
        Some(Self { host, key })
    }

    pub fn is_loopback(&self) -> bool {
        LOOPBACK.contains(&self.host.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_port_on_loopback_may_differ() {
        let key = |uri| Redirect::parse(uri).unwrap().key;
        assert_eq!(key("http://127.0.0.1:1/cb?a=1"), key("http://127.0.0.1/cb?a=1"));
        assert_eq!(key("http://[::1]:1/cb"), key("http://[::1]:2/cb"));
        assert_ne!(key("http://127.0.0.1/cb"), key("http://localhost/cb"));
        assert_ne!(key("http://localhost/cb"), key("http://localhost/a/../cb"));
        assert_ne!(key("https://a.example/cb"), key("https://a.example:444/cb"));
        assert_ne!(key("https://a.example/cb"), key("https://a.example/cb/"));
    }

    #[test]
    fn an_address_is_https_or_loopback_and_plain_about_its_host() {
        let refused = [
            "",
            "/cb",
            "http://a.example/cb",
            "http://localhost.a.example/cb",
            "http://localhost:1@a.example/cb",
            "https://a.example@a.example/cb",
            "https://a.example\\@b.example/",
            "https:a.example/cb",
            "https://%61.example/cb",
            "https://ä.example/cb",
            "https://a.example/cb#x",
            "https://a.example/cb\n",
            "javascript://localhost/%0Aalert(1)",
            "app://localhost/cb",
        ];
        for uri in refused {
            assert!(Redirect::parse(uri).is_none(), "{uri}");
        }
    }
}
