//! Who is behind each total. A *subject* is a value of the job's drill-down column, such as a student.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::engine::{Buckets, KeyTable, Results, for_each_product, key, write_group};
use crate::index::Index;
use crate::job::Pair;
use crate::text::natural_rank;

pub struct Breakdown {
    /// `None` where each key is a subject of its own, under the same number.
    subjects: Option<Subjects>,
    groups: KeyTable,
    /// For each total, in the results' order: its subjects, the largest first.
    shares: Buckets<Share>,
}

struct Subjects {
    names: KeyTable,
    of_key: Vec<u32>,
    keys: Buckets<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    pub subject: u32,
    /// Rows of the join.
    pub rows: u64,
}

impl Breakdown {
    pub(super) fn new(index: &Index, results: &Results) -> Self {
        let plan = index.plan();
        let subjects = plan.drill.part.filter(|_| plan.sides.left.key.len() > 1).map(|part| {
            let mut names = KeyTable::default();
            let of_key: Vec<u32> =
                (0..index.key_count()).map(|id| names.intern(key::part(index.key(id), part))).collect();
            Subjects { keys: Buckets::new(names.len(), of_key.iter().copied().zip(0..)), names, of_key }
        });
        let mut breakdown = Self { subjects, groups: KeyTable::default(), shares: Buckets::default() };
        (0..results.len()).for_each(|group| _ = breakdown.groups.intern(results.group_key(group)));

        let (mut shares, mut name): (Vec<(u32, Share)>, _) = Default::default();
        for id in 0..index.key_count() {
            for_each_product(plan, index.key(id), id, index.partials(), |partials| {
                write_group(plan, index.key(id), partials, &mut name);
                let lines = Pair::from_fn(|side| partials[side].map_or(1, |partial| partial.lines));
                let share = Share { subject: breakdown.subject_of(id), rows: lines.left.saturating_mul(lines.right) };
                shares.extend(breakdown.groups.find(&name).map(|group| (group, share)));
            });
        }
        shares.par_sort_unstable_by_key(|(group, share)| (*group, share.subject));
        shares.dedup_by(|later, kept| {
            let is_same = (later.0, later.1.subject) == (kept.0, kept.1.subject);
            kept.1.rows = kept.1.rows.saturating_add(if is_same { later.1.rows } else { 0 });
            is_same
        });
        breakdown.sort_largest_first(index, &mut shares, |(_, share)| *share);
        breakdown.shares = Buckets::new(results.len(), shares.iter().copied());
        breakdown
    }

    /// Ties go by name, since numbers depend on which thread met a key first.
    pub(super) fn sort_largest_first<T: Send + Sync + Copy>(
        &self,
        index: &Index,
        items: &mut [T],
        share: impl Fn(&T) -> Share + Sync,
    ) {
        let name = |item: &T| self.name(index, share(item).subject);
        // As bytes, a rank needs no 16-byte alignment, so the sorted items are smaller.
        let rank = |item: &T| (natural_rank(key::part(name(item), 0)) >> 1).to_be_bytes();
        let mut ranked: Vec<_> = items.par_iter().map(|item| (Reverse(share(item).rows), rank(item), *item)).collect();
        ranked.par_sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| name(&a.2).cmp(name(&b.2))));
        items.iter_mut().zip(ranked).for_each(|(item, ranked)| *item = ranked.2);
    }

    pub fn subject_of(&self, key: u32) -> u32 {
        self.subjects.as_ref().map_or(key, |subjects| subjects.of_key[key as usize])
    }

    /// The subject's value, as a key.
    pub fn name<'a>(&'a self, index: &'a Index, subject: u32) -> &'a [u8] {
        self.subjects.as_ref().map_or_else(|| index.key(subject), |subjects| subjects.names.get(subject))
    }

    /// The subject's keys, in order.
    pub fn keys_of(&self, index: &Index, subject: u32) -> Vec<u32> {
        let mut keys =
            self.subjects.as_ref().map_or_else(|| vec![subject], |subjects| subjects.keys.get(subject).to_vec());
        keys.sort_by_key(|id| index.key(*id));
        keys
    }

    pub fn shares(&self, group: usize) -> &[Share] {
        self.shares.get(group as u32)
    }

    /// A total's index among the results.
    pub fn group_number(&self, group: &[u8]) -> Option<usize> {
        self.groups.find(group).map(|group| group as usize)
    }
}
