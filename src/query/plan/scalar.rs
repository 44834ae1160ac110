//! Expressions over one row: operators, comparisons and `CASE`.

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::{DataFrame, DataType, Expr, IntoColumn, IntoLazy, NULL, lit, when};
use sqlparser::ast::{self, BinaryOperator, Spanned, UnaryOperator};

use super::coerce::Meeting;
use super::number;
use super::planner::Planner;
use super::syntax::{equal, filled_in, ids};
use super::value::{Id, SqlValue, look_up};

impl Planner<'_> {
    /// The value of an expression whose names are resolved.
    pub(super) fn scalar(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        if let Some(id) = Id::of(expr) {
            return Ok(self.value(id));
        }
        self.progress.check()?;
        let value = match ids(expr).into_iter().all_equal_value() {
            Ok(id) if self.values[id.0].dictionary.is_some() && self.values[id.0].twin.is_none() => {
                self.by_distinct_text(expr, id)?
            }
            _ => self.operation(expr)?,
        };
        Ok(SqlValue { label: self.shown(expr), ..value })
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.scalar(expr)?;
        if matches!(value.dtype, DataType::Boolean | DataType::Null) {
            return Ok(value.to(&DataType::Boolean));
        }
        Err(self.fault(expr, format!("{} is {}, not a condition", value.label, value.described())))
    }

    /// An expression of one text column is worked out for each entry of its dictionary, and rows look it up.
    fn by_distinct_text(&mut self, expr: &ast::Expr, id: Id) -> Result<SqlValue> {
        let coded = self.copied(id);
        self.values[id.0] = SqlValue { stored: id.column(), dictionary: None, ..coded.clone() };
        let for_text = self.operation(expr);
        self.values[id.0] = coded.clone();
        let (for_text, texts) = (for_text?, coded.dictionary.clone().unwrap_or_default());

        let null_index = u32::try_from(texts.len())?;
        let texts = texts.extend_constant(polars::prelude::AnyValue::Null, 1)?.with_name(id.name().into());
        let frame = DataFrame::new_infer_height(vec![texts.into_column()])?.lazy();
        let stored = match self.collect(frame.with_column(for_text.plain().alias(id.name()))) {
            Ok(results) => {
                let results = results.columns()[0].as_materialized_series().rechunk();
                look_up(results, coded.stored.fill_null(lit(null_index)).cast(DataType::UInt32))
            }
            // It may have failed on a value that only dropped rows have.
            Err(_) => for_text.plain().map_expr(|part| if part == id.column() { coded.plain() } else { part }),
        };
        Ok(SqlValue { zone: for_text.zone, shows_zone: for_text.shows_zone, ..SqlValue::new(stored, for_text.dtype) })
    }

    fn operation(&mut self, expr: &ast::Expr) -> Result<SqlValue> {
        use ast::Expr::*;
        let negate = |negated: bool, test: Expr| self::SqlValue::truth(if negated { test.not() } else { test });
        Ok(match expr {
            Value(literal) => self.literal(expr, &literal.value)?,
            BinaryOp { left, op, right } => self.binary(expr, op, left, right)?,
            UnaryOp { op: UnaryOperator::Not, expr } => negate(true, self.condition(expr)?),
            UnaryOp { op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus), expr: operand } => {
                let operator = if *sign == UnaryOperator::Minus { BinaryOperator::Minus } else { BinaryOperator::Plus };
                let operands = [self::SqlValue::count(lit(0)), self.scalar(operand)?];
                self.arithmetic(expr, &operator, &operands)?
            }
            IsNull(tested) | IsNotNull(tested) => {
                negate(matches!(expr, IsNotNull(_)), self.untyped(tested)?.stored.is_null())
            }
            IsTrue(tested) | IsNotTrue(tested) => {
                negate(matches!(expr, IsNotTrue(_)), self.condition(tested)?.fill_null(false))
            }
            IsFalse(tested) | IsNotFalse(tested) => {
                negate(matches!(expr, IsFalse(_)), self.condition(tested)?.fill_null(true))
            }
            IsDistinctFrom(a, b) => self.equate(expr, a, b, Expr::neq_missing)?,
            IsNotDistinctFrom(a, b) => self.equate(expr, a, b, Expr::eq_missing)?,
            Between { expr: tested, negated, low, high } => {
                let (above, below) =
                    (self.compare(expr, tested, low, Expr::gt_eq)?, self.compare(expr, tested, high, Expr::lt_eq)?);
                negate(*negated, above.stored.and(below.stored))
            }
            In { expr: tested, target: ast::InTarget::List(list), negated, .. } => {
                negate(*negated, self.membership(expr, tested, list)?)
            }
            AnyOp { left, compare_op, right, .. } => self.against_members(expr, left, compare_op, right)?,
            AllOp { left, compare_op, right } => self.against_members(expr, left, compare_op, right)?,
            Interval(_) => self.duration(expr)?,
            Like { expr: text, pattern, escape_char: Some(escape), negated, any: false }
            | ILike { expr: text, pattern, escape_char: Some(escape), negated, any: false } => {
                negate(*negated, self.like(expr, [text, pattern, escape])?.stored)
            }
            SimilarTo { expr: text, pattern, negated, escape_char: None } => {
                negate(*negated, self.defined("regexp_full_match(a, b)", &[text, pattern], expr)?.stored)
            }
            RLike { expr: text, pattern, negated, .. } => {
                negate(*negated, self.defined("regexp_matches(a, b)", &[text, pattern], expr)?.stored)
            }
            Case { operand, conditions, else_result, .. } => {
                let test =
                    |when: &ast::Expr| operand.as_ref().map_or(when.clone(), |it| equal((**it).clone(), when.clone()));
                let cases = conditions.iter().map(|case| (test(&case.condition), &case.result)).collect_vec();
                self.choice(expr, &cases, else_result.as_deref())?
            }
            _ => self.function(expr)?,
        })
    }

    fn literal(&self, expr: &ast::Expr, literal: &ast::Value) -> Result<SqlValue> {
        match literal {
            ast::Value::Null => Some(SqlValue::null()),
            ast::Value::Boolean(truth) => Some(SqlValue::truth(lit(*truth))),
            ast::Value::Number(text, _) => {
                number::literal(text).map(|number| SqlValue { literal: Some(text.clone()), ..number })
            }
            ast::Value::SingleQuotedString(text) => Some(SqlValue::text(text)),
            _ => None,
        }
        .ok_or_else(|| self.unsupported(expr))
    }

    fn binary(
        &mut self,
        expr: &ast::Expr,
        operator: &BinaryOperator,
        a: &ast::Expr,
        b: &ast::Expr,
    ) -> Result<SqlValue> {
        use BinaryOperator::*;
        match operator {
            And => Ok(SqlValue::truth(self.condition(a)?.and(self.condition(b)?))),
            Or => Ok(SqlValue::truth(self.condition(a)?.or(self.condition(b)?))),
            Eq => self.equate(expr, a, b, Expr::eq),
            NotEq => self.equate(expr, a, b, Expr::neq),
            Lt => self.compare(expr, a, b, Expr::lt),
            LtEq => self.compare(expr, a, b, Expr::lt_eq),
            Gt => self.compare(expr, a, b, Expr::gt),
            GtEq => self.compare(expr, a, b, Expr::gt_eq),
            Plus if matches!(b, ast::Expr::Interval(_)) => self.add_interval(expr, a, 1, b),
            Minus if matches!(b, ast::Expr::Interval(_)) => self.add_interval(expr, a, -1, b),
            BitwiseXor => self.defined("power(a, b)", &[a, b], expr),
            PGRegexIMatch => self.defined("regexp_matches(a, b, 'i')", &[a, b], expr),
            PGRegexNotIMatch => self.defined("not regexp_matches(a, b, 'i')", &[a, b], expr),
            PGRegexMatch => self.defined("regexp_matches(a, b)", &[a, b], expr),
            PGRegexNotMatch => self.defined("not regexp_matches(a, b)", &[a, b], expr),
            Plus | Minus | Multiply | Divide | Modulo | DuckIntegerDivide => {
                let operands = [self.scalar(a)?, self.scalar(b)?];
                self.arithmetic(expr, operator, &operands)
            }
            StringConcat => self.translated(expr, None),
            _ => Err(self.unsupported(expr)),
        }
    }

    fn compare(
        &mut self,
        at: &ast::Expr,
        a: &ast::Expr,
        b: &ast::Expr,
        test: fn(Expr, Expr) -> Expr,
    ) -> Result<SqlValue> {
        let values = [self.scalar(a)?, self.scalar(b)?];
        let (values, _) = self.unify(at, &values, Meeting::Order)?;
        Ok(SqlValue::truth(test(values[0].clone(), values[1].clone())))
    }

    /// A value that is not of its column's type simply differs from a literal, as in `--where`.
    pub(super) fn equate(
        &mut self,
        at: &ast::Expr,
        a: &ast::Expr,
        b: &ast::Expr,
        test: fn(Expr, Expr) -> Expr,
    ) -> Result<SqlValue> {
        if let (ast::Expr::Tuple(a), ast::Expr::Tuple(b), ast::Expr::In { .. }) = (a, b, at)
            && a.len() == b.len()
        {
            let tests: Vec<SqlValue> = a.iter().zip(b).map(|(a, b)| self.equate(at, a, b, test)).try_collect()?;
            return Ok(SqlValue::truth(tests.into_iter().map(|test| test.stored).fold(lit(true), Expr::and)));
        }
        let has_literal = [a, b].iter().any(|operand| matches!(operand, ast::Expr::Value(_)));
        let mut value = |operand| if has_literal { self.untyped(operand) } else { self.scalar(operand) };
        let values = [value(a)?, value(b)?];
        let (values, _) = self.unify(at, &values, Meeting::Equality)?;
        Ok(SqlValue::truth(test(values[0].clone(), values[1].clone())))
    }

    /// `IN` is unknown, not false, where a null might have been the match.
    fn membership(&mut self, at: &ast::Expr, tested: &ast::Expr, list: &[ast::Expr]) -> Result<Expr> {
        let set = list.first().and_then(Id::of).map(|id| self.value(id));
        let Some((members, set)) = set.and_then(|set| Some((set.members.clone()?, set))) else {
            let tests: Vec<SqlValue> = list.iter().map(|item| self.equate(at, tested, item, Expr::eq)).try_collect()?;
            return Ok(tests.into_iter().map(|test| test.stored).tree_reduce(Expr::or).unwrap_or(lit(false)));
        };
        let values = [self.scalar(tested)?, SqlValue { stored: lit(members.clone()), ..set }];
        let (values, _) = self.unify(at, &values, Meeting::Equality)?;
        let is_found = values[0].clone().is_in(values[1].clone().implode(false), false);
        Ok(match members.null_count() {
            _ if members.is_empty() => lit(false),
            0 => is_found,
            _ => is_found.or(lit(NULL).cast(DataType::Boolean)),
        })
    }

    /// `ANY` or `ALL` before a subquery. An inequality needs only the subquery's least or greatest value.
    fn against_members(
        &mut self,
        at: &ast::Expr,
        tested: &ast::Expr,
        operator: &BinaryOperator,
        set: &ast::Expr,
    ) -> Result<SqlValue> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
        let value = Id::of(set).map(|id| self.value(id));
        let (members, value) =
            value.and_then(|it| Some((it.members.clone()?, it))).ok_or_else(|| self.unsupported(at))?;
        let is_all = matches!(at, ast::Expr::AllOp { .. });
        let extreme = match (operator, is_all) {
            (Eq, false) | (NotEq, true) => {
                let is_member = self.membership(at, tested, std::slice::from_ref(set))?;
                return Ok(SqlValue::truth(if is_all { is_member.not() } else { is_member }));
            }
            (Gt | GtEq, true) | (Lt | LtEq, false) => members.max_reduce()?,
            (Gt | GtEq, false) | (Lt | LtEq, true) => members.min_reduce()?,
            _ => return Err(self.unsupported(at)),
        };
        let extreme = self.add(SqlValue { members: None, ..value.with(lit(extreme)) }).written(at.span());
        let (holds, unknown) = (self.binary(at, operator, tested, &extreme)?.stored, lit(NULL).cast(DataType::Boolean));
        Ok(SqlValue::truth(match members.null_count() {
            _ if members.is_empty() => lit(is_all),
            0 => holds,
            _ if is_all => holds.and(unknown),
            _ => holds.or(unknown),
        }))
    }

    /// The value of a line of our own SQL, on resolved `arguments`.
    pub(super) fn defined(&mut self, sql: &str, arguments: &[&ast::Expr], at: &ast::Expr) -> Result<SqlValue> {
        self.scalar(&filled_in(sql, arguments, at))
    }

    /// The result of the first case that holds.
    pub(super) fn choice(
        &mut self,
        at: &ast::Expr,
        cases: &[(ast::Expr, &ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<SqlValue> {
        let mut results: Vec<SqlValue> = cases.iter().map(|(_, result)| self.scalar(result)).try_collect()?;
        results.push(otherwise.map_or_else(|| Ok(SqlValue::null()), |result| self.scalar(result))?);
        let (mut results, common) = self.unify(at, &results, Meeting::Choice)?;
        let mut chosen = results.pop().unwrap_or_default();
        for ((condition, _), result) in cases.iter().zip(results).rev() {
            chosen = when(self.condition(condition)?).then(result).otherwise(chosen);
        }
        Ok(common.with(chosen))
    }

    pub(super) fn unsupported(&self, expr: &ast::Expr) -> anyhow::Error {
        self.fault(expr, format!("{} is not supported", self.shown(expr)))
    }
}
