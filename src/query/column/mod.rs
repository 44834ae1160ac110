//! From a column's text to its typed values.

mod numbers;
mod texts;

use anyhow::Result;
use polars::prelude::{Column, PlSmallStr, Series};

use numbers::Numbers;
pub use numbers::{PRECISION, SUMMED_DIGITS, units};
use texts::Texts;

use super::catalog::Field;
use crate::text::{Decimal, NotANumber, is_null};

const UNNAMED: PlSmallStr = PlSmallStr::EMPTY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Text,
    Integer,
    Decimal,
    /// No value has been seen.
    Unknown,
    /// A number of ours, such as `_line`.
    Count,
}

impl Type {
    pub fn word(self) -> &'static str {
        match self {
            Self::Text | Self::Unknown => "text",
            Self::Integer | Self::Count => "integer",
            Self::Decimal => "decimal",
        }
    }
}

/// What some of a column's values say about its type.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    numbers: u64,
    others: u64,
    has_decimals: bool,
    pub has_leading_zeros: bool,
}

impl Evidence {
    #[inline]
    pub fn add(&mut self, value: &[u8], number: Result<Decimal, NotANumber>) {
        self.has_leading_zeros |= matches!(value, [b'0', _, ..]) && value.iter().all(u8::is_ascii_digit);
        self.has_decimals |= number.is_ok_and(|number| number.places() > 0);
        match number {
            Err(NotANumber::Malformed) if is_null(value) => {}
            Err(NotANumber::Malformed) => self.others += 1,
            _ => self.numbers += 1,
        }
    }

    pub fn verdict(&self) -> Type {
        match self {
            Self { numbers: 0, others: 0, .. } => Type::Unknown,
            _ if self.has_leading_zeros || self.others > self.numbers => Type::Text,
            Self { has_decimals: true, .. } => Type::Decimal,
            _ => Type::Integer,
        }
    }
}

/// A column that is ready for polars.
#[derive(Clone)]
pub struct Built {
    /// Numbers, or for text each value's place in the dictionary. polars groups those far faster.
    pub data: Column,
    pub dictionary: Option<Series>,
    /// Says which values did not fit the type.
    pub note: Option<String>,
}

impl Built {
    pub fn bytes(&self) -> u64 {
        let dictionary = self.dictionary.as_ref().map_or(0, |texts| texts.estimated_size() + texts.len() * 16);
        (self.data.as_materialized_series().estimated_size() + dictionary) as u64
    }
}

pub enum Builder {
    Texts(Texts),
    Numbers(Numbers),
}

impl Builder {
    pub fn new(field: &Field) -> Self {
        match field.kind {
            Type::Text => Self::Texts(Texts::new(field.lowercase)),
            _ => Self::Numbers(Numbers::new(field.clone())),
        }
    }

    /// Adds the first `length` bytes of `text`. It is quicker if `text` has at least 16.
    #[inline]
    pub fn push(&mut self, text: &[u8], length: usize) {
        match self {
            Self::Texts(texts) => texts.push(text, length),
            Self::Numbers(numbers) => numbers.push(&text[..length]),
        }
    }

    /// Ends a batch of values, and says how much memory the column needs beside its rows.
    pub fn settle(&mut self) -> u64 {
        match self {
            Self::Texts(texts) => {
                texts.settle();
                texts.dictionary_bytes() as u64
            }
            Self::Numbers(numbers) => numbers.long_bytes() as u64,
        }
    }

    /// None if a column that began as numbers has proved to be text, and must be read again as that.
    pub fn finish(self) -> Result<Option<Built>> {
        match self {
            Self::Texts(texts) => texts.finish().map(Some),
            Self::Numbers(numbers) => numbers.finish(),
        }
    }
}
