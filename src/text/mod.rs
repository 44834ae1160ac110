//! Text helpers that know nothing of joins.

mod order;
mod terminal;
mod words;

pub use order::{natural_order, natural_rank};
pub use terminal::{escape_controls, escape_invisible, fit, is_invisible, pad, width};
pub use words::{
    byte_size, capitalised, closest, commas, counted, grouped_digits, is_in_word, listed, plural, with_article,
    words_in,
};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// `value` without the `'` that keeps a spreadsheet from running it as a formula. `'-5'` is merely in quotes.
#[inline]
pub fn without_formula_guard(value: &[u8]) -> &[u8] {
    match value {
        [b'\'', rest @ ..] if !rest.ends_with(b"'") => {
            let first = rest.iter().find(|byte| **byte != b'\'');
            if matches!(first, Some(b'=' | b'+' | b'-' | b'@')) { rest } else { value }
        }
        _ => value,
    }
}

/// A path or URL without its folders.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
