//! Finished totals, sorted by group.

use std::fmt::Write;

use anyhow::{Result, ensure};
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use crate::engine::keys::{KeyTable, PREFETCH_DISTANCE, key};
use crate::engine::rows::RowSink;
use crate::job::{Measure, Pair, Plan};
use crate::text::{natural_order, natural_rank};
use crate::value::Decimal;

/// Sorting or printing fewer groups than this is quicker than starting threads.
const PARALLEL_FROM: usize = 10_000;
const PIECES_AT_ONCE: usize = 16;

/// Totals in their final order.
#[derive(Clone, Default)]
pub struct Results {
    groups: KeyTable,
    values: Vec<Decimal>,
    measures: usize,
    group_columns: usize,
    order: Vec<u32>,
}

impl Results {
    pub(crate) fn new(plan: &Plan, groups: KeyTable, mut values: Vec<Decimal>, places: Pair<&[u32]>) -> Result<Self> {
        let (group_fields, measures) = plan.totals();
        for (value, measure) in values.iter_mut().zip(measures.iter().cycle()) {
            if let Measure::Folded(_, side, measured) = *measure {
                *value = value.widened(places[side].get(measured).copied().unwrap_or(0));
            }
            ensure!(!value.overflowed(), "a total needs more than 38 digits, and cannot be given exactly");
        }
        let rank = |group| natural_rank(key::texts(groups.get(group)).next().unwrap_or_default());
        let entry = |group| (rank(group), group);
        let compare = |a: &(u128, u32), b: &(u128, u32)| {
            a.0.cmp(&b.0).then_with(|| {
                let mut orders =
                    key::texts(groups.get(a.1)).zip(key::texts(groups.get(b.1))).map(|(a, b)| natural_order(a, b));
                orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
            })
        };
        let (all, mut ranked) = (0..groups.len() as u32, Vec::new());
        if groups.len() < PARALLEL_FROM {
            ranked.extend(all.map(entry));
            ranked.sort_unstable_by(compare);
        } else {
            ranked.par_extend(all.into_par_iter().map(entry));
            ranked.par_sort_unstable_by(compare);
        }
        let order = ranked.into_iter().map(|(_, group)| group).collect();
        Ok(Self { groups, values, measures: measures.len(), group_columns: group_fields.len(), order })
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// The nth group's values, as a key.
    pub fn group_key(&self, index: usize) -> &[u8] {
        self.groups.get(self.order[index])
    }

    pub fn group(&self, index: usize) -> impl Iterator<Item = &str> {
        key::texts(self.group_key(index)).take(self.group_columns)
    }

    pub fn values(&self, index: usize) -> &[Decimal] {
        &self.values[self.order[index] as usize * self.measures..][..self.measures]
    }

    /// The nth result row: the group's values, then its measures.
    pub fn row(&self, index: usize) -> Vec<String> {
        self.group(index).map(str::to_owned).chain(self.values(index).iter().map(Decimal::to_string)).collect()
    }

    /// Writes every row to `sink`, in order.
    pub fn write_to(&self, sink: &impl RowSink) -> Result<()> {
        let encode = |start: usize| {
            let (mut encoded, mut numbers) = (Vec::new(), vec![String::new(); self.measures]);
            for index in start..self.len().min(start + PARALLEL_FROM) {
                if let Some(&later) = self.order.get(index + PREFETCH_DISTANCE) {
                    self.groups.keys().prefetch(later as usize);
                    prefetch_index(&self.values, later as usize * self.measures);
                }
                for (number, value) in numbers.iter_mut().zip(self.values(index)) {
                    number.clear();
                    write!(number, "{value}").expect("a string takes any write");
                }
                let group = key::parts(self.group_key(index)).take(self.group_columns);
                sink.encode(group.chain(numbers.iter().map(String::as_bytes)).map(Some), &mut encoded);
            }
            encoded
        };
        let starts: Vec<usize> = (0..self.len()).step_by(PARALLEL_FROM).collect();
        starts.chunks(PIECES_AT_ONCE).try_for_each(|starts| match starts {
            [only] => sink.write(&encode(*only)),
            _ => {
                starts.par_iter().copied().map(encode).collect::<Vec<_>>().iter().try_for_each(|rows| sink.write(rows))
            }
        })
    }
}
