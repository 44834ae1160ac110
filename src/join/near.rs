//! Near misses: keys that differ only in ways that people overlook.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::key::{self, PART_END, SETTLED_LEADS};
use crate::text::{Decimal, DecimalMark, is_invisible, listed};

/// One way in which two spellings can differ, and how to remove it.
type Leniency = (&'static str, fn(&str) -> String);

const LENIENCIES: [Leniency; 7] = [
    ("an invisible character", |part| part.chars().filter(|c| !is_invisible(*c)).collect::<String>().trim().into()),
    ("full-width characters", |part| part.nfkc().collect()),
    ("letter case", |part| part.to_lowercase()),
    ("a full stop at its end", |part| part.strip_suffix('.').unwrap_or(part).into()),
    ("a trailing .0", |part| match part.split_once('.') {
        Some((whole, zeros)) if is_digits(whole) && !zeros.is_empty() && zeros.bytes().all(|byte| byte == b'0') => {
            whole.into()
        }
        _ => part.into(),
    }),
    ("thousands marks or an exponent", |part| match Decimal::parse(part.as_bytes(), DecimalMark::Point) {
        Ok(number) if number.places() == 0 && is_styled_number(part.as_bytes()) => number.to_string(),
        _ => part.into(),
    }),
    ("leading zeros", |part| match part.trim_start_matches('0') {
        "" if !part.is_empty() => "0".into(),
        digits if is_digits(digits) => digits.into(),
        _ => part.into(),
    }),
];

/// Whether a spreadsheet could have made this of a whole number.
#[inline]
fn is_styled_number(part: &[u8]) -> bool {
    let is_mark = |byte: &u8| b",. 'eE+".contains(byte);
    !part.iter().all(u8::is_ascii_digit)
        && part[0].is_ascii_digit()
        && part.iter().all(|byte| byte.is_ascii_digit() || is_mark(byte))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A quick test that passes most keys which [`loose`] would leave as they are, and no other.
#[inline]
pub fn is_loose(key: &[u8]) -> bool {
    differs_only_in_case(key) && !key.iter().any(u8::is_ascii_uppercase)
}

/// Whether lowering its ASCII letters is all that [`loose`] would do to `key`.
#[inline]
fn differs_only_in_case(key: &[u8]) -> bool {
    let is_settled = |byte: &u8| matches!(*byte, b' '..=b'~' | 0x80..=0xBF | PART_END) | SETTLED_LEADS.contains(byte);
    let could_shrink = |part: &[u8]| {
        let has_zeros = part.starts_with(b"0") && part.iter().all(u8::is_ascii_digit);
        part.trim_ascii().len() < part.len() || part.ends_with(b".") || has_zeros || is_styled_number(part)
    };
    key.iter().fold(true, |all, byte| all & is_settled(byte)) && !key::parts(key).any(could_shrink)
}

/// The spelling that a key shares with its near misses.
pub fn loose(key: &[u8]) -> Cow<'_, [u8]> {
    match differs_only_in_case(key) {
        true if key.iter().any(u8::is_ascii_uppercase) => key.to_ascii_lowercase().into(),
        true => key.into(),
        false => loosened(key, None).into(),
    }
}

/// What keeps two near misses apart, such as "leading zeros".
pub fn difference(a: &[u8], b: &[u8]) -> String {
    let matters = |leniency: &usize| loosened(a, Some(*leniency)) != loosened(b, Some(*leniency));
    let needed = listed((0..LENIENCIES.len()).filter(matters).map(|leniency| LENIENCIES[leniency].0));
    // Where either of two leniencies would do, neither is needed, and the first is named.
    let applies = |leniency: &&Leniency| key::texts(a).chain(key::texts(b)).any(|part| leniency.1(part) != part);
    LENIENCIES.iter().find(applies).filter(|_| needed.is_empty()).map_or(needed, |leniency| leniency.0.into())
}

fn loosened(key: &[u8], except: Option<usize>) -> Vec<u8> {
    let applied = || LENIENCIES.iter().enumerate().filter(|(index, _)| Some(*index) != except);
    key::from_parts(
        key::texts(key).map(|part| applied().fold(part.to_owned(), |part, (_, leniency)| leniency.1(&part))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_path_gives_what_the_rules_give() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut part = || {
                (0..random.u8(..5))
                    .filter_map(|_| random.choice(['0', '0', '7', '.', ',', 'E', 'A', 'b', ' ', '学', 'É']))
                    .collect::<String>()
            };
            let key = key::from_parts([part(), part()]);
            assert_eq!(loose(&key), loosened(&key, None), "{}", key::shown(&key));
        }
    }

    #[test]
    fn each_difference_is_named() {
        for (a, b, cause) in [
            ("007", "7", "leading zeros"),
            ("7.00", "7", "a trailing .0"),
            ("20,170,011", "20170011", "thousands marks or an exponent"),
            ("20.170.011", "20170011", "thousands marks or an exponent"),
            ("2.0170011E+07", "20170011", "thousands marks or an exponent"),
            ("20\u{a0}170", "20170", "an invisible character"),
            ("ios.", "ios", "a full stop at its end"),
            ("Ann", "ann", "letter case"),
            ("１２", "12", "full-width characters"),
            ("12\u{200b}", "012", "an invisible character and leading zeros"),
        ] {
            assert_eq!(loose(a.as_bytes()), loose(b.as_bytes()));
            assert_eq!(difference(a.as_bytes(), b.as_bytes()), cause);
        }
        assert_ne!(loose(b"70"), loose(b"7"));
        assert_ne!(loose(b"7.01"), loose(b"7.1"));
    }
}
