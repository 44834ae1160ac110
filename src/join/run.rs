//! The whole job in one pass: hold the smaller side, and stream the larger past it.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;

use super::classes::Classes;
use super::emit::Emitter;
use super::held::{Held, most_places};
use super::hints::{self, Evidence};
use super::key_table::unmatched;
use super::near::{Finder, Found};
use super::{Account, KeyTable, Mapper, Match, NearMisses, Results, RowSink, Tally, Task, Totals};
use crate::input::{Batch, ScanOptions, Turn, lock, scan};
use crate::job::{Emits, Matching, Output, Pair, Plan, Side};

/// A worker hands its cells to the totals when it has this many, which bounds its memory.
const CELLS_PER_WORKER: usize = 1 << 17;

pub struct Outcome {
    /// For a job with totals.
    pub results: Option<Results>,
    pub accounts: Pair<Account>,
    pub near_misses: NearMisses,
    /// What looks wrong, though it may not be. Empty unless asked for.
    pub hints: Vec<String>,
}

/// Runs `task`. Rows go to `sink` in the streamed side's order, then the held side's.
pub fn run(task: &Task, options: &ScanOptions, sink: &impl RowSink, wants_hints: bool) -> Result<Outcome> {
    let (plan, side) = (&task.plan, task.streamed_side());
    let held = Held::load(task, side.other(), options)?;
    held.account.require_one_reading()?;
    let pass = Pass {
        plan,
        side,
        held: &held,
        classes: Classes::new(plan, &held, side.other()),
        emitter: Emitter::new(plan, side, &held, sink),
        totals: Mutex::new(Totals::new(plan)),
        seen_lines: Mutex::default(),
        near: (plan.job.matching != Some(Matching::Loose)).then(|| Finder::new(&held)),
        miss: OnceLock::new(),
    };
    let input = &task.inputs[side];
    let new_worker = || Worker { hits: vec![0; held.keys.len()], account: Account::new(input), ..Worker::default() };
    let mut workers = scan(input, options, new_worker, |worker, batch, turn| pass.visit(worker, batch, turn))?;

    let (mut account, mut hits) = (Account::new(input), vec![0_u8; held.keys.len()]);
    for worker in &mut workers {
        pass.flush_cells(worker);
        account.merge(std::mem::take(&mut worker.account));
        hits.iter_mut().zip(&worker.hits).for_each(|(all, own)| *all = all.saturating_add(*own));
    }
    account.require_one_reading()?;
    pass.finish_held_side(&hits)?;
    let found = workers.iter_mut().map(|worker| std::mem::take(&mut worker.near)).collect();
    let near_misses = pass.near.as_ref().map(|near| near.finish(side, found, |id| hits[id as usize] > 0));

    let accounts = Pair::facing(side, account, held_account(&held, &hits));
    let places = most_places(workers.iter().map(|worker| &worker.mapper));
    let totals = std::mem::take(&mut *lock(&pass.totals));
    let results =
        plan.job.has_totals().then(|| totals.finish(plan, Pair::facing(side, &places, &held.places))).transpose()?;
    let evidence =
        Evidence { task, held: &held, hits: &hits, miss: pass.miss.get().map(Vec::as_slice), accounts: &accounts };
    let hints = if wants_hints { hints::find(&evidence) } else { Vec::new() };
    Ok(Outcome { results, accounts, near_misses: near_misses.unwrap_or_default(), hints })
}

fn held_account(held: &Held, hits: &[u8]) -> Account {
    let (mut account, mut line_keys) = (held.account.clone(), held.line_keys.iter());
    for ledger in &mut account.ledgers {
        let matched = line_keys.by_ref().take(ledger.unmatched as usize).filter(|id| hits[**id as usize] > 0).count();
        ledger.mark_matched(matched as u64);
    }
    account
}

struct Pass<'a, S> {
    plan: &'a Plan,
    /// The streamed side.
    side: Side,
    held: &'a Held,
    classes: Classes,
    emitter: Emitter<'a, S>,
    totals: Mutex<Totals>,
    seen_lines: Mutex<KeyTable>,
    near: Option<Finder<'a>>,
    /// The first batch's first key with no partner.
    miss: OnceLock<Vec<u8>>,
}

#[derive(Default)]
struct Worker {
    mapper: Mapper,
    matches: Vec<Match>,
    /// For each held key, how many lines matched it, up to 255.
    hits: Vec<u8>,
    account: Account,
    near: Found,
    /// By class of key.
    matched: Tally,
    /// Lines with no partner that count all the same, under numbers of their own.
    strays: Tally,
    stray_keys: KeyTable,
}

impl<S: RowSink> Pass<'_, S> {
    fn visit(&self, worker: &mut Worker, batch: &mut Batch, turn: &Turn) -> Result<()> {
        let side = &self.plan.sides[self.side];
        worker.mapper.map(side, batch);
        if side.distinct {
            turn.wait()?;
            worker.mapper.drop_repeats(side, batch, &mut lock(&self.seen_lines));
        }
        self.held.keys.find_all(&worker.mapper.keys, &mut worker.matches);
        for found in &worker.matches {
            let hits = &mut worker.hits[found.id as usize];
            *hits = hits.saturating_add(1);
        }
        worker.account.enter(side, batch, &worker.mapper).mark_matched(worker.matches.len() as u64);
        if let Some(near) = &self.near {
            near.find(&worker.mapper.keys, &worker.matches, &mut worker.near);
        }
        if turn.number() == 0
            && let Some(&row) = unmatched(batch.rows.len(), &worker.matches).first()
        {
            self.miss.get_or_init(|| worker.mapper.keys.get(row as usize).to_vec());
        }
        match self.plan.output {
            Output::Rows(_) => self.emitter.emit(batch, &worker.mapper.keys, &worker.matches, turn),
            Output::Totals { .. } => {
                self.add_cells(worker, batch);
                Ok(())
            }
        }
    }

    fn emits(&self, matched: bool) -> Emits {
        self.plan.how.emits(self.side, matched)
    }

    fn add_cells(&self, worker: &mut Worker, batch: &Batch) {
        let side = &self.plan.sides[self.side];
        let Worker { mapper, matches, matched, strays, stray_keys, .. } = worker;
        if self.emits(false) != Emits::Nothing {
            let mut rows: Vec<Match> =
                unmatched(batch.rows.len(), matches).into_iter().map(|row| Match { row, id: 0 }).collect();
            self.classes.number_strays(&mapper.keys, &mut rows, stray_keys);
            strays.add_rows(side, batch, mapper, &rows, stray_keys.len());
        }
        if self.emits(true) != Emits::Nothing {
            matches.iter_mut().for_each(|found| found.id = self.classes.of_key(found.id));
            matched.add_rows(side, batch, mapper, matches, self.classes.count);
        }
        if matched.extent().max(strays.extent()).max(stray_keys.len()) > CELLS_PER_WORKER.max(self.classes.count) {
            self.flush_cells(worker);
        }
    }

    fn flush_cells(&self, worker: &mut Worker) {
        let [matched, strays] = [&mut worker.matched, &mut worker.strays]
            .map(|tally| std::mem::take(tally).finish(&self.plan.sides[self.side]));
        let stray_keys = std::mem::take(&mut worker.stray_keys);
        let facing = |own, other| Pair::facing(self.side, Some(own), other);
        let matched = matched.all().map(|(class, cell)| (self.classes.example(class), cell));
        let mut totals = lock(&self.totals);
        if self.emits(true) == Emits::Paired {
            let pairs = |(id, cell)| {
                self.held.cells.of_key(id).map(move |other| (self.held.keys.get(id), facing(cell, Some(other))))
            };
            totals.add_all(self.plan, matched.flat_map(pairs));
        } else {
            totals.add_all(self.plan, matched.map(|(id, cell)| (self.held.keys.get(id), facing(cell, None))));
        }
        totals.add_all(self.plan, strays.all().map(|(id, cell)| (stray_keys.get(id), facing(cell, None))));
    }

    /// Adds the held lines that stand alone, now that it is known which of them matched.
    fn finish_held_side(&self, hits: &[u8]) -> Result<()> {
        let side = self.side.other();
        if [true, false].iter().all(|matched| self.plan.how.emits(side, *matched) != Emits::Alone) {
            return Ok(());
        }
        let is_alone = |id: u32| self.plan.how.emits(side, hits[id as usize] > 0) == Emits::Alone;
        if !self.plan.job.has_totals() {
            return self.emitter.emit_held(is_alone);
        }
        let cells = self.held.cells.all().filter(|(id, _)| is_alone(*id));
        let alone = cells.map(|(id, cell)| (self.held.keys.get(id), Pair::facing(side, Some(cell), None)));
        lock(&self.totals).add_all(self.plan, alone);
        Ok(())
    }
}
