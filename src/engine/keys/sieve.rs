//! Dropping probe lines by the first part of their key, where it lies, before the key is made.
//!
//! In many joins most lines only need to learn that their key is absent. A line is dropped if its first part is written
//! as plainly as all of the build side's, so that it has no other spelling, and is not among them.

use std::hash::BuildHasher;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use foldhash::fast::RandomState;
use itertools::Itertools;

use super::key;
use super::list::{BLOCK_BYTES, Keys, padded_after};
use crate::input::{Batch, ColumnReader, Row};
use crate::job::SidePlan;

/// Beyond this, the filter would not stay in a cache.
const MOST_KEYS: usize = 1 << 20;
const BITS_PER_KEY: usize = 16;

pub struct Sieve {
    column: usize,
    alphabet: Alphabet,
    /// The length of every first part. `None` if they are numbers of up to 16 digits, with no zero in front.
    length: Option<usize>,
    hasher: RandomState,
    /// A Bloom filter, whose length is a power of two.
    bloom: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Digits,
    /// Digits, hyphens, and the 26 letters from this one on.
    Letters(u8),
}

impl Sieve {
    /// `None` unless the first parts of the build keys are all written one plain way.
    pub fn new(probe: &SidePlan, build: &Keys) -> Option<Self> {
        let (column, spelling) = probe.key.first().map(|column| (*column, &probe.spellings[*column]))?;
        let firsts = || build.iter().filter(|key| !key::is_null(key)).map(|key| key::part(key, 0));
        let is_possible = column < probe.columns.len() && !probe.distinct && build.len() <= MOST_KEYS;
        let alphabets = [Alphabet::Digits, Alphabet::Letters(b'a'), Alphabet::Letters(b'A')];
        let is_kept =
            |alphabet: &Alphabet| spelling.is_textual() || (spelling.keeps_digits() && *alphabet == Alphabet::Digits);
        let alphabet = alphabets
            .into_iter()
            .filter(|alphabet| is_possible && is_kept(alphabet))
            .find(|alphabet| firsts().all(|part| part.iter().all(|byte| alphabet.has(*byte))))?;
        let are_numbers =
            alphabet == Alphabet::Digits && firsts().all(|part| part.len() <= BLOCK_BYTES && part[0] != b'0');
        let length = if are_numbers { None } else { Some(firsts().map(<[u8]>::len).all_equal_value().ok()?) };
        let bloom = vec![0; (build.len() * BITS_PER_KEY / 64).next_power_of_two()];
        let mut sieve = Self { column, alphabet, length, hasher: RandomState::default(), bloom };
        for part in firsts() {
            let mut text = part.iter().copied().chain([0; BLOCK_BYTES]);
            let first: [u8; BLOCK_BYTES] = std::array::from_fn(|_| text.next().unwrap_or(0));
            let (word, bits) = sieve.place_of(&padded_after(&first, part.len()), part.last_chunk());
            sieve.bloom[word] |= bits;
        }
        Some(sieve)
    }

    /// Replaces `passed` with the indexes of the `rows` that may match, or nearly match.
    pub fn pass(&self, batch: &Batch, rows: &[Row], passed: &mut Vec<u32>) {
        let reader = batch.column(self.column);
        passed.clear();
        dispatch!(Level::new(), simd => {
            for (rows, first) in rows.chunks(64).zip((0..).step_by(64)) {
                // A mask is collected first, since a branch on each verdict would be mispredicted.
                let mut mask = match self.length {
                    None => mask_of(rows, #[inline(always)] |row| self.may_hold_number(simd, reader, row)),
                    Some(length) => mask_of(rows, #[inline(always)] |row| self.may_hold(simd, reader, row, length)),
                };
                while mask != 0 {
                    passed.push(first + mask.trailing_zeros());
                    mask &= mask - 1;
                }
            }
        });
    }

    #[inline(always)]
    fn may_hold_number<S: Simd>(&self, simd: S, reader: ColumnReader, row: Row) -> Option<bool> {
        let (start, length) = reader.written_span(row);
        let block = reader.window(start)?.first_chunk()?;
        let digits = Alphabet::Digits.mask(u8x16::from_slice(simd, block)).trailing_ones() as usize;
        (digits >= length && block[0] != b'0').then(|| self.has(&padded_after(block, length), None))
    }

    #[inline(always)]
    fn may_hold<S: Simd>(&self, simd: S, reader: ColumnReader, row: Row, common: usize) -> Option<bool> {
        let (start, _) = Some(reader.written_span(row)).filter(|(_, length)| *length == common)?;
        let block_at = |offset: usize| reader.window(start + offset)?.first_chunk::<BLOCK_BYTES>();
        let (first, mut is_plain) = (block_at(0)?, true);
        for offset in (0..common).step_by(BLOCK_BYTES) {
            let plain = self.alphabet.mask(u8x16::from_slice(simd, block_at(offset)?)).trailing_ones() as usize;
            is_plain &= plain >= BLOCK_BYTES.min(common - offset);
        }
        let last = common.checked_sub(BLOCK_BYTES).and_then(block_at);
        is_plain.then(|| self.has(&padded_after(first, common), last))
    }

    #[inline(always)]
    fn has(&self, first: &[u8; BLOCK_BYTES], last: Option<&[u8; BLOCK_BYTES]>) -> bool {
        let (word, bits) = self.place_of(first, last);
        self.bloom[word] & bits == bits
    }

    /// A value's word in the filter and its bits there, by its first and last blocks.
    #[inline(always)]
    fn place_of(&self, first: &[u8; BLOCK_BYTES], last: Option<&[u8; BLOCK_BYTES]>) -> (usize, u64) {
        let last =
            last.filter(|_| self.length.is_some()).map_or(0, |last| self.hasher.hash_one(u128::from_le_bytes(*last)));
        let hash =
            self.hasher.hash_one(u128::from_le_bytes(*first) ^ u128::from(last)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> 32) as usize & (self.bloom.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }
}

/// A bit for each row, set unless `may_pass` is sure that it may not.
#[inline(always)]
fn mask_of(rows: &[Row], may_pass: impl Fn(Row) -> Option<bool>) -> u64 {
    let mut mask = 0;
    for row in rows.iter().rev() {
        mask = mask * 2 + u64::from(may_pass(*row).unwrap_or(true));
    }
    mask
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        byte.is_ascii_digit() || matches!(self, Self::Letters(first) if byte == b'-' || byte.wrapping_sub(first) < 26)
    }

    /// A bit for each of `bytes` that it has.
    #[inline(always)]
    fn mask<S: Simd>(self, bytes: u8x16<S>) -> u64 {
        let digits = (bytes - b'0').simd_lt(10);
        match self {
            Self::Digits => digits.to_bitmask(),
            Self::Letters(first) => (digits | (bytes - first).simd_lt(26) | bytes.simd_eq(b'-')).to_bitmask(),
        }
    }
}
