//! What the user's scripts read and printed, a row for each line, and the lines behind a line of their output.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::input::escaped;
use crate::streaming::{RecordedJob, ScriptStep, StepOrigin};
use crate::table::{Entries, Entry, Heading, Link, Role, SharedTable, Table, Tone, computed};
use crate::trace::interface::SharedTrace;
use crate::trace::position::Phase;
use crate::trace::script_detail::ScriptDetail;

/// The steps of one phase. Each has a row for the line that it read, and then one for each line of stdout and stderr.
pub struct Transcript {
    detail: ScriptDetail,
    steps: Range<usize>,
    /// For each step and one past the last, its first row.
    first_rows: Vec<u64>,
}

impl Transcript {
    pub fn new(detail: &ScriptDetail, phase: Phase) -> Arc<Self> {
        let (steps, mut first_rows) = (detail.steps_in(phase), vec![0]);
        for (nth, step) in detail.job().steps[steps.clone()].iter().enumerate() {
            first_rows.push(first_rows[nth] + (1 + step.printed.len() + step.stderr.len()) as u64);
        }
        Arc::new(Self { detail: detail.clone(), steps, first_rows })
    }

    pub fn rows_of(&self, step: usize) -> Range<u64> {
        self.first_rows[step - self.steps.start]..self.first_rows[step - self.steps.start + 1]
    }

    pub fn step_of(&self, row: u64) -> Option<usize> {
        self.steps.clone().nth(self.first_rows.partition_point(|first| *first <= row) - 1)
    }

    fn fill(&self, index: usize, nth: usize, entry: &mut Entry) {
        let (job, step) = (self.detail.job(), &self.detail.job().steps[index]);
        entry.link = link_of(job, index, &self.detail);
        let printed = nth.checked_sub(1).and_then(|nth| step.printed.clone().nth(nth));
        match (nth, printed) {
            (0, _) => {
                match step.origin {
                    StepOrigin::Line { number, .. } => entry.number(number),
                    StepOrigin::Printed(_) => entry.number(index - job.task_of(index).steps.start + 1),
                    StepOrigin::EndOfInput => entry.text(""),
                };
                let task = job.task_of(index);
                match step.is_end() {
                    true => {
                        entry.marked_if(false, "end").shown(format_args!("({} {})", task.role, job.ordinal_of(task)))
                    }
                    false => entry.marked_if(false, "in").text(&escaped(&step.read)),
                };
                entry.tone = match job.failure_at(index) {
                    Some(_) => Tone::Error,
                    None if job.was_reached(index) => Tone::Plain,
                    None => Tone::Faint,
                };
            }
            (_, Some(printed)) => _ = entry.text("").marked_if(true, "out").text(&escaped(&job.printed[printed].text)),
            (_, None) => {
                entry.text("").marked_if(false, "err").text(&escaped(&step.stderr[nth - 1 - step.printed.len()]));
                entry.tone = Tone::Faint;
            }
        }
    }
}

/// The line that a step reads, or that its record was printed for; or else its key.
fn link_of(job: &RecordedJob, step: usize, detail: &ScriptDetail) -> Link {
    let mapping = match job.steps[step].origin {
        StepOrigin::Printed(printed) => job.printed[printed].step,
        _ => step,
    };
    job.steps[mapping].line().map(Link::Line).or_else(|| detail.key_at(step).map(Link::Key)).unwrap_or_default()
}

impl Table for Transcript {
    fn headings(&self) -> Vec<Heading> {
        vec![Role::Ordinal.named("#"), Role::Outcome.named("io"), Role::Text.named("line")]
    }

    fn row_count(&self) -> u64 {
        self.first_rows[self.steps.len()]
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        for (row, step) in rows.iter().filter_map(|row| Some((row, self.step_of(*row)?))) {
            out.add(|entry| self.fill(step, (row - self.rows_of(step).start) as usize, entry));
        }
        Ok(())
    }
}

/// The lines of input behind a row of the result, if there is such a row.
pub fn lines_behind(trace: &SharedTrace, row: Option<usize>) -> Result<SharedTable> {
    let (detail, trace) = (trace.scripts()?.clone(), Arc::clone(trace));
    let steps =
        row.and_then(|row| detail.output.get(row)).map(|line| detail.job().lines_behind(*line)).unwrap_or_default();
    Ok(computed(vec![Role::Place.named("place"), Role::Text.named("line")], steps.len(), move |row, entry| {
        let step: &ScriptStep = &detail.job().steps[steps[row]];
        if let Some(line) = step.line() {
            entry.text(&trace.short_place(line)).text(&escaped(&step.read)).link = Link::Line(line);
        }
    }))
}
