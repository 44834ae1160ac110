//! Opening both sides: guessing how each file is written, with the other files as evidence.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::files::{Input, InputFile};
use super::format::{Dialect, LineFormat};
use super::guess::{
    Candidates, Ends, Expected, FileEvidence, Guess, Neighbours, columns_named, has_hadoops_dates, line_format,
    under_fields_line,
};
use super::source::Source;
use super::styles::learn_styles;
use super::threads::{both, each};
use crate::job::{Column, Demands, Job, Pair, ReadOptions, Side};
use crate::text::counted;
use crate::value::DateOrder;

/// A side of many files has fewer lines of each sampled, or guessing would take longer than reading.
const SAMPLED_LINES_IN_ALL: usize = 100_000;
/// This many of a side's first files are evidence for the others, and give its columns their styles.
const LEADING_FILES: usize = 8;

/// One side, while its files are being guessed.
struct Opening<'a> {
    sources: &'a [Arc<Source>],
    job: &'a Job,
    side: Side,
    demands: Demands,
    options: ReadOptions,
    /// The format of all of its files, unless they are tables with a separator.
    format: Option<LineFormat>,
    /// The leading files that are not empty, each with its index in `sources`.
    leading: Vec<(usize, Ends)>,
}

/// A side, with the candidate readings and the evidence of each leading file.
struct SideEvidence<'a> {
    opening: &'a Opening<'a>,
    candidates: &'a [Candidates<'a>],
    evidence: Vec<FileEvidence<'a>>,
}

impl Input {
    /// Guesses how each source is written, with each side as evidence for the other.
    pub fn open_both(sources: Pair<&[Arc<Source>]>, job: &Job) -> Result<Pair<Self>> {
        let openings = at_once(|side| Opening::new(sources[side], job, side))?;
        let candidates = Pair::from_fn(|_| OnceLock::new());
        let sides = at_once(|side| {
            let opening = &openings[side];
            Ok(SideEvidence::new(opening, candidates[side].get_or_init(|| opening.candidates())))
        })?;
        at_once(|side| sides[side].finish(&sides[side.other()].evidence))
    }

    /// Like [`Self::open_both`], for a mapper that sees one side only.
    pub fn open(sources: &[Arc<Source>], job: &Job, side: Side) -> Result<Self> {
        let opening = Opening::new(sources, job, side)?;
        SideEvidence::new(&opening, &opening.candidates()).finish(&[])
    }
}

impl<'a> Opening<'a> {
    fn new(sources: &'a [Arc<Source>], job: &'a Job, side: Side) -> Result<Self> {
        let known = sources.first().and_then(|source| source.table_file()).map(|table| table.read_options());
        let (options, demands) = (job.side(side).read.or(&known.unwrap_or_default()), Demands::new(job, side));
        let mut opening = Self { sources, job, side, demands, options, format: None, leading: Vec::new() };
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| source.size() != Some(0)) {
            let ends = opening.read_ends(source)?;
            opening.leading.extend((!ends.head.is_empty()).then_some((index, ends)));
            if opening.leading.len() == LEADING_FILES {
                break;
            }
        }
        if let Some((first, ends)) = opening.leading.first()
            && under_fields_line(&sources[*first].name, &ends.head, opening.expected())?.is_none()
        {
            let heads = opening.leading.iter().map(|(_, ends)| &ends.head[..]);
            opening.format = line_format(&sources[*first].name, heads, opening.expected())?;
            if matches!(&opening.format, Some(LineFormat::Messages(log)) if has_hadoops_dates(log, &ends.head)) {
                opening.options.date_order.get_or_insert(DateOrder::Ymd);
            }
        }
        Ok(opening)
    }

    /// A file's dialect, if its format leaves nothing to guess.
    fn known_dialect(&self, index: usize, ends: &Ends) -> Result<Option<Dialect>> {
        match &self.format {
            Some(format) => Ok(Some(Dialect::of_format(format.clone()))),
            None => under_fields_line(&self.sources[index].name, &ends.head, self.expected()),
        }
    }

    fn expected(&self) -> Expected<'_> {
        let spec = self.job.side(self.side);
        let is_declared = !spec.columns.is_empty();
        Expected {
            side: self.side,
            options: &self.options,
            columns: &spec.columns,
            is_declared,
            demands: &self.demands,
        }
    }

    fn read_ends(&self, source: &Source) -> Result<Ends> {
        Ends::read(source, self.expected().options, (SAMPLED_LINES_IN_ALL / self.sources.len()).clamp(100, 1000))
    }

    fn candidates(&self) -> Vec<Candidates<'_>> {
        let files = self.leading.iter().filter(|_| self.format.is_none());
        files.map(|(index, ends)| Candidates::new(&self.sources[*index].name, ends, self.expected())).collect()
    }
}

impl<'a> SideEvidence<'a> {
    fn new(opening: &'a Opening<'a>, candidates: &'a [Candidates<'a>]) -> Self {
        let evidence = |(nth, (index, ends)): (usize, &'a (usize, Ends))| match opening.known_dialect(*index, ends) {
            Ok(Some(dialect)) => FileEvidence::of_known(&dialect, &ends.head, opening.expected()),
            _ => candidates[nth].evidence(opening.expected()),
        };
        let evidence = opening.leading.iter().enumerate().map(evidence).collect();
        Self { opening, candidates, evidence }
    }

    /// Guesses the file at `index`. A later file of a large side is cut as `first` is, if it can be.
    fn guess(
        &self,
        index: usize,
        expected: Expected,
        other_side: &[FileEvidence],
        first: Option<&Dialect>,
    ) -> Result<Guess> {
        let own = self.opening.leading.iter().position(|(leading, _)| *leading == index);
        let same_side = self.evidence.iter().enumerate().filter(|(other, _)| Some(*other) != own);
        let neighbours =
            Neighbours { other_side: other_side.iter().collect(), same_side: same_side.map(|(_, it)| it).collect() };
        let source = &self.opening.sources[index];
        let ends = match own {
            Some(own) => &self.opening.leading[own].1,
            None => &self.opening.read_ends(source)?,
        };
        if let Some(dialect) = self.opening.known_dialect(index, ends)? {
            return Guess::of_known(dialect, &source.name, &ends.head, expected);
        } else if let Some(own) = own {
            return self.candidates[own].guess(expected, &neighbours);
        }
        let like = |first: &Dialect| Candidates::like(&source.name, ends, &first.separator, first.width, first.quotes);
        let candidates = first.and_then(like).unwrap_or_else(|| Candidates::new(&source.name, ends, expected));
        candidates.guess(expected, &neighbours)
    }

    fn finish(&self, other_side: &[FileEvidence]) -> Result<Input> {
        let (Opening { sources, leading, .. }, expected) = (self.opening, self.opening.expected());
        let first = leading.first().filter(|_| leading.len() == LEADING_FILES);
        let first = first.map(|(index, _)| self.guess(*index, expected, other_side, None)).transpose()?;
        let guess =
            |index, expected: Expected| self.guess(index, expected, other_side, first.as_ref().map(|it| &it.dialect));
        let mut guesses = each(sources.len(), |index| guess(index, expected))?;

        let mut columns = expected.columns.to_vec();
        if columns.is_empty() {
            columns = shared_columns(&guesses);
            let names = guesses.iter().map(|guess| &guess.dialect.names).find(|names| !names.is_empty());
            let agrees = |Guess { dialect, .. }: &Guess| {
                names.is_none_or(|names| dialect.names == *names) && dialect.order.len() == columns.len()
            };
            let again = |index| guess(index, Expected { columns: &columns, ..expected });
            let second = each(guesses.len(), |index| (!agrees(&guesses[index])).then(|| again(index)).transpose())?;
            guesses = guesses.into_iter().zip(second).map(|(first, second)| second.unwrap_or(first)).collect();
        }
        if let Some((first, _)) =
            leading.first().filter(|_| !matches!(self.opening.format, Some(LineFormat::Messages(_))))
        {
            rename(&mut columns, &expected.options.columns, &sources[*first].name)?;
        }
        let samples = leading.iter().map(|(index, ends)| (&guesses[*index].dialect, &ends.head[..]));
        let defaults = learn_styles(&mut columns, &samples.collect_vec(), expected.options);
        Ok(Input {
            columns,
            defaults,
            sampled: guesses.iter().map(|guess| guess.lines).sum(),
            fitting: guesses.iter().map(|guess| guess.fitting).sum(),
            ambiguity: guesses.iter().find_map(|guess| guess.ambiguity.clone()),
            files: (sources.iter().cloned().zip(guesses))
                .map(|(source, guess)| Arc::new(InputFile { source, dialect: guess.dialect }))
                .collect(),
        })
    }
}

/// Gives the columns the names of `--columns`, if there are any.
fn rename(columns: &mut [Column], names: &[String], file: &str) -> Result<()> {
    ensure!(
        names.is_empty() || names.len() == columns.len(),
        "--columns has {}, and {file} has {}; for one side alone, write --left-columns or --right-columns",
        counted(names.len(), "name"),
        counted(columns.len(), "column")
    );
    columns.iter_mut().zip(columns_named(names)).for_each(|(column, named)| column.name = named.name);
    Ok(())
}

/// Works on both sides, each on a thread of its own.
fn at_once<T: Send>(work: impl Fn(Side) -> Result<T> + Sync) -> Result<Pair<T>> {
    let (left, right) = both(|| work(Side::Left), || work(Side::Right));
    Ok(Pair::new(left?, right?))
}

/// The first header's columns, else as many as most lines have.
fn shared_columns(guesses: &[Guess]) -> Vec<Column> {
    let names =
        guesses.iter().map(|guess| &guess.dialect.names[guess.dialect.named_fields()]).find(|names| !names.is_empty());
    let names = names.map(<[String]>::to_vec).unwrap_or_else(|| {
        let lines_by_width = guesses.iter().map(|guess| (guess.dialect.width, guess.lines)).into_grouping_map().sum();
        match lines_by_width.into_iter().max_by_key(|(width, lines)| (*lines, *width)) {
            Some((width, lines)) if lines > 0 => vec![String::new(); width],
            _ => Vec::new(),
        }
    });
    columns_named(&names)
}
