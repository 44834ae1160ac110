//! The map stage: which lines reach the join, with what key, and the account of all the others.

mod account;
mod conventions;
mod mapper;
mod quick_numbers;
mod records;
mod repeats;
mod side;

pub use account::{Account, Ledger};
pub use mapper::{Mapped, Mapper};
pub use records::{Records, Values};
pub use repeats::SeenLines;
pub use side::{Repeats, map_side, map_side_through};
