//! The verdict of `check`: as text for a student, as JSON for a grade, and as a table for a class.

mod class;
mod hints;
mod json;
mod sheet;
mod words;

pub use class::{commonest_faults, print_class, write_feedback};
pub use json::verdict_json;
pub use sheet::verdict_text;
