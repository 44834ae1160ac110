//! What a MapReduce did, behind one interface.
//!
//! A [`Trace`] has inputs, the records that each line was mapped to, their order after the shuffle, what the reducers
//! held and printed at each step, and the way from any record back to its line. The screens from Input to
//! Result, the pages that `trace` and `explain` print, and the lessons' figures read only this. `indexed` is its source
//! for our own jobs, and `recorded` for the user's scripts; each adds a [`Detail`] of its own.

mod drill_down;
mod event;
mod indexed;
mod interface;
mod join_detail;
mod outline;
mod position;
mod recorded;
mod records;
mod script_detail;
mod shuffle;
mod timeline;
mod verdict;
pub mod views;

pub use drill_down::Explanation;
pub use event::{Event, ValueRead};
pub use indexed::{IndexedJoin, IndexedTrace};
pub use interface::{Detail, SharedTrace, Trace};
pub use join_detail::{JoinDetail, SubjectFilter, Total};
pub use outline::{Outline, RankedColumn};
pub use position::{Phase, Position, Printed};
pub use recorded::RecordedTrace;
pub use records::Location;
pub use script_detail::{ScriptDetail, VariableChange};
pub use timeline::Timeline;
pub use verdict::{KeyVerdict, Partner};
