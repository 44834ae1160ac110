//! The job as `joinscope hadoop` settles it and ships it, so that no task has to guess.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::side::{MapSink, map_input};
use super::stdin;
use super::stdin::Split;
use crate::input::{Dialect, Input, InputFile};
use crate::job::{Column, Job, Pair, Plan, Side};
use crate::streaming::counters::MapCounts;
use crate::value::Style;

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Settings {
    version: u32,
    job: Job,
    columns: Pair<Vec<(Column, Style)>>,
    files: Pair<Vec<ShippedFile>>,
}

#[derive(Serialize, Deserialize)]
pub struct ShippedFile {
    /// A suffix of the path that Hadoop gives a mapper for this file.
    pub path: String,
    /// What the user calls the file.
    pub name: String,
    /// The file's size in bytes as it is stored, before any decompression.
    pub size: u64,
    pub encoding: Option<String>,
    pub dialect: Dialect,
}

impl Settings {
    pub(crate) fn new(plan: &Plan, files: Pair<Vec<ShippedFile>>) -> Self {
        let with_style = |column: &Column| (column.clone(), column.style.clone());
        let columns = Pair::from_fn(|side| plan.sides[side].columns.iter().map(with_style).collect());
        Self { version: VERSION, job: plan.job.clone(), columns, files }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let failure = || format!("cannot read the settings in {}; `joinscope hadoop` writes them", path.display());
        let settings: Self =
            serde_json::from_slice(&std::fs::read(path).with_context(failure)?).with_context(failure)?;
        ensure!(settings.version <= VERSION, "{} needs a newer joinscope; check --binary", path.display());
        Ok(settings)
    }

    pub fn plan(&self) -> Result<Plan> {
        let styled = |(column, style): &(Column, Style)| Column { style: style.clone(), ..column.clone() };
        let columns: Pair<Vec<Column>> = Pair::from_fn(|side| self.columns[side].iter().map(styled).collect());
        Plan::new(self.job.clone(), Pair::new(&columns.left, &columns.right))
    }

    /// Maps stdin, which is `split` of one of the job's files.
    pub fn map(&self, split: &Split, sink: &MapSink) -> Result<MapCounts> {
        let files = Side::BOTH.into_iter().flat_map(|side| self.files[side].iter().map(move |file| (side, file)));
        let found = files.filter(|(_, file)| split.path.ends_with(&file.path)).max_by_key(|(_, file)| file.path.len());
        let (side, file) = found.with_context(|| format!("{} is not among the job's inputs", split.path))?;
        let plan = self.plan()?;
        let source = stdin::source(&split.title(&file.name, &plan), file.encoding.as_deref())?;
        let files = vec![Arc::new(InputFile { source, dialect: file.dialect.clone() })];
        let counts = map_input(&plan, side, &Input { files, ..Input::default() }, sink)?;
        Ok(MapCounts { ends_in_quote: counts.ends_in_quote && split.start + split.length < file.size, ..counts })
    }
}
