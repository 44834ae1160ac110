//! Menus and pages of text that lie over the screen.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph};

use super::{framed, wrapped};
use crate::text::{fit, pad, tame, width};
use crate::tui::App;
use crate::tui::keys::BINDINGS;
use crate::tui::overlay::{Content, Overlay};
use crate::tui::theme::Theme;

const WIDEST: u16 = 100;
const HELP_COLUMN: usize = 38;
const HELP_KEYS: usize = 9;

/// The most room that an overlay's lines can have.
pub fn text_area(whole: Rect) -> Rect {
    Rect { width: whole.width.min(WIDEST), height: whole.height.saturating_sub(1), ..whole }.inner(Margin::new(2, 1))
}

pub fn draw(app: &App, overlay: &Overlay, frame: &mut Frame) {
    let (theme, room) = (&app.theme, text_area(app.areas.whole));
    let lines = overlay.lines(theme, room.width);
    let height = (lines.len() as u16).min(room.height);
    let top = match &overlay.content {
        Content::Menu { items, .. } => {
            let below: usize = items.iter().skip(overlay.cursor + 1).map(|item| 1 + item.lines.len()).sum();
            (lines.len() - below).saturating_sub(height.into())
        }
        _ => overlay.cursor,
    };
    let widest =
        lines.iter().map(Line::width).chain([width(&overlay.title) + 2]).max().unwrap_or(0).min(room.width.into());
    let above_footer = Rect { height: app.areas.whole.height - 1, ..app.areas.whole };
    let area = above_footer.centered(Constraint::Length(widest as u16 + 4), Constraint::Length(height + 2));
    let more = if top + usize::from(height) < lines.len() { " ↓ more " } else { "" };
    let block = framed(theme, &overlay.title, area, true)
        .padding(Padding::horizontal(1))
        .title_bottom(Line::from(more).right_aligned());
    frame.buffer_mut().set_style(above_footer, theme.faint.not_reversed().not_bold());
    // One cell more on each side, so that no wide character is left half covered.
    frame.render_widget(Clear, area.outer(Margin::new(1, 0)).intersection(above_footer));
    frame.render_widget(Paragraph::new(lines.into_iter().skip(top).collect_vec()).block(block), area);
}

impl Overlay {
    pub fn lines(&self, theme: &Theme, columns: u16) -> Vec<Line<'static>> {
        match &self.content {
            Content::Help => help_lines(theme, columns),
            Content::Text(paragraphs) => {
                paragraphs.iter().flat_map(|(text, tone)| wrapped(text, columns, theme.tone(*tone))).collect()
            }
            Content::Menu { introduction, items } => {
                let names =
                    items.iter().map(|item| width(&tame(&item.name))).max().unwrap_or(0).min(usize::from(columns) / 2);
                let rows = items.iter().enumerate().flat_map(|(index, item)| {
                    let name = format!(
                        "{} {} ",
                        if index == self.cursor { "▸" } else { " " },
                        pad(&fit(&tame(&item.name), names), names, false)
                    );
                    let about = fit(&tame(&item.about), usize::from(columns).saturating_sub(names + 4)).into_owned();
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

/// Every key, in two columns where there is room.
fn help_lines(theme: &Theme, columns: u16) -> Vec<Line<'static>> {
    let column_width = (usize::from(columns) / 2).max(HELP_COLUMN);
    let sections = BINDINGS.chunk_by(|a, b| a.section == b.section).map(|bindings| {
        let rows = bindings.iter().map(|binding| {
            let about = pad(binding.about, column_width - HELP_KEYS - 1, false);
            Line::from(vec![
                Span::styled(pad(&binding.label(), HELP_KEYS + 1, false), theme.accent.bold()),
                Span::raw(about),
            ])
        });
        [Line::styled(pad(bindings[0].section, column_width, false), Style::new().bold())]
            .into_iter()
            .chain(rows)
            .collect_vec()
    });
    let mut lines = sections.collect_vec();
    if usize::from(columns) < 2 * HELP_COLUMN {
        return lines.concat();
    }
    // The last section joins the first two, which evens the columns out.
    let last = lines.pop().unwrap_or_default();
    let right = lines.split_off(2).into_iter().chain([last]).concat();
    let blank = || Line::raw(" ".repeat(column_width));
    let side_by_side = lines.concat().into_iter().zip_longest(right).map(|pair| pair.or_else(blank, Line::default));
    side_by_side
        .map(|(left, right)| {
            Line::from_iter(
                [left, right]
                    .into_iter()
                    .flat_map(|line| line.spans.into_iter().map(move |span| span.patch_style(line.style))),
            )
        })
        .collect()
}
