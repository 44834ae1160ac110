//! The trace of our own job. Nothing is recorded: each step is worked out from the index when it is asked for, so
//! the inputs may be of any size.

mod adapter;
mod breakdown;
mod events;
mod explain;
mod flags;
mod join;
mod line_scans;
mod lines;
mod outline;
mod rows;
mod running;
mod sorted;
mod totals;
mod verdicts;

pub use adapter::IndexedTrace;
pub use join::IndexedJoin;
