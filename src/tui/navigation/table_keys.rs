//! What can be done to any table: move, find, filter, sort, count and copy.

use itertools::Itertools;

use super::navigator::Navigator;
use crate::job::{Condition, PlainForm};
use crate::report::{Encoder, Format};
use crate::table::{RowCondition, SortOrder};
use crate::text::closest;
use crate::trace::SharedTrace;
use crate::tui::dialogs::{Dialogs, Purpose};
use crate::tui::keys::Action;
use crate::tui::screens::{CountsPage, Screen, focus_among};
use crate::tui::widgets::Pane;
use crate::value::same_name;

#[derive(Default)]
pub struct TableKeys {
    last_find: Option<String>,
}

impl TableKeys {
    pub fn act(&self, action: Action, navigator: &mut Navigator, trace: &SharedTrace, dialogs: &mut Dialogs) {
        let pane = navigator.screen_mut().focused_mut();
        let (cursor, column, columns) = (pane.cursor, pane.column, pane.grid.headings.len());
        let row = match action {
            Action::Move(rows) => Some(cursor.saturating_add_signed(rows)),
            Action::Page(true) => Some(cursor.saturating_add(pane.height())),
            Action::Page(false) => Some(cursor.saturating_sub(pane.height())),
            Action::End(down) => Some(if down { u64::MAX } else { 0 }),
            _ => None,
        };
        if let Some(row) = row {
            pane.move_to(row);
            return navigator.follow_cursor(trace);
        }
        match action {
            Action::NextPane(forwards) => focus_next_pane(navigator.screen_mut(), forwards),
            Action::NextColumn(right) => {
                pane.column = column.saturating_add_signed(if right { 1 } else { -1 }).min(columns.saturating_sub(1));
            }
            Action::FindAgain(forwards) if let Some(typed) = &self.last_find => {
                seek(pane, typed, cursor + u64::from(forwards), forwards);
            }
            Action::Find | Action::FindAgain(_) => dialogs.ask(Purpose::Find, "Find:", condition_example(pane)),
            Action::Filter => dialogs.ask(Purpose::Filter, "Keep rows with:", condition_example(pane)),
            Action::Sort { descending } if column < columns => {
                let order = Some(SortOrder { column, descending });
                pane.rearrange(|pane| pane.order = order.filter(|_| pane.order != order));
            }
            Action::CountValues if let Some(table) = pane.table().filter(|_| column < columns) => {
                navigator.open_page(CountsPage::new(table, column));
            }
            _ => {}
        }
    }

    pub fn find(&mut self, pane: &mut Pane, typed: &str) {
        seek(pane, self.last_find.insert(typed.into()), pane.cursor, true);
    }

    /// Acts on a search, filter or sort that has just ended.
    pub fn report(&self, navigator: &mut Navigator, trace: &SharedTrace, dialogs: &mut Dialogs) {
        match (navigator.screen_mut().focused_mut().take_news(), &self.last_find) {
            (Some(Ok(true)), _) => navigator.follow_cursor(trace),
            (Some(Ok(false)), Some(typed)) => dialogs.say(format!("No row has {typed}.")),
            (Some(Err(error)), _) => dialogs.complain(&error),
            _ => {}
        }
    }
}

pub fn add_filter(pane: &mut Pane, typed: &str, dialogs: &mut Dialogs) {
    let names = || pane.grid.headings.iter().map(|heading| heading.name.as_str());
    let unknown = Condition::split(typed).ok().filter(|(name, ..)| !names().any(|known| same_name(known, name)));
    if let Some((name, meant)) = unknown.and_then(|(name, ..)| Some((name, closest(name, names())?))) {
        return dialogs.say(format!("There is no column {name}; did you mean {meant}?"));
    }
    if let Some(condition) = dialogs.report(RowCondition::parse(typed, &pane.grid.headings)) {
        pane.rearrange(|pane| pane.filters.push((typed.into(), condition)));
    }
}

/// Cells are copied as CSV writes them, so that a spreadsheet takes them for text.
pub fn selected_row_to_copy(pane: &Pane) -> Option<String> {
    let encoder = Encoder::new(Format::Csv, PlainForm::Commas, Vec::new(), Vec::new(), true);
    let encode = |cell: &str| {
        if cell.is_empty() {
            return String::new();
        }
        let mut encoded = Vec::new();
        encoder.encode([Some(cell.as_bytes())].into_iter(), &mut encoded);
        String::from_utf8_lossy(&encoded).trim_end_matches('\n').to_owned()
    };
    Some(pane.selected()?.cells().map(encode).join("\t"))
}

/// Goes round the panes from left to right and top to bottom.
fn focus_next_pane(screen: &mut dyn Screen, forwards: bool) {
    let panes = screen.panes();
    let shown = panes.iter().positions(|pane| !pane.area.is_empty());
    let mut order = shown.sorted_by_key(|index| (panes[*index].area.x, panes[*index].area.y)).collect_vec();
    if !forwards {
        order.reverse();
    }
    let next = order.iter().skip_while(|index| **index != focus_among(&panes)).nth(1);
    if let Some(next) = next.or(order.first()) {
        screen.focus_nth(*next);
    }
}

/// What cannot be compared is looked for as text.
fn seek(pane: &mut Pane, typed: &str, from: u64, forwards: bool) {
    let condition = RowCondition::parse(typed, &pane.grid.headings).unwrap_or(RowCondition::Holds(typed.into()));
    pane.seek(condition, from, forwards);
}

fn condition_example(pane: &Pane) -> String {
    let name = pane.grid.headings.get(pane.column).map_or("column", |heading| &heading.name);
    format!("any text, or {name}=value, also != < > ^=")
}
