//! Building the index: one pass over each side, on all cores.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use anyhow::Result;
use itertools::Itertools;

use super::labels::Labels;
use super::lines::{Block, Fate, Index, SideIndex};
use super::reread::digest;
use super::warnings::with_warnings;
use crate::engine::{Account, Aggregator, BoundJob, KeyTable, Keys, Mapped, Match, Repeats, map_side};
use crate::input::{Note, ScanOptions, Severity, Turn, lock};
use crate::job::{Pair, Plan, Side};
use crate::resources::MemoryWatch;

/// Showing a line means reading its whole block, so blocks are kept small.
const BLOCK_BYTES: u64 = 64 << 10;
const UNKNOWN: u32 = u32::MAX;
/// Past this many keys, workers share one aggregator, so that memory does not grow as keys times cores.
const KEYS_AGGREGATED_APART: usize = 1 << 18;
/// What a key takes beside its table and partials, while its lines are compared.
const BYTES_PER_KEY: usize = 48;
pub const MEMORY_ADVICE: &str = "`joinscope run` works within any memory, and --where keeps fewer keys";

struct IndexBuilder<'a> {
    plan: &'a Plan,
    keys: RwLock<KeyTable>,
    labels: Mutex<Labels>,
    watch: MemoryWatch,
}

#[derive(Default)]
struct IndexWorker {
    rows: Vec<Match>,
    known: Vec<Match>,
    new_keys: Keys,
    new_ids: Vec<u32>,
    aggregator: Aggregator,
    blocks: Vec<Block>,
}

impl Index {
    pub fn build(bound: Arc<BoundJob>, options: &ScanOptions) -> Result<Self> {
        bound.keep_sources();
        let options = ScanOptions { chunk_bytes: options.chunk_bytes.min(BLOCK_BYTES), ..options.clone() };
        let watch = MemoryWatch::new(options.memory, "an index of these files", MEMORY_ADVICE);
        let builder = IndexBuilder { plan: &bound.plan, keys: RwLock::default(), labels: Mutex::default(), watch };
        let (mut sides, mut accounts) = (Pair::<SideIndex>::default(), Pair::<Account>::default());
        let larger = bound.probe_side();
        for side in [larger.other(), larger] {
            (sides[side], accounts[side]) = builder.load_side(&bound, side, &options)?;
        }
        let keys = builder.keys.into_inner().unwrap_or_else(PoisonError::into_inner);
        let labels = std::mem::take(&mut *lock(&builder.labels));
        let mut index = Self {
            is_partial: options.byte_limit < u64::MAX,
            bound: Arc::clone(&bound),
            accounts,
            keys,
            sides,
            labels,
            key_parts: vec![OnceLock::new(); bound.plan.sides.left.key.len()],
        };
        index.account_for_matches();
        Ok(index)
    }

    fn account_for_matches(&mut self) {
        let is_matched: Vec<bool> = (0..self.key_count()).map(|id| self.is_matched(id)).collect();
        for side in Side::BOTH {
            for (block, matched) in self.sides[side].blocks.iter().zip(self.weigh_blocks(side, &is_matched)) {
                self.accounts[side].ledgers[block.chunk.file].mark_matched(matched);
            }
        }
    }
}

impl IndexBuilder<'_> {
    fn load_side(&self, bound: &BoundJob, side: Side, options: &ScanOptions) -> Result<(SideIndex, Account)> {
        let (plan, input) = (&self.plan.sides[side], &bound.inputs[side]);
        let shared = Mutex::default();
        let visit =
            |worker: &mut IndexWorker, mapped: &Mapped, turn: &Turn| self.visit(side, worker, &shared, mapped, turn);
        let (workers, account) = map_side(plan, input, Repeats::Dropped, options, IndexWorker::default, visit)?;

        let (mut aggregator, mut blocks): (Aggregator, _) = (std::mem::take(&mut *lock(&shared)), Vec::new());
        for worker in workers {
            aggregator.merge(plan, worker.aggregator);
            blocks.extend(worker.blocks);
        }
        self.watch.count(aggregator.memory() as u64);
        account.require_one_reading()?;
        blocks.sort_by_key(|block| (block.chunk.file, block.first_line));
        let mut lines = 0;
        for block in &mut blocks {
            block.first = lines;
            lines += block.fates.len() as u64;
        }
        Ok((SideIndex { blocks, partials: aggregator.finish(plan) }, account))
    }

    fn visit(
        &self,
        side: Side,
        worker: &mut IndexWorker,
        shared: &Mutex<Aggregator>,
        mapped: &Mapped,
        turn: &Turn,
    ) -> Result<()> {
        let (plan, batch) = (&self.plan.sides[side], mapped.batch());
        let notes = with_warnings(plan, &mapped.batch_with_repeats(), |_| true);
        if self.plan.drill.label.is_some_and(|(labelled, _)| labelled == side) {
            turn.wait()?;
            lock(&self.labels).add(self.plan, &batch, mapped.keys());
        }
        let key_count = self.number_keys(mapped.keys(), worker);
        let mut shared = (key_count > KEYS_AGGREGATED_APART).then(|| lock(shared));
        let aggregator = shared.as_deref_mut().unwrap_or(&mut worker.aggregator);
        aggregator.add_rows(plan, mapped, &worker.rows, key_count);
        let growing = aggregator.memory() + self.keys.read().unwrap_or_else(PoisonError::into_inner).memory();
        drop(shared);
        let settled = self.watch.count(u64::from(batch.lines) * size_of::<u32>() as u64 + size_of::<Block>() as u64);
        self.watch.admit(settled + (2 * growing + key_count * BYTES_PER_KEY) as u64)?;
        worker.blocks.extend((batch.lines > 0).then(|| block(mapped, &notes, &worker.rows)));
        Ok(())
    }

    /// Gives every row its key's number, and returns how many keys there are.
    fn number_keys(
        &self,
        of_rows: &Keys,
        IndexWorker { rows, known, new_keys, new_ids, .. }: &mut IndexWorker,
    ) -> usize {
        let keys = self.keys.read().unwrap_or_else(PoisonError::into_inner);
        keys.find_all(of_rows, rows);
        if rows.len() == of_rows.len() {
            return keys.len();
        }
        drop(keys);
        std::mem::swap(rows, known);
        rows.clear();
        rows.extend((0..of_rows.len() as u32).map(|row| Match { row, id: UNKNOWN }));
        known.iter().for_each(|found| rows[found.row as usize] = *found);
        new_keys.clear();
        rows.iter().filter(|row| row.id == UNKNOWN).for_each(|new| new_keys.push_from(of_rows, new.row as usize));

        let mut keys = self.keys.write().unwrap_or_else(PoisonError::into_inner);
        keys.intern_all(new_keys, new_ids);
        let key_count = keys.len();
        drop(keys);
        rows.iter_mut().filter(|row| row.id == UNKNOWN).zip(new_ids).for_each(|(new, id)| new.id = *id);
        key_count
    }
}

fn block(mapped: &Mapped, notes: &[Note], rows: &[Match]) -> Block {
    let batch = &mapped.batch();
    let mut fates = vec![Fate::Skipped.code(); batch.lines as usize].into_boxed_slice();
    for (row, found) in batch.rows.iter().zip(rows) {
        fates[row.line as usize] = found.id;
    }
    let errors = notes.iter().filter(|note| note.kind.severity() == Severity::Error);
    let keyless = (errors.map(|note| (note.line, Fate::LeftOut)))
        .chain(mapped.filtered.iter().map(|line| (*line, Fate::Filtered)))
        .chain(mapped.repeated.iter().map(|line| (*line, Fate::Repeated)));
    for (line, fate) in keyless {
        fates[line as usize] = fate.code();
    }
    let kinds = notes.iter().map(|note| note.kind).sorted().dedup_with_count();
    let problems = kinds.map(|(count, kind)| (kind, count as u32)).collect();
    Block {
        chunk: batch.chunk,
        extent: batch.extent(),
        first_line: batch.first_line,
        first: 0,
        has_verbatim_keys: mapped.has_verbatim_keys && batch.rows.len() == fates.len(),
        fates,
        digest: digest(batch.raw()),
        problems,
    }
}
