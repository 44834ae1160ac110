//! Guessing how a file is written.
//!
//! Each separator cuts the file's first lines into a [`SampleTable`](table::SampleTable). A table and its layout make a
//! [`Reading`](reading::Reading), and `weigh` keeps the best-supported ones. If one is left, or the choice cannot
//! change the result, that is the [`Guess`]. Otherwise it carries an [`Ambiguity`] for the user to answer.

mod ambiguity;
mod candidates;
mod columns;
mod ends;
mod expected;
mod footer;
mod formats;
mod header_choice;
mod header_search;
mod header_signs;
mod layout;
mod messages;
mod neighbours;
mod question;
mod reading;
mod table;
mod totals;
mod weigh;

pub use ambiguity::{Alternative, Ambiguity};
pub use candidates::{Candidates, Guess};
pub use columns::columns_named;
pub use ends::Ends;
pub use expected::Expected;
pub use formats::{line_format, under_fields_line};
pub use header_signs::fits_names;
pub use messages::has_hadoops_dates;
pub use neighbours::{FileEvidence, Neighbours};
