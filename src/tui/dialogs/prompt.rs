//! A question in the footer. It takes every key until Esc or Enter.

use std::path::PathBuf;

use anyhow::Result;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use tui_input::Input;

use crate::input::LineId;
use crate::job::Aspect;
use crate::text::{escape_controls, fit};
use crate::tui::theme::Theme;
use crate::tui::widgets::{insert_pasted, typed_lines, with_line_feeds};

pub struct Prompt {
    pub purpose: Purpose,
    pub label: String,
    /// Shown while nothing is typed.
    pub example: String,
    pub input: Input,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Find,
    Filter,
    GoTo,
    Why,
    Key,
    Amendment(Aspect),
    Export,
    Prediction,
    /// A question that `y` answers.
    Overwrite(PathBuf),
    EditHugeFile(LineId),
}

impl Prompt {
    pub fn new(purpose: Purpose, label: impl Into<String>, example: impl Into<String>) -> Self {
        Self { purpose, label: label.into(), example: example.into(), input: Input::default() }
    }

    pub fn holding(self, text: impl Into<String>) -> Self {
        Self { input: Input::new(text.into()), ..self }
    }

    /// The box is one line, so line breaks become spaces.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        insert_pasted(&mut self.input, &with_line_feeds(text).replace(char::is_control, " "))
    }

    pub fn draw(&self, theme: &Theme, area: Rect, frame: &mut Frame) {
        let label = Span::styled(
            format!(" {} ", fit(&escape_controls(&self.label), usize::from(area.width) - 8)),
            theme.accent.bold(),
        );
        let typed = Rect { x: area.x + label.width() as u16, width: area.width - label.width() as u16, ..area };
        let (lines, (x, row)) = typed_lines(&self.input, typed.width);
        let text = match self.input.value() {
            "" => Span::styled(escape_controls(&self.example).into_owned(), theme.faint),
            _ => Span::raw(lines[usize::from(row)].clone()),
        };
        frame.render_widget(Line::from(vec![label, text]), area);
        frame.set_cursor_position((typed.x + x, area.y));
    }

    pub fn is_question(&self) -> bool {
        matches!(self.purpose, Purpose::Overwrite(_) | Purpose::EditHugeFile(_))
    }
}
