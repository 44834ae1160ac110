//! `ORDER BY`.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{LazyFrame, SortMultipleOptions};
use sqlparser::ast::{OrderByExpr, OrderByOptions, OrderBySort};

use super::planner::Planner;

impl Planner<'_> {
    /// Ties keep their order, and nulls come last unless the query says otherwise.
    pub(super) fn sort(&mut self, frame: &mut LazyFrame, order: &[OrderByExpr], is_limited: bool) -> Result<()> {
        if order.is_empty() {
            return Ok(());
        }
        let mut keys = Vec::new();
        for item in order {
            if let Some(OrderBySort::Using(_)) = item.options.sort {
                return Err(self.unsupported(&item.expr));
            }
            let id = self.compute(frame, &item.expr)?;
            keys.push(self.value(id).plain().alias(format!("key {}", keys.len())));
        }
        let mut directions = order.iter().map(|item| item.options.clone()).collect_vec();
        // polars picks the top rows without sorting the rest only if it may reorder ties, so break them by row index.
        if is_limited {
            keys.push(self.number_rows(frame).column());
            directions.push(OrderByOptions::default());
        }
        let options = sort_options(directions.iter()).with_maintain_order(!is_limited);
        *frame = std::mem::take(frame).sort_by_exprs(keys, options);
        Ok(())
    }
}

pub fn sort_options<'o>(directions: impl Iterator<Item = &'o OrderByOptions> + Clone) -> SortMultipleOptions {
    SortMultipleOptions::default()
        .with_order_descending_multi(directions.clone().map(|direction| direction.sort == Some(OrderBySort::Desc)))
        .with_nulls_last_multi(directions.map(|direction| direction.nulls_first != Some(true)))
}
