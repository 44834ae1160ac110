//! `joinscope map`.

mod mixed;
mod settings;
mod side;
mod stdin;

pub use settings::{Settings, ShippedFile};
pub use side::{MapSink, needs_line_numbers};
pub use stdin::{Split, map, plan_without_files, renamed};
