//! Subqueries that use the columns of the query around them.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{IntoLazy, JoinType, LazyFrame, MaintainOrderJoin};
use sqlparser::ast::{self, Expr, GroupByExpr, LimitClause, OrderByKind, SelectItem, SetExpr, Spanned};

use super::aggregate::is_aggregate;
use super::names::{Correlated, Scope, name_of};
use super::planner::{Planner, Relation};
use super::syntax::{Call, conjuncts, equal, filled_in, find, for_children, whole_number};

impl Planner<'_> {
    /// `[NOT] EXISTS` or `(a, b) IN` over a plain subquery is a semi or anti join.
    pub(super) fn keep_by_join(
        &mut self,
        input: &Relation,
        condition: &Expr,
        scope: Scope,
    ) -> Result<Option<LazyFrame>> {
        if let Expr::In { expr, target: ast::InTarget::Subquery(subquery), negated: false, .. } = condition
            && let Expr::Tuple(parts) = &**expr
        {
            let inner = self.query(subquery)?;
            if inner.columns.len() != parts.len() {
                return Err(self.fault(&**subquery, format!("this subquery must give {} columns", parts.len())));
            }
            let pairs = parts.iter().zip(&inner.columns);
            let conditions =
                pairs.map(|(part, column)| Ok(equal(self.resolved(part, scope)?, column.id.written(part.span()))));
            let conditions = conditions.collect::<Result<Vec<_>>>()?;
            return self.join(input, &inner, &JoinType::Semi, &conditions).map(Some);
        }
        let Some((select, negated)) = existence(condition) else { return Ok(None) };
        self.refuse_foreign_clauses(select)?;
        let inner = self.from(select)?;
        let conditions = self.conditions(select, Scope { outer: &input.columns, ..Scope::of(&inner.columns) })?;
        self.join(input, &inner, if negated { &JoinType::Anti } else { &JoinType::Semi }, &conditions).map(Some)
    }

    /// Gives `input` a column for each subquery in `exprs` that has one value for each of its rows.
    pub(super) fn correlate<'e>(
        &mut self,
        input: &mut Relation,
        exprs: impl Iterator<Item = &'e Expr>,
    ) -> Result<Vec<Correlated>> {
        let subqueries =
            exprs.flat_map(|expr| find(expr, |part| matches!(part, Expr::Subquery(_) | Expr::Exists { .. })));
        subqueries.unique().filter_map(|subquery| self.correlate_one(input, subquery).transpose()).collect()
    }

    fn correlate_one(&mut self, input: &mut Relation, subquery: Expr) -> Result<Option<Correlated>> {
        let (query, item) = match &subquery {
            Expr::Subquery(query) => match plain_select(query).map(|select| &select.projection[..]) {
                Some([SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. }]) => (query, expr.clone()),
                _ => return Ok(None),
            },
            Expr::Exists { subquery: query, negated } if existence(&subquery).is_some() => {
                (query, filled_in(if *negated { "count(*) = 0" } else { "count(*) > 0" }, &[], &subquery))
            }
            _ => return Ok(None),
        };
        let Some(select) = plain_select(query) else { return Ok(None) };
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(order)) => &order[..],
            _ => &[],
        };
        let inner = self.from(select)?;
        let mut uses = Vec::new();
        for expr in select.selection.iter().chain([&item]).chain(order.iter().map(|item| &item.expr)) {
            for name in find(expr, |part| name_of(part).is_some()).iter().filter_map(name_of) {
                if self.find_column(&name, &inner.columns)?.is_none() {
                    uses.extend(self.find_column(&name, &input.columns)?.map(|column| column.id));
                }
            }
        }
        let uses = uses.into_iter().unique().collect_vec();
        if uses.is_empty() {
            return Ok(None);
        }
        self.refuse_foreign_clauses(select)?;
        let scope = Scope { outer: &input.columns, ..Scope::of(&inner.columns) };
        let (conditions, mut item) = (self.conditions(select, scope)?, self.resolved(&item, scope)?);
        let order = self.resolve_order(order, &[(String::new(), item.clone())], scope)?;

        // It is worked out once for each set of values that it uses.
        input.frame = self.collect(input.frame.clone())?.lazy();
        let mut cases = self.distinct(input.frame.clone(), &uses);
        let case = self.number_rows(&mut cases);
        let mut pairs =
            self.join(&Relation { frame: cases.clone(), ..input.clone() }, &inner, &JoinType::Inner, &conditions)?;
        let (mut values, value) = if find(&item, is_aggregate).is_empty() {
            self.sort(&mut pairs, &order, false)?;
            let value = self.scalar(&item).map(|value| self.store(&mut pairs, value.with(value.stored.clone())))?;
            if select.distinct.is_some() {
                pairs = self.distinct(pairs, &[case, value]);
            }
            let repeats = case.column().len().gt(case.column().n_unique());
            if query.limit_clause.is_none() && self.column_of(pairs.clone(), repeats)?.bool()?.any() {
                return Err(self.too_many_rows(query));
            }
            (self.distinct(pairs, &[case]), value)
        } else {
            count_from_zero(&mut item)?;
            let totals = self.group(pairs, &inner.columns, &[case.written(item.span())], &mut [&mut item])?;
            let mut totals = left_join(cases, totals, [vec![case.column()], vec![case.column()]]);
            let value = self.scalar(&item).map(|value| self.store(&mut totals, value.with(value.stored.clone())))?;
            (totals, value)
        };
        let keys = [self.keys(&mut input.frame, &uses), self.keys(&mut values, &uses)];
        let values = values.select([&keys[1][..], &[value.column()]].concat());
        input.frame = left_join(input.frame.clone(), values, keys);
        self.values[value.0].label = "this subquery".into();
        Ok(Some(Correlated { subquery, value, uses }))
    }

    fn conditions(&mut self, select: &ast::Select, scope: Scope) -> Result<Vec<Expr>> {
        select.selection.iter().flat_map(conjuncts).map(|part| self.resolved(part, scope)).collect()
    }
}

fn left_join(left: LazyFrame, right: LazyFrame, [left_keys, right_keys]: [Vec<polars::prelude::Expr>; 2]) -> LazyFrame {
    let join = left.join_builder().with(right).left_on(left_keys).right_on(right_keys).how(JoinType::Left);
    join.join_nulls(true).maintain_order(MaintainOrderJoin::Left).finish()
}

/// A case with no rows has no group, and so would have a count of null.
fn count_from_zero(expr: &mut Expr) -> Result<()> {
    if is_aggregate(expr) && Call::of(expr).is_some_and(|call| call.name == "count") {
        *expr = filled_in("coalesce(a, 0)", &[expr], expr);
        return Ok(());
    }
    for_children(expr, &mut count_from_zero)
}

/// The `SELECT` of a query that does not group its rows, and takes either all of them or the first.
fn plain_select(query: &ast::Query) -> Option<&ast::Select> {
    let SetExpr::Select(select) = &*query.body else { return None };
    let takes_first = |limit: &LimitClause| matches!(limit, LimitClause::LimitOffset { limit: Some(rows), offset: None, limit_by } if whole_number(rows) == Some(1) && limit_by.is_empty());
    let is_grouped = select.group_by != GroupByExpr::Expressions(vec![], vec![]) || select.having.is_some();
    let is_cut =
        query.fetch.is_some() || select.qualify.is_some() || matches!(select.distinct, Some(ast::Distinct::On(_)));
    (!is_grouped && !is_cut && query.with.is_none() && query.limit_clause.as_ref().is_none_or(takes_first))
        .then_some(select)
}

/// The `SELECT` of an `EXISTS` that has a row exactly when one passes its `WHERE`, and whether it is negated.
pub fn existence(condition: &Expr) -> Option<(&ast::Select, bool)> {
    let is_total = |item: &SelectItem| matches!(item, SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } if !find(expr, is_aggregate).is_empty());
    match condition {
        Expr::Exists { subquery, negated } => plain_select(subquery)
            .filter(|select| !select.projection.iter().any(is_total))
            .map(|select| (select, *negated)),
        Expr::Nested(inner) => existence(inner),
        Expr::UnaryOp { op: ast::UnaryOperator::Not, expr } => {
            existence(expr).map(|(select, negated)| (select, !negated))
        }
        _ => None,
    }
}
