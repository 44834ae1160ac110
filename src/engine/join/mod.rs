//! The hash join behind `run`: build a table of the smaller side, and probe it with the larger.
//!
//! `whole` does that with one table. `partitioned` does it with many, where one would be slow or would not fit.

mod backlog;
mod build;
mod classes;
mod emit;
mod findings;
mod hints;
mod outcome;
mod partitioned;
mod probe;
mod scatter;
mod whole;
mod work;

pub use outcome::{Outcome, run};
