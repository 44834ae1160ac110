//! The order in which people expect to see values.

use std::cmp::Ordering;

use bstr::ByteSlice;

/// Numbers by value and before all other text; other text by its bytes.
pub fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
    // Among numbers too long to tell apart as floats, the longer is the further from zero.
    let digits = |text: &[u8], rank: u128| if rank >> 127 == 0 { text.trim_start_with(|c| c == '0').len() } else { 0 };
    let (rank_a, rank_b) = (natural_rank(a), natural_rank(b));
    rank_a.cmp(&rank_b).then_with(|| {
        let by_size = digits(a, rank_a).cmp(&digits(b, rank_b)).then_with(|| a.cmp(b));
        if rank_a >> 127 == 0 && a.starts_with(b"-") && b.starts_with(b"-") { by_size.reverse() } else { by_size }
    })
}

/// A number that sorts as `text` does, except that different texts may tie.
#[inline]
pub fn natural_rank(text: &[u8]) -> u128 {
    if let Some(number) = number_in(text) {
        let bits = number.to_bits();
        return u128::from(if number.is_sign_negative() { !bits } else { bits | 1 << 63 });
    }
    let mut start = [0; 16];
    start[0] = 0x80;
    match text.first_chunk::<15>() {
        Some(bytes) => start[1..].copy_from_slice(bytes),
        None => start[1..=text.len()].copy_from_slice(text),
    }
    u128::from_be_bytes(start)
}

/// Whole numbers, and text that cannot be a number, are told without the slower general parser.
#[inline]
fn number_in(text: &[u8]) -> Option<f64> {
    let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    // With no early exit, ids in hexadecimal cost no mispredicted branch.
    if !text.first_chunk::<16>().is_none_or(|start| start.iter().fold(true, |all, byte| all & is_numeric(byte))) {
        return None;
    }
    let add_digit = |whole: u64, byte: &u8| byte.is_ascii_digit().then(|| whole * 10 + u64::from(byte - b'0'));
    match text {
        [_, ..] if let (..20, Some(whole)) = (text.len(), text.iter().take(19).try_fold(0, add_digit)) => {
            Some(whole as f64)
        }
        [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => text.to_str().ok()?.parse().ok().filter(|it: &f64| it.is_finite()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_numbers_that_floats_cannot_tell_apart_sort_by_value() {
        assert_eq!(natural_order(b"-9007199254740993", b"-9007199254740992"), Ordering::Less);
    }

    #[test]
    fn numbers_sort_by_value_and_before_words() {
        let mut values = ["b", "10", "nan", "9", "-1.5", "09", "a"];
        values.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()));
        assert_eq!(values, ["-1.5", "09", "9", "10", "a", "b", "nan"]);
    }
}
