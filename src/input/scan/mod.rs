//! Reading a side in chunks, on all cores. The fast path only finds plain lines; every other line goes to `format`.

mod added_columns;
mod batch;
mod chunk;
mod cores;
mod describe;
mod misfits;
mod offsets;
mod parsed_lines;
mod reader;
mod special_lines;
mod structural_index;

pub use batch::{Batch, ColumnReader, Row, WINDOW_BYTES};
pub use chunk::{Chunk, ReadPath};
pub use cores::{ScanOptions, Turn, scan};
pub use describe::escaped;
pub use reader::Reader;
