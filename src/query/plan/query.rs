//! A whole query: `WITH`, set operations, and `LIMIT`.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{IdxSize, JoinType, LazyFrame, MaintainOrderJoin, UnionArgs, UniqueKeepStrategy, concat};
use sqlparser::ast::{self, LimitClause, OrderByExpr, OrderByKind, SetExpr, SetOperator, SetQuantifier, Spanned};

use super::coerce::Meeting;
use super::names::Scope;
use super::planner::{Named, Planner, Relation};
use super::select::Item;
use super::syntax::whole_number;
use super::value::{Id, SqlValue};

impl Planner<'_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(order)) => Some(&order[..]),
            Some(OrderByKind::All(_)) => None,
            None => Some(&[][..]),
        };
        let has_extras = !query.locks.is_empty() || query.for_clause.is_some() || query.settings.is_some();
        self.refuse_any(
            query,
            &[
                (query.with.as_ref().is_some_and(|with| with.recursive), "WITH RECURSIVE"),
                (
                    query.fetch.as_ref().is_some_and(|fetch| fetch.percent || fetch.with_ties),
                    "FETCH with PERCENT or TIES",
                ),
                (order.is_none_or(|order| order.iter().any(|item| item.with_fill.is_some())), "this kind of ORDER BY"),
                (has_extras || query.format_clause.is_some(), "a FOR, SETTINGS or FORMAT clause"),
                (!query.pipe_operators.is_empty(), "the |> operator"),
            ],
        )?;
        let depth = self.common_tables.len();
        self.common_tables.extend(query.with.iter().flat_map(|with| with.cte_tables.clone()));
        let relation = self.ordered(&query.body, order.unwrap_or_default(), query.limit_clause.is_some());
        self.common_tables.truncate(depth);
        self.limit(relation?, query)
    }

    fn ordered(&mut self, body: &SetExpr, order: &[OrderByExpr], is_limited: bool) -> Result<Relation> {
        let mut relation = match body {
            SetExpr::Select(select) => return self.select(select, order, is_limited),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::SetOperation { op, set_quantifier, left, right } => {
                let sides = [self.ordered(left, &[], false)?, self.ordered(right, &[], false)?];
                self.combine(sides, *op, *set_quantifier, right)?
            }
            _ => return Err(self.fault(body, "only SELECT is supported here")),
        };
        let items = relation.columns.iter().map(|column| (column.name.clone(), column.id.written(body.span())));
        let items: Vec<Item> = items.collect();
        let order = self.resolve_order(order, &items, Scope::of(&relation.columns))?;
        self.sort(&mut relation.frame, &order, is_limited)?;
        Ok(relation)
    }

    fn combine(
        &mut self,
        sides: [Relation; 2],
        op: SetOperator,
        quantifier: SetQuantifier,
        at: &SetExpr,
    ) -> Result<Relation> {
        let keeps_repeats = match (op, quantifier) {
            (_, SetQuantifier::None | SetQuantifier::Distinct) => false,
            (SetOperator::Union, SetQuantifier::All) => true,
            _ => return Err(self.fault(at, format!("{op} {quantifier} is not supported"))),
        };
        let [left, right] = sides;
        if left.columns.len() != right.columns.len() {
            return Err(self.fault(at, format!("both queries of {op} must give the same number of columns")));
        }
        let (mut columns, mut upper, mut lower) = (Vec::new(), Vec::new(), Vec::new());
        for (a, b) in left.columns.iter().zip(&right.columns) {
            let values = [self.value(a.id), self.value(b.id)];
            let (values, common) = self.unify(&b.id.written(at.span()), &values, Meeting::Choice)?;
            let merged = SqlValue { label: a.name.clone(), ..common.with(values[0].clone()) };
            let (id, computed) = self.add_column(merged);
            columns.push(Named::new(&a.name, id));
            upper.push(computed);
            lower.push(values[1].clone().alias(id.name()));
        }
        let ids = columns.iter().map(|column| column.id).collect_vec();
        let selected = ids.iter().map(|id| id.column()).collect_vec();
        let [upper, lower] = [(left.frame, upper), (right.frame, lower)]
            .map(|(frame, computed)| frame.with_columns(computed).select(&selected));
        let frame = match op {
            SetOperator::Union => concat([upper, lower], UnionArgs { maintain_order: true, ..UnionArgs::default() })?,
            _ => {
                let how = if op == SetOperator::Intersect { JoinType::Semi } else { JoinType::Anti };
                let [(a, upper), (b, lower)] = [upper, lower].map(|mut frame| (self.keys(&mut frame, &ids), frame));
                let join = upper.join_builder().with(lower).left_on(a).right_on(b).how(how).join_nulls(true);
                join.maintain_order(MaintainOrderJoin::Left).finish()
            }
        };
        Ok(Relation { frame: if keeps_repeats { frame } else { self.distinct(frame, &ids) }, columns })
    }

    /// The first of the rows that agree in `ids`.
    pub(super) fn distinct(&mut self, mut frame: LazyFrame, ids: &[Id]) -> LazyFrame {
        let keys = self.keys(&mut frame, &ids.iter().copied().unique().collect_vec());
        frame.unique_stable_generic(Some(keys), UniqueKeepStrategy::First)
    }

    fn limit(&self, relation: Relation, query: &ast::Query) -> Result<Relation> {
        let (limit, offset) = match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) => {
                self.refuse_any(query, &[(!limit_by.is_empty(), "LIMIT BY")])?;
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            None => (None, None),
        };
        let rows = |expr: &ast::Expr| {
            let rows = whole_number(expr).ok_or_else(|| self.fault(expr, "a number of rows must be a whole number"))?;
            anyhow::Ok(IdxSize::try_from(rows).unwrap_or(IdxSize::MAX))
        };
        let fetched = query.fetch.as_ref().map(|fetch| fetch.quantity.as_ref().map_or(Ok(1), rows));
        let frame = match (offset.map(rows).transpose()?, limit.map(rows).or(fetched).transpose()?) {
            (None, None) => relation.frame,
            (offset, limit) => relation.frame.slice(offset.unwrap_or(0).into(), limit.unwrap_or(IdxSize::MAX)),
        };
        Ok(Relation { frame, ..relation })
    }
}
