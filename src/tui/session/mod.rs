//! The files that are open: loading them, and asking what must be known to read them.

mod amendment;
mod assessor;
mod file_watch;
mod join_loader;
mod loader;
mod menus;
mod script_loader;
mod state;

pub use amendment::amendment_prompt;
pub use loader::{Load, Loader};
pub use state::Session;
