//! Tab 6: problems by cause, each line with a caret, a hint and its effect.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::context::Context;
use super::screen::{Opened, Painter, Screen};
use super::tab::Tab;
use crate::input::{LineId, Severity};
use crate::problems::{Finding, cause_table, ledger_table, problem_table};
use crate::report::excerpt;
use crate::text::{counted, escape_invisible};
use crate::trace::IndexedJoin;
use crate::trace::SharedTrace;
use crate::tui::keys::{Action, Hint};
use crate::tui::launch::ScreenCommand;
use crate::tui::loaded::Loaded;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Pane, Panel, Sentence, side_by_side, wrapped};
use crate::tui::worker::Memo;

pub const PROBLEMS_TAB: Tab = Tab { badge, ..Tab::new("Problems", |_| Box::new(ProblemsScreen::default())) };

#[derive(Default)]
struct ProblemsScreen {
    causes: Pane,
    lines: Pane,
    /// The selected line, with its caret.
    description: Option<Panel>,
    findings: Memo<u64, Vec<Finding>>,
}

impl ProblemsScreen {
    fn show_causes(&mut self, cx: &Context, join: &IndexedJoin, area: Rect) {
        let problems = &join.problems;
        let [above, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(8.min(area.height / 2))]).areas(area);
        let [left, right] = side_by_side(above, Constraint::Length(32.min(area.width / 2)));
        let counts = [Severity::Error, Severity::Warning]
            .map(|severity| counted(problems.count(severity), &severity.to_string()));
        let own = Arc::clone(problems);
        cx.show(self.causes.place(left, counts.join(", ")), (), move |_, _| Ok(cause_table(&own)));

        let number = self.causes.selected_row().unwrap_or(0) as usize;
        let Some(cause) = problems.causes.get(number) else {
            self.causes.area = left.union(Rect { width: left.width, ..below });
            return show_ledgers(
                self.lines.place(Rect { height: area.height, ..right }, "Where every line went"),
                cx,
                join,
            );
        };
        let own = Arc::clone(problems);
        cx.show(self.lines.place(right, cause.kind.title()), number, move |_, _| Ok(problem_table(&own, number)));

        let panel = self.description.insert(Panel { area: below, ..Panel::default() });
        if let Some(line) = self.lines.selected_line()
            && let Some(finding) =
                cx.findings(&mut self.findings, line).iter().find(|own| own.problem.kind == cause.kind)
        {
            (panel.title, panel.lines) =
                (cx.trace().place(line), describe(cx.theme, finding, below.width.saturating_sub(4)));
        }
    }
}

impl Screen for ProblemsScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.causes, &self.lines]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.causes, &mut self.lines]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        self.description = None;
        let Some(join) = &cx.loaded.join else { return Sentence::default() };
        if join.problems.causes.is_empty() {
            self.causes.caption = "every line is accounted for".into();
            show_ledgers(self.causes.place(area, "No problems found"), cx, join);
        } else {
            self.causes.caption.clear();
            self.show_causes(cx, join, area);
        }
        Sentence::plain(
            cx.trace().outline().inputs.iter().map(|input| format!("{}: {}", input.name, input.ledger)).join("\n"),
        )
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        [Action::Open, Action::Edit, Action::Reload, Action::Export].map(Action::hint).into()
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
        self.description.iter().for_each(|panel| panel.draw(painter.theme, painter.frame));
    }

    fn open_row(&mut self, _: &SharedTrace) -> Opened {
        if self.lines.has_focus || self.lines.area.is_empty() {
            return self.focused().selected_link().into();
        }
        self.focus(|screen| &mut screen.lines);
        Opened::Nothing
    }

    fn go_back(&mut self, is_shown: bool) {
        if is_shown {
            self.focus(|screen| &mut screen.causes);
        }
    }

    /// While a cause is selected, it is the line beside it.
    fn selected_line(&self) -> Option<LineId> {
        self.lines.selected_line()
    }

    fn command(&self) -> Option<ScreenCommand> {
        Some(ScreenCommand::Problems)
    }
}

/// The number of errors, or else of warnings.
fn badge(loaded: &Loaded, theme: &Theme) -> Option<Span<'static>> {
    let problems = &loaded.join.as_ref()?.problems;
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| problems.count(severity));
    let (sign, count, style) = if errors > 0 { ("✗", errors, theme.error) } else { ("!", warnings, theme.warning) };
    let shown = if count > 9999 { "9999+".into() } else { count.to_string() };
    (count > 0).then(|| Span::styled(format!(" {sign}{shown}"), style))
}

fn show_ledgers(pane: &mut Pane, cx: &Context, join: &IndexedJoin) {
    let index = Arc::clone(&join.index);
    cx.show(pane, "ledgers", move |_, _| Ok(ledger_table(&index)));
}

fn describe(theme: &Theme, Finding { problem, effect, .. }: &Finding, columns: u16) -> Vec<Line<'static>> {
    let style = if problem.kind.severity() == Severity::Error { theme.error } else { theme.warning };
    let (text, fault) = excerpt(problem, columns.into());
    let pieces = text.split('→').map(|piece| Span::raw(piece.to_owned()));
    let text = Line::from_iter(Itertools::intersperse(pieces, Span::styled("→", theme.faint)));
    let caret = Line::styled(" ".repeat(fault.start) + &"^".repeat(fault.len()), style.bold());
    let message =
        wrapped(&escape_invisible(&format!("{}: {}", problem.kind.severity(), problem.message)), columns, style);
    let advice =
        [wrapped(&effect.to_string(), columns, Style::new()), wrapped(problem.kind.hint(), columns, theme.faint)]
            .concat();
    [text, caret].into_iter().chain(message).chain(advice).collect()
}
