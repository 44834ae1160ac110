//! Finding the fault in the user's own mapper and reducer.
//!
//! A `pipeline` runs the scripts on some lines in one of the ways that Hadoop may. The `bench` compares
//! that with the right `answer`, and shrinks an input on which they differ. The `inquiry` decides what to
//! try, one change at a time, and `diagnose` names what it finds.

mod alter;
mod answer;
mod bench;
mod data;
mod diagnose;
mod hints;
mod inquiry;
mod judge;
mod key_fields;
mod literal;
mod load;
mod pipeline;
mod process;
mod scale;
mod setup;
mod shrink;
mod streaming;
mod verdict;

pub use pipeline::Scripts;
pub use process::stop_all;
pub use scale::{Check, Step, unjudged_task};
pub use streaming::Streaming;
pub use verdict::{Evidence, Fault, FaultKind, InputLine, Standard, Trial, Verdict};
