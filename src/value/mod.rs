//! What a field means: its type, whether it is missing, and when two values or two names are the same.
//!
//! A column's [`Profile`] counts what its own values look like, and gives its [`Style`]. A style reads a field as a
//! [`Value`]. A [`Spelling`] writes equal values as equal bytes, for keys and groups. `run`, `--where`, SQL, the
//! explorer and the Hadoop stages all come here, so they agree.

mod clue;
mod decimal;
pub mod loose;
mod missing;
mod name;
mod number;
mod period;
mod profile;
mod spelling;
mod style;
mod time;

pub use clue::Unreadable;
pub use decimal::Decimal;
pub use loose::{Difference, SETTLED_LEADS};
pub use missing::{is_missing, is_placeholder};
pub use name::{find_name, same_name};
pub use number::{DecimalMark, Number};
pub use period::{Period, Truncation, Zone};
pub use profile::{Defaults, Profile};
pub use spelling::{Spelling, is_padded};
pub use style::{Style, StyleEvidence, Type, Value};
pub use time::{DateOrder, Timestamp, zone_suffix};
