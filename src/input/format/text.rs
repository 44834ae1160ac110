//! Blanks, and lines that hold no record.

/// Why a line holds no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    Blank,
    /// A horizontal rule, such as `-----`, or a Markdown code fence.
    Rule,
    Comment,
    Header,
    Title,
    Totals,
    /// It is part of a quoted value that starts on an earlier line.
    Continuation,
    /// It is part of a stack trace, which belongs to the record above it.
    StackTrace,
}

#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t' | b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}
