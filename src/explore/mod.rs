//! The index, the timeline, drill-down and diagnosis. Knows no terminal.

mod diagnose;
mod index;
mod inspect;
mod labels;
mod load;
mod problems;
mod reread;
mod verdict;

pub use diagnose::Finding;
pub use index::{Fate, Index, LineId};
pub use problems::{Cause, Problems};
pub use verdict::{joined_rows, row_noun};
