//! What an inquiry has found so far, and what each trial is reported to have shown.

use std::mem::discriminant;

use itertools::Itertools;

use super::harness::{Harness, Observation};
use crate::check::trials::{Feed, ValueOrder};
use crate::check::verdict::{Fault, FaultKind, Note, Outcome, Trial};
use crate::streaming::ScriptRole;

pub struct Findings {
    pub trials: Vec<(Trial, Outcome)>,
    pub faults: Vec<Fault>,
    pub notes: Vec<Note>,
}

impl Findings {
    /// Lists every trial that applies, as not run.
    pub fn new(harness: &Harness) -> Self {
        let Harness { pipeline, exercise, material, .. } = harness;
        let (has_reducer, reducers) = (pipeline.has(ScriptRole::Reducer), *exercise.reducer_counts(material).start());
        let trials = [
            (Trial::LocalTest, has_reducer),
            (harness.trial_of_given_lines(), true),
            (Trial::Generated, exercise.oracle.answers_any_input()),
            (Trial::Crowded, exercise.oracle.answers_any_input()),
            (Trial::ValueOrders, has_reducer),
            (Trial::Splits, true),
            (Trial::Reducers(reducers), has_reducer && reducers > 1),
            (Trial::Combiner, has_reducer && pipeline.has(ScriptRole::Combiner)),
            (Trial::AllAtOnce, has_reducer),
        ];
        let trials = trials.into_iter().filter_map(|(trial, applies)| applies.then_some((trial, Outcome::NotRun)));
        Self { trials: trials.collect(), faults: Vec::new(), notes: Vec::new() }
    }

    pub fn record(&mut self, trial: Trial, outcome: Outcome) {
        let listed = self.trials.iter_mut().filter(|(listed, _)| discriminant(listed) == discriminant(&trial));
        listed.for_each(|entry| *entry = (trial, outcome));
    }

    pub fn has(&self, kind: FaultKind) -> bool {
        self.faults.iter().any(|fault| fault.cause.kind() == kind)
    }

    /// With each cause once, in the order of their kinds.
    pub fn tidied(self) -> Self {
        let faults = self.faults.into_iter().sorted_by_key(|fault| fault.cause.kind());
        let mut faults = faults.unique_by(|fault| (fault.cause.kind(), discriminant(&fault.cause))).collect_vec();
        // One reducer would only make another fault harder to see.
        let has_several = faults.len() > 1;
        faults.iter_mut().for_each(|fault| _ = fault.cure.take_if(|cure| cure.is_one_reducer && has_several));
        Self { faults, ..self }
    }
}

impl Harness<'_> {
    pub fn trial_of_given_lines(&self) -> Trial {
        Trial::GivenLines { is_map_only: !self.pipeline.has(ScriptRole::Reducer) }
    }

    /// The trial that a run is part of.
    pub fn trial_of(&self, Observation { case, setup, .. }: &Observation) -> Trial {
        match () {
            () if setup.reducers > 1 => Trial::Reducers(setup.reducers),
            () if setup.combines > 0 => Trial::Combiner,
            () if setup.order != ValueOrder::Sorted => Trial::ValueOrders,
            () if setup.feed != Feed::Files => Trial::Splits,
            () if setup.is_pipe => Trial::LocalTest,
            () if *case == self.material.given => self.trial_of_given_lines(),
            () if *case == self.material.generated.crowded => Trial::Crowded,
            () => Trial::Generated,
        }
    }
}
