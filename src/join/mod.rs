//! The rules of the join, each written once: key, map, shuffle and reduce.
//!
//! [`run`] strings them together for speed. The explorer, the Streaming stages and `check` call the
//! same pieces.

mod account;
mod buckets;
mod cells;
mod classes;
mod conventions;
mod emit;
mod held;
mod hints;
pub mod key;
mod key_table;
mod keys;
mod map;
pub mod near;
mod results;
mod rows;
mod run;
mod settle;
pub mod shuffle;
mod suggest;
mod task;
mod totals;

pub use account::{Account, Ledger};
pub use buckets::Buckets;
pub use cells::{Cell, Cells, Tally};
pub use conventions::Conventions;
pub use held::most_places;
pub use key_table::{KeyTable, Match};
pub use keys::Keys;
pub use map::Mapper;
pub use near::NearMisses;
pub use results::Results;
pub use rows::{NoRows, RowLayout, RowSink};
pub use run::{Outcome, run};
pub use suggest::{KeyChoice, NoJobFits, key_choices};
pub use task::{Origin, Request, Task};
pub use totals::{Totals, for_each_product, write_group};

/// How many items ahead a loop asks for the memory that it will need.
const PREFETCH_DISTANCE: usize = 16;
