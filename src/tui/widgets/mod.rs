//! The pieces that screens are made of. None of them knows which screen it is on.

mod cell;
mod chart;
mod chrome;
mod contrast;
mod grid;
mod layout;
mod pane;
mod pane_view;
mod panel;
mod sentence;
mod source_view;
mod text_box;
mod variables_view;

pub use chart::Chart;
pub use chrome::{Footer, draw_timeline, draw_title, tab_label};
pub use contrast::contrast;
pub use layout::{Areas, above_a_table, side_by_side};
pub use pane::Pane;
pub use pane_view::draw_pane;
pub use panel::{Panel, framed, wrapped};
pub use sentence::Sentence;
pub use source_view::SourceView;
pub use text_box::{around_cursor, insert_pasted, typed_lines, with_line_feeds};
pub use variables_view::{variable_lines, variable_width};
