//! Warnings that compare lines or keys: near misses, empty and repeated keys, and names that disagree.

use hashbrown::HashMap;

use crate::engine::{NearMisses, key, near};
use crate::index::{Block, Index};
use crate::input::Kind;
use crate::job::{Pair, Side};
use crate::value::is_missing;

pub struct Comparisons {
    /// For an unmatched key, a key of the other side that it would match if spelled more loosely.
    near_misses: HashMap<u32, u32>,
    /// For a key that the right side repeats, its first line there.
    first_right: HashMap<u32, u64>,
    /// For each key, what is wrong with every line that has it.
    faults: Vec<Option<Kind>>,
}

impl Comparisons {
    pub fn new(index: &Index) -> Self {
        let mut first_right = HashMap::new();
        for (id, ordinal) in index.keyed_lines(Side::Right) {
            if index.lines(id).right > 1 && !key::is_null(index.key(id)) {
                first_right.entry(id).or_insert(ordinal);
            }
        }
        let near_misses = near_misses(index);
        let is_empty = |id| key::is_null(index.key(id)) && !index.plan().has_one_input();
        let mut faults: Vec<_> = (0..index.key_count()).map(|id| is_empty(id).then_some(Kind::EmptyKey)).collect();
        near_misses.keys().for_each(|id| faults[*id as usize] = Some(Kind::NearMiss));
        Self { near_misses, first_right, faults }
    }

    pub fn near_miss(&self, id: u32) -> Option<u32> {
        self.near_misses.get(&id).copied()
    }

    pub fn near_misses(&self, index: &Index) -> NearMisses {
        let lines = Pair::from_fn(|side| self.near_misses.keys().map(|id| index.lines(*id)[side]).sum());
        let keys = self.near_misses.iter().map(|(id, close)| {
            let side = if index.lines(*id).left > 0 { Side::Left } else { Side::Right };
            Pair::facing(side, index.key(*id), index.key(*close))
        });
        let example = keys.min_by_key(|keys| (keys.left, keys.right));
        NearMisses { lines, example: Pair::from_fn(|side| example.map(|keys| keys[side].to_vec()).unwrap_or_default()) }
    }

    pub fn first_right_line(&self, id: u32) -> Option<u64> {
        self.first_right.get(&id).copied()
    }

    /// Whether any line of the side could have such a warning.
    pub fn concern(&self, index: &Index, side: Side) -> bool {
        (side == Side::Right && !self.first_right.is_empty())
            || index.plan().drill.label.is_some_and(|(labelled, _)| labelled == side)
            || self.faults.iter().any(Option::is_some)
    }

    /// Calls `note` with the line, kind and column of each warning in a block.
    pub fn visit(&self, index: &Index, side: Side, block: &Block, mut note: impl FnMut(u32, Kind, usize)) {
        let own = &index.plan().sides[side];
        let label = index.plan().drill.label.filter(|(labelled, _)| *labelled == side).map(|(_, column)| column);
        for (line, id) in (0..).zip(&block.fates) {
            if let Some(Some(kind)) = self.faults.get(*id as usize) {
                note(line, *kind, own.key[self.part_at_fault(index, *id)]);
            }
        }
        if side == Side::Right && !self.first_right.is_empty() {
            // Where identical lines count once, a line that repeats a key must differ.
            let kind = if own.distinct && label.is_none() { Kind::Disagreement } else { Kind::RepeatedKey };
            let is_repeat = |(line, id): &(u32, &u32)| {
                self.first_right_line(**id).is_some_and(|first| first != block.first + u64::from(*line))
            };
            (0..).zip(&block.fates).filter(is_repeat).for_each(|(line, _)| note(line, kind, own.key[0]));
        }
        if let Some(column) = label {
            let lines = index.labels.disagreeing(block.first..block.first + block.fates.len() as u64);
            lines.for_each(|ordinal| note((ordinal - block.first) as u32, Kind::Disagreement, column));
        }
    }

    fn part_at_fault(&self, index: &Index, id: u32) -> usize {
        let mut parts = key::parts(index.key(id));
        let part = match self.near_miss(id) {
            Some(close) => parts.zip(key::parts(index.key(close))).position(|(own, other)| own != other),
            None => parts.position(is_missing),
        };
        part.unwrap_or(0)
    }
}

fn near_misses(index: &Index) -> HashMap<u32, u32> {
    let mut groups: HashMap<Vec<u8>, Vec<u32>> = HashMap::new();
    for id in (0..index.key_count()).filter(|id| !near::is_loose(index.key(*id)) && !key::is_null(index.key(*id))) {
        groups.entry(near::loosened(index.key(id)).into_owned()).or_default().push(id);
    }
    let mut near_misses = HashMap::new();
    for (loose, mut group) in groups.into_iter().filter(|(loose, _)| !key::is_null(loose)) {
        group.extend(index.find_key(&loose).filter(|id| !group.contains(id)));
        group.sort_by_key(|id| index.key(*id));
        for side in Side::BOTH {
            let Some(partner) = group.iter().find(|id| index.lines(**id)[side] > 0) else { continue };
            near_misses.extend(group.iter().filter(|id| index.lines(**id)[side] == 0).map(|id| (*id, *partner)));
        }
    }
    near_misses
}
