//! Running one script, within limits of time and output, and leaving nothing behind.

use std::fmt;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::command::Script;
use super::group::Excess;
use super::task::Task;
use crate::text::byte_size;

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 8 << 10;
/// How often a quiet script is checked for having ended: `TICK` while its pipes are open, then `LAST_TICK`.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
const LAST_TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000 };
/// How often a script's processes and memory are counted.
const CENSUS_INTERVAL: Duration = Duration::from_millis(50);
/// Hadoop writes stdin in blocks of this size, and overlooks a closed pipe only when it writes the last, partial one.
pub(super) const STDIN_BLOCK_BYTES: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub output_bytes: usize,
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
            Self::Flood(bytes) => write!(f, "floods stdout, and was stopped after {}", byte_size(*bytes as u64)),
            Self::NotText => write!(f, "prints bytes that are not text"),
        }
    }
}

pub struct Ended {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub failure: Option<FailureCause>,
}

impl Script {
    /// Runs the script with `input` on a pipe.
    pub fn run(&self, variables: &[(String, String)], input: &[u8], limits: Limits) -> io::Result<Ended> {
        let ((stdin, feed), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        ioctl_fionbio(&feed, true)?;
        // A copy of the reading end stays open, so that feeding a script which has closed stdin waits and does not
        // fail.
        let mut task = Task::start(self, variables, [stdin.try_clone()?.into(), out.into(), err.into()], limits.time)?;
        let (deadline, mut next_census) = (Instant::now() + limits.time, Instant::now() + CENSUS_INTERVAL);
        let (mut feed, mut rest) = (Some(feed), input);
        let [mut stdout, mut stderr] = [stdout, stderr].map(|pipe| Drain { pipe: Some(pipe), bytes: Vec::new() });

        let failure = loop {
            feed.take_if(|_| rest.is_empty());
            let has_ended = task.has_ended()?;
            if has_ended && (stdout.has_writer()? || stderr.has_writer()?) {
                // The script's background processes would hold the pipes open.
                task.kill();
            }
            let is_drained = stdout.pipe.is_none() && stderr.pipe.is_none();
            if has_ended && is_drained {
                let (status, is_cut_off) = (task.finish()?, rest.len() > input.len() % STDIN_BLOCK_BYTES);
                break (!status.success())
                    .then_some(FailureCause::Exit(status))
                    .or(is_cut_off.then_some(FailureCause::UnreadInput));
            } else if stdout.bytes.len() > limits.output_bytes {
                break Some(FailureCause::Flood(limits.output_bytes));
            } else if Instant::now() > deadline {
                break Some(FailureCause::Timeout(limits.time));
            } else if Instant::now() > next_census {
                if let Some(excess) = task.process.group.excess() {
                    break Some(FailureCause::Excess(excess));
                }
                next_census = Instant::now() + CENSUS_INTERVAL;
            }

            let readers = stdout.pipe.iter().chain(&stderr.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN));
            let mut pipes: Vec<_> = readers.chain(feed.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
            match poll(&mut pipes, Some(if is_drained { &LAST_TICK } else { &TICK })) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let mut ready = pipes.iter().map(|pipe| !pipe.revents().is_empty()).collect::<Vec<_>>().into_iter();
            for drain in [&mut stdout, &mut stderr] {
                if drain.pipe.is_some() && ready.next() == Some(true) {
                    drain.read()?;
                }
            }
            stderr.bytes.drain(..stderr.bytes.len().saturating_sub(STDERR_BYTES));
            if let Some(feed) = feed.as_mut().filter(|_| ready.next() == Some(true)) {
                match feed.write(rest) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    written => rest = &rest[written?..],
                }
            }
        };
        Ok(Ended { stdout: stdout.bytes, stderr: stderr.bytes, failure })
    }
}

struct Drain {
    /// `None` once it has ended.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Drain {
    fn has_writer(&self) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        let mut polled = [PollFd::new(pipe, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut polled, Some(&Timespec::default())))?;
        Ok(!polled[0].revents().contains(PollFlags::HUP))
    }

    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 16];
        match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)).transpose()? {
            Some(0) | None => self.pipe = None,
            Some(length) => self.bytes.extend(&buffer[..length]),
        }
        Ok(())
    }
}
