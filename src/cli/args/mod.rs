//! The flags that several commands share.

mod job;
mod output;
mod query;
mod resources;
mod scripts;

pub use job::{JobArgs, JoinArgs};
pub use output::{OutputArgs, ReportArgs, destination, row_limit};
pub use query::QueryArgs;
pub use resources::ResourceArgs;
pub use scripts::{NO_REDUCER, WorkArgs};
