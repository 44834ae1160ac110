//! The records that pass from mappers to reducers, and the lines that they come from.

use std::ops::Range;

use crate::input::LineId;
use crate::table::Tone;

/// Where a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's index among its input's.
    pub file: usize,
    /// From 1.
    pub number: u64,
}

/// One key and value that a mapper printed.
pub struct MapRecord {
    pub key: u32,
    /// As it was printed, tabs included.
    pub value: String,
}

/// A line of input, beside what the mapper made of it.
pub struct MappedLine<'a> {
    pub id: LineId,
    pub location: Location,
    pub text: &'a str,
    /// The parts of `text` that went into the key.
    pub key_spans: &'a [Range<usize>],
    pub tone: Tone,
    pub records: Result<&'a [MapRecord], NoRecord>,
}

/// Why a mapper printed nothing for a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoRecord {
    LeftOut,
    Repeated,
    Filtered,
    Skipped,
}

/// A record as its reducer reads it.
pub struct SortedRecord {
    /// `None` if it was made from several lines, as by a combiner.
    pub line: Option<LineId>,
    pub value: String,
}
