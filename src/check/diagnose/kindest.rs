//! The setup in which the scripts do best. How it differs from the plain one shows what they count on.

use anyhow::Result;
use rayon::prelude::*;

use super::harness::{Against, Harness};
use crate::check::inputs::Case;
use crate::check::trials::{Feed, Setup, ValueOrder};
use crate::job::Side;
use crate::streaming::ScriptRole;

impl Harness<'_> {
    pub fn kindest_setup(&self) -> Result<Setup> {
        let (generated, mut best) = (&self.material.generated, Setup::PLAIN);
        let mut cases = vec![&generated.mixed, &self.material.given, &generated.core];
        cases.retain(|case| {
            !case.is_empty() && (self.exercise.oracle.answers_any_input() || *case == &self.material.given)
        });
        while let Some(better) = self.improve(&best, &cases)? {
            best = better;
        }
        Ok(best)
    }

    /// A setup, one change away, that at least halves what is wrong with the first of `cases` that has something wrong.
    fn improve(&self, setup: &Setup, cases: &[&Case]) -> Result<Option<Setup>> {
        let harm = |case: &Case, setup: &Setup| -> Result<f64> {
            let seen = self.observe(case, setup, &Against::Standard)?;
            Ok(if seen.fails() { f64::MAX } else { seen.distance() + f64::from(seen.is_not_added()) })
        };
        let mut is_first = true;
        for case in cases {
            let now = harm(case, setup)?;
            let mut changes = if now > 0.0 { self.changes_to(setup)? } else { continue };
            // A lost first line may be one that adds nothing to a large result, so a small one is looked at too.
            changes.retain(|change| is_first || change.feed == Feed::FirstLineTwice && setup.feed == Feed::Files);
            is_first = false;
            let harms: Vec<f64> = changes.par_iter().map(|change| harm(case, change)).collect::<Result<_>>()?;
            let least = harms.into_iter().zip(changes).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, change)) = least.filter(|(harm, _)| *harm <= now / 2.0) {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    fn changes_to(&self, setup: &Setup) -> Result<Vec<Setup>> {
        let (mut changes, has_reducer) = (Vec::new(), self.pipeline.has(ScriptRole::Reducer));
        changes.extend((has_reducer && !setup.is_pipe).then(|| Setup { is_pipe: true, ..setup.clone() }));
        let can_combine = self.pipeline.has(ScriptRole::Combiner) && setup.combines == 0;
        changes.extend(can_combine.then(|| Setup { combines: 1, ..setup.clone() }));
        if has_reducer && setup.order == ValueOrder::Sorted {
            let orders = [ValueOrder::Reversed].into_iter().chain(Side::BOTH.map(ValueOrder::SideFirst));
            changes.extend(orders.map(|order| Setup { order, ..setup.clone() }));
        }
        // A mapper that prints a line for each line drops none, and joins none.
        let plain = self.observe(&self.material.given, &Setup::PLAIN, &Against::Standard)?;
        if setup.feed == Feed::Files && plain.run.map_lines().count() != plain.case.len() {
            let sides = self.exercise.loader.sides.iter().filter(|_| self.pipeline.files.len() > 1);
            let feeds = [Feed::FirstLineTwice].into_iter().chain(sides.map(|side| Feed::Concatenated(*side)));
            changes.extend(feeds.map(|feed| Setup { feed, ..setup.clone() }));
        }
        Ok(changes)
    }
}
