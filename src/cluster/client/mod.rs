//! Hadoop's own commands, their paths and their configuration.

mod commands;
mod locale;
mod paths;
mod site;
mod watch;

pub use commands::{Client, NO_HADOOP};
pub use locale::utf8_locale;
pub use paths::{ListedFile, as_url, literal, literal_in_list, literal_input, refuse_colon, without_host};
pub use site::configuration;
pub use watch::{Event, Leftovers};
