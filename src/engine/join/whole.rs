//! The join with one table: the probe side streams past it on all cores, and rows keep that side's order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use super::build::{BuildSide, Builder};
use super::emit::RowOutput;
use super::findings::Findings;
use super::probe::{HashJoin, Prober};
use super::work::Work;
use crate::engine::keys::Sieve;
use crate::engine::map::{Account, Mapped, Repeats, map_side, map_side_through};
use crate::engine::rows::RowSink;
use crate::input::{Turn, lock};
use crate::job::{Matching, Pair};

/// Totals over more keys than this are quicker by partitions, whose tables fit a cache and are built on all cores.
const MANY_KEYS: usize = 1 << 19;
/// A forecast from fewer keys than this is not trusted.
const KEYS_FOR_A_FORECAST: usize = 1 << 15;
/// While it grows and is probed, a table takes this many times its size.
const TABLE_OVERHEAD: u64 = 4;
/// A side whose repeats are dropped takes up to this many times its size to remember its lines, if they are short.
const DISTINCT_OVERHEAD: u64 = 16;
/// A worker queues its rows for another to write rather than wait its turn, unless this many batches are queued.
const MAX_QUEUED: usize = 8;

#[derive(Debug)]
struct TooLarge;

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("too large for one table")
    }
}

/// `None` if the join should go by partitions.
pub fn build<S: Sync>(work: &Work<S>) -> Result<Option<(BuildSide, Account)>> {
    let (Work { bound, plan, memory, .. }, side) = (work, work.probe_side.other());
    let seen_lines = Pair::from_fn(|side| bound.inputs[side].size().filter(|_| plan.sides[side].distinct).unwrap_or(0));
    let Some(room) = memory.checked_sub((seen_lines.left + seen_lines.right) * DISTINCT_OVERHEAD) else {
        return Ok(None);
    };
    let builder = Mutex::new(Builder::new(plan, side));
    let visit = |(): &mut (), mapped: &Mapped, turn: &Turn| {
        turn.wait()?;
        let builder = &mut *lock(&builder);
        builder.add(mapped, turn.growth())?;
        let keys = builder.keys();
        let are_many = keys.len() >= KEYS_FOR_A_FORECAST && keys.expected() >= MANY_KEYS && plan.job.has_totals();
        anyhow::ensure!(!are_many && builder.memory() as u64 * TABLE_OVERHEAD <= room, TooLarge);
        Ok(())
    };
    match map_side(&plan.sides[side], &bound.inputs[side], Repeats::Dropped, &work.options, || (), visit) {
        Ok((_, account)) => {
            account.require_one_reading()?;
            Ok(Some((std::mem::replace(&mut *lock(&builder), Builder::new(plan, side)).finish(), account)))
        }
        Err(error) if error.is::<TooLarge>() => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn probe<S: RowSink>(work: &Work<S>, built: (BuildSide, Account)) -> Result<(Pair<Account>, Findings)> {
    let (side, queue) = (work.probe_side, Mutex::<Queue>::default());
    let (plan, input) = (&work.plan.sides[side], &work.bound.inputs[side]);
    let is_worth_sieving = !work.plan.how.keeps(side, false) && work.plan.job.matching != Some(Matching::Loose);
    let sieve = is_worth_sieving.then(|| Sieve::new(plan, built.0.keys.keys())).flatten();
    let join = HashJoin::new(work, built.0, true);
    let visit = |prober: &mut Prober, mapped: &Mapped, turn: &Turn| {
        let mut out =
            InTurn { sink: work.sink, turn: Some(turn), buffer: lock(&queue).spare.pop().unwrap_or_default() };
        join.probe(prober, mapped, &mut out)?;
        if work.plan.job.has_totals() { Ok(()) } else { out.enqueue(&queue, turn) }
    };
    let (probers, account) =
        map_side_through(sieve.as_ref(), (plan, input), Repeats::Dropped, &work.options, Prober::default, visit)?;
    account.require_one_reading()?;
    let mut out = InTurn { sink: work.sink, turn: None, buffer: Vec::new() };
    let findings = join.finish(probers, &mut out)?;
    out.flush()?;
    Ok((Pair::facing(side, account, built.1), findings))
}

#[derive(Default)]
struct Queue {
    /// The number of the batch to write next. The rows of later batches wait in `queued`.
    next: u64,
    queued: BTreeMap<u64, Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

/// One batch's rows, which are written after those of every earlier batch.
struct InTurn<'a, S> {
    sink: &'a S,
    turn: Option<&'a Turn<'a>>,
    buffer: Vec<u8>,
}

impl<S: RowSink> RowOutput for InTurn<'_, S> {
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    fn flush(&mut self) -> Result<()> {
        self.turn.map_or(Ok(()), Turn::wait)?;
        write(self.sink, &mut self.buffer)
    }
}

impl<S: RowSink> InTurn<'_, S> {
    fn enqueue(self, queue: &Mutex<Queue>, turn: &Turn) -> Result<()> {
        if lock(queue).queued.len() >= MAX_QUEUED {
            turn.wait()?;
        }
        let queue = &mut *lock(queue);
        queue.queued.insert(turn.number(), self.buffer);
        while let Some(mut encoded) = queue.queued.remove(&queue.next) {
            write(self.sink, &mut encoded)?;
            queue.spare.push(encoded);
            queue.next += 1;
        }
        Ok(())
    }
}

fn write(sink: &impl RowSink, encoded: &mut Vec<u8>) -> Result<()> {
    if !encoded.is_empty() {
        sink.write(encoded)?;
    }
    encoded.clear();
    Ok(())
}
