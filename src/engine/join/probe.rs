//! The whole job in one pass: load the build side, and stream the probe side past it.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;

use super::build::BuildSide;
use super::classes::KeyClasses;
use super::emit::Emitter;
use super::hints;
use super::hints::JoinFacts;
use crate::engine::aggregate::{Aggregator, Results, Totals};
use crate::engine::bind::BoundJob;
use crate::engine::keys::{KeyTable, Match, unmatched};
use crate::engine::map::{Account, Mapped, Repeats, map_side};
use crate::engine::near::{Finder, Found, NearMisses};
use crate::engine::rows::RowSink;
use crate::input::{ScanOptions, Turn, both, lock};
use crate::job::{Matching, Output, Pair, Plan, Side};

/// A worker hands its partials to the totals when it has this many, which bounds its memory.
const PARTIALS_PER_WORKER: usize = 1 << 17;

pub struct Outcome {
    /// For a job with totals.
    pub results: Option<Results>,
    pub accounts: Pair<Account>,
    pub near_misses: NearMisses,
    /// Warnings about a result that may not be what the user meant. Empty unless asked for.
    pub hints: Vec<String>,
}

/// Runs `bound`. Rows go to `sink` in the probe side's order, then the build side's.
pub fn run(bound: &BoundJob, options: &ScanOptions, sink: &impl RowSink, wants_hints: bool) -> Result<Outcome> {
    let (plan, side) = (&bound.plan, bound.probe_side());
    let build = BuildSide::load(bound, side.other(), options)?;
    build.account.require_one_reading()?;
    let finder = || (plan.job.matching != Some(Matching::Loose)).then(|| Finder::new(&build.keys, &build.partials));
    let (classes, near) = both(|| KeyClasses::new(plan, &build, side.other()), finder);
    let probe = Probe {
        plan,
        side,
        build: &build,
        classes,
        emitter: Emitter::new(plan, side, &build, sink),
        totals: Mutex::new(Totals::new(plan)),
        near,
        miss: OnceLock::new(),
    };
    let input = &bound.inputs[side];
    let new_worker = || ProbeWorker {
        hits: vec![0; build.keys.len()],
        matched_lines: vec![0; input.files.len()],
        ..ProbeWorker::default()
    };
    let visit = |worker: &mut ProbeWorker, mapped: &Mapped, turn: &Turn| probe.visit(worker, mapped, turn);
    let (mut workers, mut account) = map_side(&plan.sides[side], input, Repeats::Dropped, options, new_worker, visit)?;

    let mut hits = vec![0_u8; build.keys.len()];
    for worker in &mut workers {
        probe.flush_partials(worker);
        account.ledgers.iter_mut().zip(&worker.matched_lines).for_each(|(ledger, lines)| ledger.mark_matched(*lines));
        hits.iter_mut().zip(&worker.hits).for_each(|(all, own)| *all = all.saturating_add(*own));
    }
    account.require_one_reading()?;
    probe.finish_build_side(&hits)?;
    let found = workers.iter_mut().map(|worker| std::mem::take(&mut worker.near)).collect();
    let near_misses = probe.near.as_ref().map(|near| near.finish(side, found, |id| hits[id as usize] > 0));

    let accounts = Pair::facing(side, account, build_account(&build, &hits));
    let totals = std::mem::take(&mut *lock(&probe.totals));
    let results = plan
        .job
        .has_totals()
        .then(|| totals.finish(plan, Pair::from_fn(|side| &accounts[side].places[..])))
        .transpose()?;
    let facts =
        JoinFacts { bound, build: &build, hits: &hits, miss: probe.miss.get().map(Vec::as_slice), accounts: &accounts };
    let hints = if wants_hints { hints::find(&facts) } else { Vec::new() };
    Ok(Outcome { results, accounts, near_misses: near_misses.unwrap_or_default(), hints })
}

fn build_account(build: &BuildSide, hits: &[u8]) -> Account {
    let (mut account, mut line_keys) = (build.account.clone(), build.line_keys.iter());
    for ledger in &mut account.ledgers {
        let matched = line_keys.by_ref().take(ledger.unmatched as usize).filter(|id| hits[**id as usize] > 0).count();
        ledger.mark_matched(matched as u64);
    }
    account
}

struct Probe<'a, S> {
    plan: &'a Plan,
    /// The probe side.
    side: Side,
    build: &'a BuildSide,
    classes: KeyClasses,
    emitter: Emitter<'a, S>,
    totals: Mutex<Totals>,
    near: Option<Finder<'a>>,
    /// The first batch's first key with no partner.
    miss: OnceLock<Vec<u8>>,
}

#[derive(Default)]
struct ProbeWorker {
    matches: Vec<Match>,
    /// For each build key, how many lines matched it, up to 255.
    hits: Vec<u8>,
    /// For each file, how many of its lines matched.
    matched_lines: Vec<u64>,
    near: Found,
    /// The matched lines, aggregated by class of key.
    matched: Aggregator,
    /// The unmatched lines that the join keeps, aggregated by their numbers in `unmatched_keys`.
    unmatched_lines: Aggregator,
    unmatched_keys: KeyTable,
}

impl<S: RowSink> Probe<'_, S> {
    fn visit(&self, worker: &mut ProbeWorker, mapped: &Mapped, turn: &Turn) -> Result<()> {
        let keys = mapped.keys();
        self.build.keys.find_all(keys, &mut worker.matches);
        for found in &worker.matches {
            let hits = &mut worker.hits[found.id as usize];
            *hits = hits.saturating_add(1);
        }
        worker.matched_lines[mapped.batch().chunk.file] += worker.matches.len() as u64;
        if let Some(near) = &self.near {
            near.find(keys, &worker.matches, &mut worker.near);
        }
        if turn.number() == 0
            && let Some(&row) = unmatched(keys.len(), &worker.matches).first()
        {
            self.miss.get_or_init(|| keys.get(row as usize).to_vec());
        }
        match self.plan.output {
            Output::Rows(_) => self.emitter.emit(mapped, &worker.matches, turn),
            Output::Totals { .. } => {
                self.add_partials(worker, mapped);
                Ok(())
            }
        }
    }

    fn add_partials(&self, worker: &mut ProbeWorker, mapped: &Mapped) {
        let side = &self.plan.sides[self.side];
        let ProbeWorker { matches, matched, unmatched_lines, unmatched_keys, .. } = worker;
        if self.plan.how.keeps(self.side, false) {
            let mut rows: Vec<Match> =
                unmatched(mapped.keys().len(), matches).into_iter().map(|row| Match { row, id: 0 }).collect();
            self.classes.number_unmatched(mapped.keys(), &mut rows, unmatched_keys);
            unmatched_lines.add_rows(side, mapped, &rows, unmatched_keys.len());
        }
        if self.plan.how.keeps(self.side, true) {
            matches.iter_mut().for_each(|found| found.id = self.classes.of_key(found.id));
            matched.add_rows(side, mapped, matches, self.classes.count);
        }
        if matched.extent().max(unmatched_lines.extent()).max(unmatched_keys.len())
            > PARTIALS_PER_WORKER.max(self.classes.count)
        {
            self.flush_partials(worker);
        }
    }

    fn flush_partials(&self, worker: &mut ProbeWorker) {
        let [matched, unmatched_lines] = [&mut worker.matched, &mut worker.unmatched_lines]
            .map(|aggregator| std::mem::take(aggregator).finish(&self.plan.sides[self.side]));
        let unmatched_keys = std::mem::take(&mut worker.unmatched_keys);
        let facing = |own, other| Pair::facing(self.side, Some(own), other);
        let products = matched.all().flat_map(|(class, partial)| {
            let (id, others) = (self.classes.representative(class), &self.build.partials);
            let partners = self.plan.how.partners(self.side, self.side, others.numbers_of(id));
            partners.map(move |partner| {
                (self.build.keys.get(id), facing(partial, partner.map(|partner| others.get(partner))))
            })
        });
        let mut totals = lock(&self.totals);
        totals.add_all(self.plan, products);
        totals.add_all(
            self.plan,
            unmatched_lines.all().map(|(id, partial)| (unmatched_keys.get(id), facing(partial, None))),
        );
    }

    /// Adds the build lines that make a row without a partner, now that it is known which of them matched.
    fn finish_build_side(&self, hits: &[u8]) -> Result<()> {
        let side = self.side.other();
        let starts_a_row = |matched: bool| self.plan.how.partners(side, self.side, 0..matched.into()).len() > 0;
        if !starts_a_row(true) && !starts_a_row(false) {
            return Ok(());
        }
        let is_alone = |id: u32| starts_a_row(hits[id as usize] > 0);
        if !self.plan.job.has_totals() {
            return self.emitter.emit_build_side(is_alone);
        }
        let partials = self.build.partials.all().filter(|(id, _)| is_alone(*id));
        let alone = partials.map(|(id, partial)| (self.build.keys.get(id), Pair::facing(side, Some(partial), None)));
        lock(&self.totals).add_all(self.plan, alone);
        Ok(())
    }
}
