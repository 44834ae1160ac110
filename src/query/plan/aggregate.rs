//! The functions that make one value of many.

use anyhow::Result;
use itertools::Itertools;
use polars::lazy::dsl::{cov, pearson_corr};
use polars::prelude::{Column, DataType, Expr, LazyFrame, NULL, QuantileMethod, SortOptions, len, lit, when};
use sqlparser::ast;

use super::interval::DURATION;
use super::number;
use super::planner::Planner;
use super::sort::sort_options;
use super::syntax::Call;
use super::value::{Id, SqlValue};

/// Totals that compute with their values, and so read digits such as `08` as numbers.
const OF_NUMBERS: &str = "sum avg median quantile_cont stddev stddev_pop variance var_pop corr covar_samp covar_pop";
const OF_ANY_VALUES: &str = "count min max arg_min arg_max quantile_disc mode string_agg first last any_value";
/// More decimals would leave an exact sum too few digits before its point.
const MOST_SUMMED_PLACES: usize = 20;
/// A quantile is taken to this many parts of the whole, so that its row is found in whole numbers.
const QUANTILE_PARTS: i64 = 1_000_000_000;

pub fn totals() -> impl Iterator<Item = &'static str> {
    OF_ANY_VALUES.split(' ').chain(OF_NUMBERS.split(' '))
}

pub fn is_total(name: &str) -> bool {
    totals().any(|known| known == name)
}

pub fn is_aggregate(expr: &ast::Expr) -> bool {
    Call::of(expr).is_some_and(|call| call.over.is_none() && is_total(&call.name))
}

impl Planner<'_> {
    /// The column that an aggregate reads: null on the rows that its `FILTER` drops.
    pub(super) fn aggregated(&mut self, frame: &mut LazyFrame, call: &Call) -> Result<SqlValue> {
        let one = ast::Expr::value(ast::Value::Boolean(true));
        let mut id = match call.arguments.first().copied().unwrap_or(&one) {
            ast::Expr::Tuple(parts) if call.name == "count" => self.number_tuples(frame, parts)?,
            argument => self.compute(frame, argument)?,
        };
        if OF_NUMBERS.split(' ').contains(&call.name.as_str()) {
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
        match ["min", "max", "string_agg", "quantile_disc"].contains(&call.name.as_str()) {
            true => Ok(self.spelled_out(frame, id)),
            false => Ok(self.copied(id)),
        }
    }

    /// Text is looked up before grouping, where polars does it for all rows at once.
    fn spelled_out(&mut self, frame: &mut LazyFrame, mut id: Id) -> SqlValue {
        let value = self.value(id);
        if value.dictionary.is_some() {
            id = self.store(frame, SqlValue { dictionary: None, ..value.with(value.plain()) });
        }
        self.copied(id)
    }

    /// A column that is the same on two rows exactly when all of `parts` are.
    fn number_tuples(&mut self, frame: &mut LazyFrame, parts: &[ast::Expr]) -> Result<Id> {
        let ids: Vec<Id> = parts.iter().unique().map(|part| self.compute(frame, part)).try_collect()?;
        let (keys, row) = (self.keys(frame, &ids), self.number_rows(frame));
        Ok(self.store(frame, SqlValue::count(row.column().first().over(keys)?)))
    }

    /// `value` as a number to add up, where true counts as 1.
    pub(super) fn summand(&mut self, at: &ast::Expr, value: &SqlValue) -> Result<SqlValue> {
        match value.dtype {
            DataType::Boolean => Ok(SqlValue::count(value.plain())),
            DataType::Decimal(_, places) if places > MOST_SUMMED_PLACES => {
                Ok(SqlValue::new(value.to(&DataType::Float64), DataType::Float64))
            }
            _ => self.number(at, value),
        }
    }

    pub(super) fn aggregate(&mut self, frame: &mut LazyFrame, expr: &ast::Expr) -> Result<SqlValue> {
        let call = Call::of(expr).ok_or_else(|| self.unsupported(expr))?;
        let (name, extra) = (call.name.as_str(), call.arguments.get(1..).unwrap_or_default());
        if name == "count" && call.arguments.is_empty() && call.filter.is_none() && !call.is_distinct {
            return Ok(SqlValue::count(len()));
        }
        let lacks_a_value = call.arguments.is_empty() && (name != "count" || call.is_distinct);
        self.refuse_any(
            expr,
            &[
                (lacks_a_value, &format!("{name} without a value")),
                (call.filter.is_some() && ["first", "last"].contains(&name), &format!("{name} with FILTER")),
            ],
        )?;
        let mut value = self.aggregated(frame, &call)?;
        if (name, call.is_distinct, extra.len()) == ("count", true, 0) {
            let has_null = value.stored.clone().null_count().gt(lit(0)).cast(DataType::Int64);
            return Ok(SqlValue::count(value.stored.n_unique().cast(DataType::Int64) - has_null));
        }
        if let ([other], "arg_min" | "arg_max" | "corr" | "covar_samp" | "covar_pop") = (extra, name) {
            self.refuse_any(expr, &[(call.is_distinct || !call.order.is_empty(), &self.shown(expr))])?;
            let other = self.compute(frame, other).map(|id| self.spelled_out(frame, id))?;
            return self.total_of_pairs(expr, name, &value, &other);
        }
        if !call.order.is_empty() {
            let keys = call
                .order
                .iter()
                .map(|item| self.compute(frame, &item.expr).map(|id| self.spelled_out(frame, id).stored));
            let options = sort_options(call.order.iter().map(|item| &item.options)).with_maintain_order(true);
            value.stored = value.stored.sort_by(keys.collect::<Result<Vec<_>>>()?, options);
        }
        if call.is_distinct {
            value.stored = value.stored.unique_stable();
        }
        if call.ignores_nulls {
            value.stored = value.stored.drop_nulls();
        }
        let is_in_between = ["avg", "median", "quantile_cont"].contains(&name);
        if (is_in_between && value.dtype.is_temporal()) || (name == "sum" && value.dtype == DURATION) {
            let time = if value.dtype == DataType::Date { self.timestamp(expr, value)? } else { value };
            let total = self.total(expr, &call, &SqlValue::count(time.microseconds()))?;
            return Ok(time.with_microseconds(number::rounded(&total, 0).stored));
        }
        self.total(expr, &call, &value)
    }

    fn total(&mut self, expr: &ast::Expr, call: &Call, value: &SqlValue) -> Result<SqlValue> {
        let all = value.stored.clone();
        let or_null = |total: Expr| when(all.clone().count().gt(lit(0))).then(total).otherwise(lit(NULL));
        let floats = |planner: &mut Self| anyhow::Ok(planner.number(expr, value)?.to(&DataType::Float64));
        let float = |expr: Expr| SqlValue::new(expr, DataType::Float64);
        let share = |planner: &Self, share: &ast::Expr| {
            let share = share.to_string().parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share));
            share.ok_or_else(|| planner.fault(expr, "a quantile is a number from 0 to 1"))
        };
        Ok(match (call.name.as_str(), call.arguments.get(1..).unwrap_or_default()) {
            ("count", []) => SqlValue::count(all.count()),
            ("min", []) => value.with(all.min()),
            ("max", []) => value.with(all.max()),
            ("first", []) => value.with(all.first()),
            ("last", []) => value.with(all.last()),
            ("any_value", []) => value.with(all.drop_nulls().first()),
            ("mode", []) => value.with(all.drop_nulls().apply(|it| Ok(commonest(&it)), |_, it| Ok(it.clone())).first()),
            ("sum", []) => number::total(&self.summand(expr, value)?, &|wide| or_null(wide.sum())),
            ("avg", []) => number::mean(&self.summand(expr, value)?, &Expr::sum, all.clone().count()),
            ("median", []) => float(floats(self)?.median()),
            (name @ ("stddev" | "stddev_pop"), []) => float(floats(self)?.std((name == "stddev").into())),
            (name @ ("variance" | "var_pop"), []) => float(floats(self)?.var((name == "variance").into())),
            ("quantile_cont", [at]) => float(floats(self)?.quantile(lit(share(self, at)?), QuantileMethod::Linear)),
            ("quantile_disc", [at]) => {
                let parts = (share(self, at)? * QUANTILE_PARTS as f64).round() as i64;
                let row =
                    (all.clone().count().cast(DataType::Int64) * lit(parts) - lit(1)).floor_div(lit(QUANTILE_PARTS));
                value.with(all.drop_nulls().sort(SortOptions::default()).slice(row.clip_min(lit(0)), lit(1)).first())
            }
            ("string_agg", extra @ ([] | [ast::Expr::Value(_)])) => {
                let separator = extra.first().map(|text| self.scalar(text)).transpose()?;
                let separator = separator.map_or(lit(","), |text| text.to(&DataType::String));
                let joined = value.with(all.clone()).to(&DataType::String).implode(true).list().join(separator, true);
                SqlValue::new(or_null(joined), DataType::String)
            }
            _ => return Err(self.wrong_arguments(expr, call)),
        })
    }

    /// Rows where either value is null are passed over.
    fn total_of_pairs(&mut self, at: &ast::Expr, name: &str, a: &SqlValue, b: &SqlValue) -> Result<SqlValue> {
        let has_both = a.stored.clone().is_not_null().and(b.stored.clone().is_not_null());
        let paired = |values: Expr| values.filter(has_both.clone());
        if name.starts_with("arg_") {
            let by = paired(b.stored.clone());
            let extreme = if name == "arg_min" { by.clone().min() } else { by.clone().max() };
            return Ok(a.with(paired(a.stored.clone()).filter(by.eq(extreme)).first()));
        }
        let [a, b] = [self.number(at, a)?, self.number(at, b)?].map(|it| paired(it.to(&DataType::Float64)));
        let (least, count) = (if name == "covar_pop" { 1 } else { 2 }, a.clone().count());
        let total = if name == "corr" { pearson_corr(a, b) } else { cov(a, b, least - 1) };
        Ok(SqlValue::new(when(count.gt_eq(lit(u32::from(least)))).then(total).otherwise(lit(NULL)), DataType::Float64))
    }
}

/// Of the values that are commonest, the one that comes first.
fn commonest(values: &Column) -> Column {
    let all = values.as_materialized_series().rechunk();
    #[expect(clippy::mutable_key_type, reason = "no value is changed")]
    let rows = all
        .iter()
        .zip(0..)
        .into_grouping_map()
        .fold((0, i64::MAX), |(count, first), _, row| (count - 1, row.min(first)));
    values.slice(rows.into_values().min().map_or(0, |(_, first): (i64, i64)| first), 1)
}
