//! Replacing the names and subqueries of an expression by the ids of their values.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataType, Scalar, lit};
use sqlparser::ast::{self, Expr, FunctionArguments, Ident, Spanned};

use super::planner::{Named, Planner, Relation};
use super::shorthand::{definition, usual_name};
use super::syntax::{Call, filled_in, for_children};
use super::value::{Id, SqlValue};
use crate::query::catalog::TableInfo;
use crate::query::error::QueryError;
use crate::query::quoting::{quoted_name, quoted_text};
use crate::text::{closest, fit};
use crate::value::same_name;

/// What the names in an expression can mean.
#[derive(Clone, Copy, Default)]
pub struct Scope<'s> {
    pub columns: &'s [Named],
    /// What a name means if no column has it: an item of the select list, or a column of the query around.
    pub aliases: &'s [(String, Expr)],
    pub outer: &'s [Named],
    pub windows: &'s [ast::NamedWindowDefinition],
    pub correlated: &'s [Correlated],
}

/// A subquery whose value has become a column of the query around it.
pub struct Correlated {
    pub subquery: Expr,
    pub value: Id,
    /// The columns around it that it depends on.
    pub uses: Vec<Id>,
}

impl<'s> Scope<'s> {
    pub fn of(columns: &'s [Named]) -> Self {
        Self { columns, ..Self::default() }
    }
}

impl Planner<'_> {
    pub(super) fn resolved(&mut self, expr: &Expr, scope: Scope) -> Result<Expr> {
        let mut expr = expr.clone();
        self.resolve(&mut expr, scope)?;
        Ok(expr)
    }

    fn resolve(&mut self, expr: &mut Expr, scope: Scope) -> Result<()> {
        if let Some(name) = name_of(expr) {
            *expr = self.meaning(&name, scope)?;
            return Ok(());
        }
        if let Some(known) = scope.correlated.iter().find(|known| known.subquery == *expr) {
            *expr = known.value.written(expr.span());
            return Ok(());
        }
        if let Expr::AnyOp { right, .. } | Expr::AllOp { right, .. } = expr
            && let Expr::Subquery(query) = &**right
        {
            **right = self.members(query, scope).map(|set| self.add(set))?.written(query.span());
        }
        // The parser takes ^ for an exclusive or, which binds less tightly than a power.
        if let Expr::BinaryOp { left, op: ast::BinaryOperator::BitwiseXor, right } = expr
            && [left, right].iter().any(|operand| matches!(***operand, Expr::BinaryOp { .. }))
        {
            return Err(self.fault(expr, "beside other operators, put a power in brackets: (a ^ b)"));
        }
        Call::of(expr).map_or(Ok(()), |call| self.require_function(expr, &call.name))?;
        if let Expr::Function(function) = expr {
            for part in &mut function.name.0 {
                if let ast::ObjectNamePart::Identifier(name) = part {
                    name.value = usual_name(&name.value);
                }
            }
            if let Some(ast::WindowType::NamedWindow(name)) = &function.over {
                function.over = Some(ast::WindowType::WindowSpec(self.named_window(name, scope)?));
            }
        }
        for_children(expr, &mut |child| self.resolve(child, scope))?;
        match expr {
            Expr::Nested(inner) => *expr = (**inner).clone(),
            Expr::Subquery(query) => *expr = self.single_value(query, scope)?.written(query.span()),
            Expr::Exists { subquery, negated } => {
                let frame = self.subquery(subquery, scope)?.frame;
                let has_rows = self.collect(frame.limit(1))?.height() > 0;
                *expr = self.add(SqlValue::truth(lit(has_rows != *negated))).written(subquery.span());
            }
            Expr::In { target, .. } if let ast::InTarget::Subquery(subquery) = &*target => {
                let set = self.members(subquery, scope).map(|set| self.add(set))?;
                *target = ast::InTarget::List(vec![set.written(subquery.span())]);
            }
            _ => {}
        }
        Ok(())
    }

    fn meaning(&self, name: &[Ident], scope: Scope) -> Result<Expr> {
        let span = name[0].span;
        if let Some(column) = self.find_column(name, scope.columns)? {
            return Ok(column.id.written(span));
        }
        let alias = scope.aliases.iter().find(|(alias, _)| name.len() == 1 && same_name(alias, &name[0].value));
        if let Some((_, expr)) = alias {
            return Ok(expr.clone());
        }
        if let Some(column) = self.find_column(name, scope.outer)? {
            return Ok(column.id.written(span));
        }
        if let Some(sql) = definition(&name[0].value.to_lowercase(), 0).filter(|_| name.len() == 1) {
            return Ok(filled_in(sql, &[], &Expr::Identifier(name[0].clone())));
        }
        // Whatever follows a table's name may be a key that JSON Lines have only further on.
        let is_in_table = name.len() > 1 && scope.columns.iter().any(|column| column.is_in(&name[0].value));
        let unknown_column = Some(name[is_in_table.into()..].iter().map(|part| &part.value).join("."));
        Err(QueryError { unknown_column, ..QueryError::at(self.sql, span.start, self.unknown(name, scope)) }.into())
    }

    /// In `props.os`, the first part is a table's name if there is such a table, and else begins the column's.
    pub(super) fn find_column<'c>(&self, name: &[Ident], columns: &'c [Named]) -> Result<Option<&'c Named>> {
        let dotted = |parts: &[Ident]| Ident::with_span(parts[0].span, parts.iter().map(|part| &part.value).join("."));
        match name {
            [table, rest @ ..] if !rest.is_empty() && columns.iter().any(|column| column.is_in(&table.value)) => {
                self.find_in(Some(table), &dotted(rest), columns)
            }
            _ => self.find_in(None, &dotted(name), columns),
        }
    }

    /// A name's exact spelling counts only where it tells two columns apart.
    fn find_in<'c>(&self, table: Option<&Ident>, name: &Ident, columns: &'c [Named]) -> Result<Option<&'c Named>> {
        let is_reached = |column: &&Named| table.map_or(!column.is_hidden, |table| column.is_in(&table.value));
        let mut found =
            columns.iter().filter(is_reached).filter(|column| same_name(&column.name, &name.value)).collect_vec();
        if found.iter().map(|column| &column.table).all_equal() && found.iter().any(|column| column.name == name.value)
        {
            found.retain(|column| column.name == name.value);
        }
        if found.iter().map(|column| column.id).all_equal() {
            return Ok(found.first().copied());
        }
        let spelled =
            |column: &&Named| column.table.iter().chain([&column.name]).map(|part| quoted_name(part)).join(".");
        let choices = found.iter().map(spelled).unique().collect_vec();
        let advice =
            if choices.len() > 1 { format!("write {}", choices.join(" or ")) } else { "rename one with AS".into() };
        Err(self.fault_at(name.span.start, format!("more than one column is called {}; {advice}", name.value)))
    }

    fn unknown(&self, name: &[Ident], scope: Scope) -> String {
        let (last, whole) = (&name[name.len() - 1], name.iter().map(|part| &part.value).join("."));
        if self.find_column(name, &self.outer).is_ok_and(|found| found.is_some()) {
            return format!(
                "a subquery can use {whole} of the query around it only as a value or after EXISTS, and with no GROUP BY; use a join"
            );
        }
        if let [table, _] = name
            && !scope.columns.iter().any(|column| column.is_in(&table.value))
        {
            let tables = scope.columns.iter().filter_map(|column| column.table.as_ref()).unique().join(", ");
            return format!("there is no table {} here; FROM names {tables}", table.value);
        }
        let known =
            || scope.columns.iter().map(|column| &column.name).chain(scope.aliases.iter().map(|(name, _)| name));
        let has_it = |table: &&TableInfo| table.columns.iter().any(|(name, _)| same_name(name, &last.value));
        let advice = if let Some(table) = self.infos().find(has_it) {
            format!("the table {} has one", table.name)
        } else if let Some(meant) = closest(&last.value, known().map(String::as_str)) {
            format!("did you mean {}?", quoted_name(meant))
        } else if last.quote_style == Some('"') {
            format!("text goes in single quotes, as in {}", quoted_text(&last.value))
        } else {
            format!("the columns are {}, and text goes in single quotes", fit(&known().unique().join(", "), 120))
        };
        format!("there is no column {whole} here; {advice}")
    }

    fn named_window(&self, name: &Ident, scope: Scope) -> Result<ast::WindowSpec> {
        match scope.windows.iter().find(|window| same_name(&window.0.value, &name.value)) {
            Some(ast::NamedWindowDefinition(_, ast::NamedWindowExpr::WindowSpec(window))) => Ok(window.clone()),
            _ => Err(self.fault_at(name.span.start, format!("no WINDOW clause spells out {name}"))),
        }
    }

    fn subquery(&mut self, query: &ast::Query, scope: Scope) -> Result<Relation> {
        let depth = self.outer.len();
        self.outer.extend_from_slice(scope.columns);
        let relation = self.query(query);
        self.outer.truncate(depth);
        relation
    }

    /// Runs a subquery of one column.
    fn members(&mut self, query: &ast::Query, scope: Scope) -> Result<SqlValue> {
        let Relation { frame, columns } = self.subquery(query, scope)?;
        let [column] = &columns[..] else { return Err(self.fault(query, "this subquery must give one column")) };
        let value = self.value(column.id);
        let members = self.column_of(frame, value.plain())?;
        Ok(SqlValue { members: Some(members), stored: lit(0), dictionary: None, twin: None, literal: None, ..value })
    }

    fn single_value(&mut self, query: &ast::Query, scope: Scope) -> Result<Id> {
        let mut value = self.members(query, scope)?;
        value.origin = None;
        let members = value.members.take().unwrap_or_default();
        if members.len() > 1 {
            return Err(self.too_many_rows(query));
        }
        let only = members.get(0).unwrap_or_default().into_static();
        value.stored = lit(Scalar::new(members.dtype().clone(), only));
        debug_assert!(value.dtype == DataType::Null || value.dtype == *members.dtype());
        Ok(self.add(value))
    }

    pub(super) fn too_many_rows(&self, query: &ast::Query) -> anyhow::Error {
        self.fault(query, "this subquery gives more than one row; use IN, or add LIMIT 1")
    }

    /// A resolved expression as it was written, for a message.
    pub(super) fn shown(&self, expr: &Expr) -> String {
        fn restore(expr: &mut Expr, values: &[SqlValue]) -> Result<()> {
            match Id::of(expr) {
                Some(id) => *expr = Expr::Identifier(Ident::new(&values[id.0].label)),
                None => for_children(expr, &mut |child| restore(child, values))?,
            }
            Ok(())
        }
        let mut expr = expr.clone();
        _ = restore(&mut expr, &self.values);
        fit(&expr.to_string(), 60).to_string()
    }
}

impl Named {
    pub(super) fn is_in(&self, table: &str) -> bool {
        self.table.as_ref().is_some_and(|own| same_name(own, table))
    }
}

/// The parts of the name that `expr` is. The parser takes a column called `user` for a function.
pub fn name_of(expr: &Expr) -> Option<Vec<Ident>> {
    match expr {
        Expr::Identifier(name) if Id::of(expr).is_none() => Some(vec![name.clone()]),
        Expr::CompoundIdentifier(parts) => Some(parts.clone()),
        Expr::Function(function) if function.args == FunctionArguments::None => {
            function.name.0.iter().map(|part| part.as_ident().cloned()).collect()
        }
        _ => None,
    }
}
