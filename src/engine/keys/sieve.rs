//! Dropping probe lines by the first part of their key, where it lies, before the key is made.
//!
//! In many joins most lines only need to learn that their key is absent. A line is dropped if its first part is written
//! as plainly as all of the build side's, so that it has no other spelling, and is not among them.

use std::hash::BuildHasher;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};
use foldhash::fast::RandomState;
use itertools::Itertools;
use prefetch_index::prefetch_index;

use super::key;
use super::list::{BLOCK_BYTES, EMPTY, Keys, padded_after};
use crate::input::{Batch, ColumnReader, Row, WINDOW_BYTES};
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

/// A word of the filter, and the bits that a value sets there.
type Place = (usize, u64);

/// Digits, one more byte, and a run of letters.
#[derive(Clone, Copy, PartialEq)]
struct Alphabet {
    mark: u8,
    first_letter: u8,
    letters: u8,
}

const DIGITS: Alphabet = Alphabet { mark: b'0', first_letter: 0, letters: 0 };
const LOWER_CASE: Alphabet = Alphabet { mark: b'-', first_letter: b'a', letters: 26 };
const UPPER_CASE: Alphabet = Alphabet { first_letter: b'A', ..LOWER_CASE };

impl Sieve {
    /// `None` unless the first parts of the build keys are all written one plain way.
    pub fn new(probe: &SidePlan, build: &Keys) -> Option<Self> {
        let (column, spelling) = probe.key.first().map(|column| (*column, &probe.spellings[*column]))?;
        if column >= probe.columns.len() || probe.distinct || build.len() > MOST_KEYS {
            return None;
        }
        let firsts = build.iter().filter(|key| !key::is_null(key)).map(|key| key::part(key, 0)).collect_vec();
        let alphabet = [DIGITS, LOWER_CASE, UPPER_CASE]
            .into_iter()
            .filter(|alphabet| spelling.is_textual() || (spelling.keeps_digits() && *alphabet == DIGITS))
            .find(|alphabet| firsts.iter().all(|part| part.iter().all(|byte| alphabet.has(*byte))))?;
        let are_numbers = alphabet == DIGITS && firsts.iter().all(|part| part.len() <= BLOCK_BYTES && part[0] != b'0');
        let common =
            || firsts.iter().map(|part| part.len()).all_equal_value().ok().filter(|it| *it <= 2 * WINDOW_BYTES);
        let length = if are_numbers { None } else { Some(common()?) };
        let bloom = vec![0; (build.len() * BITS_PER_KEY / 64).next_power_of_two()];
        let mut sieve = Self { column, alphabet, length, hasher: RandomState::default(), bloom };
        for part in firsts {
            let (mut first, known) = (EMPTY, part.len().min(BLOCK_BYTES));
            first[..known].copy_from_slice(&part[..known]);
            let (word, bits) = sieve.place_of(&first, part.last_chunk().filter(|_| part.len() > BLOCK_BYTES));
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
                let mut mask = match self.length {
                    None => self.mask_of(rows, #[inline(always)] |row| self.place_of_number(simd, reader, row)),
                    Some(length) => self.mask_of(rows, #[inline(always)] |row| self.place_of_text(simd, reader, row, length)),
                };
                while mask != 0 {
                    passed.push(first + mask.trailing_zeros());
                    mask &= mask - 1;
                }
            }
        });
    }

    #[inline(always)]
    fn place_of_number<S: Simd>(&self, simd: S, reader: ColumnReader, row: Row) -> Option<Place> {
        let (start, length) = reader.written_span(row);
        let window = reader.window(start)?;
        let (digits, block) = (DIGITS.count_from_start(simd, window), window.first_chunk()?);
        if digits >= length && block[0] != b'0' {
            Some(self.place_of(&padded_after(block, length), None))
        } else {
            None
        }
    }

    #[inline(always)]
    fn place_of_text<S: Simd>(&self, simd: S, reader: ColumnReader, row: Row, common: usize) -> Option<Place> {
        let (start, _) = Some(reader.written_span(row)).filter(|(_, length)| *length == common)?;
        let (front, filled) = (reader.window(start)?, common.min(WINDOW_BYTES));
        let back = reader.window(start + common - filled)?;
        let plain = self.alphabet.count_from_start(simd, front).min(self.alphabet.count_from_start(simd, back));
        let last = if common > BLOCK_BYTES { back[..filled].last_chunk() } else { None };
        let first = padded_after(front.first_chunk()?, common);
        if plain >= filled { Some(self.place_of(&first, last)) } else { None }
    }

    /// A bit for each row, set unless its value has a place in the filter and is not there.
    #[inline(always)]
    fn mask_of(&self, rows: &[Row], place_of: impl Fn(Row) -> Option<Place>) -> u64 {
        let mut places = [(0, 0); 64];
        // Hashing is a pass of its own, so that the filter's words are prefetched before they are read.
        for (place, row) in places.iter_mut().zip(rows) {
            *place = place_of(*row).unwrap_or((0, 0));
            prefetch_index(&self.bloom, place.0);
        }
        let is_there = |(word, bits): &Place| self.bloom[*word] & bits == *bits;
        places[..rows.len()].iter().rfold(0, |mask, place| mask * 2 + u64::from(is_there(place)))
    }

    /// A value's place, by its first and last blocks.
    #[inline(always)]
    fn place_of(&self, first: &[u8; BLOCK_BYTES], last: Option<&[u8; BLOCK_BYTES]>) -> Place {
        let last = last.map_or(0, |last| self.hasher.hash_one(u128::from_le_bytes(*last)));
        let hash =
            self.hasher.hash_one(u128::from_le_bytes(*first) ^ u128::from(last)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> 32) as usize & (self.bloom.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        byte.is_ascii_digit() || byte == self.mark || byte.wrapping_sub(self.first_letter) < self.letters
    }

    /// How many bytes it has before the first that it lacks.
    #[inline(always)]
    fn count_from_start<S: Simd>(self, simd: S, window: &[u8]) -> usize {
        let bytes = u8x32::from_slice(simd, window);
        let mut known = (bytes - b'0').simd_lt(10);
        if self.letters > 0 {
            known |= (bytes - self.first_letter).simd_lt(self.letters) | bytes.simd_eq(self.mark);
        }
        known.to_bitmask().trailing_ones() as usize
    }
}
