//! Where the shuffle puts each key, and each of its values.

use std::ops::Range;

use crate::engine::Buckets;

/// A key's *rank* is its index when keys are ordered by reducer, and then as Hadoop sorts them.
pub struct Shuffle {
    pub reducers: u32,
    keys: Buckets<u32>,
    ranks: Vec<u32>,
    /// For each rank and one past the last, the values of all keys before it.
    values_before: Vec<u64>,
    /// If only each reducer's last key has a step to end it, those keys' ranks.
    only_ends: Option<Vec<u32>>,
}

impl Shuffle {
    /// `sorted` holds every key's reducer and number, in sorted order. `value_count` takes a key's number.
    pub fn new(
        sorted: impl Iterator<Item = (u32, u32)> + Clone,
        reducers: u32,
        value_count: impl Fn(u32) -> u64,
    ) -> Self {
        let keys = Buckets::new(reducers as usize, sorted);
        let (mut ranks, mut values_before) = (vec![0; keys.items().len()], vec![0]);
        for (rank, key) in keys.items().iter().enumerate() {
            ranks[*key as usize] = rank as u32;
            values_before.push(values_before[rank] + value_count(*key));
        }
        Self { reducers, keys, ranks, values_before, only_ends: None }
    }

    /// A script is not told that a key has ended, but only that its input has.
    pub fn without_key_ends(self) -> Self {
        let last_ranks = (0..self.reducers).filter_map(|reducer| self.ranks_of(reducer).last()).collect();
        Self { only_ends: Some(last_ranks), ..self }
    }

    pub fn has_key_ends(&self) -> bool {
        self.only_ends.is_none()
    }

    pub fn key_count(&self) -> u32 {
        self.ranks.len() as u32
    }

    pub fn key_at(&self, rank: u32) -> u32 {
        self.keys.items()[rank as usize]
    }

    pub fn rank_of(&self, key: u32) -> u32 {
        self.ranks[key as usize]
    }

    /// The ranks of a reducer's keys. Reducers are numbered from 0, like their part files.
    pub fn ranks_of(&self, reducer: u32) -> Range<u32> {
        let range = self.keys.range(reducer);
        range.start as u32..range.end as u32
    }

    pub fn reducer_at(&self, rank: u32) -> u32 {
        last_where(self.reducers.into(), |reducer| self.ranks_of(reducer as u32).start <= rank) as u32
    }

    /// How many values a reducer reads.
    pub fn load(&self, reducer: u32) -> u64 {
        let ranks = self.ranks_of(reducer);
        self.values_before(ranks.end) - self.values_before(ranks.start)
    }

    pub fn values_before(&self, rank: u32) -> u64 {
        self.values_before[rank as usize]
    }

    pub fn value_count(&self, rank: u32) -> u64 {
        self.values_before(rank + 1) - self.values_before(rank)
    }

    pub fn all_values(&self) -> u64 {
        self.values_before(self.key_count())
    }

    pub fn busiest_load(&self) -> u64 {
        (0..self.reducers).map(|reducer| self.load(reducer)).max().unwrap_or(0)
    }

    pub fn is_last_of_its_reducer(&self, rank: u32) -> bool {
        rank + 1 == self.ranks_of(self.reducer_at(rank)).end
    }

    /// The reduce stage has a step for each value, and one more for each key's end.
    pub fn reduce_step_of(&self, rank: u32, value: u64) -> u64 {
        let ends = self.only_ends.as_ref().map_or(rank as usize, |ends| ends.partition_point(|last| *last < rank));
        self.values_before(rank) + ends as u64 + value
    }

    pub fn reduce_steps(&self) -> u64 {
        self.reduce_step_of(self.key_count(), 0)
    }

    pub fn reading_of_reduce_step(&self, step: u64) -> (u32, u64) {
        let rank = last_where(self.key_count().into(), |rank| self.reduce_step_of(rank as u32, 0) <= step) as u32;
        (rank, step - self.reduce_step_of(rank, 0))
    }

    /// The rank and value at this index of the sorted map output.
    pub fn reading_of_value(&self, index: u64) -> (u32, u64) {
        let rank = last_where(self.key_count().into(), |rank| self.values_before(rank as u32) <= index) as u32;
        (rank, index - self.values_before(rank))
    }
}

/// The last number below `count` that passes a test which, once failed, stays failed.
fn last_where(count: u64, passes: impl Fn(u64) -> bool) -> u64 {
    let (mut passing, mut failing) = (0, count);
    while failing > passing + 1 {
        let middle = passing.midpoint(failing);
        if passes(middle) { passing = middle } else { failing = middle }
    }
    passing
}
