//! Functions with `OVER`. The rows are put in the window's order, and each function then takes one pass.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{
    BooleanChunked, DataType, Expr, Float64Chunked, IdxCa, IdxSize, Int128Chunked, IntoLazy, IntoSeries, LazyFrame,
    RankOptions, Series, SortMultipleOptions, lit, when,
};
use sqlparser::ast::{self, OrderBySort, Spanned, WindowFrameBound, WindowFrameUnits, WindowSpec, WindowType};

use super::aggregate::is_total;
use super::coerce::Meeting;
use super::number;
use super::planner::Planner;
use super::syntax::{Call, filled_in, for_children, ids, whole_number};
use super::value::{Id, SqlValue, look_up};
use super::window_frame::{Bound, Frame, Place, Starts, slide};
use crate::query::column::PRECISION;

pub const WINDOW_FUNCTIONS: &str =
    "row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value";

pub fn is_window(expr: &ast::Expr) -> bool {
    matches!(expr, ast::Expr::Function(function) if function.over.is_some())
}

/// The rows in the order of one window.
struct Window {
    rows: LazyFrame,
    starts: Starts,
    /// The column that gives each row of the query its place among `rows`.
    place: Expr,
}

impl Window {
    /// The query's column of values that are listed in the window's order.
    fn column(&self, values: impl IntoSeries) -> Expr {
        look_up(values.into_series(), self.place.clone())
    }

    fn counts(&self, count: impl Fn(Place) -> usize) -> SqlValue {
        SqlValue::count(self.column(self.starts.places().map(|place| Some(count(place) as IdxSize)).collect::<IdxCa>()))
    }

    fn shares(&self, share: impl Fn(Place) -> (usize, usize)) -> SqlValue {
        let shares = self.starts.places().map(share).map(|(part, whole)| Some(part as f64 / whole.max(1) as f64));
        SqlValue::new(self.column(shares.collect::<Float64Chunked>()), DataType::Float64)
    }

    /// For each row, the value at the row that was picked for it.
    fn picked(&self, values: &Series, rows: impl Iterator<Item = Option<usize>>) -> Result<Expr> {
        Ok(self.column(values.take(&rows.map(|row| row.map(|row| row as IdxSize)).collect())?))
    }

    fn frames(&self, frame: &Frame) -> impl Iterator<Item = Range<usize>> {
        self.starts.places().map(|place| frame.rows(&place))
    }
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
        let Some(WindowType::WindowSpec(spec @ WindowSpec { window_name: None, .. })) = call.over else {
            return Err(self.unsupported(expr));
        };
        self.sort(frame, &spec.order_by, false)?;
        let partition: Vec<_> = spec.partition_by.iter().unique().map(|key| self.compute(frame, key)).try_collect()?;
        if is_total(&call.name) && reads_whole_partition(spec) {
            let (total, keys) = (self.aggregate(frame, expr)?, self.keys(frame, &partition));
            return Ok(total.with(total.stored.clone().over(&keys)?));
        }
        let is_filtered = call.filter.is_some() && !is_total(&call.name);
        self.refuse_any(expr, &[(call.is_distinct || !call.order.is_empty() || is_filtered, &self.shown(expr))])?;
        let value = self.aggregated(frame, &call)?;
        let window = self.window(frame, &partition, spec)?;
        let before = |place: &Place, row: usize| row - place.partition.start;
        Ok(match (call.name.as_str(), &call.arguments[..]) {
            ("row_number", []) => window.counts(|it| before(&it, it.row) + 1),
            ("rank", []) => window.counts(|it| before(&it, it.ties.start) + 1),
            ("dense_rank", []) => window.counts(|it| it.ties_before + 1),
            ("percent_rank", []) => window.shares(|it| (before(&it, it.ties.start), it.partition.len() - 1)),
            ("cume_dist", []) => window.shares(|it| (before(&it, it.ties.end), it.partition.len())),
            ("ntile", [tiles]) => {
                let tiles = self.row_count(tiles, 1)?;
                window.counts(|it| tile(before(&it, it.row), it.partition.len(), tiles) + 1)
            }
            (name, _) if is_total(name) => {
                let frame = self.frame_of(&window, expr, spec)?;
                self.moving_total(&window, &frame, (expr, &call), &value)?
            }
            _ => self.value_of_another_row(&window, (expr, &call), spec, &value)?,
        })
    }

    fn value_of_another_row(
        &mut self,
        window: &Window,
        (expr, call): (&ast::Expr, &Call),
        spec: &WindowSpec,
        value: &SqlValue,
    ) -> Result<SqlValue> {
        // Each takes the nth row of a frame, from its start or from its end.
        let (frame, nth, is_from_end) = match (call.name.as_str(), &call.arguments[..]) {
            (name @ ("lag" | "lead"), [_, rest @ ..]) if rest.len() <= 2 => {
                let rows = rest.first().map_or(Ok(1), |rows| self.row_count(rows, 0))?;
                let step = isize::from(rows > 0);
                let (start, end) = match name {
                    "lag" => (Bound::Unbounded, Bound::Rows(-step)),
                    _ => (Bound::Rows(step), Bound::Unbounded),
                };
                (Frame { start, end }, rows.max(1), name == "lag")
            }
            (name @ ("first_value" | "last_value"), [_]) => {
                (self.frame_of(window, expr, spec)?, 1, name == "last_value")
            }
            ("nth_value", [_, nth]) => (self.frame_of(window, expr, spec)?, self.row_count(nth, 1)?, false),
            _ => return Err(self.unsupported(expr)),
        };
        let values = self.listed(window, value.stored.clone())?;
        let counted =
            call.ignores_nulls.then(|| values.is_not_null().iter().positions(|it| it == Some(true)).collect_vec());
        let pick = |mut rows: Range<usize>| {
            if let Some(counted) = &counted {
                rows = counted.partition_point(|row| *row < rows.start)..counted.partition_point(|row| *row < rows.end);
            }
            let row = if is_from_end { rows.nth_back(nth - 1) } else { rows.nth(nth - 1) }?;
            Some(counted.as_ref().map_or(row, |counted| counted[row]))
        };
        let found = value.with(window.picked(&values, window.frames(&frame).map(pick))?);
        let Some(default) = call.arguments.get(2) else { return Ok(found) };
        let choices = [found, self.scalar(default)?];
        let (choices, common) = self.unify(expr, &choices, Meeting::Choice)?;
        let is_found = window.frames(&frame).map(|rows| Some(pick(rows).is_some())).collect::<BooleanChunked>();
        Ok(common.with(when(window.column(is_found)).then(choices[0].clone()).otherwise(choices[1].clone())))
    }

    fn moving_total(
        &mut self,
        window: &Window,
        frame: &Frame,
        (expr, call): (&ast::Expr, &Call),
        value: &SqlValue,
    ) -> Result<SqlValue> {
        let count = |planner: &Self| {
            let is_there = planner.listed(window, value.stored.clone())?.is_not_null();
            let counts = slide(window.frames(frame), |row| is_there.get(row).map(IdxSize::from), |a, b| a + b);
            anyhow::Ok(window.column(counts.map(|count| count.or(Some(0))).collect::<IdxCa>()))
        };
        Ok(match (call.name.as_str(), call.arguments.len()) {
            ("count", 0 | 1) => SqlValue::count(count(self)?),
            (name @ ("sum" | "avg"), 1) => {
                let number = self.summand(expr, value)?;
                let sums =
                    window.column(moving_sum(&self.listed(window, number::widened(&number))?, window.frames(frame))?);
                match name {
                    "sum" => number::total(&number, &|_| sums.clone()),
                    _ => number::mean(&number, &|_| sums.clone(), count(self)?),
                }
            }
            (name @ ("min" | "max"), 1) => {
                let ranks = self.listed(window, value.stored.clone().rank(RankOptions::default(), None))?;
                let ranks = ranks.idx()?;
                let extreme = if name == "min" { Ord::min } else { Ord::max };
                let rows = slide(window.frames(frame), |row| Some((ranks.get(row)?, row)), extreme);
                value.with(window.picked(&self.listed(window, value.stored.clone())?, rows.map(|it| Some(it?.1)))?)
            }
            (name @ ("stddev" | "variance"), 1) => {
                let values = self.number(expr, value).and_then(|it| self.listed(window, it.to(&DataType::Float64)))?;
                let variance = window.column(moving_variance(values.f64()?, window.frames(frame)));
                SqlValue::new(if name == "stddev" { variance.sqrt() } else { variance }, DataType::Float64)
            }
            (name, _) => {
                return Err(self.fault(expr, format!("{name} takes only a whole partition; leave out ORDER BY")));
            }
        })
    }

    /// `frame` is sorted by the window's `ORDER BY` already, and stays in that order.
    fn window(&mut self, frame: &mut LazyFrame, partition: &[Id], spec: &WindowSpec) -> Result<Window> {
        let order: Vec<_> = spec.order_by.iter().map(|item| self.compute(frame, &item.expr)).try_collect()?;
        let [partition, order] =
            [partition, &order].map(|ids| ids.iter().map(|id| self.copied(*id).stored).collect_vec());
        let (row, all) = (self.add(SqlValue::null()), self.collect(std::mem::take(frame))?);
        let height = all.height();
        let all = all.with_row_index(row.name().into(), None)?.lazy();
        let rows = match partition.is_empty() {
            true => all.clone(),
            false => self
                .collect(
                    all.clone().sort_by_exprs(&partition, SortMultipleOptions::default().with_maintain_order(true)),
                )?
                .lazy(),
        };
        let starts = |keys: &[Expr]| {
            let is_new = keys.iter().map(|key| key.clone().neq_missing(key.clone().shift(lit(1))));
            let is_new = is_new.fold(row.column().eq(row.column().first()), Expr::or);
            let is_new = self.column_of(rows.clone(), is_new)?;
            anyhow::Ok(is_new.bool()?.iter().positions(|it| it == Some(true)).chain([height]).collect())
        };
        let starts = Starts { partitions: starts(&partition)?, ties: starts(&[partition, order].concat())? };
        let mut places = vec![0; height];
        for (place, row) in (0..).zip(self.column_of(rows.clone(), row.column())?.idx()?.into_no_null_iter()) {
            places[row as usize] = place;
        }
        *frame = all;
        Ok(Window { rows, starts, place: look_up(IdxCa::from_vec("".into(), places).into_series(), row.column()) })
    }

    fn listed(&self, window: &Window, values: Expr) -> Result<Series> {
        self.column_of(window.rows.clone(), values)
    }

    fn frame_of(&mut self, window: &Window, at: &ast::Expr, spec: &WindowSpec) -> Result<Frame> {
        let Some(frame) = &spec.window_frame else { return Ok(Frame { start: Bound::Unbounded, end: Bound::Ties }) };
        let end = frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
        if frame.start_bound == WindowFrameBound::Following(None) || *end == WindowFrameBound::Preceding(None) {
            return Err(self.fault(at, "this window ends before it starts"));
        }
        let mut bound = |bound: &WindowFrameBound| {
            let (distance, sign) = match bound {
                WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None) => return Ok(Bound::Unbounded),
                WindowFrameBound::CurrentRow if frame.units == WindowFrameUnits::Rows => return Ok(Bound::Rows(0)),
                WindowFrameBound::CurrentRow => return Ok(Bound::Ties),
                WindowFrameBound::Preceding(Some(distance)) => (distance, -1),
                WindowFrameBound::Following(Some(distance)) => (distance, 1),
            };
            match (frame.units, &spec.order_by[..]) {
                (WindowFrameUnits::Rows, _) => Ok(Bound::Rows(sign * self.row_count(distance, 0)? as isize)),
                (WindowFrameUnits::Range, [order]) => self.key_bound(window, order, distance, sign),
                (WindowFrameUnits::Range, _) => Err(self.fault(at, "RANGE with a distance needs one ORDER BY value")),
                (WindowFrameUnits::Groups, _) => Err(self.fault(at, "GROUPS with a distance is not supported")),
            }
        };
        Ok(Frame { start: bound(&frame.start_bound)?, end: bound(end)? })
    }

    fn key_bound(
        &mut self,
        window: &Window,
        order: &ast::OrderByExpr,
        distance: &ast::Expr,
        sign: isize,
    ) -> Result<Bound> {
        if !ids(distance).is_empty() {
            return Err(self.fault(distance, "a window's distance must be the same for all rows"));
        }
        let direction = if order.options.sort == Some(OrderBySort::Desc) { -1 } else { 1 };
        let reach = filled_in(if sign * direction < 0 { "a - b" } else { "a + b" }, &[&order.expr, distance], distance);
        let values = [self.scalar(&order.expr)?, self.scalar(&reach)?];
        let (values, _) = self.unify(distance, &values, Meeting::Order)?;
        let of_null = if order.options.nulls_first == Some(true) { i128::MIN } else { i128::MAX };
        let ascending = |values: &Expr| {
            let keys = ordinals(&self.listed(window, values.clone())?)?.into_iter();
            anyhow::Ok(keys.map(|key| key.map_or(of_null, |key| key * direction as i128)).collect())
        };
        Ok(Bound::Keys { keys: ascending(&values[0])?, reaches: ascending(&values[1])? })
    }

    fn row_count(&self, expr: &ast::Expr, least: u32) -> Result<usize> {
        let rows =
            whole_number(expr).filter(|rows| *rows >= least.into()).map(|rows| rows.min(u32::MAX.into()) as usize);
        rows.ok_or_else(|| self.fault(expr, format!("this must be a whole number of rows, from {least} up")))
    }
}

fn reads_whole_partition(spec: &WindowSpec) -> bool {
    spec.window_frame.as_ref().map_or(spec.order_by.is_empty(), |frame| {
        frame.start_bound == WindowFrameBound::Preceding(None)
            && frame.end_bound == Some(WindowFrameBound::Following(None))
    })
}

/// The first tiles take one row more, where rows do not divide evenly.
fn tile(row: usize, rows: usize, tiles: usize) -> usize {
    let (size, larger) = (rows / tiles, rows % tiles);
    if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
}

/// Whole numbers in the order of these numbers or times.
fn ordinals(values: &Series) -> Result<Vec<Option<i128>>> {
    let of_float = |value: f64| i128::from(value.abs().to_bits()) * if value < 0.0 { -1 } else { 1 };
    Ok(match values.f64() {
        Ok(floats) => floats.iter().map(|value| value.map(of_float)).collect(),
        Err(_) => values.to_physical_repr().cast(&DataType::Int128)?.i128()?.iter().collect(),
    })
}

fn moving_sum(values: &Series, frames: impl Iterator<Item = Range<usize>>) -> Result<Series> {
    if let Ok(floats) = values.f64() {
        return Ok(slide(frames, |row| floats.get(row), |a, b| a + b).collect::<Float64Chunked>().into_series());
    }
    let units = ordinals(values)?;
    let sums = slide(frames, |row| units[row], |a, b| a + b).collect::<Int128Chunked>();
    Ok(match values.dtype() {
        DataType::Decimal(_, places) => sums.into_decimal(PRECISION, *places)?.into_series(),
        _ => sums.into_series(),
    })
}

/// Merges counts, means and sums of squared deviations, as Chan, Golub and LeVeque do.
fn moving_variance(values: &Float64Chunked, frames: impl Iterator<Item = Range<usize>>) -> Float64Chunked {
    let merge = |[n, a, a_squares]: [f64; 3], [m, b, b_squares]: [f64; 3]| {
        [n + m, a + (b - a) * m / (n + m), a_squares + b_squares + (b - a).powi(2) * n * m / (n + m)]
    };
    let moments = slide(frames, |row| Some([1.0, values.get(row)?, 0.0]), merge);
    moments.map(|it| it.filter(|[n, ..]| *n > 1.0).map(|[n, _, squares]| squares / (n - 1.0))).collect()
}
