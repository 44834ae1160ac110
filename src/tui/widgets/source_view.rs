//! A script's source, with the lines that have just run lit.

use std::collections::BTreeSet;

use itertools::Itertools;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{escape_controls, fit, width};
use crate::tui::theme::Theme;

const TAB: &str = "    ";
const MOST_ROWS_OF_A_LINE: usize = 3;

/// Lines are numbered from 1.
pub struct SourceView<'a> {
    pub text: &'a str,
    /// `None` if it is not known which lines run.
    pub lines_run: Option<&'a [u32]>,
    /// Those that run in any step. They are kept in view, so that the view changes little from step to step.
    pub ever_run: &'a BTreeSet<u32>,
    pub failed_at: Option<u32>,
}

/// Why a line is worth its room, the best reason first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Failed,
    Lit,
    /// It starts the function that a lit line is in.
    Heading,
    /// It runs in other steps, or does not; and is this far from a lit line.
    Runs(u32),
    Code(u32),
    Filler,
}

impl SourceView<'_> {
    /// If the whole source does not fit, the lines that matter least are left out. Their numbers show the gaps.
    pub fn lines(&self, theme: &Theme, columns: u16, rows: u16) -> Vec<Line<'static>> {
        let source = self.text.lines().map(|line| line.trim_end().replace('\t', TAB)).collect_vec();
        let (lit, digits) = (self.lines_run.unwrap_or_default(), source.len().to_string().len());
        let headings: BTreeSet<u32> = lit.iter().filter_map(|line| function_around(&source, *line)).collect();
        let claim = |(number, text): &(u32, &String)| {
            let distance = lit.iter().chain(&self.failed_at).map(|line| line.abs_diff(*number)).min().unwrap_or(0);
            match () {
                () if self.failed_at == Some(*number) => Claim::Failed,
                () if lit.contains(number) => Claim::Lit,
                () if headings.contains(number) => Claim::Heading,
                () if self.ever_run.contains(number) => Claim::Runs(distance),
                () if text.is_empty() || text.trim_start().starts_with('#') => Claim::Filler,
                () => Claim::Code(distance),
            }
        };
        // Indentation is halved where that lets more of the lines be read.
        let room = usize::from(columns).saturating_sub(digits + 1);
        let is_cramped =
            source.iter().zip(1..).any(|(text, number)| width(text) > room && self.ever_run.contains(&number));
        let ranked = (1..).zip(&source).map(|line| (claim(&line), line)).sorted().take(rows.into()).collect_vec();
        let mut spare = usize::from(rows) - ranked.iter().filter(|(claim, _)| *claim <= Claim::Heading).count();
        let mut shown = Vec::new();
        for (claim, (number, text)) in ranked {
            let indent = " ".repeat(indent_of(text).div_ceil(if is_cramped { 2 } else { 1 }));
            let text = format!("{indent}{}", escape_controls(text.trim_start_matches(' ')));
            let most = if claim <= Claim::Lit { MOST_ROWS_OF_A_LINE.min(1 + spare) } else { 1 };
            let pieces = folded(&text, &format!("{indent}  "), room, most);
            let Some(left) = spare.checked_sub(pieces.len() - usize::from(claim <= Claim::Heading)) else { break };
            spare = left;
            let (bar, mark, style) = match claim {
                Claim::Failed => ("✗", theme.error, theme.error.bold()),
                Claim::Lit => ("┃", theme.accent, Style::new().bold()),
                _ => (" ", theme.faint, if self.lines_run.is_some() { theme.faint } else { Style::new() }),
            };
            for (piece, label) in
                pieces.into_iter().zip([number.to_string()].into_iter().pad_using(most, |_| String::new()))
            {
                shown.push((
                    number,
                    Line::from(vec![Span::styled(format!("{label:>digits$}{bar}"), mark), Span::styled(piece, style)]),
                ));
            }
        }
        shown.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, line)| line).collect()
    }
}

/// `text` in at most `most` rows of `room` columns. Those after the first start with `indent`.
fn folded(text: &str, indent: &str, room: usize, most: usize) -> Vec<String> {
    let (mut rows, mut rest) = (Vec::new(), text.to_owned());
    while rows.len() + 1 < most && width(&rest) > room && room > 2 * indent.len() {
        let ends = rest.char_indices().take_while(|(at, _)| width(&rest[..*at]) < room).skip(indent.len() + 4);
        let Some((at, _)) = ends.filter(|(_, c)| " (,.".contains(*c)).last() else { break };
        let after = rest.split_off(at + 1);
        rows.push(std::mem::replace(&mut rest, format!("{indent}{}", after.trim_start())));
    }
    rows.push(fit(&rest, room).into_owned());
    rows
}

fn indent_of(text: &str) -> usize {
    text.len() - text.trim_start_matches(' ').len()
}

/// The number of the `def` line that a line of Python is under.
fn function_around(source: &[String], line: u32) -> Option<u32> {
    let mut indent = usize::MAX;
    for (index, text) in source.get(..line as usize)?.iter().enumerate().rev() {
        if !text.is_empty() && !text.trim_start().starts_with('#') && indent_of(text) < indent {
            if text.trim_start().starts_with("def ") {
                return Some(index as u32 + 1);
            }
            indent = indent_of(text);
        }
    }
    None
}
