//! A typed expression.

use polars::prelude::{DataType, Expr, Field, IntoColumn, NULL, Series, col, lit};
use sqlparser::ast::{self, Ident};
use sqlparser::tokenizer::Span;
use unicode_normalization::UnicodeNormalization;

use super::read_time::{Zone, read_time};
use crate::query::catalog::TableId;
use crate::query::column::TIMESTAMP;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub usize);

impl Id {
    /// No query can be written with this quote, so no name of the user's is taken for an id.
    const QUOTE: char = '[';

    pub fn name(self) -> String {
        format!("#{}", self.0)
    }

    pub fn column(self) -> Expr {
        col(self.name())
    }

    /// The id as an identifier in the query, standing for what was written at `span`.
    pub fn written(self, span: Span) -> ast::Expr {
        ast::Expr::Identifier(Ident::with_quote_and_span(Self::QUOTE, span, self.0.to_string()))
    }

    pub fn of(expr: &ast::Expr) -> Option<Self> {
        let ast::Expr::Identifier(Ident { value, quote_style: Some(Self::QUOTE), .. }) = expr else { return None };
        value.parse().ok().map(Self)
    }
}

#[derive(Clone)]
pub struct SqlValue {
    /// With a dictionary, this gives indexes into it. That is enough to group, count and copy.
    pub stored: Expr,
    pub dictionary: Option<Series>,
    /// Numbers are `Int64`, `Decimal` or `Float64`. `Null` is stored as text, and fits any type.
    pub dtype: DataType,
    pub origin: Option<ColumnOrigin>,
    /// The same column in another type: a date or a key as text, or digits such as `08` as a number.
    pub twin: Option<Id>,
    /// For a timestamp, the zone whose clock it shows, in seconds east of UTC.
    pub zone: Option<i32>,
    /// Whether that zone is printed even if it is UTC.
    pub shows_zone: bool,
    /// For a number or text that is written out in the query, what was written.
    pub literal: Option<String>,
    /// What messages call it.
    pub label: String,
    /// For the subquery of an `IN`, its rows.
    pub members: Option<Series>,
}

impl SqlValue {
    pub fn new(stored: Expr, dtype: DataType) -> Self {
        Self {
            stored,
            dictionary: None,
            dtype,
            origin: None,
            twin: None,
            zone: None,
            shows_zone: false,
            literal: None,
            label: String::new(),
            members: None,
        }
    }

    pub fn null() -> Self {
        Self::new(lit(NULL).cast(DataType::String), DataType::Null)
    }

    /// Text that is written out in the query. It is normalised to NFC, as the text of the tables is.
    pub fn text(written: &str) -> Self {
        let text: String = written.nfc().collect();
        Self { literal: Some(text.clone()), ..Self::new(lit(text), DataType::String) }
    }

    /// A timestamp in UTC.
    pub fn instant(expr: Expr) -> Self {
        Self { zone: Some(0), shows_zone: true, ..Self::new(expr, TIMESTAMP) }
    }

    pub fn truth(expr: Expr) -> Self {
        Self::new(expr, DataType::Boolean)
    }

    /// polars counts in 32 bits without a sign, where a difference would wrap.
    pub fn count(expr: Expr) -> Self {
        Self::new(expr.cast(DataType::Int64), DataType::Int64)
    }

    /// A value with the same type and dictionary, computed by `stored`.
    pub fn with(&self, stored: Expr) -> Self {
        Self { stored, origin: None, twin: None, literal: None, ..self.clone() }
    }

    pub fn plain(&self) -> Expr {
        self.dictionary.clone().map_or_else(|| self.stored.clone(), |texts| look_up(texts, self.stored.clone()))
    }

    pub fn to(&self, dtype: &DataType) -> Expr {
        match (&self.dtype, dtype) {
            (own, wanted) if own == wanted => self.plain(),
            (DataType::Null, _) => self.stored.clone().cast(DataType::Int64).cast(dtype.clone()),
            // polars would always print six decimals.
            (DataType::Datetime(..), DataType::String) => self.plain().dt().to_string("%F %T%.f"),
            (DataType::String, _) if dtype.is_temporal() && !dtype.is_duration() => {
                read_time(self.plain(), dtype, Zone::ToUtc, true)
            }
            _ => self.plain().strict_cast(dtype.clone()),
        }
    }

    pub fn described(&self) -> &'static str {
        match &self.dtype {
            DataType::String => "text",
            DataType::Boolean => "true or false",
            DataType::Duration(_) => "a length of time",
            dtype if dtype.is_numeric() => "a number",
            dtype if dtype.is_temporal() => "a date or time",
            _ => "null",
        }
    }
}

/// The column of a table that a value is a plain copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnOrigin {
    /// The index of the catalog that has the table.
    pub catalog: usize,
    pub table: TableId,
    pub column: usize,
    /// Tells apart the times that a query names the table.
    pub mention: usize,
}

/// The values at `indexes`.
pub fn look_up(values: Series, indexes: Expr) -> Expr {
    let dtype = values.dtype().clone();
    indexes.map(
        move |indexes| Ok(values.take(indexes.idx()?)?.with_name(indexes.name().clone()).into_column()),
        move |_, field| Ok(Field::new(field.name.clone(), dtype.clone())),
    )
}
