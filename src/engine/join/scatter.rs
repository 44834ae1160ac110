//! Dealing a side's records out to partitions as bytes, and reading them back.
//!
//! A record is its key, its amounts, and each list of values that the join needs. A text comes after its length. The
//! byte [`NEW_FILE`] and a file's index come before a block's first record, and wherever the file changes.

use anyhow::Result;
use prefetch_index::prefetch_index;

use super::build::keeps_lines;
use crate::engine::keys::{Keys, PREFETCH_DISTANCE, Padded, append_padded, key};
use crate::engine::map::{Records, Values};
use crate::engine::near::fingerprint;
use crate::job::{Plan, Side, SidePlan};
use crate::value::Decimal;

pub const PARTITIONS: usize = 256;
const BLOCK_BYTES: usize = 7 << 10;
/// A length that takes four more bytes.
const LONG_TEXT: u8 = 254;
const NEW_FILE: u8 = 255;

/// The lists of values that a side's records hold.
pub fn lists_of(plan: &Plan, side: Side) -> Vec<Values> {
    let own = &plan.sides[side];
    let others = [
        (!own.grouped.is_empty(), Values::Grouped),
        (keeps_lines(plan, side), Values::Carried),
        (own.distinct, Values::All),
    ];
    let others = others.into_iter().filter_map(|(is_needed, values)| is_needed.then_some(values));
    (0..own.counted.len()).map(Values::Counted).chain(others).collect()
}

/// A block that is being filled for each partition.
pub struct Scatter {
    blocks: Vec<OpenBlock>,
}

#[derive(Clone, Default)]
struct OpenBlock {
    bytes: Vec<u8>,
    records: usize,
    file: Option<usize>,
}

impl Default for Scatter {
    fn default() -> Self {
        Self { blocks: vec![OpenBlock::default(); PARTITIONS] }
    }
}

impl Scatter {
    /// `hand_over` empties a full block. It also gets its partition, and its number of records.
    pub fn add(
        &mut self,
        records: &impl Records,
        lists: &[Keys],
        mut hand_over: impl FnMut(usize, &mut Vec<u8>, usize) -> Result<()>,
    ) -> Result<()> {
        let (keys, file) = (records.keys(), records.file());
        // A key and its near misses have one fingerprint, so they meet in one partition.
        let partition_of = |key| (fingerprint(key).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8;
        let partitions: Vec<u8> = keys.iter().map(partition_of).collect();
        for (record, partition) in partitions.iter().copied().map(usize::from).enumerate() {
            if let Some(later) = partitions.get(record + PREFETCH_DISTANCE) {
                let bytes = &self.blocks[usize::from(*later)].bytes;
                prefetch_index(bytes, bytes.len() + 32);
            }
            let block = &mut self.blocks[partition];
            if block.file.replace(file) != Some(file) {
                block.bytes.push(NEW_FILE);
                block.bytes.extend_from_slice(&(file as u32).to_le_bytes());
            }
            write_text(keys, record, &mut block.bytes);
            for amount in records.amounts(record) {
                amount.pack(&mut block.bytes);
            }
            for list in lists {
                write_text(list, record, &mut block.bytes);
            }
            block.records += 1;
            if block.bytes.len() >= BLOCK_BYTES {
                block.file = None;
                hand_over(partition, &mut block.bytes, std::mem::take(&mut block.records))?;
            }
        }
        Ok(())
    }

    pub fn finish(self, mut hand_over: impl FnMut(usize, &mut Vec<u8>, usize) -> Result<()>) -> Result<()> {
        let mut filled = self.blocks.into_iter().enumerate().filter(|(_, block)| block.records > 0);
        filled.try_for_each(|(partition, mut block)| hand_over(partition, &mut block.bytes, block.records))
    }
}

#[inline(always)]
fn write_text(list: &Keys, index: usize, out: &mut Vec<u8>) {
    let (bytes, length) = list.padded(index);
    match length {
        length if length < LONG_TEXT.into() => out.push(length as u8),
        length => out.extend([LONG_TEXT].into_iter().chain((length as u32).to_le_bytes())),
    }
    append_padded(bytes, length, out);
}

/// Records of one partition and one file, as they are read back.
pub struct Gathered<'a> {
    kinds: &'a [Values],
    measured: usize,
    file: usize,
    keys: Keys,
    amounts: Vec<Decimal>,
    lists: Vec<Keys>,
}

impl<'a> Gathered<'a> {
    pub fn new(side: &SidePlan, kinds: &'a [Values]) -> Self {
        let (keys, amounts, lists) = (Keys::default(), Vec::new(), vec![Keys::default(); kinds.len()]);
        Self { kinds, measured: side.measured.len(), file: 0, keys, amounts, lists }
    }

    /// Adds the records of `block`, up to any that are from another file. Returns the rest.
    pub fn read<'b>(&mut self, mut block: &'b [u8]) -> &'b [u8] {
        while let Some(&first) = block.first() {
            if first == NEW_FILE {
                let (file, rest) = read_number(&block[1..]);
                if !self.keys.is_empty() && file != self.file {
                    break;
                }
                (self.file, block) = (file, rest);
            }
            read_text(&mut block, &mut self.keys);
            for _ in 0..self.measured {
                self.amounts.push(Decimal::unpack(&mut block));
            }
            for list in &mut self.lists {
                read_text(&mut block, list);
            }
        }
        block
    }

    pub fn clear(&mut self) {
        self.lists.iter_mut().chain([&mut self.keys]).for_each(Keys::clear);
        self.amounts.clear();
    }

    pub fn list(&self, which: Values) -> Option<&Keys> {
        Some(&self.lists[self.kinds.iter().position(|kind| *kind == which)?])
    }

    /// Keeps only these records.
    pub fn retain(&mut self, kept: &[usize]) {
        self.amounts = kept.iter().flat_map(|record| self.amounts(*record)).copied().collect();
        self.lists.iter_mut().chain([&mut self.keys]).for_each(|list| *list = list.picked(kept.iter().copied()));
    }
}

#[inline(always)]
fn read_text(bytes: &mut &[u8], list: &mut Keys) {
    let (length, text) = if bytes[0] == LONG_TEXT { read_number(&bytes[1..]) } else { (bytes[0].into(), &bytes[1..]) };
    list.push_padded(text, length);
    *bytes = &text[length..];
}

fn read_number(bytes: &[u8]) -> (usize, &[u8]) {
    let (number, rest) = bytes.split_first_chunk().expect("records are written whole");
    (u32::from_le_bytes(*number) as usize, rest)
}

impl Records for Gathered<'_> {
    fn file(&self) -> usize {
        self.file
    }

    fn keys(&self) -> &Keys {
        &self.keys
    }

    #[inline]
    fn amounts(&self, record: usize) -> &[Decimal] {
        &self.amounts[record * self.measured..][..self.measured]
    }

    fn values(&self, _: &SidePlan, which: Values, records: impl Iterator<Item = usize>) -> Keys {
        self.list(which).expect("the join asks only for what it scattered").picked(records)
    }

    fn carried<'r>(&'r self, _: &SidePlan) -> impl Fn(usize, &mut [Padded<'r>]) {
        let carried = self.list(Values::Carried);
        move |record, values| carried.into_iter().for_each(|carried| key::split(carried.padded(record), values))
    }
}
