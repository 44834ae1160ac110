//! Exact decimal numbers. `number` reads them as people write them.

use std::cmp::Ordering;
use std::fmt;

pub(super) const MAX_PLACES: u32 = 38;
/// In a packed number's first byte, beside its decimals: that its units take 16 bytes and not 4, and overflow.
const WIDE: u8 = 0x40;
const OVERFLOWED: u8 = 0x80;
/// In place of its decimals.
const NO_NUMBER: u8 = 0x3F;

/// `units / 10^places`. Overflow is remembered, so that a long sum is checked once, at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// Aligned as an `i128` is, it would take a third more room.
#[repr(Rust, packed(8))]
pub struct Decimal {
    units: i128,
    places: u32,
    overflowed: bool,
    is_none: bool,
}

impl Decimal {
    /// No number, such as the least of none. It is printed as nothing.
    pub const NONE: Self = Self { units: 0, places: 0, overflowed: false, is_none: true };

    fn checked(units: Option<i128>, places: u32) -> Self {
        Self { units: units.unwrap_or(0), places, overflowed: units.is_none(), is_none: false }
    }

    pub(super) fn new(units: i128, places: u32) -> Self {
        Self::checked(Some(units), places)
    }

    /// Reads the first `length` bytes of `word`, from its low end, if they are digits with at most one point. It has
    /// no loop whose end could be mispredicted, and leaves anything else to `number`.
    #[inline(always)]
    pub fn parse_word(word: u64, length: usize) -> Option<Self> {
        const EACH_BYTE: u64 = u64::MAX / 0xFF;
        let digits = (word ^ (EACH_BYTE * 0x30)).checked_shl(8 * 8_usize.checked_sub(length)? as u32)?;
        // The low bit of each byte that is not a digit.
        let point = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) >> 7 & EACH_BYTE;
        let places = point.leading_zeros() / 8 % 8;
        let is_point =
            digits & point.wrapping_mul(0xFF) == point.wrapping_mul(0x1E) && point & point.wrapping_sub(1) == 0;
        if !is_point || point >> 56 != 0 {
            return None;
        }
        let whole = digits & point.saturating_sub(1);
        let digits = (digits ^ whole ^ (point * 0x1E)) | whole << 8;
        let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
        Some(Self::checked(Some(((fours & 0xFFFF) * 10_000 + (fours >> 32)).into()), places))
    }

    /// Up to 18 digits with at most one point: nearly every number in a log.
    #[inline]
    pub fn parse_plain(text: &[u8]) -> Option<Self> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        if digits.len() > 18 || !digits.last()?.is_ascii_digit() {
            return None;
        }
        let (mut units, mut places) = (0_i64, 0);
        for (index, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => units = units * 10 + i64::from(byte - b'0'),
                b'.' if places == 0 => places = digits.len() - index - 1,
                _ => return None,
            }
        }
        let signed = if digits.len() < text.len() { -units } else { units };
        Some(Self::checked(Some(signed.into()), places as u32))
    }

    #[inline]
    pub fn places(self) -> u32 {
        self.places
    }

    pub fn overflowed(self) -> bool {
        self.overflowed
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.is_none
    }

    /// The same value with at least `places` decimals.
    #[inline]
    pub fn widened(self, places: u32) -> Self {
        if places <= self.places || self.overflowed || self.is_none {
            return self;
        }
        let factor = 10_i128.checked_pow(places - self.places);
        Self::checked(factor.and_then(|factor| self.units.checked_mul(factor)), places)
    }

    /// The same value without the zeros at the end of its decimals.
    pub fn trimmed(mut self) -> Self {
        while self.places > 0 && self.units % 10 == 0 {
            (self.units, self.places) = (self.units / 10, self.places - 1);
        }
        self
    }

    /// The digits without the decimal point, unless they have overflowed.
    #[inline]
    pub fn units(self) -> Option<i128> {
        (!self.overflowed).then_some(self.units)
    }

    pub fn times(self, count: u64) -> Self {
        let units = self.units.checked_mul(count.into());
        Self::checked(units.filter(|_| !self.overflowed), self.places)
    }

    /// The quotient to `more_places` more decimals, or as many as fit, with a half rounded away from zero.
    pub fn divided(self, count: i128, more_places: u32) -> Self {
        let mut widths = (self.places..=MAX_PLACES.min(self.places + more_places)).rev().map(|it| self.widened(it));
        let Some(Self { units, places, .. }) = widths.find(|wide| !wide.overflowed && count > 0) else {
            return Self::NONE;
        };
        let rounding = if (units % count).abs() * 2 >= count { units.signum() } else { 0 };
        Self::new(units / count + rounding, places).trimmed().widened(self.places)
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Ordering {
        const POWERS: [i64; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
        let scaled = |own: Self, other: Self| {
            Some(i128::from(i64::try_from(own.units()?).ok()?) * i128::from(*POWERS.get(other.places as usize)?))
        };
        scaled(self, other).zip(scaled(other, self)).map_or_else(|| self.compare_wide(other), |(a, b)| a.cmp(&b))
    }

    fn compare_wide(self, other: Self) -> Ordering {
        let (a, b) = (self.widened(other.places), other.widened(self.places));
        if a.overflowed || b.overflowed {
            self.to_f64().total_cmp(&other.to_f64())
        } else {
            { a.units }.cmp(&{ b.units })
        }
    }

    /// Appends bytes for [`Self::unpack`].
    #[inline(always)]
    pub fn pack(self, out: &mut Vec<u8>) {
        let first = self.places as u8 | (u8::from(self.overflowed) * OVERFLOWED) | (u8::from(self.is_none) * NO_NUMBER);
        match i32::try_from(self.units).map(i32::to_le_bytes) {
            Ok([a, b, c, d]) => out.extend_from_slice(&[first, a, b, c, d]),
            Err(_) => out.extend([first | WIDE].into_iter().chain(self.units.to_le_bytes())),
        }
    }

    /// Takes a number off the front of `bytes`.
    #[inline(always)]
    pub fn unpack(bytes: &mut &[u8]) -> Self {
        let first = bytes[0];
        let (units, rest) = match first & WIDE {
            0 => bytes[1..].split_first_chunk().map(|(units, rest)| (i32::from_le_bytes(*units).into(), rest)),
            _ => bytes[1..].split_first_chunk().map(|(units, rest)| (i128::from_le_bytes(*units), rest)),
        }
        .expect("it was packed whole");
        *bytes = rest;
        let (places, overflowed) = ((first & NO_NUMBER).into(), first & OVERFLOWED != 0);
        if first == NO_NUMBER { Self::NONE } else { Self { units, places, overflowed, is_none: false } }
    }

    /// Appends the number as it is printed.
    #[inline]
    pub fn append_to(self, out: &mut Vec<u8>) {
        if self.is_none {
            return;
        }
        let (places, size, mut buffer) = (self.places as usize, self.units.unsigned_abs(), itoa::Buffer::new());
        let digits = match u64::try_from(size) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(size),
        };
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(places));
        out.extend((self.units < 0).then_some(b'-'));
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if places > 0 {
            out.push(b'.');
            out.resize(out.len() + places - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }

    pub fn to_f64(self) -> f64 {
        self.units as f64 / 10_f64.powi(self.places as i32)
    }
}

impl From<u128> for Decimal {
    fn from(count: u128) -> Self {
        Self::checked(count.try_into().ok(), 0)
    }
}

impl std::ops::AddAssign for Decimal {
    #[inline(always)]
    fn add_assign(&mut self, mut other: Self) {
        if self.places != other.places {
            (*self, other) = (self.widened(other.places), other.widened(self.places));
        }
        let (units, wrapped) = self.units.overflowing_add(other.units);
        (self.units, self.overflowed) = (units, self.overflowed | other.overflowed | wrapped);
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.append_to(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_reads_as_its_text_does() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let bytes: [u8; 8] = std::array::from_fn(|_| b"00123456789..,-/:\xff"[random.usize(..18)]);
            let length = random.usize(..=8);
            if let Some(number) = Decimal::parse_word(u64::from_le_bytes(bytes), length) {
                assert_eq!(Some(number), Decimal::parse_plain(&bytes[..length]), "{}", bytes.escape_ascii());
                read += 1;
            }
        }
        assert!(read > 5000);
    }

    #[test]
    fn overflow_is_never_forgotten() {
        let mut sum = Decimal::from(u128::MAX / 4).times(3);
        sum += Decimal::from(1);
        assert!(sum.overflowed());
    }
}
