//! Running the scripts on some lines, in one of the ways that Hadoop may.

mod harness;
mod pipeline;
mod setup;

pub use harness::{Against, Harness, Observation, Symptom};
pub use pipeline::{Failure, Pipeline, ScriptRole, Scripts, Shortcuts};
pub use setup::{Feed, Setup, ValueOrder};
