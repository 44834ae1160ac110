//! Keys as bytes, lists of them, and the hash table that numbers them.

mod buckets;
mod fill;
pub mod key;
mod list;
mod sieve;
mod table;

pub use buckets::Buckets;
pub use key::{PART_END, write_key};
pub use list::{BLOCK_BYTES, Keys, PREFETCH_DISTANCE, Padded, append_padded};
pub use sieve::Sieve;
pub use table::{KeyTable, Match, unmatched};
