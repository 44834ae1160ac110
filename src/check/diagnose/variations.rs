//! The choices that Hadoop is free to make. None may change the scripts' own result.

use std::cmp::Reverse;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use super::harness::{Against, Harness, Hunt, Observation, Symptom};
use crate::check::inputs::{Case, keys};
use crate::check::trials::{Feed, Setup, ValueOrder};
use crate::check::verdict::{Cause, Fault, Scattering, Trial};
use crate::streaming::ScriptRole;

/// One thing that is changed.
pub struct Variation {
    /// `None` if another trial stands for it.
    pub trial: Option<Trial>,
    pub base: Setup,
    setups: Vec<Setup>,
}

impl Variation {
    /// `base`, with the first change that each of `variations` makes.
    pub fn all_at_once(variations: &[Self], base: &Setup) -> Setup {
        variations.iter().fold(base.clone(), |all, Self { trial, setups, .. }| match trial {
            Some(Trial::ValueOrders) => Setup { order: setups[0].order, ..all },
            Some(Trial::Splits) => Setup { feed: setups[0].feed, ..all },
            Some(Trial::Combiner) => Setup { combines: setups[0].combines, ..all },
            Some(Trial::Reducers(reducers)) => Setup { reducers: *reducers, ..all },
            _ => all,
        })
    }
}

/// The setup that varies everything at once: splits, value order, reducers and any combiner.
pub fn harshest(harness: &Harness, reducers: u32) -> Setup {
    let combines = harness.pipeline.has(ScriptRole::Combiner).into();
    Setup { feed: Feed::Splits, combines, order: ValueOrder::Reversed, reducers, ..Setup::PLAIN }
}

impl Harness<'_> {
    pub fn variations(&self, base: &Setup, reducers: u32) -> Vec<Variation> {
        // Only more reducers change which keys meet. The other changes are tried on large inputs, which cannot be
        // isolated.
        let (isolated, base) = (base, &Setup { isolation: None, ..base.clone() });
        let of = |trial, setups| Variation { trial, base: base.clone(), setups };
        let feed = if matches!(base.feed, Feed::Concatenated(_)) { Feed::Files } else { Feed::Splits };
        let mut all = vec![of(Some(Trial::Splits), vec![Setup { feed, ..base.clone() }])];
        if !self.pipeline.has(ScriptRole::Reducer) {
            return all;
        }
        all.extend(base.is_pipe.then(|| of(None, vec![Setup { is_pipe: false, ..base.clone() }])));
        let orders = ValueOrder::ALL[..3].iter().filter(|order| **order != base.order);
        all.insert(
            0,
            of(Some(Trial::ValueOrders), orders.map(|order| Setup { order: *order, ..base.clone() }).collect()),
        );
        let setups = vec![Setup { reducers, ..isolated.clone() }];
        all.extend((reducers > 1).then(|| Variation {
            trial: Some(Trial::Reducers(reducers)),
            base: isolated.clone(),
            setups,
        }));
        if self.pipeline.has(ScriptRole::Combiner) {
            // Only with splits does a key's combined output meet more of its own.
            let cut = Setup {
                feed: if base.feed == Feed::Files && base.combines == 0 { Feed::Splits } else { base.feed },
                ..base.clone()
            };
            let setups =
                (0..3).filter(|count| *count != base.combines).map(|combines| Setup { combines, ..cut.clone() });
            all.push(Variation { trial: Some(Trial::Combiner), setups: setups.collect(), base: cut });
        }
        all
    }

    /// The inputs that variations are tried on.
    pub fn varied_cases(&self, base: &Setup) -> Result<Vec<&Case>> {
        let (given, generated) = (&self.material.given, &self.material.generated);
        let mut cases = Vec::new();
        // With a right answer, the user's own lines are left for the trial of all changes at once.
        let wanted = if self.exercise.oracle.answers_any_input() { 1 } else { 2 };
        for case in [&generated.mixed, given] {
            if cases.len() < wanted
                && !case.is_empty()
                && self.observe(case, base, &Against::Standard)?.run.has_result()
            {
                cases.push(case);
            }
        }
        let small = [&generated.core].into_iter().chain(generated.pairs.last()).filter(|case| !case.is_empty());
        Ok(if cases.is_empty() { small.collect() } else { cases })
    }

    pub fn vary(&self, variation: &Variation, cases: &[&Case], symptom: Symptom) -> Result<Hunt> {
        let mut outcome = Hunt::Clean;
        for setup in &variation.setups {
            match self.hunt(cases, setup, &Against::Own(variation.base.clone()), symptom)? {
                Hunt::Clean => {}
                Hunt::Incomplete => outcome = Hunt::Incomplete,
                found => return Ok(found),
            }
        }
        Ok(outcome)
    }

    /// The fault behind a result that differs from the scripts' own in another setup, unless another fault may explain
    /// it.
    pub fn dependence(&self, seen: Observation) -> Result<Option<Fault>> {
        let (Against::Own(base), varied) = (&seen.against, &seen.setup) else {
            return Ok(None);
        };
        let changes = [
            varied.order != base.order,
            varied.feed != base.feed,
            varied.combines != base.combines,
            varied.reducers != base.reducers,
        ];
        let cause = match changes {
            [true, false, false, false] => Cause::ValueOrder,
            [false, true, false, false] if matches!(base.feed, Feed::Concatenated(_)) => Cause::NeedsOneMapper,
            [false, true, false, false] => Cause::Splits,
            [false, false, true, false] => Cause::Combiner,
            [false, false, false, true] => match (self.scattering(&seen), &seen.run.failure) {
                (Scattering::PartsDiffer, Some(failure)) => self.failed(failure),
                (scattering, _) => Cause::Scattered(scattering),
            },
            [false, false, false, false] => Cause::Framing,
            _ => Cause::Combination,
        };
        // Wrong totals, such as those cut to whole numbers, need not add up.
        let unvaried = self.observe(&seen.case, base, &Against::Standard)?;
        let is_given_wrong =
            || self.observe(&self.material.given, base, &Against::Standard).is_ok_and(|given| given.differs());
        if matches!(cause, Cause::Scattered(Scattering::PartsDiffer)) && (unvaried.differs() || is_given_wrong()) {
            return Ok(None);
        }
        // The right answer is easier to read than another run's result.
        let seen = if unvaried.agrees() { self.observe_in_full(&seen.case, varied, &Against::Standard)? } else { seen };
        Ok(Some(self.fault(cause, &seen)))
    }

    fn scattering(&self, seen: &Observation) -> Scattering {
        let streaming = &self.pipeline.streaming;
        let records = seen.run.map_lines().flat_map(|line| streaming.from_mapper.records(line)).collect_vec();
        let partitions = records.iter().map(|record| streaming.partitioner.deciding_part(record.key)).unique().count();
        match self.field_separator(seen) {
            _ if partitions <= keys(&seen.case).len() || records.len() > seen.case.len() => Scattering::PartsDiffer,
            Some(separator) => Scattering::NoTab(separator),
            None => Scattering::ValuesInKey,
        }
    }

    /// What separates the fields of the mapper's lines, if they have no tab.
    pub fn field_separator(&self, seen: &Observation) -> Option<char> {
        let lines =
            seen.run.map_lines().filter(|line| !line.contains_str(&self.pipeline.streaming.from_mapper.separator));
        lines.flat_map(|line| line.chars()).find(|c| ",;|: ^#".contains(*c))
    }

    /// The fewest reducers that spread one key's map output most widely, so that no hash collision hides a fault.
    pub fn most_spreading_reducers(&self, base: &Setup) -> Result<u32> {
        let streaming = &self.pipeline.streaming;
        let run = self.observe(&self.material.generated.core, base, &Against::Standard)?.run;
        let records = run.map_lines().flat_map(|line| streaming.from_mapper.records(line)).collect_vec();
        let counts = self.exercise.reducer_counts(&self.material);
        // A line that makes several keys may fill any number of reducers, and shows nothing by doing so.
        let is_spread = records.len() <= self.material.generated.core.len();
        let used = |count| {
            records
                .iter()
                .filter(|_| is_spread)
                .map(|it| streaming.partitioner.reducer_of(it.key, count))
                .unique()
                .count()
        };
        Ok(counts.min_by_key(|count| Reverse(used(*count))).unwrap_or(1))
    }
}
