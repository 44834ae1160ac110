//! The lines that are recorded, in their splits.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use hashbrown::HashSet;
use itertools::Itertools;

use crate::streaming::inputs::{ScriptFile, ScriptInput};
use crate::streaming::local::{FileSplit, splits_of};
use crate::streaming::rules::InputSplit;
use crate::text::byte_size;

/// An input with more lines or bytes than these is not recorded whole.
const MOST_LINES: usize = 20_000;
const MOST_BYTES: usize = 8 << 20;
/// How many of a larger input's first lines are taken, from all of its files together.
const FIRST_LINES: usize = 2000;
const BLOCK_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Excerpt {
    pub inputs: Vec<ScriptInput>,
    /// In the order of the inputs.
    pub splits: Vec<SplitLines>,
    pub coverage: Coverage,
    /// Reducers read a key's values in the order that they have among these lines, or else in that of the input.
    pub value_order: Vec<Vec<u8>>,
    /// How many times a combiner is run.
    pub combines: u8,
}

/// How much of the input an excerpt has.
#[derive(Clone)]
pub enum Coverage {
    Whole,
    /// Each file's first lines, until a sample has been taken.
    Preview,
    /// The same, since no sample of whole keys could be found.
    Start,
    /// Every line with one of these keys, out of so many lines. Records with other keys are dropped.
    Keys {
        keys: Arc<HashSet<Vec<u8>>>,
        of_lines: u64,
    },
    /// A line that the mapper fails on, after its file's first.
    Failure,
}

#[derive(Clone)]
pub struct SplitLines {
    pub input: usize,
    /// Its index among that input's files.
    pub file: usize,
    /// Its mapper's.
    pub number: usize,
    pub described: InputSplit,
    /// Each with its number in the file.
    pub lines: Vec<(u64, Arc<[u8]>)>,
}

impl Excerpt {
    /// All of a small input, cut into at least `maps` splits; of a large one, a preview.
    pub fn read(inputs: Vec<ScriptInput>, maps: u32) -> Result<Self> {
        match Self::read_within(&inputs, maps, MOST_LINES, MOST_BYTES)? {
            Some(whole) => Ok(whole),
            None => Self::preview(inputs),
        }
    }

    /// `None` if the inputs have more lines or bytes than these.
    pub(super) fn read_within(inputs: &[ScriptInput], maps: u32, lines: usize, bytes: usize) -> Result<Option<Self>> {
        let (files, mut splits, mut room) = (files_of(inputs).collect_vec(), Vec::new(), Some((lines, bytes)));
        let paths = files.iter().map(|(_, _, file)| file.path.clone()).collect_vec();
        let (mut files, mut current, mut numbers) = (files.iter(), (0, 0), 1..);
        for split in splits_of(&paths, maps.into())? {
            if let Some((input, file, _)) = (split.described().start == 0).then(|| files.next()).flatten() {
                (current, numbers) = ((*input, *file), 1..);
            }
            let mut lines = Vec::new();
            for_each_block(&split, |block| {
                let count = block.find_iter("\n").count();
                room = room.and_then(|(lines, bytes)| lines.checked_sub(count).zip(bytes.checked_sub(block.len())));
                lines.extend(block.lines().zip(&mut numbers).map(|(line, number)| (number, line.into())));
                if room.is_some() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            if room.is_none() {
                return Ok(None);
            }
            let (input, file) = current;
            splits.push(SplitLines { input, file, number: split.number, described: split.described(), lines });
        }
        Ok(Some(Self::new(inputs.to_vec(), splits, Coverage::Whole)))
    }

    fn preview(inputs: Vec<ScriptInput>) -> Result<Self> {
        let (files, mut splits) = (files_of(&inputs).count(), Vec::new());
        for (number, (input, file, ScriptFile { path, .. })) in files_of(&inputs).enumerate() {
            let (split, mut lines) = (FileSplit::whole(path)?, Vec::new());
            for_each_block(&split, |block| {
                let first = (1..).zip(block.lines()).take(FIRST_LINES.div_ceil(files));
                lines.extend(first.map(|(number, line)| (number, line.into())));
                ControlFlow::Break(())
            })?;
            splits.push(SplitLines { input, file, number, described: split.described(), lines });
        }
        Ok(Self::new(inputs, splits, Coverage::Preview))
    }

    /// Lines that are in no file. Each split comes with the name of its file, and a file's splits stand together.
    pub fn of_splits(splits: Vec<(String, Vec<Arc<[u8]>>)>) -> Self {
        let (mut inputs, mut all) = (Vec::new(), Vec::new());
        for (input, (name, own)) in splits.into_iter().chunk_by(|(name, _)| name.clone()).into_iter().enumerate() {
            let (path, mut numbers, mut start) = (PathBuf::from(&name), 1.., 0);
            for (_, lines) in own {
                let length = lines.iter().map(|line| line.len() + 1).sum();
                let described = InputSplit { url: InputSplit::url_of(&path), start, length };
                let lines = lines.into_iter().zip(&mut numbers).map(|(line, number)| (number, line)).collect();
                all.push(SplitLines { input, file: 0, number: all.len(), described, lines });
                start += length;
            }
            inputs.push(ScriptInput { files: vec![ScriptFile::named(&name, path)], title: name });
        }
        Self::new(inputs, all, Coverage::Whole)
    }

    fn new(inputs: Vec<ScriptInput>, splits: Vec<SplitLines>, coverage: Coverage) -> Self {
        Self { inputs, splits, coverage, value_order: Vec::new(), combines: 1 }
    }

    pub fn file_of(&self, split: &SplitLines) -> &ScriptFile {
        &self.inputs[split.input].files[split.file]
    }

    pub fn urls(&self) -> Vec<String> {
        files_of(&self.inputs).map(|(_, _, file)| InputSplit::url_of(&file.path)).collect()
    }
}

/// Each file, after the index of its input and its own index there.
fn files_of(inputs: &[ScriptInput]) -> impl Iterator<Item = (usize, usize, &ScriptFile)> {
    inputs
        .iter()
        .enumerate()
        .flat_map(|(input, own)| own.files.iter().enumerate().map(move |(index, it)| (input, index, it)))
}

/// Hands `take` the split's lines, about a mebibyte at a time.
pub(super) fn for_each_block(split: &FileSplit, take: impl FnMut(Vec<u8>) -> ControlFlow<()>) -> Result<()> {
    let mut blocks = Blocks { waiting: Vec::new(), take, has_stopped: false };
    let copied = split.copy_lines(&mut blocks).and_then(|_| blocks.flush());
    if blocks.has_stopped { Ok(()) } else { copied.with_context(|| format!("cannot read {}", split.path.display())) }
}

struct Blocks<F> {
    waiting: Vec<u8>,
    take: F,
    has_stopped: bool,
}

impl<F: FnMut(Vec<u8>) -> ControlFlow<()>> Write for Blocks<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.waiting.extend(bytes);
        if self.waiting.len() >= BLOCK_BYTES {
            self.flush()?;
        }
        if self.waiting.len() > MOST_BYTES {
            return Err(io::Error::other(format!(
                "a line of over {} cannot be recorded",
                byte_size(MOST_BYTES as u64)
            )));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let Some(last) = self.waiting.rfind_byte(b'\n') else { return Ok(()) };
        let rest = self.waiting.split_off(last + 1);
        self.has_stopped = (self.take)(std::mem::replace(&mut self.waiting, rest)).is_break();
        if self.has_stopped { Err(io::Error::other("no more lines are wanted")) } else { Ok(()) }
    }
}
