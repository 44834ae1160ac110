//! Telling a file's titles and header from its data.

use bstr::BString;
use itertools::Itertools;

use super::columns::same_name;
use super::dialect::{is_bare, trim};
use super::record::misfit;
use super::separator::has_two_filled;
use super::{Dialect, Expected, Split};
use crate::job::{ColumnType, Separator};
use crate::text::{Decimal, DecimalMark, is_null};

/// A header is judged against this many lines below it, and looked for among this many.
const NEARBY_LINES: usize = 60;

/// The first records of a file, among which are its titles and header.
pub struct Top<'a> {
    sample: &'a [u8],
    /// Each record's start and fields; `None` for a blank line.
    lines: Vec<Option<(usize, Split)>>,
    dialect: &'a Dialect,
    expected: Expected<'a>,
}

impl<'a> Top<'a> {
    pub fn new(sample: &'a [u8], dialect: &'a Dialect, expected: Expected<'a>) -> Self {
        let (mut lines, mut at, mut counted) = (Vec::new(), 0, 0);
        while at < sample.len() && counted < 2 * NEARBY_LINES {
            let mut split = Split::default();
            split.loosely(sample, at, &dialect.separator, dialect.quotes);
            let (start, is_blank) = (at, is_bare(&sample[at..split.end], &dialect.separator));
            at = split.next;
            counted += usize::from(!is_blank && sample[start] != b'#');
            lines.push((!is_blank).then_some((start, split)));
        }
        Self { sample, lines, dialect, expected }
    }

    fn split(&self, line: usize) -> Option<&Split> {
        Some(&self.lines.get(line)?.as_ref()?.1)
    }

    pub fn text(&self, line: usize) -> BString {
        self.lines[line]
            .as_ref()
            .map_or_else(BString::default, |(start, split)| trim(&self.sample[*start..split.end]).into())
    }

    fn is_comment(&self, line: usize) -> bool {
        self.text(line).starts_with(b"#")
    }

    /// Whether a line has the file's width and two filled fields, and so is never a title.
    fn is_table_line(&self, line: usize, common_width: usize) -> bool {
        self.split(line).is_some_and(|split| match self.dialect.width {
            1 => !self.is_comment(line),
            // Any sentence has the width of a line that ends in free text, so there the types decide.
            _ if self.dialect.separator == Separator::Blanks
                && self.dialect.ends_in_free_text()
                && self.is_typed(split) =>
            {
                true
            }
            width => (split.has_width(width) || split.has_width(common_width)) && has_two_filled(split, self.sample),
        })
    }

    fn is_typed(&self, split: &Split) -> bool {
        let types = &self.dialect.types;
        types.contains(&ColumnType::Integer)
            && split.len() + 1 >= types.len()
            && misfit(types, split.raw(self.sample)).is_none()
    }

    /// The title lines, and the header.
    pub fn headings(&self, common_width: usize) -> (Vec<usize>, Option<usize>) {
        let filled: Vec<usize> = (0..self.lines.len()).filter(|line| self.split(*line).is_some()).collect();
        let table = filled.iter().position(|line| self.is_table_line(*line, common_width));
        let first = table.or_else(|| filled.iter().position(|line| !self.is_comment(*line))).unwrap_or(filled.len());
        // With blanks, a title can have the table's width by chance; the true header is below it.
        let first = match filled.get(first..first + 2) {
            Some(&[above, below]) if self.is_title_by_chance(above, below) => first + 1,
            _ => first,
        };
        let of_other_width = first.checked_sub(1).map(|above| filled[above]).filter(|line| {
            let is_named = self.split(*line).is_some_and(|split| has_two_filled(split, self.sample));
            is_named && !self.is_comment(*line) && self.split(line + 1).is_some() && !self.expected.is_declared
        });
        let mut candidates = filled.get(first).copied().into_iter().chain(of_other_width);
        let header = match self.expected.options.header {
            Some(false) => None,
            Some(true) => candidates.clone().find(|line| self.is_header(*line)).or(candidates.next()),
            None => candidates.find(|line| self.is_header(*line)),
        };
        let table_start = header.or(filled.get(first).copied()).unwrap_or(self.lines.len());
        let last_break = header.or_else(|| (0..table_start).rfind(|line| self.split(*line).is_none())).unwrap_or(0);
        let above = filled.into_iter().take_while(|line| *line < table_start);
        let is_title = |line: &usize| {
            self.is_comment(*line) || (*line < last_break && (header.is_some() || !self.is_damaged_data(*line)))
        };
        (above.filter(is_title).collect(), header)
    }

    /// Fields that start with a number are no title, even above a blank line. Any sentence has blanks, though.
    fn is_damaged_data(&self, line: usize) -> bool {
        let starts_with_number = |split: &Split| split.raw(self.sample).take(1).any(looks_numeric);
        self.dialect.separator != Separator::Blanks
            && self.split(line).is_some_and(|split| has_two_filled(split, self.sample) && starts_with_number(split))
    }

    fn is_title_by_chance(&self, above: usize, below: usize) -> bool {
        self.expected.options.header != Some(false)
            && !self.holds_known_name(above)
            && self.holds_known_name(below)
            && self.is_header(below)
            && self.is_header(above)
    }

    fn holds_known_name(&self, line: usize) -> bool {
        let known = || self.expected.names.iter().chain(self.expected.columns.iter().map(|column| &column.name));
        self.names(line).iter().any(|name| known().any(|known| same_name(known, name)))
    }

    fn is_header(&self, line: usize) -> bool {
        let Some(split) = self.split(line).filter(|split| !self.is_typed(split)) else { return false };
        let has_number = split.raw(self.sample).any(looks_numeric);
        // A number in a typed line's place marks a damaged line, whatever words it holds.
        if self.holds_known_name(line) && !(has_number && self.expected.is_declared) {
            return true;
        }
        let mut words = split.raw(self.sample).positions(|field| !is_null(field));
        !has_number && words.any(|field| self.has_numbers_below(line, field))
    }

    fn has_numbers_below(&self, line: usize, field: usize) -> bool {
        let below = (line + 1..self.lines.len()).filter_map(|line| self.split(line)?.raw(self.sample).nth(field));
        let values: Vec<&[u8]> = below.filter(|value| !is_null(value)).take(NEARBY_LINES).collect();
        let is_declared_number = self.dialect.types.get(field) == Some(&ColumnType::Integer);
        is_declared_number || values.iter().filter(|value| looks_numeric(value)).count() * 2 > values.len()
    }

    pub fn names(&self, line: usize) -> Vec<String> {
        let Some(split) = self.split(line) else { return Vec::new() };
        let mut names: Vec<String> = (0..split.len()).map(|field| split.value(self.sample, field)).collect();
        if let Some(first) = names.first_mut().filter(|first| first.len() > 1) {
            *first = first.trim_start_matches('#').trim().to_owned();
        }
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(named.max(self.dialect.width));
        names
    }
}

/// A number, a date or a time.
fn looks_numeric(field: &[u8]) -> bool {
    let is_date =
        field.first().is_some_and(u8::is_ascii_digit) && field.iter().all(|byte| b"0123456789-/.: TZ+".contains(byte));
    is_date || Decimal::parse(field, DecimalMark::Point).is_ok()
}
