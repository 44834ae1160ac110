//! One side's part in a plan.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::filter::{Condition, Filter};
use super::measure::Fold;
use super::names::VIRTUAL_COLUMNS;
use super::side::{Pair, Side};
use super::spec::{Column, Job};
use crate::value::{Spelling, Style, Type};

static VIRTUAL_STYLES: LazyLock<[Style; 2]> = LazyLock::new(|| [Style::of(Type::Text), Style::of(Type::Integer)]);

/// Column numbers may name `_file` and `_line`, which follow `columns`.
#[derive(Clone, Debug, Default)]
pub struct SidePlan {
    pub name: String,
    pub tag: String,
    pub noun: String,
    pub flag: String,
    pub columns: Vec<Column>,
    pub key: Vec<usize>,
    /// `--where` as it was typed, and as it tests fields.
    pub conditions: Vec<Condition>,
    pub filters: Vec<Filter>,
    /// Identical lines count once.
    pub distinct: bool,
    /// Columns outside the key that totals are grouped by.
    pub grouped: Vec<usize>,
    /// Columns whose numbers are measured, and how each is. One that is measured in two ways stands twice.
    pub measured: Vec<usize>,
    pub folds: Vec<Fold>,
    /// Columns outside the key whose distinct values are counted.
    pub counted: Vec<usize>,
    /// Columns that a query computes with. A line is left out unless its value there has the column's type.
    pub checked: Vec<usize>,
    /// Columns that travel with the key to the reducer, in file order.
    pub carried: Vec<usize>,
    /// For each column, how it is written in a key or a group.
    pub spellings: Vec<Spelling>,
}

impl SidePlan {
    pub(super) fn new(job: &Job, side: Side, columns: &[Column], key: Vec<usize>) -> Self {
        let (spec, mut columns) = (job.side(side), columns.to_vec());
        // `--date-order` also applies to columns whose style was not learned from a file.
        columns.iter_mut().for_each(|column| column.style.order = spec.read.date_order.or(column.style.order));
        let name = spec.name.clone().unwrap_or_else(|| side.word().into());
        Self {
            tag: spec.tag.clone().unwrap_or_else(|| Pair::new("1", "0")[side].into()),
            noun: spec.noun.clone().unwrap_or_else(|| format!("{name} line")),
            flag: spec.flag.clone().unwrap_or_else(|| name.clone()),
            name,
            columns,
            key,
            distinct: spec.distinct,
            ..Self::default()
        }
    }

    /// Has a column measured by `fold`, and returns its index among the measured ones.
    pub(super) fn measure(&mut self, column: usize, fold: Fold) -> usize {
        self.carried.push(column);
        let known = self.measured.iter().zip(&self.folds).position(|known| known == (&column, &fold));
        known.unwrap_or_else(|| {
            self.measured.push(column);
            self.folds.push(fold);
            self.folds.len() - 1
        })
    }

    pub fn column_name(&self, column: usize) -> &str {
        self.columns.get(column).map_or_else(|| VIRTUAL_COLUMNS[column - self.columns.len()], |column| &column.name)
    }

    pub fn style(&self, column: usize) -> &Style {
        self.columns.get(column).map_or_else(|| &VIRTUAL_STYLES[column - self.columns.len()], |column| &column.style)
    }

    pub fn is_lowercased(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|column| column.lowercase)
    }

    /// The part of the key that `column` is.
    pub fn key_part(&self, column: usize) -> Option<usize> {
        self.key.iter().position(|key| *key == column)
    }

    /// The columns whose values are compared for equality: those of the key, of groups and of distinct counts.
    pub fn identifying(&self) -> impl Iterator<Item = usize> {
        chain!(&self.key, &self.grouped, &self.counted).copied()
    }

    /// Whether lines are matched, grouped or filtered by `column`.
    pub fn compares(&self, column: usize) -> bool {
        self.key.contains(&column) || self.grouped.contains(&column) || self.filtered().contains(&column)
    }

    /// Every column that the job looks at or passes on.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.key.iter().chain(&self.carried).copied().chain(self.filtered())
    }

    /// Whether `_file` or `_line` is used.
    pub fn uses_virtual_columns(&self) -> bool {
        self.used().any(|column| column >= self.columns.len())
    }

    pub fn filtered(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().map(|condition| condition.column)
    }

    /// The spelling that normalises the values of `column` when it is not part of the key.
    pub fn value_spelling(&self, column: usize) -> Spelling {
        Spelling::of_values(self.style(column)).lowercased(self.is_lowercased(column))
    }

    /// Sets the spellings and filters, given the spelling of each part of the key.
    pub fn apply_styles(&mut self, key: impl Iterator<Item = Spelling>) -> Result<()> {
        self.forget_styles();
        for column in chain!(&self.grouped, &self.counted) {
            self.spellings[*column] = self.value_spelling(*column);
        }
        for (column, spelling) in self.key.iter().zip(key) {
            self.spellings[*column] = spelling.lowercased(self.is_lowercased(*column));
        }
        let filter = |condition: &Condition| {
            let column = condition.column;
            let is_loose = self.spellings[column].is_loose();
            let spelling = if is_loose { self.spellings[column].clone() } else { self.value_spelling(column) };
            condition.to_filter(self.column_name(column), self.style(column), &spelling)
        };
        self.filters = self.conditions.iter().map(filter).try_collect()?;
        Ok(())
    }

    /// Makes every column's spelling that of plain text.
    pub(super) fn forget_styles(&mut self) {
        let columns = 0..self.columns.len() + VIRTUAL_COLUMNS.len();
        self.spellings = columns.map(|column| Spelling::text(self.is_lowercased(column))).collect();
    }
}
