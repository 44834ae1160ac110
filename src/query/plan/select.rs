//! One `SELECT`, clause by clause in the order that SQL gives them meaning.

use anyhow::Result;
use itertools::Itertools;
use sqlparser::ast::{
    self, Distinct, ExcludeSelectItem, Expr, GroupByExpr, Ident, OrderByExpr, SelectItem,
    SelectItemQualifiedWildcardKind, Spanned, WildcardAdditionalOptions,
};

use super::aggregate::is_aggregate;
use super::correlated::existence;
use super::names::{Scope, name_of};
use super::planner::{Named, Planner, Relation};
use super::syntax::{conjuncts, find, ids, whole_number};
use super::value::Id;
use super::window::is_window;
use crate::value::{find_name, same_name};

/// A column of the result: its name, and its expression with names resolved.
pub type Item = (String, Expr);

impl Planner<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, order: &[OrderByExpr], is_limited: bool) -> Result<Relation> {
        self.refuse_foreign_clauses(select)?;
        let mut input = self.from(select)?;
        let selected = select.projection.iter().filter_map(|item| match item {
            SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
            _ => None,
        });
        let tests = select.selection.iter().flat_map(conjuncts).filter(|condition| existence(condition).is_none());
        let exprs = selected.chain(tests).chain(&select.having).chain(order.iter().map(|item| &item.expr));
        let correlated = self.correlate(&mut input, exprs)?;
        let columns = input.columns.clone();
        let scope = Scope { windows: &select.named_window, correlated: &correlated, ..Scope::of(&columns) };
        let mut items = self.items(select, scope)?;
        let aliases = items.clone();
        let scope = Scope { aliases: &aliases, ..scope };
        for condition in select.selection.iter().flat_map(conjuncts) {
            input = self.keep_where(input, condition, scope)?;
        }
        let mut frame = input.frame;

        let mut keys = self.group_keys(select, &items, scope)?;
        let mut having = select.having.as_ref().map(|having| self.resolved(having, scope)).transpose()?;
        let mut qualify = select.qualify.as_ref().map(|qualify| self.resolved(qualify, scope)).transpose()?;
        let mut order = self.resolve_order(order, &items, scope)?;
        let mut distinct_on: Vec<Expr> = match &select.distinct {
            Some(Distinct::On(keys)) => keys.iter().map(|key| self.item_or_expr(key, &items, scope)).try_collect()?,
            _ => Vec::new(),
        };
        let has_having = having.is_some();
        let mut later = (items.iter_mut().map(|(_, expr)| expr))
            .chain(order.iter_mut().map(|item| &mut item.expr))
            .chain(qualify.iter_mut().chain(&mut distinct_on).chain(&mut having))
            .collect_vec();
        if !keys.is_empty() || has_having || later.iter().any(|expr| !find(expr, is_aggregate).is_empty()) {
            // A subquery that uses only keys has one value in each group.
            let grouped = keys.iter().filter_map(Id::of).collect_vec();
            let (constant, varying): (Vec<_>, Vec<_>) =
                correlated.iter().partition(|it| it.uses.iter().all(|id| grouped.contains(id)));
            keys.extend(constant.iter().map(|it| it.value.written(it.subquery.span())));
            let varying = varying.iter().map(|it| Named::new("(select …)", it.value));
            frame = self.group(frame, &columns.iter().cloned().chain(varying).collect_vec(), &keys, &mut later)?;
        }
        if let Some(having) = later.pop_if(|_| has_having) {
            frame = frame.filter(self.condition(having)?);
        }
        self.compute_windows(&mut frame, &mut later)?;
        if let Some(qualify) = &qualify {
            frame = frame.filter(self.condition(qualify)?);
        }

        let columns: Vec<Named> = items
            .iter()
            .map(|(name, expr)| anyhow::Ok(Named::new(name, self.compute(&mut frame, expr)?)))
            .try_collect()?;
        if select.distinct == Some(Distinct::Distinct) {
            let is_selected = |expr: &Expr| items.iter().any(|(_, item)| item == expr);
            let follows_items = |expr: &Expr| ids(expr).iter().all(|id| is_selected(&id.written(expr.span())));
            if let Some(stray) = order.iter().find(|item| !is_selected(&item.expr) && !follows_items(&item.expr)) {
                return Err(self.fault(&stray.expr, "with DISTINCT, ORDER BY can use only what is selected"));
            }
            frame = self.distinct(frame, &columns.iter().map(|column| column.id).collect_vec());
        }
        self.sort(&mut frame, &order, is_limited && distinct_on.is_empty())?;
        if !distinct_on.is_empty() {
            let keys: Vec<_> = distinct_on.iter().map(|key| self.compute(&mut frame, key)).try_collect()?;
            frame = self.distinct(frame, &keys);
        }
        Ok(Relation { frame, columns })
    }

    pub(super) fn refuse_foreign_clauses(&self, select: &ast::Select) -> Result<()> {
        let is_spread = !select.cluster_by.is_empty() || !select.distribute_by.is_empty() || !select.sort_by.is_empty();
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) = &select.group_by;
        self.refuse_any(
            select,
            &[
                (select.into.is_some(), "SELECT INTO (use -o, or export the result)"),
                (select.top.is_some(), "TOP (use LIMIT)"),
                (is_spread, "CLUSTER, DISTRIBUTE or SORT BY (use ORDER BY)"),
                (!modifiers.is_empty(), "GROUP BY with a modifier"),
                (!select.lateral_views.is_empty(), "LATERAL VIEW"),
                (select.prewhere.is_some() || !select.connect_by.is_empty(), "PREWHERE or CONNECT BY"),
                (select.exclude.is_some() || select.value_table_mode.is_some(), "this kind of SELECT"),
            ],
        )
    }

    fn items(&mut self, select: &ast::Select, scope: Scope) -> Result<Vec<Item>> {
        let mut items: Vec<Item> = Vec::new();
        let everything = [SelectItem::Wildcard(WildcardAdditionalOptions::default())];
        for item in if select.projection.is_empty() { &everything[..] } else { &select.projection } {
            let scope = Scope { aliases: &items, ..scope };
            let more = match item {
                SelectItem::ExprWithAlias { expr, alias } => vec![(alias.value.clone(), self.resolved(expr, scope)?)],
                SelectItem::UnnamedExpr(expr) => {
                    let column =
                        name_of(expr).map(|name| self.find_column(&name, scope.columns)).transpose()?.flatten();
                    vec![(
                        column.map_or_else(|| expr.to_string(), |column| column.name.clone()),
                        self.resolved(expr, scope)?,
                    )]
                }
                SelectItem::Wildcard(options) => self.expand(item, None, options, scope)?,
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                    self.expand(item, table.0.last().and_then(|part| part.as_ident()), options, scope)?
                }
                _ => return Err(self.fault(item, format!("{item} is not supported"))),
            };
            items.extend(more);
        }
        Ok(items)
    }

    /// The columns that a `*` stands for.
    fn expand(
        &self,
        at: &SelectItem,
        table: Option<&Ident>,
        options: &WildcardAdditionalOptions,
        scope: Scope,
    ) -> Result<Vec<Item>> {
        let is_altered = options.opt_ilike.is_some() || options.opt_replace.is_some() || options.opt_rename.is_some();
        self.refuse_any(at, &[(is_altered || options.opt_except.is_some(), "* with anything but EXCLUDE")])?;
        let excluded = match &options.opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        let is_reached = |column: &&Named| table.map_or(!column.is_hidden, |table| column.is_in(&table.value));
        let mut columns = scope.columns.iter().filter(is_reached).collect_vec();
        for name in excluded {
            let (before, parts) = (columns.len(), name.0.iter().filter_map(|part| part.as_ident()).collect_vec());
            columns.retain(|column| !matches!(parts[..], [only] if same_name(&only.value, &column.name)));
            if columns.len() == before {
                return Err(self.fault(name, format!("there is no column {name} to exclude")));
            }
        }
        columns.retain(|column| !column.is_virtual);
        if columns.is_empty() {
            return Err(self.fault(at, format!("{at} stands for no column here; check FROM")));
        }
        Ok(columns.iter().map(|column| (column.name.clone(), column.id.written(at.span()))).collect())
    }

    fn keep_where(&mut self, input: Relation, condition: &Expr, scope: Scope) -> Result<Relation> {
        if let Some(frame) = self.keep_by_join(&input, condition, scope)? {
            return Ok(Relation { frame, ..input });
        }
        let condition = self.resolved(condition, scope)?;
        Ok(Relation { frame: input.frame.filter(self.condition(&condition)?), ..input })
    }

    fn group_keys(&mut self, select: &ast::Select, items: &[Item], scope: Scope) -> Result<Vec<Expr>> {
        let GroupByExpr::Expressions(keys, _) = &select.group_by else {
            let is_key = |expr: &&Expr| find(expr, |part| is_aggregate(part) || is_window(part)).is_empty();
            return Ok(items
                .iter()
                .map(|(_, expr)| expr)
                .filter(is_key)
                .filter(|key| !ids(key).is_empty())
                .cloned()
                .collect());
        };
        keys.iter().map(|key| self.numbered_item(key, items)?.map_or_else(|| self.resolved(key, scope), Ok)).collect()
    }

    pub(super) fn resolve_order(
        &mut self,
        order: &[OrderByExpr],
        items: &[Item],
        scope: Scope,
    ) -> Result<Vec<OrderByExpr>> {
        let is_all = |name: &Ident| name.quote_style.is_none() && name.value.eq_ignore_ascii_case("all");
        if let [only @ OrderByExpr { expr: Expr::Identifier(name), .. }] = order
            && is_all(name)
        {
            return Ok(items.iter().map(|(_, expr)| OrderByExpr { expr: expr.clone(), ..only.clone() }).collect());
        }
        order
            .iter()
            .map(|item| Ok(OrderByExpr { expr: self.item_or_expr(&item.expr, items, scope)?, ..item.clone() }))
            .collect()
    }

    /// In `ORDER BY`, a bare name means a column of the result before one of the input.
    fn item_or_expr(&mut self, expr: &Expr, items: &[Item], scope: Scope) -> Result<Expr> {
        let named = match name_of(expr).as_deref() {
            Some([name]) => {
                find_name(&name.value, items.iter().map(|(item, _)| item.as_str())).map(|index| items[index].1.clone())
            }
            _ => self.numbered_item(expr, items)?,
        };
        named.map_or_else(|| self.resolved(expr, scope), Ok)
    }

    fn numbered_item(&self, expr: &Expr, items: &[Item]) -> Result<Option<Expr>> {
        let Expr::Value(_) = expr else { return Ok(None) };
        let item = whole_number(expr).and_then(|number| items.get((number as usize).checked_sub(1)?));
        let fault =
            || self.fault(expr, format!("{expr} names no column; give a name, or a number from 1 to {}", items.len()));
        item.map(|(_, item)| Some(item.clone())).ok_or_else(fault)
    }
}
