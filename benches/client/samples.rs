//! Times by name. The callers take them in turns, so that noise falls on all alike.

use std::time::Instant;

#[derive(Default)]
pub struct Samples(Vec<(String, Vec<f64>)>);

impl Samples {
    pub fn time<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        let ms = started.elapsed().as_secs_f64() * 1e3;
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, times)) => times.push(ms),
            None => self.0.push((name.into(), vec![ms])),
        }
        result
    }

    /// In milliseconds, in the order in which they were first taken.
    pub fn medians(&self) -> Vec<(&str, f64)> {
        self.0.iter().map(|(name, times)| (name.as_str(), crate::median(times.clone()))).collect()
    }

    pub fn print_beside_the_first(&self) {
        let medians = self.medians();
        let (baseline, least) = medians[0];
        println!("| | ms | Times {baseline} |\n|---|--:|--:|");
        for (name, ms) in medians {
            println!("| {name} | {ms:.1} | {:.1} |", ms / least);
        }
    }
}
