//! A whole check: the inquiry on all of a small input, or on a sample and then on every slice of a large one.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use super::compare::{Oracle, ResultForm};
use super::inputs::{Case, CaseLine, CaseLoader, Lines, case, fewest};
use super::inquiry::{Inquiry, harshest};
use super::trials::{Against, Harness, Pipeline, Scripts, Setup, Shortcuts};
use super::verdict::{Fault, Standard, Trial, Verdict};
use crate::engine;
use crate::engine::{BoundJob, NoJobFits, NoRows};
use crate::input::{ScanOptions, Sources};
use crate::job::{Changes, How, Job, Output, Side};
use crate::streaming::Streaming;
use crate::text::{byte_size, commas, counted};

/// A larger input is sampled first.
const SMALL_BYTES: u64 = 512 << 10;
/// An expected file holds the answer for the whole input only, so with one the input cannot be sliced.
const MOST_BYTES_AT_ONCE: u64 = 32 << 20;
const DEFAULT_REDUCERS: RangeInclusive<u32> = 3..=12;

pub struct Check<'a> {
    pub bound: &'a BoundJob,
    /// False for a [`placeholder_job`].
    pub has_job: bool,
    pub scripts: &'a Scripts,
    pub streaming: &'a Streaming,
    /// The number of reducers, if the user gave one.
    pub reducers: Option<u32>,
    pub expected: Option<String>,
    /// Stop after the sample of a large input.
    pub is_quick: bool,
}

/// How far the pass over a large input has come, in lines.
#[derive(Clone, Copy, Debug)]
pub struct SliceProgress {
    pub done: u64,
    pub total: u64,
}

/// A stand-in for files that fit no job. Its key is a guess, used only to keep lines together in samples.
pub fn placeholder_job(no_job: &NoJobFits, changes: &Changes, sources: &Sources) -> Result<BoundJob> {
    let on = no_job.choices.first().map_or("1=1", |choice| &choice.on).to_owned();
    let changes = Changes { on: Some(on), how: Some(How::Semi), read: changes.read.clone(), ..Changes::default() };
    BoundJob::new(changes.applied_to(&Job::default()), sources)
}

impl Check<'_> {
    pub fn run(&self, report: impl Fn(SliceProgress)) -> Result<Verdict> {
        let (total, bytes) = self.measure()?;
        let loader = CaseLoader::new(self.bound)?;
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

        let mut harness = self.harness(&loader);
        let standard = self.standard(&mut harness, &mut lines)?;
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
        Inquiry::new(&harness, &lines.clean, &standard, self.reducer_counts(), &mut verdict).hold()?;
        if verdict.faults.is_empty() {
            self.try_idle_reducer(&harness, &lines.clean, is_whole, &mut verdict)?;
            verdict.notes.extend(try_dirty_lines(&harness, &lines, &standard)?);
        }
        if !is_whole && verdict.faults.is_empty() && !self.is_quick {
            self.try_slices(
                &harness,
                &loader,
                &standard,
                &mut verdict,
                |done| report(SliceProgress { done, total }),
                total,
            )?;
        } else if !is_whole {
            let sample = commas(lines.clean.len());
            verdict.notes.push(format!("This is the verdict on a sample: {sample} of {}.", counted(total, "line")));
        }
        Ok(verdict)
    }

    /// The text of each part file, with each file as one split and any combiner run once.
    pub fn parts(&self) -> Result<Vec<String>> {
        let loader = CaseLoader::new(self.bound)?;
        let combines = self.scripts.combiner.is_some().into();
        let setup = Setup { combines, reducers: self.reducers_tried(), ..Setup::PLAIN };
        let run = self.harness(&loader).pipeline.run(&loader.all()?.together(), &setup, Shortcuts::default())?;
        run.failure.map_or(Ok(run.parts), |failure| Err(failure.into()))
    }

    fn harness<'a>(&'a self, loader: &'a CaseLoader) -> Harness<'a> {
        Harness {
            pipeline: Pipeline::new(self.scripts, self.streaming, &loader.files),
            oracle: Oracle { bound: self.bound, files: &loader.files, pinned: OnceLock::new() },
            form: if self.has_job { ResultForm::of(&self.bound.plan) } else { ResultForm::default() },
        }
    }

    fn reducer_counts(&self) -> RangeInclusive<u32> {
        // The reducers' totals are added up, which is wrong for such measures as a count of distinct values.
        let needs_one = matches!(&self.bound.plan.output, Output::Totals { measures, .. } if !measures.iter().all(|measure| measure.is_additive()));
        self.reducers.or(needs_one.then_some(1)).map_or(DEFAULT_REDUCERS, |count| count..=count)
    }

    fn reducers_tried(&self) -> u32 {
        *self.reducer_counts().start()
    }

    /// The input's lines and bytes.
    fn measure(&self) -> Result<(u64, u64)> {
        self.bound.keep_sources();
        let options = ScanOptions::default();
        let accounts = engine::run(self.bound, &options, &NoRows, false)?.accounts;
        for side in Side::BOTH.into_iter().filter(|_| self.has_job) {
            accounts[side].require_most_lines(&self.bound.inputs[side])?;
        }
        Ok((accounts.left.total().read + accounts.right.total().read, options.progress.bytes()))
    }

    fn standard(&self, harness: &mut Harness, lines: &mut Lines) -> Result<Against> {
        let Some(expected) = &self.expected else {
            return Ok(if self.has_job { Against::Job } else { Against::Nothing });
        };
        // A job that gives the same answer can also judge altered and smaller inputs.
        if self.has_job && harness.form.agrees(&harness.oracle.answer(&lines.together())?, expected) {
            return Ok(Against::Job);
        }
        harness.form = ResultForm::default();
        let standard = Against::Text(expected.clone());
        if !lines.dirty.is_empty() && harness.observe(&lines.together(), &Setup::PLAIN, &standard)?.symptom.is_none() {
            *lines = Lines { clean: lines.together(), dirty: Vec::new() };
        }
        Ok(standard)
    }

    /// A reducer that fails on no input is a fault if the user's own job would leave one with none.
    fn try_idle_reducer(&self, harness: &Harness, given: &Case, is_whole: bool, verdict: &mut Verdict) -> Result<()> {
        let reducers = self.reducers_tried();
        let Some(failure) = (reducers > 1).then(|| harness.pipeline.idle_reducer()).transpose()?.flatten() else {
            return Ok(());
        };
        let message = format!("Given no lines, the {failure}, and Hadoop also starts a reducer that gets no key.");
        let mut seen = harness.observe(given, &Setup { reducers, ..Setup::PLAIN }, &Against::Nothing)?;
        if !(is_whole && self.reducers.is_some() && seen.run.reducer_inputs.iter().any(Vec::is_empty)) {
            verdict.notes.push(message);
            return Ok(());
        }
        seen = harness.observe(&given[..1], &seen.setup, &Against::Nothing)?;
        (seen.run.parts, seen.run.failure) = (Vec::new(), Some(failure.clone()));
        let fix = "After the loop, settle the last key only if there was one.".to_owned();
        verdict.trials.push(Trial { name: "A reducer with no lines".into(), passed: false });
        verdict.faults.push(Fault { message, fix, ..harness.failure(&seen, &failure) });
        Ok(())
    }

    fn try_slices(
        &self,
        harness: &Harness,
        loader: &CaseLoader,
        standard: &Against,
        verdict: &mut Verdict,
        report: impl Fn(u64),
        total: u64,
    ) -> Result<()> {
        let (reducers, mut done) = (self.reducers_tried(), 0);
        let against = if self.has_job { Against::Job } else { Against::Own(Setup::PLAIN) };
        report(done);
        loader.slices(total, |slice| {
            harness.pipeline.forget();
            if harness.observe(&slice, &harshest(harness, reducers), &against)?.symptom.is_some() {
                let trials = std::mem::take(&mut verdict.trials);
                Inquiry::new(harness, &slice, standard, reducers..=reducers, verdict).hold()?;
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

/// A note, if the scripts go wrong when the dirty lines are added to the clean ones.
fn try_dirty_lines(harness: &Harness, lines: &Lines, standard: &Against) -> Result<Option<String>> {
    let against = if let Against::Job = standard { standard } else { &Against::Nothing };
    let with =
        |dirty: &[CaseLine]| harness.observe(&case(lines.clean.iter().chain(dirty).cloned()), &Setup::PLAIN, against);
    let seen = with(&lines.dirty)?;
    if lines.dirty.is_empty() || seen.symptom.is_none() {
        return Ok(None);
    }
    let fails = |dirty: &[CaseLine]| Ok(!seen.has_hung() && with(dirty)?.symptom == seen.symptom);
    let culprits = fewest(lines.dirty.clone(), fails)?;
    let (file, number) = (harness.oracle.files[culprits[0].file].name(), culprits[0].number.unwrap_or_default());
    let place = if seen.has_hung() { String::new() } else { format!(" ({file}:{number} is one cause)") };
    let effect =
        seen.run.failure.map_or("the result differs from the job's".into(), |failure| format!("the {failure}"));
    Ok(Some(format!(
        "The verdict leaves out malformed and suspicious lines, which `joinscope problems` lists. \
         With them, {effect}{place}."
    )))
}
