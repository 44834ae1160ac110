//! Totals: a partial aggregate for each key on each side, and the groups that they add up to.

mod groups;
mod layout;
mod partial;
mod results;
mod spilled;
mod store;
mod totals;

pub use groups::{group_name, group_of_key};
pub use partial::{Aggregator, Partials};
pub use results::Results;
pub use store::{FinalTotals, TotalsStore};
pub use totals::{Totals, for_each_product, write_group};
