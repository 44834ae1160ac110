//! Building the index: one pass over each side, on all cores.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use anyhow::Result;
use itertools::Itertools;

use super::index::{Block, SideIndex};
use super::labels::Labels;
use super::reread::digest;
use super::{Fate, Index, inspect};
use crate::input::{Batch, ScanOptions, Severity, Turn, lock, scan};
use crate::job::{Pair, Plan, Side};
use crate::join::{Account, KeyTable, Keys, Mapper, Match, Tally, Task, most_places};

/// Showing a line means reading its whole block, so blocks are kept small.
const BLOCK_BYTES: u64 = 64 << 10;
const UNKNOWN: u32 = u32::MAX;

struct Loading<'a> {
    plan: &'a Plan,
    keys: RwLock<KeyTable>,
    labels: Mutex<Labels>,
    seen_lines: Pair<Mutex<KeyTable>>,
}

#[derive(Default)]
struct Worker {
    mapper: Mapper,
    rows: Vec<Match>,
    known: Vec<Match>,
    new_keys: Keys,
    new_ids: Vec<u32>,
    tally: Tally,
    account: Account,
    blocks: Vec<Block>,
}

impl Index {
    pub fn build(task: Arc<Task>, options: &ScanOptions) -> Result<Self> {
        task.keep_sources();
        let options = ScanOptions { chunk_bytes: options.chunk_bytes.min(BLOCK_BYTES), ..options.clone() };
        let loading = Loading {
            plan: &task.plan,
            keys: RwLock::default(),
            labels: Mutex::default(),
            seen_lines: Pair::default(),
        };
        let (mut sides, mut accounts) = (Pair::<SideIndex>::default(), Pair::<Account>::default());
        let larger = task.streamed_side();
        for side in [larger.other(), larger] {
            (sides[side], accounts[side]) = loading.load_side(&task, side, &options)?;
        }
        let keys = loading.keys.into_inner().unwrap_or_else(PoisonError::into_inner);
        let labels = std::mem::take(&mut *lock(&loading.labels));
        let mut index =
            Self { is_partial: options.byte_limit < u64::MAX, task: Arc::clone(&task), accounts, keys, sides, labels };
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

impl Loading<'_> {
    fn load_side(&self, task: &Task, side: Side, options: &ScanOptions) -> Result<(SideIndex, Account)> {
        let (plan, input) = (&self.plan.sides[side], &task.inputs[side]);
        let new_worker = || Worker { account: Account::new(input), ..Worker::default() };
        let workers = scan(input, options, new_worker, |worker, batch, turn| self.visit(side, worker, batch, turn))?;

        let places = most_places(workers.iter().map(|worker| &worker.mapper));
        let (mut tally, mut account, mut blocks) = (None::<Tally>, Account::new(input), Vec::new());
        for worker in workers {
            match &mut tally {
                Some(tally) => tally.merge(plan, worker.tally),
                None => tally = Some(worker.tally),
            }
            account.merge(worker.account);
            blocks.extend(worker.blocks);
        }
        account.require_one_reading()?;
        blocks.sort_by_key(|block| (block.chunk.file, block.first_line));
        let mut lines = 0;
        for block in &mut blocks {
            block.first = lines;
            lines += block.fates.len() as u64;
        }
        Ok((SideIndex { blocks, cells: tally.unwrap_or_default().finish(plan), places }, account))
    }

    fn visit(&self, side: Side, worker: &mut Worker, batch: &mut Batch, turn: &Turn) -> Result<()> {
        let plan = &self.plan.sides[side];
        worker.mapper.map(plan, batch);
        inspect::inspect(plan, batch, |_| true);
        if plan.distinct {
            turn.wait()?;
            worker.mapper.drop_repeats(plan, batch, &mut lock(&self.seen_lines[side]));
        }
        if self.plan.drill.label.is_some_and(|(labelled, _)| labelled == side) {
            turn.wait()?;
            lock(&self.labels).add(self.plan, batch, &worker.mapper.keys);
        }
        let key_count = self.number_keys(worker);
        worker.tally.add_rows(plan, batch, &worker.mapper, &worker.rows, key_count);
        worker.account.enter(plan, batch, &worker.mapper);
        worker.blocks.extend((batch.lines > 0).then(|| block(batch, &worker.mapper, &worker.rows)));
        Ok(())
    }

    /// Gives every row its key's number, and returns how many keys there are.
    fn number_keys(&self, Worker { mapper, rows, known, new_keys, new_ids, .. }: &mut Worker) -> usize {
        let keys = self.keys.read().unwrap_or_else(PoisonError::into_inner);
        keys.find_all(&mapper.keys, rows);
        if rows.len() == mapper.keys.len() {
            return keys.len();
        }
        drop(keys);
        std::mem::swap(rows, known);
        rows.clear();
        rows.extend((0..mapper.keys.len() as u32).map(|row| Match { row, id: UNKNOWN }));
        known.iter().for_each(|found| rows[found.row as usize] = *found);
        new_keys.clear();
        rows.iter().filter(|row| row.id == UNKNOWN).for_each(|new| new_keys.push_from(&mapper.keys, new.row as usize));

        let mut keys = self.keys.write().unwrap_or_else(PoisonError::into_inner);
        keys.intern_all(new_keys, new_ids);
        let key_count = keys.len();
        drop(keys);
        rows.iter_mut().filter(|row| row.id == UNKNOWN).zip(new_ids).for_each(|(new, id)| new.id = *id);
        key_count
    }
}

fn block(batch: &Batch, mapper: &Mapper, rows: &[Match]) -> Block {
    let mut fates = vec![Fate::Skipped.code(); batch.lines as usize].into_boxed_slice();
    for (row, found) in batch.rows.iter().zip(rows) {
        fates[row.line as usize] = found.id;
    }
    let errors = batch.notes.iter().filter(|note| note.kind.severity() == Severity::Error);
    let keyless = (errors.map(|note| (note.line, Fate::LeftOut)))
        .chain(mapper.filtered.iter().map(|line| (*line, Fate::Filtered)))
        .chain(mapper.repeated.iter().map(|line| (*line, Fate::Repeated)));
    for (line, fate) in keyless {
        fates[line as usize] = fate.code();
    }
    let kinds = batch.notes.iter().map(|note| note.kind).sorted().dedup_with_count();
    let problems = kinds.map(|(count, kind)| (kind, count as u32)).collect();
    Block { chunk: batch.chunk, first_line: batch.first_line, first: 0, fates, digest: digest(batch), problems }
}
