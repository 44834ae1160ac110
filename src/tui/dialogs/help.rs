//! The page that lists every key.

use itertools::Itertools;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::pad;
use crate::tui::keys::Binding;
use crate::tui::theme::Theme;

const HELP_COLUMN: usize = 38;
const HELP_KEYS: usize = 9;

/// Every key, in two columns where there is room.
pub fn help_lines(bindings: &[Binding], theme: &Theme, columns: u16) -> Vec<Line<'static>> {
    let column_width = (usize::from(columns) / 2).max(HELP_COLUMN);
    let sections = bindings.chunk_by(|a, b| a.section == b.section).map(|bindings| {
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
