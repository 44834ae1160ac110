//! Tab 4: the reducer, value by value.

use ratatui::layout::{Constraint, Rect};

use super::context::{Context, Narrator};
use super::screen::Screen;
use super::script::ScriptScreen;
use super::tab::Tab;
use crate::trace::{Phase, Position, Printed, SharedTrace, views};
use crate::tui::keys::{Action, Hint};
use crate::tui::widgets::{Pane, Sentence, above_a_table, side_by_side};

pub const REDUCE_TAB: Tab = Tab::new("Reduce", |_| Box::new(ReduceScreen::default()))
    .of_phase(Phase::Reduce)
    .or_for_scripts(|_| Box::new(ScriptScreen::new(Phase::Reduce)));

/// Room for the rows of a key, which vary from key to key while the layout should not.
const ROWS_SHOWN: u64 = 4;
/// Kept free from the start, so that the panes do not move when the first verdict appears.
const ROOM_FOR_KEYS: u16 = 51;

#[derive(Default)]
struct ReduceScreen {
    values: Pane,
    keys: Pane,
    output: Pane,
    narrator: Narrator,
}

impl ReduceScreen {
    fn show_output(&mut self, cx: &Context, area: Rect) {
        let (pane, part) = (&mut self.output, cx.trace().timeline().printed_at(cx.position));
        let (title, if_empty) = match part {
            Printed::Parts => ("Each reducer's part".into(), "None."),
            Printed::Totals(_) if cx.reducers() > 1 => ("This reducer's totals so far".into(), "Nothing yet."),
            Printed::Totals(_) => ("Totals so far".into(), "Nothing yet."),
            Printed::RowsOfKey(None) => ("Rows written".into(), "Rows are written when a key ends."),
            Printed::RowsOfKey(Some(key)) => {
                (format!("Rows written for {}", cx.trace().key_text(key)), "It wrote no rows.")
            }
        };
        pane.place(area, title).if_empty = if_empty.into();
        cx.show(pane, (cx.reducers(), part.clone()), move |trace, progress| trace.join()?.printed(part, progress));
    }
}

impl Screen for ReduceScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.values, &self.keys, &self.output]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.values, &mut self.keys, &mut self.output]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let (shuffle, position, reducers) = (cx.trace().shuffle(), cx.position, cx.reducers());
        let reading = match position {
            Position::Reduce { rank, value } => Some((rank, value)),
            _ => shuffle.key_count().checked_sub(1).map(|rank| (rank, shuffle.value_count(rank))),
        };
        if let Some((rank, value)) = reading {
            let step = shuffle.reduce_step_of(rank, value);
            self.values.reached = Some(step);
            self.values.track(step..step + 1);
            self.keys.track(rank.into()..u64::from(rank) + 1);
        }
        let reducer = reading.map_or(0, |(rank, _)| shuffle.reducer_at(rank));
        let title = format!("Reducer {} of {reducers} reads", reducer + 1);
        self.values.if_empty = "No line has a key.".into();
        cx.show(self.values.place(area, title), reducers, |trace, _| Ok(views::reducer_input(trace)));

        // The keys matter most, so in a narrow window the values get what those leave.
        let [values, keys] = [&self.values, &self.keys].map(|pane| pane.grid.wanted_width());
        let left_width =
            values.saturating_add(4).max(area.width * 3 / 8).min(area.width.saturating_sub(keys.max(ROOM_FOR_KEYS)));
        let [left, right] =
            side_by_side(area, Constraint::Length(left_width.clamp(area.width * 9 / 25, area.width / 2)));
        let totals = cx.trace().outline().totals.map_or(ROWS_SHOWN, |totals| totals as u64);
        let rows = if position == Position::Merge { totals * u64::from(reducers) } else { totals };
        let [above, below] = above_a_table(right, rows, area.height / 2);
        self.values.area = left;
        cx.show(self.keys.place(above, "Keys"), (reducers, position), move |trace, _| Ok(trace.join()?.held(position)));
        self.show_output(cx, below);
        self.narrator.narrate(cx)
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        [Action::Step(true), Action::Step(false), Action::NextKey(true), Action::Play, Action::Follow]
            .map(Action::hint)
            .into()
    }

    fn position(&self, trace: &SharedTrace) -> Option<Position> {
        let row = self.focused().selected_row().filter(|_| !self.output.has_focus)?;
        if self.keys.has_focus {
            return Some(trace.timeline().end_of_key(row as u32));
        }
        let (rank, value) = trace.shuffle().reading_of_reduce_step(row);
        Some(Position::Reduce { rank, value })
    }
}
