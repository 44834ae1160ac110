//! Anything that is listed, however long. Finding, filtering, sorting and counting are written once, against [`Table`].

mod counts;
mod pages;
mod picked;
mod rows;
mod search;
mod sort;

pub use counts::value_counts;
pub use pages::in_all_pages;
pub use picked::Picked;
pub use rows::{
    Entries, Entry, Heading, Link, NO_VALUE, Role, SharedTable, SoughtText, Table, Tone, column_by_entries, computed,
    rows_where, share,
};
pub use search::{RowCondition, filter, find};
pub use sort::{MAX_SORTED_ROWS, SortOrder, sort, write_sorted};
