//! Refusing work that would not fit in memory, before the system ends the program for it.

use anyhow::{Result, ensure};

use super::error::QueryError;
use crate::resources::free_memory;
use crate::text::{byte_size, counted};

/// What polars needs to group or sort a row, and for each of its values.
const BYTES_PER_ROW: u64 = 16;
const BYTES_PER_VALUE: u64 = 16;
/// What its threads and the planner's take before any row is read.
const POLARS_BYTES: u64 = 64_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Budget(pub u64);

impl Budget {
    pub fn free() -> Self {
        Self(free_memory())
    }

    pub fn admit_polars(self) -> Result<()> {
        let [least, free] = [POLARS_BYTES, self.0].map(byte_size);
        ensure!(
            self.0 >= POLARS_BYTES,
            "SQL needs {least} of memory to start, and {free} is free; use `joinscope run`"
        );
        Ok(())
    }

    pub fn holds(self, rows: u64, columns: usize) -> bool {
        bytes(rows, columns) <= self.0
    }

    /// Fails unless there is room for a table of this size, and `extra` bytes beside it.
    pub fn admit(self, rows: u64, columns: usize, extra: u64) -> Result<()> {
        let needed = bytes(rows, columns).saturating_add(extra);
        // polars numbers rows with 32 bits.
        if needed <= self.0 && rows < u64::from(u32::MAX) {
            return Ok(());
        }
        let message = format!(
            "the query would not fit in memory: {} of {} need about {}, and {} is free; \
             ask for fewer columns, keep fewer lines with --where, or use `joinscope run`",
            counted(rows, "row"),
            counted(columns, "column"),
            byte_size(needed),
            byte_size(self.0)
        );
        Err(QueryError::new(message, None).into())
    }
}

fn bytes(rows: u64, columns: usize) -> u64 {
    rows.saturating_mul(BYTES_PER_ROW + BYTES_PER_VALUE * columns as u64)
}
