//! Where a table starts: its titles, its header and its width.

use itertools::Itertools;

use super::candidate::{Candidate, MOST_DATA_LIKE_TITLES, Verdict};
use super::header::Signs;
use super::table::{Line, Role, Table, column_type, commonest_width};
use super::{Expected, Neighbours};
use crate::input::dialect::HashLines;
use crate::job::{ColumnType, Separator};
use crate::value::{Type, same_name};

/// A header is looked for among this many lines.
const NEARBY_LINES: usize = 100;

#[derive(Default)]
pub struct Top {
    /// Places among the table's lines.
    pub header: Option<usize>,
    pub titles: Vec<usize>,
    pub other_headers: Vec<usize>,
    /// A name for each field; empty if there is no header.
    pub names: Vec<String>,
    pub width: usize,
    /// Of the header, or else of the first line.
    pub signs: Signs,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// The line at this place is taken as data, and could be a header.
    Header(usize),
    /// The lines above the header are taken as titles, and could be data.
    Preamble,
}

impl Top {
    pub fn find(table: &Table, expected: Expected, neighbours: &Neighbours) -> Self {
        let filled = table.filled(0).collect_vec();
        let width =
            if expected.columns.is_empty() { commonest_width(&filled).unwrap_or(0) } else { expected.columns.len() };
        let is_row = |line: &Line| line.role == Role::Filled && is_full(line, width, table, expected);
        let is_stated = expected.options.skip_lines.is_some();
        let first =
            table.lines.iter().position(|line| if is_stated { line.role == Role::Filled } else { is_row(line) });
        let first = first.or_else(|| table.lines.iter().position(|line| line.role == Role::Filled));
        let Some(first) = first else { return Self { width, ..Self::default() } };

        let candidate = |place| Candidate::new(table, place, expected, neighbours);
        let without_header = |signs, doubt| {
            let titles = if is_stated { Vec::new() } else { titles_above(table, first) };
            Self { titles, width, signs, doubt, ..Self::default() }
        };
        if expected.options.header == Some(false) {
            return without_header(Signs { against: 1, ..Signs::default() }, None);
        }
        let others =
            (0..table.lines.len()).filter(|place| *place != first && may_be_header(table, *place, first, expected));
        let others = others.take_while(|place| *place < first + NEARBY_LINES).map(candidate);
        let proven = others.filter(|other| other.is_proven_header(table, expected));
        let first_line = candidate(first);
        let (signs, verdict) = (first_line.signs, first_line.verdict(expected, neighbours));
        let found = proven.chain((verdict == Verdict::Header).then_some(first_line));
        let (best, other_headers) = Candidate::choose(found, table);
        match best {
            Some(header) => Self { other_headers, ..header.into_top(table, expected) },
            None => without_header(signs, (verdict == Verdict::Doubtful).then_some(Doubt::Header(first))),
        }
    }
}

/// The field that holds the key's first column, in a file with these names.
pub fn key_field(names: &[String], expected: Expected) -> Option<usize> {
    let known = expected.columns.iter().map(|column| column.name.as_str());
    expected.demands.key_among(names.iter().map(String::as_str)).or_else(|| expected.demands.key_among(known))
}

/// A quick test that spares most lines a comparison with those below them.
fn may_be_header(table: &Table, place: usize, first: usize, expected: Expected) -> bool {
    let line = &table.lines[place];
    let is_needed = |field: &[u8]| {
        let certain = &expected.demands.certain;
        !certain.is_empty()
            && field.len() < 200
            && certain.iter().any(|name| same_name(name, String::from_utf8_lossy(field).trim_start_matches('#')))
    };
    let is_typed = |line: &Line| (0..line.split.len()).any(|field| !line.kind(field).is_text());
    match line.role {
        Role::Filler => false,
        Role::Comment => place < first && table.lines[place + 1..first].iter().all(|next| next.role == Role::Filler),
        Role::Filled if place < first => true,
        Role::Filled => {
            let above = &table.lines[place - 1];
            let follows_break = above.role != Role::Filled || above.filled_fields() < line.filled_fields();
            let is_near = place <= first + MOST_DATA_LIKE_TITLES;
            ((is_near || follows_break) && (!is_typed(line) || is_near || above.role == Role::Filler))
                || line.fields().any(is_needed)
        }
    }
}

/// Whether a line has the table's width, and enough values to be one of its rows.
pub fn is_full(line: &Line, width: usize, table: &Table, expected: Expected) -> bool {
    has_width(line, width, table, expected) && line.filled_fields() >= width.min(2)
}

/// Between blanks, a last column of free text has any number of words.
pub fn has_width(line: &Line, width: usize, table: &Table, expected: Expected) -> bool {
    let ends_in_free_text =
        expected.is_declared && expected.columns.last().is_some_and(|last| last.kind == ColumnType::FreeText);
    line.split.has_width(width)
        || (ends_in_free_text && table.separator == Separator::Blanks && line.split.len() + 1 >= width)
}

/// The titles of a table with no header, whose first row is at `first`.
fn titles_above(table: &Table, first: usize) -> Vec<usize> {
    let rows = table.filled(first).collect_vec();
    let last_break = (0..first).rfind(|place| table.lines[*place].role == Role::Filler).unwrap_or(0);
    let is_title = |place: &usize| match &table.lines[*place] {
        line if line.role == Role::Filled => {
            let starts_like_row =
                table.separator != Separator::Blanks && line.filled_fields() > 1 && line.kind(0).is_number();
            (*place < last_break && !starts_like_row) || is_caption(line, &rows)
        }
        line => line.role == Role::Comment && table.hash_lines == HashLines::Data,
    };
    (0..first).filter(is_title).collect()
}

/// Whether a line is some words alone, where the first column of `rows` has none.
pub fn is_caption(line: &Line, rows: &[&Line]) -> bool {
    let has_words = |line: &Line| line.text.contains(&b' ') && line.kind(0) == Type::Text;
    let has_no_phrases = !column_type(rows, 0).is_text() || rows.iter().all(|row| !row.field(0).contains(&b' '));
    line.filled_fields() == 1
        && has_words(line)
        && has_no_phrases
        && !line.field(0).first().is_none_or(u8::is_ascii_digit)
}
