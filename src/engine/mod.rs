//! The join itself: keys, the map stage, aggregates, near misses, and the hash join behind `run`.

mod aggregate;
mod bind;
mod join;
pub mod keys;
mod map;
pub mod near;
mod rows;

pub use aggregate::{
    Aggregator, FinalTotals, Partials, Results, Totals, for_each_product, group_name, group_of_key, write_group,
};
pub use bind::{BoundJob, KeyChoice, NoJobFits, Origin, Request, key_choices};
pub use join::{Outcome, run};
pub use keys::{Buckets, KeyTable, Keys, Match, PART_END, Padded, key};
pub use map::{Account, Ledger, Mapped, Mapper, Repeats, map_side};
pub use near::NearMisses;
pub use rows::{NoRows, RowLayout, RowSink, unpadded};
