//! What every tab and page does. Only the first four methods are required.

use anyhow::Result;
use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::context::Context;
use crate::input::LineId;
use crate::table::{Link, RowCondition, SharedTable, Tone};
use crate::trace::{Position, SharedTrace};
use crate::tui::keys::Hint;
use crate::tui::launch::ScreenCommand;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Footer, Pane, Sentence, draw_pane};

pub trait Screen {
    /// The first has the focus until another is given it.
    fn panes(&self) -> Vec<&Pane>;

    fn panes_mut(&mut self) -> Vec<&mut Pane>;

    /// Places the panes that are on show, and says which table each has. Returns the sentence to go under them.
    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence;

    /// What the footer offers, the most useful first.
    fn hints(&self, trace: &SharedTrace) -> Vec<Hint>;

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
    }

    /// Enter, on a row of the focused pane.
    fn open_row(&mut self, _trace: &SharedTrace) -> Opened {
        Opened::from(self.focused().selected_link())
    }

    /// One of the tab's own keys, by the number in its [`Action::Own`](crate::tui::keys::Action::Own).
    fn press_own_key(&mut self, _number: usize) {}

    /// Esc, with no filter or page left to undo. Every tab is told, whether it is shown or not.
    fn go_back(&mut self, _is_shown: bool) {}

    /// The step that the selected row stands for, on a pane that drives the timeline.
    fn position(&self, _trace: &SharedTrace) -> Option<Position> {
        None
    }

    /// The line that the selection stands for.
    fn selected_line(&self) -> Option<LineId> {
        self.focused().selected_line()
    }

    /// The key that the selection stands for.
    fn selected_key(&self, trace: &SharedTrace) -> Option<u32> {
        trace.key_of(self.selected_line()?)
    }

    /// Selects whatever a line is, or has become, on this screen.
    fn select_line(&mut self, _line: LineId, _trace: &SharedTrace) {}

    /// Selects a row of the result.
    fn select_row(&mut self, _row: u64) {}

    /// Whether a bare number at the `:` prompt is a line, rather than a step.
    fn counts_lines(&self) -> bool {
        false
    }

    /// The command that prints this screen, if it is not the explorer itself at this step.
    fn command(&self) -> Option<ScreenCommand> {
        None
    }

    /// Whether that command prints the rows of the focused pane, before any filter or sort.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Whether it still means something once the files have been read again, or the reducers have changed.
    fn outlives_its_trace(&self) -> bool {
        true
    }

    /// Whether Esc would undo a filter or sort, and not leave the screen.
    fn can_undo(&self) -> bool {
        self.focused().is_arranged()
    }

    /// The footer while a text box on the screen has the keys. They then go to the next two methods.
    fn typing_footer(&self) -> Option<Footer> {
        None
    }

    fn type_key(&mut self, _key: KeyEvent) {}

    fn paste(&mut self, _text: &str) -> Result<()> {
        Ok(())
    }

    fn focused(&self) -> &Pane {
        let panes = self.panes();
        panes[focus_among(&panes)]
    }

    fn focused_mut(&mut self) -> &mut Pane {
        let index = focus_among(&self.panes());
        self.panes_mut().swap_remove(index)
    }

    /// Moves the focus to the nth of [`Self::panes`].
    fn focus_nth(&mut self, nth: usize) {
        self.panes_mut().into_iter().enumerate().for_each(|(index, pane)| pane.has_focus = index == nth);
    }

    /// Moves the focus to one of the screen's own panes, and returns it.
    fn focus(&mut self, pick: impl FnOnce(&mut Self) -> &mut Pane) -> &mut Pane
    where
        Self: Sized,
    {
        self.panes_mut().into_iter().for_each(|pane| pane.has_focus = false);
        let pane = pick(self);
        pane.has_focus = true;
        pane
    }
}

pub fn focus_among(panes: &[&Pane]) -> usize {
    panes.iter().position(|pane| pane.has_focus).unwrap_or(0)
}

pub struct Painter<'a, 'f> {
    pub theme: &'a Theme,
    pub frame: &'a mut Frame<'f>,
    /// What the rows that belong to the followed line stand for.
    pub followed: &'a [Link],
}

impl Painter<'_, '_> {
    pub fn panes(&mut self, panes: &[&Pane], shows_focus: bool) {
        for (index, pane) in panes.iter().enumerate().filter(|(_, pane)| !pane.area.is_empty()) {
            draw_pane(
                self.theme,
                pane,
                shows_focus && index == focus_among(panes),
                self.followed,
                self.frame.buffer_mut(),
            );
        }
    }
}

/// What opening a row leads to.
pub enum Opened {
    /// The screen has dealt with it.
    Nothing,
    /// Every cell of the row, whole.
    Record,
    /// A title, and paragraphs.
    Text(String, Vec<(String, Tone)>),
    /// This row of the result of the job before, in a chain.
    EarlierOutput(u64),
    /// The line, among its neighbours.
    Line(LineId),
    /// The row's keys, with their lines.
    Keys,
    /// The rows of a table that meet a condition, which is also given as it would be typed.
    Rows(SharedTable, (String, RowCondition)),
}

impl From<Link> for Opened {
    fn from(link: Link) -> Self {
        match link {
            Link::Nothing => Self::Record,
            Link::Line(line) => Self::Line(line),
            Link::Key(_) | Link::Subject(_) => Self::Keys,
        }
    }
}
