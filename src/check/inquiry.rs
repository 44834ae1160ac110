//! The order of the trials: one thing changes at a time, so that a difference has one cause.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::inputs::{Alterations, Case, keys};
use super::trials::{Against, Feed, Harness, Observation, Setup, Shortcuts, Symptom, ValueOrder};
use super::verdict::{Fault, FaultKind, Trial, Verdict};
use crate::job::Side;
use crate::streaming::FailureCause;

pub struct Inquiry<'a> {
    harness: &'a Harness<'a>,
    given: &'a Case,
    /// What the result on `given` must be.
    standard: &'a Against,
    /// The numbers of reducers to choose from.
    reducers: RangeInclusive<u32>,
    altered: Alterations,
    verdict: &'a mut Verdict,
}

/// The setup that varies everything at once: splits, value order, reducers and any combiner.
pub fn harshest(harness: &Harness, reducers: u32) -> Setup {
    let combines = harness.pipeline.scripts.combiner.is_some().into();
    Setup { feed: Feed::Splits, combines, order: ValueOrder::Reversed, reducers, ..Setup::PLAIN }
}

impl<'a> Inquiry<'a> {
    pub fn new(
        harness: &'a Harness,
        given: &'a Case,
        standard: &'a Against,
        reducers: RangeInclusive<u32>,
        verdict: &'a mut Verdict,
    ) -> Self {
        let altered = Alterations::of(given, harness.oracle.files, &harness.oracle.bound.plan);
        Self { harness, given, standard, reducers, altered, verdict }
    }

    pub fn hold(mut self) -> Result<()> {
        if let Some(base) = self.try_sorted()? {
            self.try_variations(&base)?;
        }
        self.verdict.faults =
            std::mem::take(&mut self.verdict.faults).into_iter().unique_by(|it| (it.kind, it.fix.clone())).collect();
        Ok(())
    }

    fn has_job(&self) -> bool {
        matches!(self.standard, Against::Job)
    }

    fn record(&mut self, name: impl Into<String>, passed: bool) {
        self.verdict.trials.push(Trial { name: name.into(), passed });
    }

    /// Tries one reducer on sorted values. Returns the base setup for further trials, or none to stop here.
    fn try_sorted(&mut self) -> Result<Option<Setup>> {
        let (harness, mut base) = (self.harness, Setup::PLAIN);
        let first = harness.observe(self.given, &base, self.standard)?;
        let pipe = Setup { is_pipe: true, ..Setup::PLAIN };
        let is_locally_right =
            !first.has_hung() && harness.observe(self.given, &pipe, self.standard)?.symptom.is_none();
        let is_right = first.symptom.is_none();
        if is_right && !is_locally_right {
            self.verdict.notes.push("A local test with sort gives another result, as it lacks the -D options.".into());
        } else {
            self.record("Your lines through sort, as in a local test", is_locally_right);
        }
        self.record("Your lines through Hadoop's shuffle, to one reducer", is_right);

        let silent = Side::BOTH.into_iter().filter(|side| first.run.is_silent(*side)).collect_vec();
        let wrong = if first.run.failure.is_some() || !self.has_job() {
            first.symptom.is_some().then(|| harness.smallest(first)).transpose()?
        } else {
            if let ([side], true) = (&silent[..], is_right && !harness.form.agrees("", &first.run.result())) {
                _ = harness.oracle.pinned.set(*side);
                let name = harness.oracle.bound.inputs[*side].title();
                self.verdict.notes.push(format!("The mapper prints nothing for {name}, so that side was not altered."));
            }
            let wrong = self.hunt_wrong(&base)?;
            if is_right {
                self.record("Altered lines: more, fewer, and other last keys", wrong.is_none());
            }
            wrong
        };
        let has_no_standard = matches!(self.standard, Against::Nothing);
        let silent = silent.first().filter(|_| if has_no_standard { silent.len() == 2 } else { wrong.is_some() });

        if let Some(seen) = &wrong
            && let Some(cure) = self.cure_for(seen)?
        {
            self.verdict.faults.push(harness.dependence(seen, &cure, &base));
            return Ok((cure == pipe).then_some(cure));
        }
        if let Some(side) = silent.filter(|_| harness.oracle.pinned.get().is_none()) {
            self.verdict.faults.push(harness.silence(self.given, *side)?);
            return Ok(None);
        }
        let mut wrong = wrong;
        while let Some(seen) = wrong.take() {
            let fault = self.name(&seen, is_right)?;
            let kind = fault.kind;
            self.verdict.faults.push(fault);
            if seen.run.failure.is_some() {
                return Ok(None);
            }
            // An extra key after the last one masks this fault, so that others can be found.
            if kind == FaultKind::LastKey {
                base = self.with_sentinel(&base)?;
                wrong = if self.has_job() { self.hunt_wrong(&base)? } else { None };
            }
        }
        Ok(Some(base))
    }

    fn hunt_wrong(&self, setup: &Setup) -> Result<Option<Observation>> {
        let Alterations { small, rich, .. } = &self.altered;
        // This run maps every added line, so the small cases can reuse its map output.
        let seen = self.harness.observe(rich, setup, self.standard)?;
        if seen.has_hung() {
            return self.harness.smallest(seen).map(Some);
        }
        let found =
            self.harness.hunt(&[&small[..], &[self.given.clone(), rich.clone()]].concat(), setup, self.standard)?;
        Ok(found.or(seen.symptom.is_some().then_some(seen)))
    }

    /// A setup in which the scripts are right. How it differs from the plain one shows what they rely on.
    fn cure_for(&self, seen: &Observation) -> Result<Option<Setup>> {
        if seen.run.failure.as_ref().is_some_and(|failure| !matches!(failure.cause, FailureCause::Exit(_))) {
            return Ok(None);
        }
        let mut cures = vec![Setup { is_pipe: true, ..Setup::PLAIN }];
        if !matches!(self.standard, Against::Nothing) {
            cures.push(Setup { order: ValueOrder::Reversed, ..Setup::PLAIN });
            cures.extend(Side::BOTH.map(|side| Setup {
                feed: Feed::Concatenated(side),
                is_pipe: true,
                ..Setup::PLAIN
            }));
        }
        cures.extend(self.harness.pipeline.scripts.combiner.as_ref().map(|_| Setup { combines: 1, ..Setup::PLAIN }));
        let cases = if self.has_job() { vec![&seen.case, self.given, &self.altered.rich] } else { vec![self.given] };
        let works = |cure: &Setup| {
            cases.iter().all(|case| self.harness.passes(case, cure, self.standard).is_ok_and(|passes| passes))
        };
        Ok(cures.into_par_iter().find_first(works))
    }

    /// `setup` with a sentinel: an extra key, with no partner, after each reducer's last.
    fn with_sentinel(&self, setup: &Setup) -> Result<Setup> {
        let run = self.harness.observe(self.altered.unmatched.as_slice(), &Setup::PLAIN, &Against::Nothing)?.run;
        // The last line, since a header may have come before it.
        Ok(Setup { sentinel: run.map_lines().last().map(Into::into), ..setup.clone() })
    }

    /// Names a difference from the right answer.
    fn name(&self, seen: &Observation, is_lucky: bool) -> Result<Fault> {
        let harness = self.harness;
        if let Some(failure) = &seen.run.failure {
            return Ok(harness.failure(seen, failure));
        }
        if let Some(fault) = harness.merged_keys(seen).filter(|_| self.has_job()) {
            return Ok(fault);
        }
        if self.has_job() && harness.is_stale(seen)? {
            return Ok(harness.stale_value(seen));
        }
        if seen.setup.sentinel.is_none()
            && let Some(is_lost) = if self.has_job() { harness.is_a_key_lost(seen)? } else { Some(true) }
            && harness.passes(&seen.case, &self.with_sentinel(&seen.setup)?, self.standard)?
        {
            return Ok(harness.last_key(seen, is_lost));
        }
        harness.wrong_result(seen, [&self.altered.core, &self.altered.rich], is_lucky)
    }

    /// The fewest reducers that spread one job key's map output most widely, so that no hash collision hides a fault.
    fn most_spreading_reducers(&self, base: &Setup) -> Result<u32> {
        let pipeline = &self.harness.pipeline;
        let run = pipeline.run(&self.altered.core, base, Shortcuts { recalls: true, is_impatient: false })?;
        let records = run.map_lines().flat_map(|line| pipeline.streaming.from_mapper.records(line)).collect_vec();
        let used =
            |count| records.iter().map(|it| pipeline.streaming.partitioner.reducer_of(it.key, count)).unique().count();
        Ok(self.reducers.clone().min_by_key(|count| Reverse(used(*count))).unwrap_or(1))
    }

    /// Varies value order, splits, reducers and the combiner in turn, and compares with the scripts' result in `base`.
    fn try_variations(&mut self, base: &Setup) -> Result<()> {
        let (harness, reducers) = (self.harness, self.most_spreading_reducers(base)?);
        let orders = [ValueOrder::Reversed, ValueOrder::Interleaved].map(|order| Setup { order, ..base.clone() });
        let mut trials = vec![
            ("Each key's values in other orders".to_owned(), orders.to_vec()),
            ("Each file cut into splits".to_owned(), vec![Setup { feed: Feed::Splits, ..base.clone() }]),
        ];
        if reducers > 1 {
            trials.push((format!("{reducers} reducers"), vec![Setup { reducers, ..base.clone() }]));
        }
        if harness.pipeline.scripts.combiner.is_some() {
            let combining = [1, 2].map(|combines| Setup { combines, ..base.clone() });
            trials.push(("The combiner once, twice and never".to_owned(), combining.to_vec()));
        }
        // A fault already found may depend on which keys are adjacent and so fail every trial; then one key is tried.
        let cases = match (self.has_job(), self.verdict.faults.is_empty()) {
            (true, true) => vec![self.altered.core.clone(), self.altered.rich.clone()],
            (true, false) => vec![self.altered.core.clone()],
            (false, _) => vec![self.given.clone()],
        };
        let own = Against::Own(base.clone());
        let hunt =
            |setups: &[Setup]| setups.iter().find_map(|it| harness.hunt(&cases, it, &own).transpose()).transpose();
        let found: Vec<_> = trials.par_iter().map(|(_, setups)| hunt(setups)).collect::<Result<_>>()?;
        for ((name, _), seen) in trials.into_iter().zip(found) {
            self.record(name, seen.is_none());
            let Some(seen) = seen else { continue };
            let fault = self.name_dependence(seen, base)?;
            if fault.kind == FaultKind::SplitDependent {
                // A mapper that drops lines by their position also explains any wrong result found earlier.
                self.verdict.faults.retain(|fault| fault.kind != FaultKind::WrongResult);
            }
            self.verdict.faults.push(fault);
        }

        if self.verdict.faults.is_empty() {
            let seen = harness.hunt(&cases[cases.len() - 1..], &harshest(harness, reducers), &own)?;
            self.record("All of these at once", seen.is_none());
            let message = "The result changes when splits, value order and reducers all change together.";
            let fix = "Follow the lines below through the stages, and look for what a script keeps between lines.";
            self.verdict.faults.extend(seen.map(|seen| harness.fault(FaultKind::WrongResult, &seen, message, fix)));
        }
        Ok(())
    }

    fn name_dependence(&self, mut seen: Observation, base: &Setup) -> Result<Fault> {
        let harness = self.harness;
        let own = seen.expected.clone().unwrap_or_default();
        if self.has_job() && harness.form.agrees(&harness.oracle.answer(&seen.case)?, &own) {
            (seen.expected, seen.against) = (Some(harness.oracle.answer(&seen.case)?), Against::Job);
        }
        if let Some(failure) = seen.run.failure.as_ref().filter(|it| !matches!(it.cause, FailureCause::Exit(_))) {
            return Ok(harness.failure(&seen, failure));
        }
        // Without a right answer, last-key and stale-value faults show only when the number of reducers changes.
        if seen.setup.reducers > 1 && keys(&seen.case).len() > 1 && seen.symptom == Some(Symptom::Differs) {
            if harness.passes(
                &seen.case,
                &self.with_sentinel(&seen.setup)?,
                &Against::Own(self.with_sentinel(base)?),
            )? {
                return Ok(harness.last_key(&seen, seen.run.result().len() <= own.len()));
            }
            if is_unmatched_pair(&seen) {
                return Ok(harness.stale_value(&harness.observe(
                    &seen.case,
                    base,
                    &Against::Own(seen.setup.clone()),
                )?));
            }
        }
        Ok(harness.dependence(&seen, &seen.setup, base))
    }
}

/// Whether the input is one line of each side, which the mapper gives wholly different keys.
fn is_unmatched_pair(seen: &Observation) -> bool {
    let first_word = |line: &[u8]| line.split(|byte| b"\t,;|: ".contains(byte)).next().map(<[u8]>::to_vec);
    seen.case.iter().map(|line| line.side).all_unique() && seen.run.map_lines().map(first_word).all_unique()
}
