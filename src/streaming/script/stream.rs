//! Running a script on input of any length: lines go in and come out as it works, and none is kept.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::advice::known_fixes;
use super::command::Script;
use super::limits::FailureCause;
use super::run::STDIN_BLOCK_BYTES;
use crate::input::both;
use crate::streaming::rules::hadoop_lines;
use crate::text::byte_size;

const MOST_LINE_BYTES: u64 = 64 << 20;
/// A script may print this much, and [`OUTPUT_PER_BYTE`] for each byte that it is given.
const OUTPUT_BYTES: u64 = 1 << 30;
const OUTPUT_PER_BYTE: u64 = 1000;
/// What a line counts for beyond its bytes, since a flood of short lines is slow to add up.
const BYTES_PER_LINE: u64 = 32;
/// Enough to tell why a script could not start.
const KEPT_STDERR_BYTES: usize = 4096;
/// The user is told once a script has read and printed nothing for this long.
const LONG_SILENCE: Duration = Duration::from_secs(10);

/// The bytes that have gone into a script, and come out.
#[derive(Default)]
struct Traffic {
    given: AtomicU64,
    printed: AtomicU64,
}

struct CountedStdin<'t>(io::PipeWriter, &'t Traffic);

impl Script {
    /// `feed` writes the script's stdin, `take` gets each line of its stdout, and `tell` each of its stderr.
    /// Fails where Hadoop would fail the task, as when it reads and prints nothing for `timeout`.
    pub fn stream(
        &self,
        variables: &[(String, String)],
        timeout: Duration,
        feed: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send,
        take: impl FnMut(&[u8]) -> Result<()>,
        tell: impl Fn(&[u8]) + Sync,
    ) -> Result<()> {
        let ((stdin, to_stdin), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut process = self.spawn(&self.line, variables, [Stdio::from(stdin), out.into(), err.into()])?;
        let (group, traffic, tell, (running, ended)) = (&process.group, &Traffic::default(), &tell, channel());
        let write = move || {
            let mut stdin = BufWriter::with_capacity(STDIN_BLOCK_BYTES, CountedStdin(to_stdin, traffic));
            let fed = feed(&mut stdin);
            _ = stdin.flush();
            fed
        };
        let read = |pipe, take: &mut dyn FnMut(&[u8]) -> Result<()>| {
            for_each_line(pipe, traffic, take).inspect_err(|_| group.kill())
        };
        let listen = move || {
            let mut first_words = Vec::new();
            let told = read(stderr, &mut |line| {
                tell(line);
                first_words.extend(line.iter().chain(b"\n").take(KEPT_STDERR_BYTES - first_words.len()));
                Ok(())
            });
            told.map(|()| first_words)
        };
        // The script's background processes would hold the pipes open.
        let wait = move || group.wait().map(|()| group.kill()).inspect(move |()| drop(running));
        let time = move || {
            let notice =
                format!("joinscope: `{}` has read and printed nothing for a while; Ctrl+C stops it", self.typed);
            traffic.until_silent(&ended, timeout, || tell(notice.as_bytes())).inspect_err(|_| group.kill())
        };
        let (taken, (fed, (told, (waited, timed)))) =
            both(|| read(stdout, &mut { take }), || both(write, || both(listen, || both(wait, time))));
        let stderr = taken.and(told)?;
        timed.and(waited.map_err(Into::into))?;
        let status = process.group.finish()?;
        match fed {
            _ if !status.success() => {
                let fixes = known_fixes(&self.typed, &self.sources(), &String::from_utf8_lossy(&stderr), status.code());
                bail!("it {}", [vec![FailureCause::Exit(status).to_string()], fixes].concat().join("\n"))
            }
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => bail!("it {}", FailureCause::UnreadInput),
            fed => Ok(fed?),
        }
    }
}

impl Traffic {
    /// Waits until `ended` is closed, and fails if there is no traffic for `timeout` before then.
    fn until_silent(&self, ended: &Receiver<()>, timeout: Duration, warn: impl Fn()) -> Result<()> {
        let (tick, mut silence, mut known) = (timeout.min(LONG_SILENCE) / 10, Duration::ZERO, 0);
        while ended.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
            let total = self.given.load(Relaxed) + self.printed.load(Relaxed);
            silence = if std::mem::replace(&mut known, total) == total { silence + tick } else { Duration::ZERO };
            ensure!(silence < timeout, "it has read and printed nothing for {:.1} s", timeout.as_secs_f64());
            if silence == LONG_SILENCE {
                warn();
            }
        }
        Ok(())
    }

    fn note_printed(&self, text: &[u8]) -> Result<()> {
        let weight = text.len() as u64 + BYTES_PER_LINE * memchr::memchr_iter(b'\n', text).count() as u64;
        let most = OUTPUT_BYTES + OUTPUT_PER_BYTE * self.given.load(Relaxed);
        ensure!(self.printed.fetch_add(weight, Relaxed) < most, "it floods its output, and was stopped");
        Ok(())
    }
}

impl Write for CountedStdin<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A write to a pipe returns only once all of it is taken, which a slow script would seem silent for.
        let written = self.0.write(&bytes[..bytes.len().min(STDIN_BLOCK_BYTES / 8)])?;
        self.1.given.fetch_add(written as u64, Relaxed);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn for_each_line(pipe: impl Read, traffic: &Traffic, take: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut reader, mut text) = (BufReader::with_capacity(STDIN_BLOCK_BYTES, pipe), Vec::new());
    // Whatever has come, and the rest of its last line.
    while !reader.fill_buf()?.is_empty() {
        text.clear();
        text.extend_from_slice(reader.buffer());
        reader.consume(text.len());
        if !text.ends_with(b"\n") {
            let rest = reader.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut text)? as u64;
            ensure!(rest < MOST_LINE_BYTES, "it prints a line of over {}", byte_size(MOST_LINE_BYTES));
        }
        traffic.note_printed(&text)?;
        hadoop_lines(&text).try_for_each(&mut *take)?;
    }
    Ok(())
}
