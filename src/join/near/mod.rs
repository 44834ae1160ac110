//! Near misses: keys that differ only in ways that people overlook.

mod finder;
mod fingerprint;
mod habits;

use std::borrow::Cow;

pub(super) use finder::{Finder, Found};

use super::key::{self, PART_END};
use super::{Account, Task};
use crate::input::{Alternative, Ambiguity};
use crate::job::{Answer, Matching, Pair, Side};
use crate::text::{commas, counted, listed, reveal};
use crate::value::loose::{self, Difference};

/// The lines that have no partner, and would have one under `--match loose`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NearMisses {
    pub lines: Pair<u64>,
    /// Such a key of each side.
    pub example: Pair<Vec<u8>>,
}

impl NearMisses {
    /// Fails if they outnumber the matches, unless the user has said how keys match.
    pub fn require_fewer(&self, task: &Task, accounts: &Pair<Account>) -> Result<(), Ambiguity> {
        let matched = accounts.left.total().matched.max(accounts.right.total().matched);
        let missed = self.lines.left.max(self.lines.right);
        if missed <= matched || task.plan.job.matching.is_some() {
            return Ok(());
        }
        let [left, right] = Side::BOTH.map(|side| key::shown(&self.example[side]));
        let alternative = |matching, verdict, sign, lines: u64| Alternative {
            answer: Answer::Match(matching),
            meaning: format!("{verdict}, with {} matched", counted(lines, "line")),
            rows: vec![vec![format!("{left} {sign} {right}")]],
        };
        Err(Ambiguity {
            question: format!("Most keys that could match differ by {}: are they the same keys?", self.cause()),
            alternatives: vec![
                alternative(Matching::Loose, "the same", "is", matched + missed),
                alternative(Matching::Exact, "different", "is not", matched),
            ],
        })
    }

    /// Their count and an example, if there are any.
    pub fn described(&self, task: &Task) -> Option<String> {
        let mut sides = Side::BOTH.into_iter().filter(|side| self.lines[*side] > 0);
        let of = |side: Side, count: String| format!("{count} of {}", task.inputs[side].title());
        let first = sides.next().map(|side| of(side, counted(self.lines[side], "line")))?;
        let lines = listed([first].into_iter().chain(sides.map(|side| of(side, commas(self.lines[side])))));
        let [left, right] = Side::BOTH.map(|side| reveal(&key::shown(&self.example[side])).into_owned());
        Some(format!(
            "{lines} nearly match: \"{left}\" would match \"{right}\" but for {}; --match loose joins such keys",
            self.cause()
        ))
    }

    fn cause(&self) -> String {
        difference(&self.example.left, &self.example.right)
    }
}

/// A quick test that passes most keys which [`loose`] would leave as they are, and no other.
#[inline]
pub fn is_loose(key: &[u8]) -> bool {
    key::parts(key).all(loose::is_loose)
}

/// The spelling that a key shares with its near misses.
pub fn loose(key: &[u8]) -> Cow<'_, [u8]> {
    if is_loose(key) {
        return key.into();
    }
    let mut loosened = Vec::new();
    append_loose(key, &mut loosened);
    loosened.into()
}

#[inline]
fn append_loose(key: &[u8], out: &mut Vec<u8>) {
    for part in key::parts(key) {
        loose::push_loosened(part, out);
        out.push(PART_END);
    }
    out.pop();
}

/// What keeps two near misses apart, such as "leading zeros".
pub fn difference(a: &[u8], b: &[u8]) -> String {
    let but_for = |key, kept| key::texts(key).map(move |part| loose::loosened_except(part, Some(kept)));
    let needed: Vec<_> = Difference::ALL.into_iter().filter(|kept| but_for(a, *kept).ne(but_for(b, *kept))).collect();
    // Where removing either of two would do, neither is needed, and the first is named.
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
            assert_eq!(loose(a.as_bytes()), loose(b.as_bytes()));
            assert_eq!(difference(a.as_bytes(), b.as_bytes()), cause);
        }
        assert_ne!(loose(b"70"), loose(b"7"));
        assert_ne!(loose(b"7.01"), loose(b"7.1"));
    }
}
