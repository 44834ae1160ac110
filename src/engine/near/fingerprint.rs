//! A hash that a key shares with all of its near misses.
//!
//! Tokens such as `cus_9fKx2` share no `KeyPattern`, and spelling each one loosely is slow. Fingerprints are quick
//! to make, and a key whose fingerprint the other side lacks cannot be a near miss.

use super::spelling::loosened;
use crate::engine::keys::PART_END;

const UNUSUAL: u8 = 1;
const NUMBER_MARK: u8 = 2;
const ENDS_PART: u8 = 4;

/// For each byte, its code and its kind. A byte that loose matching always keeps has a random code, the same in either
/// case, whose low bits are a rotation of 7. Any other has none.
static BYTES: [(u64, u8); 256] = {
    let (mut bytes, mut index) = ([(0, 0); 256], 0);
    while index < bytes.len() {
        let byte = (index as u8).to_ascii_lowercase();
        let mixed = (byte as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bytes[index] = match byte {
            b'a'..=b'z' | b'1'..=b'9' => ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) << 6 | 7, 0),
            b',' | b'.' | b' ' | b'\'' | b'+' => (0, NUMBER_MARK),
            PART_END => (0, ENDS_PART),
            ..b' ' | 0x7F.. => (0, UNUSUAL),
            _ => (0, 0),
        };
        index += 1;
    }
    bytes
};

#[inline]
pub fn fingerprint(key: &[u8]) -> u64 {
    let (hash, kinds) = hash_kept_bytes(key);
    // Removing an exponent, or changing a full-width letter, does more than drop bytes.
    let starts_with_letter = key.first().is_some_and(u8::is_ascii_alphabetic);
    let may_hold_number = kinds & NUMBER_MARK != 0 && (kinds & ENDS_PART != 0 || !starts_with_letter);
    if may_hold_number || kinds & UNUSUAL != 0 { hash_kept_bytes(&loosened(key)).0 } else { hash }
}

/// The hash, and the kinds of byte that were met.
#[inline]
fn hash_kept_bytes(key: &[u8]) -> (u64, u8) {
    let (mut hash, mut rotation, mut kinds) = (0_u64, 0_u32, 0);
    // Each code is rotated, and not the hash, so that no step waits long for the one before.
    for (code, kind) in key.iter().map(|byte| BYTES[usize::from(*byte)]) {
        hash = hash.wrapping_add(code.rotate_left(rotation));
        (rotation, kinds) = (rotation.wrapping_add(code as u32), kinds | kind);
    }
    (hash, kinds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::keys::key;

    #[test]
    fn a_key_has_the_fingerprint_of_its_loose_spelling() {
        let pieces = ["0", "0", "7", "12", ".", ",", "E", "+", "A", "b", " ", "'", "\"", "\t", "\x01", "学", "É", "Ａ"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let parts = (0..random.u8(1..3))
                .map(|_| (0..random.u8(..7)).filter_map(|_| random.choice(pieces)).collect::<String>());
            let key = key::from_parts(parts.collect::<Vec<_>>());
            assert_eq!(fingerprint(&key), hash_kept_bytes(&loosened(&key)).0, "{}", key.escape_ascii());
        }
        assert_ne!(fingerprint(b"ab12"), fingerprint(b"ab21"));
    }
}
