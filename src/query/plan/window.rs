//! Functions with `OVER`. The rows are sorted once, and each function then reads them in order.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataType, Expr, FillNullStrategy, LazyFrame, lit, when};
use sqlparser::ast::{self, Spanned, WindowFrameBound, WindowFrameUnits, WindowType};

use super::aggregate::AGGREGATES;
use super::coerce::Meeting;
use super::number;
use super::planner::Planner;
use super::syntax::{Call, for_children, whole_number};
use super::value::{Id, SqlValue};

pub const WINDOW_FUNCTIONS: [&str; 7] =
    ["row_number", "rank", "dense_rank", "lag", "lead", "first_value", "last_value"];

pub fn is_window(expr: &ast::Expr) -> bool {
    matches!(expr, ast::Expr::Function(function) if function.over.is_some())
}

/// The rows of its partition that a row's function reads, from the first on.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    ToThisRow,
    /// To the last row that ties with this one. This is what `ORDER BY` alone means.
    ToLastTie,
    Everything,
}

struct Window {
    partition: Vec<Expr>,
    /// The partition and the order: what rows that tie have in common.
    ties: Vec<Expr>,
    /// Each row's position in its partition, from 1.
    position: Expr,
    reach: Reach,
}

impl Planner<'_> {
    /// Computes each window function in `exprs`, and replaces the call by its value's id.
    pub(super) fn compute_windows(&mut self, frame: &mut LazyFrame, exprs: &mut [&mut ast::Expr]) -> Result<()> {
        let mut known = Vec::new();
        exprs.iter_mut().try_for_each(|expr| self.replace_windows(frame, expr, &mut known))
    }

    fn replace_windows(
        &mut self,
        frame: &mut LazyFrame,
        expr: &mut ast::Expr,
        known: &mut Vec<(ast::Expr, Id)>,
    ) -> Result<()> {
        if !is_window(expr) {
            return for_children(expr, &mut |child| self.replace_windows(frame, child, known));
        }
        let id = match known.iter().find(|(call, _)| call == expr) {
            Some((_, id)) => *id,
            None => {
                let value = SqlValue { label: self.shown(expr), ..self.window_function(frame, expr)? };
                self.store(frame, value)
            }
        };
        known.push((expr.clone(), id));
        *expr = id.written(expr.span());
        Ok(())
    }

    fn window_function(&mut self, frame: &mut LazyFrame, expr: &ast::Expr) -> Result<SqlValue> {
        let call = Call::of(expr).ok_or_else(|| self.unsupported(expr))?;
        let Window { partition, ties, position, reach } = self.window(frame, expr, &call)?;
        let name = call.name.as_str();
        if reach == Reach::Everything && AGGREGATES.contains(&name) {
            let total = self.aggregate(frame, expr)?;
            return Ok(total.with(total.stored.clone().over(&partition)?));
        }
        let is_filtered = call.filter.is_some() && !AGGREGATES.contains(&name);
        self.refuse_any(expr, &[(call.is_distinct || !call.order.is_empty() || is_filtered, &self.shown(expr))])?;
        let value = self.aggregated(frame, &call)?;
        let all = value.stored.clone();
        let rank = position.clone().min().over(&ties)?;
        let seen = all.clone().is_not_null().cast(DataType::Int64).cum_sum(false);
        let so_far = |running: Expr| running.fill_null_with_strategy(FillNullStrategy::Forward(None));
        let running = match (name, &call.arguments[..]) {
            ("row_number", []) => return Ok(SqlValue::count(position)),
            ("rank", []) => return Ok(SqlValue::count(rank)),
            ("dense_rank", []) => {
                let starts = self.store(frame, SqlValue::count(position.eq(rank)));
                return Ok(SqlValue::count(starts.column().cum_sum(false).over(&partition)?));
            }
            ("lag" | "lead", [_, rest @ ..]) if rest.len() <= 2 => {
                let rows = rest.first().map_or(Some(1), |rows| i32::try_from(whole_number(rows)?).ok());
                let rows = rows.ok_or_else(|| self.fault(expr, format!("{name} takes a whole number of rows")))?;
                let shifted = |of: Expr| of.shift(lit(if name == "lag" { rows } else { -rows })).over(&partition);
                let found = value.with(shifted(all)?);
                let Some(default) = rest.get(1) else { return Ok(found) };
                let choices = [found, self.scalar(default)?];
                let (choices, common) = self.unify(expr, &choices, Meeting::Choice)?;
                let is_beyond = shifted(position)?.is_null();
                return Ok(common.with(when(is_beyond).then(choices[1].clone()).otherwise(choices[0].clone())));
            }
            ("first_value", [_]) => return Ok(value.with(all.first().over(&partition)?)),
            ("last_value", [_]) if reach == Reach::Everything => value.with(all.last()),
            ("last_value", [_]) => value.with(all),
            ("count", [] | [_]) => SqlValue::count(seen),
            ("sum", [_]) => number::total(&self.number(expr, &value)?, &|wide| so_far(wide.cum_sum(false))),
            ("avg", [_]) => number::mean(&self.number(expr, &value)?, &|wide| so_far(wide.cum_sum(false)), seen),
            ("min", [_]) if value.dictionary.is_none() && value.dtype != DataType::String => {
                value.with(so_far(all.cum_min(false)))
            }
            ("max", [_]) if value.dictionary.is_none() && value.dtype != DataType::String => {
                value.with(so_far(all.cum_max(false)))
            }
            _ => return Err(self.unsupported(expr)),
        };
        let running = running.with(running.stored.clone().over(&partition)?);
        if reach != Reach::ToLastTie {
            return Ok(running);
        }
        let by_row = self.store(frame, running.clone());
        Ok(running.with(by_row.column().last().over(&ties)?))
    }

    /// Sorts `frame` for the window.
    fn window(&mut self, frame: &mut LazyFrame, expr: &ast::Expr, call: &Call) -> Result<Window> {
        let Some(WindowType::WindowSpec(spec @ ast::WindowSpec { window_name: None, .. })) = call.over else {
            return Err(self.unsupported(expr));
        };
        let reach = reach(spec).ok_or_else(|| {
            self.fault(expr, "a window must reach from UNBOUNDED PRECEDING to CURRENT ROW or UNBOUNDED FOLLOWING")
        })?;
        self.sort(frame, &spec.order_by, false)?;
        let keys = spec.partition_by.iter().chain(spec.order_by.iter().map(|item| &item.expr));
        let ids: Vec<_> = keys.map(|key| self.compute(frame, key)).try_collect()?;
        let [partition, ties] = [&ids[..spec.partition_by.len()], &ids]
            .map(|ids| self.keys(frame, &ids.iter().copied().unique().collect_vec()));
        let one = self.store(frame, SqlValue::count(lit(1)));
        let position = self.store(frame, SqlValue::count(one.column().cum_sum(false).over(&partition)?)).column();
        Ok(Window { partition, ties, position, reach })
    }
}

fn reach(spec: &ast::WindowSpec) -> Option<Reach> {
    let to_last_tie = if spec.order_by.is_empty() { Reach::Everything } else { Reach::ToLastTie };
    let Some(frame) = &spec.window_frame else { return Some(to_last_tie) };
    match (&frame.start_bound, &frame.end_bound) {
        (WindowFrameBound::Preceding(None), Some(WindowFrameBound::Following(None))) => Some(Reach::Everything),
        (WindowFrameBound::Preceding(None), None | Some(WindowFrameBound::CurrentRow)) => {
            Some(if frame.units == WindowFrameUnits::Rows { Reach::ToThisRow } else { to_last_tie })
        }
        _ => None,
    }
}
