//! The one rule for missing values.

/// Whether a field is missing, whatever its column's type.
#[inline]
pub fn is_missing(field: &[u8]) -> bool {
    matches!(field, b"" | b"\\N" | b"NULL")
}

/// Whether a field is missing if its column holds numbers or times. In a text column, `NA` may be a real value.
#[inline]
pub fn is_placeholder(field: &[u8]) -> bool {
    const WORDS: [&[u8]; 8] = [b"-", b"--", b"---", b"NA", b"N/A", b"#N/A", b"NaN", b"NULL"];
    is_missing(field) || WORDS.iter().any(|word| field.eq_ignore_ascii_case(word))
}
