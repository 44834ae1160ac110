//! The loose spelling of a key, and how two near misses differ.

use std::borrow::Cow;

use crate::engine::keys::{PART_END, key};
use crate::text::listed;
use crate::value::{Difference, loose};

/// A quick test that passes most keys which [`loosened`] would leave as they are, and no other.
#[inline]
pub fn is_loose(key: &[u8]) -> bool {
    key::parts(key).all(loose::is_loose)
}

/// The spelling that a key shares with its near misses.
pub fn loosened(key: &[u8]) -> Cow<'_, [u8]> {
    if is_loose(key) {
        return key.into();
    }
    let mut loosened = Vec::new();
    append_loose(key, &mut loosened);
    loosened.into()
}

#[inline]
pub fn append_loose(key: &[u8], out: &mut Vec<u8>) {
    for part in key::parts(key) {
        loose::push_loosened(part, out);
        out.push(PART_END);
    }
    out.pop();
}

/// How two near misses differ, such as "leading zeros".
pub fn difference(a: &[u8], b: &[u8]) -> String {
    let but_for = |key, kept| key::texts(key).map(move |part| loose::loosened_except(part, Some(kept)));
    let needed: Vec<_> = Difference::ALL.into_iter().filter(|kept| but_for(a, *kept).ne(but_for(b, *kept))).collect();
    // If ignoring either of two differences makes the keys equal, `needed` is empty; name the first that applies.
    let applies = |it: &Difference| key::texts(a).chain(key::texts(b)).any(|part| it.removed_from(part) != part);
    let first = Difference::ALL.into_iter().find(applies).filter(|_| needed.is_empty());
    listed(needed.into_iter().chain(first).map(Difference::described))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_difference_is_named() {
        for (a, b, cause) in [
            ("007", "7", "leading zeros"),
            ("U029", "U29", "leading zeros"),
            ("7.00", "7", "a trailing .0"),
            ("20,170,011", "20170011", "thousands marks or an exponent"),
            ("20.170.011", "20170011", "thousands marks or an exponent"),
            ("2.0170011E+07", "20170011", "thousands marks or an exponent"),
            ("20\u{a0}170", "20170", "thousands marks or an exponent"),
            ("Ann\u{a0}Lee", "Ann Lee", "an invisible character"),
            ("ios.", "ios", "a full stop at its end"),
            ("'a7'", "a7", "quotes"),
            ("Ann", "ann", "letter case"),
            ("１２", "12", "full-width characters"),
            ("12\u{200b}", "012", "an invisible character and leading zeros"),
        ] {
            assert_eq!(loosened(a.as_bytes()), loosened(b.as_bytes()));
            assert_eq!(difference(a.as_bytes(), b.as_bytes()), cause);
        }
        assert_ne!(loosened(b"70"), loosened(b"7"));
        assert_ne!(loosened(b"7.01"), loosened(b"7.1"));
    }
}
