//! Going back to the files for the text of a line.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::lines::{Block, Index};
use crate::engine::{Keys, key};
use crate::input::{Batch, LineId, Progress, ReadPath, Reader, Row, Staleness};
use crate::job::Side;

pub fn digest(lines: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(lines)
}

/// Reads blocks of one side, reusing its buffers.
pub struct Rereader<'a> {
    index: &'a Index,
    side: Side,
    reader: Option<Reader>,
}

impl<'a> Rereader<'a> {
    pub fn new(index: &'a Index, side: Side) -> Self {
        Self { index, side, reader: None }
    }

    /// The block's lines as they were when they were counted, or an error.
    pub(crate) fn read(&mut self, block: &Block) -> Result<Batch<'_>> {
        let file = &self.index.bound.inputs[self.side].files[block.chunk.file];
        let reader = self.reader.get_or_insert_with(|| Reader::new(Arc::clone(file)));
        reader.file = Arc::clone(file);
        reader.read(&*file.source.open()?, block.chunk, ReadPath::Fast).map_err(|error| file.source.failure(error))?;
        reader.number_lines(block.first_line, self.index.plan().sides[self.side].uses_virtual_columns());
        let batch = reader.batch();
        let is_unchanged = batch.lines as usize == block.fates.len() && digest(batch.raw()) == block.digest;
        ensure!(is_unchanged, "{} has changed since it was read", file.source.name);
        Ok(batch)
    }

    /// The block's bytes, not cut into lines. `None` unless they are just those that were counted.
    pub(crate) fn read_bytes<'b>(&self, block: &Block, buffer: &'b mut Vec<u8>) -> Option<&'b mut [u8]> {
        let source = &self.index.bound.inputs[self.side].files[block.chunk.file].source;
        buffer.resize((block.extent.end - block.extent.start) as usize, 0);
        let length = source.open().ok()?.read_at(buffer, block.extent.start).ok()?;
        (digest(&buffer[..length]) == block.digest).then_some(buffer)
    }
}

/// The row that a line of a batch starts, if it starts one.
pub fn row_of(batch: &Batch, line: u32) -> Option<Row> {
    let guess = batch.rows.get(line as usize).filter(|row| row.line == line);
    guess.or_else(|| batch.rows.get(batch.rows.binary_search_by_key(&line, |row| row.line).ok()?)).copied()
}

impl Index {
    /// Fails unless every file still holds the lines that were counted. A file that has grown is read again to check.
    pub fn verify_files(&self, progress: &Progress) -> Result<()> {
        for side in Side::BOTH {
            let mut has_grown = Vec::new();
            for file in &self.bound.inputs[side].files {
                file.source.verify()?;
                has_grown.push(file.source.staleness() == Some(Staleness::Grown));
            }
            let mut rereader = Rereader::new(self, side);
            for block in self.sides[side].blocks.iter().filter(|block| has_grown[block.chunk.file]) {
                progress.check()?;
                rereader.read(block)?;
            }
        }
        Ok(())
    }

    /// Visits each block that holds some of `ordinals`, which ascend, with those that it holds.
    pub(crate) fn for_blocks(
        &self,
        side: Side,
        ordinals: &[u64],
        visit: impl FnMut(&Block, &Batch, &[u64]),
    ) -> Result<()> {
        self.for_chosen_blocks(side, ordinals, |_, _| true, visit)
    }

    /// Like [`Self::for_blocks`], but a block is cut into lines only if it is chosen.
    pub(crate) fn for_chosen_blocks(
        &self,
        side: Side,
        mut ordinals: &[u64],
        mut is_chosen: impl FnMut(&Block, &Rereader) -> bool,
        mut visit: impl FnMut(&Block, &Batch, &[u64]),
    ) -> Result<()> {
        let mut rereader = Rereader::new(self, side);
        while let Some(&ordinal) = ordinals.first() {
            let block = self.block_of(LineId::on(side, ordinal));
            let (within, rest) = ordinals
                .split_at(ordinals.partition_point(|ordinal| *ordinal < block.first + block.fates.len() as u64));
            ensure!(!within.is_empty(), "there is no line {}", ordinal + 1);
            if is_chosen(block, &rereader) {
                visit(block, &rereader.read(block)?, within);
            }
            ordinals = rest;
        }
        Ok(())
    }

    /// The values that each of `ordinals`, in any order, carries to the reducer, as a key.
    pub fn carried(&self, side: Side, ordinals: &[u64]) -> Result<Carried> {
        let plan = &self.plan().sides[side];
        let mut carried = Carried { ordinals: ordinals.to_vec(), values: Keys::default(), count: plan.carried.len() };
        if carried.count == 0 {
            return Ok(carried);
        }
        carried.ordinals.sort_unstable();
        carried.ordinals.dedup();
        let mut of_block = Keys::default();
        self.for_blocks(side, &carried.ordinals, |block, batch, ordinals| {
            let rows: Vec<Row> =
                ordinals.iter().filter_map(|ordinal| row_of(batch, (ordinal - block.first) as u32)).collect();
            of_block.fill_verbatim(&batch.with(&rows, &[]), &plan.carried);
            (0..of_block.len()).for_each(|row| carried.values.push_from(&of_block, row));
        })?;
        Ok(carried)
    }
}

pub struct Carried {
    ordinals: Vec<u64>,
    values: Keys,
    count: usize,
}

impl Carried {
    pub fn of(&self, ordinal: u64) -> impl Iterator<Item = &[u8]> {
        let values = (self.count > 0).then(|| self.values.get(self.ordinals.partition_point(|known| *known < ordinal)));
        key::parts(values.unwrap_or_default()).take(self.count)
    }
}
