//! Keys: the values of some columns, as one comparable string of bytes.
//!
//! A key is UTF-8 with [`PART_END`] between its parts. Bytes that UTF-8 never uses mark parts, padding
//! and long keys, so no value needs escaping.

use unicode_normalization::UnicodeNormalization;

use crate::job::{Pair, SidePlan};

pub const PART_END: u8 = 0xFE;
/// The first bytes of the common Chinese characters (U+4000 to U+9FFF), which have one form and no other case.
pub(super) const SETTLED_LEADS: std::ops::Range<u8> = 0xE4..0xEA;

pub fn parts(key: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    key.split(|byte| *byte == PART_END)
}

pub fn texts(key: &[u8]) -> impl Iterator<Item = &str> + Clone {
    parts(key).map(|part| str::from_utf8(part).expect("keys are made from UTF-8"))
}

pub fn part(key: &[u8], index: usize) -> &[u8] {
    parts(key).nth(index).unwrap_or_default()
}

/// The key's parts, for a sentence.
pub fn shown(key: &[u8]) -> String {
    texts(key).collect::<Vec<_>>().join(", ")
}

pub fn from_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    bstr::join([PART_END], parts)
}

/// Whether the key matches nothing, not even its equal.
pub fn is_null(key: &[u8]) -> bool {
    parts(key).any(is_null_part)
}

/// Whether the two sides' lines with this key are partners, given how many each side has.
#[inline]
pub fn is_matched(key: &[u8], lines: Pair<u64>) -> bool {
    lines.left > 0 && lines.right > 0 && !is_null(key)
}

pub fn is_null_part(part: &[u8]) -> bool {
    matches!(part, b"" | b"\\N")
}

/// Appends `value` as keys, groups and filters compare it: with accents composed, and perhaps in lower case.
#[inline]
pub fn push_canonical(value: &[u8], lowercase: bool, out: &mut Vec<u8>) {
    if value.is_ascii() || value.iter().all(|byte| *byte < 0xC0 || SETTLED_LEADS.contains(byte)) {
        let start = out.len();
        out.extend_from_slice(value);
        if lowercase {
            out[start..].make_ascii_lowercase();
        }
        return;
    }
    let text = String::from_utf8_lossy(value);
    let text = if lowercase { text.to_lowercase().into() } else { text };
    if unicode_normalization::is_nfc(&text) {
        out.extend(text.bytes())
    } else {
        out.extend(text.nfc().collect::<String>().bytes())
    }
}

/// What [`push_canonical`] gives, without a copy where it changes nothing.
#[inline]
pub fn canonical<'a>(value: &'a [u8], lowercase: bool, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    if !lowercase && value.is_ascii() {
        return value;
    }
    scratch.clear();
    push_canonical(value, lowercase, scratch);
    scratch
}

/// The canonical key that `columns` of one line make.
pub fn write_key<'v>(side: &SidePlan, columns: &[usize], value: impl Fn(usize) -> &'v [u8], out: &mut Vec<u8>) {
    out.clear();
    for column in columns {
        push_canonical(value(*column), side.is_lowercased(*column), out);
        out.push(PART_END);
    }
    out.pop();
}
