//! The interface itself, and what follows from it for any source.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::drill_down::DrillDown;
use super::join_detail::JoinDetail;
use super::outline::Outline;
use super::position::{Phase, Position};
use super::records::{Location, SortedRecord};
use super::script_detail::ScriptDetail;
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

    fn detail(&self) -> Detail<'_>;

    /// The same job on the same input, with its keys spread over this many reducers.
    fn with_reducers(&self, reducers: u32, progress: &Progress) -> Result<SharedTrace>;

    /// An input's lines, cut into its columns.
    fn input_lines(&self, input: usize) -> SharedTable;

    fn locate(&self, line: LineId) -> Location;

    /// The line at a location, or the nearest that there is.
    fn line_at(&self, input: usize, location: Location) -> Option<LineId>;

    /// A line's problems, the worst first.
    fn findings(&self, line: LineId) -> Result<Vec<Finding>>;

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

    /// The totals, or the rows.
    fn result(&self) -> SharedTable;
}

/// What a trace knows of the work between its records.
pub enum Detail<'t> {
    Join(&'t dyn JoinDetail),
    Scripts(&'t ScriptDetail),
}

impl dyn Trace {
    pub fn join(&self) -> Result<&dyn JoinDetail> {
        if let Detail::Join(join) = self.detail() { Ok(join) } else { bail!("this needs a join, and not scripts") }
    }

    pub fn scripts(&self) -> Result<&ScriptDetail> {
        if let Detail::Scripts(scripts) = self.detail() { Ok(scripts) } else { bail!("this needs a --mapper") }
    }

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
            Position::MapTask(step) => {
                Some(timeline.position_at((1 + step).min(timeline.steps_of(Phase::Map).end - 1)))
            }
            Position::Shuffle(rank) => same_key(rank).map(Position::Shuffle),
            Position::Reduce { rank, value } => {
                let is_within = |rank: &u32| value < shuffle.value_count(*rank);
                same_key(rank).map(|rank| {
                    if is_within(&rank) { Position::Reduce { rank, value } } else { timeline.end_of_key(rank) }
                })
            }
            Position::Merge => Some(timeline.stepped(Position::Result, -1)),
            Position::Input | Position::Result => Some(position),
        };
        found.unwrap_or_else(|| timeline.start_of(position.phase()))
    }
}
