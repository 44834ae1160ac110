//! Faults at the boundaries between keys: a key's result must not depend on which keys its reducer reads beside it.

use anyhow::Result;
use itertools::Itertools;

use super::harness::{Against, Harness, Observation};
use crate::check::compare::Printed;
use crate::check::exercise::input_text;
use crate::check::inputs::{Case, keys, only};
use crate::check::oracle::Answer;
use crate::check::trials::{Edge, Isolation, ScriptRole, Setup};
use crate::check::verdict::{Cause, EdgeEffect, Fault, Mistake};
use crate::job::Side;

/// A fault, and the setup that masks it.
type Masked = (Fault, Setup);

impl Harness<'_> {
    /// A fault of this kind that `base` does not mask yet. `wrong` is an input whose result is known to be wrong.
    pub fn boundary_fault(&self, base: &Setup, wrong: Option<&Case>) -> Result<Option<Masked>> {
        if !self.pipeline.has(ScriptRole::Reducer) {
            return Ok(None);
        }
        let generated = &self.material.generated;
        // An input that is right once its keys are apart has no fault at an edge.
        if let Some(case) = wrong.filter(|_| base.isolation.is_none())
            && let Some(found) = self.leak(case, base, true)?
        {
            return Ok(Some(found));
        }
        for edge in [Edge::Last, Edge::First].into_iter().filter(|edge| base.sentinel(*edge).is_empty()) {
            let small_first =
                wrong.into_iter().chain(&generated.singles).unique().sorted_by_key(|case| keys(case).len());
            for case in small_first {
                if let Some(found) = self.edge_fault(edge, case, base)? {
                    return Ok(Some(found));
                }
            }
        }
        for case in generated.pairs.iter().filter(|_| base.isolation.is_none()) {
            if let Some(found) = self.leak(case, base, false)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Puts another key beyond `edge`, and sees whether the result for `case` changes.
    fn edge_fault(&self, edge: Edge, case: &Case, base: &Setup) -> Result<Option<Masked>> {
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
        let mask = match cures[..] {
            [_, ..] if cures.len() >= padded.len().min(2) => self.least_harmful(&cures)?,
            _ if are_alike
                && self.material.is_divisible
                && keys(case).len() == 1
                && self.is_all_or_nothing(&plain, &padded[0]) =>
            {
                &padded[0]
            }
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

    /// Gives each key a reducer of its own, and sees whether the result changes. With `must_cure`, it must become right.
    fn leak(&self, case: &Case, base: &Setup, must_cure: bool) -> Result<Option<Masked>> {
        let together = self.observe(case, base, &Against::Standard)?;
        if together.agrees() || !together.run.has_result() || self.merges_keys(&together) {
            return Ok(None);
        }
        let has_more_records = together.run.map_lines().count() > self.lines_of(case).len();
        let is_by_partition = has_more_records || self.material.whole_side.is_some();
        let isolation = Some(if is_by_partition { Isolation::ByPartition } else { Isolation::ByLine });
        let mask = Setup { isolation, ..base.clone() };
        let apart = self.observe(case, &mask, &Against::Standard)?;
        // A key that makes the reducer fail when it is alone must have had something from another.
        if apart.run.is_skipped || (!apart.fails() && self.agree(&apart.run.result, &together.run.result, case)) {
            return Ok(None);
        }
        let is_one_sided = |key| Side::BOTH.iter().any(|side| !case.iter().any(|it| it.side == *side && it.key == key));
        let is_join = !self.material.given.iter().map(|line| line.side).all_equal();
        let is_borrowed = is_join && keys(case).into_iter().cloned().any(is_one_sided);
        let rows = |seen: &Observation| seen.run.result.text().lines().count();
        // A result such as the greatest of all keys differs too, and rightly.
        let distance = |seen: &Observation| seen.comparison.as_ref().map_or(0.0, |comparison| comparison.distance);
        let gains_a_row = || {
            !self
                .material
                .form
                .compare(&apart.run.result, &together.run.result, || input_text(case))
                .unexpected
                .is_empty()
        };
        let should_be_alike = match &together.expected {
            Some(answer) => {
                self.is_sum_of_its_keys(answer, case)? && (gains_a_row() || distance(&apart) <= distance(&together))
            }
            None => self.material.is_divisible && (is_borrowed && gains_a_row() || rows(&together) >= rows(&apart)),
        };
        let is_constant = apart.run.result.parts.len() > 1
            && apart.run.result.parts.iter().all(|part| *part == together.run.result.text());
        if !apart.agrees() && (must_cure || !should_be_alike || is_constant) {
            return Ok(None);
        }
        let against = if apart.agrees() || apart.fails() { Against::Standard } else { Against::Own(mask.clone()) };
        let seen = self.observe_in_full(case, base, &against)?;
        // Keys that share a label, and a result that is one of theirs alone.
        let has_one_share = |part: &String| self.agree(&Printed::of(part), &together.run.result, case);
        let has_one_label =
            together.comparison.as_ref().is_some_and(|it| it.missing.len() == 1 && it.unexpected.len() == 1);
        let cause = match !is_borrowed && has_one_label && apart.run.result.parts.iter().any(has_one_share) {
            true => Cause::Wrong { mistake: Mistake::TotalReplaced, is_lucky: false },
            false => Cause::Leaks { is_borrowed },
        };
        Ok((seen.differs() || apart.fails()).then(|| (self.fault(cause, &seen), mask)))
    }

    fn is_sum_of_its_keys(&self, answer: &Printed, case: &Case) -> Result<bool> {
        let mut sum = Printed::default();
        for key in keys(case) {
            match self
                .exercise
                .oracle
                .answer(&self.lines_of(&only(case, |line| line.key == *key)), self.material.whole_side)?
            {
                Answer::Known(own) => sum.parts.extend(own.parts),
                Answer::Unknown | Answer::Undefined => return Ok(false),
            }
        }
        Ok(self.agree(answer, &sum, case))
    }

    /// Whether the mapper gives one key to all the lines, though they have several.
    pub fn merges_keys(&self, seen: &Observation) -> bool {
        let records = seen.run.map_lines().flat_map(|line| self.pipeline.streaming.from_mapper.records(line));
        keys(&seen.case).len() > 1 && records.map(|record| record.key).counts().into_values().eq([seen.case.len()])
    }
}
