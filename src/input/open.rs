//! Each side's files, with their dialects and the columns that they share.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::columns::shared_columns;
use super::head::Ends;
use super::{Ambiguity, Candidates, Dialect, Expected, Guess, Neighbours, Source, Witness, styles};
use crate::job::{Column, Demands, Job, Pair, Side};
use crate::text::counted;
use crate::value::{DateOrder, DecimalMark, Defaults};

/// A side of many files has fewer lines of each sampled, or guessing would take longer than reading.
const SAMPLED_LINES_IN_ALL: usize = 100_000;
/// This many of a side's first files are evidence for the others, and give its columns their styles.
const LEADING_FILES: usize = 8;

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
    /// A doubt that could change the result. The files are read in the likelier way, which is enough to choose a key.
    pub ambiguity: Option<Ambiguity>,
    /// What is assumed of a column whose own values say nothing.
    pub defaults: Defaults,
}

/// One side, while its files are being guessed.
struct Opening<'a> {
    sources: &'a [Arc<Source>],
    job: &'a Job,
    side: Side,
    demands: Demands,
    /// The leading files that are not empty, each with its place.
    leading: Vec<(usize, Ends, Witness)>,
}

impl Input {
    /// Guesses how each source is written, with each side as evidence for the other.
    pub fn open_both(sources: Pair<&[Arc<Source>]>, job: &Job) -> Result<Pair<Self>> {
        let sides = at_once(|side| Opening::new(sources[side], job, side))?;
        at_once(|side| sides[side].finish(sides[side.other()].witness(None)))
    }

    /// Like [`Self::open_both`], for a mapper that sees one side only.
    pub fn open(sources: &[Arc<Source>], job: &Job, side: Side) -> Result<Self> {
        Opening::new(sources, job, side)?.finish(Witness::default())
    }

    /// Gives columns to a side whose files showed none.
    pub fn assume_columns(&mut self, columns: Vec<Column>) {
        for file in &mut self.files {
            let dialect = Dialect { width: columns.len(), order: (0..columns.len()).collect(), ..file.dialect.clone() };
            *file = Arc::new(InputFile { source: Arc::clone(&file.source), dialect });
        }
        self.columns = columns;
    }

    /// Lets a pipe be read from its start again, after a look ahead.
    pub fn keep_pipes(&self) {
        self.files.iter().filter(|file| file.source.is_pipe()).for_each(|file| file.source.keep());
    }

    /// Roughly how much text there is; unknown if any of it comes from a pipe.
    pub fn size(&self) -> Option<u64> {
        self.files.iter().map(|file| file.source.size()).sum()
    }

    /// The file's name, or how many there are.
    pub fn title(&self) -> String {
        match &self.files[..] {
            [file] => file.source.name.to_string(),
            files => counted(files.len(), "file"),
        }
    }

    /// What was guessed, with each different guess once.
    pub fn summary(&self) -> String {
        let dialects = self.files.iter().map(|file| match file.source.encoding() {
            Some(encoding) => format!("{}, {}", encoding.name(), file.dialect.summary()),
            None => file.dialect.summary(),
        });
        let conventions = self.columns.iter().filter_map(|Column { style, .. }| match (style.mark, style.order) {
            (DecimalMark::Comma, _) if style.kind.is_number() => Some("decimal comma"),
            (_, Some(DateOrder::Dmy)) if style.kind.has_date() => Some("day first"),
            (_, Some(DateOrder::Mdy)) if style.kind.has_date() => Some("month first"),
            _ => None,
        });
        let conventions: String = conventions.unique().map(|convention| format!(", {convention}")).collect();
        if self.sampled == 0 { "no data".into() } else { dialects.unique().join("; ") + &conventions }
    }
}

impl<'a> Opening<'a> {
    fn new(sources: &'a [Arc<Source>], job: &'a Job, side: Side) -> Result<Self> {
        let mut opening = Self { sources, job, side, demands: Demands::new(job, side), leading: Vec::new() };
        for (place, source) in sources.iter().enumerate().filter(|(_, source)| source.size() != Some(0)) {
            let ends = opening.read_ends(source)?;
            let witness = Candidates::new(&source.name, &ends, opening.expected()).witness(opening.expected());
            opening.leading.extend((!ends.head.is_empty()).then_some((place, ends, witness)));
            if opening.leading.len() == LEADING_FILES {
                break;
            }
        }
        Ok(opening)
    }

    fn expected(&self) -> Expected<'_> {
        let spec = self.job.side(self.side);
        let is_declared = !spec.columns.is_empty();
        Expected { side: self.side, options: &spec.read, columns: &spec.columns, is_declared, demands: &self.demands }
    }

    fn read_ends(&self, source: &Source) -> Result<Ends> {
        Ends::read(source, self.expected().options, (SAMPLED_LINES_IN_ALL / self.sources.len()).clamp(100, 1000))
    }

    /// What the leading files show, but for the one at `except`.
    fn witness(&self, except: Option<usize>) -> Witness {
        Witness::together(self.leading.iter().filter(|(place, ..)| Some(*place) != except).map(|(.., witness)| witness))
    }

    fn finish(&self, other_side: Witness) -> Result<Input> {
        let (expected, for_later_files) = (self.expected(), Neighbours { other_side, same_side: self.witness(None) });
        // The later files of a large side are cut as its first is, if they can be.
        let first = OnceLock::new();
        let guess = |place: usize, expected: Expected| {
            let source = &self.sources[place];
            match self.leading.iter().find(|(leading, ..)| *leading == place) {
                Some((_, ends, _)) => {
                    let (other_side, same_side) = (for_later_files.other_side.clone(), self.witness(Some(place)));
                    Candidates::new(&source.name, ends, expected).guess(expected, &Neighbours { other_side, same_side })
                }
                None => {
                    let ends = self.read_ends(source)?;
                    let like = |first: &Dialect| {
                        Candidates::like(&source.name, &ends, &first.separator, first.width, first.quotes)
                    };
                    let candidates =
                        first.get().and_then(like).unwrap_or_else(|| Candidates::new(&source.name, &ends, expected));
                    candidates.guess(expected, &for_later_files)
                }
            }
        };
        if let Some((place, ..)) = self.leading.first().filter(|_| self.leading.len() == LEADING_FILES) {
            _ = first.set(guess(*place, expected)?.dialect);
        }
        let mut guesses = each(self.sources.len(), |place| guess(place, expected))?;

        let mut columns = expected.columns.to_vec();
        if columns.is_empty() {
            columns = shared_columns(&guesses);
            let names = guesses.iter().map(|guess| &guess.dialect.names).find(|names| !names.is_empty());
            let agrees = |Guess { dialect, .. }: &Guess| {
                names.is_none_or(|names| dialect.names == *names) && dialect.order.len() == columns.len()
            };
            let again = |place| guess(place, Expected { columns: &columns, ..expected });
            let second = each(guesses.len(), |place| (!agrees(&guesses[place])).then(|| again(place)).transpose())?;
            guesses = guesses.into_iter().zip(second).map(|(first, second)| second.unwrap_or(first)).collect();
        }
        let samples = self.leading.iter().map(|(place, ends, _)| (&guesses[*place].dialect, &ends.head[..]));
        let defaults = styles::learn(&mut columns, &samples.collect_vec(), expected.options);
        Ok(Input {
            columns,
            defaults,
            sampled: guesses.iter().map(|guess| guess.lines).sum(),
            fitting: guesses.iter().map(|guess| guess.fitting).sum(),
            ambiguity: guesses.iter().find_map(|guess| guess.ambiguity.clone()),
            files: (self.sources.iter().cloned().zip(guesses))
                .map(|(source, guess)| Arc::new(InputFile { source, dialect: guess.dialect }))
                .collect(),
        })
    }
}

/// Works on each of `count` files in parallel, unless that would cost more than it saves.
pub(super) fn each<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync + Send) -> Result<Vec<T>> {
    if count < 4 { (0..count).map(work).collect() } else { (0..count).into_par_iter().map(work).collect() }
}

/// Works on both sides, each on a thread of its own.
fn at_once<T: Send>(work: impl Fn(Side) -> Result<T> + Sync) -> Result<Pair<T>> {
    std::thread::scope(|scope| {
        let right = scope.spawn(|| work(Side::Right));
        Ok(Pair::new(work(Side::Left)?, right.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}
