//! The files that are open: loading them, and asking what must be known to read them.

mod file_watch;
mod loader;
mod menus;
mod state;

pub use loader::Loader;
pub use state::Session;
