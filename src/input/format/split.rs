//! Cutting text into lines, and a record into fields.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

use super::limits::MAX_LINE_BYTES;
use super::text::{is_blank, trim};
use crate::job::{Quotes, Separator};
use crate::text::BYTE_ORDER_MARK;

/// A line cut into fields, not yet checked against a width or types.
#[derive(Clone, Debug, Default)]
pub struct SplitLine {
    fields: Vec<Piece>,
    /// Where the last line's text ends, and where the next line starts.
    pub end: usize,
    pub next: usize,
    /// More than one if a quoted field holds line breaks.
    pub lines: u32,
    /// The first field whose opening quote was kept as text.
    pub(crate) stray: Option<usize>,
    knows_quotes: bool,
}

#[derive(Clone, Debug)]
struct Piece {
    span: Range<usize>,
    quoting: Quoting,
}

/// How a quote is written inside a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// As itself: the field is not in quotes.
    Bare,
    /// Twice, as CSV has it.
    Doubled,
    /// After a backslash, as R, MySQL and Spark write it.
    Escaped,
    /// After a backslash, which in JSON escapes other characters too.
    Json,
}

/// The text ended inside a quoted field, and is not the end of the file.
#[derive(Debug)]
pub struct NeedMore;

#[derive(Clone, Copy)]
pub struct SplitOptions<'a> {
    pub separator: &'a Separator,
    pub quotes: Quotes,
    /// With blanks, the field that takes the rest of the line.
    pub last: Option<usize>,
    /// Whether a quoted field may run on to later lines.
    pub spans_lines: bool,
    pub is_whole_file: bool,
    /// How a quoted field is assumed to escape the quotes inside it.
    pub quoting: Quoting,
}

impl SplitLine {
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

    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.fields.iter().map(|piece| piece.span.clone())
    }

    /// Leaves `width` empty fields, for a parser to set.
    #[inline]
    pub(crate) fn start_parsing(&mut self, width: usize) {
        self.fields.clear();
        self.fields.resize(width, Piece { span: 0..0, quoting: Quoting::Bare });
        (self.lines, self.stray, self.knows_quotes) = (1, None, false);
    }

    #[inline]
    pub(super) fn set(&mut self, field: usize, span: Range<usize>, quoting: Quoting) {
        self.fields[field] = Piece { span, quoting };
    }

    #[inline(always)]
    pub(super) fn set_first<const N: usize>(&mut self, spans: [Range<usize>; N], quoting: impl Fn(usize) -> Quoting) {
        for (field, (piece, span)) in self.fields[..N].iter_mut().zip(&spans).enumerate() {
            *piece = Piece { span: span.clone(), quoting: quoting(field) };
        }
    }

    /// Turns places in a line into places in the text, where the line has this `span`.
    #[inline]
    pub(super) fn end_parsing(&mut self, text: &[u8], span: Range<usize>) {
        self.fields
            .iter_mut()
            .for_each(|piece| piece.span = piece.span.start + span.start..piece.span.end + span.start);
        (self.end, self.next) = (span.end, next_line(text, span.end));
    }

    pub fn is_quoted(&self, field: usize) -> bool {
        self.fields.get(field).is_some_and(|piece| piece.quoting != Quoting::Bare)
    }

    /// Appends a field's value, with bytes that are not UTF-8 as `\xNN`. Returns whether there were any such bytes.
    pub fn write_value(&self, text: &[u8], field: usize, out: &mut Vec<u8>) -> bool {
        let piece = &self.fields[field];
        let written = &text[piece.span.clone()];
        if piece.quoting == Quoting::Json {
            return write_escaped(&unescaped_json(written), out);
        } else if written.iter().fold(true, |is_plain, byte| is_plain & byte.is_ascii() & (*byte != b'"')) {
            out.extend_from_slice(written);
            return false;
        }
        let escape = match piece.quoting {
            Quoting::Bare | Quoting::Json => None,
            Quoting::Doubled => Some(b'"'),
            Quoting::Escaped => Some(b'\\'),
        };
        let (start, mut rest, mut is_undecodable) = (out.len(), written, false);
        let is_escape = |pair: &[u8]| Some(pair[0]) == escape && (pair[1] == b'"' || pair[1] == pair[0]);
        while let Some(at) = rest.windows(2).position(is_escape) {
            is_undecodable |= write_escaped(&rest[..at], out);
            out.push(rest[at + 1]);
            rest = &rest[at + 2..];
        }
        is_undecodable |= write_escaped(rest, out);
        // `="007"` is how a spreadsheet is told to keep the zeros.
        if matches!(&out[start..], [b'=', b'"', kept @ .., b'"'] if self.knows_quotes && !kept.contains(&b'"')) {
            out.pop();
            out.drain(start..start + 2);
        }
        is_undecodable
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

    /// Drops fields, or adds empty ones, to leave `width`.
    pub(crate) fn resize(&mut self, width: usize) {
        self.fields.resize(width, Piece { span: self.end..self.end, quoting: Quoting::Bare });
    }

    /// Cuts the record at `start` with no knowledge of its width, for guessing one.
    pub fn loosely(&mut self, text: &[u8], start: usize, separator: &Separator, quotes: Quotes) {
        let quoting = Quoting::Doubled;
        let cut = SplitOptions { separator, quotes, last: None, spans_lines: true, is_whole_file: true, quoting };
        self.cut_either_way(text, start, cut, |_| true).expect("a whole file needs no more");
    }

    /// Cuts the record as CSV, or with `\"` as an escaped quote if that fixes its width, a stray quote or a run-on.
    pub(crate) fn cut_either_way(
        &mut self,
        text: &[u8],
        start: usize,
        cut: SplitOptions,
        has_right_width: impl Fn(&Self) -> bool,
    ) -> Result<(), NeedMore> {
        let is_sound = |split: &Self| split.stray.is_none() && has_right_width(split);
        self.cut(text, start, cut)?;
        if (is_sound(self) && self.lines == 1) || cut.quotes == Quotes::None {
            return Ok(());
        }
        // An escaped quote may stand on a later line of a field that opens on this one.
        let next_quote = self
            .stray
            .filter(|_| cut.spans_lines)
            .and_then(|_| memchr(b'"', &text[self.end..]))
            .map_or(0, |offset| offset + 1);
        if text[start..self.end + next_quote].array_windows().any(|pair| pair == br#"\""#) {
            let mut escaped = Self::default();
            escaped.cut(text, start, SplitOptions { quoting: Quoting::Escaped, ..cut })?;
            if is_sound(&escaped) && (!is_sound(self) || escaped.lines < self.lines) {
                *self = escaped;
            }
        }
        Ok(())
    }

    pub(crate) fn cut(&mut self, text: &[u8], start: usize, cut: SplitOptions) -> Result<(), NeedMore> {
        self.fields.clear();
        (self.lines, self.stray, self.knows_quotes) = (1, None, cut.quotes == Quotes::Csv);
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
                    Separator::Blanks if !takes_rest => rest.iter().position(|byte| is_blank(*byte)),
                    // Fields are short, so a plain loop is faster than a vector search.
                    Separator::Text(_) if separator.len() == 1 => rest.iter().position(|byte| *byte == separator[0]),
                    Separator::Text(_) => memmem::find(rest, separator),
                    _ => None,
                };
                let stop = length.map_or(self.end, |length| at + length);
                self.push(text, at..stop, Quoting::Bare);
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
        cut: SplitOptions,
    ) -> Result<Option<usize>, NeedMore> {
        let (mut at, mut end, mut lines) = (open + 1, self.end, self.lines);
        let close = loop {
            let escape = if cut.quoting == Quoting::Escaped { b'\\' } else { b'"' };
            match memchr2(b'"', escape, &text[at..end]).map(|offset| at + offset) {
                Some(backslash) if text[backslash] == b'\\' => at = end.min(backslash + 2),
                Some(quote) if escape == b'"' && text.get(quote + 1) == Some(&b'"') => at = quote + 2,
                Some(quote) => break quote,
                None if !cut.spans_lines => return Ok(None),
                None => {
                    let Some(quote) = memchr(b'"', &text[end..]).map(|offset| end + offset) else {
                        let is_hopeless = cut.is_whole_file || text.len() - start > MAX_LINE_BYTES;
                        return if is_hopeless { Ok(None) } else { Err(NeedMore) };
                    };
                    while end < quote {
                        at = next_line(text, end);
                        (end, lines) = (line_end(text, at), lines + 1);
                    }
                    if end - start > MAX_LINE_BYTES {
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
        self.push(text, open + 1..close, cut.quoting);
        (self.end, self.lines) = (end, lines);
        Ok(Some(stop))
    }

    #[inline]
    fn push(&mut self, text: &[u8], span: Range<usize>, quoting: Quoting) {
        let field = trim(&text[span]);
        let start = field.as_ptr().addr() - text.as_ptr().addr();
        self.fields.push(Piece { span: start..start + field.len(), quoting });
    }
}

/// Appends `bytes` with what is not UTF-8 as `\xNN`. Returns whether there was any.
#[inline]
pub fn write_escaped(bytes: &[u8], out: &mut Vec<u8>) -> bool {
    if bytes.is_ascii() {
        out.extend_from_slice(bytes);
        return false;
    }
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

/// The text of a JSON string that has lost its quotes. One that is no valid text stays as it is written.
pub(super) fn unescaped_json(written: &[u8]) -> Cow<'_, [u8]> {
    let text = || serde_json::from_slice::<String>(&[b"\"", written, b"\""].concat()).ok();
    written.contains(&b'\\').then(text).flatten().map_or(written.into(), |text| text.into_bytes().into())
}

#[inline]
pub fn line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |offset| from + offset)
}

#[inline]
pub fn next_line(text: &[u8], end: usize) -> usize {
    (end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 }).min(text.len())
}

/// Skips blanks that are not the separator.
#[inline]
fn skip_padding(text: &[u8], mut at: usize, end: usize, separator: &[u8]) -> usize {
    while at < end && is_blank(text[at]) && (separator.is_empty() || !text[at..end].starts_with(separator)) {
        at += 1;
    }
    at
}
