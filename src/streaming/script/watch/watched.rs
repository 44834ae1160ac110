//! What a script did, step by step. Step n deals with its nth line, from 0, and one more follows the end of input.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::streaming::rules::hadoop_lines;
use crate::streaming::script::limits::FailureCause;

#[derive(Default)]
pub struct Watched {
    pub stdout: SteppedOutput,
    pub stderr: SteppedOutput,
    /// Of a Python script, for each step that it came to.
    pub states: Vec<Option<PythonState>>,
    /// The step in which it ended.
    pub last_step: usize,
    pub failure: Option<FailureCause>,
    pub timing: Timing,
}

/// How it is known which step printed a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    #[default]
    Seen,
    /// The script holds its output back, and was run on each start of its input.
    Replayed,
    /// Everything is put down to the last step.
    Unknown,
}

/// A Python script at the end of a step.
#[derive(Clone, Debug, Default)]
pub struct PythonState {
    /// The line of source that it is at, from 1; 0 if it has run none.
    pub line: u32,
    /// In ascending order.
    pub lines_run: Vec<u32>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Arc<str>,
    pub value: Arc<str>,
}

#[derive(Default)]
pub struct SteppedOutput {
    pub(super) bytes: Vec<u8>,
    /// For each line feed, the step that printed it.
    pub(super) steps: Vec<u32>,
}

impl SteppedOutput {
    pub(super) fn of_one_step(bytes: &[u8], step: usize) -> Self {
        let mut output = Self::default();
        output.extend(bytes, step);
        output
    }

    pub(super) fn extend(&mut self, bytes: &[u8], step: usize) {
        self.steps.extend(memchr::memchr_iter(b'\n', bytes).map(|_| step as u32));
        self.bytes.extend(bytes);
    }

    /// Each line with the step that finished it. One that is left unfinished is `last_step`'s.
    pub fn lines(&self, last_step: usize) -> impl Iterator<Item = (usize, &[u8])> {
        let steps = self.steps.iter().map(|step| *step as usize).chain([last_step]);
        let lines = steps.zip(self.bytes.lines_with_terminator());
        lines.flat_map(|(step, line)| hadoop_lines(line).map(move |line| (step, line)))
    }
}
