//! What only one of our own joins can tell: its flags, its verdicts, and the subjects behind its totals.

use anyhow::Result;

use super::event::Event;
use super::position::{Position, Printed};
use super::records::MappedLine;
use super::verdict::KeyVerdict;
use crate::input::{LineId, Progress};
use crate::problems::LabelConflict;
use crate::table::SharedTable;
use crate::value::Decimal;

/// Totals are broken down by *subject*: a part of the key, such as a student, or else the whole key.
pub trait JoinDetail {
    fn event(&self, position: Position) -> Result<Event>;

    /// The nearest line with a problem after or before `from`, going round at the ends.
    fn next_problem(&self, from: Option<LineId>, forwards: bool) -> Result<Option<LineId>>;

    /// Visits the lines of an input that have these ordinals, which ascend.
    fn read_map_output(&self, input: usize, ordinals: &[u64], visit: &mut dyn FnMut(&MappedLine)) -> Result<()>;

    /// What the reducers hold for each key at a position: a row for each rank.
    fn held(&self, position: Position) -> SharedTable;

    fn printed(&self, part: Printed, progress: &Progress) -> Result<SharedTable>;

    /// The nth total of the result. A job with rows has one: their number.
    fn total(&self, total: usize) -> Option<Total>;

    /// The first total that a key adds to, or else the one that it would add to if it matched.
    fn total_of(&self, key: u32) -> Option<usize>;

    /// The subjects of one total, the largest first. With no total, only unmatched subjects are listed: all of them.
    fn subjects(&self, total: Option<usize>, filter: SubjectFilter) -> SharedTable;

    /// The total whose first measure is greatest.
    fn largest_total(&self) -> Option<usize>;

    fn keys_behind(&self, total: usize) -> Vec<u32>;

    fn subject_of(&self, key: u32) -> u32;

    fn subject_name(&self, subject: u32) -> String;

    /// In order.
    fn keys_of(&self, subject: u32) -> Vec<u32>;

    fn verdict(&self, key: u32) -> KeyVerdict;

    fn label_conflict(&self, key: u32) -> Option<LabelConflict>;
}

pub struct Total {
    /// `None` if the result is not grouped.
    pub name: Option<String>,
    pub measures: Vec<Decimal>,
    /// The measures as they are printed.
    pub texts: Vec<String>,
}

/// Which subjects to list beside a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SubjectFilter {
    #[default]
    Counted,
    /// Those with lines in this input that have no partner.
    Unmatched(usize),
}
