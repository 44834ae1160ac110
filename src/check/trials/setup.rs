//! The ways in which Hadoop may run the same job, and the experiments that get past a fault.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::check::inputs::{Case, CaseLine};
use crate::job::Side;
use crate::streaming::{KeyValue, Streaming};

const LEAST_SPLITS_PER_FILE: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub feed: Feed,
    pub combines: u8,
    pub order: ValueOrder,
    pub reducers: u32,
    /// Whole lines are sorted and passed on untouched, as `sort` does.
    pub is_pipe: bool,
    /// Sentinels: the lines of one more key, which each reducer reads first or last. What it prints for them is
    /// discounted.
    pub before: Case,
    pub after: Case,
    /// The sentinels' keys are changed after the mapper, since no line could be found that makes a key of its own.
    pub renames_sentinels: bool,
    pub isolation: Option<Isolation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feed {
    Files,
    Splits,
    /// One mapper reads every file, this side's first, without a split's variables.
    Concatenated(Side),
    /// Each file's first line comes twice, for a mapper that drops it.
    FirstLineTwice,
}

/// The order of one key's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueOrder {
    Sorted,
    Reversed,
    /// From each end in turn, which separates equal values.
    Interleaved,
    /// One side's before the other's, as a merge of the mappers' output may leave them.
    SideFirst(Side),
}

/// Where in a reducer's input a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    First,
    Last,
}

/// A way to give each key a reducer of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Isolation {
    /// Each key's lines are a job of their own.
    ByLine,
    /// By Hadoop's partitioner, for lines that each make several keys.
    ByPartition,
}

/// A record, and the side that its mapper read.
pub type SideRecord<'a> = (KeyValue<'a>, Side);

impl Setup {
    pub const PLAIN: Self = Self {
        feed: Feed::Files,
        combines: 0,
        order: ValueOrder::Sorted,
        reducers: 1,
        is_pipe: false,
        before: Vec::new(),
        after: Vec::new(),
        renames_sentinels: false,
        isolation: None,
    };

    pub fn sentinel(&self, edge: Edge) -> &Case {
        if edge == Edge::First { &self.before } else { &self.after }
    }

    pub fn with_sentinel(&self, edge: Edge, lines: &Case) -> Self {
        let mut setup = self.clone();
        if edge == Edge::First { &mut setup.before } else { &mut setup.after }.clone_from(lines);
        setup
    }

    pub fn has_sentinel(&self) -> bool {
        !self.before.is_empty() || !self.after.is_empty()
    }

    pub fn compare(&self, streaming: &Streaming, (a, _): &SideRecord, (b, _): &SideRecord) -> Ordering {
        if self.is_pipe { a.line.cmp(b.line) } else { streaming.comparator.compare(a.key, b.key) }
    }

    /// The lines that a reducer or combiner reads for records that are in key order.
    pub fn framed(&self, streaming: &Streaming, mut records: Vec<SideRecord>) -> Vec<u8> {
        let is_one_group = |a: &SideRecord, b: &SideRecord| {
            if self.is_pipe { a.0.key == b.0.key } else { self.compare(streaming, a, b).is_eq() }
        };
        let mut text = Vec::new();
        for group in records.chunk_by_mut(is_one_group) {
            group.sort_by_key(|(record, side)| (self.order == ValueOrder::SideFirst(side.other()), record.line));
            let last = group.len() - 1;
            let record = |index: usize| match self.order {
                ValueOrder::Sorted | ValueOrder::SideFirst(_) => group[index].0,
                ValueOrder::Reversed => group[last - index].0,
                ValueOrder::Interleaved => group[if index.is_multiple_of(2) { index / 2 } else { last - index / 2 }].0,
            };
            for KeyValue { line, key, value } in (0..=last).map(record) {
                let pieces = if self.is_pipe { [line, b"", b"", b"\n"] } else { streaming.reducer_line(key, value) };
                pieces.iter().for_each(|piece| text.extend_from_slice(piece));
            }
        }
        text
    }
}

impl ValueOrder {
    pub const ALL: [Self; 5] =
        [Self::Sorted, Self::Reversed, Self::Interleaved, Self::SideFirst(Side::Left), Self::SideFirst(Side::Right)];
}

impl Feed {
    /// The lines that each mapper reads, for one file.
    pub fn splits(self, lines: &[CaseLine], streaming: &Streaming) -> Vec<Case> {
        match self {
            Self::Splits => {
                lines.chunks(lines.len().div_ceil(self.maps_per_file(streaming))).map(<[_]>::to_vec).collect()
            }
            Self::FirstLineTwice => vec![[lines[0].repeated()].iter().chain(lines).cloned().collect_vec()],
            Self::Files | Self::Concatenated(_) => vec![lines.to_vec()],
        }
    }

    /// The number of the mapper that reads a file's nth split. It does not depend on which other files have lines.
    pub fn task_number(self, file: usize, split: usize, streaming: &Streaming) -> usize {
        file * self.maps_per_file(streaming) + split
    }

    pub fn maps_per_file(self, streaming: &Streaming) -> usize {
        if self == Self::Splits { streaming.maps.max(LEAST_SPLITS_PER_FILE) as usize } else { 1 }
    }
}
