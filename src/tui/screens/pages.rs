//! Pages of one table: a column's value counts, and the rows behind a count.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::context::Context;
use super::input::LINE_ACTIONS;
use super::screen::{Opened, Screen};
use crate::table::{RowCondition, SharedTable, value_counts};
use crate::text::counted;
use crate::trace::SharedTrace;
use crate::tui::keys::{Action, Hint};
use crate::tui::widgets::{Pane, Sentence};

/// How often each value of a column occurs.
pub struct CountsPage {
    table: SharedTable,
    column: usize,
    counts: Pane,
}

impl CountsPage {
    pub fn new(table: SharedTable, column: usize) -> Self {
        Self { table, column, counts: Pane::default() }
    }
}

impl Screen for CountsPage {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.counts]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.counts]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let (table, column) = (Arc::clone(&self.table), self.column);
        let name = table.headings().swap_remove(column).name;
        let pane = self.counts.place(area, format!("Values of {name}"));
        cx.show(pane, (), move |_, progress| value_counts(&*table, column, progress));
        Sentence::plain(match pane.is_ready() {
            true => format!("{name} has {}.", counted(pane.source_row_count(), "different value")),
            false => format!("Counting {}…", counted(self.table.row_count(), "row")),
        })
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        vec![Action::Open.labelled("its rows"), Action::Back.hint(), Action::Export.hint()]
    }

    fn open_row(&mut self, _: &SharedTrace) -> Opened {
        counted_value(&self.counts, self.column)
            .map_or(Opened::Nothing, |filter| Opened::Rows(Arc::clone(&self.table), filter))
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn outlives_its_trace(&self) -> bool {
        false
    }
}

/// The filter that picks out the rows behind the selected one of some counts of `column`.
pub fn counted_value(counts: &Pane, column: usize) -> Option<(String, RowCondition)> {
    let (name, value) = (&counts.grid.headings.first()?.name, counts.selected()?.cell(0));
    Some((format!("{name}={value}"), RowCondition::written_as(column, value)))
}

pub struct ListingPage {
    table: SharedTable,
    rows: Pane,
}

impl ListingPage {
    pub fn new(title: impl Into<String>, table: SharedTable) -> Self {
        let mut rows = Pane::default();
        rows.title = title.into();
        Self { table, rows }
    }

    pub fn filtered(table: SharedTable, filter: (String, RowCondition)) -> Self {
        let mut page = Self::new(format!("Rows with {}", filter.0), table);
        page.rows.filters.push(filter);
        page
    }
}

impl Screen for ListingPage {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.rows]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.rows]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let table = Arc::clone(&self.table);
        self.rows.area = area;
        cx.show(&mut self.rows, (), move |_, _| Ok(table));
        Sentence::plain(format!("{}.", counted(self.rows.grid.row_count, "row")))
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        LINE_ACTIONS.map(Action::hint).into()
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn outlives_its_trace(&self) -> bool {
        false
    }

    /// Its first filter is what the page is for.
    fn can_undo(&self) -> bool {
        self.rows.filters.len() > 1 || self.rows.order.is_some()
    }
}
