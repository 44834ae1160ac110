//! Finished totals, sorted by group.

use anyhow::Result;
use itertools::Itertools;
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::layout::{TotalsLayout, compare_for_top, compare_groups, group_rank};
use crate::engine::keys::{Keys, PREFETCH_DISTANCE, key};
use crate::engine::rows::RowSink;
use crate::job::{Pair, Plan};
use crate::value::Decimal;

/// Sorting or printing fewer groups than this is quicker than starting threads.
const PARALLEL_FROM: usize = 10_000;
const PIECES_AT_ONCE: usize = 16;

/// Groups in no order, each with the value of each measure.
#[derive(Clone, Default)]
pub struct GroupList {
    pub names: Keys,
    pub values: Vec<Decimal>,
}

/// Totals in their final order.
#[derive(Clone, Default)]
pub struct Results {
    lists: Vec<GroupList>,
    layout: TotalsLayout,
    order: Vec<Place>,
}

/// A group's list, and its index there.
pub type Place = (u32, u32);

impl Results {
    /// A group that is in several lists is added up.
    pub(super) fn sorted(plan: &Plan, mut lists: Vec<GroupList>) -> Self {
        let name = |(list, index): Place| lists[list as usize].names.get(index as usize);
        // As two halves, a rank needs no 16-byte alignment, so the sorted items are smaller.
        let rank = |(halves, place): &mut ([u64; 2], Place)| {
            let rank = group_rank(name(*place));
            *halves = [(rank >> 64) as u64, rank as u64];
        };
        let compare = |a: &([u64; 2], Place), b: &([u64; 2], Place)| {
            (a.0[0], a.0[1]).cmp(&(b.0[0], b.0[1])).then_with(|| compare_groups(name(a.1), name(b.1)))
        };
        let mut ranked = Vec::with_capacity(lists.iter().map(|list| list.names.len()).sum());
        for (number, list) in (0..).zip(&lists) {
            ranked.extend((0..list.names.len() as u32).map(|index| ([0; 2], (number, index))));
        }
        if ranked.len() < PARALLEL_FROM {
            ranked.iter_mut().for_each(rank);
            ranked.sort_unstable_by(compare);
        } else {
            ranked.par_iter_mut().for_each(rank);
            ranked.par_sort_unstable_by(compare);
        }
        let (layout, mut equals) = (TotalsLayout::new(plan), Vec::new());
        ranked.dedup_by(|later, kept| {
            let is_equal = later.0 == kept.0 && name(later.1) == name(kept.1);
            equals.extend(is_equal.then_some((later.1, kept.1)));
            is_equal
        });
        let count = layout.measures.len();
        for (later, kept) in equals {
            for (nth, measure) in layout.measures.iter().enumerate() {
                let amount = lists[later.0 as usize].values[later.1 as usize * count + nth];
                measure.fold().merge(&mut lists[kept.0 as usize].values[kept.1 as usize * count + nth], amount);
            }
        }
        Self { lists, layout, order: ranked.into_iter().map(|(_, place)| place).collect() }
    }

    /// `places` is the most decimals in each measured column of each side.
    pub(super) fn widened(mut self, places: Pair<&[u32]>) -> Result<Self> {
        let widen = |list: &mut GroupList| self.layout.widen(&mut list.values, places);
        if self.order.len() < PARALLEL_FROM {
            self.lists.iter_mut().try_for_each(widen)?;
        } else {
            self.lists.par_iter_mut().try_for_each(widen)?;
        }
        Ok(self)
    }

    /// Turns sums into averages, after which these totals cannot be added to others.
    pub fn with_averages(mut self) -> Self {
        self.lists.iter_mut().for_each(|list| self.layout.divide(&mut list.values));
        self
    }

    /// The result as the job gives it: only its top totals, the largest first, if it asks for those.
    pub fn top(mut self, plan: &Plan) -> Self {
        if let Some(count) = plan.job.top {
            let first = |index: &usize| (self.group_key(*index), self.values(*index)[0]);
            let top = (0..self.len()).k_smallest_by(count.get(), |a, b| compare_for_top(first(a), first(b)));
            self.order = top.map(|index| self.order[index]).collect();
        }
        self
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub(super) fn place(&self, index: usize) -> Place {
        self.order[index]
    }

    /// The nth group's values, as a key.
    #[inline]
    pub fn group_key(&self, index: usize) -> &[u8] {
        let (list, index) = self.order[index];
        self.lists[list as usize].names.get(index as usize)
    }

    pub fn group(&self, index: usize) -> impl Iterator<Item = &str> {
        key::texts(self.group_key(index)).take(self.layout.group_columns)
    }

    /// The nth group's value of every measure, with those that are not printed.
    #[inline]
    pub fn state(&self, index: usize) -> &[Decimal] {
        let ((list, index), count) = (self.order[index], self.layout.measures.len());
        &self.lists[list as usize].values[index as usize * count..][..count]
    }

    #[inline]
    pub fn values(&self, index: usize) -> &[Decimal] {
        self.layout.printed(self.state(index))
    }

    /// [`Self::values`] as they are printed.
    pub fn texts(&self, index: usize) -> impl Iterator<Item = String> {
        self.values(index).iter().enumerate().map(|(nth, value)| {
            let mut text = Vec::new();
            self.layout.push_text(nth, *value, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        })
    }

    /// The nth result row: the group's values, then its measures.
    pub fn row(&self, index: usize) -> Vec<String> {
        self.group(index).map(str::to_owned).chain(self.texts(index)).collect()
    }

    /// Writes every row to `sink`, in order.
    pub fn write_to(&self, sink: &impl RowSink) -> Result<()> {
        let encode = |start: usize| {
            let (mut encoded, mut numbers, count) = (Vec::new(), Vec::new(), self.layout.measures.len());
            for index in start..self.len().min(start + PARALLEL_FROM) {
                if let Some(&(list, later)) = self.order.get(index + PREFETCH_DISTANCE) {
                    let (GroupList { names, values }, later) = (&self.lists[list as usize], later as usize);
                    names.prefetch(later);
                    prefetch_index(values, later * count);
                    prefetch_index(values, later * count + count);
                }
                self.layout.encode(self.group_key(index), self.values(index), sink, &mut numbers, &mut encoded);
            }
            encoded
        };
        let starts: Vec<usize> = (0..self.len()).step_by(PARALLEL_FROM).collect();
        if let [only] = starts[..] {
            return sink.write(&encode(only));
        }
        // One round of pieces is written while the next is encoded.
        let mut ready: Vec<Vec<u8>> = Vec::new();
        for round in starts.chunks(PIECES_AT_ONCE).chain([&[][..]]) {
            let write = || ready.iter().try_for_each(|rows| sink.write(rows));
            let (written, next) = rayon::join(write, || round.par_iter().copied().map(encode).collect());
            (ready, ()) = (next, written?);
        }
        Ok(())
    }
}
