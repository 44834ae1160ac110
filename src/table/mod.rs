//! Anything that is listed, however long. Finding, filtering, sorting and counting are written once, against [`Table`].

mod ops;
mod picked;
mod rows;

pub use ops::{MAX_SORTED_ROWS, RowCondition, SortOrder, filter, find, in_pages, sort, value_counts};
pub use picked::Picked;
pub use rows::{Entries, Entry, Heading, Link, Role, SharedTable, Table, Tone, computed, share};
