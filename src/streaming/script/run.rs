//! Running one script, within limits of time and output, and leaving nothing behind.

use std::io::{self, PipeReader, Read, Write};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::command::Script;
use super::limits::{FailureCause, Limits, Watchdog};
use super::task::Task;

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 8 << 10;
/// How often a quiet script is checked for having ended: `TICK` while its pipes are open, then `LAST_TICK`.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
const LAST_TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000 };
/// Hadoop writes stdin in blocks of this size, and overlooks a closed pipe only when it writes the last, partial one.
pub(super) const STDIN_BLOCK_BYTES: usize = 128 << 10;

pub struct Ended {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub failure: Option<FailureCause>,
    /// Whether it printed anything before the last of its input was written.
    pub printed_early: bool,
}

impl Script {
    /// Runs the script with `input` on a pipe.
    pub fn run(&self, variables: &[(String, String)], input: &[u8], limits: Limits) -> io::Result<Ended> {
        self.run_in_steps(variables, input, limits, None)
    }

    /// With `step_mark`, the script gets its time afresh whenever it prints that, and all of its stderr is kept.
    /// From a mark to the end of its line, stderr does not count towards a flood.
    pub(super) fn run_in_steps(
        &self,
        variables: &[(String, String)],
        input: &[u8],
        limits: Limits,
        step_mark: Option<&[u8]>,
    ) -> io::Result<Ended> {
        let ((stdin, feed), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        ioctl_fionbio(&feed, true)?;
        // A copy of the reading end stays open, so that feeding a script which has closed stdin waits and does not
        // fail.
        let mut task = Task::start(self, variables, [stdin.try_clone()?.into(), out.into(), err.into()], limits.time)?;
        let (mut watchdog, mut feed, mut rest) = (Watchdog::new(limits), Some(feed), input);
        let [mut stdout, mut stderr] = [stdout, stderr].map(|pipe| Drain { pipe: Some(pipe), bytes: Vec::new() });

        let (mut notes, mut printed_early) = (NoteCounter::default(), false);
        let failure = loop {
            printed_early |= feed.take_if(|_| rest.is_empty()).is_some() && !stdout.bytes.is_empty();
            let has_ended = task.has_ended()?;
            if has_ended && (stdout.has_writer()? || stderr.has_writer()?) {
                // The script's background processes would hold the pipes open.
                task.kill();
            }
            let is_drained = stdout.pipe.is_none() && stderr.pipe.is_none();
            if has_ended && is_drained {
                let (status, is_cut_off) = (task.finish()?, rest.len() > input.len() % STDIN_BLOCK_BYTES);
                break FailureCause::of_status(status).or(is_cut_off.then_some(FailureCause::UnreadInput));
            } else if let Some(breach) =
                watchdog.breach(stdout.bytes.len() + stderr.bytes.len() - notes.bytes, &task.process.group)?
            {
                break Some(breach);
            }

            let readers = stdout.pipe.iter().chain(&stderr.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN));
            let mut pipes: Vec<_> = readers.chain(feed.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
            match poll(&mut pipes, Some(if is_drained { &LAST_TICK } else { &TICK })) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let mut ready = pipes.iter().map(|pipe| !pipe.revents().is_empty()).collect::<Vec<_>>().into_iter();
            let known = stdout.bytes.len();
            for drain in [&mut stdout, &mut stderr] {
                if drain.pipe.is_some() && ready.next() == Some(true) {
                    drain.read()?;
                }
            }
            match step_mark {
                Some(mark) => {
                    notes.count(&stderr.bytes, mark);
                    if stdout.bytes[known..].contains_str(mark) {
                        watchdog.renew();
                    }
                }
                None => _ = stderr.bytes.drain(..stderr.bytes.len().saturating_sub(STDERR_BYTES)),
            }
            if let Some(feed) = feed.as_mut().filter(|_| ready.next() == Some(true)) {
                match feed.write(rest) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    written => rest = &rest[written?..],
                }
            }
        };
        Ok(Ended { stdout: stdout.bytes, stderr: stderr.bytes, failure, printed_early })
    }
}

#[derive(Default)]
struct NoteCounter {
    bytes: usize,
    searched: usize,
}

impl NoteCounter {
    fn count(&mut self, stream: &[u8], mark: &[u8]) {
        while let Some(start) = stream[self.searched..].find(mark).map(|at| self.searched + at) {
            let Some(length) = stream[start..].find_byte(b'\n') else { return };
            (self.bytes, self.searched) = (self.bytes + length, start + length);
        }
        self.searched = self.searched.max(stream.len().saturating_sub(mark.len()));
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
