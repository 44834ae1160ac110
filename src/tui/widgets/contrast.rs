//! What was expected, beside what there is.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::layout::side_by_side;
use super::panel::Panel;
use crate::text::{commas, escape_invisible, fit};
use crate::tui::theme::Theme;

/// Takes the bottom of `area` for two panels, each with a title and some lines, and returns them after what is left.
pub fn contrast(theme: &Theme, area: Rect, sides: [(&str, &[String]); 2]) -> (Rect, [Panel; 2]) {
    let longest = sides.iter().map(|(_, lines)| lines.len()).max().unwrap_or(0);
    let rows = longest.clamp(1, usize::from(area.height / 8).max(1));
    let [rest, bottom] = Layout::vertical([Constraint::Fill(1), Constraint::Length(rows as u16 + 2)]).areas(area);
    let (areas, styles) = (side_by_side(bottom, Constraint::Percentage(50)), [theme.good, theme.error.bold()]);
    let panel = |side: usize| {
        let ((title, all), area): (_, Rect) = (sides[side], areas[side]);
        let line = |text: &str, style: Style| {
            Line::styled(fit(&escape_invisible(text), area.width.saturating_sub(4).into()).into_owned(), style)
        };
        let lines =
            all.iter().take(rows).map(|text| line(text, styles[side])).pad_using(1, |_| line("nothing", theme.faint));
        let count = if all.len() > rows { format!(" · {rows} of {}", commas(all.len())) } else { String::new() };
        Panel { area, title: format!("{title}{count}"), lines: lines.collect(), ..Panel::default() }
    };
    (rest, [panel(0), panel(1)])
}
