//! What a key asks to have done with files.

mod editing;
mod export;
mod next_problem;

pub use editing::{edit_line, edit_script, offer_edit};
pub use export::Exporter;
pub use next_problem::ProblemSearch;
