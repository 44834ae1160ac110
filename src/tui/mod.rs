//! The explorer.
//!
//! Each screen owns its panes, its keys and its drawing. `App` only holds the parts and routes events between them.
//! Whatever reads a file or may take time runs on the `Worker`, so a frame never waits for more than a few
//! milliseconds.

#![cfg_attr(not(feature = "sql"), expect(dead_code, unused_imports, reason = "only the Query tab uses some helpers"))]

mod app;
mod course;
mod dialogs;
mod drawing;
mod errands;
mod event_loop;
mod history;
mod keymap;
mod keys;
mod launch;
mod loaded;
mod navigation;
mod routing;
mod screens;
mod session;
mod terminal;
mod theme;
mod widgets;
mod worker;

pub use app::App;
pub use drawing::draw;
pub use event_loop::run;
pub use history::History;
pub use keymap::keys_as_markdown;
pub use launch::{Effect, Launch, ScreenCommand, ScriptOrigin, ScriptRequest, Start, Subject};
pub use terminal::{is_editing, restore};
