//! One job as it was recorded. Its tasks, steps and printed lines are each numbered in the order in which they happen.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::excerpt::Excerpt;
use super::key_index::KeyIndex;
use crate::input::{LineId, Source};
use crate::streaming::chain::{ScriptJob, ScriptRole};
use crate::streaming::script::{FailureCause, PythonState, Timing};

pub struct RecordedJob {
    pub job: ScriptJob,
    pub excerpt: Excerpt,
    /// In the order of [`ScriptRole`], for each command that names a file of text.
    pub sources: [Option<ScriptSource>; 3],
    /// The mappers, then the combiners, then the reducers that have input; and last, one that fails for having
    /// none. A stage that fails is the last.
    pub tasks: Vec<RecordedTask>,
    pub steps: Vec<ScriptStep>,
    pub printed: Vec<PrintedLine>,
    /// For each input, the step that reads each of its lines.
    pub line_steps: Vec<Vec<usize>>,
    /// The printed lines that are the job's result.
    pub output: Range<usize>,
}

pub struct ScriptSource {
    /// As the command names it.
    pub name: String,
    pub file: Arc<Source>,
    pub text: String,
}

pub struct RecordedTask {
    pub role: ScriptRole,
    /// Hadoop's, from 0. A combiner has its mapper's.
    pub number: usize,
    /// The reducer that its records are for, unless it is a mapper.
    pub partition: u32,
    /// The input that it, or its mapper, reads; a reducer has none.
    pub input: Option<usize>,
    /// One for each line that it was given, and one for the end of input.
    pub steps: Range<usize>,
    /// The step in which it ended.
    pub last_step: usize,
    pub failure: Option<FailureCause>,
    pub timing: Timing,
    /// Of the keys that it reads; a mapper's are its lines.
    pub(super) key_index: OnceLock<KeyIndex>,
}

pub struct ScriptStep {
    pub task: usize,
    pub origin: StepOrigin,
    /// Empty at the end of input.
    pub read: Arc<[u8]>,
    /// Of a record, how many bytes of `read` are its key.
    pub key_length: usize,
    pub printed: Range<usize>,
    pub stderr: Vec<Arc<[u8]>>,
    pub python: Option<PythonState>,
}

/// Where what a step reads comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOrigin {
    /// With the index of its file in its input, and its number there.
    Line {
        id: LineId,
        file: usize,
        number: u64,
    },
    Printed(usize),
    EndOfInput,
}

pub struct PrintedLine {
    pub text: Arc<[u8]>,
    pub step: usize,
    /// The step of a later task that reads it.
    pub reader: Option<usize>,
}

impl RecordedJob {
    pub fn task_of(&self, step: usize) -> &RecordedTask {
        &self.tasks[self.steps[step].task]
    }

    pub fn tasks_of(&self, role: ScriptRole) -> impl Iterator<Item = &RecordedTask> {
        self.tasks.iter().filter(move |task| task.role == role)
    }

    /// The steps of a stage, which follow each other.
    pub fn steps_of(&self, role: ScriptRole) -> Range<usize> {
        let before = |role: usize| self.steps.partition_point(|step| (self.tasks[step.task].role as usize) < role);
        before(role as usize)..before(role as usize + 1)
    }

    /// Which mapper or reducer a task is, from 1. Mappers are counted in the order of the input.
    pub fn ordinal_of(&self, task: &RecordedTask) -> usize {
        match task.role {
            ScriptRole::Reducer => task.number + 1,
            _ => self.tasks.iter().take_while(|it| it.number != task.number).count() + 1,
        }
    }

    /// The first task that failed.
    pub fn failed_task(&self) -> Option<&RecordedTask> {
        self.tasks.iter().find(|task| task.failure.is_some())
    }

    /// Whether a reducer fails that has no input.
    pub fn fails_when_idle(&self) -> bool {
        self.tasks.last().is_some_and(|task| task.role == ScriptRole::Reducer && task.steps.len() == 1)
    }

    /// Whether the script lived to see the step.
    pub fn was_reached(&self, step: usize) -> bool {
        step <= self.task_of(step).last_step
    }

    pub fn failure_at(&self, step: usize) -> Option<FailureCause> {
        self.task_of(step).failure.filter(|_| self.task_of(step).last_step == step)
    }

    /// The value of the record that a combiner or a reducer reads.
    pub fn value_read_in(&self, step: usize) -> &[u8] {
        let (step, [_, separator, ..]) = (&self.steps[step], self.job.streaming.reducer_line(b"", b""));
        &step.read[step.key_length + separator.len()..]
    }

    /// The number of the part file that a line of the output is in.
    pub fn part_of(&self, printed: usize) -> u32 {
        self.task_of(self.printed[printed].step).number as u32
    }

    /// The lines of the output, by the number of their part file.
    pub fn output_in_order(&self) -> Vec<usize> {
        let mut lines: Vec<usize> = self.output.clone().collect();
        lines.sort_by_key(|printed| self.part_of(*printed));
        lines
    }
}

impl ScriptStep {
    pub fn key(&self) -> &[u8] {
        &self.read[..self.key_length]
    }

    pub fn line(&self) -> Option<LineId> {
        if let StepOrigin::Line { id, .. } = self.origin { Some(id) } else { None }
    }

    pub fn is_end(&self) -> bool {
        self.origin == StepOrigin::EndOfInput
    }
}
