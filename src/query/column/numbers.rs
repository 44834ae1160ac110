//! A column of numbers, as exact as its values allow.

use std::collections::BTreeMap;

use anyhow::Result;
use polars::prelude::{
    Float64Chunked, Int64Chunked, Int128Chunked, IntoColumn, IntoSeries, NewChunkedArray, PlSmallStr,
};

use super::built::Built;
use super::texts::Texts;
use crate::query::catalog::Field;
use crate::value::{Decimal, Spelling, Style, Type, Value, is_padded};

/// The digits that polars' decimals have.
pub const PRECISION: usize = 38;
/// Any number of rows that polars can hold, each with this many digits, has a sum within [`PRECISION`].
pub const SUMMED_DIGITS: usize = 28;
/// Markers in `places` for a null row and for one kept in `long`. No number has this many decimal places.
const NULL: u8 = u8::MAX;
const LONG: u8 = u8::MAX - 1;

pub struct Numbers {
    style: Style,
    is_key: bool,
    is_checked: bool,
    /// Each row is `units / 10^places`, unless it is null or too long for that.
    units: Vec<i64>,
    places: Vec<u8>,
    long: BTreeMap<usize, Decimal>,
    most_places: u32,
    has_misfit: bool,
}

impl Numbers {
    pub fn new(field: &Field, is_checked: bool) -> Self {
        let ((units, places, long), style, is_key) = (Default::default(), field.style.clone(), field.is_key);
        Self { style, is_key, is_checked, units, places, long, most_places: 0, has_misfit: false }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8]) {
        let (units, places) = match self.style.read(Type::Decimal, field) {
            Ok((Value::Number(number), _)) => self.packed(if self.is_key { number.trimmed() } else { number }),
            read => {
                self.has_misfit |= read.is_err();
                (0, NULL)
            }
        };
        self.has_misfit |= (is_padded(field) && !self.is_checked) || (self.is_key && self.most_places > 0);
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
        if self.has_misfit {
            return Ok(None);
        }
        if self.style.kind == Type::Unknown && self.places.iter().all(|places| *places == NULL) {
            let none = Texts::new(Spelling::default(), false).finish()?;
            return Ok(Some(Built { data: none.data.extend_constant(Default::default(), self.units.len())?, ..none }));
        }
        let rows = (0..self.units.len()).map(|row| Some(row).filter(|row| self.places[*row] != NULL));
        let data = if self.most_places == 0 && self.long.is_empty() {
            Int64Chunked::from_iter_options(PlSmallStr::EMPTY, rows.map(|row| Some(self.units[row?]))).into_series()
        } else if rows.clone().flatten().all(|row| self.exact(row).is_some()) {
            let units = Int128Chunked::from_iter_options(PlSmallStr::EMPTY, rows.map(|row| self.exact(row?)));
            units.into_series().into_decimal(PRECISION, self.most_places as usize)?
        } else if self.most_places > 0 {
            Float64Chunked::from_iter_options(PlSmallStr::EMPTY, rows.map(|row| Some(self.inexact(row?)))).into_series()
        } else {
            // Whole numbers this long are identifiers, and rounding would make different ones equal.
            return Ok(None);
        };
        Ok(Some(Built { data: data.into_column(), dictionary: None }))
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
    summable(number.units()?)
}

fn summable(units: i128) -> Option<i128> {
    (units.unsigned_abs() < 10_u128.pow(SUMMED_DIGITS as u32)).then_some(units)
}
