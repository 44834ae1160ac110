//! One timeline through map, shuffle and reduce. Every state is derived from a position.

use std::ops::Range;
use std::sync::Arc;

use super::{Exploration, Index, LineId};
use crate::job::{Pair, Plan, Side};
use crate::join::{Buckets, shuffle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Position {
    Input,
    /// The mapper reads this line.
    Map(LineId),
    /// The values of the key with this rank come together.
    Shuffle(u32),
    /// The reducer reads a key's nth value, or ends the key if it has read them all.
    Reduce {
        rank: u32,
        value: u64,
    },
    /// Several reducers' parts are put together.
    Merge,
    Result,
}

/// A key's *rank* is its place when keys are ordered by reducer, then as Hadoop sorts them.
pub struct Timeline {
    pub exploration: Arc<Exploration>,
    pub reducers: u32,
    keys: Buckets<u32>,
    ranks: Vec<u32>,
    /// For each rank and one past the last, the values of all keys before it.
    values_before: Vec<u64>,
}

/// One of a key's values: the nth line of a side that has the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub side: Side,
    pub nth: u64,
}

impl Timeline {
    pub fn new(exploration: Arc<Exploration>, reducers: u32) -> Arc<Self> {
        let partitioned =
            exploration.sorted_keys.iter().map(|(id, hash)| (shuffle::reducer_of_hash(*hash, reducers), *id));
        let keys = Buckets::new(reducers as usize, partitioned);
        let (mut ranks, mut values_before) = (vec![0; keys.items().len()], vec![0]);
        for (rank, id) in keys.items().iter().enumerate() {
            let lines = exploration.index.lines(*id);
            ranks[*id as usize] = rank as u32;
            values_before.push(values_before[rank] + lines.left + lines.right);
        }
        Arc::new(Self { exploration, reducers, keys, ranks, values_before })
    }

    pub fn index(&self) -> &Index {
        &self.exploration.index
    }

    pub fn plan(&self) -> &Plan {
        self.index().plan()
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

    /// The lines of each side among a key's first `count` values, which come in the order of their tags.
    pub fn lines_among(&self, rank: u32, count: u64) -> Pair<u64> {
        let ([first, _], lines) = (self.plan().sides_by_tag(), self.index().lines(self.key_at(rank)));
        Pair::facing(first, count.min(lines[first]), count.saturating_sub(lines[first]).min(lines[first.other()]))
    }

    /// `None` past the key's last value.
    pub fn value(&self, rank: u32, value: u64) -> Option<Value> {
        let (before, after) = (self.lines_among(rank, value), self.lines_among(rank, value + 1));
        Side::BOTH.into_iter().find(|side| after[*side] > before[*side]).map(|side| Value { side, nth: before[side] })
    }

    /// Where the reducer reads a line, if it gets that far.
    pub fn reading_of(&self, line: LineId) -> Option<(u32, u64)> {
        let key = self.index().fate(line).key()?;
        let earlier_tag =
            if line.side == self.plan().sides_by_tag()[0] { 0 } else { self.index().lines(key)[line.side.other()] };
        Some((self.rank_of(key), earlier_tag + self.index().rank_in_key(line, key)))
    }

    /// The map stage has a step for each line: the left side's, then the right's.
    pub fn map_steps(&self) -> u64 {
        self.index().line_count(Side::Left) + self.index().line_count(Side::Right)
    }

    pub fn map_step_of(&self, line: LineId) -> u64 {
        line.ordinal + if line.side == Side::Left { 0 } else { self.index().line_count(Side::Left) }
    }

    pub fn line_of_map_step(&self, step: u64) -> LineId {
        match step.checked_sub(self.index().line_count(Side::Left)) {
            Some(ordinal) => LineId { side: Side::Right, ordinal },
            None => LineId { side: Side::Left, ordinal: step },
        }
    }

    /// The reduce stage has a step for each value, and one more to end each key.
    pub fn reduce_step_of(&self, rank: u32, value: u64) -> u64 {
        self.values_before(rank) + u64::from(rank) + value
    }

    pub fn reduce_steps(&self) -> u64 {
        self.reduce_step_of(self.key_count(), 0)
    }

    pub fn reading_of_reduce_step(&self, step: u64) -> (u32, u64) {
        let rank = last_where(self.key_count().into(), |rank| self.reduce_step_of(rank as u32, 0) <= step) as u32;
        (rank, step - self.reduce_step_of(rank, 0))
    }

    /// The rank and value at this place in the sorted map output.
    pub fn reading_of_value(&self, place: u64) -> (u32, u64) {
        let rank = last_where(self.key_count().into(), |rank| self.values_before(rank as u32) <= place) as u32;
        (rank, place - self.values_before(rank))
    }

    /// The first steps of map, shuffle, reduce and merge, and the step of the result. Step 0 is the input.
    pub fn stage_starts(&self) -> [u64; 5] {
        let lengths = [1, self.map_steps(), self.key_count().into(), self.reduce_steps(), (self.reducers > 1).into()];
        let mut steps = 0;
        lengths.map(|length| {
            steps += length;
            steps
        })
    }

    pub fn last_step(&self) -> u64 {
        self.stage_starts()[4]
    }

    pub fn step_of(&self, position: Position) -> u64 {
        let [map, shuffle, reduce, merge, result] = self.stage_starts();
        match position {
            Position::Input => 0,
            Position::Map(line) => map + self.map_step_of(line),
            Position::Shuffle(rank) => shuffle + u64::from(rank),
            Position::Reduce { rank, value } => reduce + self.reduce_step_of(rank, value),
            Position::Merge => merge,
            Position::Result => result,
        }
    }

    /// A step past the end is the result.
    pub fn position_at(&self, step: u64) -> Position {
        let [map, shuffle, reduce, merge, result] = self.stage_starts();
        if step >= result {
            Position::Result
        } else if step >= merge {
            Position::Merge
        } else if step >= reduce {
            let (rank, value) = self.reading_of_reduce_step(step - reduce);
            Position::Reduce { rank, value }
        } else if step >= shuffle {
            Position::Shuffle((step - shuffle) as u32)
        } else if step >= map {
            Position::Map(self.line_of_map_step(step - map))
        } else {
            Position::Input
        }
    }

    pub fn stepped(&self, from: Position, steps: i64) -> Position {
        self.position_at(self.step_of(from).saturating_add_signed(steps))
    }

    pub fn end_of_key(&self, rank: u32) -> Position {
        Position::Reduce { rank, value: self.value_count(rank) }
    }

    /// In reduce, the end of the next or previous key. In map, where there are no keys yet, the next file or stage.
    pub fn next_key(&self, from: Position, forwards: bool) -> Position {
        let [map, shuffle, ..] = self.stage_starts();
        let right_start = map + self.index().line_count(Side::Left);
        let here = self.step_of(from);
        match (from, forwards) {
            (Position::Map(_), true) => self.position_at(if here < right_start { right_start } else { shuffle }),
            (Position::Map(_), false) => {
                self.position_at([right_start, map].into_iter().find(|start| *start < here).unwrap_or(0))
            }
            (Position::Reduce { rank, .. }, false) => self.stepped(Position::Reduce { rank, value: 0 }, -1),
            _ => match self.stepped(from, if forwards { 1 } else { -1 }) {
                Position::Reduce { rank, .. } => self.end_of_key(rank),
                other => other,
            },
        }
    }

    /// The place on this timeline that is most like a place on another, over other data or reducers.
    pub fn like(&self, other: &Self, position: Position) -> Position {
        let [_, shuffle, reduce, ..] = self.stage_starts();
        let same_key = |rank| Some(self.rank_of(self.index().find_key(other.index().key(other.key_at(rank)))?));
        match position {
            Position::Map(line) => match self.index().line_count(line.side).checked_sub(1) {
                Some(last) => Position::Map(LineId { ordinal: line.ordinal.min(last), ..line }),
                None => self.position_at(1),
            },
            Position::Shuffle(rank) => same_key(rank).map_or(self.position_at(shuffle), Position::Shuffle),
            Position::Reduce { rank, value } => same_key(rank).map_or(self.position_at(reduce), |rank| {
                Position::Reduce { rank, value: value.min(self.value_count(rank)) }
            }),
            Position::Merge => self.position_at(self.last_step() - 1),
            Position::Input | Position::Result => position,
        }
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
