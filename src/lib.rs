//! A terminal explorer for MapReduce joins.
//!
//! The modules are layers, and imports point one way. `docs/architecture.md` describes them.

pub mod check;
pub mod cli;
pub mod explore;
pub mod generate;
pub mod hadoop;
pub mod input;
pub mod job;
pub mod join;
pub mod query;
pub mod report;
pub mod text;
pub mod tui;
pub mod value;
