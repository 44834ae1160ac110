//! One student's verdict: the inquiry on all of a small input, or on a sample and then on every slice of a large one.

use std::sync::OnceLock;

use anyhow::Result;

use super::diagnose::{Against, Findings, Harness, Inquiry, Observation, harshest};
use super::exercise::{Exercise, Material, input_text};
use super::inputs::{CaseLine, case, fewest, only};
use super::oracle::{Answer, Oracle};
use super::trials::{Pipeline, Run, Setup};
use super::verdict::{Cause, Note, Outcome, Trial, Verdict};
use crate::job::Side;
use crate::streaming::{Chain, ScriptRole};
use crate::text::base_name;

/// How far the pass over a large input has come, in lines.
#[derive(Clone, Copy, Debug)]
pub struct SliceProgress {
    pub done: u64,
    pub total: u64,
}

impl Exercise {
    pub fn judge(&self, chain: &Chain, report: impl Fn(SliceProgress)) -> Result<Verdict> {
        let mut harness = self.harness(chain)?;
        let mut findings = Inquiry::hold(&harness)?;
        findings.notes.extend(self.notes_on_the_job(&harness.material));
        if findings.faults.is_empty() {
            self.try_idle_reducer(&harness, &mut findings)?;
            findings.notes.extend(self.try_dirty_lines(&harness)?);
        }
        match self.sampled_from {
            Some(total) if findings.faults.is_empty() && !self.brief.is_quick => {
                self.try_slices(&mut harness, &mut findings, total, report)?;
            }
            Some(total) => findings.notes.push(Note::Sampled { lines: self.lines.clean.len(), total }),
            None => {}
        }
        let Findings { trials, faults, notes } = findings;
        Ok(Verdict {
            standard: self.oracle.standard(),
            plan: matches!(self.oracle, Oracle::Job(_)).then(|| self.brief.bound.plan.clone()),
            inputs: self.loader.sides.iter().map(|side| self.summary_of(*side)).collect(),
            trials,
            faults,
            notes,
        })
    }

    /// The text of each part file, with each file as one split and any combiner run once.
    pub fn parts(&self, chain: &Chain) -> Result<Vec<String>> {
        let (combines, reducers) = (chain.jobs[0].combiner.is_some().into(), self.brief.reducers.unwrap_or(1).max(1));
        let pipeline = Pipeline::new(chain, &self.loader.files);
        let run = pipeline.run(&self.loader.all()?.together(), &Setup { combines, reducers, ..Setup::PLAIN }, false)?;
        run.failure.map_or(Ok(run.result.parts), |failure| Err(failure.into()))
    }

    /// Runs the scripts once on the user's lines, to learn how they are to be tried.
    fn harness(&self, chain: &Chain) -> Result<Harness<'_>> {
        let pipeline = Pipeline::new(chain, &self.loader.files);
        let answer = match self.oracle.answer(&self.lines.clean, None)? {
            Answer::Known(answer) => Some(answer),
            Answer::Unknown | Answer::Undefined => None,
        };
        pipeline.runner.expect_answer(answer.as_ref());
        let first_run = || pipeline.run(&self.lines.clean, &Setup::PLAIN, false);
        let run = rayon::join(first_run, || pipeline.runner.warm_up(ScriptRole::Reducer)).0?;
        let mut material = match &self.material {
            Some(material) => material.clone(),
            None => self.material_from(&pipeline, &run, answer.as_ref().unwrap_or(&run.result))?,
        };
        let mut is_right = false;
        if let Some(answer) = answer.filter(|_| run.has_result()) {
            let agrees = |material: &Material| {
                !material.form.compare(&answer, &run.result, || input_text(&material.given)).differs()
            };
            is_right = agrees(&material);
            // On the user's own lines, a total of zero that a solution or an expected file lacks is a difference.
            if is_right && !material.form.is_of_job() && !std::mem::replace(&mut material.form.zeros_count, true) {
                material.form.zeros_count = !agrees(&material);
            }
        }
        material.whole_side = material.whole_side.or(self.side_read_whole(&pipeline, &run, &material, is_right)?);
        Ok(Harness { exercise: self, pipeline, material, runaway: OnceLock::new() })
    }

    /// A side that the mapper prints nothing for, because it reads that side from its file.
    fn side_read_whole(
        &self,
        pipeline: &Pipeline,
        run: &Run,
        material: &Material,
        is_right: bool,
    ) -> Result<Option<Side>> {
        let files = &self.loader.files;
        let silent = self.loader.sides.iter().copied().find(|side| run.is_silent(*side, files));
        let (Some(side), Some(mapper), Some(_)) =
            (silent, pipeline.runner.script(ScriptRole::Mapper), run.map_lines().next())
        else {
            return Ok(None);
        };
        let texts =
            mapper.sources().into_iter().map(|(_, source)| source).chain([mapper.typed.clone()]).collect::<String>();
        // A mapper that tells the sides apart by their files' names has those names in it too.
        let is_named = files.iter().any(|file| file.side == side && texts.contains(base_name(file.name())));
        // A right result shows that the side was read only if the answer needs it.
        let rest = only(&material.given, |line| files[line.file].side != side);
        let is_needed = match self.oracle.answer(&rest, None)? {
            Answer::Known(without) => material.form.compare(&without, &run.result, || input_text(&rest)).differs(),
            Answer::Unknown | Answer::Undefined => true,
        };
        Ok(((is_right && is_needed) || (is_named && !texts.contains("input_file"))).then_some(side))
    }

    fn notes_on_the_job(&self, material: &Material) -> impl Iterator<Item = Note> {
        let whole = material.whole_side.map(|side| Note::SideReadWhole(self.summary_of(side).title));
        let wide =
            self.loader.files.iter().find(|file| file.is_utf16()).map(|file| Note::Utf16(file.name().to_owned()));
        whole
            .into_iter()
            .chain(wide)
            .chain(self.brief.streaming.ignored_options().iter().cloned().map(Note::IgnoredOption))
    }

    /// A reducer that fails on no input is a fault if the user's own job would leave one with none.
    fn try_idle_reducer(&self, harness: &Harness, findings: &mut Findings) -> Result<()> {
        let (given, reducers) = (&harness.material.given, *self.reducer_counts(&harness.material).start());
        let has_several = reducers > 1 && harness.pipeline.has(ScriptRole::Reducer);
        let Some(failure) = has_several.then(|| harness.pipeline.idle_reducer(reducers)).transpose()?.flatten() else {
            return Ok(());
        };
        let setup = Setup { reducers, ..Setup::PLAIN };
        let leaves_one_idle = harness.pipeline.run(given, &setup, false)?.reducer_inputs.iter().any(Vec::is_empty);
        if self.sampled_from.is_some() || self.brief.reducers.is_none() || !leaves_one_idle {
            findings.notes.push(Note::FailsWhenIdle(failure));
            return Ok(());
        }
        let mut seen = harness.observe_in_full(&given[..1], &setup, &Against::Standard)?;
        (seen.run.result, seen.comparison, seen.run.failure) = (Default::default(), None, Some(failure.clone()));
        findings.trials.push((Trial::IdleReducer, Outcome::Failed));
        findings.faults.push(harness.fault(Cause::FailsWhenIdle(failure), &seen));
        Ok(())
    }

    /// A note, if the scripts go wrong when the dirty lines are added to the clean ones.
    fn try_dirty_lines(&self, harness: &Harness) -> Result<Option<Note>> {
        let lines = |dirty: &[CaseLine]| case(harness.material.given.iter().chain(dirty).cloned());
        let with = |dirty: &[CaseLine]| harness.observe_any(&lines(dirty), &Setup::PLAIN, &Against::Standard);
        let Some(seen) =
            (!self.lines.dirty.is_empty()).then(|| with(&self.lines.dirty)).transpose()?.filter(Observation::is_flawed)
        else {
            return Ok(None);
        };
        let has_cause = !seen.is_runaway();
        let is_alike = |again: Observation| again.is_flawed() && again.fails() == seen.fails();
        let culprits = fewest(self.lines.dirty.clone(), |dirty| Ok(has_cause && is_alike(with(dirty)?)))?;
        let place = (self.loader.files[culprits[0].file].name().to_owned(), culprits[0].number.unwrap_or_default());
        Ok(Some(Note::DirtyLines { place: has_cause.then_some(place), failure: seen.run.failure }))
    }

    fn try_slices(
        &self,
        harness: &mut Harness,
        findings: &mut Findings,
        total: u64,
        report: impl Fn(SliceProgress),
    ) -> Result<()> {
        let (setup, mut done) = (harshest(harness, *self.reducer_counts(&harness.material).start()), 0);
        let against = if self.oracle.answers_any_input() { Against::Standard } else { Against::Own(Setup::PLAIN) };
        let mut outcome = Outcome::Passed;
        report(SliceProgress { done, total });
        self.loader.slices(total, |slice| {
            harness.pipeline.forget();
            self.oracle.forget();
            done += slice.len() as u64;
            let seen = harness.observe_any(&slice, &setup, &against)?;
            if seen.run.is_skipped {
                outcome = Outcome::NotRun;
            } else if seen.is_flawed() {
                (outcome, harness.material.given) = (Outcome::Failed, slice);
                findings.faults = Inquiry::hold(harness)?.faults;
                let cause = seen.run.failure.as_ref().map_or(Cause::Combination, |failure| harness.failed(failure));
                findings.faults.extend(findings.faults.is_empty().then(|| harness.fault(cause, &seen)));
            }
            report(SliceProgress { done: done.min(total), total });
            Ok(findings.faults.is_empty())
        })?;
        findings.trials.push((Trial::Slices(total), outcome));
        Ok(())
    }
}
