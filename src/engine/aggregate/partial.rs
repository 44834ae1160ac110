//! One side's lines, added up under each key.
//!
//! A partial aggregate stands for all the lines that share a key and the values that their side is grouped by.
//! Totals multiply partials, so a many-to-many key never has its rows spelled out.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use prefetch_index::prefetch_index;

use crate::engine::keys::{Buckets, KeyTable, Match, PREFETCH_DISTANCE, write_key};
use crate::engine::map::{Records, Values};
use crate::job::SidePlan;
use crate::value::{Decimal, is_missing};

const NO_PARTIAL: u32 = u32::MAX;

/// Partials that are still being added to. If the side has no grouped column, a partial's number is its key's.
#[derive(Clone, Default)]
pub struct Aggregator {
    lines: Vec<u64>,
    /// For each partial, the result for each measured column.
    amounts: Vec<Decimal>,
    groups: KeyTable,
    /// The key and group of each partial.
    owners: Vec<(u32, u32)>,
    /// The partial of a key and a group. Most keys have only one, so each key's first is indexed by key, and only
    /// its others are in `by_owner`.
    first_partials: Vec<u32>,
    by_owner: HashMap<(u32, u32), u32>,
    values: KeyTable,
    /// The distinct values seen, as (partial, index of the counted column, number in `values`).
    seen: HashSet<(u32, u32, u32)>,
    scratch: Vec<u8>,
}

/// Finished partials, found by key.
#[derive(Clone, Default)]
pub struct Partials {
    aggregator: Aggregator,
    /// `None` if a partial's number is its key's.
    by_key: Option<Buckets<u32>>,
    /// With `by_key`, each key's lines.
    lines_by_key: Vec<u64>,
    values: Buckets<(u32, u32)>,
    amounts_per_partial: usize,
}

#[derive(Clone, Copy)]
pub struct Partial<'a> {
    pub lines: u64,
    /// The values of the side's grouped columns, as a key.
    pub group: &'a [u8],
    pub amounts: &'a [Decimal],
    seen: &'a [(u32, u32)],
    values: &'a KeyTable,
}

impl<'a> Partial<'a> {
    /// The distinct values of the side's nth counted column.
    pub fn distinct(self, counted: usize) -> impl Iterator<Item = &'a [u8]> {
        self.seen.iter().filter(move |seen| seen.0 as usize == counted).map(move |seen| self.values.get(seen.1))
    }
}

impl Aggregator {
    /// The number of entries that it holds beyond a fixed amount for each key.
    pub fn extent(&self) -> usize {
        self.owners.len() + self.seen.len()
    }

    pub fn memory(&self) -> usize {
        let entries = self.owners.capacity() + self.by_owner.capacity() + self.seen.capacity() + self.lines.capacity();
        entries * 12 + self.amounts.capacity() * size_of::<Decimal>() + self.groups.memory() + self.values.memory()
    }

    /// Adds some of `records`, each under its key's number, which is below `key_count`.
    pub fn add_rows(&mut self, side: &SidePlan, records: &impl Records, rows: &[Match], key_count: usize) {
        if side.grouped.is_empty() && side.counted.is_empty() {
            self.make_room(side, key_count);
            return self.add_to_partials(side, records, rows);
        }
        let values_of = |which| records.values(side, which, rows.iter().map(|found| found.row as usize));
        let (mut ids, mut partials) = (Vec::new(), rows.to_vec());
        if !side.grouped.is_empty() {
            self.groups.intern_all(&values_of(Values::Grouped), &mut ids);
            partials.iter_mut().zip(&ids).for_each(|(partial, group)| partial.id = self.partial_of(partial.id, *group));
        }
        self.make_room(side, if side.grouped.is_empty() { key_count } else { self.owners.len() });
        self.add_to_partials(side, records, &partials);
        for counted in 0..side.counted.len() as u32 {
            let values = values_of(Values::Counted(counted as usize));
            self.values.intern_all(&values, &mut ids);
            for ((partial, id), _) in
                partials.iter().zip(&ids).zip(values.iter()).filter(|(_, value)| !is_missing(value))
            {
                self.seen.insert((partial.id, counted, *id));
            }
        }
    }

    /// Adds each row to the partial that its `id` names.
    fn add_to_partials(&mut self, side: &SidePlan, records: &impl Records, rows: &[Match]) {
        for (index, found) in rows.iter().enumerate() {
            rows.get(index + PREFETCH_DISTANCE).inspect(|later| prefetch_index(&self.lines, later.id as usize));
            self.lines[found.id as usize] += 1;
        }
        let (results, width) = (&mut self.amounts[..], side.folds.len());
        for (measured, fold) in side.folds.iter().enumerate() {
            for (index, found) in rows.iter().enumerate() {
                if let Some(later) = rows.get(index + PREFETCH_DISTANCE) {
                    prefetch_index(&*results, later.id as usize * width + measured);
                }
                let amount = records.amounts(found.row as usize)[measured];
                fold.merge(&mut results[found.id as usize * width + measured], amount);
            }
        }
    }

    /// Adds `lines` lines that have the same `value` in each column, and that sum to `amounts`.
    pub fn add<'v>(
        &mut self,
        side: &SidePlan,
        key: u32,
        lines: u64,
        amounts: &[Decimal],
        value: impl Fn(usize) -> &'v [u8],
    ) {
        write_key(side, &side.grouped, &value, &mut self.scratch);
        let partial = self.partial_of_scratch(side, key);
        self.add_to_partial(side, partial as usize, lines, amounts);
        for (counted, column) in (0..).zip(&side.counted).filter(|(_, column)| !is_missing(value(**column))) {
            write_key(side, &[*column], &value, &mut self.scratch);
            self.seen.insert((partial, counted, self.values.intern(&self.scratch)));
        }
    }

    /// Adds all of `other`, which must number its keys the same way.
    pub fn merge(&mut self, side: &SidePlan, other: Self) {
        if self.lines.is_empty() {
            return *self = other;
        }
        let other = other.finish(side);
        for (key, partial) in other.all() {
            self.scratch.clear();
            self.scratch.extend_from_slice(partial.group);
            let own = self.partial_of_scratch(side, key);
            self.add_to_partial(side, own as usize, partial.lines, partial.amounts);
            for (counted, value) in partial.seen {
                self.seen.insert((own, *counted, self.values.intern(partial.values.get(*value))));
            }
        }
    }

    pub fn finish(mut self, side: &SidePlan) -> Partials {
        let seen = std::mem::take(&mut self.seen);
        let partials_with_values = if seen.is_empty() { 0 } else { self.lines.len() };
        let values = Buckets::new(
            partials_with_values,
            seen.iter().map(|(partial, counted, value)| (*partial, (*counted, *value))),
        );
        let key_count = std::mem::take(&mut self.first_partials).len();
        let (mut by_key, mut lines_by_key) = (None, Vec::new());
        if !self.owners.iter().zip(0..).all(|((key, _), partial)| *key == partial) {
            by_key =
                Some(Buckets::new(key_count, self.owners.iter().zip(0..).map(|((key, _), partial)| (*key, partial))));
            lines_by_key = vec![0; key_count];
            self.owners.iter().zip(&self.lines).for_each(|((key, _), lines)| lines_by_key[*key as usize] += lines);
        }
        self.by_owner = HashMap::new();
        Partials { aggregator: self, by_key, lines_by_key, values, amounts_per_partial: side.measured.len() }
    }

    /// The partial of `key` and the group in `scratch`.
    fn partial_of_scratch(&mut self, side: &SidePlan, key: u32) -> u32 {
        let group = (!side.grouped.is_empty()).then(|| self.groups.intern(&self.scratch));
        let partial = group.map_or(key, |group| self.partial_of(key, group));
        self.make_room(side, partial as usize + 1);
        partial
    }

    #[inline]
    fn partial_of(&mut self, key: u32, group: u32) -> u32 {
        if self.first_partials.len() <= key as usize {
            self.first_partials.resize(key as usize + 1, NO_PARTIAL);
        }
        let first = &mut self.first_partials[key as usize];
        let partial = match self.owners.get(*first as usize) {
            Some(owner) if owner.1 != group => self.by_owner.entry((key, group)).or_insert(NO_PARTIAL),
            _ => first,
        };
        if *partial == NO_PARTIAL {
            *partial = self.owners.len() as u32;
            self.owners.push((key, group));
        }
        *partial
    }

    fn make_room(&mut self, side: &SidePlan, partials: usize) {
        if self.lines.len() < partials {
            self.lines.resize(partials, 0);
            let mut empty = side.folds.iter().cycle().map(|fold| fold.empty());
            self.amounts.resize_with(partials * side.folds.len(), || empty.next().unwrap_or_default());
        }
    }

    #[inline(always)]
    fn add_to_partial(&mut self, side: &SidePlan, partial: usize, lines: u64, amounts: &[Decimal]) {
        self.lines[partial] += lines;
        for ((result, amount), fold) in self.amounts[partial * amounts.len()..].iter_mut().zip(amounts).zip(&side.folds)
        {
            fold.merge(result, *amount);
        }
    }
}

impl Partials {
    pub fn of_key(&self, key: u32) -> impl Iterator<Item = Partial<'_>> + Clone {
        self.numbers_of(key).map(|number| self.get(number))
    }

    /// The numbers of a key's partials, for [`Self::get`].
    #[inline]
    pub fn numbers_of(&self, key: u32) -> Range<usize> {
        match &self.by_key {
            Some(by_key) => by_key.range(key),
            None => key as usize..key as usize + usize::from(self.lines(key) > 0),
        }
    }

    #[inline]
    pub fn get(&self, number: usize) -> Partial<'_> {
        self.partial(self.by_key.as_ref().map_or(number as u32, |by_key| by_key.items()[number]))
    }

    /// How many lines a key has.
    #[inline]
    pub fn lines(&self, key: u32) -> u64 {
        let lines = if self.by_key.is_some() { &self.lines_by_key } else { &self.aggregator.lines };
        lines.get(key as usize).copied().unwrap_or(0)
    }

    /// The number of each key's group, if every key has one line.
    pub fn groups_of_single_lines(&self) -> Option<impl Iterator<Item = u32>> {
        let Aggregator { lines, owners, .. } = &self.aggregator;
        let groups = (0..lines.len()).map(|key| owners.get(key).map_or(0, |(_, group)| *group));
        (self.by_key.is_none() && lines.iter().all(|lines| *lines == 1)).then_some(groups)
    }

    /// Every partial, with its key.
    pub fn all(&self) -> impl Iterator<Item = (u32, Partial<'_>)> {
        let filled = (0..).zip(&self.aggregator.lines).filter(|(_, lines)| **lines > 0);
        filled.map(|(partial, _)| {
            (self.aggregator.owners.get(partial as usize).map_or(partial, |owner| owner.0), self.partial(partial))
        })
    }

    fn partial(&self, partial: u32) -> Partial<'_> {
        let aggregator = &self.aggregator;
        Partial {
            lines: aggregator.lines[partial as usize],
            group: aggregator.owners.get(partial as usize).map_or(&[], |owner| aggregator.groups.get(owner.1)),
            amounts: &aggregator.amounts[partial as usize * self.amounts_per_partial..][..self.amounts_per_partial],
            seen: self.values.get(partial),
            values: &aggregator.values,
        }
    }
}
