//! Measures: what is added up for each group.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::value::{Decimal, DecimalMark, is_placeholder};

/// A measure as a job names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum MeasureSpec {
    Count,
    Sum(String),
    Average(String),
    Min(String),
    Max(String),
    Distinct(String),
}

/// How one kind of measure is named and described. Job files, flags and help all read [`MEASURES`].
pub struct MeasureKind {
    /// Its name in a job file, and the start of its column's heading.
    pub word: &'static str,
    pub flag: &'static str,
    pub help: &'static str,
    /// The words before what it measures in a sentence, such as "sum of".
    pub phrase: &'static str,
    /// Makes the measure from the name of its column, which a count ignores.
    pub of: fn(String) -> MeasureSpec,
}

#[rustfmt::skip]
pub const MEASURES: [MeasureKind; 6] = [
    MeasureKind { word: "count", flag: "count", help: "Total the rows [the default measure]", phrase: "number of", of: |_| MeasureSpec::Count },
    MeasureKind { word: "sum", flag: "sum", help: "Total a column, as an exact decimal", phrase: "sum of", of: MeasureSpec::Sum },
    MeasureKind { word: "avg", flag: "avg", help: "Average a column's numbers", phrase: "average", of: MeasureSpec::Average },
    MeasureKind { word: "min", flag: "min", help: "Find a column's least number or earliest time", phrase: "least", of: MeasureSpec::Min },
    MeasureKind { word: "max", flag: "max", help: "Find a column's greatest number or latest time", phrase: "greatest", of: MeasureSpec::Max },
    MeasureKind { word: "distinct", flag: "count-distinct", help: "Count a column's different values", phrase: "number of different", of: MeasureSpec::Distinct },
];

impl MeasureKind {
    pub fn takes_a_column(&self) -> bool {
        (self.of)(String::new()).column().is_some()
    }
}

impl MeasureSpec {
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::Count => None,
            Self::Sum(column)
            | Self::Average(column)
            | Self::Min(column)
            | Self::Max(column)
            | Self::Distinct(column) => Some(column),
        }
    }

    pub fn kind(&self) -> &'static MeasureKind {
        let is_own = |kind: &&MeasureKind| (kind.of)(self.column().unwrap_or_default().into()) == *self;
        MEASURES.iter().find(is_own).expect("every measure has a row in MEASURES")
    }
}

impl fmt::Display for MeasureSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", [self.kind().word].into_iter().chain(self.column()).format(":"))
    }
}

impl TryFrom<String> for MeasureSpec {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (word, column) = text.split_once(':').map_or((&*text, None), |(word, column)| (word, Some(column)));
        let kind = MEASURES.iter().find(|kind| kind.word == word && kind.takes_a_column() == column.is_some());
        kind.map(|kind| (kind.of)(column.unwrap_or_default().into())).ok_or_else(|| {
            let [others @ .., last] = MEASURES.map(|kind| format!("`{}`", (kind.of)("COLUMN".into())));
            format!("unknown measure `{text}`, expected {} or {last}", others.join(", "))
        })
    }
}

impl From<MeasureSpec> for String {
    fn from(measure: MeasureSpec) -> Self {
        measure.to_string()
    }
}

/// How the numbers of one column become one number: within a key, across keys, in the combiner, and across reducers.
///
/// Each of those stages calls only these methods, and may combine in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    /// How many numbers there are, for an average.
    Count,
    Min,
    Max,
}

impl Fold {
    /// The result of no numbers.
    #[inline(always)]
    pub fn empty(self) -> Decimal {
        match self {
            Self::Sum | Self::Count => Decimal::default(),
            Self::Min | Self::Max => Decimal::NONE,
        }
    }

    /// The result of one line's number, which may be [`Decimal::NONE`].
    #[inline(always)]
    pub fn of(self, number: Decimal) -> Decimal {
        match self {
            _ if number.is_none() => self.empty(),
            Self::Count => 1.into(),
            Self::Sum | Self::Min | Self::Max => number,
        }
    }

    #[inline(always)]
    pub fn merge(self, result: &mut Decimal, amount: Decimal) {
        match self {
            Self::Sum | Self::Count => *result += amount,
            Self::Min | Self::Max => {
                let better = if self == Self::Min { Ordering::Less } else { Ordering::Greater };
                if !amount.is_none() && (result.is_none() || amount.compare(*result) == better) {
                    *result = amount;
                }
            }
        }
    }

    /// The result of `times` copies of `amount`, which is at least one.
    #[inline(always)]
    pub fn repeated(self, amount: Decimal, times: u64) -> Decimal {
        match self {
            Self::Sum | Self::Count => amount.times(times),
            Self::Min | Self::Max => amount,
        }
    }

    /// A result as one stage prints it for the next.
    #[inline]
    pub fn read(self, text: &[u8]) -> Option<Decimal> {
        read_number(text).map(|number| if number.is_none() { self.empty() } else { number })
    }

    /// The result of one line's value, as a mapper prints it.
    #[inline]
    pub fn read_value(self, text: &[u8]) -> Option<Decimal> {
        read_number(text).map(|number| self.of(number))
    }
}

#[inline]
fn read_number(text: &[u8]) -> Option<Decimal> {
    Decimal::parse(text, DecimalMark::Point).ok().or_else(|| is_placeholder(text).then_some(Decimal::NONE))
}
