//! How a command ends: its exit code, and what it says on stderr.

use std::io::Write;

use crate::text::escape_controls;

/// How a command that gave a result ended. One that gave none returns an error, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Complete = 0,
    /// Lines were left out, or errors or faults were found.
    Flawed = 1,
}

/// Prints lines on stderr, with whatever came from the data made harmless.
pub fn tell(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let text: String = lines.into_iter().map(|line| format!("{}\n", escape_controls(line.as_ref()))).collect();
    // If stderr is closed there is nobody left to tell.
    _ = std::io::stderr().write_all(text.as_bytes());
}
