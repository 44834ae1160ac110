//! A terminal explorer for MapReduce joins.
//!
//! The modules are layers, and imports point one way. `docs/architecture.md` describes them.

pub mod check;
pub mod cli;
pub mod cluster;
pub mod engine;
pub mod generate;
pub mod index;
pub mod input;
pub mod job;
pub mod lesson;
pub mod problems;
#[cfg(feature = "sql")]
pub mod query;
pub mod report;
pub mod resources;
pub mod streaming;
pub mod table;
pub mod text;
pub mod trace;
pub mod tui;
pub mod value;
