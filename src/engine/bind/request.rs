//! From what the user asked for to a plan and the inputs that it runs on.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::bound::{BoundJob, open_inputs};
use super::suggest::NoJobFits;
use crate::input::{Ambiguity, Input, Sample, Sources, fits_names, locate, locate_one, refuse_output_among};
use crate::job::{Changes, Job, Pair, Plan, ReadOptions, Side};

/// Whether a job fits is judged on this many of a side's files.
const FILES_TRIED: usize = 8;

#[derive(Clone)]
pub enum Origin {
    Paths(Pair<PathBuf>),
    /// The only input of a job that joins nothing.
    Path(PathBuf),
    Sample(&'static Sample),
}

impl Origin {
    pub fn paths(&self) -> Vec<&PathBuf> {
        match self {
            Self::Paths(paths) => vec![&paths.left, &paths.right],
            Self::Path(path) => vec![path],
            Self::Sample(_) => Vec::new(),
        }
    }

    pub fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::Paths(Pair { left, right }) => vec![left, right],
            Self::Path(path) => vec![path],
            Self::Sample(_) => Vec::new(),
        }
    }
}

/// What the user asked for. Opening it again reads the files afresh.
#[derive(Clone)]
pub struct Request {
    pub origin: Origin,
    /// If `None`, the job is the built-in one that fits, or a blank one if `changes` names a key.
    pub job: Option<Job>,
    pub changes: Changes,
}

impl Request {
    pub fn open(&self) -> Result<BoundJob> {
        self.open_from(&self.sources()?)
    }

    pub fn sources(&self) -> Result<Sources> {
        let of_job = |side| self.job.as_ref().map(|job| &job.side(side).read);
        let read = Pair::from_fn(|side| self.changes.read[side].or(of_job(side).unwrap_or(&ReadOptions::default())));
        match &self.origin {
            Origin::Sample(sample) => Ok(sample.sources()),
            Origin::Paths(paths) => locate(paths, &read),
            Origin::Path(path) => Ok(Pair::new(locate_one(path, &read.left)?, Vec::new())),
        }
    }

    /// Fails if writing `output` would replace an input, or add to one.
    pub fn refuse_output(&self, output: &Path, sources: &Sources) -> Result<()> {
        let paths = self.origin.paths().into_iter().cloned().collect::<Vec<_>>();
        refuse_output_among(output, &paths, &[&sources.left[..], &sources.right].concat())
    }

    /// Fails with [`NoJobFits`] if the user must choose a key, and with an [`Ambiguity`] if input reads two ways.
    pub fn open_from(&self, sources: &Sources) -> Result<BoundJob> {
        let sample = if let Origin::Sample(sample) = self.origin { Some(sample.name) } else { None };
        Ok(BoundJob { sample, ..self.settle(sources)? })
    }

    fn settle(&self, sources: &Sources) -> Result<BoundJob> {
        let (candidates, fallback) = match (&self.job, &self.origin) {
            (_, Origin::Path(path)) => {
                let job = self.changes.applied_to(&self.job.clone().unwrap_or_default());
                ensure!(
                    job.has_one_input() && self.changes.how.is_none(),
                    "a join needs two inputs, and {} is only one; name it twice to join it with itself",
                    path.display()
                );
                return BoundJob::new(job, sources);
            }
            (Some(job), _) => (Job::built_in().filter(|built_in| built_in == job).collect(), Some(job.clone())),
            (None, _) if self.changes.on.is_some() => (Vec::new(), Some(Job::default())),
            (None, Origin::Sample(sample)) => (Vec::new(), Some(Job::load(sample.job)?)),
            (None, Origin::Paths(_)) => (Job::built_in().collect(), None),
        };
        for swapped in [false, true] {
            let (sources, read) = (sources.clone(), self.changes.read.clone());
            let (sources, read) = if swapped { (sources.swapped(), read.swapped()) } else { (sources, read) };
            for job in &candidates {
                let job = Changes { read: read.clone(), ..self.changes.clone() }.applied_to(job);
                if let Some(inputs) = open_if_fitting(&job, &sources, self.job.is_none())? {
                    let as_named = |error: anyhow::Error| match error.downcast::<Ambiguity>() {
                        Ok(ambiguity) => if swapped { ambiguity.swapped() } else { ambiguity }.into(),
                        Err(error) => error,
                    };
                    return Ok(BoundJob { swapped, ..BoundJob::with_inputs(job, inputs).map_err(as_named)? });
                }
            }
        }
        let job = self.changes.applied_to(&fallback.unwrap_or_default());
        if job.on.is_empty() {
            return Err(NoJobFits::new(&open_inputs(&job, sources)?)?.into());
        }
        let inputs = open_inputs(&job, sources)?;
        let fits =
            |left: &Input, right: &Input| Plan::untyped(job.clone(), Pair::new(&left.columns, &right.columns)).is_ok();
        let is_reversed = !fits(&inputs.left, &inputs.right) && fits(&inputs.right, &inputs.left);
        BoundJob::with_inputs(job, inputs).map_err(|error| match is_reversed && !error.is::<Ambiguity>() {
            true => error.context("the job would fit with the two inputs the other way round"),
            false => error,
        })
    }
}

/// The inputs, if at least half of each side's lines have the job's width and types. A job that the user has not
/// named must not be contradicted by a header either.
fn open_if_fitting(job: &Job, sources: &Sources, is_guessed: bool) -> Result<Option<Pair<Input>>> {
    let tried = Pair::from_fn(|side| {
        sources[side].iter().filter(|source| source.size() != Some(0)).take(FILES_TRIED).cloned().collect()
    });
    let inputs = open_inputs(job, &tried)?;
    let fits = |input: &Input| {
        let has_its_names = input.files.iter().all(|file| fits_names(&file.dialect.names, &input.columns));
        input.fitting * 2 >= input.sampled && (has_its_names || !is_guessed)
    };
    if !fits(&inputs.left) || !fits(&inputs.right) {
        return Ok(None);
    }
    let has_all = Side::BOTH.into_iter().all(|side| tried[side].len() == sources[side].len());
    if has_all { Ok(inputs) } else { open_inputs(job, sources) }.map(Some)
}
