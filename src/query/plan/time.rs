//! Dates and times. Text is read by the rules that files are read by, since polars would guess at a date's order.

use anyhow::Result;
use polars::prelude::{
    Column, DataType, Expr, Field, Int64Chunked, IntoColumn, IntoSeries, PolarsError, TimeUnit, lit,
};
use sqlparser::ast::{self, Spanned};

use super::syntax::{Call, for_children};
use super::{Planner, Value};
use crate::query::column::{TIMESTAMP, physical};
use crate::value::{Style, Timestamp, Type, Value as Read, zone_suffix};

const WHOLE_DAYS: [&str; 6] = ["day", "week", "mon", "month", "quarter", "year"];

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
                    Read::Moment(if own == DataType::Date { stamp.date.into() } else { stamp.in_zone(shown_in) })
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

impl Value {
    /// The same moments, as a clock in `zone` shows them.
    pub fn in_zone(self, zone: i32) -> Self {
        let Some(own) = self.zone.filter(|own| *own != zone && self.dtype == TIMESTAMP) else { return self };
        let shifted = self.plain().cast(DataType::Int64) + lit(i64::from(zone - own) * 1_000_000);
        Self { zone: Some(zone), ..self.with(shifted.cast(TIMESTAMP)) }
    }
}

impl Planner<'_> {
    /// `value` as a date, a timestamp or a time of day.
    pub(super) fn cast_to_time(&self, value: Value, dtype: DataType, zone: Zone, is_strict: bool) -> Value {
        let literal = value.literal.as_ref().and_then(|text| Timestamp::parse(text.as_bytes(), None).ok());
        match &value.dtype {
            DataType::String => Value {
                zone: literal
                    .and_then(|stamp| stamp.zone)
                    .filter(|_| dtype == TIMESTAMP && zone == Zone::ToUtc)
                    .map(|_| 0),
                ..Value::new(read_time(value.plain(), &dtype, zone, is_strict), dtype)
            },
            own if *own == TIMESTAMP && dtype == TIMESTAMP => Value { origin: None, twin: None, ..value.in_zone(0) },
            _ => Value::new(value.to(&dtype), dtype),
        }
    }

    /// A time plus or minus an interval. A date stays a date only if the interval is whole days.
    pub(super) fn add_interval(&mut self, expr: &ast::Expr, time: &ast::Expr, interval: &ast::Expr) -> Result<Value> {
        let written = interval.to_string().to_lowercase();
        let mut units = written.split(|c: char| !c.is_alphabetic()).filter(|word| !["", "interval"].contains(word));
        let is_days =
            !written.contains(['.', ':']) && units.all(|unit| WHOLE_DAYS.contains(&unit.trim_end_matches('s')));
        let time = self.scalar(time)?;
        if time.dtype == DataType::Time {
            return Err(self.fault(expr, "an interval cannot be added to a time of day"));
        }
        let is_date = time.dtype == DataType::Date;
        let time = self.timestamp(expr, time)?;
        let sum = Value { zone: time.zone, ..self.with_operand(expr, 0, time)? };
        Ok(if is_date && is_days { Value::new(sum.to(&DataType::Date), DataType::Date) } else { sum })
    }

    /// `extract(part from time)` and `date_part('part', time)`.
    pub(super) fn date_part(&mut self, expr: &ast::Expr, part: &str, time: &ast::Expr) -> Result<Value> {
        let time = self.scalar(time)?;
        let time = if time.dtype == DataType::Time { time } else { self.timestamp(expr, time)? };
        let within_minute = |time: &Value| {
            let microseconds = time.plain().dt().microsecond().cast(DataType::Int64);
            time.plain().dt().second().cast(DataType::Int64) * lit(1_000_000) + microseconds
        };
        Ok(match part.to_lowercase().trim_end_matches('s') {
            "epoch" if time.dtype == TIMESTAMP => {
                let microseconds = time.in_zone(0).plain().cast(DataType::Int64).cast(DataType::Float64);
                Value::new(microseconds / lit(1e6), DataType::Float64)
            }
            "microsecond" => Value::count(within_minute(&time)),
            "millisecond" => Value::count(within_minute(&time).floor_div(lit(1000))),
            _ => self.with_operand(expr, usize::from(matches!(expr, ast::Expr::Function(_))), time)?,
        })
    }

    /// `strftime` and `strptime`, whose formats are C's and DuckDB's where chrono's differ.
    pub(super) fn formatted_time(&mut self, expr: &ast::Expr, call: &Call) -> Result<Value> {
        let wrong = self.fault(expr, format!("{} takes a value, and a format in single quotes", call.name));
        let [value, format] = call.arguments[..] else { return Err(wrong) };
        let format = self.scalar(format)?.literal.ok_or(wrong)?;
        let is_reading = call.name == "strptime";
        let value = if is_reading { Value::new(self.text(value)?, DataType::String) } else { self.scalar(value)? };
        let value = if is_reading || value.dtype == DataType::Time { value } else { self.timestamp(expr, value)? };
        let zone = zone_suffix(value.zone.or(Some(0)));
        let respelled = |part: &str| match is_reading {
            true => part
                .replace(".%f", "%.f")
                .replace(".%g", "%.f")
                .replace("%z", "%#z")
                .replace("%f", "%6f")
                .replace("%g", "%3f"),
            false => part
                .replace("%f", "%6f")
                .replace("%g", "%3f")
                .replace("%n", "%9f")
                .replace("%z", zone.trim_end_matches(":00")),
        };
        let format = format.split("%%").map(respelled).collect::<Vec<_>>().join("%%");
        let respelled = with_child(expr, 1, &ast::Expr::value(ast::Value::SingleQuotedString(format)))?;
        let result = self.with_operand(&respelled, 0, value)?;
        Ok(match result.dtype {
            DataType::Datetime(_, Some(_)) => Value {
                zone: Some(0),
                ..Value::new(result.plain().dt().timestamp(TimeUnit::Microseconds).cast(TIMESTAMP), TIMESTAMP)
            },
            _ => result,
        })
    }

    /// Has polars translate `expr`, with `value` as its nth operand.
    pub(super) fn with_operand(&mut self, expr: &ast::Expr, place: usize, value: Value) -> Result<Value> {
        let operand = self.add(value).written(expr.span());
        self.translated(&with_child(expr, place, &operand)?, None)
    }

    fn timestamp(&self, at: &ast::Expr, value: Value) -> Result<Value> {
        match &value.dtype {
            dtype if *dtype == TIMESTAMP => Ok(value.with(value.plain())),
            DataType::Date | DataType::Datetime(..) | DataType::String | DataType::Null => {
                Ok(self.cast_to_time(value, TIMESTAMP, Zone::ToUtc, true))
            }
            _ => Err(self.fault(at, format!("{} is {}, not a date or time", value.label, value.described()))),
        }
    }
}

fn with_child(expr: &ast::Expr, place: usize, new: &ast::Expr) -> Result<ast::Expr> {
    let (mut expr, mut places) = (expr.clone(), 0..);
    for_children(&mut expr, &mut |child| {
        if places.next() == Some(place) {
            child.clone_from(new);
        }
        Ok(())
    })?;
    Ok(expr)
}
