//! Telling a row of totals from a record that is only called `Total`.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use super::ends::Ends;
use super::table::SampleLine;
use crate::input::format::{Dialect, Record, Shape, SplitLine, for_each_record, is_total_word, trim};
use crate::value::{DecimalMark, Number, Type};

/// After this many rows labelled `Total` that do not add up, `Total` is taken as an ordinary value.
const MOST_UNPROVEN: usize = 3;
/// Labels that mean a total only on a last row whose every number adds up.
const OTHER_LABELS: [&str; 4] = ["", "all", "balance", "closing balance"];
/// Labels of the summary rows that may follow a row of totals.
const FOLLOWING_LABELS: [&str; 10] =
    ["average", "mean", "median", "min", "max", "count", "tax", "vat", "shipping", "平均"];

/// The labelled rows among a file's first lines.
#[derive(Default)]
pub struct TotalRows {
    /// Those that add up, and the summary below them.
    pub proven: Vec<BString>,
    /// How many others are labelled `Total`.
    pub unproven: usize,
}

impl TotalRows {
    /// A quick test for a row's label, so that most files need no [`Self::find`].
    pub fn may_label(line: &SampleLine) -> bool {
        starts_with_total_word(line.fields()) || is_among(line.field(0), &OTHER_LABELS)
    }

    pub fn find(dialect: &Dialect, ends: &Ends, has_partner: impl Fn(&SplitLine) -> bool) -> Self {
        let (head, mut totals) = (&ends.head[..], Self::default());
        // `section` is the index in `rows` of the first record since the last row of totals.
        let (mut rows, mut section, mut is_summary) = (Vec::new(), 0, false);
        for_each_record(dialect, head, |start, record| {
            if record.shape != Shape::Row {
                return;
            }
            let (split, span) = (&record.split, start..record.split.end);
            let is_labelled = starts_with_total_word(split.raw(head)) && has_total_label(split.raw(head));
            let has_label_among = |labels: &[&str]| is_among(&head[split.span(0)], labels);
            let is_last = || ends.is_whole && trim(&head[span.end..]).is_empty();
            let adds_up = |rows: &[Range<usize>]| {
                let numbers = split.raw(head).enumerate().filter(|(_, text)| Type::of(text).is_number());
                let sums = numbers
                    .map(|(field, total)| is_sum(total, &column(dialect, head, rows, field), true))
                    .collect_vec();
                rows.len() > 1 && sums.contains(&true) && (is_labelled || !sums.contains(&false))
            };
            let may_be_total = match is_labelled {
                true => totals.unproven < MOST_UNPROVEN,
                false => {
                    has_label_among(&OTHER_LABELS)
                        && is_last()
                        && split.raw(head).skip(1).all(|field| Type::of(field) != Type::Text)
                }
            };
            is_summary &= is_labelled || has_label_among(&FOLLOWING_LABELS);
            is_summary |= may_be_total && (adds_up(&rows[section..]) || adds_up(&rows));
            if is_summary && !has_partner(split) {
                totals.proven.push(trim(&head[span]).into());
                section = rows.len();
            } else {
                totals.unproven += usize::from(is_labelled);
                rows.push(span);
            }
        });
        totals
    }

    /// Whether a file's last, labelled row may total it: a number in it could be its column's sum, or it lacks what
    /// every row has.
    pub fn may_be_last(row: &SampleLine, dialect: &Dialect, ends: &Ends) -> bool {
        let mut rows = Vec::new();
        for_each_record(dialect, &ends.head, |start, record| {
            let span = start..record.split.end;
            rows.extend((record.shape == Shape::Row && trim(&ends.head[span.clone()]) != row.text).then_some(span));
        });
        (0..dialect.width).any(|field| {
            let values = column(dialect, &ends.head, &rows, field);
            match row.field(field) {
                b"" => values.len() > 1 && values.iter().all(|value| !value.is_empty()),
                total => is_sum(total, &values, ends.is_whole),
            }
        })
    }
}

/// Whether a row's only text is a label with a word for a total, such as `Total` or `Account total:`.
pub fn has_total_label<'t>(fields: impl Iterator<Item = &'t [u8]>) -> bool {
    let texts = fields.filter(|field| Type::of(field) == Type::Text);
    texts.exactly_one().is_ok_and(|label| label.fields().any(is_total_word))
}

/// A quick test that rules out most rows before [`has_total_label`].
fn starts_with_total_word<'t>(mut fields: impl Iterator<Item = &'t [u8]>) -> bool {
    fields.find(|field| !field.is_empty()).is_some_and(|first| first.split(|byte| *byte == b' ').any(is_total_word))
}

fn is_among(field: &[u8], labels: &[&str]) -> bool {
    labels.iter().any(|label| field.eq_ignore_ascii_case(label.as_bytes()))
}

fn column<'t>(dialect: &Dialect, text: &'t [u8], rows: &[Range<usize>], field: usize) -> Vec<&'t [u8]> {
    let mut record = Record::default();
    let value = |row: &Range<usize>| {
        record.read_alone(dialect, &text[row.clone()]);
        &text[row.clone()][record.split.span(field)]
    };
    rows.iter().map(value).collect()
}

/// Whether `total` is the sum of `values` within 1%. Unless `are_all`, whether further values could make it so.
fn is_sum(total: &[u8], values: &[&[u8]], are_all: bool) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| {
        let number = |field: &[u8]| Number::parse(field, mark).ok().map(|number| number.value.to_f64());
        let numbers = values.iter().filter_map(|value| number(value)).collect_vec();
        let sum: f64 = numbers.iter().sum();
        let fits = |total: f64| match are_all {
            true => (total - sum).abs() <= sum.abs() / 100.0 + 1e-9,
            false => total >= sum || numbers.iter().any(|number| *number < 0.0),
        };
        !numbers.is_empty() && number(total).is_some_and(fits)
    })
}
