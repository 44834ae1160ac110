//! The reducer of a job with totals.

use std::io::{Read, Write};

use anyhow::Result;

use super::groups::{Reducer, drive};
use super::partial::PartialTotals;
use super::values::MapValue;
use crate::engine::{Aggregator, Keys, Ledger, Results, for_each_product};
use crate::job::{Pair, Plan};

/// Keys share aggregators until they make about this many partials, since an aggregator for each key would be slow.
const PARTIALS_AT_ONCE: usize = 4096;
/// Partial state is printed and forgotten once it may hold this many groups and distinct values.
const STATE_ENTRIES: usize = 50_000;

pub fn reduce_totals(plan: &Plan, input: impl Read) -> Result<(Results, Pair<Ledger>)> {
    let (state, ledgers) = reduce(plan, input, None)?;
    Ok((state.finish(plan)?, ledgers))
}

/// Prints state for [`merge`](super::merge) to add to that of other reducers.
pub fn reduce_partly(plan: &Plan, input: impl Read, out: &mut dyn Write) -> Result<Pair<Ledger>> {
    let (state, ledgers) = reduce(plan, input, Some(out))?;
    state.print(plan, out)?;
    Ok(ledgers)
}

fn reduce(plan: &Plan, input: impl Read, early: Option<&mut dyn Write>) -> Result<(PartialTotals, Pair<Ledger>)> {
    let mut adder = Adder {
        plan,
        keys: Keys::default(),
        aggregators: Pair::default(),
        state: PartialTotals::new(plan),
        entries: 0,
        early,
    };
    let ledgers = drive(plan, input, &mut adder)?;
    adder.add_partials();
    Ok((adder.state, ledgers))
}

struct Adder<'a, 'o> {
    plan: &'a Plan,
    /// The keys that have ended, and whose lines are still in `aggregators`.
    keys: Keys,
    aggregators: Pair<Aggregator>,
    state: PartialTotals,
    /// At most how many groups and distinct values `state` has.
    entries: usize,
    /// Where `state` is printed early when it grows large. `None` if the caller needs all of it at the end.
    early: Option<&'o mut dyn Write>,
}

impl Adder<'_, '_> {
    fn extent(&self) -> usize {
        self.keys.len() + self.aggregators.left.extent() + self.aggregators.right.extent()
    }

    fn add_partials(&mut self) {
        self.entries += self.extent();
        let partials = Pair::from_fn(|side| std::mem::take(&mut self.aggregators[side]).finish(&self.plan.sides[side]));
        for (id, key) in (0..).zip(self.keys.iter()) {
            for_each_product(self.plan, key, id, Pair::new(&partials.left, &partials.right), |partials| {
                self.state.totals.add(self.plan, key, partials);
                self.entries += 1;
            });
        }
        self.keys.clear();
    }
}

impl Reducer for Adder<'_, '_> {
    fn add(&mut self, value: &MapValue) -> Result<()> {
        let (side, id) = (&self.plan.sides[value.side], self.keys.len() as u32);
        self.aggregators[value.side].add(side, id, value.count, &value.amounts, |column| value.column(side, column));
        self.state.widen(value.side, value.amounts.iter().map(|amount| amount.places()));
        Ok(())
    }

    fn end_key(&mut self, key: &[u8], _: bool) -> Result<()> {
        self.keys.push(key);
        if self.extent() >= PARTIALS_AT_ONCE {
            self.add_partials();
        }
        if let Some(out) = self.early.as_mut().filter(|_| self.entries > STATE_ENTRIES) {
            std::mem::replace(&mut self.state, PartialTotals::new(self.plan)).print(self.plan, *out)?;
            self.entries = 0;
        }
        Ok(())
    }
}
