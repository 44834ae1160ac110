//! Results, problems and traces as text, CSV and JSON.

mod destination;
mod explanation;
mod export;
mod format;
mod lesson;
mod page;
mod printer;
mod problems;
mod summary;
mod table;
mod target;
mod trace;
mod verdict;

pub use destination::{Destination, is_closed_pipe};
pub use explanation::explain;
pub use export::export;
pub use format::{Encoder, Format, json_string};
pub use lesson::lesson;
pub use page::{Markup, Page, mark};
pub use printer::Printer;
pub use problems::{excerpt, print_problems};
pub use summary::{guesses, left_out, sample_notice};
pub use table::TextTable;
pub use target::remove_unfinished_files;
pub use trace::trace;
pub use verdict::{verdict_json, verdict_text};
