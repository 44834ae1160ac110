//! Running the scripts on some lines, in one of the ways that Hadoop may.

mod pipeline;
mod runner;
mod setup;

pub use pipeline::{Pipeline, Run};
pub use runner::Failure;
pub use setup::{Edge, Feed, Isolation, Setup, ValueOrder};
