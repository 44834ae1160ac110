//! Finding, counting and explaining malformed lines and near misses.

mod causes;
mod compare;
mod diagnose;
mod finding;
mod labels;
mod tables;

pub use causes::Problems;
pub use finding::Finding;
pub use labels::LabelConflict;
pub use tables::{cause_table, ledger_table, problem_table};
