//! The flags that several commands share.

mod job;
mod output;

pub use job::{JobArgs, JoinArgs};
pub use output::{OutputArgs, ReportArgs, destination, row_limit};
