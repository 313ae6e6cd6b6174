use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Api, RepoApi, git, stdout_of};

pub const SHARED_KEY: &str = "key-for-tests";

/// A `ctxd` process with a data root of its own. Killed when dropped.
pub struct Server {
    pub url: String,
    /// What it printed before it began to listen.
    pub greeting: String,
    process: Option<Child>,
    environment: Vec<(String, String)>,
    folder: TempDir,
}

impl Server {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// An empty value unsets a variable.
    pub fn start_with(environment: &[(&str, &str)]) -> Self {
        let mut server = Self::stopped(environment);
        server.restart();
        server
    }

    /// One that finds the git program, and so can serve clones.
    pub fn start_with_git(environment: &[(&str, &str)]) -> Self {
        Self::start_with(&[environment, &[("PATH", &std::env::var("PATH").unwrap())]].concat())
    }

    /// Not running yet, so that its data root can be prepared.
    pub fn stopped(environment: &[(&str, &str)]) -> Self {
        let defaults = [
            ("CONTEXO_API_KEY", SHARED_KEY),
            ("CONTEXO_LISTEN_ADDR", "127.0.0.1:0"),
            ("CONTEXO_MODEL", "off"),
            ("CONTEXO_RATELIMIT_DISABLE", "1"),
        ];
        Self {
            url: String::new(),
            greeting: String::new(),
            process: None,
            environment: defaults
                .iter()
                .chain(environment)
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            folder: TempDir::new().unwrap(),
        }
    }

    /// `ctxd` with these arguments, on this server's data root. It finds no git program.
    pub fn ctxd(&self, arguments: &[&str]) -> Command {
        self.ctxd_under(&[], arguments)
    }

    fn ctxd_under(&self, wrapper: &[&str], arguments: &[&str]) -> Command {
        // A benchmark may time another build, given by its full path.
        let other = std::env::var("CTX_BENCH_CTXD").ok();
        let program = [wrapper, &[other.as_deref().unwrap_or(env!("CARGO_BIN_EXE_ctxd"))]].concat();
        let mut command = Command::new(Path::new("/usr/bin").join(program[0]));
        command
            .args(&program[1..])
            .args(arguments)
            .env_clear()
            .env("PATH", "/nonexistent")
            .env("CONTEXO_DATA_ROOT", self.root());
        command.envs(self.environment.iter().cloned()).current_dir("/");
        command
    }

    /// Kills the server if it runs, and starts it on a new port.
    pub fn restart(&mut self) {
        self.restart_under(&[]);
    }

    /// `wrapper` is a program in `/usr/bin` that becomes the server, with its arguments.
    pub fn restart_under(&mut self, wrapper: &[&str]) {
        self.kill();
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.folder.path().join("log"))
            .unwrap();
        let process = self
            .ctxd_under(wrapper, &["serve"])
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let stdout = self.process.insert(process).stdout.take().unwrap();
        self.greeting.clear();
        self.url.clear();
        for line in BufReader::new(stdout).lines().map(Result::unwrap) {
            match line.strip_prefix("ctxd is listening on ") {
                Some(url) => return self.url = url.to_owned(),
                None => self.greeting += &format!("{line}\n"),
            }
        }
        panic!("ctxd did not start:\n{}", self.log());
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// A field of its `/proc` status: `VmRSS` now, or `VmHWM` at its peak. Needs Linux.
    pub fn memory_mib(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap() / 1024
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("http://")).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.process.as_ref().unwrap()), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.take().unwrap().wait().unwrap()
    }

    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        assert!(self.wait().success(), "{}", self.log());
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn git_dir(&self, repo: &str) -> PathBuf {
        self.root().join(format!("repos/{repo}.git"))
    }

    /// Damages a loose object by giving it the file of another. Both are git revisions.
    pub fn overwrite_object(&self, repo: &str, object: &str, with: &str) {
        let folder = self.git_dir(repo);
        let [object, with] = [object, with].map(|revision| {
            let id = git(&folder, &["rev-parse", revision]);
            folder.join(format!("objects/{}/{}", &id[..2], id[2..].trim()))
        });
        fs::remove_file(&object).unwrap();
        fs::copy(with, object).unwrap();
    }

    /// The log, with every request that has been answered so far.
    pub fn log(&self) -> String {
        let read = || fs::read_to_string(self.folder.path().join("log")).unwrap();
        // Lines are written in batches, in order: wait for that of one more request.
        let markers = || read().matches(r#""method":"other""#).count();
        let before = markers();
        if self.process.is_some()
            && self.with_token("").try_send("TRACE", "/health", &[], b"").is_ok()
        {
            let late = (0..3000).take_while(|_| markers() == before);
            late.for_each(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        }
        read()
    }

    pub fn with_token(&self, token: &str) -> Api {
        Api::new(&self.url, token)
    }

    /// A repo, reached with the shared key.
    pub fn repo(&self, id: &str) -> RepoApi {
        self.with_token(SHARED_KEY).repo(id)
    }

    /// Makes the account `<name>@example.com`.
    pub fn add_user(&self, name: &str) -> Api {
        let printed = stdout_of(&mut self.ctxd(&[
            "user",
            "add",
            &format!("{name}@example.com"),
            "--name",
            name,
        ]));
        self.with_token(printed.lines().last().unwrap())
    }

    pub fn add_member(&self, repo: &str, name: &str, role: &str) {
        stdout_of(&mut self.ctxd(&[
            "member",
            "add",
            repo,
            &format!("{name}@example.com"),
            "--role",
            role,
        ]));
    }

    /// Runs a `ctxd` command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(&mut self.ctxd(arguments))
    }

    /// Runs a `ctxd` command that must fail, and returns all that it printed.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = self.ctxd(arguments).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success(), "ctxd {arguments:?} succeeded\n{printed}");
        printed
    }

    /// Another server, started from a backup that is made now.
    pub fn restored_copy(&self) -> Self {
        let mut copy = Self::stopped(&[]);
        let backup = copy.folder.path().join("backup");
        stdout_of(self.ctxd(&["backup"]).arg(&backup));
        stdout_of(copy.ctxd(&["restore"]).arg(&backup));
        copy.restart();
        copy
    }

    pub fn import(&self, source: &Path, repo: &str) -> String {
        stdout_of(self.ctxd(&["import", "--repo", repo]).arg(source))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
