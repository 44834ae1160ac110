//! The count of near misses, and the question that too many of them raise.

use super::spelling::difference;
use crate::engine::bind::BoundJob;
use crate::engine::keys::key;
use crate::engine::map::Account;
use crate::input::{Alternative, Ambiguity};
use crate::job::{Matching, Pair, Resolution, Side};
use crate::text::{commas, counted, escape_invisible, listed};

/// The lines that have no partner, and would have one under `--match loose`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NearMisses {
    pub lines: Pair<u64>,
    /// A left key and a right key that nearly match.
    pub example: Pair<Vec<u8>>,
}

impl NearMisses {
    /// Adds those among other keys.
    pub fn merge(&mut self, other: Self) {
        if self.lines == Pair::default() {
            self.example = other.example;
        }
        self.lines = Pair::from_fn(|side| self.lines[side] + other.lines[side]);
    }

    /// Fails if near misses outnumber the matches, unless the user has said how keys match.
    pub fn require_fewer(&self, bound: &BoundJob, accounts: &Pair<Account>) -> Result<(), Ambiguity> {
        let matched = accounts.left.total().matched.max(accounts.right.total().matched);
        let missed = self.lines.left.max(self.lines.right);
        if missed <= matched || bound.plan.job.matching.is_some() {
            return Ok(());
        }
        let [left, right] = Side::BOTH.map(|side| key::shown(&self.example[side]));
        let alternative = |matching, verdict, sign, lines: u64| Alternative {
            answer: Resolution::Match(matching),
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

    /// A sentence with the count of near misses and an example, if there are any.
    pub fn described(&self, bound: &BoundJob) -> Option<String> {
        let mut sides = Side::BOTH.into_iter().filter(|side| self.lines[*side] > 0);
        let of = |side: Side, count: String| format!("{count} of {}", bound.inputs[side].title());
        let first = sides.next().map(|side| of(side, counted(self.lines[side], "line")))?;
        let lines = listed([first].into_iter().chain(sides.map(|side| of(side, commas(self.lines[side])))));
        let [left, right] = Side::BOTH.map(|side| escape_invisible(&key::shown(&self.example[side])).into_owned());
        Some(format!(
            "{lines} nearly match: \"{left}\" would match \"{right}\" but for {}; --match loose joins such keys",
            self.cause()
        ))
    }

    fn cause(&self) -> String {
        difference(&self.example.left, &self.example.right)
    }
}
