//! The index as a [`Trace`].

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::events::event_at;
use super::explain::{explanation, keys_meant};
use super::flags::{explained_keys, key_flags};
use super::join::IndexedJoin;
use super::lines::{input_lines, read_mapped_lines};
use super::outline::outline_of;
use super::rows::{joined_rows, rows_of_key};
use super::running::RunningTotals;
use super::sorted::{SortedLines, value_of_line};
use super::totals::{parts_table, running_totals, subjects_table, totals_table};
use super::verdicts::{key_verdict, likeliest_group};
use crate::engine::{BoundJob, group_name, key};
use crate::index::Index;
use crate::input::{LineId, Progress, ScanOptions};
use crate::job::Side;
use crate::problems::{Finding, LabelConflict};
use crate::streaming::map_line;
use crate::table::{Picked, SharedTable};
use crate::trace::drill_down::{DrillDown, Explanation};
use crate::trace::event::Event;
use crate::trace::interface::{Detail, SharedTrace, Trace};
use crate::trace::join_detail::{JoinDetail, SubjectFilter, Total};
use crate::trace::outline::Outline;
use crate::trace::position::{Position, Printed};
use crate::trace::records::{Location, MappedLine, SortedRecord};
use crate::trace::shuffle::Shuffle;
use crate::trace::verdict::KeyVerdict;

pub struct IndexedTrace {
    pub join: Arc<IndexedJoin>,
    outline: Outline,
    shuffle: Arc<Shuffle>,
    sorted: SortedLines,
    running: RunningTotals,
}

impl IndexedTrace {
    /// Reads the job's inputs.
    pub fn load(bound: Arc<BoundJob>, options: &ScanOptions) -> Result<Arc<Self>> {
        let reducers = bound.plan.job.reducers;
        Ok(Self::new(IndexedJoin::load(bound, options)?, reducers))
    }

    fn new(join: Arc<IndexedJoin>, reducers: u32) -> Arc<Self> {
        let value_count = |key| Side::BOTH.iter().map(|side| join.index.lines(key)[*side]).sum();
        let shuffle = Arc::new(Shuffle::new(
            join.sorted_keys.iter().map(|(key, hash)| (hash.reducer(reducers), *key)),
            reducers,
            value_count,
        ));
        let (sorted, running) = Default::default();
        Arc::new(Self { outline: outline_of(&join), join, shuffle, sorted, running })
    }

    fn index(&self) -> &Arc<Index> {
        &self.join.index
    }
}

impl Trace for IndexedTrace {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn shuffle(&self) -> &Shuffle {
        &self.shuffle
    }

    fn detail(&self) -> Detail<'_> {
        Detail::Join(self)
    }

    fn with_reducers(&self, reducers: u32, _: &Progress) -> Result<SharedTrace> {
        Ok(Self::new(Arc::clone(&self.join), reducers))
    }

    fn input_lines(&self, input: usize) -> SharedTable {
        input_lines(&self.join.problems, Side::BOTH[input])
    }

    fn locate(&self, line: LineId) -> Location {
        let (file, number) = self.index().location(line);
        Location { file, number }
    }

    fn line_at(&self, input: usize, location: Location) -> Option<LineId> {
        self.index().line_at(Side::BOTH[input], location.file, location.number)
    }

    fn findings(&self, line: LineId) -> Result<Vec<Finding>> {
        self.join.problems.of_line(line)
    }

    fn key_of(&self, line: LineId) -> Option<u32> {
        self.index().fate(line).key()
    }

    fn key_text(&self, key: u32) -> String {
        self.index().key_text(key)
    }

    fn find_key(&self, text: &str) -> Option<u32> {
        self.index().find_key(&map_line::read_key(text.as_bytes(), self.index().plan().sides.left.key.len())?)
    }

    fn values_from(&self, key: u32, input: usize) -> u64 {
        self.index().lines(key)[Side::BOTH[input]]
    }

    fn read_sorted(&self, indexes: &[u64]) -> Result<Vec<SortedRecord>> {
        self.sorted.records(self.index(), &self.shuffle, indexes)
    }

    fn reading_of(&self, line: LineId) -> Option<(u32, u64)> {
        self.key_of(line).map(|key| (self.shuffle.rank_of(key), value_of_line(self.index(), key, line)))
    }

    fn result(&self) -> SharedTable {
        if self.outline.totals.is_some() { totals_table(&self.join) } else { joined_rows(self.index()) }
    }
}

impl JoinDetail for IndexedTrace {
    fn event(&self, position: Position) -> Result<Event> {
        event_at(&self.join.problems, &self.shuffle, position)
    }

    fn next_problem(&self, from: Option<LineId>, forwards: bool) -> Result<Option<LineId>> {
        self.join.problems.next_line(from, forwards)
    }

    fn read_map_output(&self, input: usize, ordinals: &[u64], visit: &mut dyn FnMut(&MappedLine)) -> Result<()> {
        read_mapped_lines(&self.join.problems, Side::BOTH[input], ordinals, visit)
    }

    fn held(&self, position: Position) -> SharedTable {
        key_flags(Arc::clone(self.index()), Arc::clone(&self.shuffle), position)
    }

    fn printed(&self, part: Printed, progress: &Progress) -> Result<SharedTable> {
        match part {
            Printed::Totals(ranks) => {
                Ok(running_totals(&self.join, self.running.of(self.index(), &self.shuffle, ranks, progress)?))
            }
            Printed::RowsOfKey(key) => Ok(rows_of_key(self.index(), key)),
            Printed::Parts => parts_table(&self.join, &self.shuffle, progress),
        }
    }

    fn total(&self, total: usize) -> Option<Total> {
        let results = Some(&self.join.results).filter(|results| total < results.len())?;
        let name = results.group(total).next().map(|_| group_name(results.group_key(total)));
        Some(Total { name, measures: results.values(total).to_vec(), texts: results.texts(total).collect() })
    }

    fn total_of(&self, key: u32) -> Option<usize> {
        self.join.breakdown.group_number(&likeliest_group(self.index(), key)?)
    }

    fn subjects(&self, total: Option<usize>, filter: SubjectFilter) -> SharedTable {
        subjects_table(&self.join, total, filter)
    }

    fn largest_total(&self) -> Option<usize> {
        let first = |total: &usize| self.join.results.values(*total)[0];
        (0..self.join.results.len())
            .rev()
            .filter(|total| !first(total).is_none())
            .max_by(|a, b| first(a).compare(first(b)))
    }

    fn keys_behind(&self, total: usize) -> Vec<u32> {
        self.join.breakdown.shares(total).iter().flat_map(|share| self.keys_of(share.subject)).collect()
    }

    fn subject_of(&self, key: u32) -> u32 {
        self.join.breakdown.subject_of(key)
    }

    fn subject_name(&self, subject: u32) -> String {
        key::shown(self.join.breakdown.name(self.index(), subject))
    }

    fn keys_of(&self, subject: u32) -> Vec<u32> {
        self.join.breakdown.keys_of(self.index(), subject)
    }

    fn verdict(&self, key: u32) -> KeyVerdict {
        key_verdict(self.index(), key)
    }

    fn label_conflict(&self, key: u32) -> Option<LabelConflict> {
        LabelConflict::of(self.index(), key)
    }
}

impl DrillDown for IndexedTrace {
    fn explain_keys(&self, keys: Vec<u32>) -> Explanation {
        explanation(self.index(), keys)
    }

    fn explain_text(&self, typed: &str) -> Result<Explanation> {
        keys_meant(self.index(), typed).map(|keys| self.explain_keys(keys))
    }

    fn explained(&self, explanation: &Explanation) -> SharedTable {
        explained_keys(Arc::clone(self.index()), explanation.clone())
    }

    fn lines_of_keys(&self, input: usize, keys: &[u32]) -> SharedTable {
        Arc::new(Picked { base: self.input_lines(input), rows: self.index().lines_with(Side::BOTH[input], keys) })
    }

    fn first_lines(&self, key: u32, input: usize, count: u64) -> Vec<LineId> {
        let wanted = (0..self.values_from(key, input).min(count)).map(|nth| (key, nth)).collect_vec();
        self.index()
            .nth_lines(Side::BOTH[input], &wanted)
            .into_iter()
            .map(|ordinal| LineId { input, ordinal })
            .collect()
    }
}
