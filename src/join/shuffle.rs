//! What passes between mapper and reducer on Hadoop: a line's text, and the reducer that gets it.

use std::borrow::Cow;

use percent_encoding::{percent_decode, percent_encode_byte};

use super::key::{self, PART_END};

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
    (values.len() == parts && values.iter().all(|value| str::from_utf8(value).is_ok())).then(|| key::from_parts(values))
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

/// The hash of Hadoop's partitioners: from 1 for a whole key, and from 0 for some of its fields.
pub fn hash_from(seed: i32, text: &[u8]) -> i32 {
    text.iter().fold(seed, |hash, byte| hash.wrapping_mul(31).wrapping_add(i32::from(*byte as i8)))
}

pub fn reducer_of_hash(hash: i32, reducers: u32) -> u32 {
    (hash & i32::MAX) as u32 % reducers
}

/// The reducer, from 0, that Hadoop's default partitioner gives a printed key.
pub fn reducer_of(key_text: &[u8], reducers: u32) -> u32 {
    reducer_of_hash(hash_from(1, key_text), reducers)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Computed with Hadoop 3.5.0's own classes.
    #[test]
    fn keys_go_where_hadoop_sends_them() {
        for (key, hash, reducers) in [
            ("", 1, [1, 1, 1]),
            ("a", 128, [0, 2, 2]),
            ("20170001_android", -1_775_504_106, [0, 2, 4]),
            ("20170002_ios", -1_324_164_683, [1, 3, 0]),
            ("学费_ios", -1_094_031_874, [0, 4, 4]),
            ("4368907,1,10001082,1,12", -1_981_125_561, [1, 5, 0]),
        ] {
            assert_eq!(hash_from(1, key.as_bytes()), hash);
            assert_eq!([2, 6, 7].map(|count| reducer_of(key.as_bytes(), count)), reducers);
        }
    }

    #[test]
    fn different_keys_print_differently() {
        let (a, b) = (key::from_parts(["a_b", "c%"]), key::from_parts(["a", "b_c\t"]));
        assert_eq!([key_text(&a), key_text(&b)], ["a%5Fb_c%25", "a_b%5Fc%09"]);
        assert_eq!(read_key(b"a%5Fb_c%25", 2), Some(a));
        assert_eq!(key_text(b"a_b"), "a_b");
    }
}
