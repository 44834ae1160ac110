//! The pieces that screens are made of. None of them knows which screen it is on.

mod chrome;
mod grid;
mod layout;
mod pane;
mod pane_view;
mod panel;
mod sentence;
mod text_box;

pub use chrome::{Footer, draw_timeline, draw_title, tab_label};
pub use layout::{Areas, above_a_table, side_by_side};
pub use pane::Pane;
pub use pane_view::draw_pane;
pub use panel::{Panel, framed, wrapped};
pub use sentence::Sentence;
pub use text_box::{around_cursor, insert_pasted, typed_lines, with_line_feeds};
