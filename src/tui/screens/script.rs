//! Tabs 2 and 4 for the user's own scripts: what a script reads and prints, its variables, and its source.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};

use super::context::{Context, Narrator};
use super::screen::{Opened, Painter, Screen};
use crate::check::{Misstep, Parting};
use crate::input::escaped;
use crate::report::{parting_in_words, task_name};
use crate::streaming::{RecordedJob, ScriptRole};
use crate::table::Tone;
use crate::text::{base_name, escape_invisible, listed};
use crate::trace::views::Transcript;
use crate::trace::{Phase, Position, ScriptDetail, SharedTrace};
use crate::tui::keys::{Action, Hint};
use crate::tui::widgets::{Pane, Panel, Sentence, SourceView, contrast, side_by_side, variable_lines, variable_width};
use crate::tui::worker::{Memo, Work};

/// In a window this wide, the variables have a column of their own.
const WIDTH_FOR_THREE_COLUMNS: u16 = 140;
/// The least that the lines read keep for themselves.
const LEAST_SIZE: (u16, u16) = (30, 7);
/// A panel's frame and padding.
const PANEL_MARGINS: (u16, u16) = (4, 2);
/// Of what a step printed, its details list this many lines.
const LINES_LISTED: usize = 200;

pub struct ScriptScreen {
    phase: Phase,
    lines: Pane,
    survey: Memo<u64, Arc<Survey>>,
    panels: Vec<Panel>,
    narrator: Narrator,
}

/// What is known of all of a phase's steps. The layout follows from it, so that nothing moves from step to step.
struct Survey {
    transcript: Arc<Transcript>,
    /// In the order of [`ScriptRole`].
    ever_run: [BTreeSet<u32>; 3],
    most_variables: usize,
    /// The width that shows nearly all values whole.
    variables_width: usize,
}

impl Survey {
    fn of(detail: &ScriptDetail, phase: Phase) -> Self {
        let (job, mut ever_run, mut most_variables) = (detail.job(), <[BTreeSet<u32>; 3]>::default(), 0);
        let mut widths = Vec::new();
        for (step, state) in detail.steps_in(phase).filter_map(|step| Some((step, job.steps[step].python.as_ref()?))) {
            ever_run[job.task_of(step).role as usize].extend(&state.lines_run);
            most_variables = most_variables.max(state.variables.len());
            let name = state.variables.iter().map(|it| &*it.name).max_by_key(|name| name.len()).unwrap_or_default();
            widths.extend(state.variables.iter().map(|it| variable_width(name, &it.value)));
        }
        widths.sort_unstable();
        let variables_width = widths.get(widths.len() * 9 / 10).copied().unwrap_or(0);
        Self { transcript: Transcript::new(detail, phase), ever_run, most_variables, variables_width }
    }
}

impl ScriptScreen {
    pub fn new(phase: Phase) -> Self {
        let (lines, survey, panels, narrator) = Default::default();
        Self { phase, lines, survey, panels, narrator }
    }

    /// The areas of the lines, the variables and the source.
    fn divide(&self, area: Rect, survey: &Survey, has_source: bool) -> [Rect; 3] {
        let wanted = self.lines.grid.wanted_width().max(survey.variables_width.min(1000) as u16 + PANEL_MARGINS.0);
        if !has_source {
            return [area, Rect::ZERO, Rect::ZERO];
        } else if area.width >= WIDTH_FOR_THREE_COLUMNS && survey.most_variables > 0 {
            let [lines, source, variables] = Layout::horizontal([3, 4, 3].map(Constraint::Fill)).areas(area);
            return [lines, variables, source];
        }
        let least = LEAST_SIZE.0.max(area.width * 2 / 5).min(area.width / 2);
        let [left, source] = side_by_side(area, Constraint::Length(wanted.clamp(least, area.width / 2)));
        let rows = (survey.most_variables as u16 + PANEL_MARGINS.1 + 1).max(area.height * 2 / 5);
        let rows = if survey.most_variables > 0 { rows.min(area.height.saturating_sub(LEAST_SIZE.1)) } else { 0 };
        let [lines, variables] = Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(left);
        [lines, variables, source]
    }

    fn show_step(&mut self, cx: &Context, detail: &ScriptDetail, survey: &Survey, step: usize, area: Rect) {
        let (job, task) = (detail.job(), detail.job().task_of(step));
        let (source, state) = (&job.sources[task.role as usize], job.steps[step].python.as_ref());
        let [lines_area, variables_area, source_area] = self.divide(area, survey, source.is_some());
        let inside =
            |area: Rect| (area.width.saturating_sub(PANEL_MARGINS.0), area.height.saturating_sub(PANEL_MARGINS.1));

        let rows = survey.transcript.rows_of(step);
        (self.lines.reached, self.lines.group) = (Some(rows.end - 1), rows.clone());
        self.lines.track(rows);
        self.lines.place(lines_area, task_name(job, task)).caption = split_of(job, step).unwrap_or_default();

        let (columns, rows) = inside(variables_area);
        let lines = variable_lines(cx.theme, &detail.variables_at(step).collect_vec(), columns, rows);
        self.panels.push(Panel { area: variables_area, title: "Variables".into(), lines, ..Panel::default() });
        if let Some(source) = source {
            let ever_run = &survey.ever_run[task.role as usize];
            let view = SourceView {
                text: &source.text,
                lines_run: state.map(|it| &it.lines_run[..]).or((!ever_run.is_empty()).then_some(&[])),
                ever_run,
                failed_at: job.failure_at(step).and(state).map(|it| it.line),
            };
            let ((columns, rows), title) = (inside(source_area), base_name(&source.name).into());
            self.panels.push(Panel {
                area: source_area,
                title,
                lines: view.lines(cx.theme, columns, rows),
                ..Panel::default()
            });
        }
    }

    fn selected_step(&self) -> Option<usize> {
        self.survey.value()?.transcript.step_of(self.lines.selected_row()?)
    }
}

impl Screen for ScriptScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.lines]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.lines]
    }

    fn arrange(&mut self, cx: &Context, mut area: Rect) -> Sentence {
        let (phase, trace) = (self.phase, cx.trace());
        let survey = move |trace: &SharedTrace| Ok(Arc::new(Survey::of(trace.scripts()?, phase)));
        let survey =
            cx.fetch(&mut self.survey, Work::of("reading"), (), survey).and_then(|it| it.as_ref().ok()).cloned();
        self.panels.clear();
        self.lines.place(area, if phase == Phase::Map { "The mapper" } else { "The reducer" }).caption.clear();
        let (Ok(detail), Some(survey)) = (trace.scripts(), survey) else { return Sentence::default() };
        self.lines.if_empty = match detail.job().failed_task() {
            Some(_) => "No reducer is started, since an earlier task has failed.",
            None if detail.job().job.reducers() == 0 => {
                "This job has no reducer: what the mappers print is the result."
            }
            None => "The mappers print nothing, so no reducer has input.",
        }
        .into();

        let step = detail.step_at(trace.timeline(), cx.position).filter(|_| cx.position.phase() == phase);
        let is_here = |parting: &&Parting| (parting.job, Some(parting.step)) == (detail.job_index, step);
        let parting = cx
            .assessment()
            .and_then(|it| it.parting.as_ref())
            .filter(is_here)
            .filter(|it| it.misstep != Misstep::Failure);
        if let Some(Parting { misstep, expected, actual, .. }) = parting {
            let titles = match misstep {
                Misstep::MapOutput => ["The solution prints", "Your mapper prints"],
                Misstep::SoFar => ["Expected so far", "Your result so far"],
                Misstep::DroppedLine | Misstep::LastKey => ["Expected result", "Your result"],
                _ => ["Expected", "Printed"],
            };
            let panels;
            (area, panels) = contrast(cx.theme, area, [(titles[0], expected), (titles[1], actual)]);
            self.panels.extend(panels);
        }
        step.into_iter().for_each(|step| self.show_step(cx, detail, &survey, step, area));
        let transcript = Arc::clone(&survey.transcript);
        cx.show(&mut self.lines, (), move |_, _| Ok(transcript));

        match (parting, self.narrator.narrate(cx)) {
            (Some(parting), _) => Sentence { text: parting_in_words(detail, parting), tone: Tone::Error },
            (_, sentence) if step.is_some_and(|step| detail.job().failure_at(step).is_some()) => {
                Sentence { tone: Tone::Error, ..sentence }
            }
            (_, sentence) => sentence,
        }
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        let onwards = Action::NextKey(true).labelled(if self.phase == Phase::Map { "skip" } else { "next key" });
        vec![
            Action::Step(true).hint(),
            Action::Step(false).hint(),
            onwards,
            Action::Edit.hint(),
            Action::Open.labelled("details"),
            Action::Follow.hint(),
        ]
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
        self.panels.iter().for_each(|panel| panel.draw(painter.theme, painter.frame));
    }

    fn open_row(&mut self, trace: &SharedTrace) -> Opened {
        let (Ok(detail), Some(step)) = (trace.scripts(), self.selected_step()) else { return Opened::Nothing };
        Opened::Text(task_name(detail.job(), detail.job().task_of(step)), details(trace, detail, step))
    }

    fn position(&self, trace: &SharedTrace) -> Option<Position> {
        Some(trace.scripts().ok()?.position_of(trace.timeline(), self.selected_step()?))
    }

    fn counts_lines(&self) -> bool {
        self.phase == Phase::Map
    }
}

/// The file that a mapper reads, or the reducer that a combiner works for.
fn split_of(job: &RecordedJob, step: usize) -> Option<String> {
    let task = job.task_of(step);
    match task.role {
        ScriptRole::Mapper => {
            Some(base_name(&job.excerpt.file_of(&job.excerpt.splits[job.steps[step].task]).source.name).into())
        }
        ScriptRole::Combiner if job.job.reducers() > 1 => Some(format!("for reducer {}", task.partition + 1)),
        ScriptRole::Combiner | ScriptRole::Reducer => None,
    }
}

/// All that is known of a step, uncut.
fn details(trace: &SharedTrace, detail: &ScriptDetail, index: usize) -> Vec<(String, Tone)> {
    let (job, step) = (detail.job(), &detail.job().steps[index]);
    let places =
        job.lines_behind_reads([index]).into_iter().filter_map(|step| job.steps[step].line()).map(|it| trace.place(it));
    let places = Some(places.take(LINES_LISTED).collect_vec()).filter(|places| !places.is_empty());
    let read = if step.is_end() { "The end of input".into() } else { escaped(&step.read) };
    let sections: [(String, Vec<String>); 4] = [
        (places.map_or("Reads".into(), |places| format!("Reads, from {}", listed(places))), vec![read]),
        (
            "Prints".into(),
            job.printed[step.printed.clone()].iter().take(LINES_LISTED).map(|line| escaped(&line.text)).collect(),
        ),
        ("On stderr".into(), step.stderr.iter().tail(LINES_LISTED).map(|line| escaped(line)).collect()),
        (
            "Variables".into(),
            detail.variables_at(index).map(|it| format!("{} = {}", it.now.name, it.now.value)).collect(),
        ),
    ];
    let section = |(heading, lines): (String, Vec<String>)| {
        let lines = lines.into_iter().map(|line| (format!("  {}", escape_invisible(&line)), Tone::Plain));
        [(heading, Tone::Faint)].into_iter().chain(lines)
    };
    sections.into_iter().filter(|(_, lines)| !lines.is_empty()).flat_map(section).collect()
}
