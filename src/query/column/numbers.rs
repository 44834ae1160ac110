//! A column of numbers, as exact as its values allow.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{Float64Chunked, Int64Chunked, Int128Chunked, IntoColumn, IntoSeries, NewChunkedArray};

use super::{Built, Evidence, Texts, Type, UNNAMED};
use crate::query::catalog::Field;
use crate::text::{Decimal, NotANumber, counted, fit, is_null};

/// The digits that polars' decimals have.
pub const PRECISION: usize = 38;
/// Any number of rows that polars can hold, each with this many digits, has a sum within [`PRECISION`].
pub const SUMMED_DIGITS: usize = 28;
/// Stand for a row's places, which are never as many.
const NULL: u8 = u8::MAX;
const LONG: u8 = u8::MAX - 1;

pub struct Numbers {
    field: Field,
    /// Each row is `units / 10^places`, unless it is null or too long for that.
    units: Vec<i64>,
    places: Vec<u8>,
    long: BTreeMap<usize, Decimal>,
    most_places: u32,
    evidence: Evidence,
    misfits: u64,
    first_misfit: Option<(String, NotANumber)>,
}

impl Numbers {
    pub fn new(field: Field) -> Self {
        let (units, places, long, evidence) = Default::default();
        Self { field, units, places, long, most_places: 0, evidence, misfits: 0, first_misfit: None }
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        // A value must be the same number in every file of the side, since a joined row does not say which it is from.
        let mut readings = self.field.marks.iter().map(|mark| Decimal::parse(value, *mark));
        let number = readings.all_equal_value().unwrap_or(Err(NotANumber::Ambiguous));
        self.evidence.add(value, number);
        let (units, places) = match number {
            Ok(number) => self.packed(number),
            Err(_) if is_null(value) => (0, NULL),
            Err(fault) => {
                self.misfits += 1;
                self.first_misfit.get_or_insert_with(|| (String::from_utf8_lossy(value).into_owned(), fault));
                (0, NULL)
            }
        };
        self.units.push(units);
        self.places.push(places);
    }

    #[inline]
    fn packed(&mut self, number: Decimal) -> (i64, u8) {
        self.most_places = self.most_places.max(number.places());
        match units(number).and_then(|units| i64::try_from(units).ok()) {
            Some(units) => (units, number.places() as u8),
            None => {
                self.long.insert(self.units.len(), number);
                (0, LONG)
            }
        }
    }

    pub fn long_bytes(&self) -> usize {
        self.long.len() * 2 * size_of::<(usize, Decimal)>()
    }

    /// None if the column has proved to be text.
    pub fn finish(self) -> Result<Option<Built>> {
        match (self.field.kind, self.evidence.verdict()) {
            (_, Type::Text) => return Ok(None),
            (Type::Unknown, Type::Unknown) => {
                let none = Texts::new(false).finish()?;
                return Ok(Some(Built {
                    data: none.data.extend_constant(Default::default(), self.units.len())?,
                    ..none
                }));
            }
            _ => {}
        }
        let note = self.first_misfit.as_ref().map(|(value, fault)| {
            let advice = if *fault == NotANumber::Ambiguous { "; add --decimal-comma or --decimal-point" } else { "" };
            let (name, values, value) = (&self.field.name, counted(self.misfits, "value"), fit(value, 40));
            format!("{name} holds numbers, so {values} such as \"{value}\" became null{advice}")
        });
        let rows = (0..self.units.len()).map(|row| Some(row).filter(|row| self.places[*row] != NULL));
        let data = if self.most_places == 0 && self.long.is_empty() {
            Int64Chunked::from_iter_options(UNNAMED, rows.map(|row| Some(self.units[row?]))).into_series()
        } else if rows.clone().flatten().all(|row| self.exact(row).is_some()) {
            let units = Int128Chunked::from_iter_options(UNNAMED, rows.map(|row| self.exact(row?)));
            units.into_series().into_decimal(PRECISION, self.most_places as usize)?
        } else if self.most_places > 0 {
            Float64Chunked::from_iter_options(UNNAMED, rows.map(|row| Some(self.inexact(row?)))).into_series()
        } else {
            // Whole numbers this long are names of things, and rounding would make different ones equal.
            return Ok(None);
        };
        Ok(Some(Built { data: data.into_column(), dictionary: None, note }))
    }

    /// A row's units at the column's places, if a sum of such numbers is exact.
    #[inline]
    fn exact(&self, row: usize) -> Option<i128> {
        match self.places[row] {
            LONG => units(self.long[&row].widened(self.most_places)),
            places if u32::from(places) == self.most_places => Some(self.units[row].into()),
            places => summable(10_i128.pow(self.most_places - u32::from(places)).checked_mul(self.units[row].into())?),
        }
    }

    fn inexact(&self, row: usize) -> f64 {
        let short = || self.units[row] as f64 / 10_f64.powi(self.places[row].into());
        self.long.get(&row).map_or_else(short, |number| number.to_f64())
    }
}

/// `number` without its decimal point, if a sum of such numbers is exact.
#[inline]
pub fn units(number: Decimal) -> Option<i128> {
    // Up to 14 digits come through floating point exactly, and far faster than through text.
    let scaled = number.to_f64() * 10_f64.powi(number.places() as i32);
    match number {
        _ if number.overflowed() => None,
        _ if scaled.abs() < 1e14 => Some((scaled.round() as i64).into()),
        _ => summable(number.to_string().replace('.', "").parse().ok()?),
    }
}

fn summable(units: i128) -> Option<i128> {
    (units.unsigned_abs() < 10_u128.pow(SUMMED_DIGITS as u32)).then_some(units)
}
