//! Totals on disk: sorted runs of groups, which are merged and added up as they are printed.
//!
//! A record's key is its group's rank and then its values. The record holds [`AMOUNTS`] and each measure's value, or
//! [`DISTINCT`], a measure's index and one value that it counts.

use std::cmp::Ordering;

use anyhow::Result;

use super::results::{GroupList, Results, TotalsLayout, compare_groups, group_rank};
use super::totals::Totals;
use crate::engine::rows::RowSink;
use crate::job::{Measure, Pair, Plan};
use crate::resources::{Record, Run, RunWriter, SpillFile, merged};
use crate::value::Decimal;

const AMOUNTS: u8 = 0;
const DISTINCT: u8 = 1;
const RANK_BYTES: usize = size_of::<u128>();
const WRITE_BYTES: usize = 256 << 10;

pub struct SpilledTotals {
    layout: TotalsLayout,
    file: SpillFile,
    runs: Vec<Run>,
}

impl SpilledTotals {
    pub(super) fn new(plan: &Plan) -> Self {
        Self { layout: TotalsLayout::new(plan), file: SpillFile::default(), runs: Vec::new() }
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
            results.values(index).iter().for_each(|amount| amount.pack(&mut value));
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
        let measures = &self.layout.measures;
        let mut records = merged(&self.file, &self.runs, compare).peekable();
        let (mut values, mut numbers, mut encoded) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(mut record) = records.next().transpose()? {
            values.splice(.., measures.iter().map(|measure| measure.fold().empty()));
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
            self.layout.encode(&record.key()[RANK_BYTES..], &values, sink, &mut numbers, &mut encoded);
            if encoded.len() >= WRITE_BYTES || records.peek().is_none() {
                sink.write(&encoded)?;
                encoded.clear();
            }
        }
        Ok(())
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
