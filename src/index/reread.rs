//! Going back to the files for the text of a line.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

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
        let side = &self.index.plan().sides[self.side];
        reader.complete(block.first_line, side.uses_virtual_columns(), &side.periods);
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

    /// Each block that holds some of `ordinals`, which ascend, with those that it holds.
    pub(crate) fn blocks_holding<'o>(
        &self,
        side: Side,
        mut ordinals: &'o [u64],
    ) -> impl Iterator<Item = Result<(&Block, &'o [u64])>> {
        std::iter::from_fn(move || {
            let first = *ordinals.first()?;
            let block = self.block_of(LineId::on(side, first));
            let count = ordinals.partition_point(|ordinal| *ordinal < block.first + block.fates.len() as u64);
            let within = ordinals.split_off(..count).filter(|within| !within.is_empty());
            Some(within.map(|within| (block, within)).with_context(|| format!("there is no line {}", first + 1)))
        })
    }

    /// Reads and visits each of [`Self::blocks_holding`].
    pub(crate) fn for_blocks(
        &self,
        side: Side,
        ordinals: &[u64],
        mut visit: impl FnMut(&Block, &Batch, &[u64]),
    ) -> Result<()> {
        let mut rereader = Rereader::new(self, side);
        for held in self.blocks_holding(side, ordinals) {
            let (block, ordinals) = held?;
            visit(block, &rereader.read(block)?, ordinals);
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
