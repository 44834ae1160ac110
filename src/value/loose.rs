//! The differences between two spellings that people overlook, and that `--match loose` ignores.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::decimal::Decimal;
use super::number::DecimalMark;
use crate::text::is_invisible;

/// The first bytes of the common Chinese characters (U+4000 to U+9FFF), which have one form and no other case.
pub const SETTLED_LEADS: Range<u8> = 0xE4..0xEA;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Invisible,
    Width,
    Quotes,
    Case,
    FullStop,
    ZeroDecimals,
    NumberStyle,
    LeadingZeros,
}

impl Difference {
    /// In the order in which they are removed.
    pub const ALL: [Self; 8] = [
        Self::Invisible,
        Self::Width,
        Self::Quotes,
        Self::Case,
        Self::FullStop,
        Self::ZeroDecimals,
        Self::NumberStyle,
        Self::LeadingZeros,
    ];

    pub fn described(self) -> &'static str {
        match self {
            Self::Invisible => "an invisible character",
            Self::Width => "full-width characters",
            Self::Quotes => "quotes",
            Self::Case => "letter case",
            Self::FullStop => "a full stop at its end",
            Self::ZeroDecimals => "a trailing .0",
            Self::NumberStyle => "thousands marks or an exponent",
            Self::LeadingZeros => "leading zeros",
        }
    }

    pub fn removed_from(self, text: &str) -> String {
        match self {
            // Between words, a space of another kind stands for a plain one.
            Self::Invisible => {
                let plain = |c: char| if c.is_whitespace() { Some(' ') } else { (!is_invisible(c)).then_some(c) };
                text.chars().filter_map(plain).collect::<String>().trim().into()
            }
            Self::Width => text.nfkc().collect(),
            Self::Quotes => text.trim_matches(['\'', '"', '`', '‘', '’', '“', '”']).trim().into(),
            Self::Case => text.to_lowercase(),
            Self::FullStop => text.strip_suffix('.').unwrap_or(text).into(),
            Self::ZeroDecimals => match text.split_once('.') {
                Some((whole, zeros)) if is_digits(whole) && is_digits(zeros) && zeros.trim_matches('0').is_empty() => {
                    whole.into()
                }
                _ => text.into(),
            },
            Self::NumberStyle => {
                let whole = |mark| Decimal::parse(text.as_bytes(), mark).ok().filter(|number| number.places() == 0);
                let marks = [DecimalMark::Point, DecimalMark::Comma].into_iter();
                let number = marks.filter(|_| may_be_styled_number(text.as_bytes())).find_map(whole);
                number.map_or_else(|| text.into(), |number| number.to_string())
            }
            Self::LeadingZeros => {
                let zeros = leading_zeros(text.as_bytes());
                [&text[..zeros.start], &text[zeros.end..]].concat()
            }
        }
    }
}

/// `text` with every [`Difference`] removed, except `kept`.
pub fn loosened_except(text: &str, kept: Option<Difference>) -> String {
    let removed = Difference::ALL.into_iter().filter(|difference| Some(*difference) != kept);
    removed.fold(text.to_owned(), |text, difference| difference.removed_from(&text))
}

/// Appends the spelling that `text` shares with its near misses.
#[inline]
pub fn push_loosened(text: &[u8], out: &mut Vec<u8>) {
    if is_plain_but_for_case_and_zeros(text) {
        let zeros = leading_zeros(text);
        let start = out.len();
        out.extend_from_slice(&text[..zeros.start]);
        out.extend_from_slice(&text[zeros.end..]);
        out[start..].make_ascii_lowercase();
    } else {
        out.extend(loosened_except(&String::from_utf8_lossy(text), None).bytes());
    }
}

/// A quick test: if true, [`push_loosened`] leaves `text` as it is. If false, it still may.
#[inline]
pub fn is_loose(text: &[u8]) -> bool {
    is_plain_but_for_case_and_zeros(text) && !text.iter().any(u8::is_ascii_uppercase) && leading_zeros(text).is_empty()
}

/// Whether text has no accents to compose, and no letters but ASCII's to put in lower case.
#[inline]
pub(super) fn is_settled_text(text: &[u8]) -> bool {
    text.iter().all(|byte| *byte < 0xC0 || SETTLED_LEADS.contains(byte))
}

#[inline]
fn is_plain_but_for_case_and_zeros(text: &[u8]) -> bool {
    let is_settled = |byte: &u8| matches!(*byte, b' '..=b'~' | 0x80..=0xBF) | SETTLED_LEADS.contains(byte);
    let is_trimmed = |end: Option<&u8>| matches!(end, Some(b' ' | b'\'' | b'"' | b'`'));
    text.iter().fold(true, |all, byte| all & is_settled(byte))
        && !(is_trimmed(text.first()) || is_trimmed(text.last()) || text.ends_with(b"."))
        && !may_be_styled_number(text)
}

/// Whether `text` could be a whole number as a spreadsheet formats it. Three points suggest an IPv4 address.
#[inline]
fn may_be_styled_number(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_digit)
        && !text.iter().all(u8::is_ascii_digit)
        && text.iter().all(|byte| byte.is_ascii_digit() || b",. 'eE+".contains(byte))
        && text.iter().filter(|byte| **byte == b'.').count() != 3
        // `12e3` is as likely a hexadecimal id.
        && text.iter().any(|byte| b",. '+".contains(byte))
}

/// Where the zeros are that pad the last number in `text`, as in `U029`. Those of `7.01` are no padding.
#[inline]
fn leading_zeros(text: &[u8]) -> Range<usize> {
    let Some(last) = text.iter().rposition(u8::is_ascii_digit) else { return 0..0 };
    let start = text[..last].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |before| before + 1);
    let is_fraction = start > 0 && matches!(text[start - 1], b'.' | b',');
    start..start + text[start..last].iter().take_while(|byte| **byte == b'0' && !is_fraction).count()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_paths_give_what_the_rules_give() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let letters = ['0', '0', '7', '.', ',', 'E', 'A', 'b', ' ', '\'', '学', 'É'];
            let text: String = (0..random.u8(..6)).filter_map(|_| random.choice(letters)).collect();
            let (by_rules, mut pushed) = (loosened_except(&text, None), Vec::new());
            push_loosened(text.as_bytes(), &mut pushed);
            assert_eq!(pushed, by_rules.as_bytes(), "{text}");
            assert!(!is_loose(text.as_bytes()) || text == by_rules, "{text}");
        }
    }
}
