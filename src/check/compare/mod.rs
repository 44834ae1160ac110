//! Whether two printed results say the same thing, column by column.
//!
//! `rows` finds the rows in what was printed, `words` cuts them up, and `tally` counts or adds them. `form` tries the
//! ways in which a right script may print differently, with the orders and missing words that `layout` proposes.

mod form;
mod layout;
mod literal;
mod rows;
mod tally;
mod words;

pub use form::{Comparison, Form};
pub use rows::Printed;
