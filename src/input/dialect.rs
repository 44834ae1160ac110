//! How one file is written.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::job::{ColumnType, Quotes, Separator};
use crate::text::DecimalMark;

/// Everything needed to read a line. Nothing here depends on where the line is, so any chunk or
/// Hadoop split can be read by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub separator: Separator,
    pub quotes: Quotes,
    /// Fields on each line.
    pub width: usize,
    /// The job's type for each field; empty if it declares none.
    pub types: Vec<ColumnType>,
    /// For each of the side's columns, the field that holds it.
    pub order: Vec<usize>,
    /// Lines equal to the header or to a title are skipped wherever they stand.
    pub header: Option<BString>,
    pub titles: Vec<BString>,
    pub decimal: DecimalMark,
}

impl Dialect {
    pub fn new(separator: Separator, quotes: Quotes, width: usize, types: Vec<ColumnType>) -> Self {
        let order = (0..width).collect();
        Self { separator, quotes, width, types, order, header: None, titles: Vec::new(), decimal: DecimalMark::Unknown }
    }

    /// Whether `line` holds no data.
    #[inline]
    pub fn skips(&self, line: &[u8]) -> bool {
        let line = trim(line);
        is_bare(line, &self.separator) || self.headings().any(|heading| heading == line)
    }

    pub fn headings(&self) -> impl Iterator<Item = &BString> {
        self.header.iter().chain(&self.titles)
    }

    /// Whether the last column takes the rest of a line that is cut at blanks.
    pub fn ends_in_free_text(&self) -> bool {
        self.types.last() == Some(&ColumnType::FreeText)
    }

    /// The bytes between a field of a plain line and whatever follows it.
    #[inline]
    pub(super) fn gap_after(&self, field: usize) -> usize {
        if field + 1 == self.width { 1 } else { self.separator.bytes().len().max(1) }
    }

    /// Whether the tuned path can find the separator.
    #[inline]
    pub(super) fn is_cut_by_vector(&self) -> bool {
        matches!(self.separator.bytes(), [] | [_])
            || matches!(self.separator.bytes(), [a, b] if a == b && !is_blank(*a))
    }

    /// What was guessed, in a few words.
    pub fn summary(&self) -> String {
        let mut parts = vec![match &self.separator {
            Separator::None => "one column".to_owned(),
            Separator::Blanks => "space-separated".to_owned(),
            separator => format!("{separator}-separated"),
        }];
        if self.header.is_some() {
            parts.push(if self.order.is_sorted() { "header skipped" } else { "header in another order" }.into());
        }
        if !self.titles.is_empty() {
            parts.push(format!("{} skipped", crate::text::counted(self.titles.len(), "title line")));
        }
        if self.decimal == DecimalMark::Comma {
            parts.push("decimal comma".into());
        }
        parts.join(", ")
    }
}

/// A blank line, or one of nothing but separators and empty quotes.
#[inline]
pub fn is_bare(line: &[u8], separator: &Separator) -> bool {
    let mut rest = trim(line);
    while !rest.is_empty() {
        let filler =
            [separator.bytes(), b"\"\""].into_iter().find(|filler| !filler.is_empty() && rest.starts_with_str(filler));
        let Some(filler) = filler else { return rest == b"\x1a" };
        rest = trim(&rest[filler.len()..]);
    }
    true
}

#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t' | b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}
