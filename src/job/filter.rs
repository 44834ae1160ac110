//! `--where`: a condition on one column, compared by that column's type.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail};

use crate::value::{
    Decimal, Spelling, Style, StyleEvidence, Type, Unreadable, Value, Zone, is_missing, is_placeholder,
};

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

/// A condition as it was typed, with its column found.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub column: usize,
    pub comparison: Comparison,
    pub value: String,
    /// The zone of a time that is typed with none, in place of its column's.
    pub zone: Option<Zone>,
}

/// A condition that is ready to test fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub column: usize,
    comparison: Comparison,
    bound: Bound,
}

#[derive(Clone, Debug, PartialEq)]
enum Bound {
    /// Fields are respelled, and compared byte by byte.
    Text(Spelling, Vec<u8>),
    /// Fields are read as this type.
    Value(Style, Type, Value),
}

impl Comparison {
    fn is_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual | Self::StartsWith)
    }

    /// A missing value has no order: it differs from every value, and is neither less nor greater.
    #[inline]
    fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == Self::NotEqual, |order| match self {
            Self::Equal | Self::StartsWith => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        })
    }
}

impl Condition {
    /// Cuts `COLUMN<sign>VALUE` at its first sign.
    pub fn split(typed: &str) -> Result<(&str, Comparison, &str)> {
        let cut_at = |at: usize| {
            let (sign, comparison) = SIGNS.iter().find(|(sign, _)| typed[at..].starts_with(sign))?;
            Some((typed[..at].trim(), *comparison, typed[at + sign.len()..].trim()))
        };
        let cut = typed.char_indices().find_map(|(at, _)| cut_at(at));
        cut.with_context(|| format!("--where {typed} has no comparison; write COLUMN=VALUE, or use != < > <= >= ^="))
    }

    /// The type that fields are read as, unless they are compared as text. Text such as `08` takes the value's type.
    pub fn reads_as(&self, style: &Style) -> Option<Type> {
        let is_readable = |kind: &Type| style.literal(*kind, &self.value).is_ok_and(|value| value != Value::Missing);
        match style.kind {
            kind if self.comparison.is_order() && kind.is_text() => {
                Some(Type::of(self.value.as_bytes())).filter(|kind| !kind.is_text())
            }
            kind if self.comparison.is_order() => Some(kind),
            _ if self.comparison == Comparison::StartsWith => None,
            kind => Some(kind).filter(|kind| kind.is_time()).filter(is_readable),
        }
    }

    /// The number that `=` or `!=` compares with, if the column may hold versions, to which `3.1` is not `3.10`.
    pub fn doubtful_number(&self, style: &Style) -> Option<Decimal> {
        let is_doubtful = style.may_be_versions && matches!(self.comparison, Comparison::Equal | Comparison::NotEqual);
        Decimal::parse_plain(self.value.as_bytes()).filter(|_| is_doubtful)
    }

    /// `spelling` normalises the column's values. Fails if the condition's value cannot be compared with the column.
    pub fn to_filter(&self, name: &str, style: &Style, spelling: &Spelling) -> Result<Filter> {
        let Self { column, comparison, value, zone } = self;
        let zoned = zone.filter(|_| style.zone.is_some()).and_then(|zone| zone.applied_to(value, style));
        let bound = match self.reads_as(style).map(|kind| (kind, style.literal(kind, zoned.as_ref().unwrap_or(value))))
        {
            Some((kind, Ok(bound))) if bound != Value::Missing => Bound::Value(style.clone(), kind, bound),
            Some((_, Err(Unreadable::AmbiguousDate))) => {
                bail!("{name} is compared with {value}, which reads two ways; write the year first, as 2024-02-01")
            }
            Some((kind, _)) => {
                bail!("{name} is {}, so it cannot be compared with {value}; ^= compares text", kind.described())
            }
            None if comparison.is_order() && is_duration(value) => {
                bail!("{name} is text, in which 9:30 would come after {value}; use `joinscope sql` to take it apart")
            }
            None => {
                let is_as_written = comparison.is_order() || *comparison == Comparison::StartsWith;
                let as_written = || Spelling::text(spelling.is_lowercase);
                let spelling =
                    if is_as_written || is_placeholder(value.as_bytes()) { as_written() } else { spelling.clone() };
                let value = if style.may_be_versions { value.trim_matches('\'') } else { value };
                return Ok(Filter::on_text(*column, *comparison, &spelling, value));
            }
        };
        Ok(Filter { column: *column, comparison: *comparison, bound })
    }
}

/// Whether `value` is digits with colons, like the duration `45:10`.
fn is_duration(value: &str) -> bool {
    value.split_once(':').is_some_and(|(first, _)| first.parse::<u32>().is_ok())
        && value.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte))
}

impl Filter {
    /// Compares fields with `text` byte by byte, once `spelling` has been applied to both.
    pub fn on_text(column: usize, comparison: Comparison, spelling: &Spelling, text: &str) -> Self {
        Self { column, comparison, bound: Bound::Text(spelling.clone(), spelling.literal(text)) }
    }

    /// Whether `field` meets the condition. An unreadable field is an error, except that `=` and `!=` take one that
    /// is not a date as missing.
    #[inline]
    pub fn test(&self, field: &[u8], scratch: &mut Vec<u8>) -> Result<(bool, StyleEvidence), Unreadable> {
        match &self.bound {
            Bound::Text(spelling, bound) => {
                let field = spelling.apply(field, scratch);
                let holds = match self.comparison {
                    Comparison::Equal => field == bound,
                    Comparison::NotEqual => field != bound,
                    Comparison::StartsWith => field.starts_with(bound),
                    comparison => comparison.holds((!is_missing(field)).then(|| field.cmp(bound))),
                };
                Ok((holds, StyleEvidence::None))
            }
            Bound::Value(style, kind, bound) => match style.read(*kind, field) {
                Ok((value, evidence)) => Ok((self.comparison.holds(value.compare(*bound)), evidence)),
                Err(Unreadable::NotADate) if !self.comparison.is_order() => {
                    Ok((self.comparison.holds(None), StyleEvidence::None))
                }
                Err(fault) => Err(fault),
            },
        }
    }

    /// If the column is compared with a number: [`Self::test`] for a field that has been read as one.
    #[inline]
    pub fn on_numbers(&self) -> Option<impl Fn(Decimal) -> bool> {
        let Bound::Value(_, _, Value::Number(bound)) = self.bound else { return None };
        let verdicts = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| self.comparison.holds(Some(it)));
        Some(
            #[inline(always)]
            move |number: Decimal| verdicts[(number.compare(bound) as i8 + 1) as usize],
        )
    }

    pub fn keeps(&self, field: &[u8]) -> bool {
        matches!(self.test(field, &mut Vec::new()), Ok((true, _)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Defaults, Profile};

    /// Those of the `|`-separated `fields` that the condition keeps, when they are taken as one column.
    fn kept(typed: &str, fields: &str) -> Result<String> {
        let mut profile = Profile::default();
        fields.split('|').for_each(|field| profile.add(field.as_bytes(), false));
        let (style, (name, comparison, value)) = (profile.style(Defaults::default()), Condition::split(typed)?);
        let condition = Condition { column: 0, comparison, value: value.into(), zone: None };
        let filter = condition.to_filter(name, &style, &Spelling::of_values(&style))?;
        Ok(fields.split('|').filter(|field| filter.keeps(field.as_bytes())).collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn fields_compare_by_their_column_s_type() {
        for (condition, fields, expected) in [
            ("age>9", "10|9|NA|unknown", "10"),
            ("kg <= 3.5", "3,50|3,75", "3,50"),
            ("price=5", "5.00|5.50", "5.00"),
            ("price>$100", "$20|$150", "$150"),
            ("share>5", "4%|12%", "12%"),
            ("id=7", "007|7", "7"),
            ("hour>=9", "08|12", "12"),
            ("at>=10:00", "9:05|11:30", "11:30"),
            ("day=2024-01-15", "15/01/2024|16/01/2024", "15/01/2024"),
            ("day>=2024-02", "2024-01-31|2024-02-01|", "2024-02-01"),
            ("at<2024-03-06T00:00Z", "2024-03-06T07:00+08:00|2024-03-06T01:00Z", "2024-03-06T07:00+08:00"),
            ("paid=true", "TRUE|FALSE", "TRUE"),
            ("age!=9", "9|10|NA", "10|NA"),
            ("age=NA", "9|10|NA|", "NA"),
            ("url^=a=b", "a=b&c|b", "a=b&c"),
            ("name>b", "ann|cy|NULL", "cy"),
        ] {
            assert_eq!(kept(condition, fields).unwrap(), expected, "{condition}");
        }
    }

    #[test]
    fn a_value_of_another_type_is_refused() {
        for (condition, fields) in [("age>old", "1|2"), ("day>5", "2024-01-31"), ("price>€5", "$1|$2")] {
            assert!(kept(condition, fields).unwrap_err().to_string().contains("cannot be compared"), "{condition}");
        }
        assert!(kept("lap>45:10", "59:30|101:05|9:30").unwrap_err().to_string().contains("would come after"));
    }
}
