//! Type coercion: bringing values of different types to a common one.

use anyhow::Result;
use polars::prelude::{DataType, Expr, Scalar, lit};
use sqlparser::ast;

use super::number;
use super::planner::Planner;
use super::value::SqlValue;
use crate::query::catalog::Field;
use crate::query::column::{PRECISION, TIMESTAMP, physical};
use crate::value::{Spelling, Style, Type, Value};

/// What is done with values once they have one type.
#[derive(Clone, Copy, PartialEq)]
pub enum Meeting {
    Order,
    Equality,
    /// One of them is chosen, as by `CASE`; or they are stacked, as by `UNION`.
    Choice,
}

impl Planner<'_> {
    /// `values` in their common type, and a value of that type to put the result in.
    pub(super) fn unify(
        &mut self,
        at: &ast::Expr,
        values: &[SqlValue],
        meeting: Meeting,
    ) -> Result<(Vec<Expr>, SqlValue)> {
        let mut values: Vec<SqlValue> = values.iter().map(|value| self.fitted(value, values, meeting)).collect();
        if values.iter().any(|value| value.dtype == DataType::String) {
            for value in &mut values {
                *value = self.beside_text(value.clone(), meeting);
            }
        }
        let (dtype, zone) = (self.common_type(at, &values)?, values.iter().find_map(|value| value.zone));
        let shows_zone = values.iter().any(|value| value.shows_zone);
        let unified = values.into_iter().map(|value| value.in_zone(zone.unwrap_or(0)).to(&dtype)).collect();
        Ok((
            unified,
            SqlValue { zone: zone.filter(|_| dtype == TIMESTAMP), shows_zone, ..SqlValue::new(lit(0), dtype) },
        ))
    }

    /// A literal takes the other operand's type, if it parses as that. Digits such as `08` are ordered as numbers.
    fn fitted(&mut self, value: &SqlValue, all: &[SqlValue], meeting: Meeting) -> SqlValue {
        let has_number = all.iter().any(|other| other.dtype.is_numeric());
        if let (Some(twin), DataType::String, true) =
            (value.twin, &value.dtype, has_number && meeting == Meeting::Order)
        {
            return self.value(twin);
        }
        let partner = all.iter().find(|other| other.literal.is_none() && other.dtype != DataType::Null);
        let Some((typed, partner)) = value.literal.as_ref().zip(partner) else { return value.clone() };
        let field = self.field_of(partner);
        let style =
            Style { zone: partner.zone, ..field.map_or_else(|| Style::of(Type::Text), |field| field.style.clone()) };
        let is_padded = Type::of(typed.as_bytes()) == Type::Integer && typed.len() > 1 && typed.starts_with('0');
        let kind = match &partner.dtype {
            // A column with words among its numbers or dates is text in canonical form, so respell the literal too.
            DataType::String if field.is_some_and(|field| !field.kind.is_text()) && meeting == Meeting::Equality => {
                let spelled = String::from_utf8_lossy(&Spelling::of_values(&style).literal(typed)).into_owned();
                return SqlValue { label: value.label.clone(), ..SqlValue::new(lit(spelled), DataType::String) };
            }
            _ if value.dtype != DataType::String => return value.clone(),
            DataType::Boolean => Type::Boolean,
            DataType::Time => Type::TimeOfDay,
            DataType::Date | DataType::Datetime(..) => Type::Timestamp,
            dtype if dtype.is_numeric() && !is_padded => Type::Decimal,
            _ => return value.clone(),
        };
        let zoned = self.timezone().filter(|_| partner.zone.is_some()).and_then(|zone| zone.applied_to(typed, &style));
        let read = match style.literal(kind, zoned.as_ref().unwrap_or(typed)) {
            Ok(Value::Number(number)) => number::literal(&number.to_string()),
            Ok(read) => physical(read).map(|physical| {
                let through = if kind == Type::Timestamp { TIMESTAMP } else { partner.dtype.clone() };
                SqlValue::new(
                    lit(Scalar::from(physical)).cast(through).cast(partner.dtype.clone()),
                    partner.dtype.clone(),
                )
            }),
            Err(_) => None,
        };
        read.map_or_else(|| value.clone(), |read| SqlValue { label: value.label.clone(), ..read })
    }

    /// The form that a value takes when another operand is text: a numeric key, or a chosen twin, becomes text.
    fn beside_text(&mut self, value: SqlValue, meeting: Meeting) -> SqlValue {
        let is_key = self.field_of(&value).is_some_and(|field| field.is_key);
        match meeting {
            _ if value.dtype == DataType::String => value,
            Meeting::Equality | Meeting::Choice if is_key && value.dtype.is_numeric() => {
                SqlValue { label: value.label.clone(), ..SqlValue::new(value.to(&DataType::String), DataType::String) }
            }
            Meeting::Choice => value.twin.map_or(value, |twin| self.copied(twin)),
            Meeting::Equality | Meeting::Order => value,
        }
    }

    pub(super) fn field_of(&self, value: &SqlValue) -> Option<&Field> {
        value.origin.map(|origin| &self.catalogs[origin.catalog].fields(origin.table)[origin.column])
    }

    /// The type that holds all of `values` exactly. Text and numbers never mix, since `007` is not `7`.
    pub(super) fn common_type(&self, at: &ast::Expr, values: &[SqlValue]) -> Result<DataType> {
        let mut typed = values.iter().filter(|value| value.dtype != DataType::Null);
        let Some(first) = typed.next() else { return Ok(DataType::Null) };
        typed.try_fold(first.dtype.clone(), |common, value| match (&common, &value.dtype) {
            (a, b) if a == b => Ok(common),
            (a, b) if a.is_numeric() && b.is_numeric() => Ok(match (number::places(a), number::places(b)) {
                (Some(a), Some(b)) => DataType::Decimal(PRECISION, a.max(b)),
                _ => DataType::Float64,
            }),
            (time, DataType::String) | (DataType::String, time) if time.is_temporal() && !time.is_duration() => {
                Ok(time.clone())
            }
            (DataType::Date | DataType::Datetime(..), DataType::Date | DataType::Datetime(..)) => Ok(TIMESTAMP),
            _ => {
                self.doubts_types.set(true);
                Err(self.fault(at, mismatch(first, value)))
            }
        })
    }
}

fn mismatch(a: &SqlValue, b: &SqlValue) -> String {
    let (text, other) = if b.dtype == DataType::String { (b, a) } else { (a, b) };
    let advice = match (&text.stored, &other.stored) {
        _ if text.dtype != DataType::String || !other.dtype.is_numeric() => String::new(),
        (Expr::Literal(_), _) => "; leave the quotes off a number".into(),
        (_, Expr::Literal(_)) => format!("; write '{}', or cast({} as bigint)", other.label, text.label),
        _ => format!("; write cast({} as bigint)", text.label),
    };
    format!("{} is {} and {} is {}{advice}", a.label, a.described(), b.label, b.described())
}
