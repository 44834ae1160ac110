//! The pieces that a file is read in.

/// The records that start within `start..end` of one of a side's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The file's index among its side's.
    pub file: usize,
    pub start: u64,
    pub end: u64,
    /// How many of its first lines `--skip-lines` covers. That is known once the chunks before it have been read.
    pub skipped_lines: u64,
}

/// Which reader takes plain lines. Both give the same batch, which a test checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadPath {
    #[default]
    Fast,
    General,
}
