//! A file for each screen. A screen places its panes and says which table each shows; it draws nothing.

mod detail;
mod input;
mod map;
mod pages;
mod problems;
mod query;
mod reduce;
mod result;
mod shuffle;

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use anyhow::Result;
use ratatui::layout::{Constraint, Layout, Rect};

pub use detail::Asked;
pub use query::{ANSWER, QUERIES, TABLES};
pub use result::{SUBJECTS, TOTALS};

use super::app::Stage;
use super::console::Console;
use super::jobs::{Jobs, Memo, Work};
use super::pane::Pane;
use super::prompt::Prompt;
use super::theme::Theme;
use super::widgets::Panel;
use crate::explore::table::{SharedTable, Tone};
use crate::explore::{Explanation, Exploration, Finding, LineId, Position, Standing, Timeline, narrate};
use crate::input::Progress;
use crate::job::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Input,
    Map,
    Shuffle,
    Reduce,
    Result,
    Problems,
    Query,
}

impl Tab {
    pub const ALL: [Self; 7] =
        [Self::Input, Self::Map, Self::Shuffle, Self::Reduce, Self::Result, Self::Problems, Self::Query];

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// The tab that shows a step.
    pub fn of(position: Position) -> Self {
        match position {
            Position::Input => Self::Input,
            Position::Map(_) => Self::Map,
            Position::Shuffle(_) => Self::Shuffle,
            Position::Reduce { .. } | Position::Merge => Self::Reduce,
            Position::Result => Self::Result,
        }
    }
}

pub enum Screen {
    Tab(Tab),
    /// Some keys, with their lines.
    Detail(Asked),
    /// One side's lines, across the whole width.
    Lines(Side),
    /// How often each value of a column occurs.
    Counts {
        table: SharedTable,
        column: usize,
    },
    Listing {
        title: String,
        table: SharedTable,
    },
}

impl Screen {
    /// Whether it still means something once the files have been read again.
    pub fn outlives_a_load(&self) -> bool {
        !matches!(self, Self::Counts { .. } | Self::Listing { .. })
    }
}

/// What a screen is made from.
pub struct Context<'a> {
    pub jobs: &'a Jobs,
    pub theme: &'a Theme,
    pub stage: &'a Stage,
    pub position: Position,
    pub standing: Standing,
    pub console: &'a Console,
    /// The query being typed.
    pub typing: Option<&'a Prompt>,
}

impl Context<'_> {
    fn timeline(&self) -> &Arc<Timeline> {
        &self.stage.timeline
    }

    fn exploration(&self) -> &Arc<Exploration> {
        &self.stage.timeline.exploration
    }

    /// Differs whenever the data or `depends_on` does.
    fn stamp(&self, depends_on: impl Hash) -> u64 {
        foldhash::quality::FixedState::default().hash_one((self.stage.generation, depends_on))
    }

    /// Has `pane` show a table, made anew when the data or `depends_on` changes.
    fn show(
        &self,
        pane: &mut Pane,
        depends_on: impl Hash,
        make: impl FnOnce(&Arc<Timeline>, &Arc<Progress>) -> Result<SharedTable> + Send + 'static,
    ) {
        let timeline = Arc::clone(self.timeline());
        pane.show(self.jobs, self.stamp(depends_on), move |progress| make(&timeline, progress));
    }
}

/// A screen, and the state of its panes.
pub struct View {
    pub screen: Screen,
    /// Those with no area are not in use.
    pub panes: [Pane; 4],
    pub focus: usize,
    pub panels: Vec<Panel>,
    pub sentence: (String, Tone),
    narration: Memo<u64, String>,
    findings: Memo<u64, Vec<Finding>>,
    explanation: Memo<u64, Arc<Explanation>>,
}

impl View {
    pub fn new(screen: Screen) -> Self {
        Self {
            screen,
            panes: Default::default(),
            focus: 0,
            panels: Vec::new(),
            sentence: Default::default(),
            narration: Memo::default(),
            findings: Memo::default(),
            explanation: Memo::default(),
        }
    }

    pub fn pane(&self) -> &Pane {
        &self.panes[self.focus]
    }

    pub fn pane_mut(&mut self) -> &mut Pane {
        &mut self.panes[self.focus]
    }

    pub fn forget(&mut self) {
        self.panes.iter_mut().for_each(Pane::forget);
    }

    /// Lets work that was cancelled start again.
    pub fn retry(&mut self) {
        self.panes.iter_mut().for_each(Pane::retry);
        self.narration.retry_if_cancelled();
        self.explanation.retry_if_cancelled();
    }

    pub fn arrange(&mut self, cx: &Context, area: Rect) {
        self.panels.clear();
        self.panes.iter_mut().for_each(Pane::hide);
        match &self.screen {
            Screen::Tab(Tab::Input) => input::arrange(self, cx, area),
            Screen::Tab(Tab::Map) => map::arrange(self, cx, area),
            Screen::Tab(Tab::Shuffle) => shuffle::arrange(self, cx, area),
            Screen::Tab(Tab::Reduce) => reduce::arrange(self, cx, area),
            Screen::Tab(Tab::Result) => result::arrange(self, cx, area),
            Screen::Tab(Tab::Problems) => problems::arrange(self, cx, area),
            Screen::Tab(Tab::Query) => query::arrange(self, cx, area),
            Screen::Detail(asked) => detail::arrange(&asked.clone(), self, cx, area),
            Screen::Lines(side) => input::arrange_one_side(*side, self, cx, area),
            Screen::Counts { table, column } => pages::arrange_counts(Arc::clone(table), *column, self, cx, area),
            Screen::Listing { title, table } => {
                pages::arrange_listing(title.clone(), Arc::clone(table), self, cx, area)
            }
        }
        self.keep_focus_in_view();
    }

    /// A pane can vanish from under the cursor. Only a query's answer is worth waiting on.
    fn keep_focus_in_view(&mut self) {
        if self.pane().area.is_empty()
            && !self.panes[0].area.is_empty()
            && !matches!(self.screen, Screen::Tab(Tab::Query))
        {
            self.focus = 0;
        }
    }

    /// The step that the selected row stands for, on a pane that drives the timeline.
    pub fn position(&self, timeline: &Timeline) -> Option<Position> {
        let row = self.pane().selected_row()?;
        match self.screen {
            Screen::Tab(Tab::Map) => Some(Position::Map(timeline.line_of_map_step(row))),
            Screen::Tab(Tab::Shuffle) => shuffle::position(timeline, self.focus, row),
            Screen::Tab(Tab::Reduce) => reduce::position(timeline, self.focus, row),
            _ => None,
        }
    }

    /// Makes the sentence that of the current step.
    fn narrate(&mut self, cx: &Context) {
        let position = cx.position;
        self.tell(cx, position, move |timeline| narrate(timeline, position));
    }

    /// Makes the sentence what `word` gives, worked out anew when the data or `depends_on` changes.
    fn tell(
        &mut self,
        cx: &Context,
        depends_on: impl Hash,
        word: impl FnOnce(&Timeline) -> Result<String> + Send + 'static,
    ) {
        let (timeline, stamp) = (Arc::clone(cx.timeline()), cx.stamp((depends_on, cx.timeline().reducers)));
        match self.narration.get(cx.jobs, stamp, Work("reading", None), move |_| word(&timeline)) {
            Some(Ok(sentence)) => self.sentence = (sentence.clone(), Tone::Plain),
            Some(Err(error)) => self.sentence = (format!("{error:#}"), Tone::Error),
            None => {}
        }
    }

    /// The problems of a line, once they are known.
    fn findings(&mut self, cx: &Context, line: LineId) -> &[Finding] {
        let exploration = Arc::clone(cx.exploration());
        self.findings.get(cx.jobs, cx.stamp(line), Work("reading", None), move |_| exploration.problems.of_line(line));
        self.findings.value().map_or(&[], Vec::as_slice)
    }
}

fn side_by_side(area: Rect, left: Constraint) -> [Rect; 2] {
    Layout::horizontal([left, Constraint::Fill(1)]).areas(area)
}

/// The lower part is as tall as a table of `rows` needs, up to `most`.
fn above_a_table(area: Rect, rows: u64, most: u16) -> [Rect; 2] {
    let height = (rows.clamp(1, 1000) as u16 + 3).min(most);
    Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area)
}
