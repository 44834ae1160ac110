//! One side's part in a plan.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::filter::{Condition, Filter};
use super::measure::Fold;
use super::names::VIRTUAL_COLUMNS;
use super::side::{Pair, Side};
use super::spec::{Column, Job};
use crate::value::{Period, Spelling, Style, Truncation, Type, Zone};

static VIRTUAL_STYLES: LazyLock<[Style; 2]> = LazyLock::new(|| [Style::of(Type::Text), Style::of(Type::Integer)]);

/// The minute, hour, day or month of each of a column's times.
#[derive(Clone, Debug)]
pub struct PeriodColumn {
    pub name: String,
    pub source: usize,
    pub truncation: Truncation,
}

/// Column numbers count `columns`, then `_file` and `_line`, and then `periods`.
#[derive(Clone, Debug, Default)]
pub struct SidePlan {
    pub name: String,
    pub tag: String,
    pub noun: String,
    pub flag: String,
    pub columns: Vec<Column>,
    pub periods: Vec<PeriodColumn>,
    pub is_only_input: bool,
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
        let is_only_input = job.has_one_input() && side == Side::Left;
        let name = spec.name.clone().unwrap_or_else(|| if is_only_input { "lines" } else { side.word() }.into());
        Self {
            tag: spec.tag.clone().unwrap_or_else(|| Pair::new("1", "0")[side].into()),
            noun: spec
                .noun
                .clone()
                .unwrap_or_else(|| if is_only_input { "line".into() } else { format!("{name} line") }),
            flag: spec.flag.clone().unwrap_or_else(|| name.clone()),
            name,
            columns,
            is_only_input,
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

    /// Has the periods of a column made, and returns their column's number.
    pub(super) fn add_period(&mut self, period: Period, source: usize, zone: Option<Zone>) -> usize {
        let known = self.periods.iter().position(|known| (known.source, known.truncation.period) == (source, period));
        let nth = known.unwrap_or_else(|| {
            let name = format!("{}_{}", period.word(), self.column_name(source));
            self.periods.push(PeriodColumn {
                name,
                source,
                truncation: Truncation { period, style: Style::default(), zone },
            });
            self.periods.len() - 1
        });
        self.columns.len() + VIRTUAL_COLUMNS.len() + nth
    }

    /// How many columns there are, of every kind.
    pub fn column_count(&self) -> usize {
        self.columns.len() + VIRTUAL_COLUMNS.len() + self.periods.len()
    }

    pub fn period(&self, column: usize) -> Option<&PeriodColumn> {
        self.periods.get(column.checked_sub(self.columns.len() + VIRTUAL_COLUMNS.len())?)
    }

    /// The column whose values `column` has, or is made from.
    pub fn source_of(&self, column: usize) -> usize {
        self.period(column).map_or(column, |period| period.source)
    }

    /// Whether `column` is `_file` or `_line`.
    pub fn is_virtual(&self, column: usize) -> bool {
        column >= self.columns.len() && self.period(column).is_none()
    }

    pub fn column_name(&self, column: usize) -> &str {
        let named = self.columns.get(column).map(|own| &own.name).or(self.period(column).map(|period| &period.name));
        named.map_or_else(|| VIRTUAL_COLUMNS[column - self.columns.len()], |name| name)
    }

    pub fn style(&self, column: usize) -> &Style {
        let [text, integer] = &*VIRTUAL_STYLES;
        let added = if column == self.columns.len() + 1 { integer } else { text };
        self.columns.get(column).map_or(added, |column| &column.style)
    }

    /// The style of the nth measured column, if the measure is the earliest or latest of its times.
    pub fn measured_time(&self, nth: usize) -> Option<&Style> {
        let style = self.style(self.measured[nth]);
        (style.kind.is_time() && matches!(self.folds[nth], Fold::Min | Fold::Max)).then_some(style)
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
        self.key.iter().chain(&self.carried).map(|column| self.source_of(*column)).chain(self.filtered())
    }

    /// Whether `_file` or `_line` is used.
    pub fn uses_virtual_columns(&self) -> bool {
        self.used().any(|column| self.is_virtual(column))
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
        for nth in 0..self.periods.len() {
            let (source, period) = (self.periods[nth].source, self.periods[nth].truncation.period.word());
            self.periods[nth].truncation.style = self.style(source).clone();
            let (name, kind) = (self.column_name(source), self.style(source).kind.described());
            ensure!(self.periods[nth].truncation.is_possible(), "{name} is {kind}, so it has no {period}");
        }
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
        self.spellings = (0..self.column_count()).map(|column| Spelling::text(self.is_lowercased(column))).collect();
    }
}
