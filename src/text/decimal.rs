//! Exact decimal numbers, read as people write them.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_PLACES: u32 = 38;

/// Which sign a file puts before decimals. It matters only for values like `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    Point,
    Comma,
    /// `1.234` has decimals, and `1,234` is refused as ambiguous.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotANumber {
    Malformed,
    Ambiguous,
}

/// `units / 10^places`. Overflow is remembered, so that a long sum is checked once, at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decimal {
    units: i128,
    places: u32,
    overflowed: bool,
}

impl Decimal {
    fn checked(units: Option<i128>, places: u32) -> Self {
        Self { units: units.unwrap_or(0), places, overflowed: units.is_none() }
    }

    #[inline]
    pub fn parse(text: &[u8], mark: DecimalMark) -> Result<Self, NotANumber> {
        match Self::parse_plain(text) {
            Some(plain) if plain.places != 3 || mark != DecimalMark::Comma => Ok(plain),
            _ => Self::parse_styled(text, mark),
        }
    }

    /// Reads the first `length` bytes of `word`, from its low end, if they are digits with at most one point. It has
    /// no loop whose end could be mispredicted, and leaves anything else to [`Self::parse`].
    #[inline(always)]
    pub fn parse_word(word: u64, length: usize, mark: DecimalMark) -> Option<Self> {
        const EACH_BYTE: u64 = u64::MAX / 0xFF;
        let digits = (word ^ (EACH_BYTE * 0x30)).checked_shl(8 * 8_usize.checked_sub(length)? as u32)?;
        // The low bit of each byte that is no digit.
        let point = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) >> 7 & EACH_BYTE;
        let places = point.leading_zeros() / 8 % 8;
        let is_point =
            digits & point.wrapping_mul(0xFF) == point.wrapping_mul(0x1E) && point & point.wrapping_sub(1) == 0;
        if !is_point || point >> 56 != 0 || (places == 3 && mark == DecimalMark::Comma) {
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
    fn parse_plain(text: &[u8]) -> Option<Self> {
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

    /// Signs, accountants' brackets, thousands marks, decimal commas and exponents.
    fn parse_styled(text: &[u8], mark: DecimalMark) -> Result<Self, NotANumber> {
        use NotANumber::Malformed;
        let text = str::from_utf8(text).or(Err(Malformed))?;
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negated = bracketed.or_else(|| text.strip_prefix(['-', '−'])).or_else(|| text.strip_suffix('-'));
        let body = negated.or_else(|| text.strip_prefix('+')).unwrap_or(text);
        if !body.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            return Err(Malformed);
        }
        let (body, exponent) = match body.split_once(['e', 'E']) {
            Some((body, exponent)) => (body, exponent.parse::<i8>().or(Err(Malformed))?),
            None => (body, 0),
        };
        let (whole, fraction) = split_at_mark(body, mark)?;
        let mut digits = ungrouped(whole).ok_or(Malformed)?;
        digits.push_str(fraction);
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Malformed);
        }
        let places = fraction.len() as i64 - i64::from(exponent);
        digits.extend((places..0).map(|_| '0'));
        let units: i128 = digits.parse().or(Err(Malformed))?;
        let places = u32::try_from(places.max(0)).ok().filter(|places| *places <= MAX_PLACES);
        let signed = if negated.is_some() { -units } else { units };
        Ok(Self::checked(Some(signed), places.ok_or(Malformed)?))
    }

    /// The mark that `text` proves its file to use, if it proves one.
    pub fn mark_shown_by(text: &[u8]) -> Option<DecimalMark> {
        text.last().filter(|last| matches!(last, b'0'..=b'9' | b')' | b'-'))?;
        let last = text.iter().rfind(|byte| matches!(byte, b'.' | b','))?;
        let value = Self::parse(text, DecimalMark::Point).ok()?;
        let means_the_same = Self::parse(text, DecimalMark::Comma) == Ok(value);
        let is_point = (*last == b'.') == (value.places > 0);
        means_the_same.then_some(if is_point { DecimalMark::Point } else { DecimalMark::Comma })
    }

    #[inline]
    pub fn places(self) -> u32 {
        self.places
    }

    pub fn overflowed(self) -> bool {
        self.overflowed
    }

    /// The same value with at least `places` decimals.
    #[inline]
    pub fn widened(self, places: u32) -> Self {
        if places <= self.places || self.overflowed {
            return self;
        }
        let factor = 10_i128.checked_pow(places - self.places);
        Self::checked(factor.and_then(|factor| self.units.checked_mul(factor)), places)
    }

    pub fn times(self, count: u64) -> Self {
        let units = self.units.checked_mul(count.into());
        Self::checked(units.filter(|_| !self.overflowed), self.places)
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        let (a, b) = (self.widened(other.places), other.widened(self.places));
        if a.overflowed || b.overflowed { self.to_f64().total_cmp(&other.to_f64()) } else { a.units.cmp(&b.units) }
    }

    pub fn to_f64(self) -> f64 {
        self.units as f64 / 10_f64.powi(self.places as i32)
    }
}

/// The digits before and after the decimal mark.
fn split_at_mark(body: &str, mark: DecimalMark) -> Result<(&str, &str), NotANumber> {
    let Some(at) = body.rfind(['.', ',']) else { return Ok((body, "")) };
    let (whole, fraction, sign) = (&body[..at], &body[at + 1..], char::from(body.as_bytes()[at]));
    let could_be_thousands = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    let is_decimal = match (could_be_thousands, mark) {
        _ if whole.contains(sign) => false,
        (false, _) => true,
        (true, DecimalMark::Comma) => sign == ',',
        (true, DecimalMark::Unknown) if sign == ',' => return Err(NotANumber::Ambiguous),
        (true, _) => sign == '.',
    };
    Ok(if is_decimal { (whole, fraction) } else { (body, "") })
}

/// `whole` without its thousands marks, if they stand where thousands marks do.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(sign) = whole.chars().find(|c| ",.' ’\u{a0}\u{202f}".contains(*c)) else {
        return Some(whole.to_owned());
    };
    let groups: Vec<&str> = whole.split(sign).collect();
    let (first, rest) = groups.split_first()?;
    (matches!(first.len(), 1..=3) && rest.iter().all(|group| group.len() == 3)).then(|| groups.concat())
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
        let places = self.places as usize;
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.units.unsigned_abs());
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        let sign = if self.units < 0 { "-" } else { "" };
        [sign, if whole.is_empty() { "0" } else { whole }].iter().try_for_each(|part| f.write_str(part))?;
        if places > 0 { write!(f, ".{fraction:0>places$}") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point, Unknown};
    use super::*;

    fn read(text: &str, mark: DecimalMark) -> Result<String, NotANumber> {
        Decimal::parse(text.as_bytes(), mark).map(|number| number.to_string())
    }

    #[test]
    fn numbers_read_as_people_write_them() {
        for (text, mark, value) in [
            ("040.33", Unknown, "40.33"),
            ("-.5", Unknown, "-0.5"),
            ("+7", Unknown, "7"),
            ("3,50", Unknown, "3.50"),
            ("0,125", Unknown, "0.125"),
            ("1,234", Point, "1234"),
            ("1,234", Comma, "1.234"),
            ("1.234", Comma, "1234"),
            ("1.234", Unknown, "1.234"),
            ("1.234,5", Unknown, "1234.5"),
            ("1,234,567", Unknown, "1234567"),
            ("1 234,50", Unknown, "1234.50"),
            ("(12.00)", Unknown, "-12.00"),
            ("3.25-", Unknown, "-3.25"),
            ("1.5E+3", Unknown, "1500"),
            ("25e-3", Unknown, "0.025"),
            ("12345678901234567890.12", Unknown, "12345678901234567890.12"),
        ] {
            assert_eq!(read(text, mark).as_deref(), Ok(value), "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_refused() {
        assert_eq!(read("1,234", Unknown), Err(NotANumber::Ambiguous));
        for text in ["", "-", ".", "1.2.3", "12 34", "2024-01-05", "1e", "--1", "1.-2", "0x10", "inf"] {
            assert_eq!(read(text, Unknown), Err(NotANumber::Malformed), "{text}");
        }
    }

    #[test]
    fn a_word_reads_as_its_text_does() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let bytes: [u8; 8] = std::array::from_fn(|_| b"00123456789..,-/:\xff"[random.usize(..18)]);
            let (length, mark) = (random.usize(..=8), [Point, Comma][random.usize(..2)]);
            if let Some(number) = Decimal::parse_word(u64::from_le_bytes(bytes), length, mark) {
                assert_eq!(Ok(number), Decimal::parse(&bytes[..length], mark), "{}", bytes.escape_ascii());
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
