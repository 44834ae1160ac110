//! Where a table starts: its titles, its header and its width.

use super::expected::Expected;
use super::header_signs::HeaderSigns;
use super::table::{SampleLine, SampleTable, column_type};
use crate::job::{ColumnType, Separator};
use crate::value::Type;

/// A preamble has at most this many lines that look like data.
pub const MOST_DATA_LIKE_TITLES: usize = 3;

#[derive(Default)]
pub struct TableLayout {
    /// These three are indices into [`SampleTable::lines`].
    pub header: Option<usize>,
    pub titles: Vec<usize>,
    pub other_headers: Vec<usize>,
    /// A name for each field; empty if there is no header.
    pub names: Vec<String>,
    pub width: usize,
    /// Of the header, or else of the first line.
    pub signs: HeaderSigns,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// The line at this index is taken as data, and could be a header.
    Header(usize),
    /// The lines above the header are taken as titles, and could be data.
    Preamble,
}

/// The field that holds the key's first column, in a file with these names.
pub fn key_field(names: &[String], expected: Expected) -> Option<usize> {
    let known = expected.columns.iter().map(|column| column.name.as_str());
    expected.demands.key_among(names.iter().map(String::as_str)).or_else(|| expected.demands.key_among(known))
}

/// Whether a line has the table's width, and enough values to be one of its rows.
pub fn is_full(line: &SampleLine, width: usize, table: &SampleTable, expected: Expected) -> bool {
    has_width(line, width, table, expected) && line.filled_fields() >= width.min(2)
}

/// Whether a line has `width` fields. When cut at blanks, a last column of free text may have any number of words.
pub fn has_width(line: &SampleLine, width: usize, table: &SampleTable, expected: Expected) -> bool {
    let ends_in_free_text =
        expected.is_declared && expected.columns.last().is_some_and(|last| last.kind == ColumnType::FreeText);
    line.split.has_width(width)
        || (ends_in_free_text && table.separator == Separator::Blanks && line.split.len() + 1 >= width)
}

/// Whether a line's only value is a phrase in the first column, where `rows` have no phrases.
pub fn is_caption(line: &SampleLine, rows: &[&SampleLine]) -> bool {
    let has_words = |line: &SampleLine| line.text.contains(&b' ') && line.kind(0) == Type::Text;
    let has_no_phrases = !column_type(rows, 0).is_text() || rows.iter().all(|row| !row.field(0).contains(&b' '));
    line.filled_fields() == 1
        && has_words(line)
        && has_no_phrases
        && !line.field(0).first().is_none_or(u8::is_ascii_digit)
}
