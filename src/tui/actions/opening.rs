//! Opening the selected row, and coming back.

use std::sync::Arc;

use crate::explore::table::{Condition, Link, SharedTable, Tone};
use crate::explore::{LineId, Standing, views};
use crate::job::Side;
use crate::join::key;
use crate::text::{capitalised, fit, reveal};
use crate::tui::App;
use crate::tui::overlay::{Content, Overlay};
use crate::tui::screens::{ANSWER, Asked, QUERIES, SUBJECTS, Screen, TABLES, TOTALS, Tab, View};

/// Opening a table on the Query tab shows this many of its rows.
const ROWS_OF_A_TABLE: usize = 1000;

impl App {
    fn selected_link(&self) -> Link {
        self.view().pane().selected().map_or(Link::Nothing, |entry| entry.link)
    }

    /// The selected line; or, beside a list of causes or keys, the one that goes with the selection.
    pub(super) fn selected_line(&self) -> Option<LineId> {
        let line_of = |link| if let Link::Line(line) = link { Some(line) } else { None };
        let beside = || {
            self.view().panes[1].selected().filter(|_| self.tab == Tab::Problems).and_then(|entry| line_of(entry.link))
        };
        line_of(self.selected_link()).or_else(beside)
    }

    fn selected_keys(&self) -> Vec<u32> {
        let Some(timeline) = self.timeline() else { return Vec::new() };
        match self.selected_link() {
            Link::Key(key) => vec![key],
            Link::Subject(subject) => timeline.exploration.drill.keys_of(timeline.index(), subject),
            _ => self.selected_line().and_then(|line| timeline.index().fate(line).key()).into_iter().collect(),
        }
    }

    /// The selected line, or the first line of the selected key.
    pub(super) fn selected_or_first_line(&self) -> Option<LineId> {
        self.selected_line().or_else(|| {
            let (timeline, key) = (self.timeline()?, *self.selected_keys().first()?);
            let side = Side::BOTH.into_iter().find(|side| timeline.index().lines(key)[*side] > 0)?;
            Some(LineId { side, ordinal: timeline.index().nth_lines(side, &[(key, 0)])[0] })
        })
    }

    pub(super) fn open(&mut self) {
        let (view, link) = (self.view(), self.selected_link());
        let Some(row) = view.pane().selected_row().map(|row| row as usize) else { return };
        let has_totals = self.timeline().is_some_and(|timeline| timeline.plan().job.has_totals());
        match (&view.screen, view.focus, link) {
            (Screen::Tab(Tab::Query), QUERIES, _) => {
                self.console.queries().get(row).into_iter().for_each(|query| self.run_query(&query.sql))
            }
            (Screen::Tab(Tab::Query), TABLES, _) => {
                let query = self.console.tables().get(row).map(|table| table.first_rows(ROWS_OF_A_TABLE));
                query.into_iter().for_each(|query| self.run_query(&query));
            }
            (Screen::Tab(Tab::Result), TOTALS, _) if has_totals => self.view_mut().focus = SUBJECTS,
            (Screen::Tab(Tab::Problems), 0, _) if !view.panes[1].area.is_empty() => self.view_mut().focus = 1,
            (Screen::Counts { table, column }, ..) => self.open_count(Arc::clone(table), *column),
            (Screen::Detail(_), _, Link::Nothing) => self.open_top_value(),
            (Screen::Tab(Tab::Input) | Screen::Lines(_), ..) | (_, _, Link::Nothing) => self.show_record(),
            (_, _, Link::Line(line)) => {
                self.pages.push(View::new(Screen::Lines(line.side)));
                let area = self.areas.body;
                self.view_mut().pane_mut().place(area, "").jump_to(line.ordinal);
            }
            (_, _, Link::Key(_) | Link::Subject(_)) => self.explain_selection(),
        }
    }

    pub(super) fn run_query(&mut self, sql: &str) {
        self.console.run(sql);
        self.show_tab(Tab::Query);
        self.view_mut().panes[ANSWER].jump_to(0);
        self.view_mut().focus = ANSWER;
    }

    /// The condition that picks out the rows behind the selected count.
    fn counted_value(&self, column: usize) -> Option<(String, Condition)> {
        let pane = self.view().pane();
        let (name, value) = (&pane.grid.headings.first()?.name, pane.selected()?.cell(0));
        Some((format!("{name}={value}"), Condition::written_as(column, value)))
    }

    fn open_count(&mut self, table: SharedTable, column: usize) {
        if let Some((typed, condition)) = self.counted_value(column) {
            self.pages.push(View::new(Screen::Listing { title: format!("Rows with {typed}"), table }));
            self.view_mut().pane_mut().filters.push((typed, condition));
        }
    }

    /// Narrows a subject's lines to those with the selected value.
    fn open_top_value(&mut self) {
        let Some(timeline) = self.timeline() else { return };
        let Some((side, column)) = timeline.plan().drill.rank else { return };
        if let Some(filter) = self.counted_value(views::column_of_lines(&timeline.exploration, side, column)) {
            let view = self.view_mut();
            view.focus = side as usize;
            view.pane_mut().rearrange(|pane| pane.filters = vec![filter]);
        }
    }

    pub(super) fn explain_selection(&mut self) {
        let (Some(timeline), keys) = (self.timeline(), self.selected_keys()) else { return };
        let (index, drill) = (timeline.index(), &timeline.exploration.drill);
        let title = match (self.selected_link(), keys.first()) {
            (Link::Subject(subject), _) => {
                format!("{} {}", capitalised(&index.plan().drill.noun), key::shown(drill.name(index, subject)))
            }
            (_, Some(key)) => format!("Key {}", index.key_text(*key)),
            (_, None) => return self.say("This row has no key."),
        };
        self.explain(Asked { title, keys: Some(keys.iter().map(|key| index.key(*key).to_vec()).collect()) });
    }

    pub(super) fn explain(&mut self, asked: Asked) {
        self.pages.push(View::new(Screen::Detail(asked)));
    }

    /// Every cell of the row, whole.
    fn show_record(&mut self) {
        let pane = self.view().pane();
        let Some(entry) = pane.selected() else { return };
        let cells = pane.grid.headings.iter().zip(entry.cells()).enumerate().map(|(column, (heading, cell))| {
            let name = if entry.value(column) == cell { &heading.name } else { "text" };
            (format!("{name}: {}", reveal(&fit(cell, 4000))), Tone::Plain)
        });
        let place = self.selected_line().zip(self.timeline()).map(|(line, timeline)| timeline.index().place(line));
        self.overlay = Some(Overlay::new(place.unwrap_or_else(|| pane.title.clone()), Content::Text(cells.collect())));
    }

    /// Undoes the last thing that narrowed the view.
    pub(super) fn go_back(&mut self) {
        let view = self.view();
        let is_own_filter = matches!(view.screen, Screen::Listing { .. })
            && view.pane().filters.len() == 1
            && view.pane().order.is_none();
        if view.pane().is_arranged() && !is_own_filter {
            self.view_mut().pane_mut().rearrange(|pane| {
                if pane.order.take().is_none() {
                    pane.filters.pop();
                }
            });
        } else if self.pages.pop().is_none() {
            (self.standing, self.followed) = (Standing::Counted, None);
            if matches!(self.tab, Tab::Result | Tab::Problems | Tab::Query) {
                self.view_mut().focus = 0;
            }
        }
    }

    pub(super) fn toggle_unmatched(&mut self, side: Side) {
        self.standing =
            if self.standing == Standing::OnlyOn(side) { Standing::Counted } else { Standing::OnlyOn(side) };
        self.pages.clear();
        self.view_mut().focus = SUBJECTS;
        self.view_mut().pane_mut().jump_to(0);
    }
}
