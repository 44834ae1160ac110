//! How one file is written.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::line_format::LineFormat;
use super::text::{Skipped, is_blank, trim};
use crate::job::{ColumnType, Quotes, Separator};
use crate::text::counted;
use crate::value::{DecimalMark, Type};

/// Everything needed to read a line, so that any chunk or Hadoop split can be read by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// If given, it finds a line's fields, and there is no separator.
    pub format: Option<LineFormat>,
    pub separator: Separator,
    pub quotes: Quotes,
    /// Fields on each line.
    pub width: usize,
    /// The job's type for each field; empty if it declares none.
    pub types: Vec<ColumnType>,
    /// For each of the side's columns, the field that holds it.
    pub order: Vec<usize>,
    /// The header as it is written, and its name for each field. A line equal to it is skipped anywhere in the file.
    pub header: Option<BString>,
    pub names: Vec<String>,
    /// The headers of further tables in the file. Their rows are not this table's.
    pub other_headers: Vec<BString>,
    /// Title and footer lines. A line equal to one is skipped anywhere in the file, as `cat *.csv` repeats them.
    pub titles: Vec<BString>,
    pub hash_lines: HashLines,
    /// A last row such as `Total,9` is skipped.
    pub may_end_in_totals: bool,
    /// The first column holds numbers or times, so a row that has only a phrase there heads a section.
    pub may_have_captions: bool,
    /// A quoted value of two lines is one value, even if both lines look like records.
    pub is_strict_csv: bool,
    /// `--skip-lines`: the one rule that needs a line's number.
    pub skipped_lines: u64,
}

/// What a line that starts with `#` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashLines {
    Comments,
    /// A comment if a space follows the `#`, or if it lacks the file's width.
    ByShape,
    /// The first column has values such as `#1001`.
    Data,
}

impl Dialect {
    pub fn new(separator: Separator, quotes: Quotes, width: usize, types: Vec<ColumnType>) -> Self {
        Self {
            format: None,
            separator,
            quotes,
            width,
            types,
            order: (0..width).collect(),
            header: None,
            names: Vec::new(),
            other_headers: Vec::new(),
            titles: Vec::new(),
            hash_lines: HashLines::ByShape,
            may_end_in_totals: false,
            may_have_captions: false,
            is_strict_csv: false,
            skipped_lines: 0,
        }
    }

    pub fn of_format(format: LineFormat) -> Self {
        let names = format.parser().names();
        let plain = Self::new(Separator::None, Quotes::None, names.len(), Vec::new());
        Self { format: Some(format), names, ..plain }
    }

    /// Why `line` holds no data, if that shows without cutting it into fields.
    #[inline]
    pub fn skips(&self, line: &[u8]) -> Option<Skipped> {
        let is_comment = match self.hash_lines {
            HashLines::Comments => line.starts_with(b"#") && !self.is_other_header(line),
            HashLines::ByShape => is_plainly_a_comment(line),
            HashLines::Data => false,
        };
        let heading = || self.heading(line).or_else(|| self.is_caption(line).then_some(Skipped::Title));
        filler(line, &self.separator).or_else(heading).or(is_comment.then_some(Skipped::Comment))
    }

    /// Whether `line` is a phrase that a spreadsheet has padded to the table's width, such as `Annual figures,,,`.
    #[inline]
    fn is_caption(&self, line: &[u8]) -> bool {
        let ([separator], true) = (self.separator.bytes(), self.may_have_captions) else { return false };
        let line = line.trim_end_with(|c| "\r\n".contains(c));
        let Some((phrase, padding)) = line.split_at_checked(line.len().wrapping_sub(self.width - 1)) else {
            return false;
        };
        padding.iter().all(|byte| byte == separator)
            && !phrase.contains(separator)
            && matches!(trim(phrase), [first, rest @ ..] if first.is_ascii_alphabetic() && rest.contains(&b' '))
            && Type::of(trim(phrase)) == Type::Text
    }

    /// Whether `text` is the header or a title, as they are written.
    #[inline]
    pub(crate) fn heading(&self, text: &[u8]) -> Option<Skipped> {
        let text = trim(text);
        let header = self.header.as_ref().is_some_and(|header| header == text).then_some(Skipped::Header);
        header.or_else(|| self.titles.iter().any(|title| title == text).then_some(Skipped::Title))
    }

    /// Whether `text` is the header of a further table.
    #[inline]
    pub(crate) fn is_other_header(&self, text: &[u8]) -> bool {
        let is_under_fields_line = || self.header.as_ref().is_some_and(|header| names_of_fields(header).is_some());
        self.other_headers.iter().any(|other| other == trim(text))
            || names_of_fields(text).is_some_and(|names| names != self.names && is_under_fields_line())
    }

    /// Whether a line that starts with this field may be a header.
    #[inline]
    pub(crate) fn has_name(&self, field: &[u8]) -> bool {
        self.names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(field))
    }

    /// The header's fields that name columns. Those outside the borders of a database's boxed table do not.
    pub(crate) fn named_fields(&self) -> Range<usize> {
        let has_bars = self.header.as_ref().is_some_and(|header| header.starts_with(b"|") && header.ends_with(b"|"));
        let border = usize::from(has_bars && self.separator.bytes() == b"|" && self.names.len() > 2);
        border..self.names.len() - border
    }

    /// The decimal mark of a column whose values show none. Files with semicolons often have decimal commas.
    pub fn default_mark(&self) -> DecimalMark {
        match self.separator.bytes() {
            b"," => DecimalMark::Point,
            b";" => DecimalMark::Unknown,
            _ if matches!(self.format, Some(LineFormat::Json(_))) => DecimalMark::Point,
            _ => DecimalMark::LikelyPoint,
        }
    }

    /// Whether this may be CSV for a spreadsheet, in which text that looks like a formula follows a `'`.
    pub(crate) fn has_formula_guards(&self) -> bool {
        self.header.is_some() && self.quotes == Quotes::Csv && self.separator.bytes() == b","
    }

    /// Whether the last column takes the rest of a line that is cut at blanks.
    pub fn ends_in_free_text(&self) -> bool {
        self.types.last() == Some(&ColumnType::FreeText)
    }

    /// The bytes between a field of a plain line and whatever follows it.
    #[inline]
    pub(crate) fn gap_after(&self, field: usize) -> usize {
        if field + 1 == self.width { 1 } else { self.separator.bytes().len().max(1) }
    }

    /// Whether the fast path's vector pass can find the separator.
    #[inline]
    pub(crate) fn is_cut_by_vector(&self) -> bool {
        match &self.separator {
            Separator::None | Separator::Blanks => true,
            Separator::Text(text) => {
                matches!(text.as_bytes(), [_]) || matches!(text.as_bytes(), [a, b] if a == b && !is_blank(*a))
            }
        }
    }

    /// What was guessed, in a few words.
    pub fn summary(&self) -> String {
        let mut parts = vec![match &self.separator {
            _ if let Some(format) = &self.format => format.parser().summary().to_owned(),
            Separator::None => "one column".to_owned(),
            Separator::Blanks => "space-separated".to_owned(),
            separator => format!("{separator}-separated"),
        }];
        if self.header.is_some() {
            parts.push(if self.order.is_sorted() { "header skipped" } else { "header in another order" }.into());
        }
        if !self.titles.is_empty() {
            parts.push(format!("{} skipped", counted(self.titles.len(), "title or footer line")));
        }
        parts.join(", ")
    }
}

/// The bytes that a horizontal rule may consist of.
pub const RULE_BYTES: &[u8] = b"-=+|_*#:~` \t\"";

/// Whether `line` is blank, a horizontal rule or a code fence.
#[inline]
pub fn filler(line: &[u8], separator: &Separator) -> Option<Skipped> {
    let is_rule = || {
        line.iter().all(|byte| RULE_BYTES.contains(byte) || separator.bytes().contains(byte) || b"\r\n".contains(byte))
            && ["--", "==", "___", "***", "###", "~~~"].iter().any(|stroke| line.contains_str(stroke))
    };
    let is_code_fence = line.starts_with(b"```") && trim(&line[3..]).iter().all(u8::is_ascii_alphabetic);
    if is_bare(line, separator) { Some(Skipped::Blank) } else { (is_code_fence || is_rule()).then_some(Skipped::Rule) }
}

/// The names on the `#Fields:` line of a W3C log, or the `#fields` line of Zeek's.
#[inline]
pub fn names_of_fields(line: &[u8]) -> Option<Vec<String>> {
    let names = line.strip_prefix(b"#Fields:").or_else(|| line.strip_prefix(b"#fields\t"))?;
    Some(names.fields().map(|name| name.to_str_lossy().into()).collect()).filter(|names: &Vec<_>| !names.is_empty())
}

/// A `#` alone, or before a space.
#[inline]
pub fn is_plainly_a_comment(line: &[u8]) -> bool {
    matches!(line, [b'#'] | [b'#', b' ' | b'\r' | b'\n', ..])
}

/// A blank line, or one of nothing but separators and empty quotes.
#[inline]
fn is_bare(line: &[u8], separator: &Separator) -> bool {
    let mut rest = trim(line);
    while !rest.is_empty() {
        let filler =
            [separator.bytes(), b"\"\""].into_iter().find(|filler| !filler.is_empty() && rest.starts_with_str(filler));
        let Some(filler) = filler else { return rest == b"\x1a" };
        rest = trim(&rest[filler.len()..]);
    }
    true
}
