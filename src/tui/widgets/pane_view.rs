//! Drawing a pane: its frame, headings and rows.

use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::cell::{NumberFormat, cut, shown, spare_start};
use super::grid::Columns;
use super::pane::Pane;
use super::panel::{framed, wrapped};
use crate::report::mark;
use crate::table::{Entry, Link, Role, Tone};
use crate::text::{commas, escape_controls, escape_invisible, fit, pad, width};
use crate::tui::theme::Theme;

/// The cursor, and the sign of a problem or of the line being followed.
const GUTTER: u16 = 2;
/// With this many columns to spare, a space follows the gutter.
const ROOMY: u16 = 3;
/// A little less than a cell high, so that neighbouring bars stay apart.
const BAR: &str = "▆";

/// `followed` holds what the rows that belong to the followed line stand for.
pub fn draw_pane(theme: &Theme, pane: &Pane, is_focused: bool, followed: &[Link], buffer: &mut Buffer) {
    let (grid, inner) = (&pane.grid, pane.shown_area().inner(Margin::new(1, 1)));
    let gutter = GUTTER + u16::from(pane.shown_area().width > grid.wanted_width().saturating_add(ROOMY));
    let room = usize::from(inner.width.saturating_sub(gutter));
    let columns = grid.columns(room, pane.column, pane.order.map(|order| order.column));
    draw_frame(theme, pane, &columns, is_focused, buffer);
    if inner.height < 2 || room < 4 {
        return;
    }
    if let Some((message, style)) = message(theme, pane) {
        let area = inner.inner(Margin::new(1, u16::from(inner.height > 3)));
        return Paragraph::new(wrapped(&message, area.width, style)).render(area, buffer);
    }
    draw_headings(theme, pane, &columns, is_focused, (inner.x + gutter, inner.y), buffer);
    let spare_starts =
        columns.visible.iter().map(|&(column, _, room)| spare_start(&grid.entries, column, room)).collect_vec();
    for ((entry, source_row), (row, y)) in
        grid.entries.iter().zip(&grid.source_rows).zip((grid.top..).zip(inner.y + 1..inner.bottom()))
    {
        let row = DrawnRow {
            theme,
            entry,
            gutter,
            area: Rect { y, height: 1, ..inner },
            is_selected: row == pane.cursor,
            is_ahead: pane.reached.is_some_and(|reached| *source_row > reached),
        };
        row.draw_cells(pane, &columns, &spare_starts, buffer);
        row.draw_gutter(followed.contains(&entry.link), pane.group.contains(source_row), buffer);
        // A row with lit fields shows the cursor through them.
        if row.is_selected && is_focused && entry.lit.is_empty() {
            let width = columns.bar.map_or(inner.width, |(offset, _)| gutter + offset as u16 - 1);
            buffer.set_style(Rect { width, ..row.area }, theme.accent.reversed().not_dim());
        }
    }
}

fn message(theme: &Theme, pane: &Pane) -> Option<(String, Style)> {
    match &pane.failure {
        Some(failure) => Some((failure.clone(), theme.error)),
        None if !pane.grid.entries.is_empty() => None,
        None if !pane.is_ready() => Some(("…".into(), theme.faint)),
        None if !pane.filters.is_empty() => Some(("No row passes the filter. Esc clears it.".into(), theme.faint)),
        None => Some((if pane.if_empty.is_empty() { "None.".into() } else { pane.if_empty.clone() }, theme.faint)),
    }
}

fn draw_frame(theme: &Theme, pane: &Pane, columns: &Columns, is_focused: bool, buffer: &mut Buffer) {
    let grid = &pane.grid;
    let scrolls = grid.row_count > pane.height() || pane.is_arranged();
    let count =
        (scrolls && grid.row_count > 0).then(|| format!("{} of {}", commas(pane.cursor + 1), commas(grid.row_count)));
    let place = [columns.hidden.0.then(|| "‹".to_owned()), count, columns.hidden.1.then(|| "›".to_owned())]
        .into_iter()
        .flatten()
        .join(" ");

    let arrangement = pane
        .filters
        .iter()
        .map(|(typed, _)| format!("& {typed}"))
        .chain(pane.is_cut().then(|| "top rows only".into()))
        .join(" ");
    let (caption, style) =
        if arrangement.is_empty() { (&pane.caption, theme.faint) } else { (&arrangement, theme.warning) };
    let caption = fit(
        &escape_controls(caption),
        usize::from(pane.shown_area().width).saturating_sub(width(&place) + if place.is_empty() { 4 } else { 7 }),
    )
    .into_owned();
    let label = |text: &str, style| {
        Line::from(Span::styled(if text.is_empty() { String::new() } else { format!(" {text} ") }, style))
    };
    let block = framed(theme, &pane.full_title(), pane.shown_area(), is_focused);
    block
        .title_bottom(label(&caption, style))
        .title_bottom(label(&place, theme.faint).right_aligned())
        .render(pane.shown_area(), buffer);
}

fn draw_headings(
    theme: &Theme,
    pane: &Pane,
    columns: &Columns,
    is_focused: bool,
    (x, y): (u16, u16),
    buffer: &mut Buffer,
) {
    let mut free_from = 0;
    for &(column, offset, room) in &columns.visible {
        let heading = &pane.grid.headings[column];
        let arrow = pane
            .order
            .filter(|order| order.column == column)
            .map_or("", |order| if order.descending { "▼" } else { "▲" });
        let lacking = (width(&escape_invisible(&heading.name)) + width(arrow)).saturating_sub(room);
        let borrowed = lacking.min(offset.saturating_sub(free_from));
        let (offset, room) = (offset - borrowed, room + borrowed);
        let name = format!("{}{arrow}", fit(&escape_invisible(&heading.name), room.saturating_sub(width(arrow))));
        let style = if is_focused && column == pane.column { Style::new().bold().underlined() } else { theme.faint };
        let indent = if heading.role == Role::Number { room.saturating_sub(width(&name)) } else { 0 };
        free_from = offset + indent + width(&name) + 1;
        buffer.set_stringn(x + (offset + indent) as u16, y, name, room, style);
    }
}

struct DrawnRow<'a> {
    theme: &'a Theme,
    entry: &'a Entry,
    area: Rect,
    gutter: u16,
    is_selected: bool,
    /// The timeline has not got this far.
    is_ahead: bool,
}

impl DrawnRow<'_> {
    fn draw_gutter(&self, is_followed: bool, is_in_group: bool, buffer: &mut Buffer) {
        let cursor = if self.is_selected {
            "▸"
        } else if is_in_group {
            "┃"
        } else {
            " "
        };
        let sign = if is_followed {
            Span::styled("◆", self.theme.accent)
        } else {
            Span::styled(mark(self.entry), self.theme.tone(self.entry.tone))
        };
        Line::from(vec![Span::styled(cursor, self.theme.accent), sign]).render(self.area, buffer);
    }

    fn draw_cells(&self, pane: &Pane, columns: &Columns, spare_starts: &[String], buffer: &mut Buffer) {
        let (entry, last) = (self.entry, self.entry.cells().len().saturating_sub(1));
        let (x, whole) = (self.area.x + self.gutter, usize::from(self.area.width - self.gutter));
        for (&(column, offset, room), spare) in columns.visible.iter().zip(spare_starts) {
            let format = pane.grid.formats[column];
            let runs_on = entry.runs_on && column >= last;
            let (role, column, room) = if runs_on {
                (Role::Text, last, whole - offset)
            } else {
                (pane.grid.headings[column].role, column, room)
            };
            let is_marked = entry.is_marked(column);
            let (cell, style) = (shown(role, format, entry.cell(column), is_marked), self.style(role, is_marked));
            let text = match role {
                Role::Flag(_) => format!("{cell:^room$}"),
                Role::Ordinal => pad(&cell, room, true),
                Role::Number => pad(&fit(&cell, room), room, true),
                _ => cut(&cell, if runs_on { "" } else { spare }, room),
            };
            let (end, _) = buffer.set_stringn(x + offset as u16, self.area.y, text, room, style);
            self.light(
                column,
                role,
                Rect { x: x + offset as u16, width: end - x - offset as u16, ..self.area },
                buffer,
            );
            if runs_on {
                break;
            }
        }
        if let (Some((offset, room)), Some(share)) = (columns.bar, entry.bar) {
            let cells = (share * room.saturating_sub(1) as f64).round() as usize;
            let bar = if cells == 0 && share > 0.0 { "▏".into() } else { BAR.repeat(cells) };
            let style = if self.is_ahead { self.theme.faint } else { self.theme.accent };
            buffer.set_stringn(x + offset as u16, self.area.y, bar, room, style);
        }
    }

    /// Lights the fields that make the key, and the key beside them.
    fn light(&self, column: usize, role: Role, cell: Rect, buffer: &mut Buffer) {
        let style = match (self.is_selected, self.is_ahead) {
            (true, _) => self.theme.key.reversed(),
            (false, false) => self.theme.key.underlined(),
            (false, true) => return,
        };
        let text = self.entry.cell(column);
        for (_, span) in self.entry.lit.iter().filter(|(lit, _)| *lit == column) {
            let [start, end] = [span.start, span.end].map(|at| {
                width(&shown(Role::Text, NumberFormat::default(), &text[..at], false)).min(usize::from(cell.width))
                    as u16
            });
            buffer.set_style(Rect { x: cell.x + start, width: end - start, ..cell }, style);
        }
        if role == Role::Key && self.is_selected && !self.entry.lit.is_empty() {
            buffer.set_style(cell, style);
        }
    }

    fn style(&self, role: Role, is_marked: bool) -> Style {
        let theme = self.theme;
        let style = match role {
            _ if self.is_ahead => theme.faint,
            _ if matches!(self.entry.tone, Tone::Error | Tone::Faint) => theme.tone(self.entry.tone),
            Role::Place | Role::Ordinal => theme.faint,
            Role::Key => theme.key,
            Role::Tag => self.entry.input.map_or(Style::new(), |input| theme.input(input)),
            Role::Flag(input) if is_marked => theme.input(input),
            Role::Outcome if is_marked => theme.good,
            Role::Flag(_) | Role::Outcome => theme.faint,
            Role::Text | Role::Aside | Role::Number => Style::new(),
        };
        if self.is_selected { style.bold() } else { style }
    }
}
