//! Counting the values of a column.

use anyhow::Result;
use bstr::ByteSlice;
use rayon::prelude::*;

use super::pages::in_all_pages;
use super::rows::{NO_VALUE, Role, SharedTable, Table, computed, share};
use crate::engine::{KeyTable, Keys};
use crate::input::Progress;
use crate::resources::MemoryWatch;
use crate::text::natural_rank;

/// What counting and sorting take for each value, beside its text.
const BYTES_PER_VALUE: usize = 80;

#[derive(Default)]
struct Counts {
    values: KeyTable,
    counts: Vec<u64>,
    ids: Vec<u32>,
}

impl Counts {
    fn add(&mut self, values: &Keys, times: impl Iterator<Item = u64>) {
        self.values.intern_all(values, &mut self.ids);
        self.counts.resize(self.values.len(), 0);
        self.ids.iter().zip(times).for_each(|(id, times)| self.counts[*id as usize] += times);
    }
}

/// Each value of a column with its count, the commonest first.
pub fn value_counts(table: &dyn Table, column: usize, progress: &Progress) -> Result<SharedTable> {
    let (mut all, watch) = (Counts::default(), MemoryWatch::new(None, "this column's values", "filter the rows first"));
    let count = |rows: &[u64]| {
        let mut page = Counts::default();
        table.visit_column(rows, column, &mut |values| page.add(values, std::iter::repeat(1))).map(|()| page)
    };
    in_all_pages(table.row_count(), progress, count, |page| {
        all.add(page.values.keys(), page.counts.into_iter());
        watch.admit((2 * all.values.memory() + all.values.len() * BYTES_PER_VALUE) as u64)
    })?;
    let (values, counts) = (all.values.into_keys(), all.counts);
    let rank = |id: usize| (!counts[id], natural_rank(values.get(id)), id);
    let mut order: Vec<_> =
        (0..values.len()).into_par_iter().filter(|id| values.get(*id) != NO_VALUE).map(rank).collect();
    order.par_sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| values.get(a.2).cmp(values.get(b.2))));
    let name = table.headings().get(column).map(|heading| heading.name.clone()).unwrap_or_default();
    let largest = order.first().map_or(0, |(.., id)| counts[*id]);
    Ok(computed(vec![Role::Text.named(name), Role::Number.named("count")], order.len(), move |row, entry| {
        let id = order[row].2;
        entry.text(&values.get(id).to_str_lossy()).number(counts[id]).bar = share(counts[id] as f64, largest as f64);
    }))
}
