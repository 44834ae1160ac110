//! What a key adds to the result, and why.

use std::fmt;

use crate::text::{counted, listed};

pub struct KeyVerdict {
    pub partner: Partner,
    /// How many rows the key makes, and whether they pair each line of one input with each of the other.
    pub rows: u128,
    pub is_product: bool,
    pub adds_to: AddsTo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    Found,
    /// The key is empty, and such a key matches nothing.
    Impossible,
    /// This input has no line with the key.
    MissingFrom(usize),
}

/// The totals that a key's rows fall in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AddsTo {
    /// The result is not grouped.
    WholeResult,
    Totals(Vec<String>),
    /// Too many to name.
    ManyTotals(usize),
}

/// `android`, `4 totals` or `the result`.
impl fmt::Display for AddsTo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WholeResult => f.write_str("the result"),
            Self::Totals(names) => f.write_str(&listed(names)),
            Self::ManyTotals(count) => f.write_str(&counted(*count, "total")),
        }
    }
}
