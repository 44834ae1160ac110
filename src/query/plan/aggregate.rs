//! `GROUP BY`, and the functions that make one value of many.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataType, Expr, IntoLazy, LazyFrame, NULL, QuantileMethod, len, lit, when};
use sqlparser::ast::{self, Spanned};

use super::number;
use super::planner::{Named, Planner};
use super::syntax::{Call, find, for_children};
use super::value::{Id, SqlValue};

pub const AGGREGATES: [&str; 12] = [
    "count",
    "sum",
    "avg",
    "min",
    "max",
    "median",
    "quantile_cont",
    "stddev",
    "variance",
    "string_agg",
    "first",
    "last",
];

pub fn is_aggregate(expr: &ast::Expr) -> bool {
    Call::of(expr).is_some_and(|call| call.over.is_none() && AGGREGATES.contains(&call.name.as_str()))
}

impl Planner<'_> {
    /// Groups the rows, and makes the `later` expressions use the groups' values in place of the rows'.
    pub(super) fn group(
        &mut self,
        mut frame: LazyFrame,
        input: &[Named],
        keys: &[ast::Expr],
        later: &mut [&mut ast::Expr],
    ) -> Result<LazyFrame> {
        let (mut known, mut by, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for key in keys.iter().unique() {
            let id = self.compute(&mut frame, key)?;
            by.push(id);
            totals.extend(self.values[id.0].twin.map(|twin| twin.column().first()));
            known.push((key.clone(), id));
        }
        for call in later.iter().flat_map(|expr| find(expr, is_aggregate)).unique() {
            let total = SqlValue { label: self.shown(&call), ..self.aggregate(&mut frame, &call)? };
            let (id, computed) = self.add_column(total);
            totals.push(computed);
            known.push((call, id));
        }
        later.iter_mut().try_for_each(|expr| self.regroup(expr, &known, input))?;
        if !by.is_empty() {
            let by = self.keys(&mut frame, &by);
            return Ok(frame.group_by_stable(by).agg(totals));
        }
        // Run now: if nothing used a total, polars would optimise it away and bring back the rows behind it.
        totals.push(len().alias(self.add(SqlValue::null()).name()));
        Ok(self.collect(frame.select(totals))?.lazy())
    }

    fn regroup(&self, expr: &mut ast::Expr, known: &[(ast::Expr, Id)], input: &[Named]) -> Result<()> {
        if let Some((_, id)) = known.iter().find(|(known, _)| known == expr) {
            *expr = id.written(expr.span());
            return Ok(());
        }
        match input.iter().find(|column| Id::of(expr) == Some(column.id)) {
            Some(Named { name, .. }) => {
                Err(self.fault(expr, format!("{name} must be in GROUP BY, or inside a function such as min({name})")))
            }
            None => for_children(expr, &mut |child| self.regroup(child, known, input)),
        }
    }

    /// The column that an aggregate reads: null on the rows that its `FILTER` drops.
    pub(super) fn aggregated(&mut self, frame: &mut LazyFrame, call: &Call) -> Result<SqlValue> {
        let one = ast::Expr::value(ast::Value::Boolean(true));
        let mut id = self.compute(frame, call.arguments.first().copied().unwrap_or(&one))?;
        if ["sum", "avg", "median", "quantile_cont", "stddev", "variance"].contains(&call.name.as_str()) {
            let value = &self.values[id.0];
            id = value.twin.filter(|_| value.dtype == DataType::String).unwrap_or(id);
        }
        if call.name != "count" {
            self.value(id);
        }
        if let Some(filter) = call.filter {
            let (value, keeps) = (self.copied(id), self.condition(filter)?);
            id = self.store(frame, value.with(when(keeps).then(value.stored.clone()).otherwise(lit(NULL))));
        }
        let value = self.copied(id);
        // Text is looked up before grouping, where polars does it for all rows at once.
        if value.dictionary.is_some() && ["min", "max", "string_agg"].contains(&call.name.as_str()) {
            id = self.store(frame, SqlValue { dictionary: None, ..value.with(value.plain()) });
        }
        Ok(self.copied(id))
    }

    pub(super) fn aggregate(&mut self, frame: &mut LazyFrame, expr: &ast::Expr) -> Result<SqlValue> {
        let call = Call::of(expr).ok_or_else(|| self.unsupported(expr))?;
        let (name, extra) = (call.name.as_str(), call.arguments.get(1..).unwrap_or_default());
        if name == "count" && call.arguments.is_empty() && call.filter.is_none() && !call.is_distinct {
            return Ok(SqlValue::count(len()));
        }
        self.refuse_any(
            expr,
            &[
                (
                    call.arguments.is_empty() && (name != "count" || call.is_distinct),
                    &format!("{name} without a value"),
                ),
                (call.filter.is_some() && ["first", "last"].contains(&name), &format!("{name} with FILTER")),
            ],
        )?;
        self.refuse_any(expr, &[(!call.order.is_empty(), "ORDER BY inside a function (sort in a subquery first)")])?;
        let mut value = self.aggregated(frame, &call)?;
        if (name, call.is_distinct, extra.len()) == ("count", true, 0) {
            let has_null = value.stored.clone().null_count().gt(lit(0)).cast(DataType::Int64);
            return Ok(SqlValue::count(value.stored.n_unique().cast(DataType::Int64) - has_null));
        }
        if call.is_distinct {
            value.stored = value.stored.unique_stable();
        }
        let all = value.stored.clone();
        let or_null = |total: Expr| when(all.clone().count().gt(lit(0))).then(total).otherwise(lit(NULL));
        let floats = |planner: &mut Self| anyhow::Ok(planner.number(expr, &value)?.to(&DataType::Float64));
        let float = |expr: Expr| SqlValue::new(expr, DataType::Float64);
        Ok(match (name, extra) {
            ("count", []) => SqlValue::count(all.count()),
            ("min", []) => value.with(all.min()),
            ("max", []) => value.with(all.max()),
            ("first", []) => value.with(all.first()),
            ("last", []) => value.with(all.last()),
            ("sum", []) => number::total(&self.number(expr, &value)?, &|wide| or_null(wide.sum())),
            ("avg", []) => number::mean(&self.number(expr, &value)?, &Expr::sum, all.clone().count()),
            ("median", []) => float(floats(self)?.median()),
            ("stddev", []) => float(floats(self)?.std(1)),
            ("variance", []) => float(floats(self)?.var(1)),
            ("quantile_cont", [share]) => {
                let share = share.to_string().parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share));
                let share = share.ok_or_else(|| self.fault(expr, "a quantile is a number from 0 to 1"))?;
                float(floats(self)?.quantile(lit(share), QuantileMethod::Linear))
            }
            ("string_agg", [] | [ast::Expr::Value(_)]) => {
                let separator = extra.first().map(|text| self.scalar(text)).transpose()?;
                let separator = separator.map_or(lit(","), |text| text.to(&DataType::String));
                let joined = value.with(all.clone()).to(&DataType::String).implode(true).list().join(separator, true);
                SqlValue::new(or_null(joined), DataType::String)
            }
            _ => return Err(self.fault(expr, format!("{name} does not take these arguments"))),
        })
    }
}
