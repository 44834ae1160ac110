//! Every problem of both sides, counted exactly and listed on demand.
//!
//! Only counts are kept, for each cause and block. A list is made by reading the blocks again.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use hashbrown::HashMap;

use super::diagnose::Finding;
use super::index::Block;
use super::reread::{Rereader, row_of};
use super::{Fate, Index, LineId, inspect};
use crate::input::{Batch, Kind, Note, Severity};
use crate::job::Side;
use crate::join::{Mapper, key, near};

pub struct Problems {
    pub index: Arc<Index>,
    /// Errors first.
    pub causes: Vec<Cause>,
    /// For an unmatched key, a key of the other side that it would match if spelled more loosely.
    pub(super) near_misses: HashMap<u32, u32>,
    /// For a key that the right side repeats, its first line there.
    pub(super) first_right: HashMap<u32, u64>,
}

pub struct Cause {
    pub kind: Kind,
    pub count: u64,
    /// The blocks that have it, each with how many problems of the kind came before.
    blocks: Vec<(Side, usize, u64)>,
}

impl Problems {
    pub fn new(index: Arc<Index>) -> Self {
        let mut first_right = HashMap::new();
        for (id, ordinal) in index.keyed_lines(Side::Right) {
            if index.lines(id).right > 1 && !key::is_null(index.key(id)) {
                first_right.entry(id).or_insert(ordinal);
            }
        }
        let mut problems = Self { near_misses: near_misses(&index), first_right, causes: Vec::new(), index };
        problems.causes = problems.count_causes();
        problems
    }

    pub fn count(&self, severity: Severity) -> u64 {
        self.causes.iter().filter(|cause| cause.kind.severity() == severity).map(|cause| cause.count).sum()
    }

    pub fn near_miss(&self, id: u32) -> Option<u32> {
        self.near_misses.get(&id).copied()
    }

    /// Visits every problem, cause by cause. [`Self::visit`] can share the work among threads.
    pub fn visit_all(&self, mut visit: impl FnMut(Finding)) -> Result<()> {
        self.causes.iter().try_for_each(|cause| self.visit(cause, 0..cause.count, &mut visit))
    }

    /// Visits the problems of a cause that have these places, which ascend, in its list.
    pub fn visit(
        &self,
        cause: &Cause,
        places: impl IntoIterator<Item = u64>,
        mut visit: impl FnMut(Finding),
    ) -> Result<()> {
        let mut rereaders = crate::job::Pair::from_fn(|side| Rereader::new(&self.index, side));
        let (mut places, mut mapper) = (places.into_iter().peekable(), Mapper::default());
        while let Some(&place) = places.peek() {
            let (side, number, before) = cause.blocks[cause.blocks.partition_point(|block| block.2 <= place) - 1];
            let block = &self.index.sides[side].blocks[number];
            let batch = rereaders[side].read(block)?;
            let notes = self.notes(side, block, batch, &mut mapper, Some(cause.kind));
            anyhow::ensure!(place - before < notes.len() as u64, "there is no problem {}", place + 1);
            while let Some(place) = places.next_if(|place| place - before < notes.len() as u64) {
                visit(self.diagnose(side, block, batch, notes[(place - before) as usize]));
            }
        }
        Ok(())
    }

    pub fn of_line(&self, line: LineId) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        self.index.for_blocks(line.side, &[line.ordinal], |block, batch, _| {
            let notes = self.notes(line.side, block, batch, &mut Mapper::default(), None);
            let own = notes.into_iter().filter(|note| block.first + u64::from(note.line) == line.ordinal);
            findings.extend(own.map(|note| self.diagnose(line.side, block, batch, note)));
        })?;
        Ok(findings)
    }

    /// The nearest line with a problem after or before `from`, going round at the ends.
    pub fn next_line(&self, from: Option<LineId>, forwards: bool) -> Result<Option<LineId>> {
        let mut blocks: Vec<(Side, usize)> =
            self.causes.iter().flat_map(|cause| &cause.blocks).map(|block| (block.0, block.1)).collect();
        blocks.sort_unstable();
        blocks.dedup();
        let here = from.map(|line| (line.side, self.index.block_number(line)));
        let is_beyond = |line: &LineId| from.is_none_or(|from| if forwards { *line > from } else { *line < from });
        if !forwards {
            blocks.reverse();
        }
        let ahead = blocks
            .iter()
            .filter(|block| here.is_none_or(|here| if forwards { **block >= here } else { **block <= here }));
        for (&(side, number), has_wrapped) in
            ahead.map(|block| (block, false)).chain(blocks.first().map(|block| (block, true)))
        {
            let block = &self.index.sides[side].blocks[number];
            let notes =
                self.notes(side, block, Rereader::new(&self.index, side).read(block)?, &mut Mapper::default(), None);
            let lines = notes.iter().map(|note| LineId { side, ordinal: block.first + u64::from(note.line) });
            let lines = lines.filter(|line| has_wrapped || is_beyond(line));
            if let Some(line) = if forwards { lines.min() } else { lines.max() } {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Whether any line of a block has a problem.
    pub(super) fn touches(&self, side: Side, number: usize) -> bool {
        self.causes
            .iter()
            .any(|cause| cause.blocks.binary_search_by_key(&(side, number), |block| (block.0, block.1)).is_ok())
    }

    /// The problems of a block that has just been read, by line. This maps the batch.
    pub(super) fn notes(
        &self,
        side: Side,
        block: &Block,
        batch: &mut Batch,
        mapper: &mut Mapper,
        only: Option<Kind>,
    ) -> Vec<Note> {
        let plan = &self.index.plan().sides[side];
        let is_wanted = |kind: Kind| only.is_none_or(|only| only == kind);
        // The reader has already noted a wrong width, which is most of what is ever wrong.
        if !matches!(only, Some(Kind::TooFewFields | Kind::TooManyFields)) {
            inspect::map_and_inspect(plan, batch, mapper);
        }
        let mut notes: Vec<Note> = batch.notes.iter().filter(|note| is_wanted(note.kind)).copied().collect();
        if only.is_none_or(|only| block.problems.iter().all(|(kind, _)| *kind != only)) {
            self.compare_lines(side, block, |line, kind, column| {
                let field = batch.file.dialect.order.get(column).copied().unwrap_or(0);
                notes.extend(row_of(batch, line).filter(|_| is_wanted(kind)).map(|row| Note::on(row, kind, field)));
            });
        }
        notes.sort_by_key(|note| (note.line, note.kind));
        notes
    }

    /// Calls `note` with the line, kind and column of each problem that takes other lines to see.
    fn compare_lines(&self, side: Side, block: &Block, mut note: impl FnMut(u32, Kind, usize)) {
        let (plan, own) = (self.index.plan(), &self.index.plan().sides[side]);
        let label = plan.drill.label.filter(|(labelled, _)| *labelled == side).map(|(_, column)| column);
        for (line, code) in (0..).zip(&block.fates) {
            let Fate::Keyed(id) = Fate::of_code(*code) else { continue };
            if let Some((kind, part)) = self.problem_of_key(id) {
                note(line, kind, own.key[part]);
            }
            if side == Side::Right
                && self.first_right.get(&id).is_some_and(|first| *first != block.first + u64::from(line))
            {
                // Where identical lines count once, a line that repeats a key must differ.
                note(
                    line,
                    if own.distinct && label.is_none() { Kind::Disagreement } else { Kind::RepeatedKey },
                    own.key[0],
                );
            }
        }
        if let Some(column) = label {
            let lines = self.index.labels.disagreeing(block.first..block.first + block.fates.len() as u64);
            lines.for_each(|ordinal| note((ordinal - block.first) as u32, Kind::Disagreement, column));
        }
    }

    /// What is wrong with every line that has this key, and in which part of it.
    fn problem_of_key(&self, id: u32) -> Option<(Kind, usize)> {
        let mut parts = key::parts(self.index.key(id));
        match self.near_miss(id) {
            Some(close) => {
                Some((Kind::NearMiss, parts.zip(key::parts(self.index.key(close))).position(|(a, b)| a != b)?))
            }
            None => Some((Kind::EmptyKey, parts.position(key::is_null_part)?)),
        }
    }

    fn count_causes(&self) -> Vec<Cause> {
        let index = &self.index;
        let kinds: Vec<Option<Kind>> =
            (0..index.key_count()).map(|id| self.problem_of_key(id).map(|(kind, _)| kind)).collect();
        let mut causes = BTreeMap::new();
        for side in Side::BOTH {
            let mut add = |kind, block, count| {
                let cause = causes.entry(kind).or_insert(Cause { kind, count: 0, blocks: Vec::new() });
                if cause.blocks.last().is_none_or(|last| (last.0, last.1) != (side, block)) {
                    cause.blocks.push((side, block, cause.count));
                }
                cause.count += count;
            };
            let blocks = index.sides[side].blocks.iter().enumerate();
            for (number, block) in blocks.clone() {
                block.problems.iter().for_each(|(kind, count)| add(*kind, number, u64::from(*count)));
            }
            if side == Side::Right || index.plan().drill.label.is_some_and(|(labelled, _)| labelled == side) {
                blocks.for_each(|(number, block)| self.compare_lines(side, block, |_, kind, _| add(kind, number, 1)));
                continue;
            }
            // Only keys can be at fault on this side, which is usually the large one, and weighing is far quicker.
            for kind in [Kind::NearMiss, Kind::EmptyKey].into_iter().filter(|kind| kinds.contains(&Some(*kind))) {
                let has_kind: Vec<bool> = kinds.iter().map(|of_key| *of_key == Some(kind)).collect();
                let counts = index.weigh_blocks(side, &has_kind).into_iter().enumerate();
                counts.filter(|(_, count)| *count > 0).for_each(|(number, count)| add(kind, number, count));
            }
        }
        causes.into_values().collect()
    }
}

fn near_misses(index: &Index) -> HashMap<u32, u32> {
    let mut families: HashMap<Vec<u8>, Vec<u32>> = HashMap::new();
    for id in (0..index.key_count()).filter(|id| !near::is_loose(index.key(*id)) && !key::is_null(index.key(*id))) {
        families.entry(near::loose(index.key(id)).into_owned()).or_default().push(id);
    }
    let mut near_misses = HashMap::new();
    for (loose, mut family) in families {
        family.extend(index.find_key(&loose).filter(|id| !family.contains(id) && !key::is_null(&loose)));
        family.sort_by_key(|id| index.key(*id));
        for side in Side::BOTH {
            let Some(partner) = family.iter().find(|id| index.lines(**id)[side] > 0) else { continue };
            near_misses.extend(family.iter().filter(|id| index.lines(**id)[side] == 0).map(|id| (*id, *partner)));
        }
    }
    near_misses
}
