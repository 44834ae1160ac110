//! Tab 3: map output sorted into key groups, each under its reducer.

use ratatui::layout::{Constraint, Rect};

use super::{Context, View, above_a_table, side_by_side};
use crate::explore::{Position, Timeline, views};
use crate::text::counted;

const GROUPS: usize = 0;
const LOADS: usize = 1;
const VALUES: usize = 2;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let (timeline, reducers) = (cx.timeline(), cx.timeline().reducers);
    let [left, right] = side_by_side(area, Constraint::Percentage(45));
    let [above, below] = above_a_table(right, reducers.into(), area.height * 2 / 3);
    if let Position::Shuffle(rank) = cx.position {
        let (values, reducer) =
            (timeline.values_before(rank)..timeline.values_before(rank + 1), u64::from(timeline.reducer_at(rank)));
        view.panes[VALUES].reached = Some(values.end - 1);
        view.panes[VALUES].group = values.clone();
        view.panes[VALUES].track(values);
        view.panes[GROUPS].reached = Some(rank.into());
        view.panes[GROUPS].track(rank.into()..u64::from(rank) + 1);
        view.panes[LOADS].track(reducer..reducer + 1);
    }

    view.panes[GROUPS].caption = format!("key: {}", timeline.plan().key_names(crate::job::Side::Left).join(" + "));
    view.panes[GROUPS].if_empty = "No line has a key.".into();
    view.panes[LOADS].caption = skew(timeline);
    cx.show(view.panes[VALUES].place(left, "Map output, sorted"), reducers, |timeline, _| {
        Ok(views::sorted_output(timeline))
    });
    cx.show(view.panes[GROUPS].place(above, "Key groups"), reducers, |timeline, _| Ok(views::key_groups(timeline)));
    cx.show(view.panes[LOADS].place(below, counted(reducers, "reducer")), reducers, |timeline, _| {
        Ok(views::reducer_loads(timeline))
    });
    view.narrate(cx);
}

fn skew(timeline: &Timeline) -> String {
    let busiest = (0..timeline.reducers).map(|reducer| timeline.load(reducer)).max().unwrap_or(0);
    match timeline.values_before(timeline.key_count()) {
        values if values > 0 && timeline.reducers > 1 => format!("the busiest reads {}%", busiest * 100 / values),
        _ => String::new(),
    }
}

pub fn position(timeline: &Timeline, pane: usize, row: u64) -> Option<Position> {
    let rank = match pane {
        GROUPS => row as u32,
        VALUES => timeline.reading_of_value(row).0,
        _ => timeline.ranks_of((row as u32).min(timeline.reducers - 1)).next()?,
    };
    Some(Position::Shuffle(rank))
}
