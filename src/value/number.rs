//! Numbers as people and programs write them: with signs, brackets, thousands marks, currencies and exponents.

use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};

use super::clue::{Clue, Unreadable};
use super::decimal::{Decimal, MAX_PLACES};

const THOUSANDS_MARKS: [char; 7] = [',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}'];

/// Which sign a column puts before decimals. It matters only for values like `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    Point,
    Comma,
    /// `1.234` has decimals, and `1,234` is ambiguous.
    #[default]
    LikelyPoint,
    /// Both are ambiguous.
    Unknown,
}

/// A number, and how it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number<'t> {
    pub value: Decimal,
    /// Its currency sign or `%`, if it has one.
    pub unit: &'t str,
    pub clue: Clue<DecimalMark>,
}

impl Decimal {
    /// Reads a number that has no unit.
    pub fn parse(text: &[u8], mark: DecimalMark) -> Result<Self, Unreadable> {
        let number = Number::parse(text, mark)?;
        if number.unit.is_empty() { Ok(number.value) } else { Err(Unreadable::NotANumber) }
    }
}

impl<'t> Number<'t> {
    #[inline]
    pub fn parse(text: &'t [u8], mark: DecimalMark) -> Result<Self, Unreadable> {
        match Decimal::parse_plain(text) {
            Some(value) if value.places() == 0 => Ok(Self { value, unit: "", clue: Clue::None }),
            Some(value) if value.places() != 3 => Ok(Self { value, unit: "", clue: Clue::Shows(DecimalMark::Point) }),
            _ if !text.iter().any(u8::is_ascii_digit) => Err(Unreadable::NotANumber),
            _ => Self::parse_styled(text, mark),
        }
    }

    fn parse_styled(text: &'t [u8], mark: DecimalMark) -> Result<Self, Unreadable> {
        use Unreadable::NotANumber;
        let (is_negative, unit, body) = without_sign_and_unit(str::from_utf8(text).or(Err(NotANumber))?);
        let is_address = || mark != DecimalMark::Comma && body.parse::<Ipv4Addr>().is_ok();
        if !body.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') || is_address() {
            return Err(NotANumber);
        }
        let (body, exponent) = match body.split_once(['e', 'E']) {
            Some((body, exponent)) => (body, Some(exponent.parse::<i8>().or(Err(NotANumber))?)),
            None => (body, None),
        };
        let (whole, fraction, clue) = split_at_mark(body, mark, exponent.is_some())?;
        let mut digits = whole.split(thousands_mark(whole)?).flat_map(str::bytes).chain(fraction.bytes()).peekable();
        digits.peek().ok_or(NotANumber)?;
        let places = fraction.len() as i64 - i64::from(exponent.unwrap_or(0));
        let append =
            |units: i128, digit: u8| units.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
        let units = digits.chain((places..0).map(|_| b'0')).try_fold(0, append).ok_or(NotANumber)?;
        let places = u32::try_from(places.max(0)).ok().filter(|places| *places <= MAX_PLACES).ok_or(NotANumber)?;
        Ok(Self { value: Decimal::new(if is_negative { -units } else { units }, places), unit, clue })
    }
}

/// Whether `text` is negative, its unit, and what is left. Sign and unit come in either order: `-$5`, `$(5)`, `5 €`.
fn without_sign_and_unit(mut text: &str) -> (bool, &str, &str) {
    let (mut is_negative, mut unit) = (None, None);
    loop {
        if let (None, Some((sign, rest))) = (is_negative, split_sign(text)) {
            (is_negative, text) = (Some(sign), rest.trim());
        } else if let (None, Some((found, rest))) = (unit, split_unit(text)) {
            (unit, text) = (Some(found), rest.trim());
        } else {
            return (is_negative == Some(true), unit.unwrap_or_default(), text);
        }
    }
}

/// Accountants write a negative number in brackets, and some of their programs put the minus last.
fn split_sign(text: &str) -> Option<(bool, &str)> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or_else(|| text.strip_prefix(['-', '−'])).or_else(|| text.strip_suffix('-'));
    negated.map(|rest| (true, rest)).or_else(|| Some((false, text.strip_prefix('+')?)))
}

/// A sign in front may follow a country's letters, as in `R$` and `US$`.
pub(super) fn split_unit(text: &str) -> Option<(&str, &str)> {
    let letters = text.bytes().take(2).take_while(u8::is_ascii_uppercase).count();
    if let Some(rest) = text[letters..].strip_prefix(is_currency_sign) {
        return Some(text.split_at(text.len() - rest.len()));
    }
    let rest = text.strip_suffix(|c| is_currency_sign(c) || matches!(c, '%' | '％' | '元' | '円'))?;
    Some((&text[rest.len()..], rest))
}

fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}' | '＄' | '￡' | '￥' | '￦')
}

/// The digits before and after the decimal mark, and what they say about that mark.
fn split_at_mark(
    body: &str,
    mark: DecimalMark,
    has_exponent: bool,
) -> Result<(&str, &str, Clue<DecimalMark>), Unreadable> {
    use DecimalMark::{Comma, LikelyPoint, Point, Unknown};
    let Some(at) = body.rfind(['.', ',']) else { return Ok((body, "", Clue::None)) };
    let (whole, fraction, sign) = (&body[..at], &body[at + 1..], char::from(body.as_bytes()[at]));
    let (own, other) = if sign == '.' { (Point, Comma) } else { (Comma, Point) };
    let could_be_thousands = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    let (is_decimal, clue) = match (mark, own) {
        _ if whole.contains(sign) => (false, Clue::Shows(other)),
        _ if !could_be_thousands || has_exponent => (true, Clue::Shows(own)),
        _ if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) => Err(Unreadable::NotANumber)?,
        (Unknown, _) | (LikelyPoint, Comma) => return Err(Unreadable::AmbiguousNumber),
        (LikelyPoint, _) => (true, Clue::Depends),
        _ => (mark == own, Clue::Depends),
    };
    Ok(if is_decimal { (whole, fraction, clue) } else { (body, "", clue) })
}

/// The mark between the thousands of `whole`, if it stands where such marks do. India's groups are of two, then three.
fn thousands_mark(whole: &str) -> Result<char, Unreadable> {
    let Some(mark) = whole.chars().find(|c| THOUSANDS_MARKS.contains(c)) else { return Ok(',') };
    let mut lengths = whole.split(mark).map(str::len);
    let has_ends = matches!((lengths.next(), lengths.next_back()), (Some(1..=3), Some(3)));
    let has_middle = lengths.clone().all(|length| length == 3) || (mark == ',' && lengths.all(|length| length == 2));
    if has_ends && has_middle { Ok(mark) } else { Err(Unreadable::NotANumber) }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, LikelyPoint, Point, Unknown};
    use super::*;

    fn read(text: &str, mark: DecimalMark) -> Result<String, Unreadable> {
        Number::parse(text.as_bytes(), mark).map(|number| format!("{}{}", number.value, number.unit))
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
            ("1.234", LikelyPoint, "1.234"),
            ("1.234,5", Unknown, "1234.5"),
            ("1,234,567", Unknown, "1234567"),
            ("12,34,567.50", Unknown, "1234567.50"),
            ("1 234,50", Unknown, "1234.50"),
            ("(12.00)", Unknown, "-12.00"),
            ("3.25-", Unknown, "-3.25"),
            ("1.5E+3", Unknown, "1500"),
            ("1.234E+3", Comma, "1234"),
            ("25e-3", Unknown, "0.025"),
            ("12345678901234567890.12", Unknown, "12345678901234567890.12"),
            ("-£1,200.00", Unknown, "-1200.00£"),
            ("$ (5.00)", Unknown, "-5.00$"),
            ("-5,00\u{a0}€", Unknown, "-5.00€"),
            ("R$ 7,5", Unknown, "7.5R$"),
            ("12.5%", Unknown, "12.5%"),
        ] {
            assert_eq!(read(text, mark).as_deref(), Ok(value), "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_refused() {
        for (text, mark) in [("1,234", LikelyPoint), ("1,234", Unknown), ("1.234", Unknown)] {
            assert_eq!(read(text, mark), Err(Unreadable::AmbiguousNumber));
        }
        let versions_and_addresses = ["1.2.3", "192.168.100.200", "1.2ab"];
        let others = ["", "-", ".", "12 34", "2024-01-05", "1e", "--1", "1.-2", "0x10", "inf", "$5%", "12 kg"];
        for text in versions_and_addresses.into_iter().chain(others) {
            assert_eq!(read(text, Unknown), Err(Unreadable::NotANumber), "{text}");
        }
    }
}
