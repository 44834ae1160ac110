//! Ruling out near misses for many keys at once.
//!
//! Two different keys can be near misses only if they are written to different patterns: one in capitals and one
//! not, one padded and one not. So a key that fits the pattern of all the other side's keys cannot be a near miss.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};
use hashbrown::HashSet;
use itertools::Itertools;

use super::spelling::loosened;
use crate::engine::keys::{Keys, Match, PART_END, SLOT_BYTES, Slot, key, unmatched};
use crate::value::SETTLED_LEADS;

const BLOCK: usize = 64;
const SLOTS: usize = BLOCK / SLOT_BYTES;
/// The first bit of each slot in a block.
const SLOT_STARTS: u64 = 0x0001_0001_0001_0001;
/// Keys that share no pattern usually show it within this many.
const FIRST_TRIED: usize = 256;
const ALL: u64 = u64::MAX;

/// A bit for each byte of a block, in each class.
#[derive(Clone, Copy, Default)]
struct ByteClasses {
    upper: u64,
    lower: u64,
    digit: u64,
    /// The first zero of `007` or `U029`.
    padding: u64,
    /// Bytes of a key, and not after its end.
    filled: u64,
    /// What may stand between the thousands of a number.
    marks: u64,
    /// Whatever else loose matching may remove or change.
    odd: u64,
}

impl ByteClasses {
    /// `starts` are the bytes at which a key is known to start.
    #[inline(always)]
    fn of<S: Simd>(simd: S, block: u8x64<S>, starts: u64) -> Self {
        let within = |first: u8, count: u8| (block - first).simd_lt(u8x64::splat(simd, count)).to_bitmask();
        let equal = |byte: u8| block.simd_eq(u8x64::splat(simd, byte)).to_bitmask();
        let (upper, lower, digit, ends) = (within(b'A', 26), within(b'a', 26), within(b'0', 10), within(PART_END, 2));
        let padding = padding(equal(b'0'), digit, starts);
        let mut classes = Self { upper, lower, digit, padding, filled: !ends, marks: 0, odd: 0 };
        let others = !(upper | lower | digit | ends);
        if others != 0 {
            let (quotes, points) = (equal(b'\'') | equal(b'"') | equal(b'`'), equal(b'.'));
            let is_last = ends >> 1 | starts.rotate_right(1);
            let settled =
                within(b' ', 0x7F - b' ') | within(0x80, 0x40) | within(SETTLED_LEADS.start, SETTLED_LEADS.len() as u8);
            classes.marks = points | equal(b',') | equal(b' ') | equal(b'+');
            classes.odd = others & !settled | quotes | points & is_last;
        }
        classes
    }

    #[inline(always)]
    fn within(self, bytes: u64) -> Self {
        let [upper, lower, digit, padding, filled, marks, odd] =
            [self.upper, self.lower, self.digit, self.padding, self.filled, self.marks, self.odd]
                .map(|bits| bits & bytes);
        Self { upper, lower, digit, padding, filled, marks, odd }
    }
}

#[inline(always)]
fn padding(zeros: u64, digits: u64, starts: u64) -> u64 {
    zeros & (!(digits << 1) | starts) & (digits & !starts) >> 1
}

/// Whether a block has only small letters and digits, and no padding. It is far quicker than [`ByteClasses::of`].
#[inline(always)]
fn is_plain<S: Simd>(block: u8x64<S>, starts: u64) -> bool {
    let digits = (block - b'0').simd_lt(10);
    (digits | (block - b'a').simd_lt(26) | block.simd_ge(PART_END)).all_true()
        && padding(block.simd_eq(b'0').to_bitmask(), digits.to_bitmask(), starts) == 0
}

/// How a set of keys is written. The default is that of keys which loose matching leaves as they are.
#[derive(Clone, Copy, Default)]
pub struct KeyPattern {
    has_upper: bool,
    has_lower: bool,
    has_padding: bool,
    /// No key is a number, so a point or a comma in one is no thousands mark.
    has_no_number: bool,
    /// Where every key has its capitals, its digits and its end, if those are the same for all and all are short.
    upper: Option<u64>,
    digit: Option<u64>,
    filled: Option<u64>,
    /// Where every key has its capitals, if all are long and have them at the same positions of their first block.
    long_upper: Option<u64>,
    /// The length of every key, if they have one.
    length: Option<usize>,
}

impl KeyPattern {
    /// The pattern that all of `keys` fit, if it shows that no two of them are near misses of each other.
    pub fn shared_by(keys: &Keys) -> Option<Self> {
        if !keys.has_long() && Self::default().fits_all(keys) {
            return Some(Self::default());
        }
        if keys.len() > FIRST_TRIED {
            let mut first = Keys::default();
            (0..FIRST_TRIED).for_each(|index| first.push_from(keys, index));
            Self::shared_by(&first)?;
        }
        let mut long_uppers = HashSet::new();
        let (mut any, mut differing, mut first) = (ByteClasses::default(), ByteClasses::default(), None);
        let mut add = |classes: ByteClasses, is_long: bool| {
            (any.upper, any.lower) = (any.upper | classes.upper, any.lower | classes.lower);
            (any.padding, any.marks) = (any.padding | classes.padding, any.marks | classes.marks);
            let in_each_slot = |bits: u64| (bits & 0xFFFF) * SLOT_STARTS;
            let [upper, digit, filled] =
                *first.get_or_insert([classes.upper, classes.digit, classes.filled].map(in_each_slot));
            let differs = |own: u64, common: u64| if is_long { ALL } else { own ^ common };
            differing.upper |= differs(classes.upper, upper);
            differing.digit |= differs(classes.digit, digit);
            differing.filled |= differs(classes.filled, filled);
        };
        dispatch!(Level::new(), simd => {
            for_each_block(simd, keys, #[inline(always)] |_, block| {
                add(ByteClasses::of(simd, block, SLOT_STARTS), false)
            });
            for row in (0..keys.len()).filter(|row| keys.has_long() && keys.slots[*row].is_long()) {
                let classes = long_classes(simd, keys, row);
                long_uppers.extend((long_uppers.len() < 2).then_some(classes.upper));
                add(classes, true);
            }
        });
        let [upper, digit, filled] = first.unwrap_or_default();
        let is_number = |part: &[u8]| {
            part.first().is_none_or(|first| !first.is_ascii_alphabetic())
                && loosened(part).iter().all(u8::is_ascii_digit)
        };
        let length = keys.iter().next().map(<[u8]>::len);
        let pattern = Self {
            has_upper: any.upper != 0,
            has_lower: any.lower != 0,
            has_padding: any.padding != 0,
            has_no_number: any.marks != 0 && !keys.iter().flat_map(key::parts).any(is_number),
            upper: (differing.upper == 0).then_some(upper),
            digit: (differing.digit == 0).then_some(digit),
            filled: (differing.filled == 0).then_some(filled),
            long_upper: long_uppers
                .into_iter()
                .exactly_one()
                .ok()
                .filter(|upper| *upper != ALL && keys.slots.iter().all(|slot| slot.is_long())),
            length: length.filter(|length| any.padding != 0 && keys.iter().all(|key| key.len() == *length)),
        };
        pattern.fits_all(keys).then_some(pattern)
    }

    fn fits_all(&self, keys: &Keys) -> bool {
        let mut outliers = Vec::new();
        self.find_outliers(keys, &[], &mut outliers);
        outliers.is_empty()
    }

    /// Replaces `rows` with the ascending indexes of the `keys` that are not among `matches` and may break the pattern.
    pub fn find_outliers(&self, keys: &Keys, matches: &[Match], rows: &mut Vec<u32>) {
        rows.clear();
        let are_plain = !self.has_upper && !self.has_padding;
        dispatch!(Level::new(), simd => {
            for_each_block(simd, keys, #[inline(always)] |start, block| {
                let outlying = if are_plain && is_plain(block, SLOT_STARTS) {
                    0
                } else {
                    self.violations(ByteClasses::of(simd, block, SLOT_STARTS))
                };
                if outlying != 0 {
                    let slots = (0..SLOTS.min(keys.len() - start))
                        .filter(|slot| outlying >> (slot * SLOT_BYTES) & 0xFFFF != 0);
                    rows.extend(slots.map(|slot| (start + slot) as u32));
                }
            });
            let mut matched = matches.iter().map(|found| found.row).peekable();
            rows.retain(|row| {
                while matched.next_if(|other| other < row).is_some() {}
                matched.peek() != Some(row) && !keys.slots[*row as usize].is_long()
            });
            if keys.has_long() && !(are_plain && self.fits_text(simd, keys.long_bytes())) {
                // A long key's blocks are ORed together, so the positions of its digits and its end are lost.
                let anywhere = Self { upper: self.long_upper, digit: None, filled: None, has_padding: false, ..*self };
                let unmatched_rows = unmatched(keys.len(), matches).into_iter().map(|row| row as usize);
                for row in unmatched_rows.filter(|row| keys.slots[*row].is_long()) {
                    let classes = long_classes(simd, keys, row);
                    let padding = if self.has_padding {
                        (Some(keys.get(row).len()) != self.length).into()
                    } else {
                        classes.padding
                    };
                    rows.extend((anywhere.violations(ByteClasses { padding, ..classes }) != 0).then_some(row as u32));
                }
                rows.sort_unstable();
            }
        });
    }

    /// Whether all the keys in `text` fit the pattern, which must not depend on where a key starts.
    #[inline(always)]
    fn fits_text<S: Simd>(&self, simd: S, text: &[u8]) -> bool {
        let mut violations = 0;
        for start in (0..text.len()).step_by(BLOCK - 2) {
            let block = block_at(simd, text, start);
            if !is_plain(block, 0) {
                let classes = ByteClasses::of(simd, block, 0);
                violations |=
                    self.violations(ByteClasses { padding: classes.padding & !u64::from(start > 0), ..classes });
            }
        }
        violations == 0
    }

    /// A mask of the bytes that break the pattern.
    #[inline(always)]
    fn violations(&self, classes: ByteClasses) -> u64 {
        let case = match (self.has_upper, self.has_lower) {
            (false, _) => classes.upper,
            (true, false) => classes.lower,
            (true, true) => self.upper.map_or(ALL, |common| classes.upper ^ common),
        };
        let width =
            self.digit.map(|common| classes.digit ^ common).or(self.filled.map(|common| classes.filled ^ common));
        let padding = if self.has_padding { width.unwrap_or(ALL) } else { classes.padding };
        case | padding | classes.odd | if self.has_no_number { 0 } else { classes.marks }
    }
}

/// Visits the short keys a block at a time, with the first one's index. A long key's slot is made empty.
#[inline(always)]
fn for_each_block<S: Simd>(simd: S, keys: &Keys, mut visit: impl FnMut(usize, u8x64<S>)) {
    let (whole, rest) = keys.slots.as_chunks::<SLOTS>();
    let last = rest.last().map(|last| std::array::from_fn(|slot| *rest.get(slot).unwrap_or(last)));
    let has_long = keys.has_long();
    for index in 0..keys.len().div_ceil(SLOTS) {
        let [a, b, c, d]: &[Slot; SLOTS] = whole.get(index).or(last.as_ref()).expect("a block is whole or the last");
        if has_long && a.is_long() && b.is_long() && c.is_long() && d.is_long() {
            continue;
        }
        let block = load(simd, a, has_long)
            .combine(load(simd, b, has_long))
            .combine(load(simd, c, has_long).combine(load(simd, d, has_long)));
        visit(index * SLOTS, block);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, slot: &Slot, may_be_long: bool) -> u8x16<S> {
    u8x16::from_slice(simd, if may_be_long && slot.is_long() { &[PART_END; SLOT_BYTES] } else { &slot.0 })
}

/// The classes that a long key has anywhere. Its blocks overlap, so that each byte is seen with both of its neighbours.
/// A capital after the first block counts as a capital at every position.
#[inline(always)]
fn long_classes<S: Simd>(simd: S, keys: &Keys, row: usize) -> ByteClasses {
    let (bytes, length, mut any) = (keys.long_onwards(row), keys.get(row).len(), ByteClasses::default());
    for start in (0..length).step_by(BLOCK - 2) {
        let own =
            ByteClasses::of(simd, block_at(simd, bytes, start), 0).within(ALL >> BLOCK.saturating_sub(length - start));
        (any.upper, any.lower, any.marks) = (
            any.upper | if start > 0 && own.upper != 0 { ALL } else { own.upper },
            any.lower | own.lower,
            any.marks | own.marks,
        );
        (any.padding, any.odd) = (any.padding | own.padding & !u64::from(start > 0), any.odd | own.odd);
    }
    any
}

/// The bytes from `start` on, and as many [`PART_END`] as fill the block.
#[inline(always)]
fn block_at<S: Simd>(simd: S, bytes: &[u8], start: usize) -> u8x64<S> {
    if let Some(block) = bytes[start..].first_chunk::<BLOCK>() {
        return u8x64::from_slice(simd, block);
    }
    let mut padded = [PART_END; BLOCK];
    padded[..bytes.len() - start].copy_from_slice(&bytes[start..]);
    u8x64::from_slice(simd, &padded)
}
