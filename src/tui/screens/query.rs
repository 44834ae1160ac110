//! Tab 7: SQL, with ready queries, history and the tables.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::{Context, View, above_a_table, side_by_side};
use crate::explore::Index;
use crate::explore::table::{Link, Role, SharedTable, Tone, computed, share};
use crate::input::Problem;
use crate::query::{Answer, QueryError};
use crate::text::{base_name, counted, tame, width};
use crate::tui::keys::{Action, key_for};
use crate::tui::widgets::{Panel, typed_lines, wrapped};

pub const QUERIES: usize = 0;
pub const ANSWER: usize = 1;
pub const TABLES: usize = 2;

/// The box has this many lines, or more for a query that has line breaks.
const EDITOR_LINES: u16 = 2;
/// Finding the largest value means reading them all, so longer answers get no bars.
const MOST_BARS: usize = 100_000;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let console = cx.console;
    let editor = editor(cx, area);
    let [_, rest] = Layout::vertical([Constraint::Length(editor.area.height), Constraint::Fill(1)]).areas(area);
    let [left, right] =
        side_by_side(rest, Constraint::Length((area.width * if console.runs == 0 { 3 } else { 2 } / 5).clamp(16, 56)));
    let (queries, tables) = (console.queries(), console.tables());
    let [above, below] = above_a_table(left, tables.len() as u64, left.height / 2);
    view.panels.push(editor);

    let listed = queries.clone();
    cx.show(
        view.panes[QUERIES].place(above, "Ready queries, then yours"),
        queries.iter().map(|query| &query.sql).collect_vec(),
        move |_, _| {
            Ok(computed(vec![Role::Text.named("query")], listed.len(), move |row, entry| {
                _ = entry.text(&listed[row].title)
            }))
        },
    );
    let described = tables
        .iter()
        .map(|table| (table.name.clone(), table.columns.iter().map(|column| &column.0).join(" ")))
        .collect_vec();
    cx.show(view.panes[TABLES].place(below, "Tables"), tables.len(), move |_, _| {
        let headings = vec![Role::Key.named("table"), Role::Text.named("columns")];
        Ok(computed(headings, described.len(), move |row, entry| {
            _ = entry.text(&described[row].0).text(&described[row].1)
        }))
    });

    match console.answer() {
        Some(Ok((answer, _))) => {
            // The pane keeps its answer alive, so no other can come to have its address.
            let (identity, answer) = (Arc::as_ptr(answer).addr(), Arc::clone(answer));
            view.panes[ANSWER].if_empty = "The query gives no rows.".into();
            cx.show(view.panes[ANSWER].place(right, "Answer"), identity, move |timeline, _| {
                Ok(as_table(answer, &timeline.exploration.index))
            });
        }
        Some(Err(error)) => view.panels.push(Panel {
            area: right,
            title: "No answer".into(),
            lines: explain_error(cx, error, right.width),
            ..Panel::default()
        }),
        None => {
            let text = if console.sql.is_empty() {
                "Enter runs the selected query. Its answer appears here."
            } else {
                "Running… Ctrl+C cancels."
            };
            view.panels.push(Panel {
                area: right,
                title: "Answer".into(),
                lines: wrapped(text, right.width.saturating_sub(4), cx.theme.faint),
                ..Panel::default()
            });
        }
    }
    if view.panes[ANSWER].area.is_empty() {
        view.panes[ANSWER].forget();
    }
    view.sentence = sentence(view, cx);
}

/// The box, at the top of `room`.
fn editor(cx: &Context, room: Rect) -> Panel {
    let (columns, sql) =
        (room.width.saturating_sub(4), cx.typing.map_or(&*cx.console.sql, |prompt| prompt.input.value()));
    let (lines, cursor) = match cx.typing {
        Some(prompt) => {
            let (lines, cursor) = typed_lines(&prompt.input, columns);
            (lines.into_iter().map(Line::raw).collect(), Some(cursor))
        }
        None if sql.is_empty() => {
            let advice = format!("Press {} to write a query of your own.", key_for(Action::EditQuery));
            (wrapped(&advice, columns, cx.theme.faint), None)
        }
        None => (sql.lines().flat_map(|line| wrapped(line, columns, ratatui::style::Style::new())).collect(), None),
    };
    let wanted = if sql.contains('\n') { lines.len().min(usize::from(room.height / 3)) as u16 } else { 0 };
    let height = wanted.max(EDITOR_LINES);
    let first = cursor.map_or(0, |(_, y)| y.saturating_sub(height - 1));
    let title = match lines.len() {
        all if all > height.into() => format!("SQL · lines {}-{} of {all}", first + 1, first + height),
        _ => "SQL".into(),
    };
    Panel {
        area: Rect { height: room.height.min(height + 2), ..room },
        title,
        lines: lines.into_iter().skip(first.into()).take(height.into()).collect(),
        is_focused: cursor.is_some(),
        cursor: cursor.map(|(x, y)| (x, y - first)),
    }
}

fn explain_error(cx: &Context, error: &anyhow::Error, room: u16) -> Vec<Line<'static>> {
    let (sql, columns) = (&cx.console.sql, room.saturating_sub(4));
    let mut lines = wrapped(&format!("{error:#}"), columns, cx.theme.error);
    if let Some((before, after)) =
        error.downcast_ref::<QueryError>().and_then(|error| sql.split_at_checked(error.offset?))
    {
        let start = before.char_indices().rev().take(usize::from(columns) / 4).last().map_or(0, |(at, _)| at);
        let before = tame(&before[start..]);
        lines.extend([
            Line::default(),
            Line::raw(format!("{before}{}", tame(after))),
            Line::styled(" ".repeat(width(&before)) + "^", cx.theme.error),
        ]);
    }
    lines
}

fn sentence(view: &View, cx: &Context) -> (String, Tone) {
    let (console, row) = (cx.console, view.pane().selected_row().unwrap_or(0) as usize);
    let text = match (view.focus, console.answer()) {
        _ if cx.typing.is_some() => console.completions.join("  "),
        (QUERIES, _) => console.queries().get(row).map(|query| query.sql.clone()).unwrap_or_default(),
        (TABLES, _) => console.tables().get(row).map_or_else(String::new, |table| {
            format!("{}: {}", table.about, table.columns.iter().map(|(name, kind)| format!("{name} {kind}")).join(", "))
        }),
        (_, Some(Ok((answer, took)))) => {
            let left_out = cx.exploration().problems.count(crate::input::Severity::Error);
            let left_out =
                (left_out > 0).then(|| format!("{} of the input left out: see tab 6.", counted(left_out, "line")));
            let unreadable = answer.unreadable.iter().map(|(lines, Problem { file, line, message, .. })| {
                format!(
                    "The query left out {}, such as {}:{line}: {message}.",
                    counted(*lines, "line"),
                    base_name(file)
                )
            });
            let remarks = unreadable.chain(left_out).join(" ");
            let tone = if remarks.is_empty() { Tone::Plain } else { Tone::Warning };
            let timing =
                if took.as_millis() >= 100 { format!(" in {:.1} s", took.as_secs_f64()) } else { String::new() };
            return (format!("{}{timing}. {remarks}", counted(answer.len(), "row")), tone);
        }
        _ => String::new(),
    };
    (text, Tone::Faint)
}

/// An answer as a table, with bars if it is labels and a number.
fn as_table(answer: Arc<Answer>, index: &Arc<Index>) -> SharedTable {
    let role = |is_numeric: &bool| if *is_numeric { Role::Number } else { Role::Text };
    let headings =
        answer.header.iter().zip(&answer.numeric).map(|(name, is_numeric)| role(is_numeric).named(name)).collect_vec();
    let has_bars = matches!(answer.numeric[..], [_, true] | [false, false, true])
        && answer.len() <= MOST_BARS
        && answer.source_line(0).is_none();
    let size = |answer: &Answer, row| {
        answer.cell(row, answer.header.len() - 1).and_then(|cell| cell.parse().ok()).map_or(0.0, f64::abs)
    };
    let largest = has_bars.then(|| (0..answer.len()).map(|row| size(&answer, row)).fold(0.0, f64::max));
    let index = Arc::clone(index);
    computed(headings, answer.len(), move |row, entry| {
        (0..answer.header.len()).for_each(|column| _ = entry.text(&answer.cell(row, column).unwrap_or_default()));
        entry.bar = largest.and_then(|largest| share(size(&answer, row), largest));
        let line =
            answer.source_line(row).and_then(|(side, file, number)| index.line_in(side, file.as_deref(), number));
        entry.link = line.map_or(Link::Nothing, Link::Line);
    })
}
