//! The explorer.
//!
//! Keys become actions (`keys`), actions change state (`actions`), each screen says which tables that
//! state calls for (`screens`), and drawing only reads (`widgets`). Whatever may take time runs as a
//! job (`jobs`), so the drawing thread never waits for more than a few milliseconds.

mod actions;
mod app;
mod command_line;
mod console;
mod course;
mod event_loop;
mod jobs;
mod keys;
mod loader;
mod overlay;
mod pane;
mod prompt;
mod screens;
mod terminal;
mod theme;
mod widgets;

pub use app::{App, Effect, Launch, Start};
pub use event_loop::run;
pub use keys::keys_as_markdown;
pub use terminal::{is_editing, restore};
pub use widgets::draw;
