//! What a field means: its type, whether it is missing, and when two values or two names are the same.
//!
//! A column's [`Profile`] counts what its own values look like, and gives its [`Style`]. A style reads a field as a
//! [`Value`]. A [`Spelling`] writes equal values as equal bytes, for keys and groups. `run`, `--where`, SQL, the
//! explorer and the Hadoop stages all come here, so they agree.

mod decimal;
pub mod loose;
mod missing;
mod name;
mod number;
mod profile;
mod spelling;
mod style;
mod time;

pub use decimal::Decimal;
pub use missing::{is_missing, is_placeholder};
pub use name::{find_name, same_name};
pub use number::{DecimalMark, Number};
pub use profile::{Defaults, Profile};
pub use spelling::{Spelling, is_padded};
pub use style::{Bearing, Style, Type, Value};
pub use time::{DateOrder, Timestamp, zone_suffix};

/// Why a field cannot be read as its column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    NotANumber,
    NotADate,
    /// Such as `1,234`, where the decimal mark is not known.
    AmbiguousNumber,
    /// Such as `01/02/2024`, where the order of day and month is not known.
    AmbiguousDate,
}

/// What one field says about a convention of its column: the decimal mark, or the order of day and month.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue<T> {
    /// It reads the same under any convention, as `12` and `2024-02-01` do.
    None,
    /// Its value depends on the convention, as that of `1,234` or `01/02/2024` does.
    Depends,
    /// It can be read under one convention only, as `3,50` or `25/02/2024` can.
    Shows(T),
}
