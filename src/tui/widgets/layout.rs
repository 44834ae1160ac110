//! Dividing the window.

use ratatui::layout::{Constraint, Layout, Rect};

/// The parts of the screen.
#[derive(Clone, Copy, Default)]
pub struct Areas {
    pub title: Rect,
    pub tabs: Rect,
    pub body: Rect,
    pub sentence: Rect,
    pub timeline: Rect,
    pub footer: Rect,
    pub whole: Rect,
}

impl Areas {
    pub fn new(whole: Rect, sentence_rows: u16) -> Self {
        let [one, body, sentence] = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(sentence_rows)];
        let [title, tabs, body, sentence, timeline, footer] =
            Layout::vertical([one, one, body, sentence, one, one]).areas(whole);
        Self { title, tabs, body, sentence, timeline, footer, whole }
    }
}

pub fn side_by_side(area: Rect, left: Constraint) -> [Rect; 2] {
    Layout::horizontal([left, Constraint::Fill(1)]).areas(area)
}

/// The lower part is as tall as a table of `rows` needs, up to `most`.
pub fn above_a_table(area: Rect, rows: u64, most: u16) -> [Rect; 2] {
    let height = (rows.clamp(1, 1000) as u16 + 3).min(most);
    Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area)
}
