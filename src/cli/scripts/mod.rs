//! What the commands do with the user's own scripts.

mod answer;
mod run;
mod scratch;

pub use answer::AnswerArgs;
pub use run::{record, run};
pub use scratch::scratch_folder;
