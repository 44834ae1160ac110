//! The parts of a job that can be changed one at a time.

use anyhow::{Error, Result};
use clap::ValueEnum;
use itertools::Itertools;

use super::changes::Changes;
use super::how::How;
use super::measure::MeasureSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Grouping,
    Measure,
    Condition,
    Join,
}

impl Aspect {
    /// `typed` is spelled as in a job file. Nothing typed undoes the user's changes to this part.
    pub fn amend(self, changes: &mut Changes, typed: &str) -> Result<()> {
        let list = typed.split(',').map(|part| part.trim().to_owned()).filter(|part| !part.is_empty());
        match self {
            Self::Grouping => changes.group_by = list.collect(),
            Self::Measure => changes.measures = list.map(MeasureSpec::try_from).try_collect().map_err(Error::msg)?,
            Self::Condition if typed.is_empty() => changes.filters.clear(),
            Self::Condition => changes.filters.push(typed.into()),
            Self::Join => changes.how = Some(How::from_str(typed, true).map_err(Error::msg)?),
        }
        if matches!(self, Self::Grouping | Self::Measure) {
            changes.select.clear();
        }
        if self == Self::Grouping && changes.group_by.is_empty() {
            changes.top = None;
            changes.measures.extend(changes.measures.is_empty().then_some(MeasureSpec::Count));
        }
        Ok(())
    }
}
