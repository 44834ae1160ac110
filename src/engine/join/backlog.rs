//! Blocks of bytes that wait their turn: in memory while there is room, and otherwise on disk.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use crate::resources::SpillFile;

/// The room that all backlogs share.
pub struct BlockStore {
    most_held: u64,
    held: AtomicU64,
    file: SpillFile,
}

pub enum Block {
    Held(Vec<u8>),
    Spilled(Range<u64>),
}

impl BlockStore {
    pub fn new(most_held: u64) -> Self {
        Self { most_held, held: 0.into(), file: SpillFile::default() }
    }

    /// Takes the bytes out of `buffer`.
    pub fn put(&self, buffer: &mut Vec<u8>) -> Result<Block> {
        let block = if self.held.load(Relaxed) + buffer.len() as u64 <= self.most_held {
            self.held.fetch_add(buffer.len() as u64, Relaxed);
            Block::Held(buffer.clone())
        } else {
            Block::Spilled(self.file.append(buffer)?)
        };
        buffer.clear();
        Ok(block)
    }

    pub fn take(&self, block: Block) -> Result<Vec<u8>> {
        match block {
            Block::Held(bytes) => {
                self.held.fetch_sub(bytes.len() as u64, Relaxed);
                Ok(bytes)
            }
            Block::Spilled(place) => {
                let mut bytes = vec![0; (place.end - place.start) as usize];
                self.file.read_at(&mut bytes, place.start)?;
                Ok(bytes)
            }
        }
    }
}
