//! Limits on the size of a line.

/// A longer line, or quoted record, is an error and is never held in memory.
pub const MAX_LINE_BYTES: usize = 1 << 20;
pub const MAX_COLUMNS: usize = 1024;
