//! A table on screen: which rows it shows, in what order, and where the cursor is.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use ratatui::layout::Rect;

use super::grid::Grid;
use crate::input::{LineId, Progress};
use crate::table;
use crate::table::{Entry, Heading, Link, Picked, Role, RowCondition, SharedTable, SortOrder};
use crate::tui::worker::{Memo, Work, Worker};

/// The border, and the headings.
const CHROME_ROWS: u16 = 3;
const SCROLL_MARGIN: u64 = 2;

#[derive(Default)]
pub struct Pane {
    pub title: String,
    /// Follows the title, and is left out of an export's name.
    pub subtitle: Option<String>,
    /// Shown on the bottom border.
    pub caption: String,
    /// Shown in place of rows when there are none.
    pub if_empty: String,
    /// Empty while the pane is not on show.
    pub area: Rect,
    /// Where it is drawn instead, while it fills the screen.
    pub zoom: Option<Rect>,
    pub has_focus: bool,
    /// It keeps the focus while it is not on show, since its rows are on their way.
    pub is_awaited: bool,
    /// Rows of the source after this one have not happened yet.
    pub reached: Option<u64>,
    /// Rows of the source that belong with the selected one.
    pub group: Range<u64>,

    /// Each as typed.
    pub filters: Vec<(String, RowCondition)>,
    pub order: Option<SortOrder>,
    pub cursor: u64,
    pub column: usize,
    top: u64,
    /// Rows of the source that the cursor was last asked to be among, and whether it has yet to go there.
    tracked: Option<(Range<u64>, bool)>,
    seeking: Option<Seek>,
    /// How a search, filter or sort has just ended.
    news: Option<Result<bool>>,
    pub failure: Option<String>,

    source: Memo<u64, SharedTable>,
    picks: Memo<Arrangement, Picks>,
    window: Memo<(Arrangement, Range<u64>), Arc<[Entry]>>,
    found: Memo<(Arrangement, Seek), Option<u64>>,
    /// The rows on show. They stay while their successors are fetched.
    pub grid: Grid,
    is_current: bool,
}

struct Picks {
    shown: Arc<Picked>,
    /// Every row that the filters keep, if a sort has kept only the top ones.
    uncut: Option<SharedTable>,
}

type Arrangement = (u64, Vec<(String, RowCondition)>, Option<SortOrder>);

#[derive(Clone, PartialEq)]
struct Seek {
    condition: RowCondition,
    from: u64,
    forwards: bool,
}

impl Pane {
    pub fn place(&mut self, area: Rect, title: impl Into<String>) -> &mut Self {
        (self.area, self.title) = (area, title.into());
        self
    }

    pub fn shown_area(&self) -> Rect {
        self.zoom.unwrap_or(self.area)
    }

    pub fn full_title(&self) -> String {
        self.subtitle.as_ref().map_or_else(|| self.title.clone(), |subtitle| format!("{} · {subtitle}", self.title))
    }

    /// Shows the table that `make` gives. It is called again only when `stamp` changes.
    pub fn show(
        &mut self,
        worker: &Worker,
        stamp: u64,
        make: impl FnOnce(&Arc<Progress>) -> Result<SharedTable> + Send + 'static,
    ) {
        (self.is_current, self.failure) = (false, None);
        let Some(source) = settled(self.source.get(worker, stamp, Work::of("working"), make), &mut self.failure) else {
            return;
        };
        self.adopt_headings(source.headings());
        let arrangement = (stamp, self.filters.clone(), self.order);
        if self.filters.is_empty() && self.order.is_none() {
            self.picks.clear();
        } else if !self.pick_rows(worker, &arrangement, source) {
            return;
        }
        // A filter or sort that failed has been dropped by now.
        let arrangement = (stamp, self.filters.clone(), self.order);
        let Some(table) = self.table() else { return };
        self.settle_cursor(worker, &arrangement, &table);
        let rows = self.top..table.row_count().min(self.top + self.height());
        let (row_count, wanted) = (table.row_count(), rows.clone());
        let fetched = self
            .window
            .get(worker, (arrangement, rows.clone()), Work::of("reading"), move |_| Ok(table.entries(wanted)?.into()));
        if let Some(entries) = settled(fetched, &mut self.failure) {
            let source_rows = rows.clone().map(|row| self.source_row(row)).collect();
            self.grid.fill(rows.start, row_count, entries, source_rows);
            self.is_current = true;
        }
    }

    /// Takes it off the screen, until it is placed and shown again.
    pub fn hide(&mut self) {
        (self.area, self.is_current) = (Rect::ZERO, false);
    }

    pub fn retry(&mut self) {
        self.source.retry_if_cancelled();
        self.window.retry_if_cancelled();
    }

    /// Forgets all that came from the data, and keeps the place.
    pub fn forget(&mut self) {
        self.source.clear();
        self.picks.clear();
        self.window.clear();
        self.grid.fill(0, 0, Arc::default(), Vec::new());
        (self.is_current, self.tracked) = (false, None);
    }

    /// The rows as they are filtered and sorted, once that is done.
    pub fn table(&self) -> Option<SharedTable> {
        match self.picks.value() {
            _ if !self.is_arranged() => self.source.value().cloned(),
            picks => picks.map(|picks| Arc::clone(&picks.shown) as SharedTable),
        }
    }

    pub fn is_arranged(&self) -> bool {
        !self.filters.is_empty() || self.order.is_some()
    }

    /// Whether a sort has kept only the top rows.
    pub fn is_cut(&self) -> bool {
        self.picks.value().is_some_and(|picks| picks.uncut.is_some())
    }

    /// All of the rows for an export, and the order that they have yet to be put in.
    pub fn whole_table(&self) -> Option<(SharedTable, Option<SortOrder>)> {
        let uncut = self.picks.value().and_then(|picks| picks.uncut.clone());
        uncut.map(|table| (table, self.order)).or_else(|| Some((self.table()?, None)))
    }

    pub fn is_ready(&self) -> bool {
        self.is_current
    }

    pub fn source_row_count(&self) -> u64 {
        self.source.value().map_or(0, |source| source.row_count())
    }

    pub fn height(&self) -> u64 {
        self.shown_area().height.saturating_sub(CHROME_ROWS).max(1).into()
    }

    pub fn selected_link(&self) -> Link {
        self.selected().map_or(Link::Nothing, |entry| entry.link)
    }

    pub fn selected_line(&self) -> Option<LineId> {
        if let Link::Line(line) = self.selected_link() { Some(line) } else { None }
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.grid.entries.get(self.cursor.checked_sub(self.grid.top)? as usize).filter(|_| self.is_current)
    }

    /// The selected row's index in the source.
    pub fn selected_row(&self) -> Option<u64> {
        (self.cursor < self.table()?.row_count()).then(|| self.source_row(self.cursor))
    }

    /// The row drawn on this line of the screen.
    pub fn row_at(&self, y: u16) -> Option<u64> {
        let offset = y.checked_sub(self.shown_area().y + CHROME_ROWS - 1)?;
        (usize::from(offset) < self.grid.entries.len()).then(|| self.grid.top + u64::from(offset))
    }

    pub fn move_to(&mut self, row: u64) {
        self.cursor = row.min(self.table().map_or(self.grid.row_count, |table| table.row_count()).saturating_sub(1));
        self.seeking = None;
    }

    /// Whenever `rows` of the source change, moves the cursor among them.
    pub fn track(&mut self, rows: Range<u64>) {
        if self.tracked.as_ref().is_none_or(|(known, _)| *known != rows) {
            self.tracked = Some((rows, true));
        }
    }

    /// Moves to a row of the source, dropping any filter or order that could hide it.
    pub fn jump_to(&mut self, row: u64) {
        (self.filters, self.order, self.cursor, self.seeking) = (Vec::new(), None, row, None);
        self.top = row.saturating_sub(self.height() / 2);
    }

    pub fn seek(&mut self, condition: RowCondition, from: u64, forwards: bool) {
        self.seeking = Some(Seek { condition, from, forwards });
    }

    /// Whether a search that has just ended found a row, or why a search, filter or sort has just failed.
    pub fn take_news(&mut self) -> Option<Result<bool>> {
        self.news.take()
    }

    /// Changes the filters or order, and starts again from the top.
    pub fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let selected = self.selected_row();
        change(self);
        self.cursor = selected.filter(|_| !self.is_arranged()).unwrap_or(0);
    }

    fn source_row(&self, row: u64) -> u64 {
        self.picks.value().and_then(|picks| picks.shown.rows.get(row as usize).copied()).unwrap_or(row)
    }

    fn adopt_headings(&mut self, headings: Vec<Heading>) {
        if headings != self.grid.headings {
            if !self.grid.headings.is_empty() {
                (self.filters, self.order) = (Vec::new(), None);
            }
            // Starting on the key brings it into view in a wide table.
            let first_with = |is_meant: fn(Role) -> bool| headings.iter().position(|heading| is_meant(heading.role));
            self.column = first_with(|role| role == Role::Key)
                .or(first_with(|role| !matches!(role, Role::Place | Role::Ordinal)))
                .unwrap_or(0);
            self.grid = Grid::new(headings);
        }
    }

    /// Whether the filtered and sorted rows are ready.
    fn pick_rows(&mut self, worker: &Worker, arrangement: &Arrangement, source: SharedTable) -> bool {
        let (conditions, order) =
            (self.filters.iter().map(|(_, condition)| condition.clone()).collect::<Vec<_>>(), self.order);
        let work = Work::on_rows(if conditions.is_empty() { "sorting" } else { "filtering" }, source.row_count());
        let pick = move |progress: &Arc<Progress>| {
            let filtered =
                (!conditions.is_empty()).then(|| table::filter(&*source, &conditions, progress)).transpose()?;
            let pick = |rows| Arc::new(Picked { base: Arc::clone(&source), rows });
            let filtered = filtered.map(pick);
            let Some(order) = order else {
                return Ok(Picks { shown: filtered.unwrap_or_else(|| pick(Vec::new())), uncut: None });
            };
            let unsorted = filtered.clone().map_or_else(|| Arc::clone(&source), |it| it as SharedTable);
            let mut rows = table::sort(&*unsorted, order, progress)?;
            filtered.iter().for_each(|it| rows.iter_mut().for_each(|row| *row = it.rows[*row as usize]));
            let is_cut = (rows.len() as u64) < unsorted.row_count();
            Ok(Picks { shown: pick(rows), uncut: is_cut.then_some(unsorted) })
        };
        let Some(has_failed) = self.picks.get(worker, arrangement.clone(), work, pick).map(Result::is_err) else {
            return false;
        };
        if has_failed {
            self.news = self.picks.take().and_then(Result::err).map(Err);
            (self.filters, self.order) = (Vec::new(), None);
        }
        true
    }

    fn settle_cursor(&mut self, worker: &Worker, arrangement: &Arrangement, table: &SharedTable) {
        if let Some((rows, true)) = self.tracked.clone() {
            let picked =
                |picks: &Picks| picks.shown.rows.iter().position(|row| rows.contains(row)).map(|row| row as u64);
            if !rows.contains(&self.source_row(self.cursor)) {
                self.cursor = self.picks.value().map_or(Some(rows.start), picked).unwrap_or(self.cursor);
            }
            self.tracked = Some((rows, false));
        }
        if let Some(seek) = self.seeking.clone() {
            let (table, key) = (Arc::clone(table), (arrangement.clone(), seek.clone()));
            let work = Work::on_rows("searching", table.row_count());
            let outcome = self.found.poll(worker, key, work, move |progress| {
                table::find(&*table, &seek.condition, seek.from, seek.forwards, progress)
            });
            if let Some(found) = outcome {
                (self.cursor, self.seeking) = (found.as_ref().ok().copied().flatten().unwrap_or(self.cursor), None);
                self.news = Some(found.map(|row| row.is_some()));
            }
        }
        let (count, height) = (table.row_count(), self.height());
        let margin = SCROLL_MARGIN.min((height - 1) / 2);
        self.cursor = self.cursor.min(count.saturating_sub(1));
        // The whole of a group is brought into view, if it fits.
        let last_wanted = if self.is_arranged() { 0 } else { self.group.end.min(self.cursor + height - margin) };
        let lowest_top = last_wanted.max(self.cursor + margin + 1).saturating_sub(height);
        self.top = self.top.max(lowest_top).min(self.cursor.saturating_sub(margin)).min(count.saturating_sub(height));
    }
}

/// The value, if it is ready. A failure is put into words.
fn settled<V: Clone>(outcome: Option<&Result<V>>, failure: &mut Option<String>) -> Option<V> {
    outcome?.as_ref().inspect_err(|error| *failure = Some(format!("{error:#}"))).ok().cloned()
}
