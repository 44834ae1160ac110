//! Reading text as a time, by the same rules as the files' own columns.

use anyhow::Result;
use polars::prelude::{Column, DataType, Expr, Field, Int64Chunked, IntoColumn, IntoSeries, PolarsError};
use sqlparser::ast;

use crate::query::column::{TIMESTAMP, physical};
use crate::value::{Style, Timestamp, Type, Value};

/// What becomes of the zone in text that is read as a timestamp.
#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    ToUtc,
    Ignored,
}

impl Zone {
    /// SQL's plain `timestamp` takes the clock as it is written.
    pub fn of(written: &ast::DataType) -> Self {
        match written {
            ast::DataType::Timestamp(_, ast::TimezoneInfo::Tz | ast::TimezoneInfo::WithTimeZone) => Self::ToUtc,
            _ => Self::Ignored,
        }
    }
}

/// Reads text as a date, a timestamp or a time of day.
pub fn read_time(text: Expr, dtype: &DataType, zone: Zone, is_strict: bool) -> Expr {
    let (own, output) = (dtype.clone(), dtype.clone());
    let read = move |texts: Column| {
        let number = |text: &str| {
            let value = match &own {
                DataType::Time => Style::default().read(Type::TimeOfDay, text.as_bytes()).ok().map(|(value, _)| value),
                _ => Timestamp::parse(text.trim().as_bytes(), None).ok().map(|stamp| {
                    let shown_in = stamp.zone.filter(|_| zone == Zone::Ignored).unwrap_or(0);
                    Value::Moment(if own == DataType::Date { stamp.date.into() } else { stamp.in_zone(shown_in) })
                }),
            };
            let failure =
                || format!("cannot read \"{text}\" as a date or time; give strptime its format, or use try_cast");
            match value {
                None if is_strict => Err(PolarsError::ComputeError(failure().into())),
                value => Ok(value.and_then(physical)),
            }
        };
        let numbers = texts.str()?.iter().map(|text| text.map_or(Ok(None), number));
        let numbers = numbers.collect::<Result<Int64Chunked, PolarsError>>()?.into_series();
        let times = if own == DataType::Time { numbers } else { numbers.cast(&TIMESTAMP)? };
        Ok(times.cast(&own)?.with_name(texts.name().clone()).into_column())
    };
    text.map(read, move |_, field| Ok(Field::new(field.name.clone(), output.clone())))
}
