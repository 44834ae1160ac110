//! Judging the user's own mapper and reducer.
//!
//! An [`Exercise`] holds the lines, the `oracle` that knows the right answer, and the inputs generated from them.
//! `trials` runs the scripts in one of the ways that Hadoop may, `compare` compares two results, and `diagnose` names
//! each fault by an experiment. `judge` does that for one student, and `class` for many. `parting` finds the first
//! wrong step of a recording.

mod class;
mod compare;
mod diagnose;
mod exercise;
mod inputs;
mod judge;
mod oracle;
mod parting;
mod trials;
mod verdict;

pub use class::{Class, Grade, Student};
pub use exercise::{Brief, Exercise};
pub use inputs::placeholder_job;
pub use judge::SliceProgress;
pub use parting::{Assessment, Misstep, Parting};
pub use trials::{Edge, Failure};
pub use verdict::{
    Cause, Contrast, Cure, Detour, EdgeEffect, Evidence, Fault, FaultKind, InputLine, Mistake, Note, Outcome, Question,
    Scattering, ScriptFailure, Standard, Trial, Verdict,
};
