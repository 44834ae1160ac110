//! Results, problems and traces as text, CSV and JSON.

mod destination;
mod format;
mod printer;
mod summary;
mod table;

pub use destination::{Destination, is_closed_pipe, remove_unfinished_files};
pub use format::{Encoder, Format, json_string};
pub use printer::{Printer, print_results};
pub use summary::{guesses, left_out};
pub use table::TextTable;
