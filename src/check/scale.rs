//! A whole check: the inquiry on all of a small input, or on a sample and then on every slice of a large one.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use super::answer::Form;
use super::bench::{Against, Bench};
use super::data::{Case, Line, case};
use super::inquiry::{Inquiry, harshest};
use super::judge::Judge;
use super::load::{Lines, Loader};
use super::pipeline::{Haste, Pipeline};
use super::setup::Setup;
use super::shrink::fewest;
use super::{Fault, Scripts, Standard, Streaming, Trial, Verdict};
use crate::input::{ScanOptions, Sources};
use crate::job::{Changes, How, Job, Measure, Output, Side};
use crate::join::{self, NoJobFits, NoRows, Task};
use crate::text::{byte_size, commas, counted};

/// A larger input is sampled first.
const SMALL_BYTES: u64 = 512 << 10;
/// An expected file holds the answer for the whole input only, so that is run at once.
const MOST_BYTES_AT_ONCE: u64 = 32 << 20;
const DEFAULT_REDUCERS: RangeInclusive<u32> = 3..=12;

pub struct Check<'a> {
    pub task: &'a Task,
    /// False for an [`unjudged_task`].
    pub has_job: bool,
    pub scripts: &'a Scripts,
    pub streaming: &'a Streaming,
    /// The number that the user's job has.
    pub reducers: Option<u32>,
    pub expected: Option<String>,
    /// Stop after the sample of a large input.
    pub is_quick: bool,
}

/// How far the pass over a large input has come, in lines.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub done: u64,
    pub total: u64,
}

/// A task for files that fit no job. Its key, a guess, only keeps lines together in samples.
pub fn unjudged_task(no_job: &NoJobFits, changes: &Changes, sources: &Sources) -> Result<Task> {
    let on = no_job.choices.first().map_or("1=1", |choice| &choice.on).to_owned();
    let changes = Changes { on: Some(on), how: Some(How::Semi), read: changes.read.clone(), ..Changes::default() };
    Task::new(changes.applied_to(&Job::default()), sources)
}

impl Check<'_> {
    pub fn run(&self, report: impl Fn(Step)) -> Result<Verdict> {
        let (total, bytes) = self.measure()?;
        let loader = Loader::new(self.task)?;
        let is_whole = bytes <= SMALL_BYTES || self.expected.is_some();
        ensure!(
            bytes <= MOST_BYTES_AT_ONCE || !is_whole,
            "--expected takes inputs of up to {}; name the job with --on in its place",
            byte_size(MOST_BYTES_AT_ONCE)
        );
        let mut lines = if is_whole { loader.all() } else { loader.sample() }?;
        if !self.has_job && lines.dirty.len() > lines.clean.len() {
            lines = Lines { clean: lines.together(), dirty: Vec::new() };
        }
        ensure!(!lines.clean.is_empty(), "the inputs have no lines to try the scripts on");

        let mut bench = self.bench(&loader);
        let standard = self.standard(&mut bench, &mut lines)?;
        let mut verdict = Verdict {
            standard: match standard {
                Against::Job => Standard::Job,
                Against::Text(_) => Standard::ExpectedFile,
                Against::Own(_) | Against::Nothing => Standard::Consistency,
            },
            trials: Vec::new(),
            faults: Vec::new(),
            notes: Vec::new(),
        };
        Inquiry::new(&bench, &lines.clean, &standard, self.reducer_counts(), &mut verdict).hold()?;
        if verdict.faults.is_empty() {
            self.try_idle_reducer(&bench, &lines.clean, is_whole, &mut verdict)?;
            verdict.notes.extend(try_dirt(&bench, &lines, &standard)?);
        }
        if !is_whole && verdict.faults.is_empty() && !self.is_quick {
            self.try_slices(&bench, &loader, &standard, &mut verdict, |done| report(Step { done, total }), total)?;
        } else if !is_whole {
            let sample = commas(lines.clean.len());
            verdict.notes.push(format!("This is the verdict on a sample: {sample} of {}.", counted(total, "line")));
        }
        Ok(verdict)
    }

    /// The text of each part file, with each file as one split and any combiner run once.
    pub fn parts(&self) -> Result<Vec<String>> {
        let loader = Loader::new(self.task)?;
        let combines = self.scripts.combiner.is_some().into();
        let setup = Setup { combines, reducers: self.reducers_tried(), ..Setup::PLAIN };
        let run = self.bench(&loader).pipeline.run(&loader.all()?.together(), &setup, Haste::default())?;
        run.failure.map_or(Ok(run.parts), |failure| Err(failure.into()))
    }

    fn bench<'a>(&'a self, loader: &'a Loader) -> Bench<'a> {
        Bench {
            pipeline: Pipeline::new(self.scripts, self.streaming, &loader.files),
            judge: Judge { task: self.task, files: &loader.files, pinned: OnceLock::new() },
            form: if self.has_job { Form::of(&self.task.plan) } else { Form::default() },
        }
    }

    fn reducer_counts(&self) -> RangeInclusive<u32> {
        // Counts of distinct values cannot be added up across reducers.
        let is_distinct = |measure: &Measure| matches!(measure, Measure::Distinct(_));
        let needs_one =
            matches!(&self.task.plan.output, Output::Totals { measures, .. } if measures.iter().any(is_distinct));
        self.reducers.or(needs_one.then_some(1)).map_or(DEFAULT_REDUCERS, |count| count..=count)
    }

    fn reducers_tried(&self) -> u32 {
        *self.reducer_counts().start()
    }

    /// The input's lines and bytes.
    fn measure(&self) -> Result<(u64, u64)> {
        self.task.keep_sources();
        let options = ScanOptions::default();
        let accounts = join::run(self.task, &options, &NoRows, false)?.accounts;
        for side in Side::BOTH.into_iter().filter(|_| self.has_job) {
            accounts[side].require_most_lines(&self.task.inputs[side])?;
        }
        Ok((accounts.left.total().read + accounts.right.total().read, options.progress.bytes()))
    }

    fn standard(&self, bench: &mut Bench, lines: &mut Lines) -> Result<Against> {
        let Some(expected) = &self.expected else {
            return Ok(if self.has_job { Against::Job } else { Against::Nothing });
        };
        // A job that gives the same answer can also judge altered and smaller inputs.
        if self.has_job && bench.form.agrees(&bench.judge.answer(&lines.together())?, expected) {
            return Ok(Against::Job);
        }
        bench.form = Form::default();
        let standard = Against::Text(expected.clone());
        if !lines.dirty.is_empty() && bench.observe(&lines.together(), &Setup::PLAIN, &standard)?.symptom.is_none() {
            *lines = Lines { clean: lines.together(), dirty: Vec::new() };
        }
        Ok(standard)
    }

    /// A reducer that fails on no input is a fault if the user's own job would leave one with none.
    fn try_idle_reducer(&self, bench: &Bench, given: &Case, is_whole: bool, verdict: &mut Verdict) -> Result<()> {
        let reducers = self.reducers_tried();
        let Some(failure) = (reducers > 1).then(|| bench.pipeline.idle_reducer()).transpose()?.flatten() else {
            return Ok(());
        };
        let message = format!("Given no lines, the {failure}, and Hadoop also starts a reducer that gets no key.");
        let mut seen = bench.observe(given, &Setup { reducers, ..Setup::PLAIN }, &Against::Nothing)?;
        if !(is_whole && self.reducers.is_some() && seen.run.reducer_inputs.iter().any(Vec::is_empty)) {
            verdict.notes.push(message);
            return Ok(());
        }
        seen = bench.observe(&given[..1], &seen.setup, &Against::Nothing)?;
        (seen.run.parts, seen.run.failure) = (Vec::new(), Some(failure.clone()));
        let fix = "After the loop, settle the last key only if there was one.".to_owned();
        verdict.trials.push(Trial { name: "A reducer with no lines".into(), passed: false });
        verdict.faults.push(Fault { message, fix, ..bench.failure(&seen, &failure) });
        Ok(())
    }

    fn try_slices(
        &self,
        bench: &Bench,
        loader: &Loader,
        standard: &Against,
        verdict: &mut Verdict,
        report: impl Fn(u64),
        total: u64,
    ) -> Result<()> {
        let (reducers, mut done) = (self.reducers_tried(), 0);
        let against = if self.has_job { Against::Job } else { Against::Own(Setup::PLAIN) };
        report(done);
        loader.slices(total, |slice| {
            bench.pipeline.forget();
            if bench.observe(&slice, &harshest(bench, reducers), &against)?.symptom.is_some() {
                let trials = std::mem::take(&mut verdict.trials);
                Inquiry::new(bench, &slice, standard, reducers..=reducers, verdict).hold()?;
                verdict.trials = trials;
            }
            done += slice.len() as u64;
            report(done.min(total));
            Ok(verdict.faults.is_empty())
        })?;
        let name = format!("The whole input, {}, in slices", counted(total, "line"));
        verdict.trials.push(Trial { name, passed: verdict.faults.is_empty() });
        Ok(())
    }
}

/// A note, if the scripts go wrong once the dirty lines are back.
fn try_dirt(bench: &Bench, lines: &Lines, standard: &Against) -> Result<Option<String>> {
    let against = if let Against::Job = standard { standard } else { &Against::Nothing };
    let with = |dirty: &[Line]| bench.observe(&case(lines.clean.iter().chain(dirty).cloned()), &Setup::PLAIN, against);
    let seen = with(&lines.dirty)?;
    if lines.dirty.is_empty() || seen.symptom.is_none() {
        return Ok(None);
    }
    let fails = |dirty: &[Line]| Ok(!seen.has_hung() && with(dirty)?.symptom == seen.symptom);
    let culprits = fewest(lines.dirty.clone(), fails)?;
    let (file, number) = (bench.judge.files[culprits[0].file].name(), culprits[0].number.unwrap_or_default());
    let place = if seen.has_hung() { String::new() } else { format!(" ({file}:{number} is one cause)") };
    let effect =
        seen.run.failure.map_or("the result differs from the job's".into(), |failure| format!("the {failure}"));
    Ok(Some(format!(
        "The verdict leaves out malformed and suspicious lines, which `joinscope problems` lists. \
         With them, {effect}{place}."
    )))
}
