//! How far a scan has come: a bar on a terminal, and now and then a line in a log.

use crate::terminal::{self, escape};
use crate::text::count;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use scan::Event;
use std::time::{Duration, Instant};

const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    sources: usize,
    /// Files that had a record before this run, that it has analysed, and that it has to in all.
    kept: u64,
    done: u64,
    waiting: u64,
    start: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new(sources: usize) -> Progress {
        let (bar, now) = (ProgressBar::no_length(), Instant::now());
        bar.set_style(ProgressStyle::with_template("{bar:30} {wide_msg}").unwrap_or(bar.style()));
        Progress { bar, sources, kept: 0, done: 0, waiting: 0, start: now, last_line: now }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Warning(sentence) => self.bar.suspend(|| terminal::warning(&sentence)),
            Event::Listing { name, done } => {
                let status = format!("source {} of {}: {}", done + 1, self.sources, escape(name));
                self.update(done as u64, self.sources as u64, status);
            }
            Event::Planned { kept, waiting } => {
                (self.kept, self.waiting, self.start) = (kept, waiting, Instant::now());
                let earlier = if kept == 0 { String::new() } else { format!(", besides {kept} done before") };
                self.bar.suspend(|| {
                    terminal::eprint(&format!("{} to analyse{earlier}\n", count(waiting as usize, "file")))
                });
                self.update(kept, kept + waiting, self.status(Duration::ZERO));
            }
            Event::Analysed => {
                self.done += 1;
                self.update(self.kept + self.done, self.kept + self.waiting, self.status(self.start.elapsed()));
            }
        }
    }

    /// Files differ too much for the recent rate to say more than the mean does.
    fn status(&self, elapsed: Duration) -> String {
        let files = format!("{} of {} files", self.kept + self.done, self.kept + self.waiting);
        match self.done {
            0 => files,
            done => {
                let left = elapsed.mul_f64(self.waiting.saturating_sub(done) as f64 / done as f64);
                format!("{files}, about {} left", HumanDuration(left))
            }
        }
    }

    fn update(&mut self, position: u64, length: u64, status: String) {
        if self.bar.is_hidden() && self.last_line.elapsed() > BETWEEN_LINES {
            terminal::eprint(&format!("{status}\n"));
            self.last_line = Instant::now();
        }
        self.bar.set_length(length);
        self.bar.set_position(position);
        self.bar.set_message(status);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_an_earlier_run_do_not_count_towards_the_rate() {
        let mut progress = Progress::new(1);
        (progress.kept, progress.done, progress.waiting) = (900, 10, 100);
        assert_eq!(progress.status(Duration::from_secs(60)), "910 of 1000 files, about 9 minutes left");
    }
}
