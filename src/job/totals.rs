//! Finding the columns that a job's totals group and measure.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::how::How;
use super::measure::{Fold, MeasureSpec};
use super::names::{Field, Names};
use super::plan::{Average, Measure, Output, Plan};
use super::side::Side;
use crate::text::listed;
use crate::value::Period;

impl Plan {
    pub(super) fn resolve_totals(&mut self, names: &Names) -> Result<()> {
        let job = self.job.clone();
        ensure!(job.select.is_empty(), "a job gives either rows (select) or totals (group_by and measures), not both");
        let groups: Vec<Field> = job.group_by.iter().map(|name| self.field_or_period(names, name)).try_collect()?;
        for field in &groups {
            if self.has_one_input() {
                let (_, column) = self.column_of(*field);
                push_new(&mut self.sides.left.key, column);
            } else if let Some((side, column)) = self.carry(*field) {
                push_new(&mut self.sides[side].grouped, column);
            }
            self.add_heading("", *field);
        }
        let specs = job.measures_or_count();
        let mut measures: Vec<Measure> = specs.iter().map(|spec| self.resolve_measure(names, spec)).try_collect()?;
        for sum in specs.iter().positions(|spec| matches!(spec, MeasureSpec::Average(_))) {
            if let Measure::Folded(_, side, measured) = measures[sum] {
                let own = &mut self.sides[side];
                self.averages.push(Average { sum, count: measures.len() });
                measures.push(Measure::Folded(Fold::Count, side, own.measure(own.measured[measured], Fold::Count)));
            }
        }
        self.output = Output::Totals { groups, measures };
        Ok(())
    }

    fn resolve_measure(&mut self, names: &Names, spec: &MeasureSpec) -> Result<Measure> {
        let word = spec.kind().word;
        let (name, fold) = match spec {
            MeasureSpec::Count => {
                self.add_unique_heading(word.into());
                return Ok(Measure::Count);
            }
            MeasureSpec::Distinct(name) => {
                let field = self.field_or_period(names, name)?;
                self.add_heading(&format!("{word}_"), field);
                if let Some((side, column)) = self.carry(field) {
                    push_new(&mut self.sides[side].counted, column);
                }
                return Ok(Measure::Distinct(field));
            }
            MeasureSpec::Sum(name) | MeasureSpec::Average(name) => (name, Fold::Sum),
            MeasureSpec::Min(name) => (name, Fold::Min),
            MeasureSpec::Max(name) => (name, Fold::Max),
        };
        let field = self.result_field(names, name)?;
        self.add_heading(&format!("{word}_"), field);
        let (side, column) = self.column_to_read(field, name)?;
        Ok(Measure::Folded(fold, side, self.sides[side].measure(column, fold)))
    }

    /// A column, or else the period of one, such as `hour:time`.
    fn field_or_period(&mut self, names: &Names, name: &str) -> Result<Field> {
        let has_prefix = name.split_once(':').is_some_and(|(_, column)| names.field(column).is_ok());
        let is_known = Period::split(name).is_some() || names.field(name).is_ok();
        ensure!(
            is_known || !has_prefix,
            "{name} names no period; the periods are {}",
            listed(Period::ALL.map(Period::word))
        );
        let Some((period, name)) = Period::split(name).filter(|_| names.field(name).is_err()) else {
            return self.result_field(names, name);
        };
        let (side, column) = self.column_to_read(self.result_field(names, name)?, name)?;
        ensure!(!self.sides[side].is_virtual(column), "{name} holds no times");
        Ok(Field::Of(side, self.sides[side].add_period(period, column, self.job.timezone)))
    }

    /// Where a field's values are read from. For a part of the key, that is a side which every row has.
    fn column_to_read(&self, field: Field, name: &str) -> Result<(Side, usize)> {
        Ok(match (field, self.how) {
            (Field::Key(part), How::Right) => (Side::Right, self.sides.right.key[part]),
            (Field::Key(_), How::Full) => bail!("either side may lack {name}; write left.{name} or right.{name}"),
            _ => self.column_of(field),
        })
    }

    /// Adds a field's column to the carried ones and returns it, unless the key already holds it.
    fn carry(&mut self, field: Field) -> Option<(Side, usize)> {
        let Field::Of(side, column) = field else { return None };
        self.sides[side].key_part(column).is_none().then(|| {
            self.sides[side].carried.push(column);
            (side, column)
        })
    }
}

fn push_new(columns: &mut Vec<usize>, column: usize) {
    if !columns.contains(&column) {
        columns.push(column);
    }
}
