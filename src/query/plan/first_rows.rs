//! Telling a query whose answer the first rows of its table may settle.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr, GroupByExpr, LimitClause, SetExpr, TableFactor, Visit, Visitor};

use super::aggregate::is_aggregate;
use super::syntax::whole_number;
use super::window::is_window;

/// The query's `LIMIT`, if it takes one table's rows in order, each on its own.
pub fn plain_limit(query: &ast::Query) -> Option<u64> {
    let (SetExpr::Select(select), Some(LimitClause::LimitOffset { limit: Some(limit), .. })) =
        (&*query.body, &query.limit_clause)
    else {
        return None;
    };
    let has_one_table = matches!(&select.from[..], [only] if only.joins.is_empty() && matches!(only.relation, TableFactor::Table { .. }));
    let is_ungrouped =
        matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty()) && select.having.is_none();
    let is_plain =
        has_one_table && is_ungrouped && query.with.is_none() && query.order_by.is_none() && select.distinct.is_none();
    whole_number(limit).filter(|_| is_plain && query.visit(&mut OtherRows { queries: 0 }).is_continue())
}

/// Stops at anything that looks at other rows than its own.
struct OtherRows {
    queries: usize,
}

impl Visitor for OtherRows {
    type Break = ();

    fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
        self.queries += 1;
        if self.queries > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if is_aggregate(expr) || is_window(expr) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
