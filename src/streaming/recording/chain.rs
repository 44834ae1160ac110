//! Recording each job of a chain on what the one before it wrote.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::excerpt::Excerpt;
use super::job::RecordedJob;
use crate::input::{Progress, Source};
use crate::streaming::chain::Chain;
use crate::streaming::inputs::{ScriptFile, ScriptInput, scratch_folder};
use crate::streaming::rules::part_file;

pub struct Recording {
    pub chain: Chain,
    /// At least one. A job that fails is the last. Each later one has one input, whose lines are the output before.
    pub jobs: Vec<RecordedJob>,
}

impl Recording {
    pub fn new(chain: Chain, mut excerpt: Excerpt, progress: &Progress) -> Result<Self> {
        let (mut jobs, time) = (Vec::new(), chain.time_limit());
        for (index, job) in chain.jobs.iter().enumerate() {
            let recorded = jobs.push_mut(RecordedJob::record(job, excerpt, &chain.site, time, progress)?);
            let Some(next) = chain.jobs.get(index + 1).filter(|_| recorded.failed_task().is_none()) else { break };
            excerpt = parts_as_input(recorded, index, next.streaming.maps)?;
        }
        Ok(Self { chain, jobs })
    }

    /// The input's files, and the scripts.
    pub fn files(&self) -> Vec<Arc<Source>> {
        let inputs = self.first_job().excerpt.inputs.iter().flat_map(|input| &input.files).map(|file| &file.source);
        let scripts = self.jobs.iter().flat_map(|job| job.sources.iter().flatten()).map(|source| &source.file);
        inputs.chain(scripts).cloned().collect()
    }

    pub fn first_job(&self) -> &RecordedJob {
        &self.jobs[0]
    }

    pub fn last_job(&self) -> &RecordedJob {
        &self.jobs[self.jobs.len() - 1]
    }
}

/// The part files are written out, so that they are cut into splits as any other files are.
fn parts_as_input(recorded: &RecordedJob, index: usize, maps: u32) -> Result<Excerpt> {
    let scratch = scratch_folder()?;
    let (streaming, cut) = (&recorded.job.streaming, recorded.job.output_cut());
    let parts =
        if recorded.job.reducer.is_some() { recorded.job.reducers() } else { recorded.excerpt.splits.len() as u32 };
    let by_part = recorded.output.clone().into_group_map_by(|printed| recorded.part_of(*printed));
    let write = |part: u32| -> Result<ScriptFile> {
        let records = by_part.get(&part).into_iter().flatten().map(|line| cut.record(&recorded.printed[*line].text));
        let path = scratch.path().join(part_file(part));
        std::fs::write(&path, bstr::concat(records.flat_map(|record| streaming.part_line(record))))?;
        Ok(ScriptFile::named(&part_file(part), path))
    };
    let input =
        ScriptInput { title: format!("job {}'s output", index + 1), files: (0..parts).map(write).try_collect()? };
    Excerpt::read_within(&[input], maps, usize::MAX, usize::MAX)?.context("a job's output is too large to record")
}
