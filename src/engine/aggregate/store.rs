//! The totals that all threads add to. When they outgrow their memory they go to disk, sorted, and start again.

use std::sync::Mutex;

use anyhow::Result;

use super::partial::Partial;
use super::results::{GroupList, Results};
use super::spilled::SpilledTotals;
use super::totals::{Totals, list_products};
use crate::engine::rows::RowSink;
use crate::input::lock;
use crate::job::{Measure, Pair, Plan};

/// Lists that repeat the same few groups would pile up without a limit.
const MOST_LISTS: usize = 1024;

pub struct TotalsStore {
    most_bytes: u64,
    /// Different keys are in different groups, so looking a group up among those of other threads would not pay.
    keeps_lists_apart: bool,
    state: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    totals: Totals,
    lists: Vec<GroupList>,
    list_bytes: usize,
    spilled: Option<SpilledTotals>,
}

pub enum FinalTotals {
    InMemory(Results),
    OnDisk(SpilledTotals, Pair<Vec<u32>>),
}

impl TotalsStore {
    pub fn new(plan: &Plan, most_bytes: u64) -> Self {
        let (groups, measures) = plan.totals();
        let is_grouped = |part| groups.iter().any(|field| plan.key_part_of(*field) == Some(part));
        let keeps_lists_apart = !plan.has_one_input()
            && (0..plan.sides.left.key.len()).all(is_grouped)
            && !measures.iter().any(|measure| matches!(measure, Measure::Distinct(_)));
        Self { most_bytes, keeps_lists_apart, state: Mutex::new(Held { totals: Totals::new(plan), ..Held::default() }) }
    }

    /// Adds each key's product of partials. Up to `at_once` of them are added up on the caller's thread first.
    pub fn add_products<'c>(
        &self,
        plan: &Plan,
        products: impl Iterator<Item = (&'c [u8], Pair<Option<Partial<'c>>>)>,
        at_once: usize,
    ) -> Result<()> {
        let mut products = products.peekable();
        while products.peek().is_some() {
            let some = products.by_ref().take(at_once.max(1));
            if self.keeps_lists_apart {
                let list = list_products(plan, some);
                self.add(plan, |held| held.add_list(plan, list))?;
            } else {
                let mut own = Totals::default();
                own.add_all(plan, some);
                self.add(plan, |held| held.totals.merge(plan, &own))?;
            }
        }
        Ok(())
    }

    fn add(&self, plan: &Plan, add: impl FnOnce(&mut Held)) -> Result<()> {
        let held = &mut *lock(&self.state);
        add(held);
        if (held.totals.memory() + held.list_bytes) as u64 > self.most_bytes { held.spill(plan) } else { Ok(()) }
    }

    /// `places` is the most decimals in each measured column of each side.
    pub fn finish(&self, plan: &Plan, places: Pair<&[u32]>) -> Result<FinalTotals> {
        let mut held = std::mem::take(&mut *lock(&self.state));
        if held.spilled.is_some() {
            held.spill(plan)?;
        }
        Ok(match held.spilled {
            Some(spilled) => FinalTotals::OnDisk(spilled, Pair::from_fn(|side| places[side].to_vec())),
            None => {
                held.lists.push(held.totals.into_list());
                FinalTotals::InMemory(Results::sorted(plan, held.lists).widened(places)?.with_averages().top(plan))
            }
        })
    }
}

impl Held {
    fn add_list(&mut self, plan: &Plan, list: GroupList) {
        if self.lists.len() < MOST_LISTS {
            self.list_bytes += list.names.memory() + size_of_val(&list.values[..]);
            self.lists.push(list);
        } else {
            self.totals.add_amounts(plan, &list.names, &list.values);
        }
    }

    fn spill(&mut self, plan: &Plan) -> Result<()> {
        let Self { totals, lists, spilled, .. } = std::mem::take(self);
        self.spilled.insert(spilled.unwrap_or_else(|| SpilledTotals::new(plan))).add(plan, totals, lists)
    }
}

impl FinalTotals {
    /// Writes every row to `sink`, in order.
    pub fn write_to(&self, sink: &impl RowSink) -> Result<()> {
        match self {
            Self::InMemory(results) => results.write_to(sink),
            Self::OnDisk(spilled, places) => spilled.write_to(sink, Pair::from_fn(|side| &places[side][..])),
        }
    }
}
