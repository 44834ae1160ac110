//! One way to read a file: a separator and a [`TableLayout`], and how well the lines fit them.

use itertools::Itertools;

use super::expected::Expected;
use super::layout::{TableLayout, has_width, is_caption, key_field};
use super::neighbours::{FileEvidence, Neighbours};
use super::table::{LineRole, SampleLine, SampleTable, column_type};
use crate::input::format::Dialect;
use crate::job::{Quotes, Separator};
use crate::value::{Type, is_missing};

/// The costlier tests look at only this many rows.
const INSPECTED_ROWS: usize = 40;

pub struct Reading<'t> {
    pub table: &'t SampleTable<'t>,
    pub layout: TableLayout,
    /// The lines that it takes as data, and that have its width.
    pub rows: Vec<&'t SampleLine<'t>>,
    /// The share of data lines with its width and no torn field (see `is_torn`); the share with more than one field.
    pub regular: f64,
    pub cut: f64,
    /// How many of its rows have a key that the other side has too.
    pub matches: usize,
    pub key: Option<usize>,
}

impl<'t> Reading<'t> {
    pub fn new(table: &'t SampleTable<'t>, expected: Expected, neighbours: &Neighbours) -> Self {
        let layout = TableLayout::find(table, expected, neighbours);
        let header = layout.header.map(|index| table.lines[index].text);
        let is_data = |(index, line): &(usize, &SampleLine)| {
            line.role == LineRole::Filled && Some(line.text) != header && !layout.titles.contains(index)
        };
        let mut data = table.lines.iter().enumerate().filter(is_data).map(|(_, line)| line).collect_vec();
        // Notes after a table with a clear header do not count against its separator.
        let is_row = |line: &&SampleLine| has_width(line, layout.width, table, expected);
        let last_row = data.iter().rposition(is_row).filter(|_| layout.signs.are_beyond_chance());
        data.truncate(last_row.filter(|_| table.separator != Separator::Blanks).map_or(data.len(), |last| last + 1));
        let rows = data.iter().copied().filter(is_row).collect_vec();
        // With no data lines, a share is 1 if there is a header, and else 0.
        let share =
            |count: usize| if data.is_empty() { f64::from(header.is_some()) } else { count as f64 / data.len() as f64 };
        let is_sound = |row: &&&SampleLine| expected.is_declared || !is_torn(row, table);
        let inspected = &rows[..rows.len().min(INSPECTED_ROWS)];
        let sound = inspected.iter().filter(is_sound).count() * rows.len() / inspected.len().max(1);
        let cut = share(data.iter().filter(|line| line.split.len() > 1).count());
        let mut reading = Self {
            table,
            key: key_field(&layout.names, expected),
            regular: share(sound),
            cut,
            layout,
            rows,
            matches: 0,
        };
        reading.matches = reading.keys().filter(|key| !is_missing(key) && neighbours.would_match(key)).count();
        reading
    }

    /// The first part of each row's key, if the job has one.
    pub fn keys(&self) -> impl Iterator<Item = &'t [u8]> {
        self.key.into_iter().flat_map(|key| self.rows.iter().map(move |row| row.field(key)))
    }

    fn inspected(&self) -> impl Iterator<Item = &'t SampleLine<'t>> {
        self.rows.iter().copied().take(INSPECTED_ROWS)
    }

    pub fn has_typed_column(&self) -> bool {
        (0..self.layout.width).any(|field| !column_type(&self.rows, field).is_text())
    }

    /// Whether its separator only ends the lines, and never stands between two values.
    pub fn has_one_value_a_line(&self) -> bool {
        self.layout.header.is_none() && self.rows.iter().all(|row| row.filled_fields() < 2)
    }

    /// Whether its separator may be only the punctuation of a phrase, as in `New York` or `Lee, Ann`.
    pub fn may_be_phrases(&self) -> bool {
        let follows_space = |row: &SampleLine| row.text.windows(2).any(|pair| pair == b", ");
        self.table.separator == Separator::Blanks
            || (self.table.separator.bytes() == b","
                && self.layout.width == 2
                && self.layout.header.is_none()
                && self.inspected().all(follows_space))
    }

    /// Whether every value starts with a capital, as the words of a name do.
    pub fn is_like_names(&self) -> bool {
        let is_capitalised = |field: &[u8]| String::from_utf8_lossy(field).starts_with(char::is_uppercase);
        self.layout.width > 1 && self.inspected().all(|row| row.fields().all(is_capitalised))
    }

    /// How many values hold a comma or semicolon that is neither part of a number nor followed by a space.
    pub fn leftover_separators(&self) -> usize {
        self.inspected().map(|row| bare_fields(row).filter(|field| holds_separator(field, b",;")).count()).sum()
    }

    pub fn dialect(&self, expected: Expected) -> Dialect {
        let (table, options) = (self.table, expected.options);
        let types = expected.columns.iter().filter(|_| expected.is_declared).map(|column| column.kind).collect();
        let width = if expected.columns.is_empty() { self.layout.width.max(1) } else { expected.columns.len() };
        Dialect {
            header: self.layout.header.map(|index| table.lines[index].text.into()),
            names: self.layout.names.clone(),
            titles: self.layout.titles.iter().map(|index| table.lines[*index].text.into()).unique().collect(),
            other_headers: self.layout.other_headers.iter().map(|index| table.lines[*index].text.into()).collect(),
            hash_lines: table.hash_lines,
            may_have_captions: width > 2
                && self.layout.header.is_some()
                && !column_type(&self.rows, 0).is_text()
                && self.inspected().all(|row| {
                    !row.field(0).first().is_some_and(u8::is_ascii_alphabetic) || is_caption(row, &self.rows)
                }),
            is_strict_csv: options.quotes == Some(Quotes::Csv),
            skipped_lines: options.skip_lines.unwrap_or(0),
            ..Dialect::new(table.separator.clone(), table.quotes, width, types)
        }
    }
}

/// Whether a row seems cut at the wrong separator. Brackets often span blanks in logs, so a row cut at blanks is
/// tested for other separators in its fields instead.
fn is_torn(row: &SampleLine, table: &SampleTable) -> bool {
    match table.separator {
        Separator::Blanks => bare_fields(row).any(|field| holds_separator(field, b",;|\x01")),
        Separator::None => false,
        Separator::Text(_) => row.is_torn(),
    }
}

fn bare_fields<'t>(row: &SampleLine<'t>) -> impl Iterator<Item = &'t [u8]> {
    row.fields().enumerate().filter(|(field, _)| !row.split.is_quoted(*field)).map(|(_, text)| text)
}

fn holds_separator(field: &[u8], separators: &[u8]) -> bool {
    let is_list = field.iter().all(|byte| byte.is_ascii_digit() || b",.-".contains(byte))
        || matches!(field, [b'(' | b'[' | b'{', .., b')' | b']' | b'}']);
    field.windows(2).any(|pair| separators.contains(&pair[0]) && pair[1] != b' ')
        && !is_list
        && Type::of(field) == Type::Text
}

impl<'t> FileEvidence<'t> {
    pub(super) fn of(readings: &[Reading<'t>]) -> Self {
        // Two lists of full names share first names by chance, so only whole lines count as their keys.
        let is_list_of_names = readings.len() > 1 && readings.iter().any(Reading::is_like_names);
        let mut evidence = Self::default();
        for reading in readings.iter().filter(|reading| !is_list_of_names || reading.layout.width == 1) {
            let (layout, mut keys) = (&reading.layout, reading.keys());
            evidence.names.extend(layout.names.iter().filter(|name| !name.is_empty()).cloned());
            if let Some(first) = reading.rows.first().filter(|_| layout.header.is_none() && layout.signs.against == 0) {
                let key = keys.next().map(|key| vec![String::from_utf8_lossy(key).into_owned()]);
                evidence.undecided.push((key.unwrap_or_else(|| first.names()), layout.signs));
            }
            evidence.keys.extend(keys);
        }
        evidence
    }
}
