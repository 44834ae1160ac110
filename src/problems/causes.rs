//! Every problem of both sides, counted exactly and listed on demand.
//!
//! Only counts are kept, for each cause and block. A list is made by reading the blocks again.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::compare::Comparisons;
use super::finding::Finding;
use crate::engine::NearMisses;
use crate::index::{Block, BlockId, Index, Rereader, notes_again, row_of};
use crate::input::{Batch, Kind, LineId, Note, Severity};
use crate::job::{Pair, Side};

pub struct Problems {
    pub index: Arc<Index>,
    /// Errors first.
    pub causes: Vec<Cause>,
    pub(crate) comparisons: Comparisons,
}

pub struct Cause {
    pub kind: Kind,
    pub count: u64,
    /// The blocks that have such problems, each with the number of them in earlier blocks.
    blocks: Vec<(BlockId, u64)>,
}

impl Cause {
    /// How many of its problems come before a block's, if the block has any.
    fn before(&self, block: BlockId) -> Option<u64> {
        Some(self.blocks[self.blocks.binary_search_by_key(&block, |(block, _)| *block).ok()?].1)
    }
}

impl Problems {
    pub fn new(index: Arc<Index>) -> Self {
        let comparisons = Comparisons::new(&index);
        Self { causes: count_causes(&index, &comparisons), comparisons, index }
    }

    pub fn count(&self, severity: Severity) -> u64 {
        self.causes.iter().filter(|cause| cause.kind.severity() == severity).map(|cause| cause.count).sum()
    }

    pub fn near_misses(&self) -> NearMisses {
        self.comparisons.near_misses(&self.index)
    }

    /// In order, the blocks that hold the first `limit` problems of every cause.
    pub fn blocks(&self, limit: u64) -> Vec<BlockId> {
        let blocks = self.causes.iter().map(|cause| cause.blocks.iter().take_while(|(_, before)| *before < limit));
        blocks.kmerge().map(|(block, _)| *block).dedup().collect()
    }

    /// Visits the problems in `blocks` that are among the first `limit` of their cause, each with that cause's index.
    pub fn survey(&self, blocks: &[BlockId], limit: u64, mut visit: impl FnMut(usize, Finding)) -> Result<()> {
        let mut rereaders = Pair::from_fn(|side| Rereader::new(&self.index, side));
        for &block in blocks {
            let batch = &rereaders[block.0].read(self.index.block(block))?;
            let notes = self.notes(block, batch, None);
            for (index, cause) in self.causes.iter().enumerate() {
                let wanted = cause.before(block).map_or(0, |before| limit.saturating_sub(before));
                let own = notes.iter().filter(|note| note.kind == cause.kind).take(wanted as usize);
                own.for_each(|note| visit(index, self.diagnose(block, batch, *note)));
            }
        }
        Ok(())
    }

    /// Visits the problems at the ascending indexes `numbers` in a cause's list.
    pub fn visit(
        &self,
        cause: &Cause,
        numbers: impl IntoIterator<Item = u64>,
        mut visit: impl FnMut(Finding),
    ) -> Result<()> {
        let mut rereaders = Pair::from_fn(|side| Rereader::new(&self.index, side));
        let mut numbers = numbers.into_iter().peekable();
        while let Some(&number) = numbers.peek() {
            let (block, before) = cause.blocks[cause.blocks.partition_point(|(_, before)| *before <= number) - 1];
            let batch = &rereaders[block.0].read(self.index.block(block))?;
            let notes = self.notes(block, batch, Some(cause.kind));
            ensure!(number - before < notes.len() as u64, "there is no problem {}", number + 1);
            while let Some(number) = numbers.next_if(|number| number - before < notes.len() as u64) {
                visit(self.diagnose(block, batch, notes[(number - before) as usize]));
            }
        }
        Ok(())
    }

    pub fn of_line(&self, line: LineId) -> Result<Vec<Finding>> {
        let (block, mut rereader) = (self.index.block_holding(line), Rereader::new(&self.index, line.side()));
        let batch = &rereader.read(self.index.block(block))?;
        let own = self.notes(block, batch, None).into_iter().filter(|note| self.line_of(block, *note) == line);
        Ok(own.map(|note| self.diagnose(block, batch, note)).collect())
    }

    /// The nearest line with a problem after or before `from`, going round at the ends.
    pub fn next_line(&self, from: Option<LineId>, forwards: bool) -> Result<Option<LineId>> {
        let mut blocks = self.blocks(u64::MAX);
        if !forwards {
            blocks.reverse();
        }
        let here = from.map(|line| self.index.block_holding(line));
        let is_beyond = |line: &LineId| from.is_none_or(|from| if forwards { *line > from } else { *line < from });
        let ahead = blocks
            .iter()
            .filter(|block| here.is_none_or(|here| if forwards { **block >= here } else { **block <= here }));
        for (&block, has_wrapped) in ahead.map(|block| (block, false)).chain(blocks.first().map(|block| (block, true)))
        {
            let notes = self.notes(block, &Rereader::new(&self.index, block.0).read(self.index.block(block))?, None);
            let lines =
                notes.iter().map(|note| self.line_of(block, *note)).filter(|line| has_wrapped || is_beyond(line));
            if let Some(line) = if forwards { lines.min() } else { lines.max() } {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    pub(crate) fn line_of(&self, block: BlockId, note: Note) -> LineId {
        LineId::on(block.0, self.index.block(block).first + u64::from(note.line))
    }

    /// The problems of a block that has just been read, by line. Only what was counted there is looked for.
    pub(crate) fn notes(&self, id: BlockId, batch: &Batch, only: Option<Kind>) -> Vec<Note> {
        let present =
            self.causes.iter().filter(|cause| only.is_none_or(|only| only == cause.kind) && cause.before(id).is_some());
        let (kinds, block) = (present.map(|cause| cause.kind).collect_vec(), self.index.block(id));
        let mut notes = notes_again(&self.index.plan().sides[id.0], *batch, block, &kinds);
        if kinds.iter().any(|kind| !block.has(*kind)) {
            self.comparisons.visit(&self.index, id.0, block, |line, kind, column| {
                let field = batch.file.dialect.order.get(column).copied().unwrap_or(0);
                notes.extend(row_of(batch, line).map(|row| Note::on(row, kind, field)));
            });
        }
        notes.retain(|note| kinds.contains(&note.kind));
        notes.sort_by_key(|note| (note.line, note.kind));
        notes
    }
}

fn count_causes(index: &Index, comparisons: &Comparisons) -> Vec<Cause> {
    let mut causes = BTreeMap::new();
    for side in Side::BOTH {
        let compares = comparisons.concern(index, side);
        let count_in = |block: &Block| {
            let mut counts: BTreeMap<Kind, u32> = block.problems.iter().copied().collect();
            if compares {
                comparisons.visit(index, side, block, |_, kind, _| *counts.entry(kind).or_default() += 1);
            }
            counts
        };
        let counted: Vec<_> = index.sides[side].blocks.par_iter().with_min_len(16).map(count_in).collect();
        for (number, counts) in counted.into_iter().enumerate() {
            for (kind, count) in counts {
                let cause = causes.entry(kind).or_insert(Cause { kind, count: 0, blocks: Vec::new() });
                cause.blocks.push(((side, number), cause.count));
                cause.count += u64::from(count);
            }
        }
    }
    causes.into_values().collect()
}
