//! What a join learns beside its result. Those of partitions add up to those of the whole.

use hashbrown::HashMap;

use crate::engine::map::Account;
use crate::engine::near::NearMisses;
use crate::job::{Pair, Side};

#[derive(Default)]
pub struct Findings {
    /// For each file, by its index: the lines that matched, and those found only now to repeat an earlier one.
    pub matched: Pair<HashMap<usize, u64>>,
    pub repeated: Pair<HashMap<usize, u64>>,
    pub near_misses: NearMisses,
    /// The matched keys that several right lines have, and the least of them.
    pub repeated_right_keys: usize,
    pub repeated_right_key: Option<Vec<u8>>,
}

impl Findings {
    pub fn merge(&mut self, other: Self) {
        for side in Side::BOTH {
            for (own, other) in [(&mut self.matched, &other.matched), (&mut self.repeated, &other.repeated)] {
                other[side].iter().for_each(|(file, lines)| *own[side].entry(*file).or_default() += lines);
            }
        }
        self.near_misses.merge(other.near_misses);
        self.repeated_right_keys += other.repeated_right_keys;
        self.repeated_right_key = self.repeated_right_key.take().into_iter().chain(other.repeated_right_key).min();
    }

    pub fn enter(&self, side: Side, account: &mut Account) {
        self.matched[side].iter().for_each(|(file, lines)| account.ledgers[*file].mark_matched(*lines));
        self.repeated[side].iter().for_each(|(file, lines)| account.ledgers[*file].mark_repeated(*lines));
    }
}
