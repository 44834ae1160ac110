//! The side of a join that is kept in memory.

use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::{Account, Buckets, Cells, KeyTable, Keys, Mapper, Match, Tally, Task, key};
use crate::input::{ScanOptions, lock, scan};
use crate::job::{Output, Side};

pub struct Held {
    /// Null keys have a number, and are never found.
    pub keys: KeyTable,
    pub cells: Cells,
    /// For a job with rows: the carried values of each line, in order of key, and which are whose.
    values: Keys,
    /// With no key repeated, a line's number is its key's.
    lines_by_key: Option<Buckets<u32>>,
    /// The key of each line that reached the join, in file order.
    pub line_keys: Vec<u32>,
    pub account: Account,
    pub places: Vec<u32>,
}

#[derive(Default)]
struct Loading {
    keys: KeyTable,
    seen_lines: KeyTable,
    tally: Tally,
    values: Keys,
    line_keys: Vec<u32>,
    account: Account,
}

impl Loading {
    /// While nearly every line is new to a table, it is likely to grow as the rest of the side is read.
    fn forecast(&mut self, growth: f64) {
        for table in [&mut self.keys, &mut self.seen_lines] {
            let is_growing = table.len() * 5 > self.line_keys.len() * 4;
            table.expect(if is_growing { (table.len() as f64 * growth) as usize } else { 0 });
        }
    }
}

#[derive(Default)]
struct Worker {
    mapper: Mapper,
    ids: Vec<u32>,
    rows: Vec<Match>,
    values: Keys,
}

impl Held {
    pub fn load(task: &Task, side: Side, options: &ScanOptions) -> Result<Self> {
        let (plan, input) = (&task.plan.sides[side], &task.inputs[side]);
        let keeps_lines =
            matches!(task.plan.output, Output::Rows(_)) && (side == Side::Left || task.plan.how.keeps_right());
        let size = input.size().unwrap_or(0) as f64;
        let loading = Mutex::new(Loading { account: Account::new(input), ..Loading::default() });
        let workers = scan(input, options, Worker::default, |Worker { mapper, ids, rows, values }, batch, turn| {
            mapper.map(plan, batch);
            turn.wait()?;
            let loading = &mut *lock(&loading);
            if plan.distinct {
                mapper.drop_repeats(plan, batch, &mut loading.seen_lines);
            }
            loading.account.enter(plan, batch, mapper);
            loading.keys.intern_all(&mapper.keys, ids);
            loading.line_keys.extend_from_slice(ids);
            loading.forecast(size / ((turn.number() + 1) * options.chunk_bytes) as f64);
            ensure!(
                u32::try_from(loading.line_keys.len()).is_ok(),
                "both sides have over 4 billion lines; use `joinscope hadoop`"
            );
            rows.clear();
            rows.extend((0..).zip(ids.iter()).map(|(row, id)| Match { row, id: *id }));
            loading.tally.add_rows(plan, batch, mapper, rows, loading.keys.len());
            if keeps_lines {
                values.fill_verbatim(batch, &plan.carried);
                (0..values.len()).for_each(|row| loading.values.push_from(values, row));
            }
            Ok(())
        })?;

        let Loading { mut keys, tally, mut values, line_keys, account, .. } = std::mem::take(&mut *lock(&loading));
        for id in 0..keys.len() as u32 {
            if key::is_null(keys.get(id)) {
                keys.unlist(id);
            }
        }
        let mut lines_by_key = None;
        if values.len() > keys.len() {
            let by_key = Buckets::new(keys.len(), line_keys.iter().copied().zip(0..));
            let in_file_order = std::mem::take(&mut values);
            by_key.items().iter().for_each(|line| values.push_from(&in_file_order, *line as usize));
            lines_by_key = Some(by_key);
        }
        let places = most_places(workers.iter().map(|worker| &worker.mapper));
        Ok(Self { keys, cells: tally.finish(plan), values, lines_by_key, line_keys, account, places })
    }

    /// Where a key's lines are, for [`Self::values`].
    #[inline]
    pub fn lines_of(&self, id: u32) -> std::ops::Range<usize> {
        self.lines_by_key.as_ref().map_or(id as usize..id as usize + 1, |lines| lines.range(id))
    }

    /// The carried values of the lines, each as a key.
    pub fn values(&self) -> &Keys {
        &self.values
    }

    /// The key and carried values of each kept line, in file order.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let mut met = vec![0; self.keys.len()];
        self.line_keys[..self.values.len()].iter().map(move |id| {
            met[*id as usize] += 1;
            (*id, self.values.get(self.lines_of(*id).start + met[*id as usize] - 1))
        })
    }
}

/// The most decimals that any of `mappers` saw in each summed column.
pub fn most_places<'m>(mappers: impl Iterator<Item = &'m Mapper>) -> Vec<u32> {
    let widest = |a: Vec<u32>, b: &Mapper| {
        (0..a.len().max(b.places.len()))
            .map(|index| a.get(index).max(b.places.get(index)).copied().unwrap_or(0))
            .collect()
    };
    mappers.fold(Vec::new(), widest)
}
