//! The way from a key back to the lines behind it.

use std::fmt;

use anyhow::Result;

use crate::input::LineId;
use crate::problems::LabelConflict;
use crate::table::SharedTable;

pub trait DrillDown {
    fn explain_keys(&self, keys: Vec<u32>) -> Explanation;

    /// `typed` is a key as the mapper prints it, its parts with commas between, or its first part.
    fn explain_text(&self, typed: &str) -> Result<Explanation>;

    /// What the reducer ends with for each key of an explanation, and for each related key.
    fn explained(&self, explanation: &Explanation) -> SharedTable;

    /// The rows of an input's table that have any of `keys`.
    fn lines_of_keys(&self, input: usize, keys: &[u32]) -> SharedTable;

    /// Up to `count` of an input's lines with a key.
    fn first_lines(&self, key: u32, input: usize, count: u64) -> Vec<LineId>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The keys asked about.
    pub keys: Vec<u32>,
    /// Other keys that they may have been confused with.
    pub related: Vec<(u32, Likeness)>,
    pub conflicts: Vec<LabelConflict>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// By this, such as `letter case`.
    NearMiss(String),
    /// The part with this name.
    SharedPart(String),
}

impl fmt::Display for Likeness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NearMiss(difference) => write!(f, "differs by {difference}"),
            Self::SharedPart(name) => write!(f, "has the same {name}"),
        }
    }
}
