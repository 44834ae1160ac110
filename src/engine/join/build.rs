//! The build side of the hash join, which is kept in memory.

use std::sync::Mutex;

use anyhow::{Result, ensure};

use crate::engine::aggregate::{Aggregator, Partials};
use crate::engine::bind::BoundJob;
use crate::engine::keys::{Buckets, KeyTable, Keys, Match, key};
use crate::engine::map::{Account, Mapped, Repeats, map_side};
use crate::input::{ScanOptions, Turn, lock};
use crate::job::{Output, Side};

pub struct BuildSide {
    /// Null keys have a number, and are never found.
    pub keys: KeyTable,
    pub partials: Partials,
    /// For a job with rows: the carried values of each line, in order of key number.
    values: Keys,
    /// Each key's range in `values`. `None` if no key is repeated, when a line's index is its key's number.
    lines_by_key: Option<Buckets<u32>>,
    /// The key of each line that reached the join, in file order.
    pub line_keys: Vec<u32>,
    pub account: Account,
}

#[derive(Default)]
struct Building {
    keys: KeyTable,
    aggregator: Aggregator,
    values: Keys,
    line_keys: Vec<u32>,
}

#[derive(Default)]
struct BuildWorker {
    ids: Vec<u32>,
    rows: Vec<Match>,
    values: Keys,
}

impl BuildSide {
    pub fn load(bound: &BoundJob, side: Side, options: &ScanOptions) -> Result<Self> {
        let (plan, input) = (&bound.plan.sides[side], &bound.inputs[side]);
        let keeps_lines =
            matches!(bound.plan.output, Output::Rows(_)) && (side == Side::Left || bound.plan.how.keeps_right());
        let building = Mutex::new(Building::default());
        let visit = |BuildWorker { ids, rows, values }: &mut BuildWorker, mapped: &Mapped, turn: &Turn| {
            turn.wait()?;
            let building = &mut *lock(&building);
            building.keys.intern_all(mapped.keys(), ids);
            building.line_keys.extend_from_slice(ids);
            building.keys.forecast(building.line_keys.len(), turn.growth());
            ensure!(
                u32::try_from(building.line_keys.len()).is_ok(),
                "both sides have over 4 billion lines; use `joinscope hadoop`"
            );
            rows.clear();
            rows.extend((0..).zip(ids.iter()).map(|(row, id)| Match { row, id: *id }));
            building.aggregator.add_rows(plan, mapped, rows, building.keys.len());
            if keeps_lines {
                values.fill_verbatim(&mapped.batch(), &plan.carried);
                (0..values.len()).for_each(|row| building.values.push_from(values, row));
            }
            Ok(())
        };
        let (_, account) = map_side(plan, input, Repeats::Dropped, options, BuildWorker::default, visit)?;

        let Building { mut keys, aggregator, mut values, line_keys } = std::mem::take(&mut *lock(&building));
        for id in 0..keys.len() as u32 {
            if key::is_null(keys.get(id)) {
                keys.hide(id);
            }
        }
        let mut lines_by_key = None;
        if values.len() > keys.len() {
            let by_key = Buckets::new(keys.len(), line_keys.iter().copied().zip(0..));
            let in_file_order = std::mem::take(&mut values);
            by_key.items().iter().for_each(|line| values.push_from(&in_file_order, *line as usize));
            lines_by_key = Some(by_key);
        }
        Ok(Self { keys, partials: aggregator.finish(plan), values, lines_by_key, line_keys, account })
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
        let mut seen = vec![0; self.keys.len()];
        self.line_keys[..self.values.len()].iter().map(move |id| {
            seen[*id as usize] += 1;
            (*id, self.values.get(self.lines_of(*id).start + seen[*id as usize] - 1))
        })
    }
}
