//! The first and last lines of a file, from which everything about it is guessed.

use anyhow::{Result, bail, ensure};
use memchr::memchr_iter;

use crate::input::format::{MAX_LINE_BYTES, line_end, next_line, trim};
use crate::input::source::{Bytes, Source, describe_binary};
use crate::job::{ReadOptions, Separator};
use crate::text::without_byte_order_mark;

const MAX_SAMPLE_BYTES: usize = 8 << 20;
/// Room for a footer, and the last rows above it.
const TAIL_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct Ends {
    /// The first lines, after any that `--skip-lines` covers.
    pub head: Vec<u8>,
    pub is_whole: bool,
    /// The last lines, unless reaching them would mean reading a long stream.
    tail: Option<Vec<u8>>,
}

impl Ends {
    pub fn of_whole(text: &[u8]) -> Self {
        Self { head: text.into(), is_whole: true, tail: None }
    }

    /// Fails at once if the source is not lines of text.
    pub fn read(source: &Source, options: &ReadOptions, most_lines: usize) -> Result<Self> {
        let bytes = source.open()?;
        let separator = options.sep.as_ref().map_or(&[][..], Separator::bytes);
        let (mut sample, mut counter) = (Vec::new(), Counter::new(options.skip_lines.unwrap_or(0), most_lines));
        let is_whole = loop {
            let (had, wanted) = (sample.len(), (sample.len() * 2).max(most_lines * 64));
            sample.resize(wanted, 0);
            let got = bytes.read_at(&mut sample[had..], had as u64).map_err(|error| source.failure(error))?;
            sample.truncate(had + got);
            if let Some(description) = describe_binary(&sample, separator) {
                bail!("{} is {description}", source.name);
            }
            counter.count(&sample);
            if sample.len() < wanted {
                break true;
            }
            let is_full = sample.len() >= MAX_SAMPLE_BYTES + counter.start;
            ensure!(
                !is_full || counter.end > counter.start,
                "{} has no line break in its first 8 MiB, so it is not a table of lines",
                source.name
            );
            if counter.wanted == 0 || is_full {
                break false;
            }
        };
        let (start, end) = if counter.to_skip > 0 { (0, 0) } else { (counter.start, counter.end) };
        let end = if is_whole && counter.to_skip == 0 { sample.len() } else { end };
        let tail = if is_whole { None } else { read_tail(&bytes).map_err(|error| source.failure(error))? };
        Ok(Self { head: without_long_lines(without_byte_order_mark(&sample[start..end])), is_whole, tail })
    }

    pub fn tail(&self) -> Option<&[u8]> {
        if self.is_whole { Some(&self.head) } else { self.tail.as_deref() }
    }
}

/// Finds where a sample starts and ends.
struct Counter {
    to_skip: u64,
    wanted: usize,
    start: usize,
    end: usize,
    /// Where the last counted line ends, and whether a quote is open.
    counted_to: usize,
    is_in_quotes: bool,
}

impl Counter {
    fn new(to_skip: u64, wanted: usize) -> Self {
        Self { to_skip, wanted, start: 0, end: 0, counted_to: 0, is_in_quotes: false }
    }

    /// Blank lines, comments and lines inside a quoted value count only after [`MAX_LINE_BYTES`] of them in a row.
    fn count(&mut self, text: &[u8]) {
        while self.wanted > 0 && line_end(text, self.end) < text.len() {
            let end = line_end(text, self.end);
            let line = trim(&text[std::mem::replace(&mut self.end, next_line(text, end))..end]);
            if self.to_skip > 0 {
                (self.to_skip, self.start, self.counted_to) = (self.to_skip - 1, self.end, self.end);
                continue;
            }
            self.is_in_quotes ^= memchr_iter(b'"', line).count() % 2 == 1;
            if self.end - self.counted_to > MAX_LINE_BYTES {
                self.wanted -= 1;
            } else if !(line.is_empty() || line.starts_with(b"#") || self.is_in_quotes) {
                (self.wanted, self.counted_to) = (self.wanted - 1, self.end);
            }
        }
    }
}

fn read_tail(bytes: &Bytes) -> std::io::Result<Option<Vec<u8>>> {
    let Some(length) = bytes.length() else { return Ok(None) };
    let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
    bytes.read_at(&mut tail, length.saturating_sub(TAIL_BYTES))?;
    Ok(Some(tail.split_off(next_line(&tail, line_end(&tail, 0)))))
}

fn without_long_lines(sample: &[u8]) -> Vec<u8> {
    let lines = sample.split_inclusive(|byte| b"\r\n".contains(byte));
    if sample.len() <= MAX_LINE_BYTES {
        sample.to_vec()
    } else {
        lines.filter(|line| line.len() <= MAX_LINE_BYTES).flatten().copied().collect()
    }
}
