//! `--where`: a condition on one column.

use anyhow::{Context, Result};

use crate::text::{Decimal, DecimalMark};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    StartsWith,
}

/// Longer signs come first, so that `<=` is not read as `<`.
const SIGNS: [(&str, Comparison); 9] = [
    ("!=", Comparison::NotEqual),
    ("<>", Comparison::NotEqual),
    ("^=", Comparison::StartsWith),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("==", Comparison::Equal),
    ("=", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub column: usize,
    pub comparison: Comparison,
    pub value: String,
    number: Option<Decimal>,
}

impl Filter {
    /// Cuts `COLUMN<sign>VALUE` at its first sign.
    pub fn split(condition: &str) -> Result<(&str, Comparison, &str)> {
        let cut_at = |at: usize| {
            let (sign, comparison) = SIGNS.iter().find(|(sign, _)| condition[at..].starts_with(sign))?;
            Some((condition[..at].trim(), *comparison, condition[at + sign.len()..].trim()))
        };
        condition.char_indices().find_map(|(at, _)| cut_at(at)).with_context(|| {
            format!("--where {condition} has no comparison; write COLUMN=VALUE, or use != < > <= >= ^=")
        })
    }

    pub fn new(column: usize, comparison: Comparison, value: String) -> Self {
        let number = Decimal::parse(value.as_bytes(), DecimalMark::Point).ok();
        Self { column, comparison, value, number }
    }

    /// Equality is of text, so `007` is not `7`. Order is by value against a number, and then a
    /// field that is no number is neither less nor greater.
    pub fn keeps(&self, field: &[u8], mark: DecimalMark) -> bool {
        let value = self.value.as_bytes();
        let order = || match self.number {
            Some(number) => Decimal::parse(field, mark).ok().map(|field| field.compare(number)),
            None => (!field.is_empty()).then(|| field.cmp(value)),
        };
        match self.comparison {
            Comparison::Equal => field == value,
            Comparison::NotEqual => field != value,
            Comparison::StartsWith => field.starts_with(value),
            Comparison::Less => order().is_some_and(|order| order.is_lt()),
            Comparison::LessOrEqual => order().is_some_and(|order| order.is_le()),
            Comparison::Greater => order().is_some_and(|order| order.is_gt()),
            Comparison::GreaterOrEqual => order().is_some_and(|order| order.is_ge()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeps(condition: &str, field: &str) -> bool {
        let (_, comparison, value) = Filter::split(condition).unwrap();
        Filter::new(0, comparison, value.into()).keeps(field.as_bytes(), DecimalMark::Unknown)
    }

    #[test]
    fn numbers_compare_by_value_and_the_rest_as_text() {
        assert!(keeps("age>9", "10"));
        assert!(keeps("age <= 3.5", "3,50"));
        assert!(!keeps("age>9", "unknown"));
        assert!(!keeps("id=7", "007"));
        assert!(keeps("day<2024-02-01", "2024-01-31"));
        assert!(keeps("url^=a=b", "a=b&c"));
    }
}
