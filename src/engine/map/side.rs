//! Mapping a whole side. Only `joinscope map`, on lines of both sides mixed together, has a loop of its own.

use std::sync::Mutex;

use anyhow::Result;

use super::account::Account;
use super::mapper::{Mapped, Mapper};
use super::records::{Records, Values};
use super::repeats::SeenLines;
use crate::engine::keys::Sieve;
use crate::input::{Input, ScanOptions, Turn, lock, scan};
use crate::job::SidePlan;
use crate::resources::MemoryWatch;

/// What becomes of a line that equals an earlier one, on a side where such lines count once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    Dropped,
    /// For a caller that sees only part of the side, or passes the lines on to a reducer.
    Kept,
}

/// Reads and maps every batch on all cores, and hands each to `visit` with its thread's worker.
///
/// Returns the workers, and the side's account, in which all lines that reached the join still count as unmatched.
pub fn map_side<W: Send>(
    side: &SidePlan,
    input: &Input,
    repeats: Repeats,
    options: &ScanOptions,
    new_worker: impl Fn() -> W + Sync,
    visit: impl Fn(&mut W, &Mapped, &Turn) -> Result<()> + Sync,
) -> Result<(Vec<W>, Account)> {
    map_side_through(None, (side, input), repeats, options, new_worker, visit)
}

/// Like [`map_side`], but `visit` never sees the lines that a sieve drops. It sees all of the first batch's.
pub fn map_side_through<W: Send>(
    sieve: Option<&Sieve>,
    (side, input): (&SidePlan, &Input),
    repeats: Repeats,
    options: &ScanOptions,
    new_worker: impl Fn() -> W + Sync,
    visit: impl Fn(&mut W, &Mapped, &Turn) -> Result<()> + Sync,
) -> Result<(Vec<W>, Account)> {
    let has_virtual_columns = options.has_virtual_columns || side.uses_virtual_columns();
    let options = ScanOptions { has_virtual_columns, periods: side.periods.clone(), ..options.clone() };
    let seen = (side.distinct && repeats == Repeats::Dropped).then(Mutex::<SeenLines>::default);
    let watch = MemoryWatch::new(None, "the different lines of a distinct side", "give `run` that side as a file");
    let new_thread = || (new_worker(), Mapper::default(), Account::new(input));
    let threads = scan(input, &options, new_thread, |(worker, mapper, account), batch, turn| {
        let mut mapped = mapper.map_through(sieve.filter(|_| turn.number() > 0), side, batch);
        if let Some(seen) = &seen {
            let lines = mapped.values(side, Values::All, 0..mapped.keys().len());
            // Of equal lines, the first is the one kept.
            turn.wait()?;
            let mut seen = lock(seen);
            let is_new = seen.add(&lines);
            seen.forecast(turn.growth());
            watch.admit(3 * seen.memory() as u64)?;
            drop(seen);
            mapped = mapped.without_repeats(&is_new);
        }
        account.enter(side, &mapped);
        visit(worker, &mapped, turn)
    })?;
    let (mut workers, mut account) = (Vec::new(), Account::new(input));
    for (worker, _, own) in threads {
        workers.push(worker);
        account.merge(own);
    }
    Ok((workers, account))
}
