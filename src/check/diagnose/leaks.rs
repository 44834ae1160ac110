//! Leaks between keys: a key's result must not depend on which other keys its reducer reads.

use anyhow::Result;
use itertools::Itertools;

use super::harness::{Against, Harness, Observation};
use crate::check::compare::Printed;
use crate::check::exercise::input_text;
use crate::check::inputs::{Case, keys, only};
use crate::check::oracle::Answer;
use crate::check::trials::{Isolation, Setup};
use crate::check::verdict::{Cause, Fault, Mistake};
use crate::job::Side;

impl Harness<'_> {
    /// Gives each key a reducer of its own, and sees whether the result changes. With `must_cure`, it must become
    /// right. Returns the fault and its mask.
    pub fn leak(&self, case: &Case, base: &Setup, must_cure: bool) -> Result<Option<(Fault, Setup)>> {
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
        let differs =
            apart.fails() || (apart.run.has_result() && !self.agree(&apart.run.result, &together.run.result, case));
        if !differs || !(apart.agrees() || (!must_cure && self.should_be_alike(&together, &apart)?)) {
            return Ok(None);
        }
        let against = if apart.agrees() || apart.fails() { Against::Standard } else { Against::Own(mask.clone()) };
        let seen = self.observe_in_full(case, base, &against)?;
        let cause = match self.has_one_sided_key(case) {
            false if self.is_one_keys_share(&together, &apart) => {
                Cause::Wrong { mistake: Mistake::TotalReplaced, is_lucky: false }
            }
            is_borrowed => Cause::Leaks { is_borrowed },
        };
        Ok((seen.differs() || apart.fails()).then(|| (self.fault(cause, &seen), mask)))
    }

    /// Whether the difference shows a leak, though neither run is known to be right. The greatest of all keys differs
    /// too, and rightly; so does a row that each reducer prints whatever it reads.
    fn should_be_alike(&self, together: &Observation, apart: &Observation) -> Result<bool> {
        let (case, joint, separate) = (&together.case, &together.run.result, &apart.run.result);
        if separate.parts.len() > 1 && separate.parts.iter().all(|part| *part == joint.text()) {
            return Ok(false);
        }
        let gains_a_row = !self.material.form.compare(separate, joint, || input_text(case)).unexpected.is_empty();
        let loses_no_row = joint.text().lines().count() >= separate.text().lines().count();
        Ok(match &together.expected {
            Some(answer) => {
                self.is_sum_of_its_keys(answer, case)? && (gains_a_row || apart.distance() <= together.distance())
            }
            None => self.material.is_divisible && (loses_no_row || (gains_a_row && self.has_one_sided_key(case))),
        })
    }

    fn has_one_sided_key(&self, case: &Case) -> bool {
        let is_join = !self.material.given.iter().map(|line| line.side).all_equal();
        let lacks = |(key, side): (&_, Side)| !case.iter().any(|line| line.side == side && line.key == *key);
        is_join && keys(case).into_iter().cartesian_product(Side::BOTH).any(lacks)
    }

    /// Whether one total is wrong, and is what one of its keys gives alone.
    fn is_one_keys_share(&self, together: &Observation, apart: &Observation) -> bool {
        together.comparison.as_ref().is_some_and(|it| it.missing.len() == 1 && it.unexpected.len() == 1)
            && apart
                .run
                .result
                .parts
                .iter()
                .any(|part| self.agree(&Printed::of(part), &together.run.result, &together.case))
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
