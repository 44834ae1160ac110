//! Text in a frame, and text broken into lines.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

use crate::text::{escape_controls, fit};
use crate::tui::theme::Theme;

/// Text in a frame, beside the tables.
#[derive(Clone, Default)]
pub struct Panel {
    pub area: Rect,
    pub title: String,
    pub lines: Vec<Line<'static>>,
    pub is_focused: bool,
    /// Where the terminal's cursor is among the lines, while they are being typed.
    pub cursor: Option<(u16, u16)>,
}

impl Panel {
    /// A panel of one paragraph.
    pub fn saying(area: Rect, title: impl Into<String>, text: &str, style: Style) -> Self {
        Self { area, title: title.into(), lines: wrapped(text, area.width.saturating_sub(4), style), ..Self::default() }
    }

    pub fn draw(&self, theme: &Theme, frame: &mut Frame) {
        let block = framed(theme, &self.title, self.area, self.is_focused).padding(Padding::horizontal(1));
        let inner = block.inner(self.area);
        frame.render_widget(Paragraph::new(self.lines.clone()).block(block), self.area);
        if let Some((x, y)) = self.cursor {
            frame.set_cursor_position((inner.x + x, inner.y + y));
        }
    }
}

/// The focused frame differs in weight as well as in colour.
pub fn framed(theme: &Theme, title: &str, area: Rect, is_focused: bool) -> Block<'static> {
    let title = format!(" {} ", fit(&escape_controls(title), usize::from(area.width.saturating_sub(4))));
    let (border, title_style) =
        if is_focused { (theme.accent, theme.accent.bold()) } else { (theme.faint, Style::reset()) };
    Block::bordered().border_type(BorderType::Rounded).border_style(border).title(Span::styled(title, title_style))
}

/// Users' text, made harmless and broken into lines.
pub fn wrapped(text: &str, columns: u16, style: Style) -> Vec<Line<'static>> {
    let options =
        textwrap::Options::new(usize::from(columns).max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_controls(text), options)
        .into_iter()
        .map(|line| Line::styled(line.into_owned(), style))
        .collect()
}
