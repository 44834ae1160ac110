//! The right answer for some lines.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use hashbrown::HashMap;
use itertools::Itertools;

use super::compare::Printed;
use super::inputs::{Case, CaseLine, File, by_file, text_of};
use super::trials::{Pipeline, Setup, ValueOrder};
use super::verdict::Standard;
use crate::engine;
use crate::engine::{BoundJob, RowSink};
use crate::input::{Input, InputFile, ScanOptions, Source, lock};
use crate::job::{Job, Pair, PlainForm, Side};
use crate::streaming::{Chain, Streaming};

const MOST_ANSWER_BYTES: usize = 128 << 20;
/// The answers for cases up to this size are kept, since every student is tried on the same ones.
const MOST_REMEMBERED_LINES: usize = 20_000;

pub enum Oracle {
    Job(Box<JobOracle>),
    Solution(Box<Solution>),
    /// The answer for these lines only.
    File(Case, Printed),
    None,
}

pub enum Answer {
    Known(Printed),
    Unknown,
    /// The solution fails on these lines, so they are not an input of the exercise.
    Undefined,
}

pub struct Solution {
    pub pipeline: Pipeline,
    pub setup: Setup,
}

pub struct JobOracle {
    pub bound: BoundJob,
    files: Arc<[File]>,
    known: Mutex<HashMap<u64, String>>,
}

impl Oracle {
    pub fn standard(&self) -> Standard {
        match self {
            Self::Job(_) => Standard::Job,
            Self::Solution(_) => Standard::Solution,
            Self::File(..) => Standard::ExpectedFile,
            Self::None => Standard::Consistency,
        }
    }

    pub fn answers_any_input(&self) -> bool {
        matches!(self, Self::Job(_) | Self::Solution(_))
    }

    pub fn forget(&self) {
        if let Self::Solution(solution) = self {
            solution.pipeline.forget();
        }
    }

    /// `whole` is a side that the scripts read from its file, and so always see all of.
    pub fn answer(&self, case: &[CaseLine], whole: Option<Side>) -> Result<Answer> {
        Ok(match self {
            Self::Job(oracle) => Answer::Known(oracle.answer(case, whole)?),
            Self::Solution(solution) => {
                let run = solution.pipeline.run(case, &solution.setup, false)?;
                if run.has_result() { Answer::Known(run.result) } else { Answer::Undefined }
            }
            Self::File(lines, answer) if lines.iter().map(|it| &it.text).eq(case.iter().map(|it| &it.text)) => {
                Answer::Known(answer.clone())
            }
            Self::File(..) | Self::None => Answer::Unknown,
        })
    }
}

impl Solution {
    /// It runs as in a local test with `sort`. The job's options may be one student's alone, so the solution gets them
    /// only if it needs them: if it fails on `lines` without, or depends on the order of a key's values.
    pub fn new(chain: &Chain, options: &Streaming, files: &Arc<[File]>, lines: &[CaseLine]) -> Result<Self> {
        let pipeline = Pipeline::new(chain, files);
        let setup = Setup { is_pipe: true, ..Setup::PLAIN };
        let rows = |order| -> Result<Option<Vec<String>>> {
            let run = pipeline.run(lines, &Setup { order, ..setup.clone() }, false)?;
            Ok(run.has_result().then(|| run.result.text().lines().map(String::from).sorted().collect()))
        };
        let needs_options = !options.properties.is_empty() && {
            let sorted = rows(ValueOrder::Sorted)?;
            sorted.is_none() || sorted != rows(ValueOrder::Reversed)?
        };
        Ok(if needs_options {
            Self { pipeline: pipeline.with(options.clone()), setup: Setup::PLAIN }
        } else {
            Self { pipeline, setup }
        })
    }
}

impl JobOracle {
    pub fn new(bound: &BoundJob, files: &Arc<[File]>) -> Self {
        Self { bound: bound.clone(), files: Arc::clone(files), known: Mutex::default() }
    }

    pub fn answer(&self, case: &[CaseLine], whole: Option<Side>) -> Result<Printed> {
        let hash = foldhash::quality::FixedState::default().hash_one((case, whole));
        if let Some(text) = lock(&self.known).get(&hash) {
            return Ok(Printed::of(text));
        }
        let answer = self.answer_to(&self.bound.plan.job, case, whole)?;
        lock(&self.known).extend((case.len() <= MOST_REMEMBERED_LINES).then(|| (hash, answer.text())));
        Ok(answer)
    }

    /// The result of `job`, much as a script would print it.
    pub fn answer_to(&self, job: &Job, case: &[CaseLine], whole: Option<Side>) -> Result<Printed> {
        let input = |side: Side| {
            let own = &self.bound.inputs[side];
            if whole == Some(side) {
                return own.clone();
            }
            let in_memory = |lines: &[CaseLine]| {
                let file = &self.files[lines[0].file];
                let source = Source::in_memory(file.name(), [&file.preamble[..], &text_of(lines)].concat());
                Arc::new(InputFile { source, dialect: file.input.dialect.clone() })
            };
            Input { files: by_file(case).filter(|lines| lines[0].side == side).map(in_memory).collect(), ..own.clone() }
        };
        let bound = BoundJob::with_inputs(job.clone(), Pair::from_fn(input))?;
        let rows = TextRows { form: bound.plan.plain_form(), text: Mutex::default() };
        engine::run(&bound, &ScanOptions::default(), &rows)?.totals.iter().try_for_each(|it| it.write_to(&rows))?;
        let text = lock(&rows.text).to_str_lossy().into_owned();
        Ok(Printed::of(match rows.form {
            PlainForm::Object => format!("{{{}}}\n", text.lines().join(", ")),
            _ => text,
        }))
    }
}

/// A line for each row, or for each entry of an object.
struct TextRows {
    form: PlainForm,
    text: Mutex<Vec<u8>>,
}

impl RowSink for TextRows {
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        let row = row.map(|value| value.unwrap_or_default().to_str_lossy()).collect_vec();
        let line = match self.form {
            PlainForm::Object => format!("{}: {}", serde_json::json!(row[0]), row[1]),
            PlainForm::Commas => row.join(","),
            _ => row.join("\t"),
        };
        out.extend((line + "\n").into_bytes());
    }

    fn write(&self, encoded: &[u8]) -> Result<()> {
        let mut text = lock(&self.text);
        text.extend(encoded);
        ensure!(text.len() <= MOST_ANSWER_BYTES, "the join has too many rows to compare; try --quick or smaller files");
        Ok(())
    }
}
