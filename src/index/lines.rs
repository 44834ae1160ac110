//! What is remembered of both sides: a key number for each line, and where each block of lines is.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::labels::Labels;
use crate::engine::{Account, BoundJob, Buckets, KeyTable, Keys, Partials, key};
use crate::input::{Chunk, Kind, LineId};
use crate::job::{Pair, Plan, Side};
use crate::streaming::map_line;
use crate::text::base_name;

/// What became of a line in the map stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Keyed(u32),
    LeftOut,
    Repeated,
    Filtered,
    Skipped,
}

impl Fate {
    /// The fate as a `u32`: a key's number, or one of the four highest numbers for a fate with no key.
    pub(crate) const fn code(self) -> u32 {
        match self {
            Self::Keyed(key) => key,
            Self::LeftOut => u32::MAX - 3,
            Self::Repeated => u32::MAX - 2,
            Self::Filtered => u32::MAX - 1,
            Self::Skipped => u32::MAX,
        }
    }

    pub(crate) fn of_code(code: u32) -> Self {
        let keyless = [Self::LeftOut, Self::Repeated, Self::Filtered, Self::Skipped];
        keyless.into_iter().find(|fate| fate.code() == code).unwrap_or(Self::Keyed(code))
    }

    #[inline]
    pub(crate) fn is_keyed(code: u32) -> bool {
        code < Self::LeftOut.code()
    }

    pub fn key(self) -> Option<u32> {
        if let Self::Keyed(key) = self { Some(key) } else { None }
    }
}

/// The lines of one chunk.
pub struct Block {
    pub(crate) chunk: Chunk,
    /// Where its lines are in the file.
    pub(crate) extent: std::ops::Range<u64>,
    /// Its first line's number in the file, and ordinal in the side.
    pub(crate) first_line: u64,
    pub(crate) first: u64,
    /// Each line's [`Fate::code`].
    pub(crate) fates: Box<[u32]>,
    /// A hash of its bytes, so that a rewritten file is never shown as the one that was counted.
    pub(crate) digest: u64,
    /// Every line has a key, whose parts are its columns' values as they are written.
    pub(crate) has_verbatim_keys: bool,
    /// How many problems of each kind the lines have on their own.
    pub(crate) problems: Vec<(Kind, u32)>,
}

/// A block, by its side and its index in that side.
pub type BlockId = (Side, usize);

impl Block {
    /// Whether any of its lines has this problem on its own.
    pub(crate) fn has(&self, kind: Kind) -> bool {
        self.problems.iter().any(|(present, _)| *present == kind)
    }
}

#[derive(Default)]
pub struct SideIndex {
    pub blocks: Vec<Block>,
    pub partials: Partials,
}

/// Immutable once built, so threads share it without locks.
pub struct Index {
    pub bound: Arc<BoundJob>,
    pub accounts: Pair<Account>,
    /// Only the start of a side was read.
    pub is_partial: bool,
    pub(crate) keys: KeyTable,
    pub(crate) sides: Pair<SideIndex>,
    pub(crate) labels: Labels,
    /// For each part of a key that has several, its value in every key.
    pub(crate) key_parts: Vec<OnceLock<Keys>>,
}

impl Index {
    pub fn plan(&self) -> &Plan {
        &self.bound.plan
    }

    /// Keys are numbered from 0, in no particular order.
    pub fn key_count(&self) -> u32 {
        self.keys.len() as u32
    }

    pub fn key(&self, id: u32) -> &[u8] {
        self.keys.get(id)
    }

    /// One part of every key, by the key's number.
    pub(crate) fn part_of_keys(&self, part: usize) -> &Keys {
        if self.key_parts.len() == 1 {
            return self.keys.keys();
        }
        self.key_parts[part].get_or_init(|| {
            let mut values = Keys::default();
            self.keys.keys().iter().for_each(|key| values.push(key::part(key, part)));
            values
        })
    }

    /// The key as the mapper prints it.
    pub fn key_text(&self, id: u32) -> String {
        map_line::key_text(self.key(id))
    }

    pub fn find_key(&self, key: &[u8]) -> Option<u32> {
        self.keys.find(key)
    }

    /// How many lines of each side have the key.
    pub fn lines(&self, id: u32) -> Pair<u64> {
        Pair::from_fn(|side| self.sides[side].partials.lines(id))
    }

    pub fn is_matched(&self, id: u32) -> bool {
        key::is_matched(self.key(id), self.lines(id))
    }

    pub fn partials(&self) -> Pair<&Partials> {
        Pair::from_fn(|side| &self.sides[side].partials)
    }

    pub fn places(&self) -> Pair<&[u32]> {
        Pair::from_fn(|side| &self.accounts[side].places[..])
    }

    /// The number of lines in the side, whatever became of them.
    pub fn line_count(&self, side: Side) -> u64 {
        self.sides[side].blocks.last().map_or(0, |block| block.first + block.fates.len() as u64)
    }

    pub(crate) fn block_holding(&self, line: LineId) -> BlockId {
        (
            line.side(),
            self.sides[line.side()].blocks.partition_point(|block| block.first <= line.ordinal).saturating_sub(1),
        )
    }

    pub(crate) fn block(&self, (side, number): BlockId) -> &Block {
        &self.sides[side].blocks[number]
    }

    pub(crate) fn block_of(&self, line: LineId) -> &Block {
        self.block(self.block_holding(line))
    }

    pub fn fate(&self, line: LineId) -> Fate {
        let block = self.block_of(line);
        Fate::of_code(block.fates[(line.ordinal - block.first) as usize])
    }

    /// The file's index among the side's files, and the line's number in it.
    pub fn location(&self, line: LineId) -> (usize, u64) {
        let block = self.block_of(line);
        (block.chunk.file, block.first_line + line.ordinal - block.first)
    }

    /// `FILE:LINE`
    pub fn place(&self, line: LineId) -> String {
        let (file, number) = self.location(line);
        format!("{}:{number}", self.bound.inputs[line.side()].files[file].source.name)
    }

    /// `FILE:LINE` without the file's folder, for where room is short.
    pub fn short_place(&self, line: LineId) -> String {
        base_name(&self.place(line)).to_owned()
    }

    /// The line with this number in a file, or the nearest that there is.
    pub fn line_at(&self, side: Side, file: usize, number: u64) -> Option<LineId> {
        let blocks = &self.sides[side].blocks;
        let after = blocks.partition_point(|block| (block.chunk.file, block.first_line) <= (file, number.max(1)));
        let block = blocks.get(after.saturating_sub(1)).filter(|block| block.chunk.file == file)?;
        let within = number.saturating_sub(block.first_line);
        Some(LineId::on(side, block.first + within.min(block.fates.len() as u64 - 1)))
    }

    /// The line with this number in a file of the side, by the file's name if the side has several.
    pub fn line_in(&self, side: Side, file: Option<&str>, number: u64) -> Option<LineId> {
        let files = &self.bound.inputs[side].files;
        let file = file
            .map_or((files.len() == 1).then_some(0), |name| files.iter().position(|file| &*file.source.name == name))?;
        self.line_at(side, file, number).filter(|line| self.location(*line) == (file, number))
    }

    /// Each line of the side that has a key, with that key.
    pub(crate) fn keyed_lines(&self, side: Side) -> impl Iterator<Item = (u32, u64)> + Clone {
        let lines = self.sides[side].blocks.iter().flat_map(|block| block.fates.iter().copied().zip(block.first..));
        lines.filter(|(code, _)| *code < self.key_count())
    }

    /// The side's lines under their keys, each key's in the order read.
    pub(crate) fn lines_by_key(&self, side: Side) -> Buckets<u64> {
        Buckets::new(self.key_count() as usize, self.keyed_lines(side))
    }

    /// For each block, the sum over its lines of their keys' weights.
    pub(crate) fn weigh_blocks<W: Copy + Into<u64> + Sync>(&self, side: Side, weights: &[W]) -> Vec<u64> {
        let weigh =
            |block: &Block| block.fates.iter().filter_map(|code| Some((*weights.get(*code as usize)?).into())).sum();
        self.sides[side].blocks.par_iter().with_min_len(16).map(weigh).collect()
    }

    /// The side's lines that have any of `keys`, in order.
    pub fn lines_with(&self, side: Side, keys: &[u32]) -> Vec<u64> {
        let mut is_wanted = vec![false; self.keys.len()];
        keys.iter().for_each(|key| is_wanted[*key as usize] = true);
        let is_wanted = &is_wanted;
        let of_block = |block: &Block| -> Vec<u64> {
            let lines = block.fates.iter().zip(block.first..);
            lines
                .filter(|(code, _)| is_wanted.get(**code as usize) == Some(&true))
                .map(|(_, ordinal)| ordinal)
                .collect()
        };
        self.sides[side].blocks.par_iter().with_min_len(16).flat_map_iter(of_block).collect()
    }

    /// For each `(key, n)`, the side's nth line with that key. One pass serves them all.
    pub fn nth_lines(&self, side: Side, wanted: &[(u32, u64)]) -> Vec<u64> {
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        order.sort_by_key(|request| wanted[*request]);
        // For each key: one more than its next request's position in `order` (0 if none), and its lines seen so far.
        let mut next = vec![0_u32; self.keys.len()];
        let mut seen = vec![0_u64; self.keys.len()];
        for (position, request) in order.iter().enumerate().rev() {
            next[wanted[*request].0 as usize] = position as u32 + 1;
        }
        let (mut found, mut missing) = (vec![0; wanted.len()], wanted.len());
        for block in &self.sides[side].blocks {
            if missing == 0 {
                break;
            }
            for (&key, ordinal) in block.fates.iter().zip(block.first..) {
                let Some(next) = next.get_mut(key as usize).filter(|next| **next > 0) else { continue };
                while let Some(request) =
                    order.get(*next as usize - 1).filter(|request| wanted[**request] == (key, seen[key as usize]))
                {
                    (found[*request], missing, *next) = (ordinal, missing - 1, *next + 1);
                }
                seen[key as usize] += 1;
            }
        }
        found
    }

    /// How many earlier lines of its side have this line's key.
    pub fn rank_in_key(&self, line: LineId, key: u32) -> u64 {
        let earlier = self.sides[line.side()].blocks.iter().take_while(|block| block.first < line.ordinal);
        let count = |block: &Block| {
            block.fates.iter().take((line.ordinal - block.first) as usize).filter(|code| **code == key).count()
        };
        earlier.map(count).sum::<usize>() as u64
    }
}
