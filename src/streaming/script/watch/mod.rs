//! Running a script so as to learn what each line of its input made it do.
//!
//! `python` has the interpreter itself take notes. Any other program is fed one line at a time through a `terminal`,
//! and `idle` tells when it is waiting for the next. One that holds back its output even there is run again on each
//! start of its input, by `replay`.

mod idle;
mod method;
mod python;
mod replay;
mod terminal;
mod watched;

pub use watched::{PythonState, Timing, Variable, Watched};
