//! An exercise: the lines, the right answer and the generated inputs, which every student's scripts are tried on.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use itertools::Itertools;

use super::compare::{Form, Printed};
use super::inputs::{Case, CaseLine, CaseLoader, Generated, Keying, Lines, by_file, text_of, with_learned_keys};
use super::oracle::{Answer, JobOracle, Oracle, Solution};
use super::trials::{Pipeline, Run, Setup};
use super::verdict::InputSummary;
use crate::engine::BoundJob;
use crate::job::Side;
use crate::streaming::{Chain, Streaming};
use crate::text::byte_size;

/// A larger input is sampled first.
const SMALL_BYTES: u64 = 512 << 10;
/// An expected file holds the answer for the whole input only, so with one the input cannot be sliced.
const MOST_BYTES_AT_ONCE: u64 = 32 << 20;
const DEFAULT_REDUCERS: RangeInclusive<u32> = 3..=12;

/// What the user has said about an exercise.
pub struct Brief {
    pub bound: BoundJob,
    /// False for a [`placeholder_job`](super::placeholder_job).
    pub has_job: bool,
    /// One or two.
    pub inputs: usize,
    pub solution: Option<Chain>,
    pub expected: Option<String>,
    pub streaming: Streaming,
    /// The number of reducers, if the user gave one.
    pub reducers: Option<u32>,
    pub takes_any_column_order: bool,
    /// Stop after the sample of a large input.
    pub is_quick: bool,
}

pub struct Exercise {
    pub(super) brief: Brief,
    pub(super) loader: CaseLoader,
    /// All of the input's lines, or a sample of them.
    pub(super) lines: Lines,
    /// The input's number of lines, if `lines` is a sample.
    pub(super) sampled_from: Option<u64>,
    pub(super) oracle: Oracle,
    /// `None` if it takes the student's own mapper to find the keys.
    pub(super) material: Option<Material>,
}

/// What the trials are made from.
#[derive(Clone)]
pub struct Material {
    /// The clean lines, with their keys.
    pub given: Case,
    pub generated: Generated,
    pub form: Form,
    /// Whether the results for separate keys add up to the result for all.
    pub is_divisible: bool,
    /// Whether a solution's result is a choice among all the keys, such as the top ten.
    pub picks_among_keys: bool,
    /// A side that the scripts read from its file, so that every input must have all of it.
    pub whole_side: Option<Side>,
}

impl Exercise {
    pub fn new(brief: Brief) -> Result<Self> {
        let takes_every_line = brief.solution.is_some() || (brief.inputs == 1 && !brief.has_job);
        let loader = CaseLoader::new(brief.bound.clone(), brief.inputs, takes_every_line)?;
        let (total, bytes) = loader.measure(brief.has_job)?;
        let is_whole = bytes <= SMALL_BYTES || brief.expected.is_some();
        ensure!(
            bytes <= MOST_BYTES_AT_ONCE || !is_whole,
            "--expected takes inputs of up to {}; name the job with --on, or a solution, in its place",
            byte_size(MOST_BYTES_AT_ONCE)
        );
        let mut lines = if is_whole { loader.all() } else { loader.sample() }?;
        let job = brief.has_job.then(|| JobOracle::new(&brief.bound, &loader.files));
        let expected = brief.expected.as_ref().map(Printed::of);
        // A job that gives the expected answer can also judge generated and smaller inputs.
        let agrees = |job: &JobOracle, expected: &Printed| -> Result<bool> {
            let comparison =
                Form::of_job(&job.bound.plan).compare(&job.answer(&lines.together(), None)?, expected, String::new);
            Ok(!comparison.differs() && !comparison.is_reordered)
        };
        let oracle = match (&brief.solution, job, expected) {
            (Some(solution), ..) => {
                Oracle::Solution(Solution::new(solution, &brief.streaming, &loader.files, &lines.clean)?.into())
            }
            (_, Some(job), None) => Oracle::Job(job.into()),
            (_, Some(job), Some(expected)) if agrees(&job, &expected)? => Oracle::Job(job.into()),
            (_, _, Some(expected)) => Oracle::File(lines.together(), expected),
            (None, None, None) => Oracle::None,
        };
        if matches!(oracle, Oracle::File(..)) || (!brief.has_job && lines.dirty.len() > lines.clean.len()) {
            lines = Lines { clean: lines.together(), dirty: Vec::new() };
        }
        ensure!(!lines.clean.is_empty(), "the inputs have no lines to try the scripts on");
        let mut exercise =
            Self { brief, loader, lines, sampled_from: (!is_whole).then_some(total), oracle, material: None };
        exercise.material = match &exercise.oracle {
            Oracle::Job(_) => Some(exercise.material_of_job()?),
            Oracle::Solution(solution) => Some(exercise.material_of_solution(solution)?),
            Oracle::File(..) | Oracle::None => None,
        };
        Ok(exercise)
    }

    fn material_of_job(&self) -> Result<Material> {
        let (given, plan) = (self.lines.clean.clone(), &self.brief.bound.plan);
        let mut form = Form::of_job(plan);
        form.takes_any_order =
            self.brief.takes_any_column_order || (form.takes_any_order && self.brief.expected.is_none());
        let generated =
            Generated::from(&given, Keying::Columns(plan, &self.loader.files), |it| self.has_result(it, &form))?;
        let is_divisible = plan.totals().1.iter().all(|measure| measure.is_additive()) && plan.job.top.is_none();
        Ok(Material { given, generated, form, is_divisible, picks_among_keys: false, whole_side: None })
    }

    fn material_of_solution(&self, Solution { pipeline: solution, setup }: &Solution) -> Result<Material> {
        let run = solution.run(&self.lines.clean, setup, false)?;
        if let Some(failure) = &run.failure {
            bail!("the solution's {failure}\n{}", failure.stderr.lines().tail(8).join("\n"));
        }
        ensure!(run.map_lines().next().is_some(), "the solution's mapper prints nothing for these inputs");
        let mut material = self.material_from(solution, &run, &run.result)?;
        material.whole_side = self.loader.sides.iter().copied().find(|side| run.is_silent(*side, &self.loader.files));
        let mixed = &material.generated.mixed;
        let [whole, parted] = [1, *DEFAULT_REDUCERS.start()]
            .map(|reducers| solution.run(mixed, &Setup { reducers, ..setup.clone() }, false));
        let (whole, parted) = (whole?.result, parted?.result);
        material.form = self.form_of(&[&run.result, &whole]);
        material.is_divisible = !material.form.compare(&whole, &parted, || input_text(mixed)).differs();
        material.picks_among_keys = !material.is_divisible
            || material.given.iter().filter(|it| !it.key.is_empty()).map(|it| &it.key).all_equal();
        ensure!(
            [&run.result, &whole].iter().any(|result| !result.text().trim().is_empty()),
            "the solution's result is empty, so it cannot tell right scripts from wrong ones; is an input missing?"
        );
        Ok(material)
    }

    /// Learns the keys from `run`, in which `guide` ran on the clean lines, and the form from `example`.
    pub(super) fn material_from(&self, guide: &Pipeline, run: &Run, example: &Printed) -> Result<Material> {
        let files =
            by_file(&self.lines.clean).zip(run.mapped.iter().flatten().map(|it| &it.output.stdout[..])).collect_vec();
        let given =
            if files.is_empty() { self.lines.clean.clone() } else { with_learned_keys(&files, &guide.streaming) };
        let form = self.form_of(&[example]);
        let mut lenient = form.clone();
        lenient.zeros_count = false;
        let generated = Generated::from(&given, Keying::Words, |lines| self.has_result(lines, &lenient))?;
        Ok(Material {
            given,
            generated,
            form,
            is_divisible: self.brief.reducers != Some(1),
            picks_among_keys: false,
            whole_side: None,
        })
    }

    pub(super) fn form_of(&self, examples: &[&Printed]) -> Form {
        let mut form = Form::of_examples(examples, self.brief.expected.is_some());
        form.takes_any_order = self.brief.takes_any_column_order;
        form
    }

    fn has_result(&self, lines: &[CaseLine], form: &Form) -> Result<bool> {
        Ok(match self.oracle.answer(lines, None)? {
            Answer::Known(answer) => form.compare(&answer, &Printed::default(), || input_text(lines)).differs(),
            Answer::Unknown => true,
            Answer::Undefined => false,
        })
    }

    /// The numbers of reducers to choose from.
    pub(super) fn reducer_counts(&self, material: &Material) -> RangeInclusive<u32> {
        // A map-only job is run with the setup for one reducer.
        let stated = self.brief.reducers.map(|count| count.max(1));
        stated.or((!material.is_divisible).then_some(1)).map_or(DEFAULT_REDUCERS, |count| count..=count)
    }

    pub(super) fn summary_of(&self, side: Side) -> InputSummary {
        let input = &self.brief.bound.inputs[side];
        let is_table = self.brief.solution.is_none() && self.brief.inputs > 1;
        InputSummary { title: input.title(), reading: is_table.then(|| (input.summary(), input.columns.len())) }
    }
}

pub fn input_text(lines: &[CaseLine]) -> String {
    text_of(lines).to_str_lossy().into_owned()
}
