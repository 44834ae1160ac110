//! Tab 5 for the user's own scripts: their output, beside the lines behind the selected line of it.

use std::sync::Arc;

use ratatui::layout::{Constraint, Rect};
use ratatui::text::Span;

use super::context::{Context, Narrator};
use super::screen::{Opened, Painter, Screen};
use crate::check::{Assessment, Misstep};
use crate::input::LineId;
use crate::table::{Link, RowCondition, SharedTable, Tone, computed};
use crate::text::counted;
use crate::trace::{ScriptDetail, SharedTrace, views};
use crate::tui::keys::{Action, Hint, key_for};
use crate::tui::launch::ScreenCommand;
use crate::tui::loaded::Loaded;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Pane, Panel, Sentence, contrast, side_by_side};

#[derive(Default)]
pub struct OutputScreen {
    output: Pane,
    lines: Pane,
    panels: Vec<Panel>,
    narrator: Narrator,
}

impl Screen for OutputScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.output, &self.lines]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.output, &mut self.lines]
    }

    fn arrange(&mut self, cx: &Context, mut area: Rect) -> Sentence {
        let Ok(detail) = cx.trace().scripts() else { return Sentence::default() };
        let is_last = detail.job_index + 1 == detail.recording.chain.jobs.len();
        let wrong = cx.assessment().filter(|it| is_last && it.is_wrong()).cloned();
        self.panels.clear();
        if let Some(Assessment { missing, unexpected, .. }) = wrong.as_deref() {
            let panels;
            (area, panels) =
                contrast(cx.theme, area, [("Expected, and missing", missing), ("Printed, and wrong", unexpected)]);
            self.panels.extend(panels);
        }
        self.output.place(area, "Output").if_empty = "The job prints nothing.".into();
        cx.show(&mut self.output, wrong.is_some(), move |trace, _| {
            Ok(if let Some(wrong) = wrong { marked(trace.result(), trace.scripts()?, wrong) } else { trace.result() })
        });
        let width = self.output.grid.wanted_width().saturating_add(12).clamp(area.width * 2 / 5, area.width * 3 / 5);
        let ([left, right], row) = (side_by_side(area, Constraint::Length(width)), self.output.selected_row());
        self.output.area = left;
        cx.show(self.lines.place(right, "Lines behind it"), row, move |trace, _| {
            views::lines_behind(trace, row.map(|it| it as usize))
        });
        self.lines.caption = counted(self.lines.source_row_count(), "line");
        let sentence = self.narrator.narrate(cx);
        match cx.assessment() {
            _ if detail.job().failed_task().is_some() => Sentence { tone: Tone::Error, ..sentence },
            Some(assessment) if assessment.parting.is_some() && !assessment.is_wrong() => {
                let key = key_for(Action::NextProblem(true));
                let text = format!("{} It is right only by luck: {key} goes to the first wrong step.", sentence.text);
                Sentence { text, tone: Tone::Warning }
            }
            _ => sentence,
        }
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        let open = Action::Open.labelled(if self.lines.has_focus { "open line" } else { "its lines" });
        vec![open, Action::Follow.hint(), Action::Edit.hint(), Action::Export.hint()]
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
        self.panels.iter().for_each(|panel| panel.draw(painter.theme, painter.frame));
    }

    fn open_row(&mut self, trace: &SharedTrace) -> Opened {
        match self.lines.selected_line() {
            _ if !self.lines.has_focus => _ = self.focus(|screen| &mut screen.lines),
            Some(line) if trace.scripts().is_ok_and(|it| it.job_index > 0) => {
                return Opened::EarlierOutput(line.ordinal);
            }
            Some(line) => return Opened::Line(line),
            None => {}
        }
        Opened::Nothing
    }

    fn go_back(&mut self, is_shown: bool) {
        if is_shown {
            self.focus(|screen| &mut screen.output);
        }
    }

    /// While a line of output is selected, it is the line beside it.
    fn selected_line(&self) -> Option<LineId> {
        self.lines.selected_line()
    }

    /// A line of input may have many keys, so this is the one that the selected output comes from.
    fn selected_key(&self, trace: &SharedTrace) -> Option<u32> {
        let (detail, row) = (trace.scripts().ok()?, self.output.selected_row()?);
        detail.key_at(detail.job().reads_behind(*detail.output.get(row as usize)?).first()?.start)
    }

    fn select_row(&mut self, row: u64) {
        self.focus(|screen| &mut screen.output).jump_to(row);
    }

    /// Selects the line of output that it leads to, and itself among the lines behind that.
    fn select_line(&mut self, line: LineId, trace: &SharedTrace) {
        let Some(row) = trace.scripts().ok().and_then(|it| it.row_after(it.step_of(line))) else { return };
        self.output.jump_to(row as u64);
        self.focus(|screen| &mut screen.lines).jump_to(0);
        self.lines.seek(RowCondition::StandsFor(Link::Line(line)), 0, true);
    }

    fn command(&self) -> Option<ScreenCommand> {
        Some(ScreenCommand::Run)
    }

    fn is_repeatable(&self) -> bool {
        !self.lines.has_focus
    }
}

/// The output, with its wrong lines marked.
fn marked(output: SharedTable, detail: &ScriptDetail, assessment: Arc<Assessment>) -> SharedTable {
    let printed = Arc::clone(&detail.output);
    computed(output.headings(), printed.len(), move |row, entry| {
        output.entries(row as u64..row as u64 + 1).into_iter().flatten().for_each(|own| *entry = own);
        if assessment.wrong_lines.contains(&printed[row]) {
            entry.tone = Tone::Error;
        }
    })
}

/// Whether the scripts' result is right.
pub fn assessment_badge(loaded: &Loaded, theme: &Theme) -> Option<Span<'static>> {
    let assessment = loaded.assessment.as_ref()?;
    match &assessment.parting {
        Some(parting) if assessment.is_wrong() || parting.misstep == Misstep::Failure => {
            Some(Span::styled(" ✗", theme.error))
        }
        Some(_) => Some(Span::styled(" !", theme.warning)),
        None => assessment.standard.as_ref().map(|_| Span::styled(" ✓", theme.good)),
    }
}
