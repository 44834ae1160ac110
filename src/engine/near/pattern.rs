//! Ruling out near misses for many keys at once.
//!
//! Two different keys can be near misses only if they are written to different patterns: one in capitals and one
//! not, one padded and one not. So a key that fits the pattern of all the other side's keys cannot be a near miss.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::spelling::loosened;
use crate::engine::keys::{Keys, Match, PART_END, key, unmatched};
use crate::value::SETTLED_LEADS;

const BLOCK: usize = 64;
/// Keys that share no pattern usually show it within this many.
const FIRST_TRIED: usize = 256;
const ALL: u64 = u64::MAX;

/// How the slots of a list of keys lie in a block.
#[derive(Clone, Copy)]
struct Lanes {
    bytes: usize,
    count: usize,
    /// The first bit of each.
    starts: u64,
}

impl Lanes {
    /// `None` if a slot is longer than a block.
    fn of(keys: &Keys) -> Option<Self> {
        let bytes = keys.slots().1;
        let starts = (0..BLOCK).step_by(bytes).map(|start| 1 << start).sum();
        (bytes <= BLOCK).then_some(Self { bytes, count: BLOCK / bytes, starts })
    }

    /// The bits of the first `count` lanes.
    fn first(self, count: usize) -> u64 {
        ALL >> (BLOCK - self.bytes * count)
    }

    /// One key's mask in every lane, if it fits.
    fn spread(self, bits: u64) -> Option<u64> {
        (bits <= self.first(1)).then(|| bits.wrapping_mul(self.starts))
    }

    /// Visits each block, with the index of its first key and the bits of the lanes that hold keys.
    #[inline(always)]
    fn for_each_block<S: Simd>(self, simd: S, keys: &Keys, mut visit: impl FnMut(usize, u8x64<S>, u64)) {
        let (slots, mut first) = (keys.slots().0, 0);
        while first < keys.len() {
            visit(first, block_at(simd, slots, first * self.bytes), self.first(self.count.min(keys.len() - first)));
            first += self.count;
        }
    }
}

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
    /// Bytes of a key's first part.
    first_part: u64,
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
        // Adding a key's first bit carries through its first part, and stops short of the next key.
        let runs = !ends & !starts.rotate_right(1);
        let first_part = (runs.wrapping_add(starts) ^ runs) & !ends;
        let mut classes = Self { upper, lower, digit, padding, filled: !ends, first_part, marks: 0, odd: 0 };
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
    /// Where every key has its capitals, its digits and its end, if those are the same for all.
    upper: Option<u64>,
    digit: Option<u64>,
    filled: Option<u64>,
    /// Likewise for the end of the first part, if no key has padding after that.
    first_part: Option<u64>,
    /// The length of every key, if they have one.
    length: Option<usize>,
}

impl KeyPattern {
    /// The pattern that all of `keys` fit, if it shows that no two of them are near misses of each other.
    pub fn shared_by(keys: &Keys) -> Option<Self> {
        let first =
            if keys.len() > FIRST_TRIED { Self::shared_by(&keys.picked(0..FIRST_TRIED))? } else { Self::default() };
        // That no key is a number must be seen of all of them.
        if !first.has_no_number && first.fits_all(keys) {
            return Some(first);
        }
        let (mut any, mut differing, mut first) = (ByteClasses::default(), [0; 4], None);
        // `bytes` are those that hold keys, and `spread` puts the first key's mask in the place of each.
        let mut add = |classes: ByteClasses, bytes: u64, spread: &dyn Fn(u64) -> u64| {
            (any.upper, any.lower) = (any.upper | classes.upper & bytes, any.lower | classes.lower & bytes);
            (any.padding, any.marks) = (any.padding | classes.padding & bytes, any.marks | classes.marks & bytes);
            let own = [classes.upper, classes.digit, classes.filled, classes.first_part];
            let common = *first.get_or_insert_with(|| own.map(spread));
            (0..own.len()).for_each(|class| differing[class] |= (own[class] ^ common[class]) & bytes);
            differing[3] |= classes.padding & !classes.first_part & bytes;
        };
        let lanes = Lanes::of(keys).filter(|_| !keys.has_long());
        dispatch!(Level::new(), simd => match lanes {
            Some(lanes) => lanes.for_each_block(simd, keys, #[inline(always)] |_, block, bytes| {
                let spread = |bits: u64| (bits & lanes.first(1)).wrapping_mul(lanes.starts);
                add(ByteClasses::of(simd, block, lanes.starts), bytes, &spread)
            }),
            None => {
                for row in 0..keys.len() {
                    add(classes_anywhere(simd, keys, row), ALL, &|bits| bits);
                }
            }
        });
        let [upper, digit, filled, first_part] = std::array::from_fn(|class| {
            let bits = first.filter(|_| differing[class] == 0)?[class];
            lanes.map_or((class == 0 && bits != ALL).then_some(bits), |lanes| Some(bits & lanes.first(1)))
        });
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
            upper,
            digit,
            filled,
            first_part,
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
        if matches.len() * 2 > keys.len() {
            let others = unmatched(keys.len(), matches);
            self.find_outliers(&keys.picked(others.iter().map(|row| *row as usize)), &[], rows);
            return rows.iter_mut().for_each(|row| *row = others[*row as usize]);
        }
        rows.clear();
        let lanes = Lanes::of(keys);
        dispatch!(Level::new(), simd => {
            if let Some(lanes) = lanes {
                self.find_outliers_in_lanes(simd, keys, lanes, rows);
                let mut matched = matches.iter().map(|found| found.row).peekable();
                rows.retain(|row| {
                    while matched.next_if(|other| other < row).is_some() {}
                    matched.peek() != Some(row) && !keys.is_long(*row as usize)
                });
            }
            if lanes.is_none() || keys.has_long() {
                let anywhere = Self { has_padding: false, ..*self };
                let unmatched_rows = unmatched(keys.len(), matches).into_iter().map(|row| row as usize);
                for row in unmatched_rows.filter(|row| lanes.is_none() || keys.is_long(*row)) {
                    let classes = classes_anywhere(simd, keys, row);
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

    #[inline(always)]
    fn find_outliers_in_lanes<S: Simd>(&self, simd: S, keys: &Keys, lanes: Lanes, rows: &mut Vec<u32>) {
        let [upper, digit, filled, first_part] =
            [self.upper, self.digit, self.filled, self.first_part].map(|bits| lanes.spread(bits?));
        let spread = Self { upper, digit, filled, first_part, ..*self };
        let are_plain = !self.has_upper && !self.has_padding;
        lanes.for_each_block(
            simd,
            keys,
            #[inline(always)]
            |first, block, bytes| {
                if are_plain && is_plain(block, lanes.starts) {
                    return;
                }
                let outlying = spread.violations(ByteClasses::of(simd, block, lanes.starts)) & bytes;
                if outlying != 0 {
                    let broken = (0..lanes.count).filter(|lane| outlying >> (lane * lanes.bytes) & lanes.first(1) != 0);
                    rows.extend(broken.map(|lane| (first + lane) as u32));
                }
            },
        );
    }

    /// A mask of the bytes that break the pattern.
    #[inline(always)]
    fn violations(&self, classes: ByteClasses) -> u64 {
        let case = match (self.has_upper, self.has_lower) {
            (false, _) => classes.upper,
            (true, false) => classes.lower,
            (true, true) => self.upper.map_or(ALL, |common| classes.upper ^ common),
        };
        let width = (self.digit.map(|common| classes.digit ^ common))
            .or(self.filled.map(|common| classes.filled ^ common))
            .or(self.first_part.map(|common| (classes.first_part ^ common) | classes.padding & !common));
        let padding = if self.has_padding { width.unwrap_or(ALL) } else { classes.padding };
        case | padding | classes.odd | if self.has_no_number { 0 } else { classes.marks }
    }
}

/// The classes that a key has anywhere. Its blocks overlap, so that each byte is seen with both of its neighbours.
/// A capital after the first block counts as a capital at every position.
#[inline(always)]
fn classes_anywhere<S: Simd>(simd: S, keys: &Keys, row: usize) -> ByteClasses {
    let ((bytes, length), mut any) = (keys.padded(row), ByteClasses::default());
    for start in (0..length).step_by(BLOCK - 2) {
        let next_key = 1_u64.unbounded_shl((length - start) as u32);
        let (own, within) = (ByteClasses::of(simd, block_at(simd, bytes, start), next_key), next_key.wrapping_sub(1));
        any.upper |= if start > 0 && own.upper & within != 0 { ALL } else { own.upper & within };
        any.lower |= own.lower & within;
        any.marks |= own.marks & within;
        any.padding |= own.padding & within & !u64::from(start > 0);
        any.odd |= own.odd & within;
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
