//! The kinds of join, and the one rule that tells them apart.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::side::{Pair, Side};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum How {
    /// Every pair of lines that share a key
    #[default]
    Inner,
    /// Inner, and left lines with no partner
    Left,
    /// Inner, and right lines with no partner
    Right,
    /// Inner, and every line with no partner
    Full,
    /// Left lines that have a partner, once each
    Semi,
    /// Left lines that have no partner
    Anti,
}

/// What one line adds to the join's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Emits {
    Nothing,
    /// One row, with the other side missing.
    Alone,
    /// A row with each line of the other side that has its key.
    Paired,
}

/// The rows that one line starts. Each is the number of its partner, or `None` if the line stands alone.
#[derive(Clone, Debug)]
pub struct Partners {
    numbers: Range<usize>,
    is_paired: bool,
}

impl Partners {
    /// The partner in the nth of the rows.
    pub fn in_row(&self, row: usize) -> Option<usize> {
        self.is_paired.then_some(self.numbers.start + row)
    }
}

impl Iterator for Partners {
    type Item = Option<usize>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.numbers.next().map(|number| self.is_paired.then_some(number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.numbers.size_hint()
    }
}

impl ExactSizeIterator for Partners {}

impl How {
    /// What a line of `side` adds, given whether the other side has its key.
    fn emits(self, side: Side, matched: bool) -> Emits {
        match (self, side, matched) {
            (Self::Inner | Self::Left | Self::Right | Self::Full, _, true) => Emits::Paired,
            (Self::Semi, Side::Left, true)
            | (Self::Left | Self::Anti, Side::Left, false)
            | (Self::Right, Side::Right, false)
            | (Self::Full, _, false) => Emits::Alone,
            _ => Emits::Nothing,
        }
    }

    /// The rows that a line of `side` starts. `matching` numbers the other side's lines that match it.
    ///
    /// A pair must be made only once, so only lines of the `leader` start pairs.
    #[inline]
    pub fn partners(self, side: Side, leader: Side, matching: Range<usize>) -> Partners {
        match self.emits(side, !matching.is_empty()) {
            Emits::Paired if side == leader => Partners { numbers: matching, is_paired: true },
            emits => Partners { numbers: 0..usize::from(emits == Emits::Alone), is_paired: false },
        }
    }

    /// How many rows a key with these lines makes.
    pub fn row_count(self, lines: Pair<u64>, matched: bool) -> u128 {
        let started_by = |side: Side| {
            let matching = if matched { lines[side.other()] as usize } else { 0 };
            u128::from(lines[side]) * self.partners(side, Side::Left, 0..matching).len() as u128
        };
        started_by(Side::Left) + started_by(Side::Right)
    }

    /// Whether a line of `side`, matched or not as given, is in any row.
    pub fn keeps(self, side: Side, matched: bool) -> bool {
        self.emits(side, matched) != Emits::Nothing
    }

    /// Whether lines of `side` appear in any rows, rather than only filtering the other side.
    pub fn keeps_any(self, side: Side) -> bool {
        self.keeps(side, true) || self.keeps(side, false)
    }

    /// Whether rows hold right columns, rather than the right side only choosing left lines.
    pub fn keeps_right(self) -> bool {
        self.emits(Side::Right, true) == Emits::Paired
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Inner => "inner",
            Self::Left => "left",
            Self::Right => "right",
            Self::Full => "full",
            Self::Semi => "semi",
            Self::Anti => "anti",
        }
    }
}
