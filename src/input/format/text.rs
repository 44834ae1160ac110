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

/// Where the next of `sought` is in `line`, or else its length. It looks at eight bytes at a time, which for the
/// short fields of a log is quicker than a call to `memchr`.
#[inline(always)]
pub fn next_of<const N: usize>(sought: [u8; N], line: &[u8], from: usize) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let mut at = from.min(line.len());
    while let Some(eight) = line[at..].first_chunk() {
        let zeroed = sought.map(|byte| u64::from_le_bytes(*eight) ^ (ONES * u64::from(byte)));
        let found = zeroed.into_iter().fold(0, |found, word| found | (word.wrapping_sub(ONES) & !word)) & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + line[at..].iter().take_while(|byte| !sought.contains(byte)).count()
}
