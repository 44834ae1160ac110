//! Pages of one table: a column's value counts, and the rows behind a count.

use ratatui::layout::Rect;

use super::{Context, View};
use crate::explore::table::{SharedTable, Tone, value_counts};
use crate::text::counted;

pub fn arrange_counts(table: SharedTable, column: usize, view: &mut View, cx: &Context, area: Rect) {
    let (name, rows) = (table.headings().swap_remove(column).name, table.row_count());
    cx.show(view.panes[0].place(area, format!("Values of {name}")), (), move |_, progress| {
        value_counts(&*table, column, progress)
    });
    let pane = &view.panes[0];
    let sentence = match pane.is_ready() {
        true => {
            format!("{name} has {}.", counted(pane.source_row_count(), "different value"))
        }
        false => format!("Counting {}…", counted(rows, "row")),
    };
    view.sentence = (sentence, Tone::Plain);
}

pub fn arrange_listing(title: String, table: SharedTable, view: &mut View, cx: &Context, area: Rect) {
    cx.show(view.panes[0].place(area, title), (), move |_, _| Ok(table));
    view.sentence = (format!("{}.", counted(view.panes[0].grid.row_count, "row")), Tone::Plain);
}
