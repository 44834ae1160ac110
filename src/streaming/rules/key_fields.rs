//! The `-k2,2nr` options of Hadoop's `KeyFieldBasedPartitioner` and `KeyFieldBasedComparator`.

use std::cmp::Ordering;

use anyhow::{Context, Result};
use bstr::ByteSlice;

#[derive(Clone, Debug, Default)]
pub struct KeyFields {
    separator: Vec<u8>,
    spans: Vec<Span>,
    /// The options that are none of `-k…`, `-n`, `-r` and `-nr`.
    pub(super) ignored: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: KeyPosition,
    end: Option<KeyPosition>,
    is_numeric: bool,
    is_reversed: bool,
}

/// Both count from 1. Byte 0 is a field's first as a start, and its last as an end.
#[derive(Clone, Copy, Debug, Default)]
struct KeyPosition {
    field: usize,
    byte: usize,
}

impl KeyFields {
    pub fn parse(options: &str, separator: &[u8]) -> Result<Self> {
        let (mut spans, mut whole) = (Vec::new(), Span { start: KeyPosition { field: 1, byte: 0 }, ..Span::default() });
        let mut ignored = Vec::new();
        for option in options.replace("-k ", "-k").split_whitespace() {
            let (is_numeric, is_reversed) = (option.contains('n'), option.contains('r'));
            let positions = option.replace(['n', 'r'], "");
            if ["-n", "-r", "-nr"].contains(&option) {
                whole.is_numeric |= is_numeric;
                whole.is_reversed |= is_reversed;
                continue;
            } else if !option.starts_with("-k") {
                ignored.push(option.to_owned());
                continue;
            }
            let (start, end) = parse_positions(&positions)
                .with_context(|| format!("cannot read the key option {option}; it should be like -k1,1 or -k2,2nr"))?;
            spans.push(Span { start, end, is_numeric, is_reversed });
        }
        for span in spans.iter_mut().filter(|span| !span.is_numeric && !span.is_reversed) {
            (span.is_numeric, span.is_reversed) = (whole.is_numeric, whole.is_reversed);
        }
        if spans.is_empty() && !options.trim().is_empty() {
            spans.push(whole);
        }
        Ok(Self { separator: separator.to_vec(), spans, ignored })
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The bytes of `key` that each `-k` option selects, skipping options that start past its end.
    pub fn of<'k>(&self, key: &'k [u8]) -> impl Iterator<Item = &'k [u8]> {
        self.spans.iter().filter_map(|span| self.cut(span, key))
    }

    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let by_span = |span: &Span| {
            let order = match (self.cut(span, a), self.cut(span, b)) {
                (Some(a), Some(b)) if span.is_numeric => compare_numbers(a, b),
                (a, b) => a.cmp(&b),
            };
            if span.is_reversed { order.reverse() } else { order }
        };
        self.spans.iter().map(by_span).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn cut<'k>(&self, span: &Span, key: &'k [u8]) -> Option<&'k [u8]> {
        let field = |position: KeyPosition| {
            let (mut at, mut searched) = (0, 0);
            for _ in 1..position.field {
                // Hadoop searches on from a separator's second byte, so with `::` each later field is measured too
                // long.
                let length = key[searched..].find(&self.separator)?;
                (at, searched) = (at + length + self.separator.len(), searched + length + 1);
            }
            Some((at, key[searched..].find(&self.separator).unwrap_or(key.len() - searched)))
        };
        let start = field(span.start)?.0 + span.start.byte.saturating_sub(1);
        let end = span.end.and_then(|end| field(end).map(|(at, all)| at + if end.byte == 0 { all } else { end.byte }));
        (start < key.len()).then(|| &key[start..end.unwrap_or(key.len()).clamp(start, key.len())])
    }
}

fn parse_positions(option: &str) -> Option<(KeyPosition, Option<KeyPosition>)> {
    let position = |text: &str| {
        let (field, byte) = text.split_once('.').unwrap_or((text, "0"));
        Some(KeyPosition {
            field: field.parse().ok().filter(|field| *field > 0)?,
            byte: byte.parse::<u32>().ok()? as usize,
        })
    };
    let positions = option.strip_prefix("-k")?;
    match positions.split_once(',') {
        Some((start, end)) => Some((position(start)?, Some(position(end)?))),
        None => Some((position(positions)?, None)),
    }
}

/// Compares the numbers that two fields start with, digit by digit. A field with none counts as zero.
fn compare_numbers(a: &[u8], b: &[u8]) -> Ordering {
    fn parts(text: &[u8]) -> (bool, (usize, &[u8], &[u8])) {
        let digits = |text| <[u8]>::split(text, |byte| !byte.is_ascii_digit()).next().unwrap_or_default();
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let whole = digits(unsigned);
        let fraction = digits(unsigned[whole.len()..].strip_prefix(b".").unwrap_or_default());
        let (whole, fraction) = (whole.trim_start_with(|c| c == '0'), fraction.trim_end_with(|c| c == '0'));
        (unsigned.len() < text.len() && whole.len() + fraction.len() > 0, (whole.len(), whole, fraction))
    }
    match (parts(a), parts(b)) {
        ((true, a), (true, b)) => b.cmp(&a),
        ((a_is_negative, a), (b_is_negative, b)) => b_is_negative.cmp(&a_is_negative).then(a.cmp(&b)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_choose_fields_and_bytes() {
        let cut = |options| bstr::join("|", KeyFields::parse(options, b",").unwrap().of(b"ab,cde,f"));
        assert_eq!(cut("-k2,2"), b"cde");
        assert_eq!(cut("-k2"), b"cde,f");
        assert_eq!(cut("-k1.2,2.1 -k 3,9 -k4,4"), b"b,c|f");
        assert!(KeyFields::parse("-k0", b",").is_err());
    }

    #[test]
    fn numbers_sort_by_value_and_either_way() {
        let mut keys = ["b,9", "a,9", "a,10"];
        let fields = KeyFields::parse("-k1,1 -k2,2nr", b",").unwrap();
        keys.sort_by(|a, b| fields.compare(a.as_bytes(), b.as_bytes()));
        assert_eq!(keys, ["a,10", "a,9", "b,9"]);
    }
}
