//! A script's source, with the lines that have just run lit.

use std::collections::BTreeSet;

use itertools::Itertools;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{escape_controls, fit, width};
use crate::tui::theme::Theme;

const TAB: &str = "    ";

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
        let shown = (1..).zip(&source).sorted_by_cached_key(claim).take(rows.into()).sorted().collect_vec();

        // Indentation is halved where that lets more of the lines be read.
        let room = usize::from(columns).saturating_sub(digits + 1);
        let is_cramped =
            source.iter().zip(1..).any(|(text, number)| width(text) > room && self.ever_run.contains(&number));
        let line = |(number, text): (u32, &String)| {
            let indent = indent_of(text).div_ceil(if is_cramped { 2 } else { 1 });
            let text =
                fit(&escape_controls(&format!("{:indent$}{}", "", text.trim_start_matches(' '))), room).into_owned();
            let (bar, mark, style) = match self.lines_run {
                _ if self.failed_at == Some(number) => ("✗", theme.error, theme.error.bold()),
                Some(lit) if lit.contains(&number) => ("┃", theme.accent, Style::new().bold()),
                Some(_) => (" ", theme.faint, theme.faint),
                None => (" ", theme.faint, Style::new()),
            };
            Line::from(vec![Span::styled(format!("{number:>digits$}{bar}"), mark), Span::styled(text, style)])
        };
        shown.into_iter().map(line).collect()
    }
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
