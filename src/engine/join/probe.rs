//! Probing one table: the whole build side, or one partition of it.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use anyhow::Result;
use hashbrown::HashMap;
use prefetch_index::prefetch_index;

use super::build::BuildSide;
use super::classes::KeyClasses;
use super::emit::{RowMaker, RowOutput};
use super::findings::Findings;
use super::work::Work;
use crate::engine::aggregate::Aggregator;
use crate::engine::keys::{KeyTable, Match, PREFETCH_DISTANCE, unmatched};
use crate::engine::map::Records;
use crate::engine::near::{Finder, Found};
use crate::engine::rows::RowSink;
use crate::job::{Matching, Pair, Side};

pub struct HashJoin<'a, S> {
    work: &'a Work<'a, S>,
    build: BuildSide,
    classes: KeyClasses,
    near: Option<Finder>,
    /// For each build key: whether no probe line has matched it, one, or more.
    hits: Vec<AtomicU8>,
    /// Several threads probe it at once.
    is_shared: bool,
}

/// What one thread has gathered from a [`HashJoin`].
#[derive(Default)]
pub struct Prober {
    matches: Vec<Match>,
    /// For each file, how many of its lines matched.
    matched_lines: HashMap<usize, u64>,
    near: Found,
    /// The matched lines, aggregated by class of key.
    matched: Aggregator,
    /// The unmatched lines that the join keeps, aggregated by their numbers in `unmatched_keys`.
    unmatched_lines: Aggregator,
    unmatched_keys: KeyTable,
}

impl<'a, S: RowSink> HashJoin<'a, S> {
    pub fn new(work: &'a Work<'a, S>, build: BuildSide, is_shared: bool) -> Self {
        let has_near_misses = work.plan.job.matching != Some(Matching::Loose) && !work.plan.has_one_input();
        let near = has_near_misses.then(|| Finder::new(&build.keys));
        let classes = KeyClasses::new(work.plan, &build, work.probe_side.other());
        let hits = std::iter::repeat_with(AtomicU8::default).take(build.keys.len()).collect();
        Self { work, build, classes, near, hits, is_shared }
    }

    /// Rows go to `out`; totals stay with the prober for a while.
    pub fn probe(&self, prober: &mut Prober, records: &impl Records, out: &mut impl RowOutput) -> Result<()> {
        let keys = records.keys();
        self.build.keys.find_all(keys, &mut prober.matches);
        for (index, found) in prober.matches.iter().enumerate() {
            if let Some(later) = prober.matches.get(index + PREFETCH_DISTANCE) {
                prefetch_index(&self.hits, later.id as usize);
                self.classes.prefetch(later.id);
            }
            let hits = &self.hits[found.id as usize];
            match hits.load(Relaxed) {
                known if !self.is_shared => hits.store(known.saturating_add(1), Relaxed),
                ..2 => _ = hits.fetch_add(1, Relaxed),
                _ => {}
            }
        }
        *prober.matched_lines.entry(records.file()).or_default() += prober.matches.len() as u64;
        if let Some(near) = &self.near {
            near.find(&self.build.keys, keys, &prober.matches, &mut prober.near);
        }
        if self.work.plan.job.has_totals() {
            self.add_partials(prober, records)
        } else {
            RowMaker::new(self.work, &self.build).pair_up(records, &prober.matches, out)
        }
    }

    fn add_partials(&self, prober: &mut Prober, records: &impl Records) -> Result<()> {
        let Work { plan, probe_side, .. } = *self.work;
        let Prober { matches, matched, unmatched_lines, unmatched_keys, .. } = prober;
        if plan.how.keeps(probe_side, false) {
            let mut rows: Vec<Match> =
                unmatched(records.keys().len(), matches).into_iter().map(|row| Match { row, id: 0 }).collect();
            self.classes.number_unmatched(records.keys(), &mut rows, unmatched_keys);
            unmatched_lines.add_rows(&plan.sides[probe_side], records, &rows, unmatched_keys.len());
        }
        if plan.how.keeps(probe_side, true) {
            matches.iter_mut().for_each(|found| found.id = self.classes.of_key(found.id));
            matched.add_rows(&plan.sides[probe_side], records, matches, self.classes.count);
        }
        // Every partition keeps a prober of its own.
        let most = self.work.most_partials() / if self.is_shared { 1 } else { 16 };
        if matched.extent().max(unmatched_lines.extent()).max(unmatched_keys.len()) > most.max(self.classes.count) {
            self.flush_partials(prober)?;
        }
        Ok(())
    }

    fn flush_partials(&self, prober: &mut Prober) -> Result<()> {
        let Work { plan, probe_side, .. } = *self.work;
        let [matched, unmatched_lines] = [&mut prober.matched, &mut prober.unmatched_lines]
            .map(|aggregator| std::mem::take(aggregator).finish(&plan.sides[probe_side]));
        let unmatched_keys = std::mem::take(&mut prober.unmatched_keys);
        let facing = |own, other| Pair::facing(probe_side, Some(own), other);
        let products = matched.all().flat_map(|(class, partial)| {
            let (id, others) = (self.classes.representative(class), &self.build.partials);
            let partners = plan.how.partners(probe_side, probe_side, others.numbers_of(id));
            partners.map(move |partner| {
                (self.build.keys.get(id), facing(partial, partner.map(|partner| others.get(partner))))
            })
        });
        let alone = unmatched_lines.all().map(|(id, partial)| (unmatched_keys.get(id), facing(partial, None)));
        self.work.totals.add_products(plan, products, self.work.most_partials())?;
        self.work.totals.add_products(plan, alone, self.work.most_partials())
    }

    /// Ends the join, once every probe line has been seen.
    pub fn finish(self, probers: impl IntoIterator<Item = Prober>, out: &mut impl RowOutput) -> Result<Findings> {
        let (side, mut findings, mut found) = (self.work.probe_side, Findings::default(), Vec::new());
        for mut prober in probers {
            self.flush_partials(&mut prober)?;
            findings.merge(Findings {
                matched: Pair::facing(side, prober.matched_lines, HashMap::new()),
                ..Findings::default()
            });
            found.push(prober.near);
        }
        self.finish_build_side(out)?;
        for (file, keys) in self.build.keys_by_file() {
            let matched = keys.iter().filter(|id| self.hits_of(**id) > 0).count();
            *findings.matched[side.other()].entry(file).or_default() += matched as u64;
        }
        if let Some(near) = &self.near {
            let BuildSide { keys, partials, .. } = &self.build;
            findings.near_misses = near.finish((keys, partials), side, found, |id| self.hits_of(id) > 0);
        }
        let is_repeated = |id: &u32| match side {
            Side::Left => self.build.partials.lines(*id) > 1 && self.hits_of(*id) > 0,
            Side::Right => self.hits_of(*id) > 1,
        };
        let repeated = (0..self.build.keys.len() as u32).filter(is_repeated).map(|id| self.build.keys.get(id));
        findings.repeated_right_key = repeated.inspect(|_| findings.repeated_right_keys += 1).min().map(Vec::from);
        Ok(findings)
    }

    #[inline]
    fn hits_of(&self, id: u32) -> u8 {
        self.hits[id as usize].load(Relaxed)
    }

    /// Adds the build lines that make a row without a partner, now that it is known which of them matched.
    fn finish_build_side(&self, out: &mut impl RowOutput) -> Result<()> {
        let Work { plan, probe_side, .. } = *self.work;
        let side = probe_side.other();
        let starts_a_row = |matched: bool| plan.how.partners(side, probe_side, 0..matched.into()).len() > 0;
        if !starts_a_row(true) && !starts_a_row(false) {
            return Ok(());
        }
        let is_alone = |id: u32| starts_a_row(self.hits_of(id) > 0);
        if !plan.job.has_totals() {
            return RowMaker::new(self.work, &self.build).list_build_lines(is_alone, out);
        }
        let partials = self.build.partials.all().filter(|(id, _)| is_alone(*id));
        let alone = partials.map(|(id, partial)| (self.build.keys.get(id), Pair::facing(side, Some(partial), None)));
        self.work.totals.add_products(plan, alone, self.work.most_partials())
    }
}
