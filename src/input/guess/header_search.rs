//! Looking for a table's header among its first lines.

use itertools::Itertools;

use super::expected::Expected;
use super::header_choice::{Candidate, HeaderVerdict};
use super::header_signs::HeaderSigns;
use super::layout::{Doubt, MOST_DATA_LIKE_TITLES, TableLayout, is_caption, is_full};
use super::neighbours::Neighbours;
use super::table::{LineRole, SampleLine, SampleTable, commonest_width};
use crate::input::format::HashLines;
use crate::job::Separator;
use crate::value::same_name;

/// A header is looked for among this many lines.
const NEARBY_LINES: usize = 100;

impl TableLayout {
    pub fn find(table: &SampleTable, expected: Expected, neighbours: &Neighbours) -> Self {
        let filled = table.filled(0).collect_vec();
        let width =
            if expected.columns.is_empty() { commonest_width(&filled).unwrap_or(0) } else { expected.columns.len() };
        let is_row = |line: &SampleLine| line.role == LineRole::Filled && is_full(line, width, table, expected);
        let is_stated = expected.options.skip_lines.is_some();
        let first =
            table.lines.iter().position(|line| if is_stated { line.role == LineRole::Filled } else { is_row(line) });
        let first = first.or_else(|| table.lines.iter().position(|line| line.role == LineRole::Filled));
        let Some(first) = first else { return Self { width, ..Self::default() } };

        let candidate = |index| Candidate::new(table, index, expected, neighbours);
        let without_header = |signs, doubt| {
            let titles = if is_stated { Vec::new() } else { titles_above(table, first) };
            Self { titles, width, signs, doubt, ..Self::default() }
        };
        if expected.options.header == Some(false) {
            return without_header(HeaderSigns { against: 1, ..HeaderSigns::default() }, None);
        }
        let others =
            (0..table.lines.len()).filter(|index| *index != first && may_be_header(table, *index, first, expected));
        let others = others.take_while(|index| *index < first + NEARBY_LINES).map(candidate);
        let proven = others.filter(|other| other.is_proven_header(table, expected));
        let first_line = candidate(first);
        let (signs, verdict) = (first_line.signs, first_line.verdict(expected, neighbours));
        let found = proven.chain((verdict == HeaderVerdict::Header).then_some(first_line));
        let (best, other_headers) = Candidate::choose(found, table);
        match best {
            Some(header) => Self { other_headers, ..header.into_layout(table, expected) },
            None => without_header(signs, (verdict == HeaderVerdict::Doubtful).then_some(Doubt::Header(first))),
        }
    }
}

/// A quick test that rules out most lines before the costlier comparison with the lines below them.
fn may_be_header(table: &SampleTable, index: usize, first: usize, expected: Expected) -> bool {
    let line = &table.lines[index];
    let is_needed = |field: &[u8]| {
        let certain = &expected.demands.certain;
        !certain.is_empty()
            && field.len() < 200
            && certain.iter().any(|name| same_name(name, String::from_utf8_lossy(field).trim_start_matches('#')))
    };
    let is_typed = |line: &SampleLine| (0..line.split.len()).any(|field| !line.kind(field).is_text());
    match line.role {
        LineRole::Filler => false,
        LineRole::Comment => {
            index < first && table.lines[index + 1..first].iter().all(|next| next.role == LineRole::Filler)
        }
        LineRole::Filled if index < first => true,
        LineRole::Filled => {
            let above = &table.lines[index - 1];
            let follows_break = above.role != LineRole::Filled || above.filled_fields() < line.filled_fields();
            let is_near = index <= first + MOST_DATA_LIKE_TITLES;
            ((is_near || follows_break) && (!is_typed(line) || is_near || above.role == LineRole::Filler))
                || line.fields().any(is_needed)
        }
    }
}

/// The titles of a table with no header, whose first row is at `first`.
fn titles_above(table: &SampleTable, first: usize) -> Vec<usize> {
    let rows = table.filled(first).collect_vec();
    let last_break = (0..first).rfind(|index| table.lines[*index].role == LineRole::Filler).unwrap_or(0);
    let is_title = |index: &usize| match &table.lines[*index] {
        line if line.role == LineRole::Filled => {
            let starts_like_row =
                table.separator != Separator::Blanks && line.filled_fields() > 1 && line.kind(0).is_number();
            (*index < last_break && !starts_like_row) || is_caption(line, &rows)
        }
        line => line.role == LineRole::Comment && table.hash_lines == HashLines::Data,
    };
    (0..first).filter(is_title).collect()
}
