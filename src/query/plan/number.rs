//! Arithmetic that is exact or fails. Left to itself, polars wraps integers and rounds products of decimals.

use anyhow::Result;
use polars::prelude::{DataType, Expr, NULL, RoundMode, Scalar, lit, when};
use sqlparser::ast::{self, BinaryOperator, CastKind, ExactNumberInfo};

use super::planner::Planner;
use super::read_time::Zone;
use super::value::SqlValue;
use crate::query::column::{PRECISION, SUMMED_DIGITS, TIMESTAMP, units};
use crate::value::{Decimal, DecimalMark};

/// The decimal places of a `decimal` with no size.
const DEFAULT_PLACES: usize = 9;

/// The decimals of an exact type; none for floating point.
pub fn places(dtype: &DataType) -> Option<usize> {
    match dtype {
        DataType::Decimal(_, places) => Some(*places),
        _ => dtype.is_integer().then_some(0),
    }
}

/// `0.1` is a decimal, so that it equals the 0.1 in a file.
pub fn literal(text: &str) -> Option<SqlValue> {
    if let Ok(whole) = text.parse::<i64>() {
        return Some(SqlValue::new(lit(Scalar::from(whole)), DataType::Int64));
    }
    let exact = Decimal::parse(text.as_bytes(), DecimalMark::Point).ok();
    Some(match exact.and_then(|number| Some((units(number)?, number.places() as usize))) {
        Some((units, places)) => {
            SqlValue::new(lit(Scalar::new_decimal(units, PRECISION, places)), DataType::Decimal(PRECISION, places))
        }
        None => SqlValue::new(lit(Scalar::from(text.parse::<f64>().ok()?)), DataType::Float64),
    })
}

/// Applies `add_up` in a type wide enough not to wrap, and casts back, so that an overflow fails.
pub fn total(value: &SqlValue, add_up: &dyn Fn(Expr) -> Expr) -> SqlValue {
    SqlValue::new(add_up(widened(value)).strict_cast(value.dtype.clone()), value.dtype.clone())
}

pub fn mean(value: &SqlValue, add_up: &dyn Fn(Expr) -> Expr, count: Expr) -> SqlValue {
    quotient(add_up(widened(value)).cast(DataType::Float64), count.cast(DataType::Float64))
}

/// Halves round away from zero.
pub fn rounded(value: &SqlValue, decimals: u32) -> SqlValue {
    let rounded = value.plain().round(decimals, RoundMode::HalfAwayFromZero);
    match value.dtype {
        DataType::Decimal(_, places) => {
            let dtype = DataType::Decimal(PRECISION, places.min(decimals as usize));
            SqlValue::new(rounded.strict_cast(dtype.clone()), dtype)
        }
        _ => value.with(rounded),
    }
}

fn converted(kind: &CastKind, expr: Expr, dtype: DataType) -> Expr {
    if is_strict(kind) { expr.strict_cast(dtype) } else { expr.cast(dtype) }
}

fn is_strict(kind: &CastKind) -> bool {
    !matches!(kind, CastKind::TryCast | CastKind::SafeCast)
}

pub fn temporal_type(written: &ast::DataType) -> Option<DataType> {
    match written {
        ast::DataType::Date => Some(DataType::Date),
        ast::DataType::Time(..) => Some(DataType::Time),
        ast::DataType::Timestamp(..) | ast::DataType::Datetime(_) => Some(TIMESTAMP),
        _ => None,
    }
}

/// `value` in a type in which sums do not wrap.
pub fn widened(value: &SqlValue) -> Expr {
    match value.dtype {
        DataType::Int64 => value.to(&DataType::Int128),
        // polars lets a sum of decimals wrap, so a term that is large enough for that must fail.
        DataType::Decimal(_, places) => {
            value.to(&DataType::Decimal(SUMMED_DIGITS.max(places), places)).cast(value.dtype.clone())
        }
        _ => value.plain(),
    }
}

/// It has the sign of `a`. polars would give it that of `b`.
fn remainder(a: Expr, b: Expr, dtype: &DataType) -> Expr {
    match *dtype {
        DataType::Decimal(_, places) => {
            let units = remainder(a.to_physical(), b.to_physical(), &DataType::Int128);
            units.strict_cast(DataType::Decimal(PRECISION, 0)) * lit(Scalar::new_decimal(1, PRECISION, places))
        }
        _ => a.clone().abs() % b.abs() * a.sign(),
    }
}

fn quotient(a: Expr, b: Expr) -> SqlValue {
    SqlValue::new(when(b.clone().neq(lit(0))).then(a / b).otherwise(lit(NULL)), DataType::Float64)
}

impl Planner<'_> {
    /// `value`, if it is a number, or digits such as `08`.
    pub(super) fn number(&mut self, at: &ast::Expr, value: &SqlValue) -> Result<SqlValue> {
        let SqlValue { label, dtype, .. } = value;
        match dtype {
            DataType::Null => Ok(SqlValue::count(value.to(&DataType::Int64))),
            _ if dtype.is_numeric() => Ok(value.clone()),
            DataType::String if let Some(twin) = value.twin => Ok(self.value(twin)),
            _ => {
                let cast = if *dtype == DataType::String { "decimal" } else { "bigint" };
                Err(self.fault(
                    at,
                    format!("{label} is {}, not a number; write cast({label} as {cast})", value.described()),
                ))
            }
        }
    }

    /// SQL rounds a number to its new type, where polars would cut it off.
    pub(super) fn cast(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        use ast::DataType::{Dec, Decimal, Numeric};
        let ast::Expr::Cast { kind, expr: operand, data_type, .. } = expr else { return Err(self.unsupported(expr)) };
        let (digits, places) = match data_type {
            Decimal(size) | Dec(size) | Numeric(size) => match *size {
                ExactNumberInfo::PrecisionAndScale(digits, places) => (digits as usize, places as usize),
                ExactNumberInfo::Precision(digits) => (digits as usize, 0),
                ExactNumberInfo::None => (PRECISION, DEFAULT_PLACES),
            },
            _ => {
                let value = self.cast_operand(kind, operand)?;
                if let Some(dtype) = temporal_type(data_type) {
                    return Ok(self.cast_to_time(value, dtype, Zone::of(data_type), is_strict(kind)));
                }
                let cast = self.with_operand(expr, 0, value.with(value.stored.clone()))?;
                // Every integer and floating-point type has 64 bits here.
                let stored = match &cast.dtype {
                    DataType::String if value.twin.is_some() => self.text(operand)?,
                    DataType::String => value.to(&DataType::String),
                    DataType::Int64 if value.dtype.is_numeric() => {
                        converted(kind, rounded(&value, 0).stored, DataType::Int64)
                    }
                    DataType::Int64 | DataType::Float64 => converted(kind, value.plain(), cast.dtype.clone()),
                    _ => cast.stored,
                };
                return Ok(SqlValue::new(stored, cast.dtype));
            }
        };
        if !(1..=PRECISION).contains(&digits) || places > digits {
            return Err(self.fault(expr, format!("a decimal has 1 to {PRECISION} digits, its places among them")));
        }
        let mut value = self.cast_operand(kind, operand)?;
        if !value.dtype.is_numeric() {
            let roomy = DataType::Decimal(PRECISION, (places + DEFAULT_PLACES).min(places + PRECISION - digits));
            value = SqlValue::new(converted(kind, value.plain(), roomy.clone()), roomy);
        }
        let narrow = converted(kind, rounded(&value, places as u32).stored, DataType::Decimal(digits, places));
        let dtype = DataType::Decimal(PRECISION, places);
        Ok(SqlValue::new(narrow.cast(dtype.clone()), dtype))
    }

    /// `try_cast` deals with faulty values itself, so no line is left out for them.
    fn cast_operand(&mut self, kind: &CastKind, operand: &ast::Expr) -> Result<SqlValue> {
        if is_strict(kind) { self.scalar(operand) } else { self.untyped(operand) }
    }

    pub(super) fn arithmetic(
        &mut self,
        at: &ast::Expr,
        operator: &BinaryOperator,
        operands: &[SqlValue; 2],
    ) -> Result<SqlValue> {
        use BinaryOperator::{Divide, Minus, Modulo, Multiply, Plus};
        if operands.iter().any(|operand| operand.dtype.is_temporal()) {
            return self.time_arithmetic(at, operator, operands);
        }
        let operands @ [a, b] = &[self.number(at, &operands[0])?, self.number(at, &operands[1])?];
        let dtype = match (operator, self.common_type(at, operands)?, places(&a.dtype).zip(places(&b.dtype))) {
            (Divide, ..) => return Ok(quotient(a.to(&DataType::Float64), b.to(&DataType::Float64))),
            (Multiply, DataType::Decimal(..), Some((a, b))) if a + b <= SUMMED_DIGITS => {
                DataType::Decimal(PRECISION, a + b)
            }
            (Multiply, DataType::Decimal(..), _) => DataType::Float64,
            (_, common, _) => common,
        };
        let wide = if dtype == DataType::Int64 { DataType::Int128 } else { dtype.clone() };
        let (a, b) = (a.to(&wide), b.to(&wide));
        let result = match operator {
            Plus => a + b,
            Minus => a - b,
            Multiply => a * b,
            Modulo => remainder(a, b, &dtype),
            _ if dtype != DataType::Int64 => return Err(self.fault(at, "// takes whole numbers; write floor(a / b)")),
            // SQL divides towards zero, and polars downwards.
            _ => a.clone().abs().floor_div(b.clone().abs()) * a.sign() * b.sign(),
        };
        Ok(SqlValue::new(result.strict_cast(dtype.clone()), dtype))
    }
}
