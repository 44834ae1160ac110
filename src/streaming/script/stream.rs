//! Running a script on input of any length: lines go in and come out as it works, and none is kept.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::process::Stdio;

use anyhow::{Result, bail, ensure};

use super::command::Script;
use super::run::{FailureCause, STDIN_BLOCK_BYTES};
use crate::input::both;
use crate::streaming::rules::hadoop_lines;
use crate::text::byte_size;

const MOST_LINE_BYTES: u64 = 64 << 20;

impl Script {
    /// `feed` writes the script's stdin, `take` gets each line of its stdout, and `tell` each of its stderr.
    /// Fails where Hadoop would fail the task.
    pub fn stream(
        &self,
        variables: &[(String, String)],
        feed: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send,
        take: impl FnMut(&[u8]) -> Result<()>,
        tell: impl Fn(&[u8]) + Send,
    ) -> Result<()> {
        let ((stdin, to_stdin), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut process = self.spawn(&self.line, variables, [Stdio::from(stdin), out.into(), err.into()])?;
        let group = &process.group;
        let write = move || {
            let mut stdin = BufWriter::with_capacity(STDIN_BLOCK_BYTES, to_stdin);
            let fed = feed(&mut stdin);
            _ = stdin.flush();
            fed
        };
        let read =
            |pipe, take: &mut dyn FnMut(&[u8]) -> Result<()>| for_each_line(pipe, take).inspect_err(|_| group.kill());
        let listen = move || {
            read(stderr, &mut |line| {
                tell(line);
                Ok(())
            })
        };
        // The script's background processes would hold the pipes open.
        let watch = || group.wait().map(|()| group.kill());
        let (taken, (fed, (told, watched))) =
            both(|| read(stdout, &mut { take }), || both(write, || both(listen, watch)));
        taken.and(told).and(watched.map_err(Into::into))?;
        let status = process.group.finish()?;
        match fed {
            _ if !status.success() => bail!("it {}", FailureCause::Exit(status)),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => bail!("it {}", FailureCause::UnreadInput),
            fed => Ok(fed?),
        }
    }
}

fn for_each_line(pipe: impl Read, take: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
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
        hadoop_lines(&text).try_for_each(&mut *take)?;
    }
    Ok(())
}
