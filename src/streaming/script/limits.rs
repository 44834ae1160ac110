//! The limits on one run of a script, and the ways in which a run fails.

use std::fmt;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::group::{Excess, ProcessGroup};
use crate::input::Progress;
use crate::text::byte_size;

/// A script may print this much, plus [`OUTPUT_PER_BYTE`] for each byte that it has reason to print.
const OUTPUT_BYTES: usize = 8 << 20;
const OUTPUT_PER_BYTE: usize = 32;
/// How often a script's processes and memory are counted.
const CENSUS_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub time: Duration,
    pub output_bytes: usize,
    /// Cancelling it stops the script.
    pub progress: &'a Progress,
}

/// Why Hadoop would fail a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureCause {
    Exit(ExitStatus),
    UnreadInput,
    Timeout(Duration),
    Flood(usize),
    Excess(Excess),
    NotText,
}

/// Holds a running script to its limits.
pub(super) struct Watchdog<'a> {
    limits: Limits<'a>,
    deadline: Instant,
    next_census: Instant,
}

impl<'a> Limits<'a> {
    /// `bytes` is the size of the script's input, and of its right output if that is known.
    pub fn new(time: Duration, bytes: usize, progress: &'a Progress) -> Self {
        Self { time, output_bytes: OUTPUT_BYTES + OUTPUT_PER_BYTE * bytes, progress }
    }
}

impl FailureCause {
    pub(super) fn of_status(status: ExitStatus) -> Option<Self> {
        (!status.success()).then_some(Self::Exit(status))
    }

    /// Whether the script had to be stopped, which makes every further run costly.
    pub fn is_runaway(self) -> bool {
        matches!(self, Self::Timeout(_) | Self::Flood(_) | Self::Excess(_))
    }
}

impl<'a> Watchdog<'a> {
    pub fn new(limits: Limits<'a>) -> Self {
        Self { limits, deadline: Instant::now() + limits.time, next_census: Instant::now() + CENSUS_INTERVAL }
    }

    /// Gives the script its time afresh.
    pub fn renew(&mut self) {
        self.deadline = Instant::now() + self.limits.time;
    }

    /// The limit that a script which has printed this much is past. Fails if the run has been cancelled.
    pub fn breach(&mut self, printed: usize, group: &ProcessGroup) -> io::Result<Option<FailureCause>> {
        let (Limits { time, output_bytes, progress }, now) = (self.limits, Instant::now());
        progress.check().map_err(io::Error::other)?;
        Ok(if printed > output_bytes {
            Some(FailureCause::Flood(output_bytes))
        } else if now > self.deadline {
            Some(FailureCause::Timeout(time))
        } else if now > self.next_census {
            let excess = group.excess();
            self.next_census = Instant::now() + CENSUS_INTERVAL;
            excess.map(FailureCause::Excess)
        } else {
            None
        })
    }
}

impl fmt::Display for FailureCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exit(status) => match status.code() {
                Some(code) => write!(f, "exits with status {code}"),
                None => write!(f, "is killed by signal {}", status.signal().unwrap_or_default()),
            },
            Self::UnreadInput => write!(f, "exits before it has read all of stdin, and more is left than a pipe holds"),
            Self::Excess(Excess::Processes) => write!(f, "starts too many processes or threads, and was stopped"),
            Self::Excess(Excess::Memory(bytes)) => {
                write!(f, "takes over {} of memory, and was stopped", byte_size(*bytes))
            }
            Self::Timeout(time) => write!(f, "is still running after {:.1} s", time.as_secs_f64()),
            Self::Flood(bytes) => write!(f, "floods its output, and was stopped after {}", byte_size(*bytes as u64)),
            Self::NotText => write!(f, "prints bytes that are not text"),
        }
    }
}
