//! The hash join behind `run`: build a table of the smaller side, and probe it with the larger.

mod build;
mod classes;
mod emit;
mod hints;
mod probe;

pub use probe::{Outcome, run};
