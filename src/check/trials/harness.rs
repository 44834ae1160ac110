//! Trying the scripts on an input, and finding the smallest input that goes wrong in the same way.

use std::mem::{Discriminant, discriminant};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::pipeline::{Failure, Pipeline, Run, ScriptRole, Shortcuts};
use super::setup::Setup;
use crate::check::compare::{Oracle, ResultForm, unshared_lines};
use crate::check::inputs::{Case, CaseLine, by_file, only, shrink};
use crate::check::verdict::{Evidence, InputLine};
use crate::streaming::{FailureCause, hadoop_lines};

/// Shrinking stops after this long, or after this many runs that hang.
const SHRINKING_TIME: Duration = Duration::from_secs(20);
const SHRINKING_HANGS: u32 = 3;
/// Of a longer result, only the lines that differ are shown.
const LINES_SHOWN_WHOLE: usize = 8;

pub struct Harness<'a> {
    pub pipeline: Pipeline<'a>,
    pub oracle: Oracle<'a>,
    pub form: ResultForm,
}

/// What a run is compared with.
#[derive(Clone)]
pub enum Against {
    Job,
    /// The answer for one input only.
    Text(String),
    /// The scripts' own result in another setup.
    Own(Setup),
    /// The scripts need only not fail.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Differs,
    Fails(ScriptRole, Discriminant<FailureCause>),
}

pub struct Observation {
    pub case: Case,
    pub setup: Setup,
    pub against: Against,
    pub run: Run,
    pub expected: Option<String>,
    pub symptom: Option<Symptom>,
}

impl Harness<'_> {
    pub fn observe(&self, case: &[CaseLine], setup: &Setup, against: &Against) -> Result<Observation> {
        self.observe_in(Shortcuts::default(), case, setup, against)
    }

    /// Whether the scripts are right on `case`, reusing earlier map output.
    pub fn passes(&self, case: &[CaseLine], setup: &Setup, against: &Against) -> Result<bool> {
        Ok(self
            .observe_in(Shortcuts { recalls: true, ..Shortcuts::default() }, case, setup, against)?
            .symptom
            .is_none())
    }

    /// The first of `cases` that goes wrong, shrunk.
    pub fn hunt(&self, cases: &[Case], setup: &Setup, against: &Against) -> Result<Option<Observation>> {
        // Reusing map output saves most runs of the mapper. If a real run does not confirm a find, search without it.
        for recalls in [true, false] {
            let shortcuts = Shortcuts { recalls, is_impatient: false };
            let tried = cases.par_iter().map(|case| self.observe_in(shortcuts, case, setup, against));
            let first = tried.find_first(|seen| !seen.as_ref().is_ok_and(|seen| seen.symptom.is_none()));
            let Some(first) = first.transpose()? else { break };
            if let Some(smallest) = self.shrunk(&first, recalls)? {
                return Ok(Some(smallest));
            }
        }
        Ok(None)
    }

    pub fn smallest(&self, seen: Observation) -> Result<Observation> {
        Ok(self.shrunk(&seen, true)?.unwrap_or(seen))
    }

    /// None if the smaller input does not go wrong when it is run in full.
    fn shrunk(&self, seen: &Observation, recalls: bool) -> Result<Option<Observation>> {
        let Observation { setup, against, symptom, .. } = seen;
        let failure = seen.run.failure.as_ref();
        // An expected text is for the whole input, so a smaller input can only show a script that fails.
        let against = if let Against::Text(_) = against { &Against::Nothing } else { against };
        if failure.is_none() && matches!(against, Against::Nothing) {
            return Ok(None);
        }
        let is_impatient = seen.has_hung();
        let (deadline, mut hangs) = (Instant::now() + SHRINKING_TIME, 0);
        let mut fails = |case: &[CaseLine]| {
            if hangs == SHRINKING_HANGS || Instant::now() > deadline {
                return Ok(false);
            }
            let again = self.observe_in(Shortcuts { recalls, is_impatient }, case, setup, against)?;
            hangs += u32::from(again.has_hung());
            Ok(again.symptom == *symptom)
        };
        let mut case = only(&seen.case, |line| failure.and_then(|it| it.file).is_none_or(|file| file == line.file));
        // Most scripts that fail do so on any input.
        if failure.is_some() && case.len() > 1 && fails(&case[..1])? {
            case.truncate(1);
        }
        let again =
            self.observe_in(Shortcuts { recalls: false, is_impatient }, &shrink(case, fails)?, setup, against)?;
        let cause = |again: Observation| match (again.run.failure.clone(), failure) {
            // Report the original timeout, not the shorter one used while shrinking.
            (Some(own), Some(first)) if is_impatient => {
                let failure = Some(Failure { cause: first.cause, ..own });
                Observation { run: Run { failure, ..again.run }, ..again }
            }
            _ => again,
        };
        Ok((again.symptom == *symptom).then(|| cause(again)))
    }

    fn observe_in(
        &self,
        shortcuts: Shortcuts,
        case: &[CaseLine],
        setup: &Setup,
        against: &Against,
    ) -> Result<Observation> {
        let mut is_comparable = true;
        let expected = match against {
            Against::Job => Some(self.oracle.answer(case)?),
            Against::Text(text) => Some(text.clone()),
            Against::Own(other) => {
                let run = self.pipeline.run(case, other, shortcuts)?;
                is_comparable = run.failure.is_none();
                Some(run.result())
            }
            Against::Nothing => None,
        };
        self.pipeline.answer_bytes.fetch_max(expected.as_ref().map_or(0, String::len), Relaxed);
        let run = if is_comparable { self.pipeline.run(case, setup, shortcuts)? } else { Run::default() };
        let symptom = match (&run.failure, &expected) {
            (Some(failure), _) => Some(Symptom::Fails(failure.role, discriminant(&failure.cause))),
            (None, Some(expected)) if is_comparable && !self.form.agrees(expected, &run.result()) => {
                Some(Symptom::Differs)
            }
            (None, _) => None,
        };
        Ok(Observation { case: case.to_vec(), setup: setup.clone(), against: against.clone(), run, expected, symptom })
    }

    pub fn evidence(&self, seen: &Observation) -> Evidence {
        let (run, text) = (&seen.run, |bytes: &[u8]| self.pipeline.decoded(bytes).0);
        let mut input = Vec::new();
        for file_lines in by_file(&seen.case) {
            let (file, splits) = (&self.oracle.files[file_lines[0].file], || seen.setup.feed.splits(file_lines));
            let mut add = |line, bytes: &[u8], split| {
                let split = (splits().count() > 1).then_some(split);
                input.push(InputLine { file: file.name().to_owned(), line, text: text(bytes), split });
            };
            (1..).zip(hadoop_lines(&file.preamble)).for_each(|(number, heading)| add(Some(number), heading, 1));
            (1..).zip(splits()).for_each(|(split, own)| own.iter().for_each(|it| add(it.number, &it.text, split)));
        }
        let (mut expected, mut actual) = (seen.expected.clone(), (!run.parts.is_empty()).then(|| run.result()));
        let mut omits_shared_lines = false;
        if let (Some(expected), Some(actual)) = (&mut expected, &mut actual)
            && expected.lines().count().max(actual.lines().count()) > LINES_SHOWN_WHOLE
        {
            let sizes = (expected.len(), actual.len());
            [*expected, *actual] = unshared_lines([expected, actual]);
            omits_shared_lines = sizes != (expected.len(), actual.len());
        }
        Evidence {
            input,
            map_output: run.mapped.as_ref().map(|_| run.map_lines().map(|line| text(line) + "\n").collect()),
            reducer_inputs: run.reducer_inputs.iter().map(|input| text(input)).collect(),
            expected: expected.filter(|_| actual.is_some()),
            other_run: if let Against::Own(other) = &seen.against { Some(other.contrast(&seen.setup)) } else { None },
            actual,
            omits_shared_lines,
            stderr: run.failure.as_ref().map(|failure| failure.stderr.clone()).filter(|text| !text.trim().is_empty()),
        }
    }
}

impl Observation {
    pub fn has_hung(&self) -> bool {
        self.run.failure.as_ref().is_some_and(|failure| matches!(failure.cause, FailureCause::Timeout(_)))
    }
}
