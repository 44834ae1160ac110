//! `GROUP BY`, with its subtotals.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{IntoLazy, LazyFrame, UnionArgs, concat, len};
use sqlparser::ast::{self, Spanned};

use super::aggregate::is_aggregate;
use super::planner::{Named, Planner};
use super::syntax::{find, for_children};
use super::value::{Id, SqlValue};

/// `CUBE` doubles the groupings with each column.
const MAX_GROUPINGS: usize = 64;

impl Planner<'_> {
    /// Groups the rows, and makes the `later` expressions use the groups' values in place of the rows'.
    pub(super) fn group(
        &mut self,
        mut frame: LazyFrame,
        input: &[Named],
        keys: &[ast::Expr],
        later: &mut [&mut ast::Expr],
    ) -> Result<LazyFrame> {
        let groupings = keys.iter().map(groupings).multi_cartesian_product().take(MAX_GROUPINGS + 1);
        let groupings = groupings.map(|parts| parts.concat()).collect_vec();
        if groupings.len() > MAX_GROUPINGS {
            return Err(self.fault(&keys[0], format!("this asks for over {MAX_GROUPINGS} groupings")));
        }
        let mut known = Vec::new();
        for key in groupings.iter().flatten().unique() {
            known.push(((*key).clone(), self.compute(&mut frame, key)?));
        }
        let (keys, mut totals) = (known.clone(), Vec::new());
        for call in later.iter().flat_map(|expr| find(expr, is_aggregate)).unique() {
            let total = SqlValue { label: self.shown(&call), ..self.aggregate(&mut frame, &call)? };
            let (id, computed) = self.add_column(total);
            totals.push((id, computed));
            known.push((call, id));
        }
        later.iter_mut().try_for_each(|expr| self.regroup(expr, &known, input))?;
        // With no total at all, a grouping by nothing would have no row.
        totals.push(self.add_column(SqlValue::count(len())));

        let with_twin = |id: Id| std::iter::once(id).chain(self.values[id.0].twin);
        let key_columns =
            keys.iter().flat_map(|(key, id)| with_twin(*id).map(move |column| (key, *id, column))).collect_vec();
        let columns = key_columns.iter().map(|(.., column)| *column).chain(totals.iter().map(|(id, _)| *id));
        let columns = columns.map(Id::column).collect_vec();
        let mut groups = Vec::new();
        for grouping in &groupings {
            let (mut frame, mut by, mut computed) = (frame.clone(), Vec::new(), Vec::new());
            for (key, id, column) in &key_columns {
                match grouping.contains(key) {
                    true if id == column => by.push(*id),
                    true => computed.push(column.column().first()),
                    false => computed.push(column.column().head(Some(0)).first()),
                }
            }
            computed.extend(totals.iter().map(|(_, total)| total.clone()));
            let grouped = match by.is_empty() {
                // Run now: if nothing used a total, polars would optimise it away and bring back the rows behind it.
                true => self.collect(frame.select(computed))?.lazy(),
                false => {
                    let by = self.keys(&mut frame, &by);
                    frame.group_by_stable(by).agg(computed)
                }
            };
            groups.push(grouped.select(&columns));
        }
        Ok(match <[_; 1]>::try_from(groups) {
            Ok([only]) => only,
            Err(all) => concat(all, UnionArgs { maintain_order: true, ..UnionArgs::default() })?,
        })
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
}

/// The sets of values that one item of `GROUP BY` stands for.
fn groupings(key: &ast::Expr) -> Vec<Vec<&ast::Expr>> {
    match key {
        ast::Expr::GroupingSets(sets) => sets.iter().map(|set| set.iter().collect()).collect(),
        ast::Expr::Rollup(parts) => {
            (0..=parts.len()).rev().map(|end| parts[..end].iter().flatten().collect()).collect()
        }
        ast::Expr::Cube(parts) => {
            let sets = parts.iter().powerset().take(MAX_GROUPINGS + 1).map(|set| set.into_iter().flatten().collect());
            sets.collect_vec().into_iter().rev().collect()
        }
        ast::Expr::Tuple(parts) => vec![parts.iter().collect()],
        _ => vec![vec![key]],
    }
}
