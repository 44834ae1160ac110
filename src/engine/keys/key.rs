//! Keys: the values of some columns, as one comparable string of bytes.
//!
//! A key is UTF-8 with [`PART_END`] between its parts. Bytes that UTF-8 never uses mark parts, padding
//! and long keys, so no value needs escaping.

use memchr::memchr;

use super::list::Padded;
use crate::job::{How, Pair, SidePlan};
use crate::value::is_missing;

pub const PART_END: u8 = 0xFE;

pub fn parts(key: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = Some(key);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let end = if text.len() > 16 { memchr(PART_END, text) } else { text.iter().position(|byte| *byte == PART_END) };
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// Fills `values` with the key's parts.
#[inline(always)]
pub fn split<'v>(key @ (mut bytes, length): Padded<'v>, values: &mut [Padded<'v>]) {
    if let [only] = values {
        return *only = key;
    }
    for (value, part) in values.iter_mut().zip(parts(&bytes[..length])) {
        *value = (bytes, part.len());
        bytes = bytes.get(part.len() + 1..).unwrap_or_default();
    }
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
    parts(key).any(is_missing)
}

/// Whether the two sides' lines with this key are partners, given how many each side has.
#[inline]
pub fn is_matched(key: &[u8], lines: Pair<u64>) -> bool {
    lines.left > 0 && lines.right > 0 && !is_null(key)
}

/// How many rows of the join this key makes, given how many lines each side has.
pub fn row_count(how: How, key: &[u8], lines: Pair<u64>) -> u128 {
    how.row_count(lines, is_matched(key, lines))
}

/// The value to group by. All missing values are one group, however they are written.
pub fn group_value(value: &[u8]) -> &[u8] {
    if is_missing(value) { b"" } else { value }
}

/// Replaces `out` with the key that `columns` of one line make, each in its spelling.
pub fn write_key<'v>(side: &SidePlan, columns: &[usize], value: impl Fn(usize) -> &'v [u8], out: &mut Vec<u8>) {
    out.clear();
    for column in columns {
        side.spellings[*column].push(value(*column), out);
        out.push(PART_END);
    }
    out.pop();
}
