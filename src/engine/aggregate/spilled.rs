//! Totals on disk: sorted runs of groups, which are merged and added up as they are printed.
//!
//! A record's key is its group's rank and then its values. The record holds [`AMOUNTS`] and each measure's value, or
//! [`DISTINCT`], a measure's index and one value that it counts.

use std::cmp::Ordering;
use std::num::NonZeroUsize;

use anyhow::Result;
use itertools::Itertools;

use super::layout::{TotalsLayout, compare_for_top, compare_groups, group_rank};
use super::results::{GroupList, Results};
use super::totals::Totals;
use crate::engine::rows::RowSink;
use crate::job::{Measure, Pair, Plan};
use crate::resources::{Record, Run, RunWriter, SpillFile, merged};
use crate::value::Decimal;

const AMOUNTS: u8 = 0;
const DISTINCT: u8 = 1;
const RANK_BYTES: usize = size_of::<u128>();
const WRITE_BYTES: usize = 256 << 10;

/// One of a group's records, and the group's values.
type Total = (Record, Vec<Decimal>);

pub struct SpilledTotals {
    layout: TotalsLayout,
    top: Option<NonZeroUsize>,
    file: SpillFile,
    runs: Vec<Run>,
}

impl SpilledTotals {
    pub(super) fn new(plan: &Plan) -> Self {
        Self { layout: TotalsLayout::new(plan), top: plan.job.top, file: SpillFile::default(), runs: Vec::new() }
    }

    /// Adds a run. There are `lists` only if no measure counts distinct values.
    pub(super) fn add(&mut self, plan: &Plan, totals: Totals, mut lists: Vec<GroupList>) -> Result<()> {
        let (list, distinct) = totals.into_list_and_distinct_values();
        lists.push(list);
        let (results, mut run) = (Results::sorted(plan, lists), RunWriter::new(&self.file));
        let (mut key, mut value) = (Vec::new(), Vec::new());
        for index in 0..results.len() {
            let group = results.group_key(index);
            key.splice(.., group_rank(group).to_be_bytes().into_iter().chain(group.iter().copied()));
            value.splice(.., [AMOUNTS]);
            results.state(index).iter().for_each(|amount| amount.pack(&mut value));
            run.push(&key, &value)?;
            for (measure, counted) in distinct.of_group(results.place(index).1) {
                value.splice(.., [DISTINCT].into_iter().chain(measure.to_be_bytes()).chain(counted.iter().copied()));
                run.push(&key, &value)?;
            }
        }
        self.runs.push(run.finish()?);
        Ok(())
    }

    pub(super) fn write_to(&self, sink: &impl RowSink, places: Pair<&[u32]>) -> Result<()> {
        let (mut texts, mut encoded) = (Vec::new(), Vec::new());
        let mut write = |(record, values): Total| {
            self.layout.encode(&record.key()[RANK_BYTES..], &values, sink, &mut texts, &mut encoded);
            if encoded.len() >= WRITE_BYTES { sink.write(&std::mem::take(&mut encoded)) } else { Ok(()) }
        };
        let for_top = |a: &Total, b: &Total| {
            compare_for_top((&a.0.key()[RANK_BYTES..], a.1[0]), (&b.0.key()[RANK_BYTES..], b.1[0]))
        };
        match self.top {
            None => self.totals(places).try_for_each(|total| write(total?)),
            Some(count) => {
                self.totals(places).process_results(|all| all.k_smallest_by(count.get(), for_top))?.try_for_each(write)
            }
        }?;
        sink.write(&encoded)
    }

    /// Each group's finished total, in order.
    fn totals(&self, places: Pair<&[u32]>) -> impl Iterator<Item = Result<Total>> {
        let mut records = merged(&self.file, &self.runs, compare).peekable();
        let mut next_total = move || {
            let Some(mut record) = records.next().transpose()? else { return Ok(None) };
            let mut values = self.layout.measures.iter().map(|measure| measure.fold().empty()).collect_vec();
            self.add_record(&record, &mut values);
            while let Some(next) =
                records.next_if(|it| it.as_ref().is_ok_and(|it| it.key() == record.key())).transpose()?
            {
                if next.value()[0] == AMOUNTS || next.value() != record.value() {
                    self.add_record(&next, &mut values);
                }
                record = next;
            }
            self.layout.widen(&mut values, places)?;
            self.layout.divide(&mut values);
            Ok(Some((record, values)))
        };
        std::iter::from_fn(move || next_total().transpose())
    }

    /// Distinct values are counted anew, since several runs may hold the same one.
    fn add_record(&self, record: &Record, values: &mut [Decimal]) {
        match record.value() {
            [DISTINCT, a, b, c, d, ..] => values[u32::from_be_bytes([*a, *b, *c, *d]) as usize] += 1.into(),
            bytes => {
                let mut amounts = &bytes[1..];
                for (value, measure) in values.iter_mut().zip(&self.layout.measures) {
                    let amount = Decimal::unpack(&mut amounts);
                    if !matches!(measure, Measure::Distinct(_)) {
                        measure.fold().merge(value, amount);
                    }
                }
            }
        }
    }
}

fn compare(a: &Record, b: &Record) -> Ordering {
    let [(rank_a, group_a), (rank_b, group_b)] = [a, b].map(|record| record.key().split_at(RANK_BYTES));
    let groups = || if group_a == group_b { Ordering::Equal } else { compare_groups(group_a, group_b) };
    rank_a.cmp(rank_b).then_with(groups).then_with(|| a.value().cmp(b.value()))
}
