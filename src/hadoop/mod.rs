//! The job on Hadoop Streaming: its mapper, combiner and reducer, and submitting it.
//!
//! The stages read and write the text that `wire` describes, and leave every rule about lines and
//! joins to `input` and `join`. A [`Submission`] guesses how the inputs are written once, ships
//! that as [`Settings`], and drives Hadoop's own commands.

mod client;
mod combine;
mod counters;
mod inputs;
mod locale;
mod map;
mod mixed;
mod output;
mod packing;
mod partial;
mod paths;
mod preview;
mod reduce;
mod rows;
mod settings;
mod site;
mod stdin;
mod submit;
mod totals;
mod watch;
mod wire;

pub use client::{Client, NO_HADOOP};
pub use combine::combine;
pub use counters::{Mapped, reducer_reports};
pub use inputs::Inputs;
pub use map::MapSink;
pub use output::Output;
pub use partial::merge;
pub use preview::near_misses;
pub use rows::reduce_rows;
pub use settings::Settings;
pub use stdin::{Split, map, plan_without_files};
pub use submit::{ClusterOptions, Finished, Submission};
pub use totals::{reduce_partly, reduce_totals};
pub use watch::{Event, Leftovers};
