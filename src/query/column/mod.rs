//! From a column's text to its typed values.

mod builder;
mod built;
mod numbers;
mod texts;
mod times;

pub use builder::Builder;
pub use built::Built;
pub use numbers::{PRECISION, SUMMED_DIGITS, units};
pub use times::{TIMESTAMP, physical};
