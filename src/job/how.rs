//! The kinds of join, and the one rule that tells them apart.

use serde::{Deserialize, Serialize};

use super::Side;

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
pub enum Emits {
    Nothing,
    /// One row, with the other side missing.
    Alone,
    /// A row with each line of the other side that has its key.
    Paired,
}

impl How {
    /// What a line of `side` adds, given whether the other side has its key.
    pub fn emits(self, side: Side, matched: bool) -> Emits {
        match (self, side, matched) {
            (Self::Inner | Self::Left | Self::Right | Self::Full, _, true) => Emits::Paired,
            (Self::Semi, Side::Left, true)
            | (Self::Left | Self::Anti, Side::Left, false)
            | (Self::Right, Side::Right, false)
            | (Self::Full, _, false) => Emits::Alone,
            _ => Emits::Nothing,
        }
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
