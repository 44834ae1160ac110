//! From a column's text to its typed values.
//!
//! Values are numbered as they are read, so every rule here runs once for each distinct value.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{
    ChunkedArray, Column, IdxCa, Int128Chunked, IntoColumn, IntoSeries, NamedFrom, NewChunkedArray, PlSmallStr, Series,
    StringChunked,
};

use super::catalog::Field;
use crate::join::{KeyTable, Keys, key};
use crate::text::{Decimal, DecimalMark, NotANumber, counted, fit, is_null};

/// The digits that polars' decimals have.
pub const PRECISION: usize = 38;
/// Any number of rows that polars can hold, each with this many digits, has a sum within [`PRECISION`].
pub const SUMMED_DIGITS: usize = 28;
/// What a distinct value costs beside its text: its slot, its place in the table, and polars' view of it.
const BYTES_PER_DISTINCT: usize = 64;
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
    pub fn add(&mut self, value: &[u8], mark: DecimalMark, times: u64) {
        self.has_leading_zeros |= matches!(value, [b'0', _, ..]) && value.iter().all(u8::is_ascii_digit);
        let number = Decimal::parse(value, mark);
        self.has_decimals |= number.is_ok_and(|number| number.places() > 0);
        match number {
            Err(NotANumber::Malformed) if is_null(value) => {}
            Err(NotANumber::Malformed) => self.others += times,
            _ => self.numbers += times,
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

pub struct Builder<'a> {
    field: &'a Field,
    values: KeyTable,
    codes: Vec<u32>,
    batch_codes: Vec<u32>,
    text_bytes: usize,
    /// For [`Type::Count`], which needs no rules. A missing one is -1.
    counts: Vec<i64>,
}

impl<'a> Builder<'a> {
    pub fn new(field: &'a Field) -> Self {
        Self { field, values: KeyTable::default(), codes: vec![], batch_codes: vec![], text_bytes: 0, counts: vec![] }
    }

    pub fn extend(&mut self, values: &Keys) {
        if self.field.kind == Type::Count {
            let count = |digits: &[u8]| digits.iter().map(|digit| i64::from(digit - b'0')).reduce(|a, b| a * 10 + b);
            self.counts.extend(values.iter().map(|digits| count(digits).unwrap_or(-1)));
            return;
        }
        let known = self.values.len();
        self.values.intern_all(values, &mut self.batch_codes);
        self.codes.extend_from_slice(&self.batch_codes);
        self.text_bytes += (known..self.values.len()).map(|code| self.values.get(code as u32).len()).sum::<usize>();
    }

    /// What the distinct values will take at most.
    pub fn dictionary_bytes(&self) -> u64 {
        (self.values.len() * BYTES_PER_DISTINCT + self.text_bytes * 3) as u64
    }

    /// The whole column overrules the sample wherever that keeps more of its values.
    pub fn finish(self) -> Result<Built> {
        if self.field.kind == Type::Count {
            let has_gaps = self.counts.contains(&-1);
            let data = if has_gaps {
                let counts = self.counts.iter().map(|count| (*count >= 0).then_some(*count));
                polars::prelude::Int64Chunked::from_iter_options(UNNAMED, counts)
            } else {
                ChunkedArray::from_vec(UNNAMED, self.counts)
            };
            return Ok(Built { data: data.into_column(), dictionary: None, note: None });
        }
        if self.field.kind == Type::Text {
            return self.into_text();
        }
        let mut evidence = Evidence::default();
        let mut times = vec![0; self.values.len()];
        self.codes.iter().for_each(|code| times[*code as usize] += 1);
        for (value, times) in self.values.keys().iter().zip(&times) {
            evidence.add(value, DecimalMark::Unknown, *times);
        }
        match (self.field.kind, evidence.verdict()) {
            (_, Type::Text) | (Type::Unknown, Type::Unknown) => self.into_text(),
            _ => self.into_numbers(&times),
        }
    }

    /// Text is compared as keys and groups are, so several spellings may become one value.
    fn into_text(self) -> Result<Built> {
        let (mut texts, mut text) = (KeyTable::default(), Vec::new());
        let code = |value: &[u8]| {
            text.clear();
            key::push_canonical(value, self.field.lowercase, &mut text);
            (!key::is_null_part(value)).then(|| texts.intern(&text))
        };
        let recoded = IdxCa::from_iter_options(UNNAMED, self.values.keys().iter().map(code));
        let mut data = IdxCa::from_vec(UNNAMED, self.codes).into_series();
        if texts.len() < self.values.len() {
            data = recoded.into_series().take(data.idx()?)?;
        }
        let dictionary = StringChunked::from_iter_values(UNNAMED, texts.keys().iter().map(String::from_utf8_lossy));
        Ok(Built { data: data.into_column(), dictionary: Some(dictionary.into_series()), note: None })
    }

    fn into_numbers(self, times: &[u64]) -> Result<Built> {
        let (mut misfits, mut example) = (0, None);
        let read = |(value, times): (&[u8], &u64)| {
            let number = number(value, &self.field.marks);
            if let Some(fault) = number.err().filter(|_| !is_null(value)) {
                misfits += times;
                example.get_or_insert_with(|| (String::from_utf8_lossy(value).into_owned(), fault));
            }
            number.ok()
        };
        let numbers = self.values.keys().iter().zip(times).map(read).collect_vec();
        let places = numbers.iter().flatten().map(|number| number.places()).max().unwrap_or(0);
        let exact = |number: &Option<Decimal>| number.map_or(Some(None), |number| units(number, places).map(Some));
        let values = match numbers.iter().map(exact).collect::<Option<Vec<_>>>() {
            Some(units) => {
                let fit_integers = places == 0 && units.iter().flatten().all(|units| i64::try_from(*units).is_ok());
                let units = Int128Chunked::from_iter_options(UNNAMED, units.into_iter()).into_series();
                if fit_integers {
                    units.cast(&polars::prelude::DataType::Int64)?
                } else {
                    units.into_decimal(PRECISION, places as usize)?
                }
            }
            // Whole numbers this long are names of things, and rounding would make different ones equal.
            None if places == 0 => return self.into_text(),
            None => Series::new(UNNAMED, numbers.iter().map(|number| number.map(Decimal::to_f64)).collect_vec()),
        };
        let note = example.map(|(value, fault)| {
            let advice = if fault == NotANumber::Ambiguous { "; add --decimal-comma or --decimal-point" } else { "" };
            let (name, values, value) = (&self.field.name, counted(misfits, "value"), fit(&value, 40));
            format!("{name} holds numbers, so {values} such as \"{value}\" became null{advice}")
        });
        let data = values.take(&IdxCa::from_vec(UNNAMED, self.codes))?.into_column();
        Ok(Built { data, dictionary: None, note })
    }
}

/// The number that `value` is in every one of the files.
fn number(value: &[u8], marks: &[DecimalMark]) -> Result<Decimal, NotANumber> {
    marks.iter().map(|mark| Decimal::parse(value, *mark)).all_equal_value().unwrap_or(Err(NotANumber::Ambiguous))
}

/// `number * 10^places`, if a sum of such numbers is exact.
pub fn units(number: Decimal, places: u32) -> Option<i128> {
    let widened = Some(number.widened(places)).filter(|widened| !widened.overflowed())?;
    // Up to 14 digits come through floating point exactly, and far faster than through text.
    let scaled = widened.to_f64() * 10_f64.powi(places as i32);
    if scaled.abs() < 1e14 && places < 15 {
        return Some(scaled.round() as i128);
    }
    let units: i128 = widened.to_string().replace('.', "").parse().ok()?;
    (units.unsigned_abs() < 10_u128.pow(SUMMED_DIGITS as u32)).then_some(units)
}
