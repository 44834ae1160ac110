//! What passes between mapper and reducer on Hadoop: a line's text, and the reducer that gets it.

use std::borrow::Cow;

use percent_encoding::{percent_decode, percent_encode_byte};

use crate::engine::{PART_END, key};

/// Appends a key as the mapper prints it: its parts joined by `_`.
pub fn write_key(key: &[u8], out: &mut Vec<u8>) {
    let has_parts = key.contains(&PART_END);
    for &byte in key {
        match byte {
            PART_END => out.push(b'_'),
            _ if is_reserved(byte) || (byte == b'_' && has_parts) => out.extend(percent_encode_byte(byte).bytes()),
            _ => out.push(byte),
        }
    }
}

pub fn key_text(key: &[u8]) -> String {
    let mut text = Vec::with_capacity(key.len());
    write_key(key, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

/// The key that a mapper printed as `text`, if it has the right number of parts.
pub fn read_key(text: &[u8], parts: usize) -> Option<Vec<u8>> {
    let printed = text.split(|byte| *byte == b'_' && parts > 1);
    let values: Vec<Cow<[u8]>> = printed.map(read_value).collect();
    (values.len() == parts.max(1) && values.iter().all(|value| str::from_utf8(value).is_ok()))
        .then(|| key::from_parts(values))
}

/// Appends a carried value, with whatever would end it early percent-encoded.
pub fn write_value(value: &[u8], out: &mut Vec<u8>) {
    for &byte in value {
        if is_reserved(byte) { out.extend(percent_encode_byte(byte).bytes()) } else { out.push(byte) }
    }
}

pub fn read_value(text: &[u8]) -> Cow<'_, [u8]> {
    percent_decode(text).into()
}

/// Appends one line of map output, without its line end.
pub fn write_line<'v>(key: &[u8], tag: &str, carried: impl Iterator<Item = &'v [u8]>, out: &mut Vec<u8>) {
    write_key(key, out);
    out.push(b'\t');
    write_value(tag.as_bytes(), out);
    for value in carried {
        out.push(b'\t');
        write_value(value, out);
    }
}

fn is_reserved(byte: u8) -> bool {
    matches!(byte, b'%' | b'\t' | b'\n' | b'\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_keys_print_differently() {
        let (a, b) = (key::from_parts(["a_b", "c%"]), key::from_parts(["a", "b_c\t"]));
        assert_eq!([key_text(&a), key_text(&b)], ["a%5Fb_c%25", "a_b%5Fc%09"]);
        assert_eq!(read_key(b"a%5Fb_c%25", 2), Some(a));
        assert_eq!(key_text(b"a_b"), "a_b");
    }
}
