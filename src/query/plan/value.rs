//! A typed expression, and how values of different types meet.

use anyhow::Result;
use polars::prelude::{DataType, Expr, Field, IntoColumn, NULL, Series, StrptimeOptions, TimeUnit, col, lit};
use sqlparser::ast::{self, Ident};
use sqlparser::tokenizer::Span;

use super::{Origin, Planner, number};
use crate::query::column::PRECISION;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub usize);

impl Id {
    /// No query can be written with this quote, so no name of the user's is taken for a number.
    const QUOTE: char = '[';

    pub fn name(self) -> String {
        format!("#{}", self.0)
    }

    pub fn column(self) -> Expr {
        col(self.name())
    }

    /// The number as a part of the query, standing for what was written at `span`.
    pub fn written(self, span: Span) -> ast::Expr {
        ast::Expr::Identifier(Ident::with_quote_and_span(Self::QUOTE, span, self.0.to_string()))
    }

    pub fn of(expr: &ast::Expr) -> Option<Self> {
        let ast::Expr::Identifier(Ident { value, quote_style: Some(Self::QUOTE), .. }) = expr else { return None };
        value.parse().ok().map(Self)
    }
}

#[derive(Clone)]
pub struct Value {
    /// With a dictionary, this gives places in it. That is enough to group, count and copy.
    pub stored: Expr,
    pub dictionary: Option<Series>,
    /// Numbers are `Int64`, `Decimal` or `Float64`. `Null` is stored as text, and fits any type.
    pub dtype: DataType,
    pub origin: Option<Origin>,
    /// What messages call it.
    pub label: String,
    /// For the subquery of an `IN`, its rows.
    pub members: Option<Series>,
}

impl Value {
    pub fn new(stored: Expr, dtype: DataType) -> Self {
        Self { stored, dictionary: None, dtype, origin: None, label: String::new(), members: None }
    }

    pub fn null() -> Self {
        Self::new(lit(NULL).cast(DataType::String), DataType::Null)
    }

    pub fn truth(expr: Expr) -> Self {
        Self::new(expr, DataType::Boolean)
    }

    /// polars counts in 32 bits without a sign, where a difference would wrap.
    pub fn count(expr: Expr) -> Self {
        Self::new(expr.cast(DataType::Int64), DataType::Int64)
    }

    /// The same kind of value, from other rows.
    pub fn with(&self, stored: Expr) -> Self {
        Self { stored, origin: None, ..self.clone() }
    }

    pub fn plain(&self) -> Expr {
        self.dictionary.clone().map_or_else(|| self.stored.clone(), |texts| look_up(texts, self.stored.clone()))
    }

    pub fn to(&self, dtype: &DataType) -> Expr {
        match (&self.dtype, dtype) {
            (own, wanted) if own == wanted => self.plain(),
            (DataType::Null, _) => self.stored.clone().cast(DataType::Int64).cast(dtype.clone()),
            (DataType::String, _) if dtype.is_temporal() => read_time(self.plain(), dtype, true),
            _ => self.plain().strict_cast(dtype.clone()),
        }
    }

    pub fn described(&self) -> &'static str {
        match &self.dtype {
            DataType::String => "text",
            DataType::Boolean => "true or false",
            dtype if dtype.is_numeric() => "a number",
            dtype if dtype.is_temporal() => "a date or time",
            _ => "null",
        }
    }
}

/// Reads ISO dates and times only. polars would guess whether `05/01/2024` is in May or January.
pub fn read_time(text: Expr, dtype: &DataType, strict: bool) -> Expr {
    let (blank, format) =
        if *dtype == DataType::Time { ("00:00:00", "%T%.f") } else { ("0000-00-00 00:00:00", "%F %T%.f") };
    let missing = lit(blank).str().slice(text.clone().str().len_chars(), lit(NULL));
    let whole = (text.str().replace(lit("T"), lit(" "), true) + missing).str();
    let options = StrptimeOptions { format: Some(format.into()), strict, ..StrptimeOptions::default() };
    if *dtype == DataType::Time {
        return whole.to_time(options);
    }
    whole.to_datetime(Some(TimeUnit::Microseconds), None, options, lit("raise")).cast(dtype.clone())
}

/// The values at `places`.
pub fn look_up(values: Series, places: Expr) -> Expr {
    let dtype = values.dtype().clone();
    places.map(
        move |places| Ok(values.take(places.idx()?)?.with_name(places.name().clone()).into_column()),
        move |_, field| Ok(Field::new(field.name.clone(), dtype.clone())),
    )
}

impl Planner<'_> {
    /// The type that holds all of `values` exactly. Text and numbers never mix, since `007` is not `7`.
    pub(super) fn common_type(&self, at: &ast::Expr, values: &[Value]) -> Result<DataType> {
        let mut typed = values.iter().filter(|value| value.dtype != DataType::Null);
        let Some(first) = typed.next() else { return Ok(DataType::Null) };
        typed.try_fold(first.dtype.clone(), |common, value| match (&common, &value.dtype) {
            (a, b) if a == b => Ok(common),
            (a, b) if a.is_numeric() && b.is_numeric() => Ok(match (number::places(a), number::places(b)) {
                (Some(a), Some(b)) => DataType::Decimal(PRECISION, a.max(b)),
                _ => DataType::Float64,
            }),
            (time, DataType::String) | (DataType::String, time) if time.is_temporal() => Ok(time.clone()),
            (time @ DataType::Datetime(..), DataType::Date | DataType::Datetime(..))
            | (DataType::Date, time @ DataType::Datetime(..)) => Ok(time.clone()),
            _ => {
                self.doubts_types.set(true);
                Err(self.fault(at, mismatch(first, value)))
            }
        })
    }

    /// `values` in their common type, and that type.
    pub(super) fn unify(&self, at: &ast::Expr, values: &[Value]) -> Result<(Vec<Expr>, DataType)> {
        let dtype = self.common_type(at, values)?;
        Ok((values.iter().map(|value| value.to(&dtype)).collect(), dtype))
    }
}

fn mismatch(a: &Value, b: &Value) -> String {
    let (text, other) = if b.dtype == DataType::String { (b, a) } else { (a, b) };
    let advice = match (&text.stored, &other.stored) {
        _ if text.dtype != DataType::String || !other.dtype.is_numeric() => String::new(),
        (Expr::Literal(_), _) => "; leave the quotes off a number".into(),
        (_, Expr::Literal(_)) => format!("; write '{}', or cast({} as bigint)", other.label, text.label),
        _ => format!("; write cast({} as bigint)", text.label),
    };
    format!("{} is {} and {} is {}{advice}", a.label, a.described(), b.label, b.described())
}
