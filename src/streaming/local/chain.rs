//! Running each job of a chain on the part files of the one before.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::job::LocalJob;
use super::parts::OutputFolder;
use crate::streaming::chain::Chain;
use crate::streaming::script::Script;

impl Chain {
    /// Returns the last job's part files, in order, which hold its lines as they were printed. They are in `scratch`.
    pub fn run(&self, mut inputs: Vec<PathBuf>, scratch: &Path, tell: &(dyn Fn(&[u8]) + Sync)) -> Result<Vec<PathBuf>> {
        for (index, job) in self.jobs.iter().enumerate() {
            let (folder, mut streaming) = (scratch.join(format!("job-{}", index + 1)), job.streaming.clone());
            streaming.reducers = Some(job.reducers());
            streaming.keeps_printed_lines = index + 1 == self.jobs.len();
            let [_, combiner, reducer] = job.scripts(&self.site);
            let (mapper, output) = (Script::new(&job.mapper, &self.site), OutputFolder::new(&folder)?);
            let ran =
                LocalJob { inputs, mapper, combiner, reducer, streaming, timeout: self.timeout, tell }.run(&output);
            if self.jobs.len() > 1 { ran.with_context(|| format!("job {}", index + 1)) } else { ran }?;
            output.publish()?;
            let files: Vec<PathBuf> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
            inputs = files.into_iter().filter(|path| !path.ends_with("_SUCCESS")).sorted().collect();
        }
        Ok(inputs)
    }
}
