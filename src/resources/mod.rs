//! What the program may use of the machine: cores, memory, and temporary files for what does not fit.

mod cores;
mod memory;
mod runs;
mod spill;

pub use cores::{cores, limit_threads, threads};
pub use memory::{MemoryWatch, free_memory, has_address_limit, limit_memory};
pub use runs::{Record, Run, RunWriter, merged};
pub use spill::SpillFile;
