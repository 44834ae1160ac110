//! Where output goes, and rows, tables and pages in each format.

mod columns;
mod destination;
mod export;
mod format;
mod page;
mod printer;
mod target;

pub use destination::{Destination, is_closed_pipe};
pub use export::export;
pub use format::{Encoder, Format};
pub use page::{Markup, Page, mark};
pub use printer::Printer;
pub use target::remove_unfinished_files;
