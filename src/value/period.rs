//! Grouping times by the minute, hour, day or month, in some time zone.

use std::str::FromStr;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone, Timelike};
use chrono_tz::{TZ_VARIANTS, Tz};
use serde::{Deserialize, Serialize};

use super::clue::Unreadable;
use super::decimal::Decimal;
use super::style::{Style, StyleEvidence, Type, Value};
use super::time::{Timestamp, UNKNOWN_YEAR};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Minute,
    Hour,
    Day,
    Month,
}

impl Period {
    pub const ALL: [Self; 4] = [Self::Minute, Self::Hour, Self::Day, Self::Month];

    pub fn word(self) -> &'static str {
        ["minute", "hour", "day", "month"][self as usize]
    }

    /// Cuts a name such as `hour:time` into its period and its column.
    pub fn split(name: &str) -> Option<(Self, &str)> {
        let (word, column) = name.split_once(':')?;
        let period = Self::ALL.into_iter().find(|period| period.word().eq_ignore_ascii_case(word.trim()))?;
        Some((period, column.trim()))
    }
}

/// `--timezone`: a name such as `Asia/Shanghai`, or an offset such as `+08:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Zone {
    Named(Tz),
    Fixed(FixedOffset),
}

impl Zone {
    pub fn clock_at(self, utc: NaiveDateTime) -> NaiveDateTime {
        match self {
            Self::Named(zone) => utc + zone.offset_from_utc_datetime(&utc).fix(),
            Self::Fixed(offset) => utc + offset,
        }
    }

    /// A time that the user typed, with this zone's offset unless it has one of its own.
    pub fn applied_to(self, typed: &str, style: &Style) -> Option<String> {
        let clock = Timestamp::parse_bound(typed, style.order).ok().filter(|stamp| stamp.zone.is_none())?.in_zone(0);
        Some(format!("{clock}{}", self.offset_of_clock(clock)))
    }

    /// A time that the clocks skip, or show twice, takes the offset from before the change.
    pub fn offset_of_clock(self, clock: NaiveDateTime) -> FixedOffset {
        match self {
            Self::Named(zone) => (zone.offset_from_local_datetime(&clock).earliest())
                .unwrap_or_else(|| zone.offset_from_utc_datetime(&(clock - TimeDelta::days(1))))
                .fix(),
            Self::Fixed(offset) => offset,
        }
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let named = TZ_VARIANTS.into_iter().find(|zone| zone.name().eq_ignore_ascii_case(typed)).map(Self::Named);
        let fixed = || Timestamp::parse(format!("2000-01-01 00:00 {typed}").as_bytes(), None).ok()?.zone;
        (named.or_else(|| fixed().and_then(FixedOffset::east_opt).map(Self::Fixed)))
            .ok_or_else(|| format!("unknown time zone {typed}; write one such as UTC, +08:00 or Europe/London"))
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        match zone {
            Zone::Named(zone) => zone.name().into(),
            Zone::Fixed(offset) => offset.to_string(),
        }
    }
}

/// Turns a column's times into the periods that they fall in.
#[derive(Clone, Debug)]
pub struct Truncation {
    pub period: Period,
    pub style: Style,
    /// If `None`, times stay in their column's own zone.
    pub zone: Option<Zone>,
}

impl Truncation {
    /// Whether a column of this style has such periods. Numbers are taken as Unix times.
    pub fn is_possible(&self) -> bool {
        match self.style.kind {
            Type::TimeOfDay => matches!(self.period, Period::Minute | Period::Hour),
            kind => kind.has_date() || kind.is_number() || kind == Type::Unknown,
        }
    }

    /// Appends the period as it is printed, or nothing for a missing value.
    #[inline]
    pub fn push(&self, field: &[u8], out: &mut Vec<u8>) -> Result<StyleEvidence, Unreadable> {
        let kind = if self.style.kind == Type::Unknown { Type::Timestamp } else { self.style.kind };
        let (value, evidence) = self.style.read(kind, field).map_err(|_| Unreadable::NotADate)?;
        let (clock, offset) = match value {
            Value::Moment(clock) => (clock, self.style.zone),
            Value::Number(number) => time_in(number).ok_or(Unreadable::NotADate)?,
            Value::TimeOfDay(time) => (NaiveDateTime::default().date().and_time(time), None),
            Value::Missing | Value::Boolean(_) => return Ok(evidence),
        };
        let in_zone = |(zone, offset): (Zone, i32)| zone.clock_at(clock - TimeDelta::seconds(offset.into()));
        let clock = self.zone.zip(offset).map_or(clock, in_zone);

        let mut text = *b"0000-00-00 00:00";
        let (year, minute) = (clock.year() as u32, if self.period == Period::Minute { clock.minute() } else { 0 });
        let pairs = [year / 100, year % 100, clock.month(), clock.day(), clock.hour(), minute];
        for (at, pair) in [0, 2, 5, 8, 11, 14].into_iter().zip(pairs) {
            (text[at], text[at + 1]) = (b'0' + (pair / 10 % 10) as u8, b'0' + (pair % 10) as u8);
        }
        let start = match kind {
            Type::TimeOfDay => "0000-00-00 ".len(),
            _ if clock.year() == UNKNOWN_YEAR => "0000-".len(),
            _ => 0,
        };
        let end = match self.period {
            Period::Month => "0000-00".len(),
            Period::Day => "0000-00-00".len(),
            Period::Hour | Period::Minute => text.len(),
        };
        out.extend_from_slice(&text[start..end]);
        Ok(evidence)
    }
}

/// A date such as 20240301, or a Unix time from 1973 on in seconds or their thousandths, millionths or billionths.
/// Also gives its offset from UTC, if it has one.
fn time_in(number: Decimal) -> Option<(NaiveDateTime, Option<i32>)> {
    let whole = i64::try_from(number.units()? / 10_i128.pow(number.places())).ok()?;
    if let date @ 19_000_101..=21_991_231 = u32::try_from(whole).unwrap_or(0) {
        return Some((NaiveDate::from_ymd_opt((date / 10_000) as i32, date / 100 % 100, date % 100)?.into(), None));
    }
    let seconds = [1, 1_000, 1_000_000, 1_000_000_000].into_iter().map(|unit| whole / unit);
    let seconds = seconds.into_iter().find(|seconds| (100_000_000..10_000_000_000).contains(seconds))?;
    Some((DateTime::from_timestamp(seconds, 0)?.naive_utc(), Some(0)))
}
