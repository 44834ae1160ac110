//! From a column's text to its typed values.

mod numbers;
mod texts;
mod times;

use anyhow::Result;
use polars::prelude::{Column, PlSmallStr, Series};

use numbers::Numbers;
pub use numbers::{PRECISION, SUMMED_DIGITS, units};
use texts::Texts;
use times::Times;
pub use times::{TIMESTAMP, physical};

use super::catalog::Field;
use crate::value::Type;

const UNNAMED: PlSmallStr = PlSmallStr::EMPTY;

/// A column that is ready for polars.
#[derive(Clone)]
pub struct Built {
    /// Numbers, or for text each value's place in the dictionary. polars groups those far faster.
    pub data: Column,
    pub dictionary: Option<Series>,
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
    Times(Times),
}

impl Builder {
    /// `is_checked` says that the query computes with the column, and that its values all have its type.
    pub fn new(field: &Field, is_checked: bool) -> Self {
        match field.kind {
            Type::Text => Self::of_text(field),
            Type::Decimal if field.style.may_be_versions && !is_checked => Self::of_text(field),
            Type::Unknown | Type::Integer | Type::Decimal => Self::Numbers(Numbers::new(field, is_checked)),
            Type::Date | Type::TimeOfDay | Type::Timestamp | Type::Boolean => {
                Self::Times(Times::new(field.style.clone()))
            }
        }
    }

    pub fn of_text(field: &Field) -> Self {
        Self::Texts(Texts::new(field.spelling.clone(), field.style.quotes_null))
    }

    /// Adds the first `length` bytes of `text`. It is quicker if `text` has at least 16.
    #[inline]
    pub fn push(&mut self, text: &[u8], length: usize) {
        match self {
            Self::Texts(texts) => texts.push(text, length),
            Self::Numbers(numbers) => numbers.push(&text[..length]),
            Self::Times(times) => times.push(&text[..length]),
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
            Self::Times(_) => 0,
        }
    }

    /// None if the column has proved to be text, and must be read again as that.
    pub fn finish(self) -> Result<Option<Built>> {
        match self {
            Self::Texts(texts) => texts.finish().map(Some),
            Self::Numbers(numbers) => numbers.finish(),
            Self::Times(times) => times.finish(),
        }
    }
}
