//! Functions of one row. polars' SQL translates those that it gets right.

use anyhow::Result;
use itertools::Itertools;
use polars::lazy::dsl::{max_horizontal, min_horizontal};
use polars::prelude::{
    Column, DataType, Expr, IntoColumn, NULL, PolarsError, PolarsResult, Schema, StringChunked, coalesce, col, lit,
    when,
};
use sqlparser::ast::{self, CeilFloorKind, DateTimeField, Ident};

use super::aggregate::{is_total, totals};
use super::coerce::Meeting;
use super::number;
use super::pattern::OF_PATTERNS;
use super::planner::Planner;
use super::read_time::Zone;
use super::shorthand;
use super::syntax::{Call, for_children, whole_number};
use super::time::OF_TIMES;
use super::value::SqlValue;
use super::window::WINDOW_FUNCTIONS;
use crate::query::column::PRECISION;
use crate::text::closest;

const OWN: &str = "abs round coalesce nullif if greatest least left right strpos contains repeat";
/// Translated by polars, once their arguments are floating point.
const OF_FLOATS: &str = "sqrt cbrt exp ln log2 log10 pow power pi sin cos tan";
/// Translated by polars, if their first argument is text.
const OF_TEXT: &str = "lower upper length octet_length ltrim rtrim replace reverse split_part starts_with ends_with \
    lpad rpad";
const OF_ANYTHING: &str = "concat concat_ws sign";
/// Functions that have a syntax of their own in the parser.
const SPECIAL: &str = "ceil floor substr trim extract try_cast";

/// The longest text that `repeat` makes, in bytes.
const MAX_REPEATED: usize = 4096;

pub fn function_names() -> impl Iterator<Item = &'static str> {
    let lists = [OWN, OF_TEXT, SPECIAL, OF_FLOATS, OF_TIMES, OF_PATTERNS, OF_ANYTHING, WINDOW_FUNCTIONS];
    totals().chain(lists.into_iter().flat_map(str::split_whitespace)).chain(shorthand::names()).unique()
}

impl Planner<'_> {
    pub(super) fn function(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        use ast::Expr::*;
        const WHOLE: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match expr {
            Function(_) => self.call(expr, &Call::of(expr).ok_or_else(|| self.unsupported(expr))?),
            Position { expr: part, r#in: text } => self.position(text, part),
            Like { expr: text, .. } | ILike { expr: text, .. } | Trim { expr: text, .. } => {
                _ = self.text(text)?;
                self.translated(expr, None)
            }
            Ceil { expr: operand, field } | Floor { expr: operand, field } if *field == WHOLE => {
                let value = self.scalar(operand).and_then(|value| self.number(expr, &value))?;
                let whole = if matches!(expr, Ceil { .. }) { value.plain().ceil() } else { value.plain().floor() };
                Ok(number::rounded(&value.with(whole), 0))
            }
            Substring { expr: text, substring_from, substring_for, .. } => {
                self.substring(text, substring_from.as_deref(), substring_for.as_deref())
            }
            AtTimeZone { timestamp, time_zone } => self.at_time_zone(timestamp, time_zone),
            Cast { .. } => self.cast(expr),
            Extract { field, expr: time, .. } => self.date_part(expr, &field.to_string(), time),
            TypedString(ast::TypedString { data_type, value, .. }) => {
                let written = number::temporal_type(data_type).zip(value.clone().into_string());
                let (dtype, text) = written.ok_or_else(|| self.unsupported(expr))?;
                Ok(self.cast_to_time(self::SqlValue::text(&text), dtype, Zone::of(data_type), true))
            }
            _ => Err(self.unsupported(expr)),
        }
    }

    pub(super) fn require_function(&self, expr: &ast::Expr, name: &str) -> Result<()> {
        if function_names().all(|known| known != name) {
            let advice = closest(name, function_names()).map(|meant| format!("; did you mean {meant}?"));
            return Err(self.fault(expr, format!("there is no function {name}{}", advice.unwrap_or_default())));
        }
        Ok(())
    }

    fn call(&mut self, expr: &ast::Expr, call: &Call) -> Result<SqlValue> {
        let name = call.name.as_str();
        let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
        if is_total(name) || is_among(WINDOW_FUNCTIONS) {
            let advice = match call.over {
                Some(_) => "cannot stand here; filter on it with QUALIFY, or in a query around this one",
                None if is_total(name) => "cannot stand here; filter on it with HAVING, or in a query around this one",
                None => "needs OVER (ORDER BY …)",
            };
            return Err(self.fault(expr, format!("{} {advice}", self.shown(expr))));
        }
        if call.is_distinct || call.filter.is_some() || call.over.is_some() || !call.order.is_empty() {
            return Err(self.unsupported(expr));
        }
        match &call.arguments[..] {
            _ if is_among(OWN) => self.own_function(expr, call),
            arguments if let Some(sql) = shorthand::definition(name, arguments.len()) => {
                self.defined(sql, arguments, expr)
            }
            _ if shorthand::names().any(|known| known == name) => Err(self.wrong_arguments(expr, call)),
            _ if is_among(OF_TIMES) => self.time_function(expr, call),
            _ if is_among(OF_PATTERNS) => self.pattern_function(expr, call),
            [value] if name == "sign" => {
                let value = self.scalar(value).and_then(|value| self.number(expr, &value))?;
                self.with_operand(expr, 0, value.with(value.plain()))
            }
            _ if is_among(OF_FLOATS) => self.translated(expr, Some(DataType::Float64)),
            [text, ..] if is_among(OF_TEXT) => self.text(text).and_then(|_| self.translated(expr, None)),
            _ => self.translated(expr, None),
        }
    }

    fn own_function(&mut self, expr: &ast::Expr, call: &Call) -> Result<SqlValue> {
        let is_of_text = ["left", "right", "strpos", "contains", "repeat"].contains(&call.name.as_str());
        let arguments = call.arguments.iter().filter(|_| !is_of_text);
        let values: Vec<SqlValue> = arguments.map(|argument| self.scalar(argument)).try_collect()?;
        let text = |expr| SqlValue::new(expr, DataType::String);
        let wrong = self.wrong_arguments(expr, call);
        Ok(match (call.name.as_str(), &call.arguments[..]) {
            ("abs", [_]) => number::total(&self.number(expr, &values[0])?, &Expr::abs),
            ("round", [number, ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr: digits }]) => {
                let unit =
                    whole_number(digits).and_then(|digits| 10_i64.checked_pow(digits.try_into().ok()?)).ok_or(wrong)?;
                self.defined(&format!("cast(a / {unit} as bigint) * {unit}"), &[number], expr)?
            }
            ("round", [_, decimals @ ..]) if decimals.len() <= 1 => {
                let decimals = decimals.first().map_or(Some(0), |decimals| whole_number(decimals)).ok_or(wrong)?;
                number::rounded(&self.number(expr, &values[0])?, decimals.min(PRECISION as u64) as u32)
            }
            (name @ ("coalesce" | "greatest" | "least"), [_, ..]) => {
                let meeting = if ["greatest", "least"].contains(&name) { Meeting::Order } else { Meeting::Choice };
                let (all, common) = self.unify(expr, &values, meeting)?;
                let chosen = match name {
                    "greatest" => max_horizontal(all)?,
                    "least" => min_horizontal(all)?,
                    _ => coalesce(&all),
                };
                common.with(chosen)
            }
            ("nullif", [a, b]) => {
                let is_equal = self.equate(expr, a, b, Expr::eq)?.stored;
                values[0].with(when(is_equal).then(lit(NULL)).otherwise(values[0].stored.clone()))
            }
            ("if", [condition, then, otherwise]) => {
                self.choice(expr, &[((*condition).clone(), then)], Some(otherwise))?
            }
            ("left", [of, length]) => text(self.text(of)?.str().head(self.whole(length)?)),
            ("right", [of, length]) => text(self.text(of)?.str().tail(self.whole(length)?)),
            ("repeat", [of, times]) => text(repeated(self.text(of)?, self.whole(times)?)),
            ("strpos", [of, part]) => self.position(of, part)?,
            ("contains", [of, part]) => SqlValue::truth(self.text(of)?.str().contains_literal(self.text(part)?)),
            _ => return Err(wrong),
        })
    }

    /// Characters count from 1, and a negative start from the end. Positions outside the text are empty.
    fn substring(
        &mut self,
        text: &ast::Expr,
        start: Option<&ast::Expr>,
        length: Option<&ast::Expr>,
    ) -> Result<SqlValue> {
        let (text, start) = (self.text(text)?, start.map_or(Ok(lit(1)), |start| self.whole(start))?);
        let characters = text.clone().str().len_chars().cast(DataType::Int64);
        let first = when(start.clone().lt(lit(0))).then(characters.clone() + start.clone()).otherwise(start - lit(1));
        let end = length.map_or(anyhow::Ok(characters), |length| Ok(first.clone() + self.whole(length)?))?;
        let first = first.clip_min(lit(0));
        let length = (end - first.clone()).clip_min(lit(0));
        let part = when(length.clone().is_not_null()).then(text.str().slice(first, length)).otherwise(lit(NULL));
        Ok(SqlValue::new(part, DataType::String))
    }

    pub(super) fn wrong_arguments(&self, expr: &ast::Expr, call: &Call) -> anyhow::Error {
        self.fault(expr, format!("{} does not take these arguments", call.name))
    }

    /// The text of an argument that must be written out.
    pub(super) fn quoted(&mut self, expr: &ast::Expr) -> Result<String> {
        let value = self.scalar(expr)?;
        let text = value.literal.filter(|_| value.dtype == DataType::String);
        text.ok_or_else(|| self.fault(expr, format!("text in single quotes must stand here, not {}", value.label)))
    }

    pub(super) fn whole(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.scalar(expr).and_then(|value| self.number(expr, &value))?;
        if value.dtype == DataType::Int64 {
            Ok(value.stored)
        } else {
            Err(self.fault(expr, format!("{} is not a whole number", value.label)))
        }
    }

    /// polars would take `part` for a regular expression, and count bytes.
    fn position(&mut self, text: &ast::Expr, part: &ast::Expr) -> Result<SqlValue> {
        let (text, part) = (self.text(text)?, self.text(part)?);
        let found = text.clone().str().find_literal(part.clone());
        let before = text.clone().str().split(part.clone()).list().first().str().len_chars();
        let position = when(found.eq(lit(0))).then(lit(0)).otherwise(before) + lit(1);
        Ok(SqlValue::count(position.cast(DataType::Int64) * text.str().contains_literal(part).cast(DataType::Int64)))
    }

    pub(super) fn text(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.as_written(expr)?;
        if matches!(value.dtype, DataType::String | DataType::Null) {
            return Ok(value.plain());
        } else if value.dtype.is_temporal() {
            return Ok(value.to(&DataType::String));
        }
        self.doubts_types.set(true);
        Err(self.fault(expr, format!("{0} is {1}, not text; write cast({0} as text)", value.label, value.described())))
    }

    /// Has polars translate the outermost operation of `expr`, on operands planned here.
    pub(super) fn translated(&mut self, expr: &ast::Expr, operand_type: Option<DataType>) -> Result<SqlValue> {
        let (mut outline, mut operands, mut schema) = (expr.clone(), Vec::new(), Schema::default());
        for_children(&mut outline, &mut |child| {
            if let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) = child {
                *text = unicode_normalization::UnicodeNormalization::nfc(text.as_str()).collect();
            }
            // polars wants patterns and formats written out.
            let is_written_out =
                matches!(child, ast::Expr::Value(it) if matches!(it.value, ast::Value::SingleQuotedString(_)));
            if is_written_out && operand_type.is_none() {
                return Ok(());
            }
            let value = if operand_type.is_some() { self.scalar(child) } else { self.as_written(child) };
            let (value, name) = (value?, format!("operand{}", operands.len()));
            let (operand, dtype) = match &operand_type {
                Some(dtype) => (self.number(child, &value)?.to(dtype), dtype.clone()),
                None => (value.plain(), if value.dtype == DataType::Null { DataType::String } else { value.dtype }),
            };
            schema.insert(name.as_str().into(), dtype);
            operands.push((col(&name), operand));
            *child = ast::Expr::Identifier(Ident::new(name));
            Ok(())
        })?;
        let outline = polars::sql::sql_expr(outline.to_string()).map_err(|_| self.unsupported(expr))?;
        let field = outline
            .to_field(&schema)
            .map_err(|_| self.fault(expr, format!("{} does not take values of these types", self.shown(expr))))?;
        let dtype = match field.dtype.materialize_unknown(true)? {
            DataType::Decimal(_, places) => DataType::Decimal(PRECISION, places),
            dtype if dtype.is_integer() => DataType::Int64,
            dtype if dtype.is_float() => DataType::Float64,
            dtype if dtype.is_temporal() || dtype.is_string() || dtype.is_bool() => dtype,
            _ => return Err(self.unsupported(expr)),
        };
        let operand =
            |part: Expr| operands.iter().find(|(name, _)| *name == part).map_or(part, |(_, operand)| operand.clone());
        Ok(SqlValue::new(outline.map_expr(operand).strict_cast(dtype.clone()), dtype))
    }
}

fn repeated(text: Expr, times: Expr) -> Expr {
    let repeat = |columns: &mut [Column]| {
        // Either may be one value for all rows.
        let rows = if columns[0].len() == 1 { columns[1].len() } else { columns[0].len() };
        let (texts, times) = (columns[0].str()?, columns[1].i64()?);
        let repeat = |(text, times): (&str, i64)| match usize::try_from(times).unwrap_or(0) {
            times if text.len().saturating_mul(times) <= MAX_REPEATED => Ok(text.repeat(times)),
            _ => Err(PolarsError::ComputeError(format!("repeat makes at most {MAX_REPEATED} bytes").into())),
        };
        let pairs = (0..rows).map(|row| texts.get(row % texts.len()).zip(times.get(row % times.len())));
        let texts = pairs.map(|pair| pair.map(repeat).transpose()).collect::<PolarsResult<StringChunked>>()?;
        Ok(texts.with_name(columns[0].name().clone()).into_column())
    };
    text.map_many(repeat, &[times], |_, fields| Ok(fields[0].clone()))
}
