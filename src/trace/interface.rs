//! The interface itself, and what follows from it for any source.

use std::sync::Arc;

use anyhow::Result;

use super::drill_down::DrillDown;
use super::event::Event;
use super::outline::Outline;
use super::position::{Position, Printed};
use super::records::{Location, MappedLine, SortedRecord};
use super::shuffle::Shuffle;
use super::timeline::Timeline;
use crate::input::{LineId, Progress, Source};
use crate::problems::Finding;
use crate::table::SharedTable;
use crate::text::base_name;

pub type SharedTrace = Arc<dyn Trace>;

/// Keys are numbered from 0, in no particular order. A method that returns a `Result` may read files, and so may
/// the rows of any table.
pub trait Trace: DrillDown + Send + Sync {
    fn outline(&self) -> &Outline;

    fn shuffle(&self) -> &Shuffle;

    /// The same job on the same input, with its keys spread over this many reducers.
    fn with_reducers(&self, reducers: u32) -> Result<SharedTrace>;

    fn event(&self, position: Position) -> Result<Event>;

    /// An input's lines, cut into its columns.
    fn input_lines(&self, input: usize) -> SharedTable;

    fn locate(&self, line: LineId) -> Location;

    /// The line at a location, or the nearest that there is.
    fn line_at(&self, input: usize, location: Location) -> Option<LineId>;

    /// A line's problems, the worst first.
    fn findings(&self, line: LineId) -> Result<Vec<Finding>>;

    /// The nearest line with a problem after or before `from`, going round at the ends.
    fn next_problem(&self, from: Option<LineId>, forwards: bool) -> Result<Option<LineId>>;

    /// Visits the lines of an input that have these ordinals, which ascend.
    fn read_map_output(&self, input: usize, ordinals: &[u64], visit: &mut dyn FnMut(&MappedLine)) -> Result<()>;

    /// The key of a line's first record, if it has any.
    fn key_of(&self, line: LineId) -> Option<u32>;

    /// A key as the mapper prints it.
    fn key_text(&self, key: u32) -> String;

    fn find_key(&self, text: &str) -> Option<u32>;

    /// How many of a key's values come from an input.
    fn values_from(&self, key: u32, input: usize) -> u64;

    /// The records at these indexes, which ascend, of the sorted map output.
    fn read_sorted(&self, indexes: &[u64]) -> Result<Vec<SortedRecord>>;

    /// The rank and value at which a reducer reads a line's first record.
    fn reading_of(&self, line: LineId) -> Option<(u32, u64)>;

    /// What the reducers hold for each key at a position: a row for each rank.
    fn held(&self, position: Position) -> SharedTable;

    fn printed(&self, part: Printed, progress: &Progress) -> Result<SharedTable>;

    /// The totals, or the rows.
    fn result(&self) -> SharedTable;
}

impl dyn Trace {
    pub fn timeline(&self) -> Timeline<'_> {
        Timeline { outline: self.outline(), shuffle: self.shuffle() }
    }

    pub fn file_of(&self, line: LineId) -> &Source {
        &self.outline().inputs[line.input].files[self.locate(line).file]
    }

    /// `FILE:LINE`
    pub fn place(&self, line: LineId) -> String {
        format!("{}:{}", self.file_of(line).name, self.locate(line).number)
    }

    /// `FILE:LINE` without the file's folder, for where room is short.
    pub fn short_place(&self, line: LineId) -> String {
        base_name(&self.place(line)).to_owned()
    }

    /// The position that is most like one in another trace, of other data or with other reducers.
    pub fn position_like(&self, other: &dyn Trace, position: Position) -> Position {
        let (timeline, shuffle) = (self.timeline(), self.shuffle());
        let same_key = |rank| Some(shuffle.rank_of(self.find_key(&other.key_text(other.shuffle().key_at(rank)))?));
        let found = match position {
            Position::Map(line) => {
                let last = self.outline().inputs.get(line.input).and_then(|input| input.ledger.read.checked_sub(1));
                last.map(|last| Position::Map(LineId { ordinal: line.ordinal.min(last), ..line }))
            }
            Position::Shuffle(rank) => same_key(rank).map(Position::Shuffle),
            Position::Reduce { rank, value } => {
                same_key(rank).map(|rank| Position::Reduce { rank, value: value.min(shuffle.value_count(rank)) })
            }
            Position::Merge => Some(timeline.stepped(Position::Result, -1)),
            Position::Input | Position::Result => Some(position),
        };
        found.unwrap_or_else(|| timeline.start_of(position.phase()))
    }
}
