//! The ways in which Hadoop may run the same job.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::check::inputs::CaseLine;
use crate::job::Side;
use crate::streaming::{KeyValue, Streaming};

const SPLITS_PER_FILE: usize = 3;

/// The choices that Hadoop is free to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub feed: Feed,
    pub combines: u8,
    pub order: ValueOrder,
    pub reducers: u32,
    /// Whole lines are sorted and passed on untouched, as `sort` does.
    pub is_pipe: bool,
    /// Map output for one more key, which each reducer reads last.
    pub sentinel: Option<Arc<[u8]>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feed {
    Files,
    Splits,
    /// One mapper reads both sides, this one first, without Hadoop's variables.
    Concatenated(Side),
}

/// The order of one key's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueOrder {
    Sorted,
    Reversed,
    /// From each end in turn, which separates equal values.
    Interleaved,
}

impl Setup {
    pub const PLAIN: Self =
        Self { feed: Feed::Files, combines: 0, order: ValueOrder::Sorted, reducers: 1, is_pipe: false, sentinel: None };

    /// A label for how this setup differs from `other`.
    pub fn contrast(&self, other: &Self) -> &'static str {
        match self.reducers.cmp(&other.reducers) {
            Ordering::Less => "One reducer",
            Ordering::Greater => "Keys apart",
            Ordering::Equal if self.feed != other.feed => "Files uncut",
            Ordering::Equal if self.order != other.order => "Values sorted",
            Ordering::Equal => "No combiner",
        }
    }

    pub fn compare(&self, streaming: &Streaming, a: &KeyValue, b: &KeyValue) -> Ordering {
        if self.is_pipe { a.line.cmp(b.line) } else { streaming.comparator.compare(a.key, b.key) }
    }

    /// The lines that a reducer or combiner reads for records that are in key order.
    pub fn framed(&self, streaming: &Streaming, mut records: Vec<KeyValue>) -> Vec<u8> {
        let mut text = Vec::new();
        for group in records.chunk_by_mut(|a, b| {
            if self.is_pipe { a.key == b.key } else { streaming.comparator.compare(a.key, b.key).is_eq() }
        }) {
            group.sort_by_key(|record| record.line);
            let last = group.len() - 1;
            let record = |index: usize| match self.order {
                ValueOrder::Sorted => group[index],
                ValueOrder::Reversed => group[last - index],
                ValueOrder::Interleaved => group[if index.is_multiple_of(2) { index / 2 } else { last - index / 2 }],
            };
            for KeyValue { line, value, .. } in (0..=last).map(record) {
                // Keys that a comparator calls equal all read as the first of them.
                let pieces =
                    if self.is_pipe { [line, b"", b""] } else { [record(0).key, &streaming.to_reducer, value] };
                pieces.iter().for_each(|piece| text.extend_from_slice(piece));
                text.push(b'\n');
            }
        }
        text
    }
}

impl Feed {
    /// The lines that each mapper reads, for one file.
    pub fn splits(self, lines: &[CaseLine]) -> impl Iterator<Item = &[CaseLine]> {
        lines.chunks(lines.len().div_ceil(if self == Self::Splits { SPLITS_PER_FILE } else { 1 }))
    }
}
