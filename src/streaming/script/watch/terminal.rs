//! Feeding a program one line at a time. Its stdin and stdout are terminals, since there C's stdio, awk, Perl and most
//! others read and write by the line, where on a pipe they would wait for a buffer to fill.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio, retry_on_intr};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use super::idle::{self, ProcessTree};
use super::watched::{SteppedOutput, Watched};
use crate::streaming::script::command::Script;
use crate::streaming::script::limits::{FailureCause, Limits, Watchdog};

/// Ctrl+D. It hands over what has been typed, and with nothing typed is the end of input.
const HAND_OVER: u8 = 0x04;
/// Ctrl+V. It makes the next byte plain data.
const LITERAL_NEXT: u8 = 0x16;
/// Linux drops what a terminal's line has beyond 4,095 bytes, so a long line is handed over in pieces.
const PIECE_BYTES: usize = 1000;
/// The wait for a busy script starts at the first of these, and doubles up to the second.
const PAUSE_NANOSECONDS: (i64, i64) = (10_000, 5_000_000);

/// `None` where there is no telling when a program is waiting, or no terminal is to be had.
pub fn watch(
    script: &Script,
    variables: &[(String, String)],
    input: &[u8],
    limits: Limits,
) -> io::Result<Option<Watched>> {
    let (true, Ok((mut keyboard, stdin)), Ok((mut screen, stdout))) =
        (idle::can_tell(), terminal(true), terminal(false))
    else {
        return Ok(None);
    };
    let (mut errors, stderr) = io::pipe()?;
    ioctl_fionbio(&errors, true)?;
    // Our copies of the script's ends stay open, so that ours never fail when it closes its own.
    let ends = [stdin.try_clone()?.into(), stdout.try_clone()?.into(), Stdio::from(stderr.try_clone()?)];
    let mut process = script.spawn(&script.line, variables, ends)?;
    let (mut watched, mut watchdog, mut lines) =
        (Watched::default(), Watchdog::new(limits), input.lines_with_terminator());
    let mut tree = ProcessTree::new(process.group.script_id());
    let (end, mut unsent, mut pause) = (lines.clone().count(), keystrokes(lines.next()), PAUSE_NANOSECONDS.0);

    watched.failure = loop {
        let sent = unless_blocked(keyboard.write(&unsent))?;
        unsent.drain(..sent);
        let mut outputs = [screen.as_fd(), errors.as_fd()].map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
        retry_on_intr(|| poll(&mut outputs, Some(&Timespec { tv_sec: 0, tv_nsec: pause })))?;

        // Its state is looked at before its output, since it may be waiting only for room to print.
        let has_ended = process.group.has_ended()?;
        let is_waiting = unsent.is_empty() && !has_input(&stdin)? && tree.is_idle();
        let step = watched.last_step;
        let printed = take(&mut screen, &mut watched.stdout, step)? + take(&mut errors, &mut watched.stderr, step)?;
        pause = if printed > 0 || is_waiting { PAUSE_NANOSECONDS.0 } else { PAUSE_NANOSECONDS.1.min(2 * pause) };
        let so_far = watched.stdout.bytes.len() + watched.stderr.bytes.len();
        if let Some(breach) = watchdog.breach(so_far, &process.group)? {
            break Some(breach);
        } else if printed == 0 && has_ended {
            break FailureCause::of_status(process.group.finish()?);
        } else if printed == 0 && is_waiting {
            // A program may ask again after the end of input.
            unsent = keystrokes(lines.next());
            if step < end {
                watched.last_step += 1;
                watchdog.renew();
            }
        }
    };
    Ok(Some(watched))
}

/// Our end, which never blocks, and the script's. Bytes pass unchanged, but for the two keys that work on a keyboard.
fn terminal(is_keyboard: bool) -> io::Result<(File, OwnedFd)> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    grantpt(&ours).and(unlockpt(&ours)).and(ioctl_fionbio(&ours, true))?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    let mut settings = tcgetattr(&theirs)?;
    settings.make_raw();
    if is_keyboard {
        settings.local_modes |= LocalModes::ICANON | LocalModes::IEXTEN;
        settings.special_codes[SpecialCodeIndex::VEOF] = HAND_OVER;
        settings.special_codes[SpecialCodeIndex::VLNEXT] = LITERAL_NEXT;
    }
    tcsetattr(&theirs, OptionalActions::Now, &settings)?;
    Ok((ours.into(), theirs))
}

/// What to type for a line, or for the end of input.
fn keystrokes(line: Option<&[u8]>) -> Vec<u8> {
    let Some(line) = line else { return vec![HAND_OVER] };
    let mut keys = Vec::new();
    for (index, byte) in line.iter().enumerate() {
        keys.extend((index > 0 && index % PIECE_BYTES == 0).then_some(HAND_OVER));
        keys.extend((byte.is_ascii_control() && *byte != b'\n').then_some(LITERAL_NEXT));
        keys.push(*byte);
    }
    keys
}

fn has_input(stdin: &OwnedFd) -> io::Result<bool> {
    Ok(retry_on_intr(|| poll(&mut [PollFd::new(stdin, PollFlags::IN)], Some(&Timespec::default())))? > 0)
}

/// Adds what has come to `output`, and returns how much that was.
fn take(from: &mut impl Read, output: &mut SteppedOutput, step: usize) -> io::Result<usize> {
    let mut buffer = [0; 8 << 10];
    let length = unless_blocked(from.read(&mut buffer))?;
    output.extend(&buffer[..length], step);
    Ok(length)
}

fn unless_blocked(transfer: io::Result<usize>) -> io::Result<usize> {
    transfer.or_else(|error| if error.kind() == io::ErrorKind::WouldBlock { Ok(0) } else { Err(error) })
}
