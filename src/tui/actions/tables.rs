//! What can be done to any table: move, find, filter, sort, count and copy.

use crate::explore::table::{Condition, Order};
use crate::job::{self, PlainForm};
use crate::report::{Encoder, Format};
use crate::text::closest;
use crate::tui::keys::Action;
use crate::tui::prompt::{Prompt, Purpose};
use crate::tui::screens::{Screen, View};
use crate::tui::{App, Effect};
use crate::value::same_name;

impl App {
    pub(super) fn act_on_table(&mut self, action: Action) {
        let pane = self.view().pane();
        let (cursor, column, page, columns) = (pane.cursor, pane.column, pane.height(), pane.grid.headings.len());
        match action {
            Action::NextPane(forwards) => self.next_pane(forwards),
            Action::Move(rows) => self.move_to(cursor.saturating_add_signed(rows)),
            Action::Page(down) => {
                self.move_to(if down { cursor.saturating_add(page) } else { cursor.saturating_sub(page) })
            }
            Action::End(down) => self.move_to(if down { u64::MAX } else { 0 }),
            Action::NextColumn(right) => {
                self.view_mut().pane_mut().column =
                    column.saturating_add_signed(if right { 1 } else { -1 }).min(columns.saturating_sub(1));
            }
            Action::Find => self.prompt = Some(Prompt::new(Purpose::Find, "Find:", self.condition_example())),
            Action::Filter => {
                self.prompt = Some(Prompt::new(Purpose::Filter, "Keep rows with:", self.condition_example()))
            }
            Action::FindAgain(forwards) => self.find_again(forwards, cursor + u64::from(forwards)),
            Action::Sort { descending } if column < columns => {
                let order = Some(Order { column, descending });
                self.view_mut().pane_mut().rearrange(|pane| pane.order = order.filter(|_| pane.order != order));
            }
            Action::CountValues if column < columns => {
                self.pages.extend(pane.table().map(|table| View::new(Screen::Counts { table, column })));
            }
            _ => {}
        }
    }

    /// Goes round the panes from left to right and top to bottom.
    fn next_pane(&mut self, forwards: bool) {
        let view = self.view_mut();
        let mut panes: Vec<usize> = (0..view.panes.len()).filter(|pane| !view.panes[*pane].area.is_empty()).collect();
        panes.sort_by_key(|pane| (view.panes[*pane].area.x, view.panes[*pane].area.y));
        if !forwards {
            panes.reverse();
        }
        let next = panes.iter().skip_while(|pane| **pane != view.focus).nth(1);
        view.focus = *next.or(panes.first()).unwrap_or(&view.focus);
    }

    fn move_to(&mut self, row: u64) {
        self.view_mut().pane_mut().move_to(row);
        self.follow_cursor();
    }

    /// Brings the timeline to the selected row, if the pane drives it.
    fn follow_cursor(&mut self) {
        if let Some(position) = self.timeline().and_then(|timeline| self.view().position(&timeline)) {
            self.position = position;
        }
    }

    fn condition_example(&self) -> String {
        let pane = self.view().pane();
        let name = pane.grid.headings.get(pane.column).map_or("column", |heading| &heading.name);
        format!("any text, or {name}=value, also != < > ^=")
    }

    pub(super) fn find(&mut self, typed: &str) {
        self.last_find = Some(typed.into());
        self.find_again(true, self.view().pane().cursor);
    }

    fn find_again(&mut self, forwards: bool, from: u64) {
        match self.last_find.clone() {
            Some(typed) => {
                let pane = self.view_mut().pane_mut();
                // What cannot be compared is looked for as text.
                let condition =
                    Condition::parse(&typed, &pane.grid.headings).unwrap_or(Condition::Holds(typed.clone()));
                pane.seek(condition, from, forwards);
            }
            None => self.act_on_table(Action::Find),
        }
    }

    /// Acts on a search that has just ended. Returns whether it moved the timeline.
    pub(in crate::tui) fn report_search(&mut self) -> bool {
        let before = self.position;
        match (self.view_mut().pane_mut().take_news(), &self.last_find) {
            (Some(Ok(true)), _) => self.follow_cursor(),
            (Some(Ok(false)), Some(typed)) => self.say(format!("No row has {typed}.")),
            (Some(Err(error)), _) => self.complain(&error),
            _ => {}
        }
        self.position != before
    }

    pub(super) fn filter(&mut self, typed: &str) {
        let names = || self.view().pane().grid.headings.iter().map(|heading| heading.name.as_str());
        let unknown = job::Condition::split(typed)
            .ok()
            .map(|(name, ..)| name)
            .filter(|name| !names().any(|known| same_name(known, name)));
        if let Some((name, meant)) = unknown.and_then(|name| Some((name, closest(name, names())?))) {
            return self.say(format!("There is no column {name}; did you mean {meant}?"));
        }
        self.attempt(|app| {
            let condition = Condition::parse(typed, &app.view().pane().grid.headings)?;
            app.view_mut().pane_mut().rearrange(|pane| pane.filters.push((typed.into(), condition)));
            Ok(())
        });
    }

    /// Cells are copied as CSV writes them, so that a spreadsheet takes them for text.
    pub(super) fn copy_selected_row(&mut self) -> Option<Effect> {
        let encoder = Encoder::new(Format::Csv, PlainForm::Commas, Vec::new(), Vec::new(), true);
        let encode = |cell: &str| {
            if cell.is_empty() {
                return String::new();
            }
            let mut encoded = Vec::new();
            encoder.encode([Some(cell.as_bytes())].into_iter(), &mut encoded);
            String::from_utf8_lossy(&encoded).trim_end_matches('\n').to_owned()
        };
        let row = self.view().pane().selected()?.cells().map(encode).collect::<Vec<_>>().join("\t");
        self.say("Copied the row, if this terminal allows it.");
        Some(Effect::Copy(row))
    }
}
