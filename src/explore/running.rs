//! A reducer's totals part of the way through its keys.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::{Position, Timeline};
use crate::input::{Progress, lock};
use crate::join::{Results, Totals};

/// Totals are remembered at multiples of this many keys, so that stepping either way adds up only a few.
const CHECKPOINT_KEYS: u32 = 4096;

pub struct RunningTotals {
    timeline: Arc<Timeline>,
    checkpoint: Mutex<Option<(Range<u32>, Totals)>>,
}

impl RunningTotals {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        Self { timeline, checkpoint: Mutex::default() }
    }

    /// The ranks of the keys that the reducer at work has ended; after the last reducer, all of them.
    pub fn ended_keys(timeline: &Timeline, position: Position) -> Range<u32> {
        match position {
            Position::Reduce { rank, .. } => {
                let first = timeline.ranks_of(timeline.reducer_at(rank)).start;
                first..rank + u32::from(position == timeline.end_of_key(rank))
            }
            Position::Merge | Position::Result => 0..timeline.key_count(),
            Position::Input | Position::Map(_) | Position::Shuffle(_) => 0..0,
        }
    }

    /// What the keys with these ranks add up to.
    pub fn of(&self, ranks: Range<u32>, progress: &Progress) -> Result<Results> {
        let (index, plan) = (self.timeline.index(), self.timeline.plan());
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
            let id = self.timeline.key_at(rank);
            totals.add_key(plan, index.key(id), id, index.cells());
        }
        totals.finish(plan, index.places())
    }
}
