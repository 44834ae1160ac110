//! Finding the fault in the user's own mapper and reducer.
//!
//! A `pipeline` runs the scripts on some lines in one of the ways that Hadoop may. The `harness` compares
//! the result with the `oracle`'s, and shrinks an input on which they differ. The `inquiry` decides what to
//! try, one change at a time, and `diagnose` names what it finds.

mod compare;
mod diagnose;
mod hints;
mod inputs;
mod inquiry;
mod trials;
mod verdict;
mod whole;

pub use trials::Scripts;
pub use verdict::{Evidence, Fault, InputLine, Standard, Verdict};
pub use whole::{Check, SliceProgress, placeholder_job};
