//! Dates and times. Text is read by the rules that files are read by, since polars would guess at a date's order.

use std::time::SystemTime;

use anyhow::Result;
use chrono::{DateTime, NaiveDateTime};
use polars::prelude::{ChunkApply, Column, DataType, Expr, IntoColumn, TimeUnit, lit};
use sqlparser::ast::{self, Spanned};

use super::interval::{DURATION, SECOND, duration_part};
use super::planner::Planner;
use super::read_time::{Zone, read_time};
use super::syntax::{Call, for_children};
use super::value::SqlValue;
use crate::query::column::TIMESTAMP;
use crate::value::{self, Timestamp, zone_suffix};

pub const OF_TIMES: &str =
    "date now strptime strftime date_part date_trunc date_diff time_bucket to_timestamp epoch_ms";

impl SqlValue {
    /// The same moments, as a clock in `zone` shows them.
    pub fn in_zone(self, zone: i32) -> Self {
        let Some(own) = self.zone.filter(|own| *own != zone && self.dtype == TIMESTAMP) else { return self };
        let shifted = self.microseconds() + lit(i64::from(zone - own) * SECOND);
        Self { zone: Some(zone), ..self.with(shifted.cast(TIMESTAMP)) }
    }

    /// What the clocks of `zone` show at these moments. A time with no zone of its own is taken as it is.
    fn on_clocks_of(self, zone: Option<value::Zone>) -> Self {
        let Some(zone) = zone.filter(|_| self.zone.is_some() && self.dtype == TIMESTAMP) else { return self };
        Self::new(shifted(&self.in_zone(0), move |utc| zone.clock_at(utc)), TIMESTAMP)
    }
}

impl Planner<'_> {
    pub(super) fn time_function(&mut self, expr: &ast::Expr, call: &Call) -> Result<SqlValue> {
        match (call.name.as_str(), &call.arguments[..]) {
            ("now", []) => {
                Ok(SqlValue::instant(lit(SystemTime::UNIX_EPOCH.elapsed()?.as_secs() as i64 * SECOND).cast(TIMESTAMP)))
            }
            ("date", [time]) => match self.scalar(time)? {
                time if time.dtype.is_numeric() => Err(self.wrong_arguments(expr, call)),
                time => Ok(self.cast_to_time(time, DataType::Date, Zone::Ignored, true)),
            },
            ("date_part", [part, time]) => self.quoted(part).and_then(|part| self.date_part(expr, &part, time)),
            ("date_trunc", [unit, time]) => self.date_trunc(unit, time),
            ("date_diff", [unit, from, to]) => self.date_diff(expr, [unit, from, to]),
            ("time_bucket", [length, time]) => self.time_bucket(length, time),
            ("to_timestamp", [seconds]) => self.unix_time(seconds),
            ("epoch_ms", [value]) => match self.scalar(value)? {
                number if number.dtype == DataType::Int64 => {
                    Ok(SqlValue::new((number.plain() * lit(1000)).cast(TIMESTAMP), TIMESTAMP))
                }
                time => {
                    Ok(SqlValue::count(self.timestamp(value, time)?.in_zone(0).microseconds().floor_div(lit(1000))))
                }
            },
            ("strftime" | "strptime", _) => self.formatted_time(expr, call),
            _ => Err(self.wrong_arguments(expr, call)),
        }
    }

    pub(super) fn at_time_zone(&mut self, time: &ast::Expr, zone: &ast::Expr) -> Result<SqlValue> {
        let named = self.quoted(zone)?.parse().map_err(|message: String| self.fault(zone, message))?;
        let value = self.scalar(time)?;
        if value.zone.is_some() {
            return Ok(value.on_clocks_of(Some(named)));
        }
        let clocks = self.timestamp(time, value)?;
        Ok(SqlValue::instant(shifted(&clocks, move |clock| clock - value::Zone::offset_of_clock(named, clock))))
    }

    /// A timestamp, on the clocks of `--timezone` if it has a zone.
    pub(super) fn clock(&mut self, time: &ast::Expr) -> Result<SqlValue> {
        Ok(self.scalar(time).and_then(|value| self.timestamp(time, value))?.on_clocks_of(self.timezone()))
    }

    /// `value` as a date, a timestamp or a time of day.
    pub(super) fn cast_to_time(&self, value: SqlValue, dtype: DataType, zone: Zone, is_strict: bool) -> SqlValue {
        let literal = value.literal.as_ref().and_then(|text| Timestamp::parse(text.as_bytes(), None).ok());
        let value = value.on_clocks_of(self.timezone().filter(|_| zone == Zone::Ignored));
        match &value.dtype {
            DataType::String => SqlValue {
                zone: literal
                    .and_then(|stamp| stamp.zone)
                    .filter(|_| dtype == TIMESTAMP && zone == Zone::ToUtc)
                    .map(|_| 0),
                ..SqlValue::new(read_time(value.plain(), &dtype, zone, is_strict), dtype)
            },
            own if *own == TIMESTAMP && dtype == TIMESTAMP => {
                SqlValue { origin: None, twin: None, shows_zone: false, ..value.in_zone(0) }
            }
            _ => SqlValue::new(value.to(&dtype), dtype),
        }
    }

    /// `extract(part from time)` and `date_part('part', time)`.
    pub(super) fn date_part(&mut self, expr: &ast::Expr, part: &str, time: &ast::Expr) -> Result<SqlValue> {
        let time = self.scalar(time)?;
        let part = part.to_lowercase();
        if time.dtype == DURATION {
            return duration_part(&part, &time)
                .ok_or_else(|| self.fault(expr, format!("a length of time has no {part}")));
        }
        let time = if time.dtype == DataType::Time { time } else { self.timestamp(expr, time)? };
        let time = time.on_clocks_of(self.timezone().filter(|_| part != "epoch"));
        let within_minute = |time: &SqlValue| {
            let microseconds = time.plain().dt().microsecond().cast(DataType::Int64);
            time.plain().dt().second().cast(DataType::Int64) * lit(SECOND) + microseconds
        };
        Ok(match part.trim_end_matches('s') {
            "epoch" if time.dtype == TIMESTAMP => {
                let microseconds = time.in_zone(0).microseconds().cast(DataType::Float64);
                SqlValue::new(microseconds / lit(1e6), DataType::Float64)
            }
            "microsecond" => SqlValue::count(within_minute(&time)),
            "millisecond" => SqlValue::count(within_minute(&time).floor_div(lit(1000))),
            _ => self.with_operand(expr, usize::from(matches!(expr, ast::Expr::Function(_))), time)?,
        })
    }

    /// `strftime` and `strptime`, whose formats are C's and DuckDB's where chrono's differ.
    pub(super) fn formatted_time(&mut self, expr: &ast::Expr, call: &Call) -> Result<SqlValue> {
        let wrong = self.fault(expr, format!("{} takes a value, and a format in single quotes", call.name));
        let [value, format] = call.arguments[..] else { return Err(wrong) };
        let format = self.scalar(format)?.literal.ok_or(wrong)?;
        let is_reading = call.name == "strptime";
        let value = if is_reading { SqlValue::new(self.text(value)?, DataType::String) } else { self.scalar(value)? };
        let value = if is_reading || value.dtype == DataType::Time { value } else { self.timestamp(expr, value)? };
        let value = value.on_clocks_of(self.timezone().filter(|_| !format.contains("%z")));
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
            DataType::Datetime(_, Some(_)) => SqlValue {
                zone: Some(0),
                ..SqlValue::new(result.plain().dt().timestamp(TimeUnit::Microseconds).cast(TIMESTAMP), TIMESTAMP)
            },
            _ => result,
        })
    }

    /// Has polars translate `expr`, with `value` as its operand at `index`.
    pub(super) fn with_operand(&mut self, expr: &ast::Expr, index: usize, value: SqlValue) -> Result<SqlValue> {
        let operand = self.add(value).written(expr.span());
        self.translated(&with_child(expr, index, &operand)?, None)
    }

    pub(super) fn timestamp(&self, at: &ast::Expr, value: SqlValue) -> Result<SqlValue> {
        match &value.dtype {
            dtype if *dtype == TIMESTAMP => Ok(value.with(value.plain())),
            DataType::Date | DataType::Datetime(..) | DataType::String | DataType::Null => {
                Ok(self.cast_to_time(value, TIMESTAMP, Zone::ToUtc, true))
            }
            dtype => {
                let advice = if dtype.is_numeric() { "; to_timestamp reads a Unix time" } else { "" };
                let what = if *dtype == DataType::Time { "a time of day" } else { value.described() };
                Err(self.fault(at, format!("{} is {what}, not a date{advice}", value.label)))
            }
        }
    }
}

fn shifted(times: &SqlValue, shift: impl Fn(NaiveDateTime) -> NaiveDateTime + Copy + Send + Sync + 'static) -> Expr {
    let one =
        move |time: i64| Some(shift(DateTime::from_timestamp_micros(time)?.naive_utc()).and_utc().timestamp_micros());
    let all = move |times: Column| Ok(times.i64()?.apply(|time| time.and_then(one)).into_column());
    times.microseconds().map(all, |_, field| Ok(field.clone())).cast(TIMESTAMP)
}

fn with_child(expr: &ast::Expr, index: usize, new: &ast::Expr) -> Result<ast::Expr> {
    let (mut expr, mut indexes) = (expr.clone(), 0..);
    for_children(&mut expr, &mut |child| {
        if indexes.next() == Some(index) {
            child.clone_from(new);
        }
        Ok(())
    })?;
    Ok(expr)
}
