//! One job of a recording as a [`Trace`].

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::outline::outline_of;
use super::tables::{explained_keys, input_lines, output_lines};
use crate::input::{LineId, Progress, escaped};
use crate::problems::Finding;
use crate::streaming::{RecordedJob, Recording, ScriptRole, StepOrigin};
use crate::table::{Picked, SharedTable};
use crate::trace::drill_down::{DrillDown, Explanation};
use crate::trace::interface::{Detail, SharedTrace, Trace};
use crate::trace::outline::Outline;
use crate::trace::records::{Location, SortedRecord};
use crate::trace::script_detail::ScriptDetail;
use crate::trace::shuffle::Shuffle;

pub struct RecordedTrace {
    detail: ScriptDetail,
    outline: Outline,
    shuffle: Shuffle,
}

impl RecordedTrace {
    /// The job with this index, or the last that ran.
    pub fn of_job(recording: &Arc<Recording>, job_index: usize) -> SharedTrace {
        let job_index = job_index.min(recording.jobs.len() - 1);
        let job = &recording.jobs[job_index];
        let keys = job.tasks_of(ScriptRole::Reducer).flat_map(|task| job.keys_among(task.steps.clone())).collect_vec();
        let placed = keys.iter().zip(0..).map(|(steps, key)| (job.task_of(steps.start).partition, key));
        let shuffle =
            Shuffle::new(placed, job.job.reducers(), |key| keys[key as usize].len() as u64).without_key_ends();
        let (recording, output) = (Arc::clone(recording), job.output_in_order().into());
        let detail = ScriptDetail { recording, job_index, keys: keys.into(), output };
        Arc::new(Self { outline: outline_of(&detail), detail, shuffle })
    }

    /// For each job of a chain, its first step when the steps are numbered through all of them.
    pub fn first_steps(recording: &Arc<Recording>) -> Vec<u64> {
        let lengths = (0..recording.jobs.len()).map(|job| Self::of_job(recording, job).timeline().last_step() + 1);
        lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect()
    }

    fn job(&self) -> &RecordedJob {
        self.detail.job()
    }

    /// The mapper's or combiner's step that printed what a reducer reads.
    fn printer_of(&self, step: usize) -> Option<usize> {
        let StepOrigin::Printed(printed) = self.job().steps[step].origin else { return None };
        Some(self.job().printed[printed].step)
    }

    fn ordinals_with(&self, keys: &[u32], input: usize) -> impl Iterator<Item = u64> {
        let reads = keys.iter().flat_map(|key| self.detail.keys[*key as usize].clone());
        let lines = self.job().lines_behind_reads(reads).into_iter().filter_map(|it| self.job().steps[it].line());
        lines.filter(move |line| line.input == input).map(|line| line.ordinal)
    }
}

impl Trace for RecordedTrace {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn shuffle(&self) -> &Shuffle {
        &self.shuffle
    }

    fn detail(&self) -> Detail<'_> {
        Detail::Scripts(&self.detail)
    }

    fn with_reducers(&self, reducers: u32, progress: &Progress) -> Result<SharedTrace> {
        let ScriptDetail { recording, job_index, .. } = &self.detail;
        let mut chain = recording.chain.clone();
        chain.jobs[*job_index].streaming.reducers = Some(reducers);
        Ok(Self::of_job(&Recording::new(chain, recording.first_job().excerpt.clone(), progress)?.into(), *job_index))
    }

    fn input_lines(&self, input: usize) -> SharedTable {
        input_lines(&self.detail, input)
    }

    fn locate(&self, line: LineId) -> Location {
        match self.job().steps[self.detail.step_of(line)].origin {
            StepOrigin::Line { file, number, .. } => Location { file, number },
            StepOrigin::Printed(_) | StepOrigin::EndOfInput => unreachable!("a line's step reads that line"),
        }
    }

    fn line_at(&self, input: usize, Location { file, number }: Location) -> Option<LineId> {
        let lines = (0..self.outline.inputs[input].ledger.read).map(|ordinal| LineId { input, ordinal });
        lines
            .filter(|line| self.locate(*line).file == file)
            .min_by_key(|line| self.locate(*line).number.abs_diff(number))
    }

    /// Only the scripts say what is wrong with a line.
    fn findings(&self, _: LineId) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    fn key_of(&self, line: LineId) -> Option<u32> {
        self.reading_of(line).map(|(rank, _)| rank)
    }

    fn key_text(&self, key: u32) -> String {
        escaped(self.job().steps[self.detail.keys[key as usize].start].key())
    }

    fn find_key(&self, text: &str) -> Option<u32> {
        (0..self.shuffle.key_count()).find(|key| self.key_text(*key) == text)
    }

    fn values_from(&self, key: u32, input: usize) -> u64 {
        let printers = self.detail.keys[key as usize].clone().filter_map(|step| self.printer_of(step));
        printers.filter(|step| self.job().task_of(*step).input == Some(input)).count() as u64
    }

    fn read_sorted(&self, indexes: &[u64]) -> Result<Vec<SortedRecord>> {
        let record = |index: &u64| {
            let (rank, value) = self.shuffle.reading_of_value(*index);
            let step = self.detail.keys[rank as usize].start + value as usize;
            let line = self.printer_of(step).and_then(|printer| self.job().steps[printer].line());
            SortedRecord { line, value: escaped(self.job().value_read_in(step)) }
        };
        Ok(indexes.iter().map(record).collect())
    }

    fn reading_of(&self, line: LineId) -> Option<(u32, u64)> {
        let step = self.job().onward_from(self.detail.step_of(line)).last()?;
        self.detail.key_at(step).map(|rank| (rank, (step - self.detail.keys[rank as usize].start) as u64))
    }

    fn result(&self) -> SharedTable {
        output_lines(&self.detail)
    }
}

impl DrillDown for RecordedTrace {
    fn explain_keys(&self, keys: Vec<u32>) -> Explanation {
        Explanation { keys, related: Vec::new(), conflicts: Vec::new() }
    }

    fn explain_text(&self, typed: &str) -> Result<Explanation> {
        let starting =
            || (0..self.shuffle.key_count()).filter(|key| self.key_text(*key).starts_with(typed)).collect_vec();
        let keys = self.find_key(typed).map_or_else(starting, |key| vec![key]);
        ensure!(!keys.is_empty(), "no reducer reads a key that starts with {typed}");
        Ok(self.explain_keys(keys))
    }

    fn explained(&self, explanation: &Explanation) -> SharedTable {
        explained_keys(&self.detail, explanation.keys.clone())
    }

    fn lines_of_keys(&self, input: usize, keys: &[u32]) -> SharedTable {
        Arc::new(Picked { base: self.input_lines(input), rows: self.ordinals_with(keys, input).collect() })
    }

    fn first_lines(&self, key: u32, input: usize, count: u64) -> Vec<LineId> {
        self.ordinals_with(&[key], input).take(count as usize).map(|ordinal| LineId { input, ordinal }).collect()
    }
}
