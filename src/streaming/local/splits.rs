//! Cutting files into splits, and reading a split's lines, as Hadoop's `TextInputFormat` does.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::input::{Codec, unpacked};
use crate::streaming::rules::InputSplit;
use crate::text::without_byte_order_mark;

/// The block size of Hadoop's local file system.
const MOST_SPLIT_BYTES: u64 = 32 << 20;
/// A file's last split may be this much larger than the others.
const SLOP: f64 = 1.1;
const BUFFER_BYTES: usize = 128 << 10;

pub struct FileSplit {
    pub path: PathBuf,
    /// Its mapper's. Hadoop numbers them from the largest split down.
    pub number: usize,
    start: u64,
    length: u64,
}

/// In the order of the input. `wanted` is the job's number of mappers, which Hadoop takes only as a hint.
pub fn splits_of(files: &[PathBuf], wanted: u64) -> Result<Vec<FileSplit>> {
    let sizes: Vec<u64> = files.iter().map(|path| size_of_file(path)).collect::<Result<_>>()?;
    let usual = (sizes.iter().sum::<u64>() / wanted.max(1)).clamp(1, MOST_SPLIT_BYTES);
    let mut splits = Vec::new();
    for (path, size) in files.iter().zip(sizes) {
        let mut start = 0;
        while !is_archive(path) && (size - start) as f64 / usual as f64 > SLOP {
            splits.push(FileSplit { path: path.clone(), number: 0, start, length: usual });
            start += usual;
        }
        splits.push(FileSplit { path: path.clone(), number: 0, start, length: size - start });
    }
    let largest_first = splits.iter_mut().sorted_by_key(|split| std::cmp::Reverse(split.length));
    largest_first.enumerate().for_each(|(number, split)| split.number = number);
    Ok(splits)
}

fn size_of_file(path: &Path) -> Result<u64> {
    let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not an ordinary file", path.display());
    Ok(metadata.len())
}

/// Hadoop goes by the name alone.
fn is_archive(path: &Path) -> bool {
    Codec::by_name(&path.to_string_lossy()).is_some()
}

impl FileSplit {
    pub fn whole(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), number: 0, start: 0, length: size_of_file(path)? })
    }

    pub fn described(&self) -> InputSplit {
        InputSplit { url: InputSplit::url_of(&self.path), start: self.start as usize, length: self.length as usize }
    }

    /// Writes the split's lines, each ended by LF, and returns how many.
    pub fn copy_lines(&self, out: &mut dyn Write) -> io::Result<u64> {
        let mut file = File::open(&self.path)?;
        let bytes = if is_archive(&self.path) {
            unpacked(file)?.1
        } else {
            // A line that starts exactly where a split does belongs to the split before.
            let start = if self.start == 0 { 0 } else { next_line_start(&mut file, self.start)? };
            let end = next_line_start(&mut file, self.start + self.length)?;
            file.seek(SeekFrom::Start(start))?;
            Box::new(file.take(end.saturating_sub(start)))
        };
        copy_with_plain_line_ends(BufReader::with_capacity(BUFFER_BYTES, bytes), self.start == 0, out)
    }
}

/// Where the line after the one that holds `offset` starts.
fn next_line_start(file: &mut File, offset: u64) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    let (mut position, mut follows_return) = (offset, false);
    for byte in BufReader::new(file).bytes() {
        match byte? {
            b'\n' => return Ok(position + 1),
            _ if follows_return => break,
            byte => (position, follows_return) = (position + 1, byte == b'\r'),
        }
    }
    Ok(position)
}

fn copy_with_plain_line_ends(mut text: impl BufRead, mut is_start: bool, out: &mut dyn Write) -> io::Result<u64> {
    let (mut lines, mut last, mut plain) = (0, b'\n', Vec::new());
    loop {
        let whole = text.fill_buf()?;
        let Some(&final_byte) = whole.last() else { break };
        let block = if std::mem::take(&mut is_start) { without_byte_order_mark(whole) } else { whole };
        plain.clear();
        for (index, piece) in block.split(|byte| *byte == b'\r').enumerate() {
            plain.extend((index > 0).then_some(b'\n'));
            plain.extend_from_slice(piece.strip_prefix(b"\n").filter(|_| index > 0 || last == b'\r').unwrap_or(piece));
        }
        lines += memchr::memchr_iter(b'\n', &plain).count() as u64;
        out.write_all(&plain)?;
        let length = whole.len();
        last = final_byte;
        text.consume(length);
    }
    let is_unended = !b"\r\n".contains(&last);
    out.write_all(if is_unended { b"\n" } else { b"" })?;
    Ok(lines + u64::from(is_unended))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::streaming::rules::hadoop_lines;

    #[test]
    fn every_line_is_in_exactly_one_split() {
        let (mut random, file) = (fastrand::Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap());
        for _ in 0..300 {
            let text: String =
                (0..random.usize(..30)).filter_map(|_| random.choice(["a", "bc", "\n", "\r\n", "\rd"])).collect();
            std::fs::write(&file, &text).unwrap();
            let splits = splits_of(&[file.path().into()], random.u64(1..20)).unwrap();
            let mut read = Vec::new();
            let lines: u64 = splits.iter().map(|split| split.copy_lines(&mut read).unwrap()).sum();
            assert_eq!(read, bstr::concat(hadoop_lines(text.as_bytes()).flat_map(|line| [line, b"\n"])), "{text:?}");
            assert_eq!(lines, hadoop_lines(text.as_bytes()).count() as u64);
        }
    }
}
