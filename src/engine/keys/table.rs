//! Numbers keys in the order that they are first seen, and finds a batch of them at a time.
//!
//! A general hash map spends most of a lookup waiting for memory and mispredicting hit or miss. This
//! table takes a batch through separate passes, each free of branches and able to prefetch.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};
use foldhash::fast::RandomState;
use prefetch_index::prefetch_index;

use super::list::{Keys, PREFETCH_DISTANCE, hash};

const WAYS: usize = 8;

/// A key of a batch, and its number in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Match {
    pub row: u32,
    pub id: u32,
}

/// The row numbers below `rows` that are not among `matches`, found without branching on them.
pub fn unmatched(rows: usize, matches: &[Match]) -> Vec<u32> {
    let mut out = vec![0; rows];
    matches.iter().for_each(|found| out[found.row as usize] = u32::MAX);
    let mut kept = 0;
    for row in 0..rows {
        let is_kept = out[row] != u32::MAX;
        out[kept] = row as u32;
        kept += usize::from(is_kept);
    }
    out.truncate(kept);
    out
}

/// One cache line. It fills from the front, and a zero tag marks a free entry.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    tags: [u32; WAYS],
    ids: [u32; WAYS],
}

impl Bucket {
    /// A search ends at a bucket with room, since no key has overflowed from it.
    #[inline(always)]
    fn has_room(&self) -> bool {
        self.tags[WAYS - 1] == 0
    }

    /// Whether a key here has `tag`, and if so the number of the first that does.
    #[inline(always)]
    fn candidate<S: Simd>(&self, simd: S, tag: u32) -> (bool, u32) {
        let hits = u32x8::from_slice(simd, &self.tags).simd_eq(u32x8::splat(simd, tag)).to_bitmask();
        (hits != 0, self.ids[hits.trailing_zeros() as usize % WAYS])
    }
}

#[derive(Clone)]
pub struct KeyTable {
    /// Their number is a power of two, and at most half of their entries are taken.
    buckets: Vec<Bucket>,
    /// A Bloom filter, two bits for each tag. It fits a cache that the buckets do not, and rejects most absent keys.
    bloom: Vec<u32>,
    keys: Keys,
    hasher: RandomState,
    expected: usize,
}

impl Default for KeyTable {
    fn default() -> Self {
        Self {
            buckets: vec![Bucket::default()],
            bloom: vec![0],
            keys: Keys::default(),
            hasher: RandomState::default(),
            expected: 0,
        }
    }
}

impl KeyTable {
    pub fn with_capacity(keys: usize) -> Self {
        let count = (keys * 2).div_ceil(WAYS).next_power_of_two();
        Self { buckets: vec![Bucket::default(); count], bloom: vec![0; count], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        self.keys.get(id as usize)
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn into_keys(self) -> Keys {
        self.keys
    }

    pub fn memory(&self) -> usize {
        self.keys.memory() + self.buckets.len() * (size_of::<Bucket>() + size_of::<u32>())
    }

    /// Lets the table grow in fewer, larger steps towards a guess at its final number of keys.
    pub fn expect(&mut self, keys: usize) {
        self.expected = keys;
    }

    /// How many keys it should have in the end.
    pub fn expected(&self) -> usize {
        self.expected.max(self.len())
    }

    /// If nearly all of the `added` keys so far were new, expects `growth` times as many in the end.
    pub fn forecast(&mut self, added: usize, growth: f64) {
        self.expect(if self.len() * 5 > added * 4 { (self.len() as f64 * growth) as usize } else { 0 });
    }

    pub fn find(&self, key: &[u8]) -> Option<u32> {
        self.search(self.tag_of(key), |id| self.get(id) == key)
    }

    pub fn intern(&mut self, key: &[u8]) -> u32 {
        let tag = self.tag_of(key);
        self.search(tag, |id| self.get(id) == key).unwrap_or_else(|| {
            self.keys.push(key);
            self.insert_newest(tag)
        })
    }

    /// Replaces `ids` with the number of each of `keys`, adding those that are new.
    pub fn intern_all(&mut self, keys: &Keys, ids: &mut Vec<u32>) {
        ids.resize(keys.len(), 0);
        keys.hash_each(&self.hasher, 0, ids, |_, hash| tag(hash));
        dispatch!(Level::new(), simd => self.intern_tagged(simd, keys, ids));
    }

    /// Replaces each key's tag in `ids` with its number.
    #[inline(always)]
    fn intern_tagged<S: Simd>(&mut self, simd: S, keys: &Keys, ids: &mut [u32]) {
        for row in 0..ids.len() {
            self.prefetch(ids.get(row + 2 * PREFETCH_DISTANCE));
            if let Some(&later) = ids.get(row + PREFETCH_DISTANCE) {
                prefetch_index(&self.bloom, self.home(later));
                self.keys.prefetch(self.buckets[self.home(later)].candidate(simd, later).1 as usize);
            }
            let tag = ids[row];
            ids[row] = match self.buckets[self.home(tag)].candidate(simd, tag) {
                (true, id) if self.keys.has_at(id as usize, keys, row) => id,
                _ => self.search(tag, |id| self.keys.has_at(id as usize, keys, row)).unwrap_or_else(|| {
                    self.keys.push_from(keys, row);
                    self.insert_newest(tag)
                }),
            };
        }
    }

    /// Hides a key from searches. It keeps its number.
    pub fn hide(&mut self, id: u32) {
        let tag = self.tag_of(self.get(id));
        let mut home = self.home(tag);
        loop {
            let bucket = &mut self.buckets[home];
            if let Some(way) = (0..WAYS).find(|way| (bucket.tags[*way], bucket.ids[*way]) == (tag, id)) {
                // A tombstone: not zero, so that searches go on past it, and even, which no real tag is.
                bucket.tags[way] = 2;
                return;
            }
            home = self.home_after(home);
        }
    }

    /// Replaces `matches` with those of `keys` that are in the table, in order.
    pub fn find_all(&self, keys: &Keys, matches: &mut Vec<Match>) {
        // Where most of the last batch was found, the filter would reject too few to pay.
        let are_most_present = matches.len() * 2 > keys.len();
        matches.resize(keys.len(), Match::default());
        let candidates = dispatch!(Level::new(), simd => {
            let passed = if are_most_present { self.pass_all(keys, matches) } else { self.pass_bloom_filter(keys, matches) };
            self.keep_candidates(simd, keys, &mut matches[..passed])
        });
        matches.truncate(candidates);
        let mut found = 0;
        for index in 0..matches.len() {
            if let Some(later) = matches.get(index + 2 * PREFETCH_DISTANCE) {
                self.keys.prefetch(later.id as usize);
            }
            let Match { row, id } = matches[index];
            let is_equal = self.keys.has_at(id as usize, keys, row as usize);
            if let Some(id) = is_equal.then_some(id).or_else(|| self.find(keys.get(row as usize))) {
                matches[found] = Match { row, id };
                found += 1;
            }
        }
        matches.truncate(found);
    }

    #[inline(always)]
    fn pass_all(&self, keys: &Keys, rows: &mut [Match]) -> usize {
        keys.hash_each(&self.hasher, 0, rows, |row, hash| Match { row: row as u32, id: tag(hash) });
        rows.len()
    }

    /// Fills the front of `rows` with the keys that pass the Bloom filter, with their tags as `id`. Returns how many.
    #[inline(always)]
    fn pass_bloom_filter(&self, keys: &Keys, rows: &mut [Match]) -> usize {
        let (mut kept, mut tags, bloom) = (0, [0; 64], &self.bloom[..]);
        for start in (0..keys.len()).step_by(tags.len()) {
            // Hashing is a pass of its own, so that the filter's words are prefetched before they are read.
            let tags = &mut tags[..(keys.len() - start).min(64)];
            keys.hash_each(
                &self.hasher,
                start,
                tags,
                #[inline(always)]
                |_, hash| {
                    prefetch_index(bloom, index_among(bloom.len(), tag(hash)));
                    tag(hash)
                },
            );
            // Collect a mask first: a write whose address depends on the filter would stall the reads after it.
            let passes = |tag: &u32| bloom_bits(*tag) & !bloom[index_among(bloom.len(), *tag)] == 0;
            let mut passed = tags.iter().rfold(0_u64, |mask, tag| mask * 2 + u64::from(passes(tag)));
            while passed != 0 {
                let index = passed.trailing_zeros() as usize;
                rows[kept] = Match { row: (start + index) as u32, id: tags[index] };
                (kept, passed) = (kept + 1, passed & (passed - 1));
            }
        }
        kept
    }

    /// Takes rows with tags as `id`. Moves those whose tag is in the table to the front, each with a candidate key's
    /// number as `id`, and returns how many.
    #[inline(always)]
    fn keep_candidates<S: Simd>(&self, simd: S, keys: &Keys, rows: &mut [Match]) -> usize {
        let mut kept = 0;
        for index in 0..rows.len() {
            self.prefetch(rows.get(index + 2 * PREFETCH_DISTANCE).map(|later| &later.id));
            let Match { row, id: tag } = rows[index];
            let bucket = &self.buckets[self.home(tag)];
            let id = match bucket.candidate(simd, tag) {
                (true, id) => Some(id),
                (false, _) if bucket.has_room() => None,
                (false, _) => self.search(tag, |id| self.keys.has_at(id as usize, keys, row as usize)),
            };
            if let Some(id) = id {
                rows[kept] = Match { row, id };
                kept += 1;
            }
        }
        kept
    }

    #[inline]
    fn search(&self, tag: u32, is_equal: impl Fn(u32) -> bool) -> Option<u32> {
        let mut home = self.home(tag);
        loop {
            let bucket = &self.buckets[home];
            let mut hits = (0..WAYS).fold(0_u32, |hits, way| hits | u32::from(bucket.tags[way] == tag) << way);
            while hits != 0 {
                let id = bucket.ids[hits.trailing_zeros() as usize];
                if is_equal(id) {
                    return Some(id);
                }
                hits &= hits - 1;
            }
            if bucket.has_room() {
                return None;
            }
            home = self.home_after(home);
        }
    }

    #[inline(always)]
    fn insert_newest(&mut self, tag: u32) -> u32 {
        if self.keys.len() * 2 > self.buckets.len() * WAYS {
            self.grow();
        }
        let id = u32::try_from(self.keys.len() - 1).expect("memory runs out long before 2^32 keys");
        self.insert(tag, id, |_, bucket| bucket.tags.iter().filter(|tag| **tag != 0).count());
        id
    }

    #[cold]
    fn grow(&mut self) {
        let count = (self.expected * 2).div_ceil(WAYS).clamp(self.buckets.len() * 2, self.buckets.len() * 8);
        let count = count.next_power_of_two();
        self.bloom = vec![0; count];
        // Taken entries are counted here, since reading a bucket that has just been written stalls the processor.
        let mut taken = vec![0_u8; count];
        for bucket in std::mem::replace(&mut self.buckets, vec![Bucket::default(); count]) {
            for (tag, id) in bucket.tags.into_iter().zip(bucket.ids).filter(|(tag, _)| tag % 2 == 1) {
                let home = self.insert(tag, id, |home, _| taken[home].into());
                taken[home] += 1;
            }
        }
    }

    /// Inserts a key in the first bucket with room, and returns that bucket's index.
    #[inline(always)]
    fn insert(&mut self, tag: u32, id: u32, taken: impl Fn(usize, &Bucket) -> usize) -> usize {
        let mut home = self.home(tag);
        self.bloom[home] |= bloom_bits(tag);
        loop {
            let bucket = &mut self.buckets[home];
            if let way @ ..WAYS = taken(home, bucket) {
                (bucket.tags[way], bucket.ids[way]) = (tag, id);
                return home;
            }
            home = self.home_after(home);
        }
    }

    #[inline(always)]
    fn home(&self, tag: u32) -> usize {
        index_among(self.buckets.len(), tag)
    }

    fn home_after(&self, home: usize) -> usize {
        (home + 1) & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn prefetch(&self, tag: Option<&u32>) {
        if let Some(tag) = tag {
            prefetch_index(&self.buckets, self.home(*tag));
        }
    }

    #[inline]
    fn tag_of(&self, key: &[u8]) -> u32 {
        tag(hash(&self.hasher, key))
    }
}

/// An index below `count` from the tag's top bits, so that growing the table visits old and new buckets in order.
#[inline(always)]
fn index_among(count: usize, tag: u32) -> usize {
    ((u64::from(tag) * count as u64) >> 32) as usize
}

/// Mixes once more, since keys that differ in a digit or two leave patterns in a fast hash.
#[inline(always)]
fn tag(hash: u64) -> u32 {
    (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 | 1
}

#[inline(always)]
fn bloom_bits(tag: u32) -> u32 {
    1 << (tag >> 1 & 31) | 1 << (tag >> 6 & 31)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_hash_map() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut table, mut model) = (KeyTable::default(), HashMap::new());
        let (mut ids, mut matches) = (Vec::new(), Vec::new());
        for round in 0..60 {
            // Batches have slots of other widths than the table's, and some keys are too long for either.
            let usual = [14, 31, 47, 90][round % 4];
            let mut keys = Keys::default();
            for _ in 0..1000 {
                let length = if random.u8(..50) == 0 { random.usize(..2000) } else { usual + random.usize(..4) };
                keys.push(format!("{:length$}", random.u32(..3000)).as_bytes());
            }
            table.find_all(&keys, &mut matches);
            let known = keys.iter().zip(0..).filter_map(|(key, row)| Some(Match { row, id: *model.get(key)? }));
            assert_eq!(matches, known.collect::<Vec<_>>());

            table.intern_all(&keys, &mut ids);
            for (key, id) in keys.iter().zip(&ids) {
                let next = model.len() as u32;
                assert_eq!(id, model.entry(key.to_vec()).or_insert(next));
            }
        }
    }
}
