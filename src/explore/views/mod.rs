//! Each stage of a join as tables, which the explorer draws and `trace` prints.

mod keys;
mod lines;
mod problems;
mod rows;
mod stream;
mod totals;

pub use keys::{explained_keys, key_flags, key_groups, reducer_loads};
pub use lines::{column_of_lines, input_lines, lines_of_keys, map_output};
pub use problems::{causes, ledgers, problem_lines};
pub use rows::{joined_rows, rows_of_key};
pub use stream::{reducer_input, sorted_output};
pub use totals::{parts, running_totals, subjects, totals};
