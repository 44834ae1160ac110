//! A column's type and conventions, and reading a field by them.

use std::cmp::Ordering;

use chrono::{DateTime, NaiveDateTime, NaiveTime, Timelike};
use serde::{Deserialize, Serialize};

use super::clue::{Clue, Unreadable};
use super::decimal::Decimal;
use super::missing::is_placeholder;
use super::number::{DecimalMark, Number, split_unit};
use super::time::{DateOrder, Timestamp, parse_time_of_day};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// No value has been seen.
    #[default]
    Unknown,
    Text,
    Integer,
    Decimal,
    Date,
    TimeOfDay,
    Timestamp,
    Boolean,
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal)
    }

    /// Whether a value names a day, with or without a time.
    pub fn has_date(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    pub fn is_time(self) -> bool {
        self.has_date() || self == Self::TimeOfDay
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Unknown)
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::Unknown | Self::Text => "text",
            Self::Integer | Self::Decimal => "a number",
            Self::Date | Self::Timestamp => "a date",
            Self::TimeOfDay => "a time of day",
            Self::Boolean => "true or false",
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Unknown | Self::Text => "text",
            Self::Integer => "integer",
            Self::Decimal => "decimal",
            Self::Date => "date",
            Self::TimeOfDay => "time",
            Self::Timestamp => "timestamp",
            Self::Boolean => "boolean",
        }
    }
}

/// How a column is written. The default is for a column that has not been seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub kind: Type,
    pub mark: DecimalMark,
    pub order: Option<DateOrder>,
    /// The user gave the mark or the order, so no value can contradict it.
    pub is_mark_stated: bool,
    pub is_order_stated: bool,
    /// The currency sign or `%` that most of the numbers have.
    pub unit: String,
    /// The fewest decimals that a number has.
    pub places: u32,
    /// The zone of the first time that has one, in seconds east of UTC.
    pub zone: Option<i32>,
    /// Text such as `08`, whose zeros matter and which can still be summed.
    pub is_padded: bool,
    /// Decimals such as `3.9` and `3.10`. They may be versions, so equal numbers are not made one group.
    pub may_be_versions: bool,
    /// The decimal mark under which every number is whole, if there is one.
    pub whole_under: Option<DecimalMark>,
    /// What all of the times look like, with `0` for each digit, if they look alike.
    pub layout: Option<String>,
    /// Some whole number, time or missing value is not in its plain form, such as `1,001`, `25/02/2024` or `NA`.
    pub is_restyled: bool,
    /// `NULL` stands only in quotes, and so is text.
    pub quotes_null: bool,
    /// A value that reads two ways, where nothing decides between them.
    pub ambiguous: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Missing,
    Number(Decimal),
    /// As a clock in the column's zone shows it. A date is its midnight.
    Moment(NaiveDateTime),
    TimeOfDay(NaiveTime),
    Boolean(bool),
}

/// As an amount, a time is seconds with this many decimals.
const TIME_PLACES: u32 = 9;
const NANOSECONDS: i128 = 10_i128.pow(TIME_PLACES);

impl Value {
    /// A number, or a time as one that orders alike. [`Style::time_of`] is the way back.
    #[inline]
    pub fn amount(self) -> Decimal {
        let since_1970 = |clock: NaiveDateTime| {
            let seconds = i128::from(clock.and_utc().timestamp());
            Decimal::new(seconds * NANOSECONDS + i128::from(clock.nanosecond()), TIME_PLACES)
        };
        match self {
            Self::Number(number) => number,
            Self::Moment(clock) => since_1970(clock),
            Self::TimeOfDay(time) => since_1970(NaiveDateTime::default().date().and_time(time)),
            Self::Missing | Self::Boolean(_) => Decimal::NONE,
        }
    }

    /// `None` if either is missing, or they are of different types.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(a.compare(b)),
            (Self::Moment(a), Self::Moment(b)) => Some(a.cmp(&b)),
            (Self::TimeOfDay(a), Self::TimeOfDay(b)) => Some(a.cmp(&b)),
            (Self::Boolean(a), Self::Boolean(b)) => Some(a.cmp(&b)),
            _ => None,
        }
    }
}

/// Whether a field relies on, or contradicts, the guess of its column's decimal mark or date order. A column with
/// both kinds of field would be read two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StyleEvidence {
    None,
    Relies,
    Contradicts,
}

impl Style {
    pub fn of(kind: Type) -> Self {
        Self { kind, mark: DecimalMark::Point, is_mark_stated: true, ..Self::default() }
    }

    /// Whether more values could still decide its type, or how it is read.
    pub fn is_open(&self) -> bool {
        self.kind == Type::Unknown || self.ambiguous.is_some()
    }

    /// Whether `NA` and its like are missing values here.
    pub fn has_placeholders(&self) -> bool {
        !self.kind.is_text() || self.is_padded
    }

    /// Reads a field as `kind`, by the column's conventions. Text is read as a number, as a sum needs it.
    #[inline]
    pub fn read(&self, kind: Type, field: &[u8]) -> Result<(Value, StyleEvidence), Unreadable> {
        let read = match kind {
            Type::Date | Type::Timestamp => Timestamp::parse(field, self.order).map(|stamp| {
                let evidence = evidence(stamp.clue, self.order.unwrap_or(DateOrder::Dmy), self.is_order_stated);
                (Value::Moment(stamp.in_zone(self.zone.unwrap_or(0))), evidence)
            }),
            Type::TimeOfDay => parse_time_of_day(field)
                .map(|time| (Value::TimeOfDay(time), StyleEvidence::None))
                .ok_or(Unreadable::NotADate),
            Type::Boolean => parse_boolean(field)
                .map(|truth| (Value::Boolean(truth), StyleEvidence::None))
                .ok_or(Unreadable::NotANumber),
            Type::Unknown | Type::Text | Type::Integer | Type::Decimal => self.number(field),
        };
        read.or_else(|fault| self.is_placeholder(field).then_some((Value::Missing, StyleEvidence::None)).ok_or(fault))
    }

    /// Reads a field as the column's own type.
    #[inline]
    pub fn value(&self, field: &[u8]) -> Result<Value, Unreadable> {
        self.read(self.kind, field).map(|(value, _)| value)
    }

    /// The time in this column whose [`Value::amount`] is `amount`.
    pub(super) fn time_of(&self, amount: Decimal) -> Option<Value> {
        let units = amount.widened(TIME_PLACES).units().filter(|_| !amount.is_none())?;
        let (seconds, nanoseconds) = (units.div_euclid(NANOSECONDS), units.rem_euclid(NANOSECONDS));
        let clock = DateTime::from_timestamp(seconds.try_into().ok()?, nanoseconds as u32)?.naive_utc();
        Some(if self.kind == Type::TimeOfDay { Value::TimeOfDay(clock.time()) } else { Value::Moment(clock) })
    }

    /// Reads what a user typed to compare with the column. Its point is always a decimal point.
    pub fn literal(&self, kind: Type, typed: &str) -> Result<Value, Unreadable> {
        if kind.has_date() {
            return Ok(Value::Moment(Timestamp::parse_bound(typed, self.order)?.in_zone(self.zone.unwrap_or(0))));
        }
        let has_comma_alone = self.mark == DecimalMark::Comma && !typed.contains('.');
        let mark = if has_comma_alone { DecimalMark::Comma } else { DecimalMark::Point };
        let unit = if self.unit == "%" && !typed.ends_with('%') { "%" } else { "" };
        Self { mark, ..self.clone() }.read(kind, format!("{typed}{unit}").as_bytes()).map(|(value, _)| value)
    }

    /// Whether digits with a point are an ordinary decimal number here, so that a faster parser may take them.
    pub fn takes_plain_numbers(&self) -> bool {
        matches!(self.mark, DecimalMark::Point | DecimalMark::LikelyPoint) && self.unit != "%"
    }

    #[inline]
    fn number(&self, field: &[u8]) -> Result<(Value, StyleEvidence), Unreadable> {
        let Number { value, unit, clue } = Number::parse(field, self.mark)?;
        // Beside `5%`, a bare `0.05` may mean the same. Beside `$5`, a bare `7` is dollars.
        let may_lack_unit = || unit.is_empty() && (self.unit != "%" || value.units() == Some(0));
        if unit != self.unit && !may_lack_unit() {
            return Err(Unreadable::NotANumber);
        }
        let assumed = if self.mark == DecimalMark::Comma { DecimalMark::Comma } else { DecimalMark::Point };
        Ok((Value::Number(value), evidence(clue, assumed, self.is_mark_stated)))
    }

    /// Also accepts a placeholder beside the column's unit, such as the `$ -` of a spreadsheet's accounting format.
    fn is_placeholder(&self, field: &[u8]) -> bool {
        let beside_unit = str::from_utf8(field).ok().and_then(split_unit).filter(|(unit, _)| *unit == self.unit);
        is_placeholder(beside_unit.map_or(field, |(_, rest)| rest.trim().as_bytes()))
    }
}

fn evidence<T: PartialEq>(clue: Clue<T>, assumed: T, is_stated: bool) -> StyleEvidence {
    match clue {
        Clue::Depends if !is_stated => StyleEvidence::Relies,
        Clue::Shows(shown) if !is_stated && shown != assumed => StyleEvidence::Contradicts,
        _ => StyleEvidence::None,
    }
}

pub(super) fn parse_boolean(field: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| field.eq_ignore_ascii_case(word);
    (is(b"true") || is(b"false")).then(|| is(b"true"))
}
