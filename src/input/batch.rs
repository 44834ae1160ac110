//! The rows and problems of one chunk.

use std::ops::Range;
use std::sync::Arc;

use super::dialect::trim;
use super::marks::Marks;
use super::split::{line_end, next_line};
use super::suspects::Suspects;
use super::{Chunk, InputFile, MAX_LINE_BYTES, Note, Record};
use crate::job::Quotes;
use crate::text::without_formula_guard;

/// How much of a line that is too long is shown.
const EXCERPT_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The index of its first mark.
    pub(super) first: u32,
    /// The line's number in its batch, from 0.
    pub line: u32,
    /// Where the line starts in its batch.
    pub(super) start: u32,
}

/// Each line of a batch is a row, has an error among the notes, or is skipped.
/// A batch is reused from chunk to chunk, so reading allocates nothing for a line.
pub struct Batch {
    pub file: Arc<InputFile>,
    pub chunk: Chunk,
    /// The file's number, from 1, for the batch's first line.
    pub first_line: u64,
    pub lines: u32,
    pub rows: Vec<Row>,
    pub notes: Vec<Note>,
    /// The file's bytes, then padding, then the values of rows that the general reader rewrote.
    pub(super) text: Vec<u8>,
    /// The file's offset for `text[0]`.
    pub(super) origin: u64,
    /// How much of `text` is the file's, and whether the file ends there.
    pub(super) loaded: usize,
    pub(super) is_whole_file: bool,
    /// The part of `text` that the lines cover.
    pub(super) covered: Range<usize>,
    /// Bytes to read past a chunk's end, for its last record.
    pub(super) slack: usize,
    pub(super) marks: Marks,
    pub(super) suspects: Suspects,
    pub(super) record: Record,
    /// `_file` and `_line` of each row, as marks into `text`.
    virtual_marks: Vec<u32>,
    /// How much of `text` is taken.
    pub(super) used: usize,
    pub(super) scratch: Vec<u8>,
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
    /// Virtual columns have marks for each line, not for each row.
    by_line: bool,
}

impl<'a> ColumnReader<'a> {
    #[inline(always)]
    pub fn get(&self, row: Row) -> &'a [u8] {
        let (padded, length) = self.padded(row);
        &padded[..length]
    }

    /// The value with at least 16 bytes of anything after its start, and its length.
    #[inline(always)]
    pub fn padded(&self, row: Row) -> (&'a [u8], usize) {
        let (start, length) = self.span(row);
        (&self.text[start..], length)
    }

    /// Where the value starts, for [`Self::window`], and its length.
    #[inline(always)]
    pub fn span(&self, row: Row) -> (usize, usize) {
        let (start, length) = self.span_from(if self.by_line { row.line * 2 } else { row.first });
        let written = &self.text[start..start + length];
        // Blanks, line ends and both quotes all sort before `(`.
        if let (Some(b'('..), Some(b'!'..)) = (written.first(), written.last()) {
            return (start, written.len());
        }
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

    /// 16 of the batch's bytes, from `start` on.
    #[inline(always)]
    pub fn window(&self, start: u32) -> Option<&'a [u8]> {
        self.text.get(start as usize..start as usize + 16)
    }

    pub fn text(&self, row: Row) -> &'a str {
        str::from_utf8(self.get(row)).expect("the reader leaves only UTF-8")
    }
}

impl Batch {
    pub fn new(file: Arc<InputFile>) -> Self {
        Self {
            file,
            chunk: Chunk::default(),
            first_line: 1,
            lines: 0,
            rows: Vec::new(),
            notes: Vec::new(),
            text: Vec::new(),
            origin: 0,
            loaded: 0,
            is_whole_file: false,
            covered: 0..0,
            slack: 0,
            marks: Marks::default(),
            suspects: Suspects::default(),
            record: Record::default(),
            virtual_marks: Vec::new(),
            used: 0,
            scratch: Vec::new(),
        }
    }

    /// A reader for one of the side's columns. `_file` and `_line` need [`Self::add_virtual_columns`].
    #[inline]
    pub fn column(&self, column: usize) -> ColumnReader<'_> {
        let order = &self.file.dialect.order;
        order.get(column).map_or_else(
            || {
                let marks = self.virtual_marks.get(column - order.len()..).unwrap_or_default();
                ColumnReader {
                    text: &self.text,
                    marks,
                    gap: 0,
                    quotes: false,
                    has_formula_guards: false,
                    by_line: true,
                }
            },
            |field| self.field(*field),
        )
    }

    /// A reader for a field by its place on the line.
    #[inline]
    pub(super) fn field(&self, field: usize) -> ColumnReader<'_> {
        let dialect = &self.file.dialect;
        let marks = self.marks.starts.get(field..).unwrap_or_default();
        ColumnReader {
            text: &self.text,
            marks,
            gap: dialect.gap_after(field),
            quotes: dialect.quotes == Quotes::Csv,
            has_formula_guards: dialect.has_formula_guards(),
            by_line: false,
        }
    }

    /// Spells out `_file` and `_line`, so that they read like any other column.
    pub fn add_virtual_columns(&mut self) {
        self.text.truncate(self.used);
        self.virtual_marks.clear();
        for line in 0..self.lines {
            self.virtual_marks.push(self.text.len() as u32);
            self.text.extend_from_slice(self.file.source.name.as_bytes());
            self.virtual_marks.push(self.text.len() as u32);
            self.text.extend_from_slice(itoa::Buffer::new().format(self.first_line + u64::from(line)).as_bytes());
        }
        self.virtual_marks.push(self.text.len() as u32);
        self.text.extend_from_slice(&[0; 16]);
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
