//! A list of keys, made from a batch's rows without a copy or a branch for most of them.

use prefetch_index::prefetch_index;

use super::key::{PART_END, push_canonical};
use crate::input::{Batch, ColumnReader, Row};
use crate::job::SidePlan;

const PADDING: u8 = 0xFF;
const LONG: u8 = 0xFD;
const SLOT_BYTES: usize = 16;

const EACH_BYTE: u128 = u128::MAX / 0xFF;
const HIGH_BITS: u128 = EACH_BYTE * 0x80;

/// For each length, the mask that keeps that many bytes, and the [`PART_END`] that follows them.
const PART_SHAPES: [(u128, u128); SLOT_BYTES + 1] = {
    let mut shapes = [(u128::MAX, 0); SLOT_BYTES + 1];
    let mut length = 0;
    while length < SLOT_BYTES {
        shapes[length] = ((1 << (8 * length)) - 1, (PART_END as u128) << (8 * length));
        length += 1;
    }
    shapes
};

/// A key of up to 16 bytes, padded; or where a longer one is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(16))]
pub(super) struct Slot(pub(super) [u8; SLOT_BYTES]);

impl Slot {
    #[inline]
    pub(super) fn short(key: &[u8]) -> Option<Self> {
        let mut slot = [PADDING; SLOT_BYTES];
        slot.get_mut(..key.len())?.copy_from_slice(key);
        Some(Self(slot))
    }

    fn long(start: usize, length: usize) -> Self {
        Self((u128::from(LONG) | (length as u128) << 32 | (start as u128) << 64).to_le_bytes())
    }

    #[inline]
    pub(super) fn is_long(self) -> bool {
        self.0[0] == LONG
    }

    #[inline]
    pub(super) fn bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }
}

/// A list of keys. Most are short, and compare and hash as one integer.
#[derive(Clone, Default)]
pub struct Keys {
    pub(super) slots: Vec<Slot>,
    long: Vec<u8>,
}

impl Keys {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.long.clear();
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let slot = &self.slots[index];
        let bits = slot.bits();
        if slot.is_long() {
            &self.long[(bits >> 64) as usize..][..(bits >> 32) as u32 as usize]
        } else {
            &slot.0[..SLOT_BYTES - bits.leading_ones() as usize / 8]
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch_index(&self.slots, index);
    }

    pub fn push(&mut self, key: &[u8]) {
        let start = self.long.len();
        self.long.extend_from_slice(key);
        self.seal(start);
    }

    #[inline]
    pub fn push_from(&mut self, other: &Self, index: usize) {
        if other.slots[index].is_long() { self.push(other.get(index)) } else { self.slots.push(other.slots[index]) }
    }

    /// Turns the bytes from `start` on into the next key.
    #[inline]
    fn seal(&mut self, start: usize) {
        let short = Slot::short(&self.long[start..]).inspect(|_| self.long.truncate(start));
        self.slots.push(short.unwrap_or_else(|| Slot::long(start, self.long.len() - start)));
    }

    pub fn retain(&mut self, mut keeps: impl FnMut() -> bool) {
        self.slots.retain(|_| keeps());
    }

    /// Replaces the list with the canonical key that `columns` make on each of the batch's rows.
    pub fn fill(&mut self, batch: &Batch, side: &SidePlan, columns: &[usize]) {
        self.clear();
        let part = |column: &usize| (batch.column(*column), side.is_lowercased(*column));
        match columns {
            // With the number of parts known, the loop over them is compiled away.
            [only] => self.extend(&batch.rows, [part(only)], push_canonical),
            [first, second] => self.extend(&batch.rows, [part(first), part(second)], push_canonical),
            _ => self.extend(&batch.rows, columns.iter().map(part).collect::<Vec<_>>(), push_canonical),
        }
    }

    /// Like [`Self::fill`], with the values as they are written.
    pub fn fill_verbatim(&mut self, batch: &Batch, columns: &[usize]) {
        self.clear();
        let parts: Vec<_> = columns.iter().map(|column| (batch.column(*column), false)).collect();
        self.extend(&batch.rows, parts, |value, _, out| out.extend_from_slice(value));
    }

    #[inline]
    fn extend<'b>(
        &mut self,
        rows: &[Row],
        parts: impl AsRef<[(ColumnReader<'b>, bool)]>,
        push: impl Fn(&[u8], bool, &mut Vec<u8>),
    ) {
        let parts = parts.as_ref();
        self.slots.reserve(rows.len());
        for &row in rows {
            if let Some(slot) = short_ascii_key(parts, row) {
                self.slots.push(slot);
                continue;
            }
            let start = self.long.len();
            for (reader, lowercase) in parts {
                push(reader.get(row), *lowercase, &mut self.long);
                self.long.push(PART_END);
            }
            self.long.pop();
            self.seal(start);
        }
    }
}

/// What [`push_canonical`] would give, in registers, if the key is short and ASCII.
#[inline(always)]
fn short_ascii_key(parts: &[(ColumnReader, bool)], row: Row) -> Option<Slot> {
    let (mut packed, mut seen, mut used) = (0, 0, 0);
    for (reader, lowercase) in parts {
        let (padded, length) = reader.padded(row);
        if used + length > SLOT_BYTES {
            return None;
        }
        let (mask, part_end) = PART_SHAPES[length.min(SLOT_BYTES)];
        let mut word = u128::from_le_bytes(*padded.first_chunk()?) & mask;
        seen |= word;
        if *lowercase {
            let from_a = word.wrapping_add(EACH_BYTE * u128::from(0x80 - b'A'));
            let past_z = word.wrapping_add(EACH_BYTE * u128::from(0x7F - b'Z'));
            word |= (from_a & !past_z & HIGH_BITS) >> 2;
        }
        packed |= (word | part_end) << (8 * used.min(SLOT_BYTES - 1));
        used += length + 1;
    }
    let padding = !PART_SHAPES[used.saturating_sub(1).min(SLOT_BYTES)].0;
    (seen & HIGH_BITS == 0).then(|| Slot((packed | padding).to_le_bytes()))
}
