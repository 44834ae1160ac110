//! Tab 7: SQL, with ready queries, history and the tables.

mod answer;
mod console;
mod editor;
mod screen;

pub use screen::QUERY_TAB;
