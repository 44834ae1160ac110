//! A job, bound to the files that it runs on.

use std::sync::Arc;

use anyhow::Result;

use super::settle::{find_late_keys, refuse_compared_columns, require_one_reading, settle_styles};
use crate::input::{Input, Source, Sources};
use crate::job::{Job, Names, Pair, Plan, Side};

/// A smaller file costs little to hold, and a pipe then streams past it without waiting for its end.
const LARGE_BYTES: u64 = 8 << 20;

#[derive(Clone)]
pub struct BoundJob {
    pub plan: Plan,
    pub inputs: Pair<Input>,
    /// The files were named right side first.
    pub swapped: bool,
    /// The built-in sample that stands in for files.
    pub sample: Option<&'static str>,
}

impl BoundJob {
    /// `job` on `sources`, in the order given.
    pub fn new(job: Job, sources: &Sources) -> Result<Self> {
        let inputs = open_inputs(&job, sources)?;
        Self::with_inputs(job, inputs)
    }

    /// `job` on inputs that are open already.
    pub fn with_inputs(job: Job, mut inputs: Pair<Input>) -> Result<Self> {
        for side in Side::BOTH {
            inputs[side].ambiguity.clone().map_or(Ok(()), Err)?;
            if inputs[side].columns.is_empty() {
                let columns = Names::asked_of(&job, side, &inputs[side.other()].columns);
                inputs[side].assume_columns(columns);
            }
        }
        find_late_keys(&job, &mut inputs)?;
        let plan = Plan::untyped(job, Pair::from_fn(|side| &inputs[side].columns[..]))?;
        refuse_compared_columns(&plan, &inputs)?;
        Self { plan, inputs, swapped: false, sample: None }.settled()
    }

    /// Settles the styles of the columns that the plan uses, and types the plan by them.
    pub fn settled(mut self) -> Result<Self> {
        Side::BOTH.into_iter().try_for_each(|side| settle_styles(&mut self.plan, side, &mut self.inputs[side]))?;
        Side::BOTH.into_iter().try_for_each(|side| require_one_reading(&self.plan, side, &self.inputs[side]))?;
        Ok(Self { plan: self.plan.typed()?, ..self })
    }

    /// The side of unknown size, such as a pipe, or else the larger side.
    pub fn probe_side(&self) -> Side {
        let size = |side| self.inputs[side].size().unwrap_or(u64::MAX);
        if size(Side::Right) > size(Side::Left) { Side::Right } else { Side::Left }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.inputs.left.files.iter().chain(&self.inputs.right.files).map(|file| &file.source)
    }

    /// Lets pipes and archives be read more than once, and in any order.
    pub fn keep_sources(&self) {
        let spool = Arc::default();
        self.sources().for_each(|source| source.keep_in(&spool));
    }

    /// Finds out whether a pipe is smaller than a large file on the other side, which then need not be held.
    pub fn measure_pipes(&self) -> Result<()> {
        for side in Side::BOTH {
            if let Some(other) = self.inputs[side.other()].size().filter(|size| *size > LARGE_BYTES) {
                let mut pipes = self.inputs[side].files.iter().filter(|file| file.source.is_pipe());
                pipes.try_for_each(|file| file.source.measure(other))?;
            }
        }
        Ok(())
    }

    /// Roughly how much text both sides hold.
    pub fn size(&self) -> Option<u64> {
        Some(self.inputs.left.size()? + self.inputs.right.size()?)
    }
}

pub fn open_inputs(job: &Job, sources: &Sources) -> Result<Pair<Input>> {
    Input::open_both(Pair::new(&sources.left, &sources.right), job)
}
