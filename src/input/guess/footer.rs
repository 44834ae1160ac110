//! What stands below a table: notes, a count of rows, and rows of totals.

use bstr::ByteSlice;
use itertools::Itertools;

use super::ends::Ends;
use super::layout::is_caption;
use super::reading::Reading;
use super::table::{LineRole, SampleLine, SampleTable, column_type, family};
use super::totals::{TotalRows, has_total_label};
use crate::input::format::Dialect;
use crate::job::Separator;

/// A footer is looked for among this many of the last lines, or among more if none of these is a row.
const LAST_LINES: usize = 60;
const MOST_LINES: usize = 1000;
const FEW_LINES: usize = 6;

/// Adds the footer's lines and the rows of totals to the dialect's titles. `is_key` says whether a value is a key
/// on the other side; a line with such a key stays a record.
pub fn skip_footer(dialect: &mut Dialect, ends: &Ends, reading: &Reading, is_key: impl Fn(&[u8]) -> bool) {
    let table = ends.tail().map(|tail| last_lines(tail, dialect));
    let has_label = |table: &SampleTable| table.filled(0).any(TotalRows::may_label);
    let key = reading.key;
    let totals = match has_label(reading.table) || table.as_ref().is_some_and(has_label) {
        true => TotalRows::find(dialect, ends, |split| key.is_some_and(|key| is_key(&ends.head[split.span(key)]))),
        false => TotalRows::default(),
    };
    let can_end_in_totals = totals.unproven == 0 && !is_key(b"Total");
    let Some(table) = table else {
        dialect.titles.extend(totals.proven);
        dialect.may_end_in_totals = can_end_in_totals;
        return;
    };
    let has_partner = |line: &&SampleLine| key.is_some_and(|key| is_key(line.field(key)));
    let footer = footer(&table, dialect).into_iter().filter(|line| !has_partner(line)).collect_vec();
    let is_footer = |line: &&SampleLine| footer.iter().any(|own| own.number == line.number);
    let last = table.filled(0).filter(|line| !is_footer(line)).last();
    let labelled = last.filter(|last| has_total_label(last.fields()) && !has_partner(last));
    let is_only_one = totals.unproven <= usize::from(ends.is_whole);
    let row_of_totals = labelled.filter(|row| is_only_one && TotalRows::may_be_last(row, dialect, ends));
    dialect.titles.extend(
        footer
            .into_iter()
            .chain(row_of_totals)
            .map(|line| line.text.into())
            .chain(totals.proven)
            .unique()
            .collect_vec(),
    );
    // The sample may be a copy of only the file's first lines, so the real last row may still be a total.
    dialect.may_end_in_totals = can_end_in_totals && labelled.is_none();
}

/// Enough of a file's last lines to hold its footer: only a few, if those are all rows.
fn last_lines<'t>(tail: &'t [u8], dialect: &Dialect) -> SampleTable<'t> {
    let cut = |lines| {
        let start = tail.rfind_iter("\n").nth(lines).map_or(0, |end| end + 1);
        SampleTable::cut_first(lines + 1, &tail[start..], dialect.separator.clone(), dialect.quotes)
    };
    let few = cut(FEW_LINES);
    if few.lines.iter().all(|line| is_row(line, dialect)) {
        return few;
    }
    let last = cut(LAST_LINES);
    if last.lines.iter().any(|line| is_row(line, dialect)) { last } else { cut(MOST_LINES) }
}

fn is_row(line: &SampleLine, dialect: &Dialect) -> bool {
    let has_width =
        line.split.has_width(dialect.width) || dialect.ends_in_free_text() && dialect.separator == Separator::Blanks;
    line.role == LineRole::Filled && has_width && line.filled_fields() >= dialect.width.min(2) && !is_row_count(line)
}

/// The lines after the last row that are row counts or captions, or that follow a blank line and are unlike rows.
fn footer<'t>(table: &'t SampleTable, dialect: &Dialect) -> Vec<&'t SampleLine<'t>> {
    let is_row = |line: &SampleLine| is_row(line, dialect);
    let Some(last_row) = table.lines.iter().rposition(is_row) else { return Vec::new() };
    let is_double_spaced = last_row > 0 && table.lines[last_row - 1].text.is_empty();
    let rows = table.lines[..=last_row].iter().filter(|line| is_row(line)).skip(1).collect_vec();
    let mut is_apart = false;
    let is_note = |line: &&SampleLine| {
        is_apart |= line.role == LineRole::Filler && !is_double_spaced;
        let fits_column = |field| !line.kind(field).is_text() && family(line.kind(field)) == column_type(&rows, field);
        let is_like_row = line.filled_fields() > 1
            && dialect.separator != Separator::Blanks
            && (line.kind(0).is_number()
                || (column_type(&rows, 0).is_text() && (1..line.split.len()).any(fits_column)));
        line.role == LineRole::Filled
            && (is_row_count(line) || (is_apart && !is_like_row) || (!rows.is_empty() && is_caption(line, &rows)))
    };
    table.lines[last_row + 1..].iter().filter(is_note).collect()
}

/// `(3 rows)`, `(3 rows affected)` or `3 rows in set`, as a database's shell ends a table.
fn is_row_count(line: &SampleLine) -> bool {
    let mut words = line.text.trim_with(|c| "()".contains(c)).fields();
    words.next().is_some_and(|count| count.iter().all(u8::is_ascii_digit))
        && matches!(words.next(), Some(b"row" | b"rows"))
        && (line.text.starts_with(b"(") || matches!(words.next(), Some(b"in" | b"selected.")))
}
