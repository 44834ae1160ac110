//! The one rule for when two names of a column or table are the same.

use unicode_normalization::UnicodeNormalization;

/// Names are the same in any letter case, and with or without spaces, dashes and underscores between their words.
pub fn same_name(a: &str, b: &str) -> bool {
    match a.is_ascii() && b.is_ascii() {
        true => letters(a.chars()).eq(letters(b.chars())),
        false => letters(a.nfc()).eq(letters(b.nfc())),
    }
}

/// The index of `wanted` among `names`: an exact match, else the first that passes [`same_name`].
pub fn find_name<'n>(wanted: &str, mut names: impl Iterator<Item = &'n str> + Clone) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| names.position(|name| same_name(name, wanted)))
}

/// The first character always counts, so that `_line` is not `line`.
fn letters(name: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let counts = |(index, c): &(usize, char)| *index == 0 || !(c.is_whitespace() || matches!(c, '_' | '-'));
    name.enumerate().filter(counts).flat_map(|(_, c)| c.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_as_people_respell_it() {
        for spelling in ["User ID", "user-id", "userId", "USER_ID"] {
            assert!(same_name(spelling, "user_id"), "{spelling}");
        }
        assert!(same_name("Wa\u{308}hrung", "währung") && !same_name("_line", "line"));
        assert_eq!(find_name("a_b", ["a-b", "a_b"].into_iter()), Some(1));
    }
}
