//! A list of keys in slots of one width, so that hashing and comparing them never branches on a key's length.
//!
//! The width follows the keys. One that is too long for it is kept apart, and its slot says where.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

/// How many items ahead a loop prefetches.
pub const PREFETCH_DISTANCE: usize = 16;

pub const BLOCK_BYTES: usize = 16;
pub(super) const PADDING: u8 = 0xFF;
/// The first byte of the slot of a key that is kept apart.
const LONG: u8 = 0xFD;
const MAX_WIDTH: usize = 64;
/// The width is chosen to hold all but one of this many keys.
const SAMPLED_KEYS: usize = 32;

/// A value's bytes with whatever follows them, and its length. Such a value can be copied in whole blocks.
pub type Padded<'v> = (&'v [u8], usize);

type Block = [u8; BLOCK_BYTES];
pub(super) const EMPTY: Block = [PADDING; BLOCK_BYTES];

#[derive(Clone)]
pub struct Keys {
    /// The blocks in each slot.
    pub(super) width: usize,
    pub(super) blocks: Vec<Block>,
    count: usize,
    long: Vec<u8>,
    /// The number of keys at which the width is next chosen anew.
    next_review: usize,
}

impl Default for Keys {
    fn default() -> Self {
        Self { width: 1, blocks: Vec::new(), count: 0, long: Vec::new(), next_review: 1 }
    }
}

impl Keys {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        self.blocks.clear();
        self.long.clear();
        self.count = 0;
    }

    /// Makes room for `count` keys, whose slots the caller fills.
    pub(super) fn reset(&mut self, width: usize, count: usize) {
        self.long.clear();
        (self.width, self.count) = (width, count);
    }

    pub fn memory(&self) -> usize {
        self.blocks.capacity() * BLOCK_BYTES + self.long.capacity()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u8] {
        let (bytes, length) = self.padded(index);
        &bytes[..length]
    }

    #[inline(always)]
    pub fn padded(&self, index: usize) -> Padded<'_> {
        let onwards = &self.blocks[index * self.width..];
        let first = u128::from_le_bytes(onwards[0]);
        if first as u8 == LONG {
            return (&self.long[(first >> 64) as usize..], (first >> 32) as u32 as usize);
        }
        let mut whole = 0;
        for block in &onwards[1..self.width] {
            whole += usize::from(block[0] != PADDING);
        }
        (onwards.as_flattened(), whole * BLOCK_BYTES + filled(&onwards[whole]))
    }

    #[inline(always)]
    pub fn append_to(&self, index: usize, out: &mut Vec<u8>) {
        let (bytes, length) = self.padded(index);
        append_padded(bytes, length, out);
    }

    /// All the slots, and the bytes in each.
    pub(crate) fn slots(&self) -> (&[u8], usize) {
        (self.blocks.as_flattened(), self.width * BLOCK_BYTES)
    }

    /// Whether the key is too long for its slot.
    #[inline(always)]
    pub(crate) fn is_long(&self, index: usize) -> bool {
        self.blocks[index * self.width][0] == LONG
    }

    pub(crate) fn has_long(&self) -> bool {
        !self.long.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        prefetch_index(&self.blocks, index.wrapping_mul(self.width));
        if self.width > 1 {
            prefetch_index(&self.blocks, index.wrapping_mul(self.width).wrapping_add(self.width - 1));
        }
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u8]) {
        self.push_padded(key, key.len());
    }

    /// Adds the first `length` of `bytes`. It is quicker if more bytes follow those.
    #[inline(always)]
    pub fn push_padded(&mut self, bytes: &[u8], length: usize) {
        match bytes.as_chunks().0.get(..self.width) {
            Some(blocks) if length <= self.width * BLOCK_BYTES => {
                self.blocks.push(padded_after(&blocks[0], length));
                for (index, block) in blocks.iter().enumerate().skip(1) {
                    self.blocks.push(padded_after(block, length.saturating_sub(index * BLOCK_BYTES)));
                }
            }
            _ => {
                self.blocks.extend(std::iter::repeat_n(EMPTY, self.width));
                self.set(self.count, &bytes[..length]);
            }
        }
        self.count_one_more();
    }

    #[inline(always)]
    pub fn push_from(&mut self, other: &Self, index: usize) {
        if self.width == other.width && !other.is_long(index) {
            match self.width {
                1 => self.blocks.push(other.blocks[index]),
                width => other.blocks[index * width..][..width].iter().for_each(|block| self.blocks.push(*block)),
            }
            return self.count_one_more();
        }
        let (bytes, length) = other.padded(index);
        self.push_padded(bytes, length);
    }

    pub fn append(&mut self, other: &Self) {
        (0..other.len()).for_each(|index| self.push_from(other, index));
    }

    /// Replaces the list with those of `other` that have these indexes, which may be in any order.
    pub fn pick_from(&mut self, other: &Self, indexes: &[u32]) {
        self.clear();
        (self.width, self.next_review) = (other.width, usize::MAX);
        for (nth, index) in indexes.iter().enumerate() {
            if let Some(later) = indexes.get(nth + 2 * PREFETCH_DISTANCE) {
                other.prefetch(*later as usize);
            }
            self.push_from(other, *index as usize);
        }
    }

    /// The keys with these indexes.
    pub fn picked(&self, indexes: impl Iterator<Item = usize>) -> Self {
        let mut picked = Self { width: self.width, next_review: usize::MAX, ..Self::default() };
        if self.width == 1 && !self.has_long() {
            let blocks = Vec::from_iter(indexes.map(|index| self.blocks[index]));
            return Self { count: blocks.len(), blocks, ..picked };
        }
        picked.blocks.reserve(indexes.size_hint().0 * self.width);
        indexes.for_each(|index| picked.push_from(self, index));
        picked
    }

    pub(super) fn set(&mut self, index: usize, key: &[u8]) {
        let slot = self.blocks[index * self.width..][..self.width].as_flattened_mut();
        slot.fill(PADDING);
        if let Some(start) = slot.get_mut(..key.len()) {
            return start.copy_from_slice(key);
        }
        let place = u128::from(LONG) | (key.len() as u128) << 32 | (self.long.len() as u128) << 64;
        slot[..BLOCK_BYTES].copy_from_slice(&place.to_le_bytes());
        self.long.extend_from_slice(key);
    }

    #[inline(always)]
    fn count_one_more(&mut self) {
        self.count += 1;
        if self.count == self.next_review {
            self.review_width();
        }
    }

    #[cold]
    fn review_width(&mut self) {
        let (width, next_review) = (width_for(self.count, |index| self.get(index).len()), self.count * 4);
        if width != self.width {
            let old = std::mem::replace(self, Self { width, next_review, ..Self::default() });
            self.append(&old);
        }
        self.next_review = next_review;
    }

    /// Whether the key at `index` equals the key of `other` at `other_index`.
    #[inline(always)]
    pub(super) fn has_at(&self, index: usize, other: &Self, other_index: usize) -> bool {
        if self.width != other.width || other.is_long(other_index) {
            return self.get(index) == other.get(other_index);
        }
        with_width(
            self.width,
            #[inline(always)]
            |width| {
                let (own, theirs) = (&self.blocks[index * width..], &other.blocks[other_index * width..]);
                own[..width].iter().zip(&theirs[..width]).fold(true, |are_equal, (a, b)| are_equal & (a == b))
            },
        )
    }

    /// Writes what `finish` makes of the index and [`hash`] of each key from `first` on, until `out` is full.
    #[inline(always)]
    pub(super) fn hash_each<T>(
        &self,
        hasher: &impl BuildHasher,
        first: usize,
        out: &mut [T],
        finish: impl Fn(usize, u64) -> T,
    ) {
        with_width(
            self.width,
            #[inline(always)]
            |width| {
                let slots = self.blocks[first * width..].chunks_exact(width);
                for (index, (out, slot)) in out.iter_mut().zip(slots).enumerate() {
                    *out = finish(first + index, hash_blocks(hasher, slot, 0));
                }
            },
        );
        if self.has_long() {
            let long = out.iter_mut().zip(first..).filter(|(_, index)| self.is_long(*index));
            long.for_each(|(out, index)| *out = finish(index, hash(hasher, self.get(index))));
        }
    }
}

/// How many bytes come before the padding. It counts from the low end, which is quick on every processor.
#[inline(always)]
fn filled(block: &Block) -> usize {
    const EACH_BYTE: u128 = u128::MAX / 0xFF;
    let bytes = u128::from_le_bytes(*block);
    ((!bytes).wrapping_sub(EACH_BYTE) & bytes & (EACH_BYTE * 0x80)).trailing_zeros() as usize / 8
}

/// Appends the first `length` of `bytes`. Copying a fixed number and truncating avoids a call to `memcpy`.
#[inline(always)]
pub fn append_padded(bytes: &[u8], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    match (bytes.first_chunk::<BLOCK_BYTES>(), bytes.first_chunk::<{ 3 * BLOCK_BYTES }>()) {
        (Some(start), _) if length <= start.len() => out.extend_from_slice(start),
        (_, Some(start)) if length <= start.len() => out.extend_from_slice(start),
        _ => out.extend_from_slice(&bytes[..length]),
    }
    out.truncate(end);
}

/// The same in a slot of any width.
pub(super) fn hash(hasher: &impl BuildHasher, key: &[u8]) -> u64 {
    let (whole, rest) = key.as_chunks();
    let mut last = EMPTY;
    last[..rest.len()].copy_from_slice(rest);
    hash_blocks(hasher, whole, hash_blocks(hasher, &[last], 0))
}

/// Goes from the last block to the first, and passes over those that are only padding.
#[inline(always)]
fn hash_blocks(hasher: &impl BuildHasher, blocks: &[Block], later: u64) -> u64 {
    blocks.iter().rfold(later, |later, block| {
        select_unpredictable(
            block[0] == PADDING,
            later,
            hasher.hash_one(u128::from_le_bytes(*block) ^ u128::from(later)),
        )
    })
}

/// Lets the loops over a slot's blocks be compiled away for the commonest widths.
#[inline(always)]
pub(super) fn with_width<T>(width: usize, mut work: impl FnMut(usize) -> T) -> T {
    match width {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        _ => work(width),
    }
}

/// The width that holds nearly all of `count` keys, unless most of it would be padding.
pub(super) fn width_for(count: usize, length_of: impl Fn(usize) -> usize) -> usize {
    let (mut lengths, step) = ([0; SAMPLED_KEYS], count.div_ceil(SAMPLED_KEYS).max(1));
    let lengths = &mut lengths[..count.div_ceil(step)];
    lengths.iter_mut().enumerate().for_each(|(nth, length)| *length = length_of(nth * step));
    lengths.sort_unstable();
    let longest = lengths.iter().rev().nth(usize::from(count >= SAMPLED_KEYS)).copied().unwrap_or(0);
    let mean = lengths.iter().sum::<usize>() / lengths.len().max(1);
    match longest.min(2 * (mean + BLOCK_BYTES)).div_ceil(BLOCK_BYTES) {
        width @ 1..=MAX_WIDTH => width,
        _ => 1,
    }
}

/// The block with padding in place of all but its first `length` bytes.
#[inline(always)]
pub(super) fn padded_after(block: &Block, length: usize) -> Block {
    const STEP: [Block; 2] = [[0; BLOCK_BYTES], EMPTY];
    let padding = STEP.as_flattened()[BLOCK_BYTES.saturating_sub(length)..].first_chunk().unwrap_or(&EMPTY);
    (u128::from_le_bytes(*block) | u128::from_le_bytes(*padding)).to_le_bytes()
}
