//! Running a whole Streaming job on this machine, on all cores and in bounded memory.
//!
//! Each mapper reads one of the `splits`. What it prints is sorted and written to disk by `spill`, and each reducer
//! reads a merge of its segments there. `parts` writes the output folder.

mod chain;
mod job;
mod parts;
mod sort_buffer;
mod splits;

pub use job::{LocalJob, RecordCounts};
pub use parts::OutputFolder;
pub use splits::{FileSplit, splits_of};
