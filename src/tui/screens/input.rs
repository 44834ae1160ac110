//! Tab 1: the inputs, side by side. Also the page that shows one input alone.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};

use super::context::{Context, Narrator};
use super::screen::{Opened, Screen};
use super::tab::Tab;
use crate::input::{LineId, Severity};
use crate::job::Aspect;
use crate::problems::Finding;
use crate::table::Tone;
use crate::text::{base_name, capitalised, commas};
use crate::trace::{Phase, SharedTrace};
use crate::tui::keys::{Action, Hint, key_for};
use crate::tui::widgets::{Pane, Sentence, side_by_side};
use crate::tui::worker::Memo;

pub const INPUT_TAB: Tab = Tab::new("Input", |_| Box::new(InputScreen::new())).of_phase(Phase::Input);

struct InputScreen {
    /// One for each input.
    inputs: Vec<Pane>,
    findings: Memo<u64, Vec<Finding>>,
    narrator: Narrator,
}

impl InputScreen {
    fn new() -> Self {
        Self { inputs: vec![Pane::default()], findings: Memo::default(), narrator: Narrator::default() }
    }

    fn make_panes(&mut self, trace: &SharedTrace) {
        self.inputs.resize_with(trace.outline().inputs.len(), Pane::default);
    }
}

impl Screen for InputScreen {
    fn panes(&self) -> Vec<&Pane> {
        self.inputs.iter().collect()
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        self.inputs.iter_mut().collect()
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        self.make_panes(cx.trace());
        // The widths come from the rows, so those are fetched first.
        self.inputs.iter_mut().enumerate().for_each(|(input, pane)| show_input(pane, input, cx, area));
        let areas = match self.inputs.iter().map(|pane| u32::from(pane.grid.wanted_width())).collect_vec()[..] {
            [left, right] => {
                side_by_side(area, Constraint::Percentage((100 * left / (left + right)).clamp(40, 60) as u16)).into()
            }
            _ => Layout::horizontal(self.inputs.iter().map(|_| Constraint::Fill(1))).split(area),
        };
        self.inputs.iter_mut().zip(areas.iter()).for_each(|(pane, area)| pane.area = *area);

        worst_problem(flawed_line(self.focused()), &mut self.findings, cx).unwrap_or_else(|| {
            let (step, key) = (self.narrator.narrate(cx), key_for(Action::Step(true)));
            let first_line = step.text.lines().next().unwrap_or_default();
            Sentence {
                text: format!("{first_line}\nPress {key} to watch MapReduce work it out, one step at a time."),
                ..step
            }
        })
    }

    fn hints(&self, trace: &SharedTrace) -> Vec<Hint> {
        if trace.outline().only_groups() {
            let amendments = [Aspect::Grouping, Aspect::Condition, Aspect::Measure].map(Action::Amend);
            return amendments.into_iter().chain([Action::Step(true), Action::Find]).map(Action::hint).collect();
        }
        [Action::Step(true), Action::Play, Action::Follow, Action::Lessons, Action::NextPane(true)]
            .map(Action::hint)
            .into()
    }

    fn open_row(&mut self, _: &SharedTrace) -> Opened {
        Opened::Record
    }

    fn select_line(&mut self, line: LineId, trace: &SharedTrace) {
        self.make_panes(trace);
        self.focus(|screen| &mut screen.inputs[line.input]).jump_to(line.ordinal);
    }

    fn counts_lines(&self) -> bool {
        true
    }
}

/// One input's lines, across the whole width.
pub struct LinesPage {
    input: usize,
    lines: Pane,
    findings: Memo<u64, Vec<Finding>>,
}

impl LinesPage {
    /// With `line` in the middle of `area`.
    pub fn new(line: LineId, area: Rect) -> Self {
        let mut lines = Pane::default();
        lines.place(area, "").jump_to(line.ordinal);
        Self { input: line.input, lines, findings: Memo::default() }
    }
}

impl Screen for LinesPage {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.lines]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.lines]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        show_input(&mut self.lines, self.input, cx, area);
        let ledger = || Sentence::plain(cx.trace().outline().inputs[self.input].ledger.to_string());
        worst_problem(flawed_line(&self.lines), &mut self.findings, cx).unwrap_or_else(ledger)
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        LINE_ACTIONS.map(Action::hint).into()
    }

    fn open_row(&mut self, _: &SharedTrace) -> Opened {
        Opened::Record
    }

    fn counts_lines(&self) -> bool {
        true
    }
}

/// What a page of lines offers.
pub const LINE_ACTIONS: [Action; 4] = [Action::Back, Action::Follow, Action::Edit, Action::Why];

fn show_input(pane: &mut Pane, index: usize, cx: &Context, area: Rect) {
    let input = &cx.trace().outline().inputs[index];
    pane.place(area, &input.name).subtitle = Some(base_name(&input.title).into()).filter(|title| *title != input.name);
    pane.if_empty = "No lines.".into();
    cx.show(pane, index, move |trace, _| Ok(trace.input_lines(index)));
    let marks = match pane.grid.entries.iter().any(|entry| entry.tone == Tone::Warning) {
        _ if input.ledger.left_out > 0 => format!(", {} left out", commas(input.ledger.left_out)),
        true => ", ! warning".into(),
        false => String::new(),
    };
    pane.caption = format!("{}{marks}", input.format);
}

/// The selected line, if it has a problem.
fn flawed_line(pane: &Pane) -> Option<LineId> {
    pane.selected().filter(|entry| matches!(entry.tone, Tone::Error | Tone::Warning)).and(pane.selected_line())
}

fn worst_problem(line: Option<LineId>, findings: &mut Memo<u64, Vec<Finding>>, cx: &Context) -> Option<Sentence> {
    let Finding { problem, effect, .. } = cx.findings(findings, line?).first()?;
    let tone = if problem.kind.severity() == Severity::Error { Tone::Error } else { Tone::Warning };
    Some(Sentence { text: format!("{}. {effect}", capitalised(&problem.message)), tone })
}
