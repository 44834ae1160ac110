//! What every reducer does: find where each key ends, drop repeats, and account for the lines.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use foldhash::quality::FixedState;
use hashbrown::HashSet;

use super::values::{MapValue, for_each_value};
use crate::engine::{Ledger, key};
use crate::job::{Pair, Plan, Side};
use crate::streaming::map_line;

/// How many keys are remembered, to notice input that was not sorted.
const RECENT_KEYS: usize = 1 << 18;

/// Takes each key's values, in any order, and is then told that the key has ended.
pub trait Reducer {
    fn add(&mut self, value: &MapValue) -> Result<()>;

    fn end_key(&mut self, key: &[u8], matched: bool) -> Result<()>;
}

/// Feeds `input` to `reducer`, and returns each side's matched, unmatched and repeated lines.
pub fn drive(plan: &Plan, input: impl Read, reducer: &mut impl Reducer) -> Result<Pair<Ledger>> {
    let (mut group, mut recent, mut ledgers) = (KeyGroup::default(), Recent::default(), Pair::<Ledger>::default());
    for_each_value(plan, input, |new_key, value, line| {
        if let Some(key) = new_key {
            // A null key matches nothing wherever it stands, and `sort -k1,1` scatters an empty one.
            ensure!(
                key::is_null(key) || recent.insert(key),
                "stdin:{line}: the key {} comes back after other keys, so the input is not sorted; \
                 put `LC_ALL=C sort` before `joinscope reduce`",
                map_line::key_text(key)
            );
            group.end(reducer, &mut ledgers)?;
            key.clone_into(&mut group.key);
        }
        let ledger = &mut ledgers[value.side];
        ledger.read = ledger.read.checked_add(value.count).context("the counts add up to more than 64 bits hold")?;
        if plan.sides[value.side].distinct {
            let kept = u64::from(group.is_new(plan, value));
            ledger.repeated += std::mem::replace(&mut value.count, kept) - kept;
        }
        group.lines[value.side] += value.count;
        if value.count > 0 { reducer.add(value) } else { Ok(()) }
    })?;
    group.end(reducer, &mut ledgers)?;
    Ok(ledgers)
}

/// The key that is being read.
#[derive(Default)]
struct KeyGroup {
    key: Vec<u8>,
    lines: Pair<u64>,
    /// The lines met so far, on a side whose repeats count once.
    seen: Pair<HashSet<Vec<u8>>>,
}

impl KeyGroup {
    fn is_new(&mut self, plan: &Plan, value: &MapValue) -> bool {
        let (side, mut line) = (&plan.sides[value.side], Vec::new());
        let written = &side.carried[..side.carried.partition_point(|column| *column < side.columns.len())];
        key::write_key(side, written, |column| value.column(side, column), &mut line);
        self.seen[value.side].insert(line)
    }

    fn end(&mut self, reducer: &mut impl Reducer, ledgers: &mut Pair<Ledger>) -> Result<()> {
        let lines = std::mem::take(&mut self.lines);
        let matched = lines.left > 0 && lines.right > 0 && !key::is_null(&self.key);
        for side in Side::BOTH {
            ledgers[side].unmatched += lines[side];
            ledgers[side].mark_matched(if matched { lines[side] } else { 0 });
            self.seen[side].clear();
            // Clearing takes time by capacity, which one hot key would leave large.
            self.seen[side].shrink_to(16);
        }
        if lines == Pair::default() { Ok(()) } else { reducer.end_key(&self.key, matched) }
    }
}

/// The hashes of recent keys.
struct Recent {
    /// The greatest key so far. A greater one must be new, so sorted input needs no lookup in `table`.
    greatest: Vec<u8>,
    not_in_table: VecDeque<u64>,
    /// Direct-mapped: a hash overwrites any older one at its index.
    table: Vec<u64>,
}

impl Default for Recent {
    fn default() -> Self {
        Self { greatest: Vec::new(), not_in_table: VecDeque::new(), table: vec![0; RECENT_KEYS] }
    }
}

impl Recent {
    /// Returns whether the key is new.
    fn insert(&mut self, key: &[u8]) -> bool {
        let hash = FixedState::default().hash_one(key);
        if *key > *self.greatest {
            key.clone_into(&mut self.greatest);
            if self.not_in_table.len() == RECENT_KEYS {
                self.not_in_table.pop_front();
            }
            self.not_in_table.push_back(hash);
            return true;
        }
        let mut enter = |hash: u64| std::mem::replace(&mut self.table[hash as usize % RECENT_KEYS], hash) != hash;
        self.not_in_table.drain(..).for_each(|earlier| _ = enter(earlier));
        enter(hash)
    }
}
