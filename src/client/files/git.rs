//! Runs the user's own `git`, only ever to read.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::system;
use crate::client::error::{Error, Result};

pub struct Git {
    pub folder: PathBuf,
    /// For each command. With none, a partial clone may also fetch what it lacks.
    pub patience: Option<Duration>,
}

impl Git {
    pub fn bytes(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        match self.run(arguments, input, self.patience)? {
            (_, true) => Err(Error::config(format!("git {} took too long", arguments[0]))),
            (output, false) => succeeded(arguments, output),
        }
    }

    pub fn text(&self, arguments: &[&str], input: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments, input)?).into_owned())
    }

    /// For output whose start is of use, if there is no time for the rest. It is given less.
    /// Also says whether it was cut short.
    pub fn start_of(&self, arguments: &[&str]) -> Result<(String, bool)> {
        let (output, is_cut) = self.run(arguments, "", self.patience.map(|it| it / 4))?;
        let bytes = if is_cut { output.stdout } else { succeeded(arguments, output)? };
        Ok((String::from_utf8_lossy(&bytes).into_owned(), is_cut))
    }

    /// Also says whether it was stopped.
    fn run(
        &self,
        arguments: &[&str],
        input: &str,
        patience: Option<Duration>,
    ) -> Result<(Output, bool)> {
        let failed = |cause| Error::config(format!("cannot run git: {cause}"));
        let mut command = system::git().map_err(failed)?;
        // Git sets these for its hooks, and they hold only in the folder where the hook began.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(variable);
        }
        let mut child = command
            .args(["-c", "log.follow=false", "-c", "log.showSignature=false"])
            // A project can commit a folder that looks like a bare repository, with settings that run programs.
            .args(["-c", "safe.bareRepository=explicit"])
            .args(arguments)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .envs(patience.map(|_| ("GIT_NO_LAZY_FETCH", "1")))
            // Git flushes a pipe after each commit or path, which only helps if it may be stopped.
            .env("GIT_FLUSH", if patience.is_some() { "1" } else { "0" })
            .current_dir(&self.folder)
            .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        // No thread is waited for. On Windows, what we start only starts the real git, which keeps
        // the pipes when that is stopped.
        if let Some(mut pipe) = child.stdin.take() {
            let input = input.to_owned();
            thread::spawn(move || pipe.write_all(input.as_bytes()));
        }
        let (sender, pieces) = mpsc::channel();
        pass_on(child.stdout.take(), 0, sender.clone());
        pass_on(child.stderr.take(), 1, sender);
        let (started, mut printed) = (Instant::now(), [Vec::new(), Vec::new()]);
        let is_stopped = loop {
            let left = patience.map_or(Duration::MAX, |it| it.saturating_sub(started.elapsed()));
            match pieces.recv_timeout(left) {
                Ok((stream, piece)) if !left.is_zero() => printed[stream].extend(piece),
                Err(RecvTimeoutError::Disconnected) => break false,
                _ => break true,
            }
        };
        if is_stopped {
            child.kill().ok();
        }
        let [stdout, stderr] = printed;
        Ok((Output { status: child.wait().map_err(failed)?, stdout, stderr }, is_stopped))
    }
}

/// Sends what comes through a pipe, with that stream's number, for as long as anyone listens.
fn pass_on(pipe: Option<impl Read + Send + 'static>, stream: usize, to: Sender<(usize, Vec<u8>)>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && to.send((stream, buffer[..count].to_vec())).is_ok()
        {}
    });
}

fn succeeded(arguments: &[&str], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let cause = said.lines().next().map_or(output.status.to_string(), str::to_owned);
    Err(Error::config(format!("git {} failed: {cause}", arguments[0])))
}

/// The fields of what git prints with `-z`, less one that was cut short.
pub fn fields(output: &str) -> impl Iterator<Item = &str> {
    output.split_inclusive('\0').filter_map(|field| field.strip_suffix('\0'))
}
