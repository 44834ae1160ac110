//! Choosing among readings. Each kind of evidence, strongest first, keeps the readings that it supports best.

use itertools::Itertools;

use super::expected::Expected;
use super::reading::Reading;
use super::table::{SEPARATORS, column_type};
use crate::job::Separator;
use crate::value::Type;

/// The least share of lines with one width for a reading to be regular, and to be possible.
const REGULAR: f64 = 0.9;
const POSSIBLE: f64 = 0.5;

/// How well a file's own lines support a reading, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    None,
    /// One column, or a separator that may be only punctuation.
    Phrases,
    Trailing,
    Ragged,
    Regular,
    /// Each line is one date, perhaps with a time, so a blank in it is no separator.
    WholeValues,
}

/// The readings that are left, the likeliest first, when nothing is known of other files.
pub fn by_own_lines<'t>(readings: Vec<Reading<'t>>, expected: Expected) -> Vec<Reading<'t>> {
    by_columns(by_flags(readings, expected))
}

pub fn by_all_evidence<'t>(readings: Vec<Reading<'t>>, expected: Expected) -> Vec<Reading<'t>> {
    let readings = by_columns(best(by_flags(readings, expected), |reading| reading.matches > 0));
    // Both are left if whole lines match as well as their first words do, or if nothing matches.
    match &readings[..] {
        [words, whole] if whole.table.separator == Separator::None => {
            let has_columns = words.has_typed_column() || words.layout.header.is_some() || whole.matches > 0;
            let is_decided = has_columns && (whole.matches == 0 || whole.matches * 2 < words.matches);
            best(readings, |reading| is_decided && reading.layout.width > 1)
        }
        _ => readings,
    }
}

/// Keeps the readings in which the columns that the job names or numbers exist, and then those that are possible.
fn by_flags<'t>(mut readings: Vec<Reading<'t>>, expected: Expected) -> Vec<Reading<'t>> {
    // Cut at blanks, a table of phrases has enough fields to match any column name or number by chance.
    if readings.iter().any(|reading| {
        !reading.table.separator.bytes().is_empty() && reading.cut >= POSSIBLE && reading.regular >= POSSIBLE
    }) {
        readings.retain(|reading| reading.table.separator != Separator::Blanks || reading.regular >= REGULAR);
    }
    let readings = best(readings, |reading| reading.layout.signs.named);
    let readings = best(readings, |reading| {
        reading.layout.width >= expected.demands.width && (expected.demands.width < 2 || reading.cut >= POSSIBLE)
    });
    let is_borne_out = |reading: &Reading| reading.matches > 0 && reading.cut >= POSSIBLE && !reading.may_be_phrases();
    best(readings, |reading| support(reading) > Support::None || is_borne_out(reading))
}

fn by_columns(readings: Vec<Reading>) -> Vec<Reading> {
    let readings = best(readings, support);
    match support(&readings[0]) {
        Support::Phrases | Support::WholeValues => readings,
        Support::Regular => best(best(readings, rank), |reading| std::cmp::Reverse(reading.leftover_separators())),
        Support::None | Support::Trailing | Support::Ragged => {
            let merit =
                |reading: &Reading| ((reading.regular * 1000.0) as u32, (reading.cut * 1000.0) as u32, rank(reading));
            best(readings, merit).into_iter().take(1).collect()
        }
    }
}

fn support(reading: &Reading) -> Support {
    let separator = &reading.table.separator;
    match reading.regular {
        _ if *separator == Separator::None => {
            if column_type(&reading.rows, 0) == Type::Timestamp {
                Support::WholeValues
            } else {
                Support::Phrases
            }
        }
        _ if reading.layout.width < 2 => Support::None,
        REGULAR.. if reading.may_be_phrases() => Support::Phrases,
        POSSIBLE.. if reading.may_be_phrases() => {
            if reading.has_typed_column() {
                Support::Phrases
            } else {
                Support::None
            }
        }
        REGULAR.. if reading.has_one_value_a_line() => Support::Trailing,
        _ if reading.has_one_value_a_line() => Support::None,
        REGULAR.. => Support::Regular,
        POSSIBLE.. => Support::Ragged,
        // Most lines have the separator, but their widths vary: a damaged table rather than a list of phrases.
        _ if reading.cut >= REGULAR && matches!(separator.bytes(), b"\t" | b"\x01") => Support::Ragged,
        _ if reading.cut >= REGULAR && reading.layout.header.is_some() && !reading.may_be_phrases() => Support::Ragged,
        _ => Support::None,
    }
}

/// A separator ranks higher the rarer it is in ordinary text. A comma and a semicolon rank the same.
fn rank(reading: &Reading) -> usize {
    let rare = SEPARATORS.iter().rev().skip(2);
    rare.map(|text| text.as_bytes())
        .position(|text| text == reading.table.separator.bytes())
        .map_or(0, |index| index + 1)
}

fn best<T, M: Ord>(all: Vec<T>, merit: impl Fn(&T) -> M) -> Vec<T> {
    all.into_iter().max_set_by_key(merit)
}
