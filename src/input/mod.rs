//! From files to rows and problems.
//!
//! A [`Source`] gives bytes, `guess` finds its [`Dialect`], and [`scan`] cuts an [`Input`] into
//! chunks that become [`Batch`]es on all cores. `record` owns every rule about lines; `marks` only
//! finds the plain ones quickly.

mod ambiguity;
mod archive;
mod batch;
mod binary;
mod chunk;
mod columns;
mod describe;
mod dialect;
mod guess;
mod head;
mod locate;
mod marks;
mod members;
mod misfits;
mod open;
mod positions;
mod problem;
mod record;
mod samples;
mod scan;
mod snapshot;
mod source;
mod split;
mod stream;
mod styles;
mod suspects;
mod walk;

pub use ambiguity::{Alternative, Ambiguity};
pub use archive::{Codec, unpacked};
pub use batch::{Batch, ColumnReader, Row};
pub use chunk::{Chunk, Reading};
pub use describe::escaped;
pub use dialect::{Dialect, Skipped};
pub use guess::{Candidates, Expected, Guess, Neighbours, Witness, fits_names};
pub use head::Ends;
pub use locate::{Sources, link_chain, locate, refuse_output_among};
pub use open::{Input, InputFile};
pub use problem::{Kind, Note, Problem, Severity};
pub use record::{Record, Shape};
pub use samples::{SAMPLES, Sample};
pub use scan::{Progress, ScanOptions, Turn, lock, scan};
pub use snapshot::Staleness;
pub use source::{Bytes, Source};
pub use split::Split;

/// A longer line, or quoted record, is an error and is never held in memory.
pub const MAX_LINE_BYTES: usize = 1 << 20;
pub const MAX_COLUMNS: usize = 1024;
