//! Where the user is: the step, the tab, and the pages opened from it.

mod follow;
mod go_to;
mod navigator;
mod opening;
mod table_keys;

pub use follow::Follower;
pub use go_to::{go_to_example, go_to_typed};
pub use navigator::Navigator;
pub use opening::{explain_selection, open_selection};
pub use table_keys::{TableKeys, add_filter, selected_row_to_copy};
