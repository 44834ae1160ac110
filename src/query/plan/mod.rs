//! From a query to polars' operations.
//!
//! polars' own SQL gives wrong answers without a word for many ordinary queries: an outer join with
//! an inequality becomes an inner one, and a running sum steps through ties. So clauses, names and
//! arithmetic are planned here, and it translates only plain functions of a row.
//!
//! Every value gets a number, and its column in a frame is `#NUMBER`. Once names are replaced by
//! these, two expressions mean the same exactly when they are equal.

mod aggregate;
mod coerce;
mod from;
mod function;
mod join;
mod names;
mod number;
mod query;
mod scalar;
mod select;
mod syntax;
mod time;
mod value;
mod window;

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataFrame, DataType, Expr, LazyFrame, Series, lit};
use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Location;

use coerce::Meeting;
pub use function::function_names;
pub use syntax::parse;
use value::{Id, Value};

use super::QueryError;
use super::catalog::{Catalog, Table};
use super::database::{Tables, Wanted};
use super::memory::Budget;
use crate::input::Progress;

/// The column of a table that a value is a plain copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub table: Table,
    pub column: usize,
    /// Tells apart the times that a query names the table.
    pub mention: usize,
}

/// A column of the result.
pub struct Output {
    pub name: String,
    /// With a dictionary, these are places in it.
    pub data: Series,
    pub dictionary: Option<Series>,
    /// The zone that is printed after each timestamp.
    pub zone: Option<i32>,
    pub origin: Option<Origin>,
}

/// Rows, and the names that their values go by. The frame may hold more; polars drops what nothing uses.
#[derive(Clone)]
struct Relation {
    frame: LazyFrame,
    columns: Vec<Named>,
}

#[derive(Clone, Debug)]
struct Named {
    table: Option<String>,
    name: String,
    id: Id,
    /// Reached only through its table, as a side's own copy of a `USING` column is.
    is_hidden: bool,
    /// `_file` and `_line` are no part of `*`.
    is_virtual: bool,
}

impl Named {
    fn new(name: impl Into<String>, id: Id) -> Self {
        Self { table: None, name: name.into(), id, is_hidden: false, is_virtual: false }
    }
}

pub struct Planner<'a> {
    sql: &'a str,
    catalog: &'a Catalog,
    tables: &'a Tables,
    /// Whether tables have no rows, and the columns that `tables` lacks have the sample's types.
    is_rehearsal: bool,
    /// Whether the query failed for a reason that a column's real type could remove.
    pub doubts_types: Cell<bool>,
    progress: &'a Arc<Progress>,
    budget: Budget,
    values: Vec<Value>,
    /// The columns that the query uses, and those of them that it computes with.
    pub wanted: Wanted,
    pub computed: Wanted,
    /// The `WITH` tables in force, each of which sees those before it.
    common_tables: Vec<ast::Cte>,
    /// The names of the queries around the subquery that is being planned.
    outer: Vec<Named>,
}

impl<'a> Planner<'a> {
    pub fn new(
        sql: &'a str,
        catalog: &'a Catalog,
        tables: &'a Tables,
        progress: &'a Arc<Progress>,
        budget: Budget,
    ) -> Self {
        let (doubts_types, values, wanted, computed, common_tables, outer) = Default::default();
        Self {
            sql,
            catalog,
            tables,
            is_rehearsal: false,
            doubts_types,
            progress,
            budget,
            values,
            wanted,
            computed,
            common_tables,
            outer,
        }
    }

    pub fn rehearsing(self) -> Self {
        Self { is_rehearsal: true, ..self }
    }

    pub fn run(&mut self, query: &ast::Query) -> Result<Vec<Output>> {
        let Relation { frame, columns } = self.query(query)?;
        let values = columns.iter().map(|column| self.copied(column.id)).collect_vec();
        let selected = values.iter().enumerate().map(|(place, value)| value.stored.clone().alias(place.to_string()));
        let frame = self.collect(frame.select(selected.collect_vec()))?;
        let output = |(column, value, data): (Named, Value, &polars::prelude::Column)| Output {
            name: column.name,
            data: data.as_materialized_series().rechunk(),
            dictionary: value.dictionary,
            zone: value.zone.filter(|zone| *zone != 0 || value.origin.is_some()),
            origin: value.origin,
        };
        Ok(itertools::izip!(columns, values, frame.columns()).map(output).collect())
    }

    fn collect(&self, frame: LazyFrame) -> Result<DataFrame> {
        self.progress.check()?;
        Ok(frame.collect()?)
    }

    fn add(&mut self, value: Value) -> Id {
        self.values.push(value);
        Id(self.values.len() - 1)
    }

    /// A value to compute with. A line whose value is not of its column's type is then left out, as `run` would.
    fn value(&mut self, id: Id) -> Value {
        let value = self.copied(id);
        if let Some(origin) = value.origin {
            self.computed.entry(origin.table).or_default().insert(origin.column);
        }
        value
    }

    /// A value to print, group or count. Using it is what makes its column wanted, so `select *` inside a query
    /// costs nothing.
    fn copied(&mut self, id: Id) -> Value {
        let value = self.values[id.0].clone();
        if let Some(origin) = value.origin {
            self.wanted.entry(origin.table).or_default().insert(origin.column);
        }
        value
    }

    /// The value of an expression, for a use that needs no column to have its type.
    fn untyped(&mut self, expr: &ast::Expr) -> Result<Value> {
        match Id::of(expr) {
            Some(id) => Ok(self.copied(id)),
            None => self.scalar(expr),
        }
    }

    /// The value of an expression, as text if it is a column that has a written twin.
    fn as_written(&mut self, expr: &ast::Expr) -> Result<Value> {
        let value = Id::of(expr).map(|id| &self.values[id.0]);
        match value.filter(|value| value.dtype != DataType::String).and_then(|value| value.twin) {
            Some(twin) => Ok(self.copied(twin)),
            None => self.scalar(expr),
        }
    }

    /// Numbers a value for a new column, and returns what computes that column.
    fn add_column(&mut self, value: Value) -> (Id, Expr) {
        let id = Id(self.values.len());
        let computed = value.stored.clone().alias(id.name());
        (self.add(Value { stored: id.column(), ..value }), computed)
    }

    /// Makes `value` a column of `frame`.
    fn store(&mut self, frame: &mut LazyFrame, value: Value) -> Id {
        let (id, computed) = self.add_column(value);
        *frame = std::mem::take(frame).with_column(computed);
        id
    }

    /// Makes an expression whose names are resolved a column of `frame`, unless it is one.
    fn compute(&mut self, frame: &mut LazyFrame, expr: &ast::Expr) -> Result<Id> {
        if let Some(id) = Id::of(expr).filter(|id| self.values[id.0].stored == id.column()) {
            return Ok(id);
        }
        let value = Value { label: self.shown(expr), ..self.scalar(expr)? };
        Ok(self.store(frame, value))
    }

    /// The columns of `frame` by which rows with the same values of `ids` are grouped or matched.
    fn keys(&mut self, frame: &mut LazyFrame, ids: &[Id]) -> Vec<Expr> {
        let mut values = ids.iter().map(|id| self.copied(*id)).collect_vec();
        // polars needs a key, and with our features it can hash a decimal only beside another value.
        if values.iter().all(|value| value.dtype.is_decimal()) {
            let constant = self.store(frame, Value::truth(lit(true)));
            values.push(self.value(constant));
        }
        values.into_iter().map(|value| value.stored).collect()
    }

    fn fault(&self, at: &impl Spanned, message: impl AsRef<str>) -> anyhow::Error {
        self.fault_at(at.span().start, message)
    }

    fn fault_at(&self, place: Location, message: impl AsRef<str>) -> anyhow::Error {
        QueryError::at(self.sql, place, message).into()
    }

    /// Fails if the query has any of these parts, since passing over one would change the answer.
    fn refuse_any(&self, at: &impl Spanned, parts: &[(bool, &str)]) -> Result<()> {
        let found = parts.iter().find(|(is_there, _)| *is_there);
        found.map_or(Ok(()), |(_, part)| Err(self.fault(at, format!("{part} is not supported"))))
    }
}
