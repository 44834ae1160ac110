//! From what the user asked for to a plan and the inputs that it runs on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::NoJobFits;
use crate::input::{Input, Sample, Source, Sources, locate, refuse_output_among};
use crate::job::{Changes, Job, Names, Pair, Plan, Side};

/// Whether a job fits is judged on this many of a side's files.
const FILES_TRIED: usize = 8;

#[derive(Clone)]
pub enum Origin {
    Paths(Pair<PathBuf>),
    Sample(&'static Sample),
}

/// What the user asked for. Opening it again reads the files afresh.
#[derive(Clone)]
pub struct Request {
    pub origin: Origin,
    /// With none, it is the built-in job that fits, or a blank one if `changes` names a key.
    pub job: Option<Job>,
    pub changes: Changes,
}

/// A job, settled against real files.
#[derive(Clone)]
pub struct Task {
    pub plan: Plan,
    pub inputs: Pair<Input>,
    /// The files were named right side first.
    pub swapped: bool,
    /// The built-in sample that stands in for files.
    pub sample: Option<&'static str>,
}

impl Request {
    pub fn open(&self) -> Result<Task> {
        self.open_from(&self.sources()?)
    }

    pub fn sources(&self) -> Result<Sources> {
        match &self.origin {
            Origin::Sample(sample) => Ok(sample.sources()),
            Origin::Paths(paths) => {
                let of_job = |side| self.job.as_ref()?.side(side).read.encoding.as_deref();
                locate(
                    paths,
                    Pair::from_fn(|side| self.changes.read[side].encoding.as_deref().or_else(|| of_job(side))),
                )
            }
        }
    }

    /// Fails if writing `output` would replace an input, or add to one.
    pub fn refuse_output(&self, output: &Path, sources: &Sources) -> Result<()> {
        match &self.origin {
            Origin::Paths(paths) => refuse_output_among(output, paths, sources),
            Origin::Sample(_) => Ok(()),
        }
    }

    /// Fails with [`NoJobFits`] if a key has to be chosen.
    pub fn open_from(&self, sources: &Sources) -> Result<Task> {
        let sample = if let Origin::Sample(sample) = self.origin { Some(sample.name) } else { None };
        Ok(Task { sample, ..self.settle(sources)? })
    }

    fn settle(&self, sources: &Sources) -> Result<Task> {
        let (candidates, fallback) = match (&self.job, &self.origin) {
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
                if let Some(inputs) = open_if_fitting(&job, &sources)? {
                    return Ok(Task { swapped, ..Task::with_inputs(job, inputs)? });
                }
            }
        }
        let job = self.changes.applied_to(&fallback.unwrap_or_default());
        if job.on.is_empty() {
            return Err(NoJobFits::new(&open_inputs(&job, sources)?)?.into());
        }
        let inputs = open_inputs(&job, sources)?;
        Task::with_inputs(job.clone(), inputs.clone()).map_err(|error| match Task::with_inputs(job, inputs.swapped()) {
            Ok(_) => error.context("the job would fit with the two inputs the other way round"),
            Err(_) => error,
        })
    }
}

impl Task {
    /// `job` on `sources`, in the order given.
    pub fn new(job: Job, sources: &Sources) -> Result<Self> {
        let inputs = open_inputs(&job, sources)?;
        Self::with_inputs(job, inputs)
    }

    /// `job` on inputs that are open already.
    pub fn with_inputs(job: Job, mut inputs: Pair<Input>) -> Result<Self> {
        for side in Side::BOTH {
            if inputs[side].columns.is_empty() {
                let columns = Names::asked_of(&job, side, &inputs[side.other()].columns);
                inputs[side].assume_columns(columns);
            }
        }
        let plan = Plan::new(job, Pair::from_fn(|side| &inputs[side].columns[..]))?;
        Ok(Self { plan, inputs, swapped: false, sample: None })
    }

    /// A pipe, or else the larger side.
    pub fn streamed_side(&self) -> Side {
        let size = |side| self.inputs[side].size().unwrap_or(u64::MAX);
        if size(Side::Right) > size(Side::Left) { Side::Right } else { Side::Left }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.inputs.left.files.iter().chain(&self.inputs.right.files).map(|file| &file.source)
    }

    /// Lets pipes and archives be read more than once, and in any order.
    pub fn keep_sources(&self) {
        self.sources().for_each(|source| source.keep());
    }

    /// Roughly how much text both sides hold.
    pub fn size(&self) -> Option<u64> {
        Some(self.inputs.left.size()? + self.inputs.right.size()?)
    }
}

fn open_inputs(job: &Job, sources: &Sources) -> Result<Pair<Input>> {
    Pair::try_from_fn(|side| Input::open(&sources[side], job, side))
}

/// The inputs, if at least half of each side's lines have the job's width and types.
fn open_if_fitting(job: &Job, sources: &Sources) -> Result<Option<Pair<Input>>> {
    let mut inputs = Pair::<Input>::default();
    for side in Side::BOTH {
        let tried: Vec<_> =
            sources[side].iter().filter(|source| source.size() != Some(0)).take(FILES_TRIED).cloned().collect();
        inputs[side] = Input::open(&tried, job, side)?;
        if inputs[side].fitting * 2 < inputs[side].sampled {
            return Ok(None);
        }
    }
    for side in Side::BOTH {
        if inputs[side].files.len() < sources[side].len() {
            inputs[side] = Input::open(&sources[side], job, side)?;
        }
    }
    Ok(Some(inputs))
}
