//! The general reader: every rule about what a line means.

use std::ops::Range;

use super::dialect::{Dialect, HashLines};
use super::limits::MAX_LINE_BYTES;
use super::parser::{LineParser, Rejection};
use super::problem::Kind;
use super::split::{NeedMore, Quoting, SplitLine, SplitOptions, line_end, next_line};
use super::text::Skipped;
use crate::job::{ColumnType, Separator};
use crate::text::without_byte_order_mark;
use crate::value::{Type, same_name};

/// An open quote is stray if this many of the next [`PROVING_LINES`] lines are records, before any other quote.
const PROVING_RECORDS: usize = 3;
const PROVING_LINES: usize = 5;

/// What a spreadsheet calls its last row.
const TOTAL_WORDS: [&str; 17] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "totaal",
    "totale",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "Итого",
    "ИТОГО",
    "итого",
    "subtotal",
    "合计",
    "总计",
    "合計",
    "總計",
];

/// What a line turned out to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Skipped(Skipped),
    #[default]
    Row,
    /// The fault, and the field as [`Note::field`](super::Note::field) means it.
    Fault(Kind, usize),
}

/// One record, cut into fields and classified. Reused from line to line.
#[derive(Default)]
pub struct Record {
    pub split: SplitLine,
    pub shape: Shape,
    /// Each warning, and the index of its field.
    pub warnings: Vec<(Kind, usize)>,
    /// The line's open quote was kept as text, but could also close on the next line, which looks like a record too.
    pub has_doubtful_quote: bool,
    /// Where a parser found a fault, and its words for it.
    pub fault: Option<(Range<usize>, String)>,
    first_line: SplitLine,
    later_line: SplitLine,
}

impl Record {
    /// Reads the record at `start`. `text` must hold all of its first line.
    pub fn read(&mut self, dialect: &Dialect, text: &[u8], start: usize, is_whole_file: bool) -> Result<(), NeedMore> {
        self.warnings.clear();
        self.has_doubtful_quote = false;
        let line = &text[start..line_end(text, start)];
        if let Some(format) = &dialect.format {
            self.parse(format.parser(), dialect.width, text, start..start + line.len());
            return Ok(());
        }
        let cut_at_blanks = !dialect.types.is_empty()
            && dialect.separator.bytes() == b"\t"
            && dialect.width > 1
            && !line.contains(&b'\t');
        let separator = if cut_at_blanks { &Separator::Blanks } else { &dialect.separator };
        let has_free_text = *separator == Separator::Blanks && dialect.ends_in_free_text();
        let last = has_free_text.then(|| dialect.width - 1);
        let skipped = dialect.skips(without_byte_order_mark(line));
        let (spans_lines, quoting) = (skipped.is_none(), Quoting::Doubled);
        let cut = SplitOptions { separator, quotes: dialect.quotes, last, spans_lines, is_whole_file, quoting };

        let has_width = |split: &SplitLine| split.has_width(dialect.width);
        self.split.cut_either_way(text, start, SplitOptions { spans_lines: false, ..cut }, has_width)?;
        if spans_lines && self.split.stray.is_some() && !self.is_followed_by_records(dialect, text, cut)? {
            self.split.cut_either_way(text, start, cut, has_width)?;
        }
        // A title may have line breaks in its quotes, and any width.
        let skipped = skipped.or_else(|| dialect.heading(without_byte_order_mark(&text[start..self.split.end])));
        if self.split.lines > 1 && skipped.is_none() && !self.is_one_record(dialect, text, start, cut)? {
            self.split.cut_either_way(text, start, SplitOptions { spans_lines: false, ..cut }, has_width)?;
        }
        if let Some(shape) = skipped.map(Shape::Skipped).or_else(|| self.as_header(dialect, text, start)) {
            self.shape = shape;
            return Ok(());
        }
        if line.starts_with(b"#") && dialect.hash_lines == HashLines::ByShape && !has_width(&self.split) {
            self.shape = Shape::Skipped(Skipped::Comment);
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

    #[inline]
    fn parse(&mut self, parser: &dyn LineParser, width: usize, text: &[u8], span: Range<usize>) {
        let line = without_byte_order_mark(&text[span.clone()]);
        let start = span.end - line.len();
        self.split.start_parsing(width);
        let is_blank = line.trim_ascii_start().is_empty();
        let parsed =
            if is_blank { Err(Rejection::Skipped(Skipped::Blank)) } else { parser.parse(line, &mut self.split) };
        self.split.end_parsing(text, start..span.end);
        (self.shape, self.fault) = match parsed {
            Ok(()) => (Shape::Row, None),
            Err(Rejection::Skipped(reason)) => (Shape::Skipped(reason), None),
            Err(_) if line.starts_with(b"#") => (Shape::Skipped(Skipped::Comment), None),
            Err(Rejection::Fault { kind, span, message }) => {
                (Shape::Fault(kind, 0), Some((start + span.start..start + span.end, message)))
            }
        };
    }

    /// Reads `line` as if it were the whole file.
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

    /// Whether the record's first value is a word for a total, and its others are numbers or missing.
    pub fn is_row_of_totals(&self, text: &[u8]) -> bool {
        let mut filled = self.split.raw(text).filter(|field| !field.is_empty());
        filled.next().is_some_and(is_total_word) && {
            let kinds: Vec<Type> = filled.map(Type::of).filter(|kind| *kind != Type::Unknown).collect();
            !kinds.is_empty() && kinds.iter().all(|kind| kind.is_number())
        }
    }

    /// What the record is if most of its values are the header's names: the header again, or another one.
    fn as_header(&self, dialect: &Dialect, text: &[u8], start: usize) -> Option<Shape> {
        let names = &dialect.names;
        if dialect.is_other_header(&text[start..self.split.end]) {
            return Some(Shape::Fault(Kind::MovedHeader, 0));
        }
        dialect.has_name(self.split.raw(text).next()?).then_some(())?;
        let values = (0..self.split.len()).map(|field| self.split.value(text, field));
        let values: Vec<String> = values.filter(|value| !value.is_empty()).collect();
        let names = names.iter().filter(|name| !name.is_empty());
        if values.len() == names.clone().count() && names.clone().zip(&values).all(|(a, b)| same_name(a, b)) {
            return Some(Shape::Skipped(Skipped::Header));
        }
        let is_met =
            |name: &&String| Type::of(name.as_bytes()).is_text() && values.iter().any(|it| same_name(it, name));
        let met = names.filter(is_met).count();
        (met > 1 && met * 2 > values.len()).then_some(Shape::Fault(Kind::MovedHeader, 0))
    }

    /// Whether a line with an open quote is a record, as are most of the next few. If so, the quote is stray.
    fn is_followed_by_records(&mut self, dialect: &Dialect, text: &[u8], cut: SplitOptions) -> Result<bool, NeedMore> {
        if dialect.width == 1 || !self.split.has_width(dialect.width) {
            return Ok(false);
        }
        self.first_line.clone_from(&self.split);
        let (mut at, mut records) = (self.split.next, 0);
        for _ in 0..PROVING_LINES {
            let end = line_end(text, at);
            if end - at > MAX_LINE_BYTES {
                return Ok(false);
            } else if end + 1 >= text.len() && !cut.is_whole_file {
                return Err(NeedMore);
            }
            if text[at..end].contains(&b'"') {
                return Ok(false);
            }
            self.later_line.cut(text, at, SplitOptions { spans_lines: false, ..cut })?;
            records += usize::from(self.later_line.has_width(dialect.width) && self.are_lines_alike(dialect, text));
            if records == PROVING_RECORDS {
                return Ok(true);
            }
            at = self.later_line.next;
        }
        Ok(false)
    }

    /// Valid CSV is one record, unless the lines inside its quotes look like records of the file.
    fn is_one_record(
        &mut self,
        dialect: &Dialect,
        text: &[u8],
        start: usize,
        cut: SplitOptions,
    ) -> Result<bool, NeedMore> {
        if !self.split.has_width(dialect.width) {
            return Ok(false);
        }
        let one_line = SplitOptions { spans_lines: false, ..cut };
        self.first_line.cut(text, start, one_line)?;
        if dialect.width == 1 || !self.first_line.has_width(dialect.width) {
            return Ok(true);
        }
        let (mut at, mut lines, mut alike) = (self.first_line.next, 0, 0);
        while at < self.split.end {
            self.later_line.cut(text, at, one_line)?;
            lines += usize::from(self.later_line.end > at);
            alike += usize::from(self.later_line.has_width(dialect.width) && self.are_lines_alike(dialect, text));
            at = next_line(text, self.later_line.end);
        }
        let has_digit = |field: &[u8]| field.iter().any(u8::is_ascii_digit) && !field.starts_with(b"\"");
        self.has_doubtful_quote =
            (lines, alike) == (1, 1) && !dialect.is_strict_csv && self.first_line.raw(text).any(has_digit);
        Ok(!self.has_doubtful_quote && (alike < 2 || alike * 2 <= lines))
    }

    /// Whether `first_line` and `later_line` have numbers in the same fields, and the same gaps between fields.
    fn are_lines_alike(&self, dialect: &Dialect, text: &[u8]) -> bool {
        let (first, later) = (&self.first_line, &self.later_line);
        let is_gap_wide = |split: &SplitLine, field| text[..split.span(field).start].ends_with(b" ");
        let has_digit = |split: &SplitLine, field| text[split.span(field)].iter().any(u8::is_ascii_digit);
        let is_number = |split: &SplitLine, field| Type::of(&text[split.span(field)]).is_number();
        let is_alike = |field| {
            let is_free = Some(field) == first.stray || first.span(field).is_empty() || later.span(field).is_empty();
            let looks = |split| has_digit(split, field).then(|| is_number(split, field));
            is_gap_wide(first, field) == is_gap_wide(later, field) && (is_free || looks(first) == looks(later))
        };
        (0..dialect.width).all(is_alike) && misfit(&dialect.types, later.raw(text)).is_none()
    }
}

/// Visits each record of a sample, with where it starts.
pub fn for_each_record(dialect: &Dialect, text: &[u8], mut visit: impl FnMut(usize, &Record)) {
    for_records_while(dialect, text, |start, record| {
        visit(start, record);
        true
    });
}

/// Like [`for_each_record`], for as long as `visit` returns true.
pub fn for_records_while(dialect: &Dialect, text: &[u8], mut visit: impl FnMut(usize, &Record) -> bool) {
    let (mut record, mut at) = (Record::default(), 0);
    while at < text.len() {
        record.read(dialect, text, at, true).expect("a whole file needs no more");
        at = if visit(at, &record) { record.split.next } else { text.len() };
    }
}

/// `Total`, `合计:` and their like.
pub fn is_total_word(field: &[u8]) -> bool {
    let word = field.strip_suffix(b":").or_else(|| field.strip_suffix("：".as_bytes())).unwrap_or(field);
    TOTAL_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

#[inline]
pub fn misfit<'t>(types: &[ColumnType], fields: impl Iterator<Item = &'t [u8]>) -> Option<usize> {
    types.iter().zip(fields).position(|(kind, field)| !kind.fits(field))
}
