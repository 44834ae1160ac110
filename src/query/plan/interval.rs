//! Lengths of time: intervals, differences, and the units that times are cut to.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataType, Expr, RoundMode, TimeUnit, lit};
use sqlparser::ast::{self, BinaryOperator};

use super::coerce::Meeting;
use super::planner::Planner;
use super::value::SqlValue;
use crate::query::column::TIMESTAMP;

pub const DURATION: DataType = DataType::Duration(TimeUnit::Microseconds);
pub const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
/// Buckets are counted from Monday 2000-01-03, so that weeks start on Mondays.
const BUCKET_ORIGIN: i64 = 10_959 * DAY;

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Microseconds(i64),
    Months(i64),
}

const UNITS: [(&[&str], Unit); 10] = [
    (&["microsecond", "us"], Unit::Microseconds(1)),
    (&["millisecond", "ms"], Unit::Microseconds(1000)),
    (&["second", "sec", "s"], Unit::Microseconds(SECOND)),
    (&["minute", "min", "m"], Unit::Microseconds(60 * SECOND)),
    (&["hour", "hr", "h"], Unit::Microseconds(3600 * SECOND)),
    (&["day", "d"], Unit::Microseconds(DAY)),
    (&["week", "w"], Unit::Microseconds(7 * DAY)),
    (&["month", "mon"], Unit::Months(1)),
    (&["quarter"], Unit::Months(3)),
    (&["year", "yr", "y"], Unit::Months(12)),
];

impl Unit {
    fn is_whole_days(self) -> bool {
        !matches!(self, Self::Microseconds(length) if length < DAY)
    }
}

/// Months are kept apart, since they differ in length.
struct Interval {
    months: Option<Expr>,
    microseconds: Expr,
    is_whole_days: bool,
}

impl SqlValue {
    /// The microseconds of a timestamp or a duration.
    pub fn microseconds(&self) -> Expr {
        self.plain().cast(DataType::Int64)
    }

    /// A timestamp or a duration like this one.
    pub fn with_microseconds(&self, microseconds: Expr) -> Self {
        self.with(microseconds.cast(DataType::Int64).cast(self.dtype.clone()))
    }

    fn as_date(&self) -> Self {
        Self::new(self.to(&DataType::Date), DataType::Date)
    }
}

impl Planner<'_> {
    /// An interval as a value, to compare with a difference.
    pub(super) fn duration(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        match self.interval(expr)? {
            Interval { months: None, microseconds, .. } => Ok(SqlValue::new(microseconds.cast(DURATION), DURATION)),
            _ => Err(self.fault(expr, "months and years have no fixed length; add them to a date, or count in days")),
        }
    }

    /// A time plus or minus an interval. A date stays a date only if the interval is whole days.
    pub(super) fn add_interval(
        &mut self,
        expr: &ast::Expr,
        time: &ast::Expr,
        sign: i64,
        by: &ast::Expr,
    ) -> Result<SqlValue> {
        let (time, interval) = (self.scalar(time)?, self.interval(by)?);
        let stays_a_date = time.dtype == DataType::Date && interval.is_whole_days;
        let mut sum =
            if time.dtype == DURATION { self.duration(by).map(|_| time)? } else { self.timestamp(expr, time)? };
        if let Some(months) = interval.months {
            sum = sum.with(sum.plain().dt().offset_by((months * lit(sign)).cast(DataType::String) + lit("mo")));
        }
        let sum = sum.with_microseconds(sum.microseconds() + interval.microseconds * lit(sign));
        Ok(if stays_a_date { sum.as_date() } else { sum })
    }

    /// Arithmetic where an operand is a time or a duration. Dates count in days.
    pub(super) fn time_arithmetic(
        &mut self,
        at: &ast::Expr,
        operator: &BinaryOperator,
        operands @ [a, b]: &[SqlValue; 2],
    ) -> Result<SqlValue> {
        use BinaryOperator::{Minus, Multiply, Plus};
        use DataType::{Date, Duration, Int64};
        let signed = |amount: Expr| if *operator == Minus { lit(0) - amount } else { amount };
        match (&a.dtype, operator, &b.dtype) {
            (Int64, Plus, Date)
            | (Duration(_), Plus, Date | DataType::Datetime(..))
            | (Int64, Multiply, Duration(_)) => self.time_arithmetic(at, operator, &[b.clone(), a.clone()]),
            (Date, Plus | Minus, Int64) => Ok(a.with((a.plain().cast(Int64) + signed(b.plain())).strict_cast(Date))),
            (Duration(_), Multiply, Int64) => Ok(a.with_microseconds(a.microseconds() * b.plain())),
            (_, Plus | Minus, Duration(_)) => {
                let start = if a.dtype == DURATION { a.clone() } else { self.timestamp(at, a.clone())? };
                Ok(start.with_microseconds(start.microseconds() + signed(b.microseconds())))
            }
            (_, Minus, _) if !a.dtype.is_numeric() && !b.dtype.is_numeric() && a.dtype != DataType::Time => {
                let (times, common) = self.unify(at, operands, Meeting::Order)?;
                let difference = times[0].clone().cast(Int64) - times[1].clone().cast(Int64);
                Ok(match common.dtype {
                    Date => SqlValue::count(difference),
                    _ => SqlValue::new(difference.cast(DURATION), DURATION),
                })
            }
            _ => {
                Err(self
                    .fault(at, "times can be subtracted, or moved as in + interval '2 hours'; epoch() gives seconds"))
            }
        }
    }

    /// The start of the unit that a time falls in. From a day up, that is a date.
    pub(super) fn date_trunc(&mut self, unit: &ast::Expr, time: &ast::Expr) -> Result<SqlValue> {
        let (unit, time) = (self.unit(unit)?, self.clock(time)?);
        let start = match unit {
            Unit::Months(months) => time.with(time.plain().dt().truncate(lit(format!("{months}mo")))),
            Unit::Microseconds(length) => bucket(&time, lit(length)),
        };
        Ok(if unit.is_whole_days() { start.as_date() } else { start })
    }

    pub(super) fn time_bucket(&mut self, length: &ast::Expr, time: &ast::Expr) -> Result<SqlValue> {
        Ok(bucket(&self.clock(time)?, self.duration(length)?.microseconds()))
    }

    /// How many times a new unit starts between two times. Weeks are simply sevens of days.
    pub(super) fn date_diff(&mut self, at: &ast::Expr, [unit, from, to]: [&ast::Expr; 3]) -> Result<SqlValue> {
        let (unit, times) = (self.unit(unit)?, [self.clock(from)?, self.clock(to)?]);
        let (times, _) = self.unify(at, &times, Meeting::Order)?;
        let number = |time: &Expr| match unit {
            Unit::Microseconds(length) => time.clone().cast(DataType::Int64).floor_div(lit(length.min(DAY))),
            Unit::Months(months) => {
                let [year, month] =
                    [time.clone().dt().year(), time.clone().dt().month()].map(|it| it.cast(DataType::Int64));
                (year * lit(12) + month - lit(1)).floor_div(lit(months))
            }
        };
        let units = number(&times[1]) - number(&times[0]);
        let is_weeks = unit == Unit::Microseconds(7 * DAY);
        Ok(SqlValue::count(if is_weeks { units.clone().abs().floor_div(lit(7)) * units.sign() } else { units }))
    }

    /// The time that is so many seconds after 1970 began in UTC.
    pub(super) fn unix_time(&mut self, seconds: &ast::Expr) -> Result<SqlValue> {
        let seconds = self.scalar(seconds).and_then(|value| self.number(seconds, &value))?;
        let microseconds = (seconds.to(&DataType::Float64) * lit(1e6)).round(0, RoundMode::HalfAwayFromZero);
        Ok(SqlValue::instant(microseconds.strict_cast(DataType::Int64).cast(TIMESTAMP)))
    }

    /// `interval '1 day 2 hours'`, `interval 3 day` or `interval (n) day`.
    fn interval(&mut self, expr: &ast::Expr) -> Result<Interval> {
        let ast::Expr::Interval(ast::Interval { value, leading_field, last_field: None, .. }) = expr else {
            return Err(self.fault(expr, "write a length of time as in interval '5 minutes'"));
        };
        let amount = self.scalar(value)?;
        let unit = leading_field.iter().join("");
        let parts = match &amount.literal {
            Some(written) => self.parts_of_interval(expr, &format!("{written} {unit}"))?,
            None => vec![(self.whole(value)?, self.unit_named(expr, &unit)?)],
        };
        let mut interval = Interval { months: None, microseconds: lit(0).cast(DataType::Int64), is_whole_days: true };
        for (count, unit) in parts {
            interval.is_whole_days &= unit.is_whole_days();
            let times = |length: i64| count.cast(DataType::Int64) * lit(length);
            match unit {
                Unit::Months(months) => interval.months = Some(interval.months.unwrap_or(lit(0)) + times(months)),
                Unit::Microseconds(length) => interval.microseconds = interval.microseconds + times(length),
            }
        }
        Ok(interval)
    }

    fn parts_of_interval(&self, at: &ast::Expr, written: &str) -> Result<Vec<(Expr, Unit)>> {
        let fault = || self.fault(at, "write an interval as numbers and units, such as '1 day 2 hours'");
        let runs = written.chars().chunk_by(|c| (c.is_alphabetic(), c.is_whitespace()));
        let words = runs
            .into_iter()
            .filter(|((_, is_blank), _)| !is_blank)
            .map(|(_, word)| word.collect::<String>())
            .collect_vec();
        let part = |pair: &[String]| {
            let [count, unit] = pair else { return Err(fault()) };
            let count = count.parse::<f64>().ok().filter(|count| count.abs() < 1e9).ok_or_else(fault)?;
            match self.unit_named(at, unit)? {
                unit if count.fract() == 0.0 => Ok((lit(count as i64), unit)),
                Unit::Microseconds(length) => Ok((lit((count * length as f64).round() as i64), Unit::Microseconds(1))),
                Unit::Months(_) => Err(self.fault(at, "months and years must be whole")),
            }
        };
        if words.is_empty() { Err(fault()) } else { words.chunks(2).map(part).collect() }
    }

    fn unit(&mut self, expr: &ast::Expr) -> Result<Unit> {
        self.quoted(expr).and_then(|word| self.unit_named(expr, &word))
    }

    fn unit_named(&self, at: &ast::Expr, word: &str) -> Result<Unit> {
        let word = word.to_lowercase();
        let is_named = |names: &[&str]| names.iter().any(|name| *name == word || Some(*name) == word.strip_suffix('s'));
        let units = || UNITS.iter().map(|(names, _)| names[0]).join(", ");
        // The shorter units come first, so that `ms` is not taken for a plural of `m`.
        let found = UNITS.into_iter().find(|(names, _)| is_named(names));
        found
            .map(|(_, unit)| unit)
            .ok_or_else(|| self.fault(at, format!("{word} is no unit; the units are {}", units())))
    }
}

fn bucket(time: &SqlValue, length: Expr) -> SqlValue {
    let buckets = (time.microseconds() - lit(BUCKET_ORIGIN)).floor_div(length.clone());
    time.with_microseconds(buckets * length + lit(BUCKET_ORIGIN))
}

/// A length's seconds in all, or its days, or one part of what is left over.
pub fn duration_part(part: &str, length: &SqlValue) -> Option<SqlValue> {
    let (unit, within) = match part.trim_end_matches('s') {
        "epoch" => {
            return Some(SqlValue::new(length.microseconds().cast(DataType::Float64) / lit(1e6), DataType::Float64));
        }
        "day" => (DAY, i64::MAX),
        "hour" => (3600 * SECOND, 24),
        "minute" => (60 * SECOND, 60),
        "second" => (SECOND, 60),
        _ => return None,
    };
    Some(SqlValue::count(length.microseconds().abs().floor_div(lit(unit)) % lit(within) * length.microseconds().sign()))
}

/// As in `2 days, 3:04:05`.
pub fn duration_text(microseconds: i64) -> String {
    let (sign, days, rest) = (if microseconds < 0 { "-" } else { "" }, microseconds / DAY, (microseconds % DAY).abs());
    let (seconds, fraction) = (rest / SECOND, rest % SECOND);
    let days = match days.abs() {
        0 => String::new(),
        1 => format!("{days} day, "),
        _ => format!("{days} days, "),
    };
    let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:06}") };
    format!("{days}{sign}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
