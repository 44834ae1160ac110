//! `joinscope combine` and `joinscope reduce`.

mod combine;
mod groups;
mod partial;
mod rows;
mod totals;
mod values;

pub use combine::combine;
pub use partial::merge;
pub use rows::reduce_rows;
pub use totals::{reduce_partly, reduce_totals};
pub use values::write_totals;
