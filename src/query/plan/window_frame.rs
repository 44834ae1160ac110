//! Which rows of its partition a row's window function reads, and folding values over them.

use std::ops::Range;

use itertools::Itertools;

/// Where a row stands, once rows are in the window's order.
#[derive(Clone)]
pub struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    /// The rows that `ORDER BY` does not tell from this one.
    pub ties: Range<usize>,
    /// How many sets of ties come before its own in the partition.
    pub ties_before: usize,
}

/// The first rows of the partitions, and of the sets of ties. Each list ends with the number of rows.
pub struct Starts {
    pub partitions: Vec<usize>,
    pub ties: Vec<usize>,
}

impl Starts {
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.partitions.iter().tuple_windows().flat_map(|(&start, &end)| {
            let own = self.ties[self.ties.partition_point(|tie| *tie < start)..].iter().copied();
            own.take_while(move |tie| *tie <= end).tuple_windows().enumerate().flat_map(
                move |(ties_before, (first, last))| {
                    (first..last).map(move |row| Place { row, partition: start..end, ties: first..last, ties_before })
                },
            )
        })
    }
}

/// One end of a frame.
pub enum Bound {
    Unbounded,
    /// So many rows after this one.
    Rows(isize),
    Ties,
    /// For each row, its sort key and the key that it reaches to. Both ascend within a partition.
    Keys {
        keys: Vec<i128>,
        reaches: Vec<i128>,
    },
}

pub struct Frame {
    pub start: Bound,
    pub end: Bound,
}

impl Frame {
    /// Neither end ever moves back from one row to the next.
    pub fn rows(&self, Place { row, partition, ties, .. }: &Place) -> Range<usize> {
        let edge = |bound: &Bound, is_end: bool| {
            let side = |rows: &Range<usize>| if is_end { rows.end } else { rows.start };
            match bound {
                Bound::Unbounded => side(partition),
                Bound::Ties => side(ties),
                Bound::Rows(rows) => {
                    side(&(*row..row + 1)).saturating_add_signed(*rows).clamp(partition.start, partition.end)
                }
                Bound::Keys { keys, reaches } => {
                    let is_before = |key: &i128| *key < reaches[*row] || (is_end && *key == reaches[*row]);
                    partition.start + keys[partition.clone()].partition_point(is_before)
                }
            }
        };
        let start = edge(&self.start, false);
        start..edge(&self.end, true).max(start)
    }
}

/// Folds the values in each frame, in time that does not depend on the frames' width. Nothing is ever subtracted, so
/// no error builds up.
pub fn slide<T: Copy>(
    frames: impl Iterator<Item = Range<usize>>,
    value: impl Fn(usize) -> Option<T>,
    fold: impl Fn(T, T) -> T,
) -> impl Iterator<Item = Option<T>> {
    // The frame's older rows, each folded with those after it and the oldest last; and the fold of its newer rows.
    let (mut older, mut newer, mut held) = (Vec::new(), None, 0..0);
    frames.map(move |frame| {
        let merge = |a: Option<T>, b: Option<T>| a.zip(b).map(|(a, b)| fold(a, b)).or(a).or(b);
        let dropped = frame.start - held.start;
        if dropped <= older.len() {
            older.truncate(older.len() - dropped);
        } else {
            held.end = held.end.max(frame.start);
            (older, newer) = (Vec::with_capacity(held.end - frame.start), None);
            for row in (frame.start..held.end).rev() {
                older.push(merge(value(row), older.last().copied().flatten()));
            }
        }
        newer = (held.end..frame.end).map(&value).fold(newer, merge);
        held = frame;
        merge(older.last().copied().flatten(), newer)
    })
}
