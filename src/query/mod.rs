//! SQL over both sides, the join, its keys and its problems. The only module that names polars.
//!
//! A query is planned twice. A dry run on empty tables finds its mistakes before any file is read, and
//! shows which columns it uses. Only those are built, and then it is planned and run on them.

mod answer;
mod cache;
mod catalog;
mod column;
mod complete;
mod database;
mod error;
mod load;
mod memory;
mod plan;
mod quoting;
mod suggest;
mod tables;
mod worker;

pub use answer::Answer;
pub use catalog::TableInfo;
pub use database::Database;
pub use error::QueryError;
pub use quoting::{quoted_name, quoted_text};
pub use suggest::Suggestion;
