//! What the start of a side shows, read on this machine.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use memchr::memchr2;

use crate::engine;
use crate::engine::{Account, BoundJob, Ledger, NoRows, Repeats, map_side};
use crate::input::{Batch, Input, ScanOptions, Turn, scan};
use crate::job::{Job, MeasureSpec, Pair, Plan, SidePlan};

/// The most that is read of a side, which takes well under a second.
const BYTES_READ: u64 = 64 << 20;

fn options() -> ScanOptions {
    ScanOptions { byte_limit: BYTES_READ, ..ScanOptions::default() }
}

/// Looks only at the input's start. If a later one crosses a split, the mappers notice, and the job runs again.
pub fn has_quoted_line_breaks(input: &Input) -> Result<bool> {
    let found = AtomicBool::new(false);
    let visit = |_: &mut (), batch: Batch, _: &Turn| {
        let next_lines = batch.rows.iter().skip(1).map(|row| row.line).chain([batch.lines]);
        let mut before_gaps = batch.rows.iter().zip(next_lines).filter(|(row, next)| row.line + 1 < *next);
        found.fetch_or(before_gaps.any(|(row, _)| memchr2(b'\n', b'\r', batch.raw_record(*row)).is_some()), Relaxed);
        Ok(())
    };
    scan(input, &options(), || (), visit)?;
    Ok(found.into_inner())
}

/// No reducer meets two spellings of a key, so near misses are looked for here. Fails if they outnumber the matches.
pub fn near_misses(bound: &BoundJob) -> Result<Option<String>> {
    let job = Job { measures: vec![MeasureSpec::Count], ..bound.plan.job.without_result() };
    let counting =
        BoundJob { plan: Plan::new(job, Pair::from_fn(|side| &bound.plan.sides[side].columns[..]))?, ..bound.clone() };
    let outcome = engine::run(&counting, &options(), &NoRows)?;
    outcome.near_misses.require_fewer(bound, &outcome.accounts)?;
    Ok(outcome.near_misses.described(bound))
}

/// The account of a side that Hadoop counted, with examples of the lines left out if any are near its start.
pub fn account(side: &SidePlan, input: &Input, ledger: Ledger) -> Result<Account> {
    let mut account = Account::new(input);
    if ledger.left_out > 0 {
        (_, account) = map_side(side, input, Repeats::Kept, &options(), || (), |(), _, _| Ok(()))?;
    }
    // The examples are of other lines if a file has changed, or its first lines end inside a record.
    if account.total().left_out > ledger.left_out {
        account = Account::default();
    }
    account.ledgers = vec![ledger];
    Ok(account)
}
