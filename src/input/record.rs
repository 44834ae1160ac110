//! The general reader: every rule about what a line means.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::{memchr, memchr2, memmem};

use super::dialect::{BYTE_ORDER_MARK, Dialect, is_blank, trim};
use super::{Kind, MAX_LINE_BYTES};
use crate::job::{ColumnType, Quotes, Separator};

const MAX_QUOTED_LINES: u32 = 100;

/// What a line turned out to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Skipped,
    Row,
    /// The fault, and the field as [`Note::field`](super::Note::field) means it.
    Fault(Kind, usize),
}

/// A line cut into fields, with no judgement yet.
#[derive(Clone, Debug, Default)]
pub struct Split {
    fields: Vec<Piece>,
    /// Where the last line's text ends, and where the next line starts.
    pub end: usize,
    pub next: usize,
    /// More than one if a quoted field holds line breaks.
    pub lines: u32,
    /// The first field whose opening quote was kept as text.
    stray: Option<usize>,
}

#[derive(Clone, Debug)]
struct Piece {
    span: Range<usize>,
    quoted: bool,
}

/// The text ended inside a quoted field, and is not the end of the file.
#[derive(Debug)]
pub struct NeedMore;

#[derive(Clone, Copy)]
struct Cut<'a> {
    separator: &'a Separator,
    quotes: Quotes,
    /// With blanks, the field that takes the rest of the line.
    last: Option<usize>,
    /// Whether a quoted field may run on to later lines.
    spans_lines: bool,
    is_whole_file: bool,
}

impl Split {
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Where a field is in the text, without its blanks and quotes.
    pub fn span(&self, field: usize) -> Range<usize> {
        self.fields.get(field).map_or(self.end..self.end, |piece| piece.span.clone())
    }

    /// Each field as it is written; a quoted one may still hold doubled quotes.
    pub fn raw<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
        self.fields.iter().map(|piece| &text[piece.span.clone()])
    }

    /// Appends a field's value as UTF-8, with other bytes as `\xNN`. Returns whether there were any.
    pub fn write_value(&self, text: &[u8], field: usize, out: &mut Vec<u8>) -> bool {
        let piece = &self.fields[field];
        let written = &text[piece.span.clone()];
        if piece.quoted && written.contains(&b'"') {
            write_escaped(&written.replace("\"\"", "\""), out)
        } else {
            write_escaped(written, out)
        }
    }

    pub fn value(&self, text: &[u8], field: usize) -> String {
        let mut value = Vec::new();
        self.write_value(text, field, &mut value);
        String::from_utf8_lossy(&value).into_owned()
    }

    /// Whether there are `width` fields, once empty ones after them are ignored.
    pub fn has_width(&self, width: usize) -> bool {
        self.len() >= width && self.fields[width..].iter().all(|piece| piece.span.is_empty())
    }

    /// Cuts the record at `start` with no knowledge of its width, for guessing one.
    pub fn loosely(&mut self, text: &[u8], start: usize, separator: &Separator, quotes: Quotes) {
        let cut = Cut { separator, quotes, last: None, spans_lines: true, is_whole_file: true };
        self.cut(text, start, cut).expect("a whole file needs no more");
    }

    fn cut(&mut self, text: &[u8], start: usize, cut: Cut) -> Result<(), NeedMore> {
        self.fields.clear();
        (self.lines, self.stray) = (1, None);
        self.end = line_end(text, start);
        let separator = cut.separator.bytes();
        let mut at = start + if text[start..].starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        loop {
            at = skip_padding(text, at, self.end, separator);
            if at == self.end && *cut.separator == Separator::Blanks {
                break;
            }
            let takes_rest = cut.last == Some(self.len());
            let opens = cut.quotes == Quotes::Csv && at < self.end && text[at] == b'"';
            let closed = if opens { self.quoted_field(text, start, at, takes_rest, cut)? } else { None };
            at = closed.unwrap_or_else(|| {
                self.stray = self.stray.or(opens.then_some(self.len()));
                let rest = &text[at..self.end];
                let length = match cut.separator {
                    Separator::Blanks if !takes_rest => memchr2(b' ', b'\t', rest),
                    Separator::Text(_) if separator.len() == 1 => memchr(separator[0], rest),
                    Separator::Text(_) => memmem::find(rest, separator),
                    _ => None,
                };
                let stop = length.map_or(self.end, |length| at + length);
                self.push(text, at..stop, false);
                stop
            });
            if at == self.end {
                break;
            }
            at += separator.len();
        }
        self.next = next_line(text, self.end);
        Ok(())
    }

    /// Takes the field that opens at `open` and returns where it stops, unless its quote is stray.
    fn quoted_field(
        &mut self,
        text: &[u8],
        start: usize,
        open: usize,
        takes_rest: bool,
        cut: Cut,
    ) -> Result<Option<usize>, NeedMore> {
        let (mut at, mut end, mut lines) = (open + 1, self.end, self.lines);
        let close = loop {
            match memchr(b'"', &text[at..end]).map(|offset| at + offset) {
                Some(quote) if text.get(quote + 1) == Some(&b'"') => at = quote + 2,
                Some(quote) => break quote,
                None if !cut.spans_lines || lines >= MAX_QUOTED_LINES => return Ok(None),
                None => {
                    at = next_line(text, end);
                    (end, lines) = (line_end(text, at), lines + 1);
                    if end - start > MAX_LINE_BYTES || (at == text.len() && cut.is_whole_file) {
                        return Ok(None);
                    }
                    // A CR at the very end may be half of a CRLF.
                    if end + 1 >= text.len() && !cut.is_whole_file {
                        return Err(NeedMore);
                    }
                }
            }
        };
        let separator = cut.separator.bytes();
        let stop = skip_padding(text, close + 1, end, separator);
        let is_at_separator = match cut.separator {
            Separator::Blanks => stop > close + 1 && !takes_rest,
            Separator::Text(_) => text[stop..end].starts_with(separator),
            Separator::None => false,
        };
        if stop < end && !is_at_separator {
            return Ok(None);
        }
        self.push(text, open + 1..close, true);
        (self.end, self.lines) = (end, lines);
        Ok(Some(stop))
    }

    fn push(&mut self, text: &[u8], span: Range<usize>, quoted: bool) {
        let field = &text[span.clone()];
        let start = span.start + field.iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
        self.fields.push(Piece { span: start..start + trim(field).len(), quoted });
    }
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
        if dialect.skips(whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole)) {
            self.shape = Shape::Skipped;
            return Ok(());
        }
        if Some(self.split.len()) == last {
            self.split.push(text, self.split.end..self.split.end, false);
        }
        self.shape = self.judge(dialect, text, has_free_text);
        if self.shape == Shape::Row {
            self.split.fields.truncate(dialect.width);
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

/// Appends `bytes` with what is not UTF-8 as `\xNN`. Returns whether there was any.
pub fn write_escaped(bytes: &[u8], out: &mut Vec<u8>) -> bool {
    let before = out.len();
    for chunk in bytes.utf8_chunks() {
        out.extend_from_slice(chunk.valid().as_bytes());
        for byte in chunk.invalid() {
            let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
            out.extend([b'\\', b'x', digit(byte >> 4), digit(byte & 15)]);
        }
    }
    out.len() - before > bytes.len()
}

pub fn line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |offset| from + offset)
}

pub fn next_line(text: &[u8], end: usize) -> usize {
    (end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 }).min(text.len())
}

/// Skips blanks that are not the separator.
fn skip_padding(text: &[u8], mut at: usize, end: usize, separator: &[u8]) -> usize {
    while at < end && is_blank(text[at]) && (separator.is_empty() || !text[at..end].starts_with(separator)) {
        at += 1;
    }
    at
}
