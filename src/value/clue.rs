//! What reading one field can show, besides its value.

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
