//! Joining two relations on any conditions, if the rows will fit in memory.

use anyhow::Result;
use polars::prelude::{
    DataFrame, DataType, Expr, IntoLazy, JoinCoalesce, JoinType, LazyFrame, MaintainOrderJoin, col, len,
};
use sqlparser::ast::{self, BinaryOperator};

use super::coerce::Meeting;
use super::planner::{Planner, Relation};
use super::syntax::ids;
use super::value::{Id, SqlValue};

/// One side of a join. Its keys are columns of its frame.
struct Operand {
    frame: LazyFrame,
    keys: Vec<Expr>,
}

impl Planner<'_> {
    pub(super) fn join(
        &mut self,
        left: &Relation,
        right: &Relation,
        how: &JoinType,
        conditions: &[ast::Expr],
    ) -> Result<LazyFrame> {
        let is_within = |expr: &ast::Expr, side: &Relation| {
            let used = ids(expr);
            !used.is_empty() && used.iter().all(|id| side.columns.iter().any(|column| column.id == *id))
        };
        let [mut a, mut b] = [left, right].map(|side| Operand { frame: side.frame.clone(), keys: Vec::new() });
        let mut key_ids = [Vec::new(), Vec::new()];
        let mut others = Vec::new();
        for condition in conditions {
            let keys = match condition {
                ast::Expr::BinaryOp { left: x, op: BinaryOperator::Eq, right: y } => {
                    [[x, y], [y, x]].into_iter().find(|[x, y]| is_within(x, left) && is_within(y, right))
                }
                _ => None,
            };
            if let Some([x, y]) = keys {
                let values = [self.scalar(x)?, self.scalar(y)?];
                let (keys, common) = self.unify(condition, &values, Meeting::Equality)?;
                for (side, ids, key) in itertools::izip!([&mut a, &mut b], &mut key_ids, keys) {
                    ids.push(self.store(&mut side.frame, common.with(key)));
                }
            } else if is_within(condition, left) && matches!(how, JoinType::Inner | JoinType::Right | JoinType::Semi) {
                a.frame = a.frame.filter(self.condition(condition)?);
            } else if is_within(condition, right) && !matches!(how, JoinType::Right | JoinType::Full) {
                b.frame = b.frame.filter(self.condition(condition)?);
            } else {
                others.push(self.condition(condition)?);
            }
        }
        for (side, ids) in [&mut a, &mut b].into_iter().zip(key_ids) {
            side.keys = self.keys(&mut side.frame, &ids);
        }
        let rest = others.into_iter().reduce(Expr::and);
        if rest.is_some() || !matches!(how, JoinType::Semi | JoinType::Anti) {
            self.admit_pairs(&mut a, &mut b)?;
        }
        Ok(match (rest, how) {
            (None, _) => on_keys(a, b, how.clone()),
            (Some(rest), JoinType::Inner) => on_keys(a, b, JoinType::Inner).filter(rest),
            (Some(rest), _) => self.through_pairs(a, b, how, rest),
        })
    }

    /// Finds the pairs of rows that meet every condition, and then puts back the rows that the join keeps anyway.
    fn through_pairs(&mut self, a: Operand, b: Operand, how: &JoinType, rest: Expr) -> LazyFrame {
        let (mut left, mut right) = (a.frame, b.frame);
        let (a_row, b_row) = (self.number_rows(&mut left), self.number_rows(&mut right));
        let [a_paired, b_paired] = [(); 2].map(|()| self.add(SqlValue::null()));
        let pairs =
            on_keys(Operand { frame: left.clone(), ..a }, Operand { frame: right.clone(), ..b }, JoinType::Inner);
        let pairs =
            pairs.filter(rest).select([a_row.column().alias(a_paired.name()), b_row.column().alias(b_paired.name())]);
        let by = |frame, id: Id| Operand { frame, keys: vec![id.column()] };
        let (first, second) = match how {
            JoinType::Left => (JoinType::Left, JoinType::Left),
            JoinType::Right => (JoinType::Inner, JoinType::Right),
            JoinType::Full => (JoinType::Left, JoinType::Full),
            _ => return on_keys(by(left, a_row), by(pairs, a_paired), how.clone()),
        };
        on_keys(by(on_keys(by(left, a_row), by(pairs, a_paired), first), b_paired), by(right, b_row), second)
    }

    /// Runs both sides, and fails if the pairs with equal keys are too many.
    fn admit_pairs(&mut self, a: &mut Operand, b: &mut Operand) -> Result<()> {
        let frames = [self.collect(a.frame.clone())?, self.collect(b.frame.clone())?];
        let width = frames.iter().map(DataFrame::width).sum();
        let [left_rows, right_rows] = frames.each_ref().map(|frame| frame.height() as u64);
        [a.frame, b.frame] = frames.map(IntoLazy::lazy);
        if self.budget.holds(left_rows * right_rows, width) {
            return Ok(());
        }
        let counted = |side: &Operand, name: &str| Operand {
            frame: side.frame.clone().group_by(&side.keys).agg([len().cast(DataType::UInt64).alias(name)]),
            keys: side.keys.clone(),
        };
        let number = |frame: LazyFrame, total: Expr| {
            anyhow::Ok(self.collect(frame.select([total]))?.columns()[0].u64()?.iter().flatten().sum::<u64>())
        };
        // The smaller side's commonest key gives a bound that is usually enough, and far cheaper than a count.
        let commonest = number(counted(if left_rows < right_rows { a } else { b }, "n").frame, col("n").max())?;
        if self.budget.holds(commonest * left_rows.max(right_rows), width) {
            return Ok(());
        }
        let pairs = number(on_keys(counted(a, "a"), counted(b, "b"), JoinType::Inner), (col("a") * col("b")).sum())?;
        self.budget.admit(pairs, width, 0)
    }
}

fn on_keys(left: Operand, right: Operand, how: JoinType) -> LazyFrame {
    let join = left.frame.join_builder().with(right.frame).left_on(left.keys).right_on(right.keys).how(how);
    join.coalesce(JoinCoalesce::KeepColumns).maintain_order(MaintainOrderJoin::LeftRight).finish()
}
