//! Parsing a query, and taking its expressions apart.

use std::ops::ControlFlow;

use anyhow::Result;
use sqlparser::ast::{
    self, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Spanned, Statement, VisitMut,
    VisitorMut,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{TokenWithSpan, Tokenizer};

use super::shorthand::usual_name;
use super::value::Id;
use crate::query::error::QueryError;

/// These bound the stack and the time that planning needs.
const MAX_QUERY_BYTES: usize = 32 << 10;
const MAX_DEPTH: usize = 200;

pub fn parse(sql: &str) -> Result<ast::Query, QueryError> {
    if sql.len() > MAX_QUERY_BYTES {
        return Err(QueryError::new("the query is longer than 32 KiB", None));
    }
    let parser = Parser::new(&GenericDialect);
    let statements = parser.try_with_sql(sql).and_then(|mut parser| parser.parse_statements());
    match &statements.map_err(|error| QueryError::of_syntax(sql, &error))?[..] {
        [Statement::Query(query)] if is_too_deep(query) => {
            Err(QueryError::new(format!("an expression chains over {MAX_DEPTH} operators; use IN or brackets"), None))
        }
        [Statement::Query(query)] => Ok((**query).clone()),
        [] => Err(QueryError::new("the query is empty; try: select * from joined limit 10", None)),
        [_] => Err(QueryError::new("only SELECT is supported: a query cannot change a table or write a file", Some(0))),
        _ => Err(QueryError::new("give one query at a time", None)),
    }
}

fn is_too_deep(query: &ast::Query) -> bool {
    struct Depth(usize);
    impl ast::Visitor for Depth {
        type Break = ();

        fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
            self.0 += 1;
            if self.0 > MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }

        fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
            self.0 -= 1;
            ControlFlow::Continue(())
        }
    }
    ast::Visit::visit(query, &mut Depth(0)).is_break()
}

/// Calls `visit` with each expression directly inside `expr`, leaving subqueries alone.
pub fn for_children(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr) -> Result<()>) -> Result<()> {
    struct Children<'a> {
        depth: usize,
        visit: &'a mut dyn FnMut(&mut Expr) -> Result<()>,
        /// The child is taken out while the walk passes it, so that the walk goes no deeper.
        taken: Option<Expr>,
    }
    impl VisitorMut for Children<'_> {
        type Break = anyhow::Error;

        fn pre_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<Self::Break> {
            self.depth += 1;
            ControlFlow::Continue(())
        }

        fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<Self::Break> {
            self.depth -= 1;
            ControlFlow::Continue(())
        }

        fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Self::Break> {
            self.depth += 1;
            if self.depth == 2 {
                self.taken = Some(std::mem::replace(expr, Expr::value(ast::Value::Null)));
            }
            ControlFlow::Continue(())
        }

        fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Self::Break> {
            self.depth -= 1;
            let Some(child) = self.taken.take() else { return ControlFlow::Continue(()) };
            *expr = child;
            (self.visit)(expr).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        }
    }
    expr.visit(&mut Children { depth: 0, visit, taken: None }).break_value().map_or(Ok(()), Err)
}

/// The outermost parts of `expr` that are wanted, `expr` included.
pub fn find(expr: &Expr, is_wanted: fn(&Expr) -> bool) -> Vec<Expr> {
    fn walk(expr: &mut Expr, is_wanted: fn(&Expr) -> bool, found: &mut Vec<Expr>) -> Result<()> {
        if is_wanted(expr) {
            found.push(expr.clone());
            return Ok(());
        }
        for_children(expr, &mut |child| walk(child, is_wanted, found))
    }
    let mut found = Vec::new();
    _ = walk(&mut expr.clone(), is_wanted, &mut found);
    found
}

/// The values that an expression with resolved names uses.
pub fn ids(expr: &Expr) -> Vec<Id> {
    find(expr, |part| Id::of(part).is_some()).iter().filter_map(Id::of).collect()
}

/// The conditions that `AND` joins.
pub fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => [conjuncts(left), conjuncts(right)].concat(),
        Expr::Nested(inner) => conjuncts(inner),
        _ => vec![expr],
    }
}

pub fn equal(left: Expr, right: Expr) -> Expr {
    Expr::BinaryOp { left: left.into(), op: BinaryOperator::Eq, right: right.into() }
}

/// `sql` with `arguments` in place of `a`, `b` and `c`. A fault in it is shown at `at`.
pub fn filled_in(sql: &str, arguments: &[&Expr], at: &impl Spanned) -> Expr {
    fn fill(expr: &mut Expr, arguments: &[&Expr]) -> anyhow::Result<()> {
        match expr {
            Expr::Identifier(name) => *expr = arguments[usize::from(name.value.as_bytes()[0] - b'a')].clone(),
            _ => for_children(expr, &mut |child| fill(child, arguments))?,
        }
        Ok(())
    }
    let (tokens, span) = (Tokenizer::new(&GenericDialect, sql).tokenize().expect("the SQL is ours"), at.span());
    let tokens = tokens.into_iter().map(|token| TokenWithSpan::new(token, span)).collect();
    let mut expr =
        Parser::new(&GenericDialect).with_tokens_with_locations(tokens).parse_expr().expect("the SQL is ours");
    _ = fill(&mut expr, arguments);
    expr
}

/// The number that `expr` is, if it is written as a whole one.
pub fn whole_number(expr: &Expr) -> Option<u64> {
    let Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) = expr else { return None };
    digits.parse().ok()
}

/// A function's call, without the forms that nothing here takes.
pub struct Call<'e> {
    pub name: String,
    /// `*` is no argument.
    pub arguments: Vec<&'e Expr>,
    pub is_distinct: bool,
    pub order: &'e [ast::OrderByExpr],
    pub ignores_nulls: bool,
    pub filter: Option<&'e Expr>,
    pub over: Option<&'e ast::WindowType>,
}

impl<'e> Call<'e> {
    pub fn of(expr: &'e Expr) -> Option<Self> {
        let Expr::Function(function) = expr else { return None };
        let (FunctionArguments::List(list), FunctionArguments::None) = (&function.args, &function.parameters) else {
            return None;
        };
        let argument = |argument: &'e FunctionArg| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        };
        let mut arguments = match &list.args[..] {
            [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] => Vec::new(),
            all => all.iter().map(argument).collect::<Option<_>>()?,
        };
        let (mut order, mut nulls) = (&[][..], function.null_treatment);
        for clause in &list.clauses {
            match clause {
                ast::FunctionArgumentClause::OrderBy(by) => order = by,
                ast::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => nulls = Some(*treatment),
                _ => return None,
            }
        }
        let name = usual_name(&function.name.to_string());
        match (&function.within_group[..], name.as_str()) {
            ([], _) => {}
            (by, "string_agg") => order = by,
            ([by], "quantile_cont" | "quantile_disc" | "mode") if by.options.sort != Some(ast::OrderBySort::Desc) => {
                arguments.insert(0, &by.expr);
            }
            _ => return None,
        }
        Some(Self {
            name,
            ignores_nulls: nulls == Some(ast::NullTreatment::IgnoreNulls),
            arguments,
            is_distinct: list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            order,
            filter: function.filter.as_deref(),
            over: function.over.as_ref(),
        })
    }
}
