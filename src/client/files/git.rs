//! Runs the user's own `git`, only ever to read.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::client::error::{Error, Result};

pub struct Git {
    pub folder: PathBuf,
    /// For each command. With none, a partial clone may also fetch what it lacks.
    pub patience: Option<Duration>,
}

impl Git {
    pub fn bytes(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let (output, _) = self.run(arguments, input, self.patience)?;
        succeeded(arguments, output)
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
        let mut command = Command::new("git");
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
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        let (pipe, id) = (child.stdin.take(), Pid::from_child(&child));
        let (running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || pipe.map(|mut pipe| pipe.write_all(input.as_bytes())));
            let watch = scope.spawn(move || {
                ended.recv_timeout(patience.unwrap_or(Duration::MAX))
                    == Err(RecvTimeoutError::Timeout)
                    && kill_process(id, Signal::KILL).is_ok()
            });
            let output = child.wait_with_output().map_err(failed);
            drop(running);
            Ok((output?, watch.join().unwrap_or(false)))
        })
    }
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
