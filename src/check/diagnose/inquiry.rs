//! The order of the experiments.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::findings::Findings;
use super::harness::{Against, Harness, Hunt, Observation, Symptom};
use super::variations::Variation;
use crate::check::inputs::{Case, keys};
use crate::check::trials::{Edge, Setup, ValueOrder};
use crate::check::verdict::{Cause, Fault, FaultKind, Note, Outcome, Trial};
use crate::streaming::ScriptRole;

/// The crowded input takes about this many times as long as the mixed one.
const CROWDED_COST: u32 = 20;

pub struct Inquiry<'a> {
    harness: &'a Harness<'a>,
    /// The setup that masks every fault found so far.
    base: Setup,
    findings: Findings,
}

impl<'a> Inquiry<'a> {
    pub fn hold(harness: &'a Harness<'a>) -> Result<Findings> {
        let mut inquiry = Self { harness, base: Setup::PLAIN, findings: Findings::new(harness) };
        let ended = inquiry.find_faults();
        if let Some(first) = harness.runaway.get() {
            let smallest = harness.shrunk(first, &Observation::fails, false)?;
            // The first run had the user's own time limit.
            let cause = first.run.failure.iter().map(|failure| harness.failed(failure));
            inquiry.findings.faults.extend(cause.map(|cause| harness.fault(cause, smallest.as_ref().unwrap_or(first))));
            inquiry.findings.record(harness.trial_of(first), Outcome::Failed);
        } else {
            ended?;
        }
        Ok(inquiry.findings.tidied())
    }

    fn add(&mut self, cause: Cause, seen: &Observation) {
        self.findings.faults.push(self.harness.fault(cause, seen));
    }

    fn find_faults(&mut self) -> Result<()> {
        let harness = self.harness;
        let is_given_right = self.try_given_lines()?;
        self.base = harness.kindest_setup()?;
        if self.find_silence()? || self.find_failure()? {
            return Ok(());
        }
        self.find_layout_faults()?;
        let wrong = loop {
            let wrong = self.hunt_wrong(&|_| true)?;
            let is_in_doubt = wrong.is_some() || !harness.exercise.oracle.answers_any_input();
            let suspect = wrong.as_ref().map(|seen| &seen.case);
            let Some((fault, mask)) = is_in_doubt.then(|| self.boundary_fault(suspect)).transpose()?.flatten() else {
                break wrong;
            };
            self.findings.faults.push(fault);
            self.base = mask;
        };
        let is_sound = wrong.is_none() && self.base == Setup::PLAIN && self.findings.faults.is_empty();
        self.record_generated_trials(is_sound)?;
        self.try_variations(is_sound)?;
        if wrong.is_some() {
            self.name_what_is_left(is_given_right)?;
        }
        self.try_all_at_once(is_sound)?;
        // Whatever the experiments could not explain, a wrong result is never passed.
        if !is_sound
            && self.findings.faults.is_empty()
            && let Some(seen) =
                harness.hunt(&self.judged_cases(), &Setup::PLAIN, &Against::Standard, &Observation::is_flawed)?.found()
        {
            let wrong = Cause::Wrong { mistake: harness.mistake(&seen)?, is_lucky: is_given_right };
            self.add(seen.run.failure.as_ref().map_or(wrong, |failure| harness.failed(failure)), &seen);
        }
        Ok(())
    }

    /// A fault between keys that is not masked yet, and its mask. `wrong` is an input whose result is known to be
    /// wrong.
    fn boundary_fault(&self, wrong: Option<&Case>) -> Result<Option<(Fault, Setup)>> {
        let (harness, base, generated) = (self.harness, &self.base, &self.harness.material.generated);
        if !harness.pipeline.has(ScriptRole::Reducer) {
            return Ok(None);
        }
        let may_leak = |_: &&Case| base.isolation.is_none();
        let edges = [Edge::Last, Edge::First].into_iter().filter(|edge| base.sentinel(*edge).is_empty());
        let at_edges = wrong.into_iter().chain(&generated.singles).unique().sorted_by_key(|case| keys(case).len());
        // An input that is right once its keys are apart has no fault at an edge, so that is tried first.
        let experiments = (wrong.into_iter().filter(may_leak).map(|case| harness.leak(case, base, true)))
            .chain(edges.cartesian_product(at_edges).map(|(edge, case)| harness.edge_fault(edge, case, base)))
            .chain(generated.pairs.iter().filter(may_leak).map(|case| harness.leak(case, base, false)));
        experiments.filter_map(Result::transpose).next().transpose()
    }

    /// Whether the user's own lines give the right result.
    fn try_given_lines(&mut self) -> Result<bool> {
        let on_given = |setup| self.harness.observe(&self.harness.material.given, &setup, &Against::Standard);
        let (is_right, local) =
            (!on_given(Setup::PLAIN)?.is_flawed(), on_given(Setup { is_pipe: true, ..Setup::PLAIN }));
        let outcome = |is_right| if is_right { Outcome::Passed } else { Outcome::Failed };
        self.findings.record(self.harness.trial_of_given_lines(), outcome(is_right));
        match !local?.is_flawed() {
            false if is_right => {
                self.findings.trials.retain(|(trial, _)| *trial != Trial::LocalTest);
                self.findings.notes.push(Note::LocalTestLacksOptions);
            }
            is_locally_right => self.findings.record(Trial::LocalTest, outcome(is_locally_right)),
        }
        Ok(is_right)
    }

    /// Whether the mapper prints nothing for a side that the answer needs.
    fn find_silence(&mut self) -> Result<bool> {
        let Harness { exercise, material, pipeline, .. } = self.harness;
        let seen = self.harness.observe(&material.given, &self.base, &Against::Standard)?;
        let sides = exercise.loader.sides.iter().copied();
        let silent =
            sides.filter(|side| Some(*side) != material.whole_side && seen.run.is_silent(*side, &pipeline.files));
        let silent = silent.collect_vec();
        let is_fault = seen.differs() || (seen.expected.is_none() && silent.len() == exercise.loader.sides.len());
        let Some(&side) = silent.first().filter(|_| is_fault) else { return Ok(false) };
        let first = material.given.iter().find(|line| pipeline.files[line.file].side == side).cloned();
        let mut seen = self.harness.observe_in_full(first.as_slice(), &Setup::PLAIN, &Against::Standard)?;
        (seen.run.reducer_inputs, seen.run.result, seen.comparison) = Default::default();
        self.add(Cause::NoMapOutput(exercise.summary_of(side)), &seen);
        Ok(true)
    }

    /// Whether a script fails so readily that nothing else can be learned.
    fn find_failure(&mut self) -> Result<bool> {
        let harness = self.harness;
        let Some(seen) =
            harness.hunt(&self.judged_cases(), &self.base, &Against::Standard, &Observation::fails)?.found()
        else {
            return Ok(false);
        };
        seen.run.failure.iter().for_each(|failure| self.add(harness.failed(failure), &seen));
        let fails_on = |case| Ok::<_, anyhow::Error>(harness.observe(case, &self.base, &Against::Standard)?.fails());
        let core = &harness.material.generated.core;
        Ok(fails_on(&harness.material.given)? && (core.is_empty() || fails_on(core)?))
    }

    /// A few rows can look reordered or repeated by chance, so it takes a large input to show these faults.
    fn find_layout_faults(&mut self) -> Result<()> {
        let (harness, material) = (self.harness, &self.harness.material);
        let generated = harness.exercise.oracle.answers_any_input().then_some(&material.generated.mixed);
        let largest = generated.into_iter().chain([&material.given]).max_by_key(|case| case.len());
        let symptoms: [(Cause, Symptom); 2] =
            [(Cause::NotAdded, &Observation::is_not_added), (Cause::ColumnOrder, &Observation::is_reordered)];
        for (cause, symptom) in symptoms {
            if let Some(seen) = harness.hunt(largest.as_slice(), &self.base, &Against::Standard, symptom)?.found() {
                self.add(cause, &seen);
            }
        }
        Ok(())
    }

    /// The inputs that the right answer may be known for.
    fn judged_cases(&self) -> Vec<&'a Case> {
        let Harness { exercise, material, pipeline, .. } = self.harness;
        let mut cases = vec![&material.given];
        if exercise.oracle.answers_any_input() {
            cases.push(&material.generated.mixed);
            cases.extend(self.harness.small_cases());
            // A script that is merely slow must not fail for an input far larger than the user's.
            let crowded = &material.generated.crowded;
            let runs_out =
                || self.harness.observe_any(crowded, &self.base, &Against::Standard).is_ok_and(|it| it.is_runaway());
            cases.extend((!(pipeline.runner.is_too_slow_for(CROWDED_COST) && runs_out())).then_some(crowded));
        }
        cases.retain(|case| !case.is_empty());
        cases
    }

    /// Whether a result differs in a way that no fault found so far accounts for.
    fn deviation(&self) -> impl Fn(&Observation) -> bool + Sync + use<> {
        let (is_not_added, is_reordered) =
            (self.findings.has(FaultKind::NotAdded), self.findings.has(FaultKind::ColumnOrder));
        move |seen| seen.differs() || (seen.is_not_added() && !is_not_added) || (seen.is_reordered() && !is_reordered)
    }

    fn hunt_wrong(&self, also: Symptom) -> Result<Option<Observation>> {
        let deviates = self.deviation();
        let symptom = |seen: &Observation| deviates(seen) && also(seen);
        Ok(self.harness.hunt(&self.judged_cases(), &self.base, &Against::Standard, &symptom)?.found())
    }

    /// These trials are reported as Hadoop would run them, with no fault masked.
    fn record_generated_trials(&mut self, is_sound: bool) -> Result<()> {
        let (harness, generated) = (self.harness, &self.harness.material.generated);
        let judged = self.judged_cases();
        let most = [&generated.mixed].into_iter().chain(harness.small_cases()).collect_vec();
        for (trial, cases) in [(Trial::Generated, most), (Trial::Crowded, vec![&generated.crowded])] {
            let mut outcome = Outcome::NotRun;
            for case in cases.into_iter().filter(|case| judged.contains(case)) {
                let seen = harness.observe(case, &Setup::PLAIN, &Against::Standard)?;
                if seen.is_flawed() {
                    outcome = Outcome::Failed;
                    break;
                } else if seen.agrees() {
                    outcome = if is_sound { Outcome::Passed } else { Outcome::Hidden };
                }
            }
            self.findings.record(trial, outcome);
        }
        Ok(())
    }

    /// Unless `is_sound`, the result is wrong in every variation, and so none is passed.
    fn try_variations(&mut self, is_sound: bool) -> Result<()> {
        let (harness, deviates) = (self.harness, self.deviation());
        let reducers = harness.most_spreading_reducers(&self.base)?;
        let (variations, symptom) =
            (harness.variations(&self.base, reducers), |seen: &Observation| seen.fails() || deviates(seen));
        let vary = |variation: &Variation| harness.vary(variation, &harness.varied_cases(&variation.base)?, &symptom);
        let hunts: Vec<Hunt> = variations.par_iter().map(vary).collect::<Result<_>>()?;
        for (variation, hunt) in variations.iter().zip(hunts) {
            let is_passed = is_sound && matches!(hunt, Hunt::Clean);
            let outcome = match hunt.found().map(|seen| harness.dependence(seen)).transpose()?.flatten() {
                Some(fault) => {
                    let cure =
                        harness.cure_for(&fault.cause, &self.base, &harness.varied_cases(&self.base)?, reducers)?;
                    self.findings.faults.push(Fault { cure, ..fault });
                    Outcome::Failed
                }
                None if is_passed => Outcome::Passed,
                None => Outcome::Hidden,
            };
            variation.trial.into_iter().for_each(|trial| self.findings.record(trial, outcome));
        }
        Ok(())
    }

    /// A result that some order of values makes right is no fault apart from that one.
    fn name_what_is_left(&mut self, is_lucky: bool) -> Result<()> {
        let (harness, orders) =
            (self.harness, if self.findings.has(FaultKind::ValueOrder) { &ValueOrder::ALL[..] } else { &[] });
        let is_right_in = |seen: &Observation, order: &ValueOrder| {
            let setup = Setup { order: *order, ..seen.setup.clone() };
            harness.observe(&seen.case, &setup, &Against::Standard).is_ok_and(|seen| seen.agrees())
        };
        let is_own_fault = |seen: &Observation| !orders.iter().any(|order| is_right_in(seen, order));
        if let Some(seen) = self.hunt_wrong(&is_own_fault)? {
            let cause = match () {
                () if seen.differs() || !seen.is_not_added() => {
                    Cause::Wrong { mistake: harness.mistake(&seen)?, is_lucky }
                }
                () => Cause::NotAdded,
            };
            self.add(cause, &seen);
        }
        Ok(())
    }

    /// On the user's own lines, makes every change that has shown no fault, and then each alone if that shows one.
    fn try_all_at_once(&mut self, is_sound: bool) -> Result<()> {
        let (harness, deviates) = (self.harness, self.deviation());
        let symptom = |seen: &Observation| seen.fails() || deviates(seen);
        let mut variations = harness.variations(&self.base, harness.most_spreading_reducers(&self.base)?);
        variations.retain(|it| it.trial.is_some_and(|trial| !self.findings.trials.contains(&(trial, Outcome::Failed))));
        variations.retain(|it| it.base.isolation.is_none());
        let base = Setup { isolation: None, ..self.base.clone() };
        let (setup, is_clean) = (Variation::all_at_once(&variations, &base), self.findings.faults.is_empty());
        let hunt = harness.hunt(&[&harness.material.given], &setup, &Against::Own(base), &symptom)?;
        let is_passed = is_sound && is_clean && matches!(hunt, Hunt::Clean);
        let Some(seen) = hunt.found() else {
            self.findings.record(Trial::AllAtOnce, if is_passed { Outcome::Passed } else { Outcome::Hidden });
            return Ok(());
        };
        self.findings.record(Trial::AllAtOnce, Outcome::Failed);
        for variation in variations {
            if let Some(seen) = harness.vary(&variation, &[&harness.material.given], &symptom)?.found()
                && let Some(fault) = harness.dependence(seen)?
            {
                self.findings.faults.push(fault);
                variation.trial.into_iter().for_each(|trial| self.findings.record(trial, Outcome::Failed));
            }
        }
        if self.findings.faults.is_empty() {
            self.add(Cause::Combination, &seen);
        }
        Ok(())
    }
}
