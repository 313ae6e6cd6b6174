use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::measure::time;
use crate::support::RepoApi;

/// The least that can time a read. A full HTTP client would take longer than the server does.
pub struct Reader {
    repo: RepoApi,
    stream: BufReader<TcpStream>,
    body: Vec<u8>,
}

impl Reader {
    pub fn new(repo: RepoApi) -> Self {
        let stream = TcpStream::connect(repo.api.url.trim_start_matches("http://")).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut reader = Self { repo, stream: BufReader::new(stream), body: vec![1; 4 << 20] };
        reader.read("timeline?limit=1");
        reader
    }

    /// To the last byte of the reply, which must not be a streamed one.
    pub fn read(&mut self, route: &str) -> Duration {
        let (target, token) = (self.repo.target(route), &self.repo.api.token);
        let request = format!(
            "GET {target} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {token}\r\n\r\n"
        );
        time(|| {
            self.stream.get_mut().write_all(request.as_bytes()).unwrap();
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                assert!(self.stream.read_line(&mut head).unwrap() > 0);
            }
            assert!(head.starts_with("HTTP/1.1 200"), "{route}: {head}");
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            self.stream.read_exact(&mut self.body[..length.parse().unwrap()]).unwrap();
        })
    }
}
