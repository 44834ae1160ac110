//! A column of dates, times or booleans. Each value fits one integer.

use anyhow::Result;
use chrono::{NaiveDateTime, NaiveTime, Timelike};
use polars::prelude::{DataType, Int64Chunked, IntoColumn, IntoSeries, NewChunkedArray, PlSmallStr, TimeUnit};

use super::built::Built;
use crate::value::{Style, Type, Value};

pub const TIMESTAMP: DataType = DataType::Datetime(TimeUnit::Microseconds, None);
const MICROSECONDS_A_DAY: i64 = 86_400_000_000;
const NULL: i64 = i64::MIN;

pub struct Times {
    style: Style,
    values: Vec<i64>,
    has_misfit: bool,
}

impl Times {
    pub fn new(style: Style) -> Self {
        Self { style, values: Vec::new(), has_misfit: false }
    }

    pub fn push(&mut self, field: &[u8]) {
        let value = self.style.value(field);
        self.has_misfit |= value.is_err();
        self.values.push(value.ok().and_then(physical).unwrap_or(NULL));
    }

    /// None if the column has proved to be text.
    pub fn finish(self) -> Result<Option<Built>> {
        let values = || self.values.iter().map(|value| Some(*value).filter(|value| *value != NULL));
        let numbers = Int64Chunked::from_iter_options(PlSmallStr::EMPTY, values()).into_series();
        let data = match self.style.kind {
            _ if self.has_misfit => return Ok(None),
            Type::Boolean => numbers.cast(&DataType::Boolean)?,
            Type::TimeOfDay => numbers.cast(&DataType::Time)?,
            Type::Date if values().flatten().all(|value| value % MICROSECONDS_A_DAY == 0) => {
                numbers.cast(&TIMESTAMP)?.cast(&DataType::Date)?
            }
            _ => numbers.cast(&TIMESTAMP)?,
        };
        Ok(Some(Built { data: data.into_column(), dictionary: None }))
    }
}

/// The integer by which polars keeps a value: a timestamp's microseconds, or the nanoseconds of a time of day.
pub fn physical(value: Value) -> Option<i64> {
    let nanoseconds =
        |time: NaiveTime| i64::from(time.num_seconds_from_midnight()) * 1_000_000_000 + i64::from(time.nanosecond());
    match value {
        Value::Moment(moment) => Some(NaiveDateTime::and_utc(&moment).timestamp_micros()),
        Value::TimeOfDay(time) => Some(nanoseconds(time)),
        Value::Boolean(truth) => Some(truth.into()),
        Value::Missing | Value::Number(_) => None,
    }
}
