//! A recording of the user's own scripts as a trace. Each job of a chain is a trace of its own.

mod adapter;
mod outline;
mod tables;

pub use adapter::RecordedTrace;
