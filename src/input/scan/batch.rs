//! The rows and problems of one chunk.

use std::ops::Range;

use super::chunk::Chunk;
use crate::input::files::InputFile;
use crate::input::format::{Kind, MAX_LINE_BYTES, Note, Record, line_end, next_line, trim};
use crate::job::Quotes;
use crate::text::without_formula_guard;

/// How much of a line that is too long is shown.
const EXCERPT_BYTES: usize = 200;
/// This many bytes can be read from the start of any value.
pub const WINDOW_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The index in [`Batch::marks`] of its first field.
    pub(super) first: u32,
    /// The line's number in its batch, from 0.
    pub line: u32,
    /// Where the line starts in its batch.
    pub(super) start: u32,
}

impl Note {
    pub fn on(row: Row, kind: Kind, field: usize) -> Self {
        Self { kind, line: row.line, start: row.start, field: field as u32 }
    }
}

/// What a reader found in one chunk. Each line is a row, has an error among the notes, or is skipped.
///
/// It borrows the reader's buffers, and cannot change them.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub file: &'a InputFile,
    pub chunk: Chunk,
    /// The number in the file, from 1, of the batch's first line.
    pub first_line: u64,
    pub lines: u32,
    pub rows: &'a [Row],
    /// In order of line.
    pub notes: &'a [Note],
    /// The file's bytes, then padding, then the values of rows that the general reader rewrote.
    pub(super) text: &'a [u8],
    /// How much of `text` is the file's.
    pub(super) loaded: usize,
    /// The part of `text` that the lines cover.
    pub(super) covered: &'a Range<usize>,
    /// The file's offset for `text[0]`.
    pub(super) origin: u64,
    /// Where in `text` each field starts.
    pub(super) marks: &'a [u32],
    pub(super) added: &'a [AddedColumn],
}

/// Reads one column of any row of a batch.
#[derive(Clone, Copy)]
pub struct ColumnReader<'a> {
    text: &'a [u8],
    marks: &'a [u32],
    /// The bytes between this field and the next mark.
    gap: usize,
    quotes: bool,
    has_formula_guards: bool,
    /// Added columns have marks for each line, not for each row.
    by_line: bool,
}

impl<'a> ColumnReader<'a> {
    #[inline(always)]
    pub fn get(&self, row: Row) -> &'a [u8] {
        let (padded, length) = self.padded(row);
        &padded[..length]
    }

    /// The text from the value's start on, which is at least a window, and the value's length.
    #[inline(always)]
    pub fn padded(&self, row: Row) -> (&'a [u8], usize) {
        let (start, length) = self.span(row);
        (&self.text[start..], length)
    }

    /// Where the value starts, for [`Self::window`], and its length.
    #[inline(always)]
    pub fn span(&self, row: Row) -> (usize, usize) {
        let (start, length) = self.span_from(if self.by_line { row.line } else { row.first });
        let written = &self.text[start..start + length];
        let value = match written {
            // Blanks, line ends and both quotes sort before `(`, so such a value has nothing to strip.
            [(b'('..), .., (b'!'..)] | [(b'('..)] => Some((start, length)),
            [(b'('..), .., (b'!'..), b'\r'] => Some((start, length - 1)),
            [b'"', (b'('..), .., (b'!'..), b'"'] if self.quotes => Some((start + 1, length - 2)),
            [b'"', (b'('..), .., (b'!'..), b'"', b'\r'] if self.quotes => Some((start + 1, length - 3)),
            _ => None,
        };
        value.unwrap_or_else(|| self.stripped(written))
    }

    fn stripped(self, written: &[u8]) -> (usize, usize) {
        let mut value = trim(written);
        if let ([b'"', inside @ .., _], true) = (value, self.quotes) {
            value = trim(inside);
        }
        if self.has_formula_guards {
            value = without_formula_guard(value);
        }
        (value.as_ptr().addr() - self.text.as_ptr().addr(), value.len())
    }

    /// Whether the value is written in double quotes.
    pub fn is_quoted(&self, row: Row) -> bool {
        self.quotes && self.text[self.written_span(row).0] == b'"'
    }

    /// Like [`Self::span`], with any blanks and quotes around the value. Not for `_file` and `_line`.
    #[inline(always)]
    pub fn written_span(&self, row: Row) -> (usize, usize) {
        self.span_from(row.first)
    }

    #[inline(always)]
    fn span_from(&self, mark: u32) -> (usize, usize) {
        let (end, start) = (self.marks[mark as usize + 1], self.marks[mark as usize]);
        (start as usize, (end - start - self.gap as u32) as usize)
    }

    pub fn is_virtual(&self) -> bool {
        self.by_line
    }

    /// Some of the batch's bytes, from `start` on.
    #[inline(always)]
    pub fn window(&self, start: usize) -> Option<&'a [u8]> {
        self.text.get(start..start + WINDOW_BYTES)
    }

    pub fn text(&self, row: Row) -> &'a str {
        str::from_utf8(self.get(row)).expect("the reader leaves only UTF-8")
    }
}

impl<'a> Batch<'a> {
    /// The same lines, with other rows and notes.
    pub fn with(self, rows: &'a [Row], notes: &'a [Note]) -> Self {
        Self { rows, notes, ..self }
    }

    /// The rows and notes of the first `lines` lines alone.
    pub fn first_lines(self, lines: u32) -> Self {
        let rows = &self.rows[..self.rows.partition_point(|row| row.line < lines)];
        Self { lines, ..self.with(rows, &self.notes[..self.notes.partition_point(|note| note.line < lines)]) }
    }

    /// A reader for one of the side's columns. `_file`, `_line` and periods are there only if they were asked for.
    #[inline]
    pub fn column(&self, column: usize) -> ColumnReader<'a> {
        let order = &self.file.dialect.order;
        order.get(column).map_or_else(
            || {
                let added = self.added.get(column - order.len());
                let (text, marks) = added.map(|added| (&added.text[..], &added.marks[..])).unwrap_or_default();
                ColumnReader { text, marks, gap: 0, quotes: false, has_formula_guards: false, by_line: true }
            },
            |field| self.field(*field),
        )
    }

    /// A reader for a field by its index on the line.
    #[inline]
    pub(super) fn field(&self, field: usize) -> ColumnReader<'a> {
        let dialect = &self.file.dialect;
        let is_parsed = dialect.format.is_some();
        let marks = self.marks.get(if is_parsed { 2 * field } else { field }..).unwrap_or_default();
        ColumnReader {
            text: self.text,
            marks,
            gap: if is_parsed { 0 } else { dialect.gap_after(field) },
            quotes: dialect.quotes == Quotes::Csv,
            has_formula_guards: dialect.has_formula_guards(),
            by_line: false,
        }
    }

    /// Whether some time has no period, or has one that depends on a guess.
    pub fn has_doubtful_periods(&self) -> bool {
        self.added.iter().any(|column| column.has_doubts)
    }

    pub fn line_number(&self, line: u32) -> u64 {
        self.first_line + u64::from(line)
    }

    /// The file's bytes for the batch's lines.
    pub fn raw(&self) -> &[u8] {
        &self.text[self.covered.clone()]
    }

    /// Where in the file the batch's lines are.
    pub fn extent(&self) -> Range<u64> {
        self.origin + self.covered.start as u64..self.origin + self.covered.end as u64
    }

    /// Each line as it is written, without its line end.
    pub fn raw_lines(&self) -> impl Iterator<Item = &[u8]> {
        let (text, mut at) = (&self.text[..self.loaded], self.covered.start);
        (0..self.lines).map(move |_| {
            let line = self.line_at(at);
            at = next_line(text, line_end(text, at));
            line
        })
    }

    /// The whole record that `row` was read from, as it is written.
    pub fn raw_record(&self, row: Row) -> &[u8] {
        &self.text[row.start as usize..self.reread(row.start).split.end]
    }

    /// Where in [`Self::raw`] a row starts.
    pub fn offset_of(&self, row: Row) -> usize {
        row.start as usize - self.covered.start
    }

    pub(super) fn line_at(&self, start: usize) -> &[u8] {
        let line = &self.text[start..line_end(&self.text[..self.loaded], start)];
        if line.len() > MAX_LINE_BYTES { &line[..EXCERPT_BYTES] } else { line }
    }

    pub(super) fn reread(&self, start: u32) -> Record {
        let mut record = Record::default();
        record
            .read(&self.file.dialect, &self.text[..self.loaded], start as usize, true)
            .expect("nothing is left to ask for");
        record
    }
}

/// A column that the file lacks, with a value for each line of a batch.
#[derive(Default)]
pub struct AddedColumn {
    pub(super) text: Vec<u8>,
    /// Where each line's value starts, and where the last one ends.
    pub(super) marks: Vec<u32>,
    /// Some row's value could not be made, or depends on a guess.
    pub(super) has_doubts: bool,
}
