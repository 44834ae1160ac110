//! Running a join, and what comes of it.

use anyhow::Result;

use super::hints::hints;
use super::work::Work;
use super::{partitioned, whole};
use crate::engine::aggregate::FinalTotals;
use crate::engine::bind::BoundJob;
use crate::engine::map::Account;
use crate::engine::near::NearMisses;
use crate::engine::rows::RowSink;
use crate::input::ScanOptions;
use crate::job::{Pair, Side};

#[derive(Default)]
pub struct Outcome {
    /// For a job with totals.
    pub totals: Option<FinalTotals>,
    pub accounts: Pair<Account>,
    pub near_misses: NearMisses,
    /// Warnings about a result that may not be what the user meant.
    pub hints: Vec<String>,
}

/// Runs `bound`. Rows go to `sink` in the probe side's order and then the build side's, within each partition if
/// there are any.
pub fn run(bound: &BoundJob, options: &ScanOptions, sink: &impl RowSink) -> Result<Outcome> {
    let work = Work::new(bound, options, sink);
    // The build side is read again if it proves too large for one table.
    bound.inputs[work.probe_side.other()].keep_pipes();
    let (mut accounts, findings) = match whole::build(&work)? {
        Some(built) => whole::probe(&work, built)?,
        None => partitioned::join(&work)?,
    };
    Side::BOTH.into_iter().for_each(|side| findings.enter(side, &mut accounts[side]));
    let places = Pair::from_fn(|side| &accounts[side].places[..]);
    let totals = work.plan.job.has_totals().then(|| work.totals.finish(work.plan, places)).transpose()?;
    Ok(Outcome { totals, hints: hints(bound, &accounts, &findings), accounts, near_misses: findings.near_misses })
}
