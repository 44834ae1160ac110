//! Reading short, plain numbers without the general rules for a column's style.

use fearless_simd::{Level, dispatch};

use crate::input::{ColumnReader, Row};
use crate::value::{Decimal, Style, Type};

/// A mask in which bit n is set if a plain number with n decimals can skip the style's rules. Three decimals may be
/// a group of thousands, so a batch's first such value is read in full, and noted as relying on the decimal mark.
pub fn quick_places(style: &Style, kind: Type) -> u8 {
    match kind.is_number() || kind.is_text() {
        true if style.takes_plain_numbers() => u8::MAX ^ u8::from(!style.is_mark_stated) << 3,
        true => u8::from(style.unit != "%"),
        false => 0,
    }
}

/// Gives `take` the [`quick_number`] of each row from `first` on, and returns the first row that has none.
#[inline(always)]
pub fn take_quick_numbers(
    reader: ColumnReader,
    rows: &[Row],
    first: usize,
    places: u8,
    take: &mut impl FnMut(usize, Decimal),
) -> usize {
    // `dispatch!` is used here only to enable the processor's quicker instructions for counting and shifting bits.
    dispatch!(Level::new(), _simd => {
        let mut index = first;
        while let Some(&row) = rows.get(index) {
            let (padded, length) = reader.padded(row);
            let Some(number) = quick_number(padded, length, places) else { break };
            take(index, number);
            index += 1;
        }
        index
    })
}

/// The first `length` bytes of `padded` as a number, if they are few and have one of the [`quick_places`].
#[inline(always)]
fn quick_number(padded: &[u8], length: usize, places: u8) -> Option<Decimal> {
    let word = padded.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    Decimal::parse_word(word, length).filter(|number| length > 0 && places >> number.places() & 1 == 1)
}
