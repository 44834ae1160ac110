//! The map stage: which lines reach the join, with what key, and the account of all the others.

mod account;
mod conventions;
mod mapper;
mod quick_numbers;
mod repeats;
mod side;

pub use account::{Account, Ledger};
pub use mapper::{Mapped, Mapper};
pub use side::{Repeats, map_side};
