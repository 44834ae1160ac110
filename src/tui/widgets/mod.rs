//! Drawing. It reads state and changes none.

mod chrome;
mod grid;
mod overlay;
mod table;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

pub use grid::Grid;
pub use overlay::text_area;

use super::App;
use super::theme::Theme;
use crate::text::{fit, tame, width};

/// Below this, only a plea for room is drawn.
const SMALLEST: (u16, u16) = (30, 12);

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

pub fn draw(app: &App, frame: &mut Frame) {
    let area = frame.area();
    // The window has changed since it was measured, and a resize event is on its way.
    if area != app.areas.whole {
        return;
    }
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        frame.render_widget(
            Paragraph::new(wrapped("joinscope needs a larger window. q quits.", area.width, Style::new())),
            area,
        );
        return;
    }
    chrome::draw(app, frame);
    if app.stage.is_some() {
        let view = app.view();
        let has_keys = app.prompt.is_none() || view.panels.iter().all(|panel| !panel.is_focused);
        for (index, pane) in view.panes.iter().enumerate().filter(|(_, pane)| !pane.area.is_empty()) {
            table::draw(app, pane, has_keys && index == view.focus, frame.buffer_mut());
        }
        view.panels.iter().for_each(|panel| draw_panel(&app.theme, panel, frame));
    }
    if let Some(overlay) = &app.overlay {
        overlay::draw(app, overlay, frame);
    }
    app.theme.finish(frame.buffer_mut());
}

pub fn draw_panel(theme: &Theme, panel: &Panel, frame: &mut Frame) {
    let block = framed(theme, &panel.title, panel.area, panel.is_focused).padding(Padding::horizontal(1));
    let inner = block.inner(panel.area);
    frame.render_widget(Paragraph::new(panel.lines.clone()).block(block), panel.area);
    if let Some((x, y)) = panel.cursor {
        frame.set_cursor_position((inner.x + x, inner.y + y));
    }
}

/// The focused frame differs in weight as well as in colour.
fn framed(theme: &Theme, title: &str, area: Rect, is_focused: bool) -> Block<'static> {
    let title = format!(" {} ", fit(&tame(title), usize::from(area.width.saturating_sub(4))));
    let (border, title_style) =
        if is_focused { (theme.accent, theme.accent.bold()) } else { (theme.faint, Style::reset()) };
    Block::bordered().border_type(BorderType::Rounded).border_style(border).title(Span::styled(title, title_style))
}

/// Users' text, made harmless and broken into lines.
pub fn wrapped(text: &str, columns: u16, style: Style) -> Vec<Line<'static>> {
    let options =
        textwrap::Options::new(usize::from(columns).max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&tame(text), options).into_iter().map(|line| Line::styled(line.into_owned(), style)).collect()
}

/// Text being typed, broken at its line breaks and wherever a line is full; and the column and line of the cursor.
pub fn typed_lines(input: &tui_input::Input, columns: u16) -> (Vec<String>, (u16, u16)) {
    let (mut lines, mut cursor) = (vec![String::new()], (0, 0));
    for (index, c) in input.value().chars().chain([' ']).enumerate() {
        let shown = tame(c.encode_utf8(&mut [0; 4])).into_owned();
        if lines.last().is_some_and(|line| width(line) + width(&shown) > usize::from(columns)) {
            lines.push(String::new());
        }
        let row = lines.len() - 1;
        if index == input.cursor() {
            cursor = (width(&lines[row]) as u16, row as u16);
        }
        lines[row].push_str(&shown);
        if c == '\n' {
            lines.push(String::new());
        }
    }
    (lines, cursor)
}

pub use chrome::tab_at;
