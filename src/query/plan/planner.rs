//! The state that planning shares: the numbered values, and the names that they go by.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataFrame, DataType, Expr, LazyFrame, Series, lit};
use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Location;

use super::value::{ColumnOrigin, Id, SqlValue};
use crate::input::Progress;
use crate::query::catalog::{Catalog, TableInfo, Wanted};
use crate::query::error::QueryError;
use crate::query::memory::Budget;
use crate::query::tables::Tables;
use crate::value::Zone;

/// A column of the result.
pub struct OutputColumn {
    pub name: String,
    /// With a dictionary, these are indexes into it.
    pub data: Series,
    pub dictionary: Option<Series>,
    /// The zone that is printed after each timestamp.
    pub zone: Option<i32>,
    pub origin: Option<ColumnOrigin>,
}

/// Rows, and the names that their values go by. The frame may hold more; polars drops what nothing uses.
#[derive(Clone)]
pub struct Relation {
    pub(super) frame: LazyFrame,
    pub(super) columns: Vec<Named>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub(super) table: Option<String>,
    pub(super) name: String,
    pub(super) id: Id,
    /// Reached only through its table, as a side's own copy of a `USING` column is.
    pub(super) is_hidden: bool,
    /// `_file` and `_line` are no part of `*`.
    pub(super) is_virtual: bool,
}

impl Named {
    pub(super) fn new(name: impl Into<String>, id: Id) -> Self {
        Self { table: None, name: name.into(), id, is_hidden: false, is_virtual: false }
    }
}

pub struct Planner<'a> {
    pub(super) sql: &'a str,
    /// The job's catalog, then one for each further table. `tables`, `wanted` and `computed` follow this order.
    pub(super) catalogs: &'a [Arc<Catalog>],
    pub(super) tables: &'a [Tables],
    /// In a dry run, tables have no rows, and the columns that `tables` lacks have the sample's types.
    pub(super) is_dry_run: bool,
    /// Whether the query failed for a reason that a column's real type could remove.
    pub doubts_types: Cell<bool>,
    pub(super) progress: &'a Arc<Progress>,
    pub(super) budget: Budget,
    pub(super) values: Vec<SqlValue>,
    /// The columns that the query uses, and those of them that it computes with.
    pub wanted: Vec<Wanted>,
    pub computed: Vec<Wanted>,
    /// The `WITH` tables in force, each of which sees those before it.
    pub(super) common_tables: Vec<ast::Cte>,
    /// The names of the queries around the subquery that is being planned.
    pub(super) outer: Vec<Named>,
}

impl<'a> Planner<'a> {
    pub fn new(
        sql: &'a str,
        catalogs: &'a [Arc<Catalog>],
        tables: &'a [Tables],
        progress: &'a Arc<Progress>,
        budget: Budget,
    ) -> Self {
        let (doubts_types, values, common_tables, outer) = Default::default();
        let [wanted, computed] = [(); 2].map(|()| vec![Wanted::new(); catalogs.len()]);
        Self {
            sql,
            catalogs,
            tables,
            is_dry_run: false,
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

    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    pub fn run(&mut self, query: &ast::Query) -> Result<Vec<OutputColumn>> {
        let Relation { frame, columns } = self.query(query)?;
        let values = columns.iter().map(|column| self.copied(column.id)).collect_vec();
        let selected = values.iter().enumerate().map(|(index, value)| value.stored.clone().alias(index.to_string()));
        let frame = self.collect(frame.select(selected.collect_vec()))?;
        let output = |(column, value, data): (Named, SqlValue, &polars::prelude::Column)| OutputColumn {
            name: column.name,
            data: data.as_materialized_series().rechunk(),
            dictionary: value.dictionary,
            zone: value.zone.filter(|zone| *zone != 0 || value.shows_zone),
            origin: value.origin,
        };
        Ok(itertools::izip!(columns, values, frame.columns()).map(output).collect())
    }

    pub(super) fn collect(&self, frame: LazyFrame) -> Result<DataFrame> {
        self.progress.check()?;
        Ok(frame.collect()?)
    }

    /// Runs `frame` for one column.
    pub(super) fn column_of(&self, frame: LazyFrame, values: Expr) -> Result<Series> {
        Ok(self.collect(frame.select([values]))?.columns()[0].as_materialized_series().rechunk())
    }

    /// Gives `frame` a column with each row's index.
    pub(super) fn number_rows(&mut self, frame: &mut LazyFrame) -> Id {
        let (row, _) = self.add_column(SqlValue::count(lit(0)));
        *frame = std::mem::take(frame).with_row_index(row.name(), None);
        row
    }

    pub(super) fn infos(&self) -> impl Iterator<Item = &TableInfo> {
        self.catalogs.iter().flat_map(|catalog| &catalog.infos)
    }

    pub(super) fn timezone(&self) -> Option<Zone> {
        self.catalogs[0].asked.plan.job.timezone
    }

    pub(super) fn add(&mut self, value: SqlValue) -> Id {
        self.values.push(value);
        Id(self.values.len() - 1)
    }

    /// A value to compute with. A line whose value is not of its column's type is then left out, as `run` would.
    pub(super) fn value(&mut self, id: Id) -> SqlValue {
        let value = self.copied(id);
        if let Some(origin) = value.origin {
            self.computed[origin.catalog].entry(origin.table).or_default().insert(origin.column);
        }
        value
    }

    /// A value to print, group or count. Using it is what makes its column wanted, so `select *` inside a query
    /// costs nothing.
    pub(super) fn copied(&mut self, id: Id) -> SqlValue {
        let value = self.values[id.0].clone();
        if let Some(origin) = value.origin {
            self.wanted[origin.catalog].entry(origin.table).or_default().insert(origin.column);
        }
        value
    }

    /// The value of an expression, without leaving out lines for a mistyped value if it is a bare column.
    pub(super) fn untyped(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        match Id::of(expr) {
            Some(id) => Ok(self.copied(id)),
            None => self.scalar(expr),
        }
    }

    /// The value of an expression, as text if it is a column that has a text twin.
    pub(super) fn as_written(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        let value = Id::of(expr).map(|id| &self.values[id.0]);
        match value.filter(|value| value.dtype != DataType::String).and_then(|value| value.twin) {
            Some(twin) => Ok(self.copied(twin)),
            None => self.scalar(expr),
        }
    }

    /// Gives a value an id as a new column, and returns the expression that computes that column.
    pub(super) fn add_column(&mut self, value: SqlValue) -> (Id, Expr) {
        let id = Id(self.values.len());
        let computed = value.stored.clone().alias(id.name());
        (self.add(SqlValue { stored: id.column(), ..value }), computed)
    }

    /// Makes `value` a column of `frame`.
    pub(super) fn store(&mut self, frame: &mut LazyFrame, value: SqlValue) -> Id {
        let (id, computed) = self.add_column(value);
        *frame = std::mem::take(frame).with_column(computed);
        id
    }

    /// Makes an expression whose names are resolved a column of `frame`, unless it is one.
    pub(super) fn compute(&mut self, frame: &mut LazyFrame, expr: &ast::Expr) -> Result<Id> {
        if let Some(id) = Id::of(expr).filter(|id| self.values[id.0].stored == id.column()) {
            return Ok(id);
        }
        let value = SqlValue { label: self.shown(expr), ..self.scalar(expr)? };
        Ok(self.store(frame, value))
    }

    /// The columns of `frame` by which rows with the same values of `ids` are grouped or matched.
    pub(super) fn keys(&mut self, frame: &mut LazyFrame, ids: &[Id]) -> Vec<Expr> {
        let mut values = ids.iter().map(|id| self.copied(*id)).collect_vec();
        // polars needs a key, and with our features it can hash a decimal only beside another value.
        if values.iter().all(|value| value.dtype.is_decimal()) {
            let constant = self.store(frame, SqlValue::truth(lit(true)));
            values.push(self.value(constant));
        }
        values.into_iter().map(|value| value.stored).collect()
    }

    pub(super) fn fault(&self, at: &impl Spanned, message: impl AsRef<str>) -> anyhow::Error {
        self.fault_at(at.span().start, message)
    }

    pub(super) fn fault_at(&self, location: Location, message: impl AsRef<str>) -> anyhow::Error {
        QueryError::at(self.sql, location, message).into()
    }

    /// Fails if the query has any of these parts, since passing over one would change the answer.
    pub(super) fn refuse_any(&self, at: &impl Spanned, parts: &[(bool, &str)]) -> Result<()> {
        let found = parts.iter().find(|(is_there, _)| *is_there);
        found.map_or(Ok(()), |(_, part)| Err(self.fault(at, format!("{part} is not supported"))))
    }
}
