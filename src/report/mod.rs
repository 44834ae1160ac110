//! Results, problems and traces as text, CSV and JSON.

mod explanation;
mod handout;
mod lesson;
mod narration;
mod output;
mod problems;
mod script_narration;
mod script_steps;
mod summary;
mod verdict;

pub use explanation::explain;
pub use handout::handout;
pub use lesson::lesson;
pub use narration::{account_of_key, narrate};
pub use output::{
    Destination, Encoder, Format, Markup, Page, Printer, export, is_closed_pipe, mark, remove_unfinished_files,
};
pub use problems::{excerpt, print_problems};
pub use script_narration::{coverage_in_words, failure_in_words, parting_in_words, task_name};
pub use script_steps::{steps_as_json, steps_as_page};
pub use summary::{guesses, left_out, sample_notice};
pub use verdict::{commonest_faults, print_class, verdict_json, verdict_text, write_feedback};
