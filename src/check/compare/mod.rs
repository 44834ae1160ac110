//! The right answer, and whether a script's output says the same.

mod answer;
mod literal;
mod oracle;

pub use answer::{ResultForm, unshared_lines};
pub use oracle::Oracle;
