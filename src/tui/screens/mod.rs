//! A file for each screen, behind the [`Screen`] trait. `tabs` lists those that have a number.

mod chart_slot;
mod context;
mod detail;
mod input;
mod map;
mod output;
mod pages;
mod problems;
#[cfg(feature = "sql")]
mod query;
mod reduce;
mod result;
mod screen;
mod script;
mod shuffle;
mod tab;
mod tabs;

pub use context::Context;
pub use detail::{Asked, DetailPage};
pub use input::LinesPage;
pub use pages::{CountsPage, ListingPage};
pub use screen::{Opened, Painter, Screen, focus_among};
pub use tabs::TABS;
