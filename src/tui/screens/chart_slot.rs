//! The chart above a pane, if its table is one of totals over time.

use std::hash::Hash;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::context::Context;
use super::screen::Painter;
use crate::table::SharedTable;
use crate::trace::SharedTrace;
use crate::tui::widgets::{Chart, Pane};
use crate::tui::worker::{Memo, Work};

#[derive(Default)]
pub struct ChartSlot {
    next: Memo<u64, Option<Arc<Chart>>>,
    /// The last chart stays until the next is ready, so that the panes do not jump.
    shown: Option<Arc<Chart>>,
    area: Rect,
}

impl ChartSlot {
    /// Takes the top of `area` if there is a chart, and returns the rest.
    pub fn arrange(
        &mut self,
        cx: &Context,
        area: Rect,
        depends_on: impl Hash,
        table: impl FnOnce(&SharedTrace) -> SharedTable + Send + 'static,
    ) -> Rect {
        let chart = move |trace: &SharedTrace| Ok(Chart::of(&*table(trace))?.map(Arc::new));
        if let Some(outcome) = cx.fetch(&mut self.next, Work::of("drawing"), depends_on, chart) {
            self.shown = outcome.as_ref().ok().cloned().flatten();
        }
        let [own, rest] = if self.shown.is_some() { Chart::split(area) } else { [Rect::ZERO, area] };
        self.area = own;
        rest
    }

    pub fn hide(&mut self) {
        self.area = Rect::ZERO;
    }

    pub fn draw(&self, pane: &Pane, painter: &mut Painter) {
        if let Some(chart) = self.shown.as_ref().filter(|_| !self.area.is_empty()) {
            chart.draw(painter.theme, pane.selected_row(), self.area, painter.frame.buffer_mut());
        }
    }
}
