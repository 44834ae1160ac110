//! Tab 2: each line beside the key and value that it emits.

use ratatui::layout::Rect;

use super::context::{Context, Narrator};
use super::screen::Screen;
use super::script::ScriptScreen;
use super::tab::Tab;
use crate::trace::{Phase, Position, SharedTrace, views};
use crate::tui::keys::{Action, Hint};
use crate::tui::widgets::{Pane, Sentence};

pub const MAP_TAB: Tab = Tab::new("Map", |_| Box::new(MapScreen::default()))
    .of_phase(Phase::Map)
    .or_for_scripts(|_| Box::new(ScriptScreen::new(Phase::Map)));

#[derive(Default)]
struct MapScreen {
    lines: Pane,
    narrator: Narrator,
}

impl Screen for MapScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.lines]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.lines]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let pane = self.lines.place(area, "The mapper reads a line, and emits a key and a value");
        if let Position::Map(line) = cx.position {
            let step = cx.trace().timeline().map_step_of(line);
            pane.reached = Some(step);
            pane.track(step..step + 1);
        }
        pane.if_empty = "There are no lines to map.".into();
        cx.show(pane, (), |trace, _| Ok(views::map_output(trace)));
        self.narrator.narrate(cx)
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        let usual = [Action::Step(true), Action::Step(false), Action::Play, Action::Follow].map(Action::hint);
        usual.into_iter().chain([Action::NextKey(true).labelled("skip ahead")]).collect()
    }

    fn position(&self, trace: &SharedTrace) -> Option<Position> {
        Some(Position::Map(trace.timeline().line_of_map_step(self.lines.selected_row()?)?))
    }

    fn counts_lines(&self) -> bool {
        true
    }
}
