//! The join by partitions. Both sides are dealt out by key, and each partition is joined on one core, in its cache.
//!
//! Records wait, on disk if need be, and only one table for each core exists at a time. But if the probe side proves
//! to take more room than all the tables would, they are kept, and each is probed whenever enough has gathered.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use itertools::Itertools;

use super::backlog::{Block, BlockStore};
use super::build::Builder;
use super::emit::RowOutput;
use super::findings::Findings;
use super::probe::{HashJoin, Prober};
use super::scatter::{Gathered, PARTITIONS, Scatter, lists_of};
use super::work::Work;
use crate::engine::map::{Account, Mapped, Records, Repeats, SeenLines, Values, map_side};
use crate::engine::rows::RowSink;
use crate::input::{Turn, lock, on_threads};
use crate::job::{Pair, Side};
use crate::text::byte_size;

/// More records than this may be a few keys, many times over.
const MOST_KEYS_EXPECTED: usize = 1 << 15;
const RECORDS_AT_ONCE: usize = 2048;
/// A partition whose table stays in memory is probed once this much has gathered, which repays fetching the table.
const PROBE_BYTES: u64 = 192 << 10;
/// What a table and its totals take for a record: this much, and a multiple of the record's bytes.
const TABLE_BYTES_PER_RECORD: u64 = 160;
const TABLE_BYTES_PER_BYTE: u64 = 3;
/// A partition's table may take this much however short memory is.
const LEAST_TABLE_BYTES: u64 = 8 << 20;

struct Partitions<'a, S> {
    work: &'a Work<'a, S>,
    lists: Pair<Vec<Values>>,
    store: BlockStore,
    all: Vec<Partition<'a, S>>,
}

struct Partition<'a, S> {
    backlogs: Pair<Mutex<Backlog>>,
    joining: Mutex<Option<Joining<'a, S>>>,
}

#[derive(Default)]
struct Backlog {
    blocks: Vec<Block>,
    bytes: u64,
    records: u64,
}

/// A partition whose table has been built.
struct Joining<'a, S> {
    join: HashJoin<'a, S>,
    prober: Prober,
    repeated: Pair<HashMap<usize, u64>>,
}

/// One partition's rows, which wait for those of earlier partitions.
struct WaitingRows<'a> {
    store: &'a BlockStore,
    blocks: Vec<Block>,
    buffer: Vec<u8>,
}

pub fn join<S: RowSink>(work: &Work<S>) -> Result<(Pair<Account>, Findings)> {
    let new = || Partition { backlogs: Pair::default(), joining: Mutex::new(None) };
    let partitions = Partitions {
        work,
        lists: Pair::from_fn(|side| lists_of(work.plan, side)),
        store: BlockStore::new(work.memory / 4),
        all: std::iter::repeat_with(new).take(PARTITIONS).collect(),
    };
    let build_account = partitions.scatter(work.probe_side.other(), u64::MAX)?;
    let probe_account = partitions.scatter(work.probe_side, partitions.most_waiting())?;

    let mut findings = Findings::default();
    let at_once = if work.plan.job.has_totals() { PARTITIONS } else { 2 * work.options.threads };
    for round in partitions.all.chunks(at_once) {
        for (own, rows) in on_threads(work.options.threads, round, |partition| partitions.finish(partition))? {
            findings.merge(own);
            rows.into_iter().try_for_each(|block| work.sink.write(&partitions.store.take(block)?))?;
        }
    }
    Ok((Pair::facing(work.probe_side, probe_account, build_account), findings))
}

impl<'a, S: RowSink> Partitions<'a, S> {
    /// Partitions are probed as they fill, once more than `most_waiting` bytes have come.
    fn scatter(&self, side: Side, most_waiting: u64) -> Result<Account> {
        let scattered = AtomicU64::new(0);
        let (plan, input) = (&self.work.plan.sides[side], &self.work.bound.inputs[side]);
        let hand_over = |partition: usize, bytes: &mut Vec<u8>, records: usize| {
            let (partition, size, block) = (&self.all[partition], bytes.len() as u64, self.store.put(bytes)?);
            let mut backlog = lock(&partition.backlogs[side]);
            backlog.blocks.push(block);
            (backlog.bytes, backlog.records) = (backlog.bytes + size, backlog.records + records as u64);
            let is_due = scattered.fetch_add(size, Relaxed) > most_waiting && backlog.bytes >= PROBE_BYTES;
            drop(backlog);
            if is_due { self.probe(partition, &mut lock(&partition.joining), &mut self.no_rows()) } else { Ok(()) }
        };
        // Rows keep their order within a partition, and of equal lines the first is kept.
        let in_order = (plan.distinct || !self.work.plan.job.has_totals()).then(Mutex::<Scatter>::default);
        let visit = |own: &mut Scatter, mapped: &Mapped, turn: &Turn| {
            let values = |which: &Values| mapped.values(plan, *which, 0..mapped.keys().len());
            let lists = self.lists[side].iter().map(values).collect_vec();
            match &in_order {
                Some(shared) => turn.wait().and_then(|()| lock(shared).add(mapped, &lists, hand_over)),
                None => own.add(mapped, &lists, hand_over),
            }
        };
        let (scatters, account) = map_side(plan, input, Repeats::Kept, &self.work.options, Scatter::default, visit)?;
        account.require_one_reading()?;
        let shared = in_order.map(|shared| std::mem::take(&mut *lock(&shared)));
        scatters.into_iter().chain(shared).try_for_each(|scatter| scatter.finish(hand_over))?;
        Ok(account)
    }

    /// How much of the probe side may wait before it is better to keep all of the tables in memory.
    fn most_waiting(&self) -> u64 {
        let Work { plan, probe_side, memory, .. } = *self.work;
        let backlogs = self.all.iter().map(|partition| lock(&partition.backlogs[probe_side.other()]));
        let tables: u64 =
            backlogs.map(|it| it.records * TABLE_BYTES_PER_RECORD + it.bytes * TABLE_BYTES_PER_BYTE).sum();
        let can_keep_tables = plan.job.has_totals() && !plan.sides[probe_side].distinct && tables <= memory / 2;
        if can_keep_tables { tables / 2 } else { u64::MAX }
    }

    fn no_rows(&self) -> WaitingRows<'_> {
        WaitingRows { store: &self.store, blocks: Vec::new(), buffer: Vec::new() }
    }

    /// Probes with the records that have gathered, after building the table if there is none yet.
    fn probe(
        &self,
        partition: &Partition<'a, S>,
        joining: &mut Option<Joining<'a, S>>,
        rows: &mut WaitingRows,
    ) -> Result<()> {
        let side = self.work.probe_side;
        let Joining { join, prober, repeated } = match joining {
            Some(joining) => joining,
            None => joining.insert(self.build(partition)?),
        };
        self.drain(partition, side, &mut repeated[side], |records, _| join.probe(prober, records, rows))
    }

    fn build(&self, partition: &Partition<'a, S>) -> Result<Joining<'a, S>> {
        let (side, mut repeated) = (self.work.probe_side.other(), Pair::<HashMap<usize, u64>>::default());
        let records = lock(&partition.backlogs[side]).records as usize;
        let mut builder = Builder::new(self.work.plan, side).with_room_for(records.min(MOST_KEYS_EXPECTED));
        self.drain(partition, side, &mut repeated[side], |records, growth| {
            builder.add(records, growth)?;
            self.admit(builder.memory(), side)
        })?;
        Ok(Joining { join: HashJoin::new(self.work, builder.finish(), false), prober: Prober::default(), repeated })
    }

    fn admit(&self, table_bytes: usize, side: Side) -> Result<()> {
        let Work { memory, bound, options, .. } = self.work;
        ensure!(
            table_bytes as u64 <= LEAST_TABLE_BYTES.max(memory / 4 / options.threads as u64),
            "{} is too large for the {} of memory that is free, even in {PARTITIONS} parts, or one of its keys has too \
             many lines; use fewer --threads, or `joinscope hadoop`",
            bound.inputs[side].title(),
            byte_size(*memory)
        );
        Ok(())
    }

    /// Visits a side's waiting records a batch at a time, each with how many times as many there are in all.
    fn drain(
        &self,
        partition: &Partition<'a, S>,
        side: Side,
        repeated: &mut HashMap<usize, u64>,
        mut visit: impl FnMut(&Gathered, f64) -> Result<()>,
    ) -> Result<()> {
        self.work.options.progress.check()?;
        let backlog = std::mem::take(&mut *lock(&partition.backlogs[side]));
        let (mut gathered, mut seen, mut visited) =
            (Gathered::new(&self.work.plan.sides[side], &self.lists[side]), SeenLines::default(), 0);
        let mut visit_all = |gathered: &mut Gathered| {
            visited += gathered.keys().len();
            if let Some(is_new) = gathered.list(Values::All).map(|lines| seen.add(lines)) {
                self.admit(seen.memory(), side)?;
                gathered.retain(&is_new.iter().positions(|is_new| *is_new).collect_vec());
                *repeated.entry(gathered.file()).or_default() += (is_new.len() - gathered.keys().len()) as u64;
            }
            visit(gathered, backlog.records as f64 / visited as f64).map(|()| gathered.clear())
        };
        for block in backlog.blocks {
            let bytes = self.store.take(block)?;
            let mut rest = gathered.read(&bytes);
            while !rest.is_empty() || gathered.keys().len() >= RECORDS_AT_ONCE {
                visit_all(&mut gathered)?;
                rest = gathered.read(rest);
            }
        }
        if gathered.keys().is_empty() { Ok(()) } else { visit_all(&mut gathered) }
    }

    fn finish(&self, partition: &Partition<'a, S>) -> Result<(Findings, Vec<Block>)> {
        let (mut joining, mut rows) = (lock(&partition.joining).take(), self.no_rows());
        self.probe(partition, &mut joining, &mut rows)?;
        let Joining { join, prober, repeated } = joining.expect("it has been probed");
        let findings = join.finish([prober], &mut rows)?;
        rows.flush()?;
        Ok((Findings { repeated, ..findings }, rows.blocks))
    }
}

impl RowOutput for WaitingRows<'_> {
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    fn flush(&mut self) -> Result<()> {
        if !self.buffer.is_empty() {
            self.blocks.push(self.store.put(&mut self.buffer)?);
        }
        Ok(())
    }
}
