//! Dates and times. Text is read by the rules that files are read by, since polars would guess at a date's order.

use anyhow::Result;
use polars::prelude::{DataType, TimeUnit, lit};
use sqlparser::ast::{self, Spanned};

use super::planner::Planner;
use super::read_time::{Zone, read_time};
use super::syntax::{Call, for_children};
use super::value::SqlValue;
use crate::query::column::TIMESTAMP;
use crate::value::{Timestamp, zone_suffix};

const WHOLE_DAYS: [&str; 6] = ["day", "week", "mon", "month", "quarter", "year"];

impl SqlValue {
    /// The same moments, as a clock in `zone` shows them.
    pub fn in_zone(self, zone: i32) -> Self {
        let Some(own) = self.zone.filter(|own| *own != zone && self.dtype == TIMESTAMP) else { return self };
        let shifted = self.plain().cast(DataType::Int64) + lit(i64::from(zone - own) * 1_000_000);
        Self { zone: Some(zone), ..self.with(shifted.cast(TIMESTAMP)) }
    }
}

impl Planner<'_> {
    /// `value` as a date, a timestamp or a time of day.
    pub(super) fn cast_to_time(&self, value: SqlValue, dtype: DataType, zone: Zone, is_strict: bool) -> SqlValue {
        let literal = value.literal.as_ref().and_then(|text| Timestamp::parse(text.as_bytes(), None).ok());
        match &value.dtype {
            DataType::String => SqlValue {
                zone: literal
                    .and_then(|stamp| stamp.zone)
                    .filter(|_| dtype == TIMESTAMP && zone == Zone::ToUtc)
                    .map(|_| 0),
                ..SqlValue::new(read_time(value.plain(), &dtype, zone, is_strict), dtype)
            },
            own if *own == TIMESTAMP && dtype == TIMESTAMP => SqlValue { origin: None, twin: None, ..value.in_zone(0) },
            _ => SqlValue::new(value.to(&dtype), dtype),
        }
    }

    /// A time plus or minus an interval. A date stays a date only if the interval is whole days.
    pub(super) fn add_interval(
        &mut self,
        expr: &ast::Expr,
        time: &ast::Expr,
        interval: &ast::Expr,
    ) -> Result<SqlValue> {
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
        let sum = SqlValue { zone: time.zone, ..self.with_operand(expr, 0, time)? };
        Ok(if is_date && is_days { SqlValue::new(sum.to(&DataType::Date), DataType::Date) } else { sum })
    }

    /// `extract(part from time)` and `date_part('part', time)`.
    pub(super) fn date_part(&mut self, expr: &ast::Expr, part: &str, time: &ast::Expr) -> Result<SqlValue> {
        let time = self.scalar(time)?;
        let time = if time.dtype == DataType::Time { time } else { self.timestamp(expr, time)? };
        let within_minute = |time: &SqlValue| {
            let microseconds = time.plain().dt().microsecond().cast(DataType::Int64);
            time.plain().dt().second().cast(DataType::Int64) * lit(1_000_000) + microseconds
        };
        Ok(match part.to_lowercase().trim_end_matches('s') {
            "epoch" if time.dtype == TIMESTAMP => {
                let microseconds = time.in_zone(0).plain().cast(DataType::Int64).cast(DataType::Float64);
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

    fn timestamp(&self, at: &ast::Expr, value: SqlValue) -> Result<SqlValue> {
        match &value.dtype {
            dtype if *dtype == TIMESTAMP => Ok(value.with(value.plain())),
            DataType::Date | DataType::Datetime(..) | DataType::String | DataType::Null => {
                Ok(self.cast_to_time(value, TIMESTAMP, Zone::ToUtc, true))
            }
            _ => Err(self.fault(at, format!("{} is {}, not a date or time", value.label, value.described()))),
        }
    }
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
