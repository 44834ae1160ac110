//! What stands below a table: notes, a count of rows, and a row of totals.

use bstr::ByteSlice;
use itertools::Itertools;

use super::for_each_record;
use super::table::{Line, Role, Table};
use super::top::is_caption;
use crate::input::head::Ends;
use crate::input::record::is_total_word;
use crate::input::{Dialect, Shape};
use crate::job::Separator;
use crate::value::{DecimalMark, Number, Type};

/// A footer is looked for among this many of the last lines.
const LAST_LINES: usize = 60;

/// Adds the footer's lines to the dialect's titles, and says whether a last `Total` is a row of totals.
pub fn skip_footer(dialect: &mut Dialect, ends: &Ends) {
    let mut totals = 0;
    for_each_record(dialect, &ends.head, |_, record| totals += usize::from(record.is_row_of_totals(&ends.head)));
    let Some(tail) = ends.tail() else {
        dialect.may_end_in_totals = totals == 0;
        return;
    };
    let start = tail.rfind_iter("\n").nth(LAST_LINES).map_or(0, |end| end + 1);
    let table = Table::cut(&tail[start..], dialect.separator.clone(), dialect.quotes);
    let footer = footer(&table, dialect);
    let is_footer = |line: &&Line| footer.iter().any(|own| own.number == line.number);
    let last = table.filled(0).filter(|line| !is_footer(line)).last();
    let labelled = last.filter(|last| has_total_label(last) && totals <= usize::from(ends.is_whole));
    dialect.titles.extend(footer.iter().map(|line| line.text.into()).collect_vec());
    match labelled {
        Some(row) if adds_up(row, dialect, ends) => dialect.titles.push(row.text.into()),
        // What looks like the end may be only the end of a copy of the file's first lines.
        _ => dialect.may_end_in_totals = totals == 0 && labelled.is_none(),
    }
}

/// The last lines, if they are no rows and either stand apart from the table or are plainly notes.
fn footer<'t>(table: &'t Table, dialect: &Dialect) -> Vec<&'t Line<'t>> {
    let is_row = |line: &Line| {
        let has_width = line.split.has_width(dialect.width)
            || dialect.ends_in_free_text() && dialect.separator == Separator::Blanks;
        line.role == Role::Filled && has_width && line.filled_fields() >= dialect.width.min(2) && !is_row_count(line)
    };
    let Some(last_row) = table.lines.iter().rposition(is_row) else { return Vec::new() };
    let is_double_spaced = last_row > 0 && table.lines[last_row - 1].text.is_empty();
    let rows = table.lines[..=last_row].iter().filter(|line| is_row(line)).skip(1).collect_vec();
    let mut is_apart = false;
    let is_note = |line: &&Line| {
        is_apart |= line.role == Role::Filler && !is_double_spaced;
        let starts_like_row =
            line.filled_fields() > 1 && line.kind(0).is_number() && dialect.separator != Separator::Blanks;
        line.role == Role::Filled
            && (is_row_count(line) || (is_apart && !starts_like_row) || (!rows.is_empty() && is_caption(line, &rows)))
    };
    table.lines[last_row + 1..].iter().filter(is_note).collect()
}

/// `(3 rows)`, `(3 rows affected)` or `3 rows in set`, as a database's shell ends a table.
fn is_row_count(line: &Line) -> bool {
    let mut words = line.text.trim_with(|c| "()".contains(c)).fields();
    words.next().is_some_and(|count| count.iter().all(u8::is_ascii_digit))
        && matches!(words.next(), Some(b"row" | b"rows"))
        && (line.text.starts_with(b"(") || matches!(words.next(), Some(b"in" | b"selected.")))
}

/// Whether the line's only text is a label with a word for a total, such as `Total` or `Account total:`.
fn has_total_label(line: &Line) -> bool {
    let texts = (0..line.split.len()).filter(|field| line.kind(*field) == Type::Text).map(|field| line.field(field));
    texts.exactly_one().is_ok_and(|label| label.fields().any(is_total_word))
}

/// Whether a labelled row totals the table: a number in it is its column's sum, or it lacks what every row has.
fn adds_up(row: &Line, dialect: &Dialect, ends: &Ends) -> bool {
    let is_total = |field: usize| {
        let mut values: Vec<&[u8]> = Vec::new();
        for_each_record(dialect, &ends.head, |start, record| {
            let is_other_row = record.shape == Shape::Row && ends.head[start..record.split.end].trim() != row.text;
            values.extend(is_other_row.then(|| &ends.head[record.split.span(field)]));
        });
        if row.field(field).is_empty() {
            return values.len() > 1 && values.iter().all(|value| !value.is_empty());
        }
        [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| {
            let number = |field: &[u8]| Number::parse(field, mark).ok().map(|number| number.value.to_f64());
            let numbers = values.iter().filter_map(|value| number(value)).collect_vec();
            let sum: f64 = numbers.iter().sum();
            // Each value may have been rounded. Of a long file, only the first rows are known.
            let is_sum = |total: f64| match ends.is_whole {
                true => (total - sum).abs() <= sum.abs() / 100.0 + 1e-9,
                false => total >= sum || numbers.iter().any(|number| *number < 0.0),
            };
            !numbers.is_empty() && number(row.field(field)).is_some_and(is_sum)
        })
    };
    (0..dialect.width).any(is_total)
}
