//! The index: a key number for each line of both sides. Text is read again from the files when it is needed.

mod labels;
mod lines;
mod load;
mod reread;
pub mod skipped;
mod warnings;

pub use lines::{Block, BlockId, Fate, Index};
pub use load::MEMORY_ADVICE;
pub use reread::{Rereader, row_of};
pub use warnings::notes_again;
