//! Reading one chunk of a file into a batch.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use memchr::memrchr2;

use super::batch::{AddedColumn, Batch, Row, WINDOW_BYTES};
use super::chunk::{Chunk, ReadPath};
use super::misfits::misfits_among;
use super::parsed_lines::{Found, take_parsed_lines};
use super::special_lines::SpecialLines;
use super::structural_index::{PADDING, StructuralIndex};
use crate::input::files::InputFile;
use crate::input::format::{Kind, MAX_LINE_BYTES, NeedMore, Note, Record, Shape, line_end, next_line};
use crate::input::source::Bytes;
use crate::job::{PeriodColumn, Quotes, Separator};

const LINES_AT_ONCE: usize = 64;
const LEAST_SLACK: usize = 1 << 11;

/// Owns the buffers that batches borrow. They are reused from chunk to chunk, so reading allocates nothing for a line.
pub struct Reader {
    pub file: Arc<InputFile>,
    chunk: Chunk,
    first_line: u64,
    lines: u32,
    rows: Vec<Row>,
    notes: Vec<Note>,
    /// These four are as in [`Batch`].
    text: Vec<u8>,
    loaded: usize,
    covered: Range<usize>,
    origin: u64,
    /// Whether the file ends within `text`.
    is_whole_file: bool,
    /// How much of `text` is taken, rewritten rows included.
    used: usize,
    /// Bytes to read past a chunk's end, for its last record.
    slack: usize,
    structural_index: StructuralIndex,
    added: Vec<AddedColumn>,
    special_lines: SpecialLines,
    record: Record,
    scratch: Vec<u8>,
}

impl Reader {
    pub fn new(file: Arc<InputFile>) -> Self {
        let (chunk, lines, rows, notes, text, loaded, covered, origin) = Default::default();
        let (is_whole_file, used, slack, structural_index, added, special_lines, record, scratch) = Default::default();
        Self {
            file,
            chunk,
            first_line: 1,
            lines,
            rows,
            notes,
            text,
            loaded,
            covered,
            origin,
            is_whole_file,
            used,
            slack,
            structural_index,
            added,
            special_lines,
            record,
            scratch,
        }
    }

    /// The chunk that was last read.
    #[inline]
    pub fn batch(&self) -> Batch<'_> {
        let Self { file, rows, notes, text, covered, structural_index, added, .. } = self;
        let Self { chunk, first_line, lines, loaded, origin, .. } = *self;
        Batch {
            file,
            chunk,
            first_line,
            lines,
            rows,
            notes,
            text,
            loaded,
            covered,
            origin,
            marks: &structural_index.starts,
            added,
        }
    }

    /// Numbers the chunk's lines, and adds the columns that then read like any other: `_file` and `_line` if
    /// `has_virtual_columns`, and `periods`.
    pub fn complete(&mut self, first_line: u64, has_virtual_columns: bool, periods: &[PeriodColumn]) {
        self.first_line = first_line;
        let mut added = std::mem::take(&mut self.added);
        added.resize_with(2 + periods.len(), AddedColumn::default);
        if has_virtual_columns {
            added[0].fill(self.lines, |_, text| text.extend_from_slice(self.file.source.name.as_bytes()));
            let number = |line: u32| first_line + u64::from(line);
            added[1].fill(self.lines, |line, text| text.extend(itoa::Buffer::new().format(number(line)).bytes()));
        }
        for (column, period) in added[2..].iter_mut().zip(periods) {
            column.fill_with_periods(&self.batch(), period);
        }
        self.added = added;
    }

    /// Reads `chunk`, which must be shorter than the longest line allowed, as if no quoted field ran into it.
    pub fn read(&mut self, bytes: &Bytes, chunk: Chunk, read_path: ReadPath) -> io::Result<()> {
        self.chunk = chunk;
        // The byte before the chunk shows whether a line starts with it.
        self.origin = chunk.start.saturating_sub(1);
        // The slack shrinks again, so that one long record does not slow every later chunk.
        self.slack = (self.slack / 2).max(LEAST_SLACK);
        loop {
            self.load(bytes, (chunk.end.max(chunk.start) - self.origin) as usize + self.slack)?;
            match self.parse(read_path) {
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

    fn parse(&mut self, read_path: ReadPath) -> Result<(), NeedMore> {
        self.rows.clear();
        self.notes.clear();
        let (whole_lines, is_cut_short) = self.whole_lines()?;
        self.covered = whole_lines.clone();
        match self.file.dialect.format {
            Some(_) => self.take_parsed_lines(),
            None => self.take_separated_lines(read_path)?,
        }
        if is_cut_short && self.covered.end == whole_lines.end {
            let note = Note { kind: Kind::LineTooLong, line: self.lines, start: whole_lines.end as u32, field: 0 };
            self.notes.extend((u64::from(self.lines) >= self.chunk.skipped_lines).then_some(note));
            self.lines += 1;
            return Ok(());
        }
        self.skip_row_of_totals()
    }

    fn take_parsed_lines(&mut self) {
        let Self { rows, notes, scratch: rewritten, structural_index: StructuralIndex { starts: marks, .. }, .. } =
            self;
        let lines = (&self.text[..self.loaded], self.covered.clone(), self.chunk.skipped_lines);
        let found = Found { rows, notes, marks, rewritten, rewritten_at: self.used };
        self.lines = take_parsed_lines(&self.file.dialect, &mut self.record, lines, found);
        self.text.splice(self.used.., self.scratch.iter().copied().chain([0; WINDOW_BYTES]));
    }

    fn take_separated_lines(&mut self, read_path: ReadPath) -> Result<(), NeedMore> {
        self.structural_index.find(&self.text, self.covered.start, self.covered.end, &self.file.dialect);

        self.special_lines.prepare(&self.file, read_path);
        let mut line = self.structural_index.line_ends().len().min(self.chunk.skipped_lines as usize);
        let (mut odd_passed, listed_marks) = (0, self.structural_index.start_count);
        while line < self.structural_index.line_ends().len() {
            line = self.take_plain_lines(line, &mut odd_passed);
            if line < self.structural_index.line_ends().len() {
                line += self.take_any_line(line)?;
            }
        }
        self.lines = line as u32;
        if !self.structural_index.doubled_quotes.is_empty() {
            self.undouble_quotes(listed_marks);
        }
        Ok(())
    }

    /// Drops the batch's last record if it is a row of totals, and no data follows it in the file.
    fn skip_row_of_totals(&mut self) -> Result<(), NeedMore> {
        let (dialect, text) = (&self.file.dialect, &self.text[..self.loaded]);
        let last = self.rows.last().map(|row| row.start).max(self.notes.last().map(|note| note.start));
        let Some(start) = last.filter(|_| dialect.may_end_in_totals) else { return Ok(()) };
        if !self.batch().reread(start).is_row_of_totals(text) {
            return Ok(());
        }
        let (mut record, mut at) = (Record::default(), self.covered.end);
        while at < text.len() || !self.is_whole_file {
            if line_end(text, at) + 1 >= text.len() && !self.is_whole_file {
                return if text.len() - self.covered.end > MAX_LINE_BYTES { Ok(()) } else { Err(NeedMore) };
            }
            record.read(dialect, text, at, self.is_whole_file)?;
            if !matches!(record.shape, Shape::Skipped(_)) {
                return Ok(());
            }
            at = record.split.next;
        }
        self.rows.pop_if(|row| row.start == start);
        self.notes.retain(|note| note.start != start);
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
    fn take_plain_lines(&mut self, from: usize, odd_passed: &mut usize) -> usize {
        let mut rows = std::mem::take(&mut self.rows);
        let (dialect, text, starts) = (&self.file.dialect, &self.text[..], &self.structural_index.starts[..]);
        let special_lines = &self.special_lines;
        let may_shift = dialect.separator == Separator::Blanks && dialect.ends_in_free_text();
        let checked = dialect.types.iter().enumerate().filter(|(_, kind)| may_shift && !kind.takes_anything());
        let typed: Vec<_> = checked.map(|(field, kind)| (*kind, self.batch().field(field))).collect();
        let is_ordinary = |row: &Row| {
            let line = &text[row.start as usize..starts[row.first as usize + dialect.width] as usize];
            !special_lines.is_special(dialect, line, &text[row.start as usize..])
        };
        // A few lines at a time, so that little work is thrown away at a line that is not plain.
        let (mut line, width) = (from, dialect.width as u32);
        loop {
            let (first, before) = (self.structural_index.first_mark(line), rows.len());
            let count = self.structural_index.count_regular(line, LINES_AT_ONCE, width, odd_passed) as u32;
            let mut may_be_special = false;
            rows.extend((0..count).map(|index| {
                let first = first + index * width;
                let start = starts[first as usize];
                may_be_special |= special_lines.may_start(&text[start as usize..]);
                Row { first, line: line as u32 + index, start }
            }));
            if may_be_special {
                rows.truncate(before + rows[before..].iter().take_while(|row| is_ordinary(row)).count());
            }
            for (kind, reader) in &typed {
                if let Some(misfit) = misfits_among(&rows[before..], *reader, *kind).first() {
                    rows.truncate(before + misfit.line as usize - line);
                }
            }
            line += rows.len() - before;
            if rows.len() - before < LINES_AT_ONCE {
                break;
            }
        }
        self.rows = rows;
        line
    }

    /// Hands a line to the general reader, and returns how many lines its record spans.
    fn take_any_line(&mut self, line: usize) -> Result<usize, NeedMore> {
        let start = self.structural_index.starts[self.structural_index.first_mark(line) as usize];
        self.record.read(&self.file.dialect, &self.text[..self.loaded], start as usize, self.is_whole_file)?;
        self.covered.end = self.covered.end.max(self.record.split.next);
        let row = Row { first: self.structural_index.start_count as u32 + 1, line: line as u32, start };
        match self.record.shape {
            Shape::Skipped(_) => {}
            Shape::Fault(kind, field) => self.notes.push(Note::on(row, kind, field)),
            Shape::Row => self.rewrite(row),
        }
        Ok(self.record.split.lines as usize)
    }

    /// Appends a copy of each plain row that has doubled quotes, with single ones. Such rows use the `listed_marks`.
    fn undouble_quotes(&mut self, listed_marks: usize) {
        let StructuralIndex { starts, start_count, doubled_quotes, .. } = &mut self.structural_index;
        let (mut doubled, width) = (doubled_quotes.iter().copied().peekable(), self.file.dialect.width);
        self.text.truncate(self.used);
        starts.truncate(*start_count + 1);
        for row in self.rows.iter_mut().filter(|row| (row.first as usize) < listed_marks) {
            while doubled.next_if(|quote| *quote < row.start).is_some() {}
            let first = row.first as usize;
            if doubled.peek().is_none_or(|quote| *quote >= starts[first + width]) {
                continue;
            }
            row.first = starts.len() as u32;
            let mut copied = row.start;
            for mark in first..=first + width {
                while let Some(quote) = doubled.next_if(|quote| *quote < starts[mark]) {
                    self.text.extend_from_within(copied as usize..quote as usize);
                    copied = quote + 1;
                }
                starts.push(self.text.len() as u32 + starts[mark] - copied);
            }
            self.text.extend_from_within(copied as usize..starts[first + width] as usize);
        }
        (self.used, *start_count) = (self.text.len(), starts.len() - 1);
        self.text.extend_from_slice(&[0; WINDOW_BYTES]);
    }

    /// Appends the record's values as a plain line, so that it reads like every other row.
    fn rewrite(&mut self, row: Row) {
        let dialect = &self.file.dialect;
        self.notes.extend(self.record.warnings.iter().map(|(kind, field)| Note::on(row, *kind, *field)));
        self.structural_index.starts.truncate(row.first as usize);
        self.structural_index.starts.push(self.used as u32);
        let plain = &mut self.scratch;
        plain.clear();
        for field in 0..dialect.width {
            let (start, was_quoted) = (plain.len(), self.record.split.is_quoted(field));
            plain.extend(was_quoted.then_some(b'"'));
            if self.record.split.write_value(&self.text, field, plain) {
                self.notes.push(Note::on(row, Kind::UndecodableText, field));
            }
            if was_quoted {
                plain.push(b'"');
            } else if dialect.quotes == Quotes::Csv && plain.get(start) == Some(&b'"') {
                // A stray quote is part of the value, and must not be taken off with the field's own.
                plain.insert(start, b'"');
                plain.push(b'"');
            }
            plain.resize(plain.len() + dialect.gap_after(field), b' ');
            self.structural_index.starts.push((self.used + plain.len()) as u32);
        }
        self.text.truncate(self.used);
        self.text.extend_from_slice(plain);
        self.used = self.text.len();
        self.text.extend_from_slice(&[0; WINDOW_BYTES]);
        self.structural_index.start_count = self.structural_index.starts.len() - 1;
        self.rows.push(row);
    }
}
