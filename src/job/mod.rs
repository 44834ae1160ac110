//! What a job is: data that says which two logs are joined, on what, and what comes out.
//!
//! A [`Job`] is what a job file holds, with columns by name. [`Changes`] are the flags that amend
//! it. A [`Plan`] is the job with every name resolved against the columns of real inputs.

mod changes;
mod file;
mod filter;
mod how;
mod names;
mod plan;
mod read;
mod side;
mod spec;

pub use changes::Changes;
pub use filter::{Comparison, Filter, Incomparable};
pub use how::{Emits, How};
pub use names::{Field, Names};
pub use plan::{Drill, Measure, Output, Plan, SidePlan};
pub use read::{Quotes, ReadOptions, Separator};
pub use side::{Pair, Side};
pub use spec::{Column, ColumnType, DrillSpec, Job, MAX_REDUCERS, MeasureSpec, PlainForm, SideSpec};
