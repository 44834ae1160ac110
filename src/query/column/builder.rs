//! Building a column of any type from its text.

use anyhow::Result;

use super::built::Built;
use super::numbers::Numbers;
use super::texts::Texts;
use super::times::Times;
use crate::query::catalog::Field;
use crate::value::Type;

pub enum Builder {
    Texts(Box<Texts>),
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
        Self::Texts(Box::new(Texts::new(field.spelling.clone(), field.style.quotes_null)))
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

    /// None if the column has proved to be text, and must be read again as text.
    pub fn finish(self) -> Result<Option<Built>> {
        match self {
            Self::Texts(texts) => texts.finish().map(Some),
            Self::Numbers(numbers) => numbers.finish(),
            Self::Times(times) => times.finish(),
        }
    }
}
