//! Making the keys of a batch's rows: each is copied with vector stores, and many are checked at once afterwards.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x32, u8x32};

use super::key::PART_END;
use super::list::{BLOCK_BYTES, EMPTY, Keys, PADDING, width_for};
use crate::input::{Batch, ColumnReader, Row, WINDOW_BYTES};
use crate::job::SidePlan;
use crate::value::{SETTLED_LEADS, Spelling};

/// The first byte of a character that may need normalising, so a key that holds it fails [`is_settled`].
const UNSETTLED: u8 = 0xC3;
/// One for each bit of a mask.
const ROWS_AT_ONCE: usize = 64;
/// If more of those keys than this need trimming, the rest of the batch is trimmed as it is copied.
const FEW_UNTRIMMED: u32 = 4;

impl Keys {
    /// Replaces the list with the values of `columns` on each of the batch's rows, as they are written.
    pub fn fill_verbatim(&mut self, batch: &Batch, columns: &[usize]) {
        let part = |column: &usize| Part::new(batch.column(*column), None);
        self.refill(batch.rows, &columns.iter().map(part).collect::<Vec<_>>());
    }

    /// Replaces the list with the key that `columns` make on each of `rows`, spelled as it is compared. Returns
    /// whether that is known to have changed no value.
    pub(crate) fn fill_rows(&mut self, rows: &[Row], batch: &Batch, side: &SidePlan, columns: &[usize]) -> bool {
        let part = |column: &usize| Part::new(batch.column(*column), Some(&side.spellings[*column]));
        self.refill(rows, &columns.iter().map(part).collect::<Vec<_>>())
    }

    fn refill(&mut self, rows: &[Row], parts: &[Part]) -> bool {
        let length_of = |row: usize| parts.iter().map(|part| part.reader.span(rows[row]).1 + 1).sum::<usize>();
        self.reset(width_for(rows.len(), |row| length_of(row).saturating_sub(1)), rows.len());
        // The last key's stores run past its slot.
        self.blocks.resize(rows.len() * self.width + WINDOW_BYTES / BLOCK_BYTES, EMPTY);
        let is_verbatim = dispatch!(Level::new(), simd => match *parts {
            // With the number of parts known, the loop over them is compiled away.
            [only] => self.write_slots(simd, rows, &[only]),
            [first, second] => self.write_slots(simd, rows, &[first, second]),
            _ => self.write_slots(simd, rows, parts),
        });
        self.blocks.truncate(rows.len() * self.width);
        is_verbatim
    }

    #[inline(always)]
    fn write_slots<S: Simd>(&mut self, simd: S, rows: &[Row], parts: &[Part]) -> bool {
        let mut is_careful = parts.iter().any(|part| part.reader.is_virtual() || part.plain == Plain::Kept);
        let (mut key, mut is_verbatim) = (Vec::new(), true);
        for (rows, first) in rows.chunks(ROWS_AT_ONCE).zip((0..).step_by(ROWS_AT_ONCE)) {
            let mut failed = 0;
            if !is_careful {
                failed = self.copy_keys::<S, false>(simd, rows, first, parts);
                is_careful = failed.count_ones() > FEW_UNTRIMMED;
            }
            if is_careful {
                failed = self.copy_keys::<S, true>(simd, rows, first, parts);
            }
            is_verbatim &= failed == 0;
            while failed != 0 {
                let index = failed.trailing_zeros() as usize;
                write_respelled_key(parts, rows[index], &mut key);
                self.set(first + index, &key);
                failed &= failed - 1;
            }
        }
        is_verbatim && !(is_careful && parts.iter().any(|part| part.lowercase))
    }

    /// Fills the slots from `first` on. Returns a mask of the rows whose keys need more than ASCII's lower case.
    #[inline(always)]
    fn copy_keys<S: Simd, const IS_CAREFUL: bool>(
        &mut self,
        simd: S,
        rows: &[Row],
        first: usize,
        parts: &[Part],
    ) -> u64 {
        let (width, mut failed) = (self.width, 0);
        let (blocks, slot_bytes) = (&mut self.blocks[first * width..], width * BLOCK_BYTES);
        if slot_bytes > WINDOW_BYTES {
            blocks[..rows.len() * width].fill(EMPTY);
        }
        for (index, row) in rows.iter().enumerate() {
            let out = &mut blocks.as_flattened_mut()[index * slot_bytes..][..slot_bytes + WINDOW_BYTES];
            if copy_key::<S, IS_CAREFUL>(simd, parts, *row, out).is_none() {
                std::hint::cold_path();
                out.fill(PADDING);
                failed |= 1 << index;
            }
        }
        let blocks = &blocks[..rows.len() * width];
        let is_verbatim = IS_CAREFUL && parts.iter().all(|part| part.spelling.is_none());
        let has_lowercase = parts.iter().any(|part| part.lowercase);
        if !is_verbatim && !are_spelled::<S, IS_CAREFUL>(simd, blocks, has_lowercase) {
            for (index, slot) in blocks.chunks_exact(width).enumerate() {
                failed |= u64::from(!are_spelled::<S, IS_CAREFUL>(simd, slot, has_lowercase)) << index;
            }
        }
        failed
    }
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

    /// With care, puts ASCII letters in lower case if need be. In a column of digits, any other byte becomes [`UNSETTLED`].
    #[inline(always)]
    fn respell<S: Simd, const IS_CAREFUL: bool>(&self, mut bytes: u8x32<S>) -> u8x32<S> {
        if self.plain == Plain::Digits {
            bytes = (bytes - b'0').simd_lt(10).select(bytes, u8x32::splat(bytes.simd, UNSETTLED));
        }
        if IS_CAREFUL && self.lowercase { (bytes - b'A').simd_lt(26).select(bytes | 0x20, bytes) } else { bytes }
    }

    /// Whether a value that starts with `first` may be `NULL` or `\N`, which in lower case would no longer be missing.
    #[inline(always)]
    fn may_be_missing(&self, first: u8) -> bool {
        self.lowercase && matches!(first, b'N' | b'\\')
    }
}

/// Copies whole windows into `out`, which is a slot and one window more. What a store puts past the end of a part is
/// covered by the next store.
#[inline(always)]
fn copy_key<S: Simd, const IS_CAREFUL: bool>(simd: S, parts: &[Part], row: Row, out: &mut [u8]) -> Option<()> {
    let mut used = 0;
    for (index, part) in parts.iter().enumerate() {
        let (start, length) = if IS_CAREFUL { part.reader.span(row) } else { part.reader.written_span(row) };
        if index > 0 {
            *out.get_mut(used)? = PART_END;
            used += 1;
        }
        let window = part.reader.window(start)?;
        let is_kept = !IS_CAREFUL || part.plain != Plain::Kept || part.spelling?.keeps(part.reader.get(row));
        if !is_kept || (IS_CAREFUL && part.may_be_missing(window[0])) {
            return None;
        }
        part.respell::<S, IS_CAREFUL>(u8x32::from_slice(simd, window))
            .store_slice(out.get_mut(used..used + WINDOW_BYTES)?);
        let mut done = WINDOW_BYTES;
        while done < length {
            let window = u8x32::from_slice(simd, part.reader.window(start + done)?);
            part.respell::<S, IS_CAREFUL>(window).store_slice(out.get_mut(used + done..used + done + WINDOW_BYTES)?);
            done += WINDOW_BYTES;
        }
        used += length;
    }
    u8x32::splat(simd, PADDING).store_slice(out.get_mut(used..used + WINDOW_BYTES)?);
    Some(())
}

fn write_respelled_key(parts: &[Part], row: Row, out: &mut Vec<u8>) {
    out.clear();
    for (index, part) in parts.iter().enumerate() {
        out.extend((index > 0).then_some(PART_END));
        let value = part.reader.get(row);
        match part.spelling {
            Some(spelling) => spelling.push(value, out),
            None => out.extend_from_slice(value),
        }
    }
}

/// Whether copied keys have no other spelling. If they were copied without care, a blank or a quote suggests one; and
/// if a part `has_lowercase`, so does a capital or the backslash of `\N`.
#[inline(always)]
fn are_spelled<S: Simd, const IS_CAREFUL: bool>(simd: S, blocks: &[[u8; BLOCK_BYTES]], has_lowercase: bool) -> bool {
    let capitals = u8x32::splat(simd, if has_lowercase { b'\\' + 1 - b'A' } else { 0 });
    let (pairs, last) = blocks.as_chunks::<2>();
    let mut are_all = is_spelled::<S, IS_CAREFUL>(
        u8x32::from_slice(simd, [*last.first().unwrap_or(&EMPTY), EMPTY].as_flattened()),
        capitals,
    );
    for pair in pairs {
        are_all &= is_spelled::<S, IS_CAREFUL>(u8x32::from_slice(simd, pair.as_flattened()), capitals);
    }
    are_all.all_true()
}

#[inline(always)]
fn is_spelled<S: Simd, const IS_CAREFUL: bool>(bytes: u8x32<S>, capitals: u8x32<S>) -> mask8x32<S> {
    match IS_CAREFUL {
        true => is_settled(bytes),
        false => ((bytes - b'(').simd_lt(0x80 - b'(') | bytes.simd_ge(PART_END)) & (bytes - b'A').simd_ge(capitals),
    }
}

/// The bytes that start no accent to compose, and no letter beyond ASCII that has a lower case.
#[inline(always)]
fn is_settled<S: Simd>(bytes: u8x32<S>) -> mask8x32<S> {
    let is_no_lead = (bytes - 0xC0).simd_ge(PART_END - 0xC0);
    is_no_lead | (bytes - SETTLED_LEADS.start).simd_lt(SETTLED_LEADS.end - SETTLED_LEADS.start)
}
