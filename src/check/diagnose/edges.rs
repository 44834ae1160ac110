//! Faults at the edges of a reducer's input: a key's result must not depend on its being the first or the last.

use anyhow::Result;
use itertools::Itertools;

use super::harness::{Against, Harness, Observation};
use crate::check::compare::Printed;
use crate::check::inputs::{Case, keys};
use crate::check::trials::{Edge, Setup};
use crate::check::verdict::{Cause, EdgeEffect, Fault};

impl Harness<'_> {
    /// Puts another key beyond `edge`, and sees whether the result for `case` changes. Returns the fault and its mask.
    pub fn edge_fault(&self, edge: Edge, case: &Case, base: &Setup) -> Result<Option<(Fault, Setup)>> {
        let plain = self.observe(case, base, &Against::Standard)?;
        if plain.agrees() || !plain.run.has_result() {
            return Ok(None);
        }
        let mut padded = Vec::new();
        for mask in self.masks(edge, base) {
            if mask.renames_sentinels
                && padded.first().is_some_and(|first: &Observation| !first.setup.renames_sentinels)
            {
                break;
            }
            let seen = self.observe(case, &mask, &Against::Standard)?;
            let is_mapped = seen.run.sentinels[edge as usize].iter().any(|it| !it.output.stdout.is_empty());
            if seen.run.has_result() && is_mapped {
                if padded.is_empty() && self.agree(&plain.run.result, &seen.run.result, case) {
                    return Ok(None);
                }
                padded.push(seen);
            }
        }
        // A sentinel can make up for another fault by chance, or take up a value that leaks. Sentinels of different
        // shapes do not do so alike.
        let cures = padded.iter().filter(|seen| seen.agrees()).collect_vec();
        let are_alike =
            padded.len() > 1 && padded.iter().all(|it| self.agree(&padded[0].run.result, &it.run.result, case));
        let is_provable = are_alike && self.material.is_divisible && keys(case).len() == 1;
        let mask = match cures[..] {
            [_, ..] if cures.len() >= padded.len().min(2) => self.least_harmful(&cures)?,
            _ if is_provable && self.is_all_or_nothing(&plain, &padded[0]) => &padded[0],
            _ => return Ok(None),
        };
        let against = if mask.agrees() { Against::Standard } else { Against::Own(mask.setup.clone()) };
        let Some(seen) = self.shrunk_for_edge(case, base, &against, &mask.setup)? else { return Ok(None) };
        let Some(comparison) = &seen.comparison else { return Ok(None) };
        if self.is_stray_row(edge, &seen, base)? {
            return Ok(None);
        }
        let is_empty = |result: &Printed| self.is_empty(result, case);
        let effect = match () {
            () if comparison.unexpected.is_empty() || is_empty(&seen.run.result) => EdgeEffect::Lost,
            () if comparison.missing.is_empty() || seen.expected.as_ref().is_some_and(is_empty) => EdgeEffect::Extra,
            () => EdgeEffect::Changed,
        };
        Ok(Some((self.fault(Cause::AtEdge(edge, effect), &seen), mask.setup.clone())))
    }

    /// The run whose sentinel leaves the fewest keys wrong, since one of some shape may set off another fault.
    fn least_harmful<'o>(&self, padded: &[&'o Observation]) -> Result<&'o Observation> {
        let mut best = (usize::MAX, padded[0]);
        for seen in padded {
            let singles =
                self.material.generated.singles.iter().map(|case| self.observe(case, &seen.setup, &Against::Standard));
            let wrong = singles.process_results(|singles| singles.filter(|single| !single.agrees()).count())?;
            best = std::cmp::min_by_key(best, (wrong, seen), |(wrong, _)| *wrong);
            if wrong == 0 {
                break;
            }
        }
        Ok(best.1)
    }

    /// `base` with each sentinel for `edge`, and then with the small cases as sentinels under other keys.
    fn masks(&self, edge: Edge, base: &Setup) -> Vec<Setup> {
        let generated = &self.material.generated;
        let own = if edge == Edge::First { &generated.before } else { &generated.after };
        let renamed = Setup { renames_sentinels: true, ..base.clone() };
        let own = own.iter().map(|lines| base.with_sentinel(edge, lines));
        own.chain(generated.singles.iter().map(|lines| renamed.with_sentinel(edge, lines))).collect()
    }

    /// A smaller input on which the mask still makes the difference.
    fn shrunk_for_edge(
        &self,
        case: &Case,
        base: &Setup,
        against: &Against,
        mask: &Setup,
    ) -> Result<Option<Observation>> {
        let is_cured = |seen: &Observation| self.observe(&seen.case, mask, against).is_ok_and(|masked| masked.agrees());
        self.shrunk(&self.observe(case, base, against)?, &|seen| seen.differs() && is_cured(seen), true)
    }

    fn is_empty(&self, result: &Printed, case: &Case) -> bool {
        self.agree(&Printed::default(), result, case)
    }

    /// Whether the key has a result in only one of the runs, and that is not simply what is printed for any input.
    fn is_all_or_nothing(&self, plain: &Observation, padded: &Observation) -> bool {
        let for_sentinel = Printed { parts: padded.run.result.discounted.clone(), ..Printed::default() };
        self.is_empty(&plain.run.result, &plain.case)
            || (self.is_empty(&padded.run.result, &plain.case)
                && !self.agree(&for_sentinel, &plain.run.result, &plain.case))
    }

    /// A row that is printed for no key is discounted with a sentinel at either edge. It is the first key's fault only
    /// if it comes first, as `None 0` does.
    fn is_stray_row(&self, edge: Edge, seen: &Observation, base: &Setup) -> Result<bool> {
        let other = if edge == Edge::First { Edge::Last } else { Edge::First };
        let mask = self.masks(other, base).into_iter().next().filter(|_| base.sentinel(other).is_empty());
        let (Some(comparison), Some(mask)) = (&seen.comparison, mask) else { return Ok(false) };
        let text = seen.run.result.text();
        let is_first =
            text.lines().next().is_some_and(|first| comparison.unexpected.iter().any(|row| row.trim() == first.trim()));
        let is_own = edge == Edge::First && is_first && text.lines().count() > 1;
        Ok(!is_own && comparison.missing.is_empty() && self.observe(&seen.case, &mask, &seen.against)?.agrees())
    }
}
