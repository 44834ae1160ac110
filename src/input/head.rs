//! The first lines of a file, from which everything about it is guessed.

use anyhow::{Result, bail, ensure};

use super::dialect::trim;
use super::split::{line_end, next_line};
use super::{MAX_LINE_BYTES, Source, binary};
use crate::job::{ReadOptions, Separator};
use crate::text::without_byte_order_mark;

const MAX_SAMPLE_BYTES: usize = 8 << 20;

/// Fails at once if the source is not lines of text.
pub fn head(source: &Source, options: &ReadOptions, most_lines: usize) -> Result<Vec<u8>> {
    let bytes = source.open()?;
    let (mut sample, mut at, mut lines) = (Vec::new(), 0, 0);
    let separator = options.sep.as_ref().map_or(&[][..], Separator::bytes);
    loop {
        let (had, wanted) = (sample.len(), (sample.len() * 2).max(most_lines * 64));
        sample.resize(wanted, 0);
        let got = bytes.read_at(&mut sample[had..], had as u64).map_err(|error| source.failure(error))?;
        sample.truncate(had + got);
        if let Some(description) = binary::describe(&source.name, &sample, separator) {
            bail!("{} is {description}", source.name);
        }
        while lines < most_lines && line_end(&sample, at) < sample.len() {
            let end = line_end(&sample, at);
            (at, lines) = (next_line(&sample, end), lines + usize::from(!trim(&sample[at..end]).is_empty()));
        }
        if lines == most_lines || (sample.len() >= MAX_SAMPLE_BYTES && lines > 0) {
            sample.truncate(at);
            break;
        }
        ensure!(
            sample.len() < MAX_SAMPLE_BYTES,
            "{} has no line break in its first 8 MiB, so it is not a table of lines",
            source.name
        );
        if sample.len() < wanted {
            break;
        }
    }
    Ok(without_long_lines(without_byte_order_mark(&sample)))
}

fn without_long_lines(sample: &[u8]) -> Vec<u8> {
    let lines = sample.split_inclusive(|byte| b"\r\n".contains(byte));
    if sample.len() <= MAX_LINE_BYTES {
        sample.to_vec()
    } else {
        lines.filter(|line| line.len() <= MAX_LINE_BYTES).flatten().copied().collect()
    }
}
