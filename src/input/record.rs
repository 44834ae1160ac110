//! The general reader: every rule about what a line means.

use super::Kind;
use super::dialect::Dialect;
use super::split::{Cut, NeedMore, Split, line_end};
use crate::job::{ColumnType, Separator};
use crate::text::without_byte_order_mark;

/// What a line turned out to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Skipped,
    Row,
    /// The fault, and the field as [`Note::field`](super::Note::field) means it.
    Fault(Kind, usize),
}

/// One record, read by the rules. Reused from line to line.
#[derive(Default)]
pub struct Record {
    pub split: Split,
    pub shape: Shape,
    /// Each with its field.
    pub warnings: Vec<(Kind, usize)>,
    trial: Split,
}

impl Record {
    /// Reads the record at `start`, whose first line `text` holds whole.
    pub fn read(&mut self, dialect: &Dialect, text: &[u8], start: usize, is_whole_file: bool) -> Result<(), NeedMore> {
        self.warnings.clear();
        let line = &text[start..line_end(text, start)];
        let cut_at_blanks = !dialect.types.is_empty()
            && dialect.separator.bytes() == b"\t"
            && dialect.width > 1
            && !line.contains(&b'\t');
        let separator = if cut_at_blanks { &Separator::Blanks } else { &dialect.separator };
        let has_free_text = *separator == Separator::Blanks && dialect.ends_in_free_text();
        let last = has_free_text.then(|| dialect.width - 1);
        let cut = Cut { separator, quotes: dialect.quotes, last, spans_lines: true, is_whole_file };

        self.split.cut(text, start, cut)?;
        if self.split.lines > 1 && !self.is_one_record(dialect, text, start, cut)? {
            self.split.cut(text, start, Cut { spans_lines: false, ..cut })?;
        }
        let whole = &text[start..self.split.end];
        if dialect.skips(without_byte_order_mark(whole)) {
            self.shape = Shape::Skipped;
            return Ok(());
        }
        if Some(self.split.len()) == last {
            self.split.resize(dialect.width);
        }
        self.shape = self.judge(dialect, text, has_free_text);
        if self.shape == Shape::Row {
            self.split.resize(dialect.width);
            self.warnings.extend(cut_at_blanks.then_some((Kind::CutAtBlanks, 0)));
            self.warnings.extend(self.split.stray.map(|field| (Kind::StrayQuote, field)));
        }
        Ok(())
    }

    /// Reads one line that has no neighbours.
    pub fn read_alone(&mut self, dialect: &Dialect, line: &[u8]) {
        self.read(dialect, line, 0, true).expect("a whole file needs no more");
    }

    /// The first field that does not have its declared type.
    pub fn misfit(&self, dialect: &Dialect, text: &[u8]) -> Option<usize> {
        misfit(&dialect.types, self.split.raw(text))
    }

    fn judge(&self, dialect: &Dialect, text: &[u8], has_free_text: bool) -> Shape {
        let found = self.split.len();
        if found < dialect.width {
            Shape::Fault(Kind::TooFewFields, found)
        } else if !self.split.has_width(dialect.width) {
            Shape::Fault(Kind::TooManyFields, found)
        } else {
            let shifted = has_free_text.then(|| self.misfit(dialect, text)).flatten();
            shifted.map_or(Shape::Row, |field| Shape::Fault(Kind::ShiftedColumns, field))
        }
    }

    /// Whether a quote that spans lines is meant to, rather than swallowing lines that stand alone.
    fn is_one_record(&mut self, dialect: &Dialect, text: &[u8], start: usize, cut: Cut) -> Result<bool, NeedMore> {
        if !self.split.has_width(dialect.width) {
            return Ok(false);
        }
        let is_number = |field: &[u8]| ColumnType::Integer.fits(field);
        let (mut at, mut whole_lines) = (start, 0);
        while at < self.split.end && (at == start || whole_lines == 1) {
            self.trial.cut(text, at, Cut { spans_lines: false, ..cut })?;
            let numbers_agree = self
                .split
                .raw(text)
                .zip(self.trial.raw(text))
                .all(|(joined, alone)| !is_number(joined) || is_number(alone));
            let is_typed = misfit(&dialect.types, self.trial.raw(text)).is_none();
            whole_lines +=
                usize::from(dialect.width > 1 && self.trial.has_width(dialect.width) && numbers_agree && is_typed);
            at = self.trial.next;
        }
        Ok(whole_lines < 2)
    }
}

#[inline]
pub fn misfit<'t>(types: &[ColumnType], fields: impl Iterator<Item = &'t [u8]>) -> Option<usize> {
    types.iter().zip(fields).position(|(kind, field)| !kind.fits(field))
}
