//! The tables that any trace gives, made from its records.

mod map_output;
mod shuffled;
mod transcript;

pub use map_output::map_output;
pub use shuffled::{key_groups, reducer_input, reducer_loads, sorted_output};
pub use transcript::{Transcript, lines_behind};
