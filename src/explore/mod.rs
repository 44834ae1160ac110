//! The index, the timeline, drill-down and diagnosis. Knows no terminal.
//!
//! An [`Index`] remembers a key number for each line. An [`Exploration`] adds what is worked out once:
//! problems, totals and who is behind them. A [`Timeline`] spreads its keys over reducers, and
//! [`views`] presents any of these as a [`table::Table`] whose rows are made on demand.

mod compare;
mod diagnose;
mod drill;
mod explain;
mod exploration;
mod figures;
mod index;
mod inspect;
mod labels;
mod lesson;
mod load;
mod narrate;
mod problems;
mod reread;
mod running;
mod skipped;
pub mod table;
mod timeline;
mod verdict;
pub mod views;
pub mod what_if;

pub use diagnose::Finding;
pub use drill::{Drill, Standing};
pub use explain::{Explanation, account_of_key};
pub use exploration::Exploration;
pub use index::{Fate, Index, LineId};
pub use lesson::{Card, Lesson, Quiz, Scene, Show};
pub use narrate::{grouped_digits, narrate, part_file, question};
pub use problems::{Cause, Problems};
pub use running::RunningTotals;
pub use timeline::{Position, Timeline};
pub use verdict::{group_name, joined_rows, row_noun};
