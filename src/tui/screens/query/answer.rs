//! Showing an answer, or why there is none.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::index::Index;
use crate::input::Problem;
use crate::query::{Answer, QueryError};
use crate::table::{Heading, Link, Role, SharedTable, Tone, computed, share};
use crate::text::{base_name, counted, escape_controls, width};
use crate::tui::theme::Theme;
use crate::tui::widgets::{Panel, Sentence};

/// Finding the largest value means reading them all, so longer answers get no bars.
const MOST_BARS: usize = 100_000;

/// The error, with a caret under its place in `sql`.
pub fn error_panel(theme: &Theme, sql: &str, error: &anyhow::Error, area: Rect) -> Panel {
    let mut panel = Panel::saying(area, "No answer", &format!("{error:#}"), theme.error);
    let (lines, columns) = (&mut panel.lines, area.width.saturating_sub(4));
    if let Some((before, after)) =
        error.downcast_ref::<QueryError>().and_then(|error| sql.split_at_checked(error.offset?))
    {
        let start = before.char_indices().rev().take(usize::from(columns) / 4).last().map_or(0, |(at, _)| at);
        let before = escape_controls(&before[start..]);
        lines.extend([
            Line::default(),
            Line::raw(format!("{before}{}", escape_controls(after))),
            Line::styled(" ".repeat(width(&before)) + "^", theme.error),
        ]);
    }
    panel
}

/// The answer's size, and what was left out of it. `errors` is the number of malformed lines in the input.
pub fn answer_in_words(answer: &Answer, took: Duration, errors: u64) -> Sentence {
    let left_out = (errors > 0).then(|| format!("{} of the input left out: see tab 6.", counted(errors, "line")));
    let unreadable = answer.unreadable.iter().map(|(lines, Problem { file, line, message, .. })| {
        format!("The query left out {}, such as {}:{line}: {message}.", counted(*lines, "line"), base_name(file))
    });
    let remarks = unreadable.chain(left_out).join(" ");
    let tone = if remarks.is_empty() { Tone::Plain } else { Tone::Warning };
    let timing = if took.as_millis() >= 100 { format!(" in {:.1} s", took.as_secs_f64()) } else { String::new() };
    Sentence { text: format!("{}{timing}. {remarks}", counted(answer.len(), "row")), tone }
}

/// An answer as a table, with bars if it is labels and a number.
pub fn answer_table(answer: Arc<Answer>, index: Arc<Index>) -> SharedTable {
    let role = |is_numeric: &bool| if *is_numeric { Role::Number } else { Role::Text };
    let headings = answer
        .header
        .iter()
        .zip(&answer.numeric)
        .map(|(name, is_numeric)| Heading { is_computed: true, ..role(is_numeric).named(name) })
        .collect_vec();
    let has_bars = matches!(answer.numeric[..], [_, true] | [false, false, true])
        && answer.len() <= MOST_BARS
        && answer.source_line(0).is_none();
    let size = |answer: &Answer, row| {
        answer.cell(row, answer.header.len() - 1).and_then(|cell| cell.parse().ok()).map_or(0.0, f64::abs)
    };
    let largest = has_bars.then(|| (0..answer.len()).map(|row| size(&answer, row)).fold(0.0, f64::max));
    computed(headings, answer.len(), move |row, entry| {
        (0..answer.header.len()).for_each(|column| _ = entry.text(&answer.cell(row, column).unwrap_or_default()));
        entry.bar = largest.and_then(|largest| share(size(&answer, row), largest));
        let line =
            answer.source_line(row).and_then(|(side, file, number)| index.line_in(side, file.as_deref(), number));
        entry.link = line.map_or(Link::Nothing, Link::Line);
    })
}
