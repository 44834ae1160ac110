//! What only a recording can tell: each step of the user's scripts.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::position::{Phase, Position};
use super::timeline::Timeline;
use crate::input::LineId;
use crate::streaming::{RecordedJob, Recording, ScriptRole, Variable};
use crate::text::words_in;

/// One job of a recording.
#[derive(Clone)]
pub struct ScriptDetail {
    pub recording: Arc<Recording>,
    pub job_index: usize,
    /// The steps that read each key, by its rank, which is also its number.
    pub keys: Arc<[Range<usize>]>,
    /// The printed line behind each row of the result.
    pub output: Arc<[usize]>,
}

/// A variable at the end of a step.
pub struct VariableChange<'r> {
    pub now: &'r Variable,
    /// Its value after the step before, if it had one.
    pub before: Option<&'r str>,
    /// The line that the step read.
    read: &'r [u8],
}

impl ScriptDetail {
    pub fn job(&self) -> &RecordedJob {
        &self.recording.jobs[self.job_index]
    }

    /// The scripts' steps that a phase has. Those of the map phase include the combiners'.
    pub fn steps_in(&self, phase: Phase) -> Range<usize> {
        let reduce = self.job().steps_of(ScriptRole::Reducer);
        match phase {
            Phase::Map => 0..reduce.start,
            Phase::Reduce => reduce,
            Phase::Input | Phase::Shuffle | Phase::Result => 0..0,
        }
    }

    pub fn step_of(&self, line: LineId) -> usize {
        self.job().line_steps[line.input][line.ordinal as usize]
    }

    pub fn step_at(&self, timeline: Timeline, position: Position) -> Option<usize> {
        let within = timeline.step_of(position) - timeline.steps_of(position.phase()).start;
        self.steps_in(position.phase()).nth(within as usize)
    }

    pub fn position_of(&self, timeline: Timeline, step: usize) -> Position {
        let phase = if self.steps_in(Phase::Map).contains(&step) { Phase::Map } else { Phase::Reduce };
        timeline.position_at(timeline.steps_of(phase).start + (step - self.steps_in(phase).start) as u64)
    }

    /// The key that a reducer reads in a step.
    pub fn key_at(&self, step: usize) -> Option<u32> {
        let rank = self.keys.partition_point(|key| key.end <= step);
        self.keys.get(rank).is_some_and(|key| key.contains(&step)).then_some(rank as u32)
    }

    /// The row of the result that what a step reads leads to first.
    pub fn row_after(&self, step: usize) -> Option<usize> {
        let printed = self.job().printed_because_of(self.job().onward_from(step).last()?)?;
        self.output.iter().position(|line| *line == printed)
    }

    pub fn variables_at(&self, step: usize) -> impl Iterator<Item = VariableChange<'_>> {
        let job = self.job();
        let earlier = job.steps[job.task_of(step).steps.start..step].iter().rev().find_map(|it| it.python.as_ref());
        job.steps[step].python.iter().flat_map(|state| &state.variables).map(move |now| {
            let before = earlier.and_then(|state| state.variables.iter().find(|it| it.name == now.name));
            VariableChange { now, before: before.map(|it| &*it.value), read: &job.steps[step].read }
        })
    }
}

impl VariableChange<'_> {
    pub fn has_changed(&self) -> bool {
        self.before != Some(&self.now.value)
    }

    /// Whether it merely holds pieces of the line, and so is no part of what the script keeps from line to line.
    pub fn echoes_the_line(&self) -> bool {
        let value = self.now.value.replace("\\t", " ").replace("\\n", " ").to_ascii_lowercase();
        let is_in_line = |word: &[u8]| word == b"u" || self.read.to_ascii_lowercase().contains_str(word);
        value.contains(['\'', '"']) && !value.starts_with('{') && words_in(value.as_bytes()).all(is_in_line)
    }
}
