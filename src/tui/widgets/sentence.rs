//! The sentence under the screen.

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::panel::wrapped;
use crate::table::Tone;
use crate::text::fit;
use crate::tui::theme::Theme;
use crate::tui::worker::Cancelled;

#[derive(Clone, Default)]
pub struct Sentence {
    pub text: String,
    pub tone: Tone,
}

impl Sentence {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), tone: Tone::Plain }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        Self { text: format!("{error:#}"), tone: if error.is::<Cancelled>() { Tone::Warning } else { Tone::Error } }
    }

    pub fn draw(&self, theme: &Theme, area: Rect, frame: &mut Frame) {
        let (area, style) = (area.inner(Margin::new(1, 0)), theme.tone(self.tone));
        let mut lines: Vec<Line> = self.text.lines().flat_map(|line| wrapped(line, area.width, style)).collect();
        if lines.len() > usize::from(area.height) {
            lines.truncate(area.height.into());
            if let Some(last) = lines.last_mut() {
                *last = Line::styled(fit(&format!("{last} …"), area.width.into()).into_owned(), last.style);
            }
        }
        frame.render_widget(Paragraph::new(lines), area);
    }
}
