//! Submitting a job to Hadoop.
//!
//! A [`Submission`] guesses once how the inputs are written, ships that to the tasks, and drives Hadoop's own commands.

mod client;
mod inputs;
mod output;
mod packing;
mod preview;
mod submit;

pub use client::{Client, Event, Leftovers, NO_HADOOP};
pub use inputs::Inputs;
pub use output::OutputFolder;
pub use preview::near_misses;
pub use submit::{ClusterOptions, Finished, Submission};
