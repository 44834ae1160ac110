//! A menu or a page of text that lies over the screen, and takes the keys.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph};

use super::help::help_lines;
use crate::job::{Aspect, Resolution};
use crate::table::Tone;
use crate::text::{escape_controls, fit, pad, width};
use crate::tui::keys::{Action, Binding, Hint};
use crate::tui::theme::Theme;
use crate::tui::widgets::{framed, wrapped};

const WIDEST: u16 = 100;

pub struct Overlay {
    pub title: String,
    pub content: Content,
    /// The selected item, or the first line shown.
    pub cursor: usize,
    /// What `y` copies.
    pub to_copy: Option<String>,
}

pub enum Content {
    Help(Vec<Binding>),
    Text(Vec<(String, Tone)>),
    Menu { introduction: String, items: Vec<MenuItem> },
}

pub struct MenuItem {
    pub name: String,
    pub about: String,
    /// Shown under it.
    pub lines: Vec<String>,
    pub choice: Choice,
}

#[derive(Clone)]
pub enum Choice {
    /// The key, as `--on` takes it.
    Key(String),
    TypeKey,
    /// A change to the job, as it would be typed.
    Amendment(Aspect, String),
    TypeAmendment(Aspect),
    /// One of the ways to read input that reads two ways.
    Reading(Resolution),
    Lesson(String),
    LeaveLesson,
}

impl Overlay {
    pub fn new(title: impl Into<String>, content: Content) -> Self {
        Self { title: title.into(), content, cursor: 0, to_copy: None }
    }

    pub fn menu(title: &str, introduction: impl Into<String>, items: Vec<MenuItem>) -> Self {
        Self::new(title, Content::Menu { introduction: introduction.into(), items })
    }

    /// In a menu, the item under the cursor.
    pub fn choice(&self) -> Option<&Choice> {
        let Content::Menu { items, .. } = &self.content else { return None };
        items.get(self.cursor).or(items.last()).map(|item| &item.choice)
    }

    /// Moves the cursor, if `action` is a movement. `whole` is the window.
    pub fn scroll(&mut self, action: Action, theme: &Theme, whole: Rect) {
        let room = text_area(whole);
        let last = match &self.content {
            Content::Menu { items, .. } => items.len() - 1,
            _ => self.lines(theme, room.width).len().saturating_sub(room.height.into()),
        };
        let moved = |rows: i64| self.cursor.saturating_add_signed(rows as isize).min(last);
        self.cursor = match action {
            Action::Move(rows) => moved(rows),
            Action::Page(down) => moved(i64::from(room.height) * if down { 1 } else { -1 }),
            Action::End(down) => usize::from(down) * last,
            _ => self.cursor,
        };
    }

    /// What it offers, apart from being closed.
    pub fn hints(&self) -> impl Iterator<Item = Hint> {
        let choose = self.choice().map(|_| Action::Open.labelled("choose"));
        choose.into_iter().chain(self.to_copy.is_some().then(|| Action::Copy.hint()))
    }

    pub fn draw(&self, theme: &Theme, frame: &mut Frame) {
        let (whole, room) = (frame.area(), text_area(frame.area()));
        let lines = self.lines(theme, room.width);
        let height = (lines.len() as u16).min(room.height);
        let top = match &self.content {
            Content::Menu { items, .. } => {
                let below: usize = items.iter().skip(self.cursor + 1).map(|item| 1 + item.lines.len()).sum();
                (lines.len() - below).saturating_sub(height.into())
            }
            _ => self.cursor,
        };
        let widest =
            lines.iter().map(Line::width).chain([width(&self.title) + 2]).max().unwrap_or(0).min(room.width.into());
        let above_footer = Rect { height: whole.height - 1, ..whole };
        let area = above_footer.centered(Constraint::Length(widest as u16 + 4), Constraint::Length(height + 2));
        let more = if top + usize::from(height) < lines.len() { " ↓ more " } else { "" };
        let block = framed(theme, &self.title, area, true)
            .padding(Padding::horizontal(1))
            .title_bottom(Line::from(more).right_aligned());
        frame.buffer_mut().set_style(above_footer, theme.faint.not_reversed().not_bold());
        // One cell more on each side, so that no wide character is left half covered.
        frame.render_widget(Clear, area.outer(Margin::new(1, 0)).intersection(above_footer));
        frame.render_widget(Paragraph::new(lines.into_iter().skip(top).collect_vec()).block(block), area);
    }

    fn lines(&self, theme: &Theme, columns: u16) -> Vec<Line<'static>> {
        match &self.content {
            Content::Help(bindings) => help_lines(bindings, theme, columns),
            Content::Text(paragraphs) => {
                paragraphs.iter().flat_map(|(text, tone)| wrapped(text, columns, theme.tone(*tone))).collect()
            }
            Content::Menu { introduction, items } => {
                let names = items
                    .iter()
                    .map(|item| width(&escape_controls(&item.name)))
                    .max()
                    .unwrap_or(0)
                    .min(usize::from(columns) / 2);
                let rows = items.iter().enumerate().flat_map(|(index, item)| {
                    let name = format!(
                        "{} {} ",
                        if index == self.cursor { "▸" } else { " " },
                        pad(&fit(&escape_controls(&item.name), names), names, false)
                    );
                    let about =
                        fit(&escape_controls(&item.about), usize::from(columns).saturating_sub(names + 4)).into_owned();
                    let style = if index == self.cursor { theme.accent.reversed().bold() } else { Style::new() };
                    let below = item
                        .lines
                        .iter()
                        .map(|line| Line::raw(fit(&format!("    {line}"), columns.into()).into_owned()));
                    [Line::from(vec![Span::styled(name, style), Span::styled(format!(" {about}"), theme.faint)])]
                        .into_iter()
                        .chain(below)
                });
                let introduction = introduction.lines().flat_map(|line| wrapped(line, columns, Style::new()));
                introduction.chain([Line::default()]).chain(rows).collect()
            }
        }
    }
}

impl MenuItem {
    pub fn new(name: impl Into<String>, about: impl Into<String>, choice: Choice) -> Self {
        Self { name: name.into(), about: about.into(), lines: Vec::new(), choice }
    }
}

/// The most room that an overlay's lines can have.
fn text_area(whole: Rect) -> Rect {
    Rect { width: whole.width.min(WIDEST), height: whole.height.saturating_sub(1), ..whole }.inner(Margin::new(2, 1))
}
