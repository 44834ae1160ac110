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
mod side_plan;
mod spec;

pub use changes::{Answer, Changes};
pub use filter::{Comparison, Condition, Filter};
pub use how::{Emits, How};
pub use names::{Demands, Field, Names};
pub use plan::{Drill, Measure, Output, Plan, compares_columns};
pub use read::{Quotes, ReadOptions, Separator};
pub use side::{Pair, Side};
pub use side_plan::SidePlan;
pub use spec::{Column, ColumnType, DrillSpec, Job, MAX_REDUCERS, Matching, MeasureSpec, PlainForm, SideSpec};
