//! Guided lessons. They are data, and every figure in them is read from a trace.

mod cards;
mod figures;
pub mod what_if;

pub use cards::{Lesson, Scene, Show};
