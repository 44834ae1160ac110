//! What takes the keys from the screen for a moment: a menu, a page of text or a prompt.

mod help;
mod open;
mod overlay;
mod prompt;

pub use open::Dialogs;
pub use overlay::{Choice, Content, MenuItem, Overlay};
pub use prompt::{Prompt, Purpose};
