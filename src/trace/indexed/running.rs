//! A reducer's totals part of the way through its keys.

use std::ops::Range;
use std::sync::Mutex;

use anyhow::Result;

use crate::engine::{Results, Totals};
use crate::index::Index;
use crate::input::{Progress, lock};
use crate::trace::shuffle::Shuffle;

/// Totals are remembered at multiples of this many keys, so that stepping either way adds up only a few.
const CHECKPOINT_KEYS: u32 = 4096;

#[derive(Default)]
pub struct RunningTotals {
    checkpoint: Mutex<Option<(Range<u32>, Totals)>>,
}

impl RunningTotals {
    /// What the keys with these ranks add up to. Every call must be given the same index and shuffle.
    pub fn of(&self, index: &Index, shuffle: &Shuffle, ranks: Range<u32>, progress: &Progress) -> Result<Results> {
        let plan = index.plan();
        let remembered =
            lock(&self.checkpoint).clone().filter(|(done, _)| done.start == ranks.start && done.end <= ranks.end);
        let (done, mut totals) = remembered.unwrap_or_else(|| (ranks.start..ranks.start, Totals::new(plan)));
        for rank in done.end..ranks.end {
            if rank.is_multiple_of(CHECKPOINT_KEYS) {
                progress.check()?;
                if rank > done.end && (CHECKPOINT_KEYS..2 * CHECKPOINT_KEYS).contains(&(ranks.end - rank)) {
                    *lock(&self.checkpoint) = Some((ranks.start..rank, totals.clone()));
                }
            }
            let id = shuffle.key_at(rank);
            totals.add_key(plan, index.key(id), id, index.partials());
        }
        totals.finish(plan, index.places())
    }
}
