//! A list of keys, made from a batch's rows without a copy or a branch for most of them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use prefetch_index::prefetch_index;

use super::key::PART_END;
use crate::input::{Batch, ColumnReader, Row};
use crate::job::SidePlan;
use crate::value::{SETTLED_LEADS, Spelling};

/// How many items ahead a loop prefetches.
pub const PREFETCH_DISTANCE: usize = 16;

const PADDING: u8 = 0xFF;
const LONG: u8 = 0xFD;
/// The first byte of a character that may need normalising, so a key that holds it fails [`is_settled`].
const UNSETTLED: u8 = 0xC3;
pub const SLOT_BYTES: usize = 16;

/// A key of up to 16 bytes, padded; or where a longer one is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(16))]
pub struct Slot(pub(crate) [u8; SLOT_BYTES]);

impl Slot {
    #[inline]
    pub(crate) fn short(key: &[u8]) -> Option<Self> {
        let mut slot = [PADDING; SLOT_BYTES];
        slot.get_mut(..key.len())?.copy_from_slice(key);
        Some(Self(slot))
    }

    /// The slot for the bytes of `long` from `start` on, which stay there only if they do not fit in it.
    #[inline(always)]
    fn seal(long: &mut Vec<u8>, start: usize) -> Self {
        let length = long.len() - start;
        Self::short(&long[start..]).inspect(|_| long.truncate(start)).unwrap_or_else(|| {
            long.push(PART_END);
            Self::long(start, length)
        })
    }

    #[inline(always)]
    fn long(start: usize, length: usize) -> Self {
        Self((u128::from(LONG) | (length as u128) << 32 | (start as u128) << 64).to_le_bytes())
    }

    #[inline]
    pub(crate) fn is_long(self) -> bool {
        self.bits() as u8 == LONG
    }

    #[inline]
    pub(crate) fn bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }
}

/// A list of keys. Most are short, and compare and hash as one integer.
#[derive(Clone, Default)]
pub struct Keys {
    pub(crate) slots: Vec<Slot>,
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

    /// Appends a key's bytes to `out`. Copying a whole slot and truncating avoids a call to `memcpy`.
    #[inline(always)]
    pub fn append_to(&self, index: usize, out: &mut Vec<u8>) {
        let slot = self.slots[index];
        if slot.is_long() {
            return out.extend_from_slice(self.get(index));
        }
        out.extend_from_slice(&slot.0);
        out.truncate(out.len() - slot.bits().leading_ones() as usize / 8);
    }

    /// A long key's bytes, and whatever follows them; the first byte after it is [`PART_END`].
    #[inline]
    pub(crate) fn long_onwards(&self, index: usize) -> &[u8] {
        &self.long[(self.slots[index].bits() >> 64) as usize..]
    }

    /// The long keys, each followed by [`PART_END`].
    pub(crate) fn long_bytes(&self) -> &[u8] {
        &self.long
    }

    pub(crate) fn has_long(&self) -> bool {
        !self.long.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch_index(&self.slots, index);
    }

    pub fn push(&mut self, key: &[u8]) {
        self.push_with(|out| out.extend_from_slice(key));
    }

    /// Adds the key that `append` writes.
    #[inline]
    pub fn push_with(&mut self, append: impl FnOnce(&mut Vec<u8>)) {
        let start = self.long.len();
        append(&mut self.long);
        self.slots.push(Slot::seal(&mut self.long, start));
    }

    /// Whether the key at `index` equals the key of `other` at `other_index`.
    #[inline(always)]
    pub(crate) fn has_at(&self, index: usize, other: &Self, other_index: usize) -> bool {
        let slot = other.slots[other_index];
        if slot.is_long() { are_equal(self.get(index), other.get(other_index)) } else { self.slots[index] == slot }
    }

    /// Prefetches a long key's bytes, once [`Self::prefetch`] has fetched its slot.
    #[inline]
    pub(crate) fn prefetch_long(&self, index: usize) {
        if !self.long.is_empty() {
            let bits = self.slots[index].bits();
            let (start, length) = ((bits >> 64) as usize, (bits >> 32) as u32 as usize);
            prefetch_index(&self.long, start);
            prefetch_index(&self.long, start.wrapping_add(length).wrapping_sub(1));
        }
    }

    #[inline(always)]
    pub fn push_from(&mut self, other: &Self, index: usize) {
        if other.slots[index].is_long() { self.push(other.get(index)) } else { self.slots.push(other.slots[index]) }
    }

    /// Replaces the list with the values of `columns` on each of the batch's rows, as they are written.
    pub fn fill_verbatim(&mut self, batch: &Batch, columns: &[usize]) {
        let part = |column: &usize| Part::new(batch.column(*column), None);
        self.refill(batch.rows, &columns.iter().map(part).collect::<Vec<_>>());
    }

    /// Replaces the list with the key that `columns` make on each of `rows`, spelled as it is compared.
    pub(crate) fn fill_rows(&mut self, rows: &[Row], batch: &Batch, side: &SidePlan, columns: &[usize]) {
        let part = |column: &usize| Part::new(batch.column(*column), Some(&side.spellings[*column]));
        self.refill(rows, &columns.iter().map(part).collect::<Vec<_>>());
    }

    fn refill(&mut self, rows: &[Row], parts: &[Part]) {
        self.long.clear();
        self.slots.resize(rows.len(), Slot([0; SLOT_BYTES]));
        dispatch!(Level::new(), simd => match *parts {
            // With the number of parts known, the loop over them is compiled away.
            [only] => self.write_slots(simd, rows, &[only]),
            [first, second] => self.write_slots(simd, rows, &[first, second]),
            _ => self.write_slots(simd, rows, parts),
        });
    }

    #[inline(always)]
    fn write_slots<S: Simd>(&mut self, simd: S, rows: &[Row], parts: &[Part]) {
        let needs_care = parts.iter().any(|part| part.reader.is_virtual() || part.plain == Plain::Kept);
        let (mut done, mut careful_rows) = (0, if needs_care { rows.len() } else { 0 });
        while done < rows.len() {
            let end = rows.len().min(done + careful_rows);
            for (slot, &row) in self.slots[done..end].iter_mut().zip(&rows[done..end]) {
                if let Some(key) = short_key::<S, true>(simd, parts, row)
                    && is_settled(key)
                {
                    key.store_slice(&mut slot.0);
                    continue;
                }
                let start = self.long.len();
                if append_key(simd, parts, row, &mut self.long).is_none() {
                    self.long.truncate(start);
                    append_respelled_key(parts, row, &mut self.long);
                }
                *slot = Slot::seal(&mut self.long, start);
            }
            done = end;
            // Fast path for keys that need no trimming. Each time that it soon fails, the careful loop gets more rows.
            for (slot, &row) in self.slots[end..].iter_mut().zip(&rows[end..]) {
                match short_key::<S, false>(simd, parts, row) {
                    Some(key) if is_bare_ascii(key) => key.store_slice(&mut slot.0),
                    _ => break,
                }
                done += 1;
            }
            careful_rows = if done > end + 8 { 1 } else { careful_rows * 2 + 1 };
        }
    }
}

/// Compares `key` with a `long` one. Most are a few blocks long, too short to repay a call to `memcmp`.
#[inline(always)]
fn are_equal(key: &[u8], long: &[u8]) -> bool {
    let blocks = key.as_chunks::<SLOT_BYTES>().0.iter().zip(long.as_chunks::<SLOT_BYTES>().0);
    key.len() == long.len()
        && blocks.fold(key.last_chunk::<SLOT_BYTES>() == long.last_chunk(), |are_equal, (a, b)| are_equal & (a == b))
}

/// A column, and how it is spelled in a key.
#[derive(Clone, Copy)]
struct Part<'b> {
    reader: ColumnReader<'b>,
    /// If `None`, values stay as they are written.
    spelling: Option<&'b Spelling>,
    lowercase: bool,
    plain: Plain,
}

/// Which of a column's values its spelling leaves alone.
#[derive(Clone, Copy, PartialEq)]
enum Plain {
    Any,
    Digits,
    /// The values for which [`Spelling::keeps`] is true.
    Kept,
}

impl<'b> Part<'b> {
    fn new(reader: ColumnReader<'b>, spelling: Option<&'b Spelling>) -> Self {
        let plain = match spelling {
            Some(spelling) if spelling.keeps_digits() => Plain::Digits,
            Some(spelling) if !spelling.is_textual() => Plain::Kept,
            _ => Plain::Any,
        };
        Self { reader, spelling, lowercase: spelling.is_some_and(|spelling| spelling.is_lowercase), plain }
    }

    /// Puts ASCII letters in lower case if need be. In a column of digits, any other byte becomes [`UNSETTLED`].
    #[inline(always)]
    fn respell<S: Simd>(&self, mut bytes: u8x16<S>) -> u8x16<S> {
        if self.plain == Plain::Digits {
            bytes = (bytes - b'0').simd_lt(10).select(bytes, u8x16::splat(bytes.simd, UNSETTLED));
        }
        if self.lowercase { (bytes - b'A').simd_lt(26).select(bytes | 0x20, bytes) } else { bytes }
    }

    /// Whether a value that starts with `first` may be `NULL` or `\N`, which in lower case would no longer be missing.
    #[inline(always)]
    fn may_be_missing(&self, first: u8) -> bool {
        self.lowercase && matches!(first, b'N' | b'\\')
    }
}

/// Appends a key of any length, 16 bytes at a time, unless it needs more respelling than ASCII's lower case.
#[inline(always)]
fn append_key<S: Simd>(simd: S, parts: &[Part], row: Row, out: &mut Vec<u8>) -> Option<()> {
    for (index, part) in parts.iter().enumerate() {
        out.extend((index > 0).then_some(PART_END));
        let (start, length) = part.reader.span(row);
        let (first, end) = (part.reader.window(start as u32)?, out.len() + length);
        if part.may_be_missing(first[0]) || (part.plain == Plain::Kept && !part.spelling?.keeps(part.reader.get(row))) {
            return None;
        }
        for done in (0..length).step_by(SLOT_BYTES) {
            let bytes = part.respell(u8x16::from_slice(simd, part.reader.window((start + done) as u32)?));
            is_settled(bytes | mask_from(simd, SLOT_BYTES.min(length - done))).then_some(())?;
            out.extend_from_slice(&<[u8; SLOT_BYTES]>::from(bytes));
        }
        out.truncate(end);
    }
    Some(())
}

#[inline(never)]
fn append_respelled_key(parts: &[Part], row: Row, out: &mut Vec<u8>) {
    for (index, part) in parts.iter().enumerate() {
        out.extend((index > 0).then_some(PART_END));
        let value = part.reader.get(row);
        match part.spelling {
            Some(spelling) => spelling.push(value, out),
            None => out.extend_from_slice(value),
        }
    }
}

/// A mask of the bytes from `offset` on.
#[inline(always)]
fn mask_from<S: Simd>(simd: S, offset: usize) -> u8x16<S> {
    const STEP: [[u8; SLOT_BYTES]; 2] = [[0; SLOT_BYTES], [0xFF; SLOT_BYTES]];
    u8x16::from_slice(simd, &STEP.as_flattened()[SLOT_BYTES - offset..][..SLOT_BYTES])
}

/// The parts side by side in one register, if they fit. Only ASCII letters are put in lower case.
#[inline(always)]
fn short_key<S: Simd, const IS_CAREFUL: bool>(simd: S, parts: &[Part], row: Row) -> Option<u8x16<S>> {
    let (mut key, mut used) = (u8x16::splat(simd, 0), 0);
    for (index, part) in parts.iter().enumerate() {
        let (start, length) = if IS_CAREFUL { part.reader.span(row) } else { part.reader.written_span(row) };
        let offset = used + usize::from(index > 0);
        if offset + length > SLOT_BYTES {
            return None;
        }
        // The load starts `offset` bytes before the value, so that the value lands at `offset` in the register.
        let window = part.reader.window((start as u32).wrapping_sub(offset as u32))?;
        let is_kept = || {
            !IS_CAREFUL
                || part.plain != Plain::Kept
                || part.spelling.is_some_and(|it| it.keeps(&window[offset..offset + length]))
        };
        if !is_kept() || part.may_be_missing(window[offset % SLOT_BYTES]) {
            return None;
        }
        let bytes = part.respell(u8x16::from_slice(simd, window));
        key = if index == 0 { bytes } else { key & !mask_from(simd, used) | mask_from(simd, used) & PART_END };
        key = key & !mask_from(simd, offset) | bytes & mask_from(simd, offset);
        used = offset + length;
    }
    const { assert!(PADDING == 0xFF) };
    Some(key | mask_from(simd, used))
}

/// Whether a short key holds no blank, quote or other character that could have another spelling.
#[inline(always)]
fn is_bare_ascii<S: Simd>(key: u8x16<S>) -> bool {
    ((key - b'(').simd_lt(0x80 - b'(') | key.simd_ge(PART_END)).all_true()
}

/// Whether a short key has no accents to compose, and no other letters to put in lower case.
#[inline(always)]
fn is_settled<S: Simd>(key: u8x16<S>) -> bool {
    let is_lead = (key - 0xC0).simd_lt(LONG - 0xC0);
    !(is_lead & (key - SETTLED_LEADS.start).simd_ge(SETTLED_LEADS.end - SETTLED_LEADS.start)).any_true()
}
