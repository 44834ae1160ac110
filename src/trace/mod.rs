//! What a MapReduce did, behind one interface.
//!
//! A [`Trace`] has inputs, the records that each line was mapped to, their order after the shuffle, what the reducers
//! held and printed at each step, and the way from any record back to its line. The screens from Input to
//! Result, the pages that `trace` and `explain` print, and the lessons' figures read only this. `indexed` is its source
//! for our own jobs.

mod drill_down;
mod event;
mod indexed;
mod interface;
mod outline;
mod position;
mod records;
mod shuffle;
mod timeline;
mod verdict;
pub mod views;

pub use drill_down::{Explanation, SubjectFilter, Total};
pub use event::{Event, ValueRead};
pub use indexed::{IndexedJoin, IndexedTrace};
pub use interface::{SharedTrace, Trace};
pub use outline::{Outline, RankedColumn};
pub use position::{Phase, Position, Printed};
pub use records::Location;
pub use timeline::Timeline;
pub use verdict::{KeyVerdict, Partner};
