//! One side's files, with their dialects and the columns that they share.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::columns::shared_columns;
use super::head::head;
use super::{Dialect, Expected, Guess, Source, sniff};
use crate::job::{Column, Job, Names, Side};
use crate::text::DecimalMark;

/// A side of many files has fewer lines of each sampled, or guessing would take longer than reading.
const SAMPLED_LINES_IN_ALL: usize = 100_000;

pub struct InputFile {
    pub source: Arc<Source>,
    pub dialect: Dialect,
}

#[derive(Clone, Default)]
pub struct Input {
    pub files: Vec<Arc<InputFile>>,
    pub columns: Vec<Column>,
    /// The sampled lines that hold data, and those of them that have the columns' width and types.
    pub sampled: usize,
    pub fitting: usize,
}

impl Input {
    /// Guesses how each source is written, as `side` of `job`.
    pub fn open(sources: &[Arc<Source>], job: &Job, side: Side) -> Result<Self> {
        let spec = job.side(side);
        let names = Names::used_by(job, side);
        let expected = Expected {
            options: &spec.read,
            columns: &spec.columns,
            is_declared: !spec.columns.is_empty(),
            names: &names,
        };
        let lines = (SAMPLED_LINES_IN_ALL / sources.len().max(1)).clamp(100, 1000);
        let guess =
            |source: &Source, expected: Expected| sniff(&source.name, &head(source, &spec.read, lines)?, expected);
        let mut guesses = each(sources, |_, source| guess(source, expected))?;

        let mut columns = spec.columns.clone();
        if columns.is_empty() {
            columns = shared_columns(&guesses);
            let header = guesses.iter().find_map(|guess| guess.names.clone());
            let agrees = |guess: &Guess| guess.names == header && guess.dialect.width == columns.len();
            let second = each(sources, |index, source| {
                (!agrees(&guesses[index]))
                    .then(|| guess(source, Expected { columns: &columns, ..expected }))
                    .transpose()
            })?;
            guesses = guesses.into_iter().zip(second).map(|(first, second)| second.unwrap_or(first)).collect();
        }
        share_decimal_mark(&mut guesses);
        Ok(Self {
            columns,
            sampled: guesses.iter().map(|guess| guess.lines).sum(),
            fitting: guesses.iter().map(|guess| guess.fitting).sum(),
            files: (sources.iter().cloned().zip(guesses))
                .map(|(source, guess)| Arc::new(InputFile { source, dialect: guess.dialect }))
                .collect(),
        })
    }

    /// Gives columns to a side whose files showed none.
    pub fn assume_columns(&mut self, columns: Vec<Column>) {
        for file in &mut self.files {
            let dialect = Dialect { width: columns.len(), order: (0..columns.len()).collect(), ..file.dialect.clone() };
            *file = Arc::new(InputFile { source: Arc::clone(&file.source), dialect });
        }
        self.columns = columns;
    }

    /// Roughly how much text there is; unknown if any of it comes from a pipe.
    pub fn size(&self) -> Option<u64> {
        self.files.iter().map(|file| file.source.size()).sum()
    }

    /// The file's name, or how many there are.
    pub fn title(&self) -> String {
        match &self.files[..] {
            [file] => file.source.name.to_string(),
            files => crate::text::counted(files.len(), "file"),
        }
    }

    /// What was guessed, with each different guess once.
    pub fn summary(&self) -> String {
        let mut guesses = self.files.iter().map(|file| match file.source.encoding() {
            Some(encoding) => format!("{}, {}", encoding.name(), file.dialect.summary()),
            None => file.dialect.summary(),
        });
        if self.sampled == 0 { "no data".into() } else { guesses.by_ref().unique().join("; ") }
    }
}

/// A file whose numbers prove no decimal mark follows those with its separator, if they agree.
fn share_decimal_mark(guesses: &mut [Guess]) {
    let shown = guesses.iter().map(|guess| &guess.dialect).filter(|dialect| dialect.decimal != DecimalMark::Unknown);
    if let Ok((separator, mark)) = shown.map(|dialect| (dialect.separator.clone(), dialect.decimal)).all_equal_value() {
        guesses
            .iter_mut()
            .filter(|guess| guess.dialect.separator == separator)
            .for_each(|guess| guess.dialect.decimal = mark);
    }
}

/// Maps sources in parallel, unless that would cost more than it saves.
fn each<T: Send>(sources: &[Arc<Source>], work: impl Fn(usize, &Source) -> Result<T> + Sync) -> Result<Vec<T>> {
    let work = |(index, source): (usize, &Arc<Source>)| work(index, source);
    if sources.len() < 4 {
        sources.iter().enumerate().map(work).collect()
    } else {
        sources.par_iter().enumerate().map(work).collect()
    }
}
