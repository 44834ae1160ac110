//! Finding the values that do not have their column's type, with a quick test before the full one.

use super::batch::{Batch, ColumnReader, Row};
use crate::job::ColumnType;

impl Batch<'_> {
    /// The rows, in order, whose value in `column` is not of this type.
    pub fn misfits(&self, column: usize, kind: ColumnType) -> Vec<Row> {
        misfits_among(self.rows, self.column(column), kind)
    }
}

pub(super) fn misfits_among(rows: &[Row], reader: ColumnReader, kind: ColumnType) -> Vec<Row> {
    let mut rows = match kind {
        ColumnType::Integer => doubtful(reader, rows, is_plainly_an_integer),
        ColumnType::Word => doubtful(reader, rows, |start, _| start[0].is_ascii_alphabetic()),
        ColumnType::Text | ColumnType::FreeText => return Vec::new(),
    };
    rows.retain(|row| !kind.fits(reader.get(*row)));
    rows
}

/// The rows whose value is empty or fails `clears`, a quick test of its first 16 bytes and its length.
#[inline(never)]
fn doubtful(reader: ColumnReader, rows: &[Row], clears: impl Fn(&[u8; 16], usize) -> bool) -> Vec<Row> {
    let mut doubtful = Vec::new();
    for &row in rows {
        let (start, length) = reader.written_span(row);
        let start = reader.window(start).and_then(<[u8]>::first_chunk);
        if length == 0 || !start.is_some_and(|start| clears(start, length)) {
            doubtful.push(row);
        }
    }
    doubtful
}

/// Up to 16 digits, tested all at once.
#[inline(always)]
fn is_plainly_an_integer(start: &[u8; 16], length: usize) -> bool {
    const EACH_BYTE: u128 = u128::MAX / 0xFF;
    let values = u128::from_le_bytes(*start) ^ (EACH_BYTE * u128::from(b'0'));
    let above_nine = (values | values.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
    above_nine.trailing_zeros() as usize / 8 >= length
}
