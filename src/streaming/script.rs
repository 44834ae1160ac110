//! Running one script, within limits of time and output, and leaving nothing behind.

use std::fmt;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::input::lock;
use crate::text::byte_size;

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 8 << 10;
/// How often a quiet script is checked for having ended: `TICK` while its pipes are open, then `LAST_TICK`.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
const LAST_TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// The process groups that are running; `None` once no more may start.
static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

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
    NotText,
}

impl fmt::Display for FailureCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exit(status) => match status.code() {
                Some(code) => write!(f, "exits with status {code}"),
                None => write!(f, "is killed by signal {}", status.signal().unwrap_or_default()),
            },
            Self::UnreadInput => write!(f, "exits before it has read all of stdin"),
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

/// Kills every script that is running, and whatever it started. No script runs after this.
pub fn stop_all() {
    for group in lock(&GROUPS).take().into_iter().flatten() {
        _ = kill_process_group(group, Signal::KILL);
    }
}

/// Runs a shell command with `input` on a pipe.
pub fn run(script: &str, variables: &[(String, String)], input: &[u8], limits: Limits) -> io::Result<Ended> {
    let ((unread, feed), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    ioctl_fionbio(&feed, true)?;
    // Keep a copy of stdin's reading end, so that any bytes which the script leaves unread can be counted.
    let mut group = ProcessGroup::start(shell(script, variables).stdin(unread.try_clone()?).stdout(out).stderr(err))?;
    let deadline = Instant::now() + limits.time;
    let (mut feed, mut rest) = (Some(feed), input);
    let [mut stdout, mut stderr] = [stdout, stderr].map(|pipe| Drain { pipe: Some(pipe), bytes: Vec::new() });

    let failure = loop {
        feed.take_if(|_| rest.is_empty());
        let has_ended = group.has_ended()?;
        if has_ended {
            // The script's background processes would hold the pipes open.
            group.kill();
        }
        let is_drained = stdout.pipe.is_none() && stderr.pipe.is_none();
        if has_ended && is_drained {
            let (status, has_read_all) = (group.finish()?, rest.is_empty() && ioctl_fionread(&unread)? == 0);
            break (!status.success())
                .then_some(FailureCause::Exit(status))
                .or((!has_read_all).then_some(FailureCause::UnreadInput));
        } else if stdout.bytes.len() > limits.output_bytes {
            break Some(FailureCause::Flood(limits.output_bytes));
        } else if Instant::now() > deadline {
            break Some(FailureCause::Timeout(limits.time));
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

fn shell(script: &str, variables: &[(String, String)]) -> Command {
    // Hadoop finds `mapper.py` in the task's folder.
    let mut path = std::env::var_os("PATH").unwrap_or_default();
    path.push(":.");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).env("PATH", path).envs(variables.iter().cloned());
    command
}

struct Drain {
    /// `None` once it has ended.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Drain {
    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 16];
        match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)).transpose()? {
            Some(0) | None => self.pipe = None,
            Some(length) => self.bytes.extend(&buffer[..length]),
        }
        Ok(())
    }
}

/// A script and all that it starts, which end when this is dropped.
struct ProcessGroup {
    leader: Child,
    id: Pid,
    is_reaped: bool,
}

impl ProcessGroup {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut groups = lock(&GROUPS);
        let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let leader = command.process_group(0).spawn()?;
        let id = Pid::from_child(&leader);
        groups.push(id);
        Ok(Self { leader, id, is_reaped: false })
    }

    /// Leaves the leader unreaped, so that the group's number cannot pass to another process.
    fn has_ended(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(self.id), options)?.is_some())
    }

    fn kill(&self) {
        _ = kill_process_group(self.id, Signal::KILL);
    }

    fn finish(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.is_reaped, true) {
            self.kill();
            // After `stop_all`, how the script ended says nothing about it.
            lock(&GROUPS).as_mut().ok_or(io::ErrorKind::Interrupted)?.retain(|group| *group != self.id);
        }
        self.leader.wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
