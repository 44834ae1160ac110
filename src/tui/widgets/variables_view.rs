//! A script's variables, with what has just changed lit.

use std::ops::Range;

use itertools::Itertools;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{counted, escape_invisible, fit, is_in_word, pad, width};
use crate::trace::VariableChange;
use crate::tui::theme::Theme;

const WIDEST_NAME: usize = 14;
/// A longer value that has changed throughout is only coloured, or it would outshine a count that has risen.
const SHORT_VALUE: usize = 8;

/// A row for each variable. Spare rows go to long values, and with too few rows the unchanged are left out first.
pub fn variable_lines(theme: &Theme, variables: &[VariableChange], columns: u16, rows: u16) -> Vec<Line<'static>> {
    let (rows, by_need) = (
        usize::from(rows),
        (0..variables.len()).sorted_by_key(|nth| (!variables[*nth].has_changed(), variables[*nth].echoes_the_line())),
    );
    let kept = by_need.take(if variables.len() > rows { rows.saturating_sub(1) } else { rows }).collect_vec();
    let names = variables.iter().map(|it| width(&it.now.name)).max().unwrap_or(0).min(WIDEST_NAME);
    let (room, mut spare) =
        (usize::from(columns).saturating_sub(names + 1).max(1), rows.saturating_sub(variables.len()));
    let mut drawn = Vec::new();
    for nth in &kept {
        let (change, value) = (&variables[*nth], escape_invisible(&variables[*nth].now.value));
        let lit = if change.has_changed() && !change.echoes_the_line() {
            changed_part(&escape_invisible(change.before.unwrap_or("")), &value)
        } else {
            0..0
        };
        let pieces = pieces(&value, lit.start, room, 1 + spare);
        spare -= pieces.len() - 1;
        let (name_style, style) = match (change.has_changed(), lit.is_empty()) {
            (true, false) => (theme.warning.bold(), Style::new()),
            (true, true) => (theme.warning, Style::new()),
            (false, _) => (theme.faint, theme.faint),
        };
        let line = |(index, piece): (usize, &Range<usize>)| {
            let name = pad(&fit(if index == 0 { &change.now.name } else { "" }, names), names + 1, false);
            let [start, end] = [lit.start, lit.end].map(|at| at.clamp(piece.start, piece.end));
            let is_cut = [index == 0 && piece.start > 0, index + 1 == pieces.len() && piece.end < value.len()];
            let [lead, trail] = is_cut.map(|is_cut| Span::styled(if is_cut { "…" } else { "" }, theme.faint));
            let part = |range: Range<usize>, style| Span::styled(value[range].to_owned(), style);
            let [before, after] = [piece.start..start, end..piece.end].map(|range| part(range, style));
            let changed = part(
                start..end,
                if lit.len() < value.len() || value.len() <= SHORT_VALUE {
                    theme.warning.reversed().bold()
                } else {
                    theme.warning.bold()
                },
            );
            Line::from(vec![Span::styled(name, name_style), lead, before, changed, after, trail])
        };
        drawn.push((nth, pieces.iter().enumerate().map(line).collect_vec()));
    }
    let hidden = variables.len() - kept.len();
    let more =
        (hidden > 0).then(|| Line::styled(format!("and {}; Enter shows all", counted(hidden, "other")), theme.faint));
    drawn.into_iter().sorted_by_key(|(nth, _)| *nth).flat_map(|(_, lines)| lines).chain(more).collect()
}

/// The width of a panel's inside that shows a variable whole.
pub fn variable_width(name: &str, value: &str) -> usize {
    width(name).min(WIDEST_NAME) + 1 + width(value)
}

/// The whole words of `now` that differ from `before`; all of it if the two have little in common.
fn changed_part(before: &str, now: &str) -> Range<usize> {
    let words = |text| <[u8]>::chunk_by(str::as_bytes(text), |a, b| is_in_word(a) && is_in_word(b));
    let shared = |pairs: &mut dyn Iterator<Item = (&[u8], &[u8])>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum()
    };
    let start = shared(&mut words(before).zip(words(now)));
    let end = now.len() - shared(&mut words(&before[start..]).rev().zip(words(&now[start..]).rev()));
    if start < end && 2 * (end - start) < now.len() { start..end } else { 0..now.len() }
}

/// `value` cut into at most `most` rows. If they cannot hold it all, they start near `focus`.
fn pieces(value: &str, focus: usize, room: usize, most: usize) -> Vec<Range<usize>> {
    let is_hidden = width(&value[..focus]) + 4 > room * most && width(value) > room * most;
    let (mut start, mut pieces) =
        (if is_hidden { value.floor_char_boundary(focus.saturating_sub(room / 2)) } else { 0 }, Vec::new());
    while pieces.is_empty() || (start < value.len() && pieces.len() < most) {
        let (rest, room) = (&value[start..], room - usize::from(is_hidden && pieces.is_empty()));
        let room = room.saturating_sub(usize::from(pieces.len() + 1 == most && width(rest) > room));
        let ends = rest.char_indices().map(|(at, c)| at + c.len_utf8());
        let end = start + ends.take_while(|end| width(&rest[..*end]) <= room).last().unwrap_or(0);
        pieces.push(start..end);
        start = end;
    }
    pieces
}
