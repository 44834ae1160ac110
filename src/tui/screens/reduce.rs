//! Tab 4: the reducer, value by value.

use std::sync::Arc;

use ratatui::layout::{Constraint, Rect};

use super::{Context, View, above_a_table, side_by_side};
use crate::explore::{Position, RunningTotals, Timeline, views};
use crate::tui::pane::Pane;

const VALUES: usize = 0;
const KEYS: usize = 1;
const OUTPUT: usize = 2;

/// Room for the rows of a key, which vary from key to key while the layout should not.
const ROWS_SHOWN: u64 = 4;
/// Kept free from the start, so that the panes do not move when the first verdict appears.
const ROOM_FOR_KEYS: u16 = 51;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let (timeline, position, reducers) = (cx.timeline(), cx.position, cx.timeline().reducers);
    let reading = match position {
        Position::Reduce { rank, value } => Some((rank, value)),
        _ => timeline.key_count().checked_sub(1).map(|rank| (rank, timeline.value_count(rank))),
    };
    if let Some((rank, value)) = reading {
        let step = timeline.reduce_step_of(rank, value);
        view.panes[VALUES].reached = Some(step);
        view.panes[VALUES].track(step..step + 1);
        view.panes[KEYS].track(rank.into()..u64::from(rank) + 1);
    }
    let reducer = reading.map_or(0, |(rank, _)| timeline.reducer_at(rank));
    let title = format!("Reducer {} of {reducers} reads", reducer + 1);
    view.panes[VALUES].if_empty = "No line has a key.".into();
    cx.show(view.panes[VALUES].place(area, title), reducers, |timeline, _| Ok(views::reducer_input(timeline)));

    // The keys matter most, so in a narrow window the values get what those leave.
    let [values, keys] = [VALUES, KEYS].map(|pane| view.panes[pane].grid.wanted_width());
    let left_width =
        values.saturating_add(4).max(area.width * 3 / 8).min(area.width.saturating_sub(keys.max(ROOM_FOR_KEYS)));
    let [left, right] = side_by_side(area, Constraint::Length(left_width.clamp(area.width * 9 / 25, area.width / 2)));
    let totals = if timeline.plan().job.has_totals() { cx.exploration().results.len() as u64 } else { ROWS_SHOWN };
    let rows = if position == Position::Merge { totals * u64::from(reducers) } else { totals };
    let [above, below] = above_a_table(right, rows, area.height / 2);
    view.panes[VALUES].area = left;
    cx.show(view.panes[KEYS].place(above, "Keys"), (reducers, position), move |timeline, _| {
        Ok(views::key_flags(timeline, position))
    });
    show_output(&mut view.panes[OUTPUT], cx, below);
    view.narrate(cx);
}

fn show_output(pane: &mut Pane, cx: &Context, area: Rect) {
    let (timeline, reducers) = (cx.timeline(), cx.timeline().reducers);
    let ended = RunningTotals::ended_keys(timeline, cx.position);
    if cx.position == Position::Merge {
        cx.show(pane.place(area, "Each reducer's part"), (reducers, "parts"), |timeline, progress| {
            views::parts(timeline, progress)
        });
    } else if timeline.plan().job.has_totals() {
        let running = Arc::clone(&cx.stage.running);
        pane.if_empty = "Nothing yet.".into();
        pane.place(area, if reducers > 1 { "This reducer's totals so far" } else { "Totals so far" });
        cx.show(pane, (reducers, &ended.clone()), move |timeline, progress| {
            Ok(views::running_totals(&timeline.exploration, running.of(ended, progress)?))
        });
    } else {
        let key = ended.last().map(|rank| timeline.key_at(rank));
        pane.if_empty = if key.is_some() { "It wrote no rows." } else { "Rows are written when a key ends." }.into();
        pane.place(
            area,
            key.map_or("Rows written".into(), |key| format!("Rows written for {}", timeline.index().key_text(key))),
        );
        cx.show(pane, (key, "rows"), move |timeline, _| Ok(views::rows_of_key(&timeline.exploration.index, key)));
    }
}

pub fn position(timeline: &Timeline, pane: usize, row: u64) -> Option<Position> {
    match pane {
        VALUES => Some(timeline.reading_of_reduce_step(row)).map(|(rank, value)| Position::Reduce { rank, value }),
        KEYS => Some(timeline.end_of_key(row as u32)),
        _ => None,
    }
}
