//! Tables that a query spells out: `VALUES` and `generate_series`.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataType, Expr, Int64Chunked, IntoColumn, IntoLazy, concat_expr, lit};
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};

use super::coerce::Meeting;
use super::names::Scope;
use super::planner::{Named, Planner, Relation};
use super::value::SqlValue;

impl Planner<'_> {
    pub(super) fn values(&mut self, values: &ast::Values) -> Result<Relation> {
        let rows = values.rows.iter().map(|row| &row.content).collect_vec();
        let width = rows.first().map_or(0, |row| row.len());
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            return Err(self.fault(values, "each row of VALUES must have the same number of values"));
        }
        let (mut columns, mut computed) = (Vec::new(), Vec::new());
        for column in 0..width {
            let cells: Vec<_> = rows.iter().map(|row| self.constant(&row[column])).try_collect()?;
            let (cells, common) = self.unify(&rows[0][column], &cells, Meeting::Choice)?;
            let label = format!("col{column}");
            let (id, cells) =
                self.add_column(SqlValue { label: label.clone(), ..common.with(concat_expr(cells, true)?) });
            columns.push(Named::new(label, id));
            computed.push(cells);
        }
        let one_row = self.frame(1, Vec::new())?.lazy();
        Ok(Relation { frame: self.collect(one_row.select(computed))?.lazy(), columns })
    }

    /// Whole numbers or times from the first to the last, a step apart.
    pub(super) fn series(&mut self, at: &ast::TableFactor, arguments: &[FunctionArg]) -> Result<Relation> {
        let wrong = self.fault(at, "generate_series takes a first and a last whole number or time, and a step");
        let exprs = arguments.iter().map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        });
        let exprs = exprs.collect::<Option<Vec<_>>>().unwrap_or_default();
        let given: Vec<_> = exprs.iter().map(|expr| self.constant(expr)).try_collect()?;
        let (ends, step) = match &given[..] {
            [first, last, step @ ..] if step.len() <= 1 && given.iter().all(|it| it.dtype == DataType::Int64) => {
                ([first.clone(), last.clone()], step.first().map_or(lit(1), SqlValue::plain))
            }
            [first, last, step] if step.dtype.is_duration() => {
                ([self.timestamp(exprs[0], first.clone())?, self.timestamp(exprs[1], last.clone())?], step.plain())
            }
            _ => return Err(wrong),
        };
        let (ends, common) = self.unify(exprs[0], &ends, Meeting::Order)?;
        let one_row = self.frame(1, Vec::new())?.lazy();
        let number = |expr: &Expr| {
            anyhow::Ok(self.column_of(one_row.clone(), expr.clone().cast(DataType::Int64))?.i64()?.get(0))
        };
        let (first, rows, step) = match (number(&ends[0])?, number(&ends[1])?, number(&step)?) {
            (.., Some(0)) => return Err(wrong),
            (Some(first), Some(last), Some(step)) => {
                let distance = (i128::from(last) - i128::from(first)) * i128::from(step.signum());
                (first, if distance < 0 { 0 } else { distance / i128::from(step).abs() + 1 }, step)
            }
            _ => (0, 0, 1),
        };
        self.budget.admit(u64::try_from(rows).unwrap_or(u64::MAX), 1, 0)?;
        let numbers = std::iter::successors(Some(first), |number| number.checked_add(step)).take(rows as usize);
        let (id, _) = self.add_column(SqlValue { label: "generate_series".into(), ..common.clone() });
        let numbers = Int64Chunked::from_vec(id.name().into(), numbers.collect()).into_column().cast(&common.dtype)?;
        Ok(Relation {
            frame: self.frame(numbers.len(), vec![numbers])?.lazy(),
            columns: vec![Named::new("generate_series", id)],
        })
    }

    fn constant(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        self.resolved(expr, Scope::default()).and_then(|expr| self.scalar(&expr))
    }
}
