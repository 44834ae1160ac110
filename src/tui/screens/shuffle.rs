//! Tab 3: map output sorted into key groups, each under its reducer.

use ratatui::layout::{Constraint, Rect};

use super::context::{Context, Narrator};
use super::screen::Screen;
use super::tab::Tab;
use crate::job::Aspect;
use crate::text::counted;
use crate::trace::{Phase, Position, SharedTrace, views};
use crate::tui::keys::{Action, Hint};
use crate::tui::widgets::{Pane, Sentence, above_a_table, side_by_side};

pub const SHUFFLE_TAB: Tab = Tab::new("Shuffle", |_| Box::new(ShuffleScreen::default())).of_phase(Phase::Shuffle);

#[derive(Default)]
struct ShuffleScreen {
    groups: Pane,
    loads: Pane,
    values: Pane,
    narrator: Narrator,
}

impl Screen for ShuffleScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.groups, &self.loads, &self.values]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.groups, &mut self.loads, &mut self.values]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let (shuffle, reducers) = (cx.trace().shuffle(), cx.reducers());
        let [left, right] = side_by_side(area, Constraint::Percentage(45));
        let [above, below] = above_a_table(right, reducers.into(), area.height * 2 / 3);
        if let Position::Shuffle(rank) = cx.position {
            let values = shuffle.values_before(rank)..shuffle.values_before(rank + 1);
            let (reducer, rank) = (u64::from(shuffle.reducer_at(rank)), u64::from(rank));
            (self.values.reached, self.values.group) = (Some(values.end - 1), values.clone());
            self.values.track(values);
            self.groups.reached = Some(rank);
            self.groups.track(rank..rank + 1);
            self.loads.track(reducer..reducer + 1);
        }

        let key_names = &cx.trace().outline().inputs[0].key_names;
        self.groups.caption =
            if key_names.is_empty() { String::new() } else { format!("key: {}", key_names.join(" + ")) };
        self.groups.if_empty =
            if reducers == 0 { "A map-only job has no shuffle." } else { "No line has a key." }.into();
        self.loads.caption = match shuffle.all_values() {
            all if all > 0 && reducers > 1 => format!("the busiest reads {}%", shuffle.busiest_load() * 100 / all),
            _ => String::new(),
        };
        cx.show(self.values.place(left, "Map output, sorted"), reducers, |trace, _| Ok(views::sorted_output(trace)));
        cx.show(self.groups.place(above, "Key groups"), reducers, |trace, _| Ok(views::key_groups(trace)));
        let title = counted(reducers, "reducer");
        cx.show(self.loads.place(below, title), reducers, |trace, _| Ok(views::reducer_loads(trace)));
        self.narrator.narrate(cx)
    }

    fn hints(&self, trace: &SharedTrace) -> Vec<Hint> {
        use Action::{ChooseKey, Follow, MoreReducers, Play, Step};
        let key = if trace.outline().only_groups() { Action::Amend(Aspect::Grouping) } else { ChooseKey };
        [Step(true), Step(false), MoreReducers(true), key, Follow, Play].map(Action::hint).into()
    }

    fn position(&self, trace: &SharedTrace) -> Option<Position> {
        let (shuffle, row) = (trace.shuffle(), self.focused().selected_row()?);
        Some(Position::Shuffle(if self.values.has_focus {
            shuffle.reading_of_value(row).0
        } else if self.loads.has_focus {
            shuffle.ranks_of((row as u32).min(shuffle.reducers - 1)).next()?
        } else {
            row as u32
        }))
    }
}
