//! `--where`: a condition on one column.

use anyhow::{Context, Result, ensure};

use crate::text::{Date, Decimal, DecimalMark, NotADate, NotANumber, is_null};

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
    scale: Scale,
}

/// What `<` and `>` compare fields as, which the filter's value decides.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Number(Decimal),
    Date(Date),
    Text,
}

/// Why a field is neither less nor greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incomparable {
    Number(NotANumber),
    Date,
}

impl Comparison {
    fn is_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual | Self::StartsWith)
    }
}

impl Filter {
    /// Cuts `COLUMN<sign>VALUE` at its first sign.
    pub fn split(condition: &str) -> Result<(&str, Comparison, &str)> {
        let cut_at = |at: usize| {
            let (sign, comparison) = SIGNS.iter().find(|(sign, _)| condition[at..].starts_with(sign))?;
            Some((condition[..at].trim(), *comparison, condition[at + sign.len()..].trim()))
        };
        let (column, comparison, value) =
            condition.char_indices().find_map(|(at, _)| cut_at(at)).with_context(|| {
                format!("--where {condition} has no comparison; write COLUMN=VALUE, or use != < > <= >= ^=")
            })?;
        ensure!(
            !comparison.is_order() || Date::parse(value.as_bytes()) != Err(NotADate::Ambiguous),
            "--where {condition} has a date that reads two ways; write the year first, as 2024-02-01"
        );
        Ok((column, comparison, value))
    }

    pub fn new(column: usize, comparison: Comparison, value: String) -> Self {
        let number = Decimal::parse(value.as_bytes(), DecimalMark::Point).map(Scale::Number);
        let scale = number.or_else(|_| Date::parse(value.as_bytes()).map(Scale::Date)).unwrap_or(Scale::Text);
        Self { column, comparison, value, scale }
    }

    /// Whether `field` meets the condition. Equality is of text, so `007` is not `7`. Order is by value
    /// against a number or a date, and a null is neither less nor greater.
    #[inline]
    pub fn test(&self, field: &[u8], mark: DecimalMark) -> Result<bool, Incomparable> {
        let value = self.value.as_bytes();
        let order = || match self.scale {
            Scale::Number(own) => {
                Decimal::parse(field, mark).map(|field| field.compare(own)).map_err(Incomparable::Number)
            }
            Scale::Date(own) => Date::parse(field).map(|field| field.cmp(&own)).or(Err(Incomparable::Date)),
            Scale::Text => Ok(field.cmp(value)),
        };
        Ok(match self.comparison {
            Comparison::Equal => field == value,
            Comparison::NotEqual => field != value,
            Comparison::StartsWith => field.starts_with(value),
            _ if field.is_empty() || (is_null(field) && self.scale != Scale::Text) => false,
            Comparison::Less => order()?.is_lt(),
            Comparison::LessOrEqual => order()?.is_le(),
            Comparison::Greater => order()?.is_gt(),
            Comparison::GreaterOrEqual => order()?.is_ge(),
        })
    }

    pub fn keeps(&self, field: &[u8], mark: DecimalMark) -> bool {
        self.test(field, mark) == Ok(true)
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
