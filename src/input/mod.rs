//! From files to rows and problems.
//!
//! A [`Source`] gives bytes, `guess` finds its [`Dialect`], and `scan` reads an [`Input`] as [`Batch`]es on all cores.

mod files;
mod format;
mod guess;
mod line_id;
mod open;
mod scan;
mod source;
mod styles;
mod threads;

pub use files::{Input, InputFile};
pub use format::{Dialect, Kind, MAX_LINE_BYTES, Note, Problem, Record, Severity, Shape, Skipped, line_end, next_line};
pub use guess::{Alternative, Ambiguity, Candidates, Ends, Expected, Neighbours, fits_names};
pub use line_id::LineId;
pub use scan::{Batch, Chunk, ColumnReader, ReadPath, Reader, Row, ScanOptions, Turn, WINDOW_BYTES, escaped, scan};
pub use source::{
    Bytes, Codec, SAMPLES, Sample, Source, Sources, Staleness, expand, folders_matching, link_chain, locate,
    locate_one, refuse_output_among, unpacked,
};
pub use threads::{Progress, both, lock, on_threads, without_file_access};
