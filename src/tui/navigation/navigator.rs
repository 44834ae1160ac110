//! The screens, and the position on the timeline that they show.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use crate::input::LineId;
use crate::trace::{Phase, Position, SharedTrace};
use crate::tui::history::History;
use crate::tui::launch::ScreenCommand;
use crate::tui::screens::{Context, Screen, TABS};
use crate::tui::widgets::{Pane, Sentence};

const PLAY_INTERVAL: Duration = Duration::from_millis(1200);

pub struct Navigator {
    pub position: Position,
    /// Where the timeline was when each phase was left.
    last_positions: HashMap<Phase, Position>,
    /// A step to go to once everything is loaded.
    pub goal: Option<u64>,
    /// The first wrong step of a recording is gone to once it is known.
    pub seeks_wrong_step: bool,
    /// While playing, when the next step is due.
    pub next_step: Option<Instant>,
    /// An index into [`TABS`], and a screen for each.
    pub tab: usize,
    tabs: Vec<Box<dyn Screen>>,
    /// Those for a join while scripts are on show, and the reverse.
    other_tabs: Vec<Box<dyn Screen>>,
    shows_scripts: bool,
    /// Opened from the tab, the newest last.
    pages: Vec<Box<dyn Screen>>,
    /// The focused pane fills the screen.
    pub is_zoomed: bool,
    /// What the screen last said.
    pub sentence: Sentence,
    /// The user has acted since the screen was last arranged.
    pub has_acted: bool,
}

impl Navigator {
    pub fn new(history: &History) -> Self {
        let (last_positions, goal, next_step, pages, sentence, has_acted, seeks_wrong_step, shows_scripts) =
            Default::default();
        let tabs = TABS.iter().map(|tab| (tab.open)(history)).collect();
        let other_tabs = TABS.iter().map_while(|tab| Some(tab.open_for_scripts?(history))).collect();
        let (position, tab) = (Position::Input, 0);
        Self {
            position,
            last_positions,
            goal,
            seeks_wrong_step,
            next_step,
            tab,
            tabs,
            other_tabs,
            shows_scripts,
            pages,
            is_zoomed: false,
            sentence,
            has_acted,
        }
    }

    /// Scripts have screens of their own, and only the tabs of the timeline.
    pub fn choose_tabs(&mut self, for_scripts: bool) {
        if std::mem::replace(&mut self.shows_scripts, for_scripts) != for_scripts {
            std::mem::swap(&mut self.tabs, &mut self.other_tabs);
            self.go_to(Position::Input);
            self.last_positions.clear();
        }
    }

    pub fn tab_count(&self) -> usize {
        self.tabs.len()
    }

    pub fn screen(&self) -> &dyn Screen {
        &**self.pages.last().unwrap_or(&self.tabs[self.tab])
    }

    pub fn screen_mut(&mut self) -> &mut dyn Screen {
        &mut **self.pages.last_mut().unwrap_or(&mut self.tabs[self.tab])
    }

    pub fn zoomed_pane(&self) -> Option<&Pane> {
        Some(self.screen().focused()).filter(|pane| pane.zoom.is_some() && !pane.area.is_empty())
    }

    /// Whether the screen shows the step that the timeline is at.
    pub fn shows_position(&self) -> bool {
        self.pages.is_empty() && TABS[self.tab].phase == Some(self.position.phase())
    }

    pub fn command(&self, trace: &SharedTrace) -> ScreenCommand {
        let own = self.screen().command().or_else(|| self.tabs[self.tab].command());
        own.unwrap_or(ScreenCommand::Explore { step: trace.timeline().step_of(self.position) })
    }

    pub fn arrange(&mut self, cx: &Context, area: Rect) {
        let (is_zoomed, screen) = (self.is_zoomed, self.screen_mut());
        screen.panes_mut().into_iter().for_each(|pane| pane.zoom = None);
        screen.panes_mut().into_iter().for_each(Pane::hide);
        screen.focused_mut().zoom = (is_zoomed && screen.typing_footer().is_none()).then_some(area);
        let sentence = screen.arrange(cx, area);
        // A pane can vanish from under the cursor.
        if screen.focused().area.is_empty() && !screen.focused().is_awaited && !screen.panes()[0].area.is_empty() {
            screen.focus_nth(0);
        }
        (self.sentence, self.has_acted) = (sentence, false);
    }

    /// Moves the timeline, and shows the tab of that step.
    pub fn go_to(&mut self, position: Position) {
        self.last_positions.insert(self.position.phase(), self.position);
        (self.position, self.tab) = (position, tab_of(position.phase()));
        self.pages.clear();
    }

    /// Goes to a position, and selects there whatever `line` is or has become.
    pub fn show_line_at(&mut self, position: Position, line: LineId, trace: &SharedTrace) {
        self.go_to(position);
        self.screen_mut().select_line(line, trace);
    }

    /// A tab of the timeline opens where it was left.
    pub fn show_tab(&mut self, tab: usize, trace: &SharedTrace) {
        if let Some(phase) = TABS[tab].phase.filter(|phase| *phase != self.position.phase()) {
            self.go_to(self.last_positions.get(&phase).copied().unwrap_or(trace.timeline().start_of(phase)));
        }
        self.tab = tab;
        self.pages.clear();
    }

    /// Shows the result from its top, as a job that has been changed gives it.
    pub fn show_new_result(&mut self) {
        self.go_to(Position::Result);
        self.is_zoomed = false;
        self.screen_mut().go_back(true);
        self.screen_mut().focused_mut().jump_to(0);
    }

    /// Goes to the shuffle, unless the tab shows the reducers already.
    pub fn show_reducers(&mut self, trace: &SharedTrace) {
        if !matches!(TABS[self.tab].phase, Some(Phase::Shuffle | Phase::Reduce)) {
            self.show_tab(tab_of(Phase::Shuffle), trace);
        }
    }

    pub fn open_page(&mut self, page: impl Screen + 'static) {
        self.pages.push(Box::new(page));
    }

    pub fn press_own_key(&mut self, number: usize) {
        self.pages.clear();
        self.screen_mut().press_own_key(number);
    }

    /// Undoes the last thing that narrowed the view. Returns whether there was a filter, sort or page to undo.
    pub fn go_back(&mut self) -> bool {
        if self.screen().can_undo() {
            self.screen_mut().focused_mut().rearrange(|pane| {
                if pane.order.take().is_none() {
                    pane.filters.pop();
                }
            });
        } else if !std::mem::take(&mut self.is_zoomed) && self.pages.pop().is_none() {
            self.tabs.iter_mut().enumerate().for_each(|(index, screen)| screen.go_back(index == self.tab));
            return false;
        }
        true
    }

    /// Brings the timeline to the selected row, if the pane drives it.
    pub fn follow_cursor(&mut self, trace: &SharedTrace) {
        self.position = self.screen().position(trace).unwrap_or(self.position);
    }

    pub fn start_playing(&mut self) {
        if self.position == Position::Result {
            self.go_to(Position::Input);
        }
        self.next_step = Some(Instant::now());
    }

    /// Takes the next step, if one is due.
    pub fn play(&mut self, trace: &SharedTrace) {
        if self.next_step.is_some_and(|due| due <= Instant::now()) {
            self.go_to(trace.timeline().stepped(self.position, 1));
            self.next_step = (self.position != Position::Result).then(|| Instant::now() + PLAY_INTERVAL);
        }
    }

    /// Keeps the place when one trace replaces another, and closes the pages that hold a table of the old one.
    pub fn move_onto(&mut self, new: &SharedTrace, old: &SharedTrace) {
        self.pages.retain(|page| page.outlives_its_trace());
        for position in self.last_positions.values_mut().chain([&mut self.position]) {
            *position = new.position_like(&**old, *position);
        }
    }

    /// Drops all that came from the data before `trace` was loaded.
    pub fn after_load(&mut self, trace: &SharedTrace) {
        self.tabs.iter_mut().chain(&mut self.pages).flat_map(|screen| screen.panes_mut()).for_each(Pane::forget);
        let goal = self.goal.take_if(|_| !trace.outline().is_partial);
        // Leaving a text box would turn the rest of what is typed into commands.
        if let Some(step) = goal.filter(|_| self.screen().typing_footer().is_none()) {
            self.go_to(trace.timeline().position_at(step));
        }
    }

    /// Puts every tab's cursors, filters and focus back as they began.
    pub fn start_afresh(&mut self) {
        self.last_positions.clear();
        for screen in &mut self.tabs {
            screen.go_back(false);
            screen.panes_mut().into_iter().for_each(|pane| *pane = Pane::default());
        }
    }
}

fn tab_of(phase: Phase) -> usize {
    TABS.iter().position(|tab| tab.phase == Some(phase)).expect("every phase has a tab")
}
