//! The way from a total back to the lines behind it.

use std::fmt;

use anyhow::Result;

use super::verdict::KeyVerdict;
use crate::input::LineId;
use crate::problems::LabelConflict;
use crate::table::SharedTable;
use crate::value::Decimal;

/// Totals are broken down by *subject*: a part of the key, such as a student, or else the whole key.
pub trait DrillDown {
    /// The nth total of the result. A job with rows has one: their number.
    fn total(&self, total: usize) -> Option<Total>;

    /// The first total that a key adds to, or else the one that it would add to if it matched.
    fn total_of(&self, key: u32) -> Option<usize>;

    /// The subjects of one total, the largest first. With no total, only unmatched subjects are listed: all of them.
    fn subjects(&self, total: Option<usize>, filter: SubjectFilter) -> SharedTable;

    fn subject_of(&self, key: u32) -> u32;

    fn subject_name(&self, subject: u32) -> String;

    /// In order.
    fn keys_of(&self, subject: u32) -> Vec<u32>;

    fn verdict(&self, key: u32) -> KeyVerdict;

    fn label_conflict(&self, key: u32) -> Option<LabelConflict>;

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

pub struct Total {
    /// `None` if the result is not grouped.
    pub name: Option<String>,
    pub measures: Vec<Decimal>,
}

/// Which subjects to list beside a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SubjectFilter {
    #[default]
    Counted,
    /// Those with lines in this input that have no partner.
    Unmatched(usize),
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
