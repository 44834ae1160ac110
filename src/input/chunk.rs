//! Reading one chunk of a file into a batch.

use std::io;
use std::ops::Range;

use memchr::memrchr2;

use super::dialect::{BYTE_ORDER_MARK, is_blank};
use super::marks::PADDING;
use super::record::Shape;
use super::split::{NeedMore, line_end, next_line};
use super::{Batch, Bytes, Dialect, Kind, MAX_LINE_BYTES, Note, Row};
use crate::job::{Quotes, Separator};

const LEAST_SLACK: usize = 1 << 11;

/// The records that start within `start..end` of one of a side's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The file's place among its side's.
    pub file: usize,
    pub start: u64,
    pub end: u64,
}

/// Which reader takes plain lines. Both give the same batch, and a test holds them to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    #[default]
    Tuned,
    General,
}

impl Batch {
    /// Reads `chunk`, which must be shorter than the longest line allowed, as if no quoted field ran into it.
    pub fn read(&mut self, bytes: &Bytes, chunk: Chunk, reading: Reading) -> io::Result<()> {
        self.chunk = chunk;
        // The byte before the chunk shows whether a line starts with it.
        self.origin = chunk.start.saturating_sub(1);
        // One long record must not make every later chunk dearer.
        self.slack = (self.slack / 2).max(LEAST_SLACK);
        loop {
            self.load(bytes, (chunk.end.max(chunk.start) - self.origin) as usize + self.slack)?;
            match self.parse(reading) {
                Ok(()) => return Ok(()),
                Err(NeedMore) => self.slack *= 4,
            }
        }
    }

    fn load(&mut self, bytes: &Bytes, length: usize) -> io::Result<()> {
        if self.text.len() < length + PADDING {
            self.text.resize(length + PADDING, 0);
        }
        self.loaded = bytes.read_at(&mut self.text[..length], self.origin)?;
        self.is_whole_file = self.loaded < length;
        if self.is_whole_file && self.text[..self.loaded].last().is_some_and(|last| !b"\r\n".contains(last)) {
            self.text[self.loaded] = b'\n';
            self.loaded += 1;
        }
        self.used = self.loaded + PADDING;
        self.text[self.loaded] = 0;
        Ok(())
    }

    fn parse(&mut self, reading: Reading) -> Result<(), NeedMore> {
        self.rows.clear();
        self.notes.clear();
        let (whole_lines, is_cut_short) = self.whole_lines()?;
        self.covered = whole_lines.clone();
        self.marks.find(&self.text, whole_lines.start, whole_lines.end, &self.file.dialect);

        let suspects = suspects(&self.file.dialect, reading);
        let mut line = 0;
        while line < self.marks.line_ends().len() {
            line = self.take_plain_lines(line, &suspects, reading);
            if line < self.marks.line_ends().len() {
                line += self.take_any_line(line)?;
            }
        }
        self.lines = line as u32;
        if is_cut_short && self.covered.end == whole_lines.end {
            self.notes.push(Note {
                kind: Kind::LineTooLong,
                line: self.lines,
                start: whole_lines.end as u32,
                field: 0,
            });
            self.lines += 1;
        }
        Ok(())
    }

    /// The lines that start in the chunk, and whether one more starts there that is too long to hold.
    fn whole_lines(&self) -> Result<(Range<usize>, bool), NeedMore> {
        let text = &self.text[..self.loaded];
        let limit = (self.chunk.end.saturating_sub(self.origin) as usize).min(text.len());
        let first = if self.chunk.start == 0 { 0 } else { next_line(text, line_end(&text[..limit], 0)) };
        if first >= limit {
            return Ok((limit..limit, false));
        }
        // The LF of a CRLF that straddles the limit belongs to the line before it.
        let before_last = text[first..limit - 1].strip_suffix(b"\r").filter(|_| text[limit - 1] == b'\n');
        let before_last = before_last.unwrap_or(&text[first..limit - 1]);
        let last = memrchr2(b'\n', b'\r', before_last).map_or(first, |end| first + end + 1);
        let end = line_end(text, last);
        if end - last > MAX_LINE_BYTES {
            Ok((first..last, true))
        } else if end + 1 >= text.len() && !self.is_whole_file {
            Err(NeedMore)
        } else {
            Ok((first..next_line(text, end), false))
        }
    }

    /// Takes lines from `from` on while they are plain, and returns the first that is not.
    fn take_plain_lines(&mut self, from: usize, suspects: &[bool; 256], reading: Reading) -> usize {
        let mut rows = std::mem::take(&mut self.rows);
        let (dialect, text, starts) = (&self.file.dialect, &self.text[..], &self.marks.starts[..]);
        let ends = self.marks.line_ends();
        let mut first = self.first_mark(from);
        let later_odd = self.marks.odd.partition_point(|odd| *odd < starts[first as usize]);
        let next_odd = self.marks.odd.get(later_odd).copied().unwrap_or(u32::MAX);
        let may_shift = dialect.separator == Separator::Blanks && dialect.ends_in_free_text();
        let checked = dialect.types.iter().enumerate().filter(|(_, kind)| may_shift && !kind.takes_anything());
        let typed: Vec<_> = checked.map(|(field, kind)| (*kind, self.field(field))).collect();
        let width = dialect.width as u32;
        let before = rows.len();
        for (line, &last) in (from as u32..).zip(&ends[from..]) {
            let (start, next) = (starts[first as usize], starts[last as usize]);
            let row = Row { first, line, start };
            let opening = text[start as usize + usize::from(text[start as usize] == b'"')];
            let is_plain = last - first == width
                && next <= next_odd
                && !(suspects[usize::from(opening)]
                    && is_special(dialect, &text[start as usize..next as usize], reading))
                && typed.iter().all(|(kind, reader)| kind.fits(reader.get(row)));
            if !is_plain {
                break;
            }
            rows.push(row);
            first = last;
        }
        let taken = rows.len() - before;
        self.rows = rows;
        from + taken
    }

    fn first_mark(&self, line: usize) -> u32 {
        line.checked_sub(1).map_or(0, |previous| self.marks.line_ends()[previous])
    }

    /// Hands a line to the general reader, and returns how many lines that took.
    fn take_any_line(&mut self, line: usize) -> Result<usize, NeedMore> {
        let start = self.marks.starts[self.first_mark(line) as usize];
        self.record.read(&self.file.dialect, &self.text[..self.loaded], start as usize, self.is_whole_file)?;
        self.covered.end = self.covered.end.max(self.record.split.next);
        let row = Row { first: self.marks.start_count as u32 + 1, line: line as u32, start };
        match self.record.shape {
            Shape::Skipped => {}
            Shape::Fault(kind, field) => self.notes.push(Note::on(row, kind, field)),
            Shape::Row => self.rewrite(row),
        }
        Ok(self.record.split.lines as usize)
    }

    /// Appends the record's values as a plain line, so that it reads like every other row.
    fn rewrite(&mut self, row: Row) {
        let dialect = &self.file.dialect;
        self.notes.extend(self.record.warnings.iter().map(|(kind, field)| Note::on(row, *kind, *field)));
        self.marks.starts.truncate(row.first as usize);
        self.marks.starts.push(self.used as u32);
        let plain = &mut self.scratch;
        plain.clear();
        for field in 0..dialect.width {
            let start = plain.len();
            if self.record.split.write_value(&self.text, field, plain) {
                self.notes.push(Note::on(row, Kind::UndecodableText, field));
            }
            if dialect.quotes == Quotes::Csv && plain.get(start) == Some(&b'"') {
                plain.insert(start, b'"');
                plain.push(b'"');
            }
            plain.resize(plain.len() + dialect.gap_after(field), b' ');
            self.marks.starts.push((self.used + plain.len()) as u32);
        }
        self.text.truncate(self.used);
        self.text.extend_from_slice(plain);
        self.used = self.text.len();
        self.text.extend_from_slice(&[0; 16]);
        self.marks.start_count = self.marks.starts.len() - 1;
        self.rows.push(row);
    }
}

/// The bytes, after any opening quote, with which a line that [`is_special`] can start.
fn suspects(dialect: &Dialect, reading: Reading) -> [bool; 256] {
    let mut suspects = [reading == Reading::General || !dialect.is_cut_by_vector(); 256];
    let headings = dialect.headings().filter_map(|heading| heading.strip_prefix(b"\"").unwrap_or(heading).first());
    let fillers = b" \t\r\n\"\x1a".iter().chain(dialect.separator.bytes().first());
    for byte in headings.chain(fillers).chain(&BYTE_ORDER_MARK[..1]) {
        suspects[usize::from(*byte)] = true;
    }
    suspects
}

/// Whether a line with the right number of marks still needs the general reader.
fn is_special(dialect: &Dialect, line: &[u8], reading: Reading) -> bool {
    reading == Reading::General
        || !dialect.is_cut_by_vector()
        || line.starts_with(BYTE_ORDER_MARK)
        || (dialect.separator == Separator::Blanks && is_blank(line[0]))
        || dialect.skips(line)
}
