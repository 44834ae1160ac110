//! The fast path: one vector pass that lists the *marks*, which are the offsets where fields start.
//!
//! It only finds offsets. Wherever a line may not be plain it records an *odd* offset, and the general
//! reader takes that line.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::offsets::{list_block, room};
use crate::input::format::{Dialect, line_end};
use crate::job::{Quotes, Separator};

const BLOCK: usize = 64;
/// Readable bytes that must follow the text.
pub const PADDING: usize = 2 * BLOCK;

#[derive(Default)]
pub struct StructuralIndex {
    /// Where each field starts. A line's last mark is the next line's first.
    pub starts: Vec<u32>,
    pub start_count: usize,
    /// For each line, the index in `starts` of its last mark.
    line_ends: Vec<u32>,
    line_count: usize,
    /// The odd offsets, ascending: stray quotes, bytes that are not UTF-8, runs of blanks and the like.
    pub odd: Vec<u32>,
    /// The second of each two quotes that stand for one, ascending.
    pub doubled_quotes: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Delimiter {
    Byte(u8),
    /// The byte twice, as in `::`.
    Doubled(u8),
    Blanks,
    /// No separator that a vector can find: lines have one field, or go to the general reader.
    Never,
}

/// The last bit of the block before, for each mask that looks back.
#[derive(Default)]
struct Carry {
    separator_byte: u64,
    pair: u64,
    boundary: u64,
    closing: u64,
    /// All ones inside quotes.
    quoted: u64,
}

impl StructuralIndex {
    pub fn line_ends(&self) -> &[u32] {
        &self.line_ends[..self.line_count]
    }

    pub fn first_mark(&self, line: usize) -> u32 {
        line.checked_sub(1).map_or(0, |previous| self.line_ends[previous])
    }

    /// How many lines in a row from `from` on, up to `most`, have `width` fields and nothing odd.
    /// `passed` is a cursor into `odd`, which this advances to line `from`.
    #[inline]
    pub fn count_regular(&self, from: usize, most: usize, width: u32, passed: &mut usize) -> usize {
        let (first, ends) = (self.first_mark(from), &self.line_ends[from..self.line_count.min(from + most)]);
        let drift = |(index, last): (u32, &u32)| last ^ first.wrapping_add(index.wrapping_mul(width));
        let mut count = ends.len();
        // With no early exit, the usual case is checked in vectors.
        if (1..ends.len() as u32 + 1).zip(ends).map(drift).fold(0, |all, drift| all | drift) != 0 {
            count = (1..).zip(ends).take_while(|end| drift(*end) == 0).count();
        }
        *passed += self.odd[*passed..].iter().take_while(|odd| **odd < self.starts[first as usize]).count();
        let is_before = |last: &u32| self.odd.get(*passed).is_none_or(|odd| self.starts[*last as usize] <= *odd);
        if ends[..count].last().is_none_or(is_before) {
            count
        } else {
            ends.iter().take_while(|last| is_before(last)).count()
        }
    }

    /// Marks the whole lines in `text[start..end]`.
    pub fn find(&mut self, text: &[u8], start: usize, end: usize, dialect: &Dialect) {
        let delimiter = match (&dialect.separator, dialect.separator.bytes()) {
            (Separator::Blanks, _) => Delimiter::Blanks,
            (_, [byte]) => Delimiter::Byte(*byte),
            (_, [first, second]) if first == second => Delimiter::Doubled(*first),
            _ => Delimiter::Never,
        };
        let quotes = dialect.quotes == Quotes::Csv;
        self.odd.clear();
        self.doubled_quotes.clear();
        dispatch!(Level::new(), simd => match delimiter {
            // Constant arguments let the commonest case compile to a loop with no branch on them.
            Delimiter::Byte(byte) if quotes => self.find_with(simd, text, start, end, Delimiter::Byte(byte), true),
            _ => self.find_with(simd, text, start, end, delimiter, quotes),
        });
        self.find_bad_bytes(text, start, end);
    }

    #[inline(always)]
    fn find_with<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        start: usize,
        end: usize,
        delimiter: Delimiter,
        quotes: bool,
    ) {
        let mut carry = Carry { boundary: 1, ..Carry::default() };
        let (mut start_count, mut line_count) = (1, 0);
        // Locals stay in registers, where fields would be read again after each write.
        let (mut starts, mut line_ends) = (std::mem::take(&mut self.starts), std::mem::take(&mut self.line_ends));
        room(&mut starts, 0)[0] = start as u32;
        for at in (start..end).step_by(BLOCK) {
            let bytes: &[u8; BLOCK + 1] = text[at..].first_chunk().expect("the text is padded");
            let block = u8x64::from_slice(simd, &bytes[..BLOCK]);
            let within = u64::MAX >> BLOCK.saturating_sub(end - at);
            let feeds = equal(block, b'\n');
            let (mut ends, mut returns, mut quote_marks) = (feeds & within, 0, 0);
            if (block.simd_eq(b'\r') | block.simd_eq(b'"')).any_true() {
                returns = equal(block, b'\r');
                let feed_follows = feeds >> 1 | u64::from(bytes[BLOCK] == b'\n') << 63;
                ends |= returns & !feed_follows & within;
                quote_marks = if quotes { equal(block, b'"') & within } else { 0 };
            }

            let (mut separators, mut odd) = match delimiter {
                Delimiter::Byte(byte) => (equal(block, byte), 0),
                Delimiter::Never => (0, 0),
                Delimiter::Blanks => {
                    let blanks = equal(block, b' ') | equal(block, b'\t');
                    (blanks, (blanks | feeds | returns) & following(blanks, &mut carry.separator_byte))
                }
                Delimiter::Doubled(byte) => {
                    let singles = equal(block, byte);
                    let pairs = singles & following(singles, &mut carry.separator_byte);
                    (pairs, pairs & following(pairs, &mut carry.pair))
                }
            };
            let after_boundary = following(separators | ends, &mut carry.boundary);
            if quote_marks | carry.quoted | carry.closing != 0 {
                let (inside, unclosed) = quoted_stretches(quote_marks, ends, &mut carry.quoted);
                let after_closing = following(quote_marks & !inside, &mut carry.closing);
                let doubled = quote_marks & after_closing;
                let misplaced = (quote_marks & inside & !after_boundary
                    | after_closing & !(separators | feeds | returns))
                    & !doubled;
                if doubled != 0 {
                    self.doubled_quotes.extend(bits(doubled).map(|bit| (at + bit) as u32));
                }
                odd |= if matches!(delimiter, Delimiter::Doubled(_)) { quote_marks } else { unclosed | misplaced };
                separators &= !inside;
            }
            if odd & within != 0 {
                self.odd.extend(bits(odd & within).map(|bit| (at + bit) as u32));
            }

            let marks = separators & within | ends;
            let (line_ends, starts) = (room(&mut line_ends, line_count), room(&mut starts, start_count));
            list_block(simd, marks, ends, (at as u32 + 1, starts), (start_count as u32, line_ends));
            line_count += ends.count_ones() as usize;
            start_count += marks.count_ones() as usize;
        }
        (self.starts, self.start_count, self.line_ends, self.line_count) = (starts, start_count, line_ends, line_count);
    }

    fn find_bad_bytes(&mut self, text: &[u8], mut start: usize, end: usize) {
        if simdutf8::basic::from_utf8(&text[start..end]).is_ok() {
            return;
        }
        while let Err(error) = simdutf8::compat::from_utf8(&text[start..end]) {
            let bad = start + error.valid_up_to();
            self.odd.push(bad as u32);
            start = line_end(&text[..end], bad);
        }
        self.odd.sort_unstable();
    }
}

#[inline(always)]
fn equal<S: Simd>(block: u8x64<S>, byte: u8) -> u64 {
    block.simd_eq(u8x64::splat(block.simd, byte)).to_bitmask()
}

/// The bytes that come just after those in `mask`.
#[inline(always)]
fn following(mask: u64, carry: &mut u64) -> u64 {
    mask << 1 | std::mem::replace(carry, mask >> 63)
}

/// The bytes from each opening quote up to its closing one, and the line ends that cut such a stretch short.
#[inline(always)]
fn quoted_stretches(quotes: u64, ends: u64, carry: &mut u64) -> (u64, u64) {
    let mut inside = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ *carry;
    let mut unclosed = 0;
    while inside & ends != 0 {
        let first = (inside & ends).trailing_zeros();
        unclosed |= 1 << first;
        inside ^= u64::MAX << first;
    }
    *carry = (inside as i64 >> 63) as u64;
    (inside, unclosed)
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|rest| *rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}
