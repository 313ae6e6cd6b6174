use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

const RUNS: usize = 5;

pub struct Cost {
    pub seconds: f64,
    pub peak_mib: u64,
}

pub fn ctx(folder: &Path, arguments: &[&str]) -> Command {
    let other = std::env::var("CTX_BENCH_CTX").ok();
    let mut command = Command::new(other.as_deref().unwrap_or(env!("CARGO_BIN_EXE_ctx")));
    command.args(arguments).current_dir(folder);
    command
}

/// Runs a command that must succeed. Its peak memory is read every millisecond. Needs Linux.
pub fn cost(command: &mut Command) -> Cost {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let (status_file, mut peak_kib) = (format!("/proc/{}/status", child.id()), 0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(&status_file).unwrap_or_default();
        if let Some(line) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
            peak_kib = line.trim().trim_end_matches(" kB").parse().unwrap();
        }
        thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    Cost { seconds: started.elapsed().as_secs_f64(), peak_mib: u64::div_ceil(peak_kib, 1024) }
}

/// The median time and the highest peak of each of several measurements, which take turns.
pub fn medians<const N: usize>(mut sample: impl FnMut(usize) -> [Cost; N]) -> [Cost; N] {
    let rounds: Vec<_> = (0..RUNS).map(&mut sample).collect();
    std::array::from_fn(|at| {
        let mut seconds: Vec<_> = rounds.iter().map(|round| round[at].seconds).collect();
        seconds.sort_by(f64::total_cmp);
        let peak_mib = rounds.iter().map(|round| round[at].peak_mib).max().unwrap();
        Cost { seconds: seconds[RUNS / 2], peak_mib }
    })
}
