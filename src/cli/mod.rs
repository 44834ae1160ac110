//! The command line: a file for each command, and the exit codes.

mod args;
mod check;
mod commands;
mod completions;
mod dispatch;
mod explain;
mod explore;
mod generate;
mod hadoop;
mod launch;
mod problems;
mod repeat;
mod run;
mod scripts;
mod signals;
mod sql;
#[cfg(feature = "sql")]
mod sql_answer;
mod stages;
mod status;
mod streaming;
mod trace;

pub use dispatch::main;
pub use repeat::command_line;
