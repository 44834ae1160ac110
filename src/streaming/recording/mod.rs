//! A recording of the user's scripts at work: every step of every task, in memory.
//!
//! An `excerpt` is the lines to record, which of a large input are a `sample`. `record` runs a job on them, `job` is
//! what it leaves, and `lineage` leads from a line that was printed to those that were read, and back.

mod chain;
mod excerpt;
mod job;
mod key_index;
mod lineage;
mod record;
mod sample;

pub use chain::Recording;
pub use excerpt::{Coverage, Excerpt};
pub use job::{RecordedJob, RecordedTask, ScriptSource, ScriptStep, StepOrigin};
