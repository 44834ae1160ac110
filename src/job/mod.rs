//! What a job is: data that says which two logs are joined, on what, and what comes out.
//!
//! A [`Job`] is what a job file holds, with columns by name. [`Changes`] are the flags that amend
//! it. A [`Plan`] is the job with every name resolved against the columns of real inputs.

mod aspect;
mod changes;
mod file;
mod filter;
mod how;
mod measure;
mod names;
mod pattern;
mod plan;
mod read;
mod side;
mod side_plan;
mod spec;
mod totals;

pub use aspect::Aspect;
pub use changes::{Changes, Resolution};
pub use filter::{Comparison, Condition, Filter};
pub use how::{How, Partners};
pub use measure::{Fold, MEASURES, MeasureKind, MeasureSpec};
pub use names::{Demands, Field, Names, VIRTUAL_COLUMNS};
pub use pattern::Pattern;
pub use plan::{Average, Measure, Output, Plan, compares_columns};
pub use read::{InputFormat, Quotes, ReadOptions, Separator, typed_flag, value_name};
pub use side::{Pair, Side};
pub use side_plan::{PeriodColumn, SidePlan};
pub use spec::{Column, ColumnType, Job, MAX_REDUCERS, Matching, PlainForm};
