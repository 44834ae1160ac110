//! The flags that several commands share.

mod job;
mod output;
mod scripts;

pub use job::{JobArgs, JoinArgs};
pub use output::{OutputArgs, ReportArgs, destination, row_limit};
pub use scripts::{NO_REDUCER, WorkArgs};
