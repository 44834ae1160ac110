//! Text helpers that know nothing of joins.

mod date;
mod decimal;
mod order;
mod screen;
mod words;

pub use date::{Date, NotADate};
pub use decimal::{Decimal, DecimalMark, NotANumber};
pub use order::{natural_order, natural_rank};
pub use screen::{fit, is_invisible, pad, reveal, tame, width};
pub use words::{byte_size, capitalised, closest, commas, counted, listed, plural};

/// Whether a value stands for "nothing here", as databases and spreadsheets spell it.
pub fn is_null(value: &[u8]) -> bool {
    matches!(value, b"" | b"\\N") || value.eq_ignore_ascii_case(b"NA") || value.eq_ignore_ascii_case(b"NULL")
}

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// A path or URL without its folders.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
