//! Tab 6: problems by cause, each line with a caret, a hint and its effect.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Context, View, side_by_side};
use crate::explore::table::{Link, Tone};
use crate::explore::{Finding, views};
use crate::input::Severity;
use crate::job::Side;
use crate::report::excerpt;
use crate::text::{counted, reveal};
use crate::tui::theme::Theme;
use crate::tui::widgets::{Panel, wrapped};

const CAUSES: usize = 0;
const LINES: usize = 1;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let (problems, index) = (&cx.exploration().problems, cx.timeline().index());
    let ledgers = Side::BOTH.map(|side| format!("{}: {}", index.plan().sides[side].name, index.accounts[side].total()));
    view.sentence = (ledgers.join("\n"), Tone::Plain);
    if problems.causes.is_empty() {
        view.panes[CAUSES].caption = "every line is accounted for".into();
        return cx.show(view.panes[CAUSES].place(area, "No problems found"), (), |timeline, _| {
            Ok(views::ledgers(timeline.index()))
        });
    }

    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(8.min(area.height / 2))]).areas(area);
    let [left, right] = side_by_side(above, Constraint::Length(32.min(area.width / 2)));
    let counts =
        [Severity::Error, Severity::Warning].map(|severity| counted(problems.count(severity), &severity.to_string()));
    cx.show(view.panes[CAUSES].place(left, counts.join(", ")), (), |timeline, _| {
        Ok(views::causes(&timeline.exploration))
    });

    let number = view.panes[CAUSES].selected_row().unwrap_or(0) as usize;
    let Some(cause) = problems.causes.get(number) else {
        view.panes[CAUSES].area = left.union(Rect { width: left.width, ..below });
        let right = Rect { height: area.height, ..right };
        return cx.show(view.panes[LINES].place(right, "Where every line went"), "ledgers", |timeline, _| {
            Ok(views::ledgers(timeline.index()))
        });
    };
    cx.show(view.panes[LINES].place(right, cause.kind.title()), number, move |timeline, _| {
        Ok(views::problem_lines(&timeline.exploration, number))
    });

    let mut panel = Panel { area: below, ..Panel::default() };
    if let Some(Link::Line(line)) = view.panes[LINES].selected().map(|entry| entry.link)
        && let Some(finding) = view.findings(cx, line).iter().find(|finding| finding.problem.kind == cause.kind)
    {
        (panel.title, panel.lines) = (index.place(line), describe(cx.theme, finding, below.width.saturating_sub(4)));
    }
    view.panels.push(panel);
}

fn describe(theme: &Theme, Finding { problem, effect, .. }: &Finding, columns: u16) -> Vec<Line<'static>> {
    let style = if problem.kind.severity() == Severity::Error { theme.error } else { theme.warning };
    let (text, fault) = excerpt(problem, columns.into());
    let pieces = text.split('→').map(|piece| Span::raw(piece.to_owned()));
    let text = Line::from_iter(Itertools::intersperse(pieces, Span::styled("→", theme.faint)));
    let caret = Line::styled(" ".repeat(fault.start) + &"^".repeat(fault.len()), style.bold());
    let message = wrapped(&reveal(&format!("{}: {}", problem.kind.severity(), problem.message)), columns, style);
    let advice = [wrapped(effect, columns, Style::new()), wrapped(problem.kind.hint(), columns, theme.faint)].concat();
    [text, caret].into_iter().chain(message).chain(advice).collect()
}
