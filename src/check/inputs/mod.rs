//! The lines that scripts are tried on: loading, altering and shrinking them.

mod alter;
mod case;
mod load;
mod shrink;

pub use alter::Alterations;
pub use case::{Case, CaseLine, File, by_file, case, keys, only, text_of};
pub use load::{CaseLoader, Lines};
pub use shrink::{fewest, shrink};
