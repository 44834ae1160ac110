//! Finding the line behind each record of the sorted map output, which is never made.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use itertools::Itertools;

use super::lines::value_text;
use crate::engine::Buckets;
use crate::index::Index;
use crate::input::{LineId, lock};
use crate::job::{Pair, Side};
use crate::trace::records::SortedRecord;
use crate::trace::shuffle::Shuffle;

/// Finding the lines behind any records takes a pass over the index, so this many more each way are found too.
const RECORDS_AROUND: u64 = 2048;

/// The lines of each side among a key's first `count` values, which come in the order of their tags.
pub fn lines_among(index: &Index, key: u32, count: u64) -> Pair<u64> {
    let ([first, _], lines) = (index.plan().sides_by_tag(), index.lines(key));
    Pair::facing(first, count.min(lines[first]), count.saturating_sub(lines[first]).min(lines[first.other()]))
}

/// The side that a key's nth value comes from, and how many earlier lines of that side have the key.
pub fn source_of_value(index: &Index, key: u32, value: u64) -> (Side, u64) {
    let [first, second] = index.plan().sides_by_tag();
    value.checked_sub(index.lines(key)[first]).map_or((first, value), |nth| (second, nth))
}

/// Which of its key's values a line gives.
pub fn value_of_line(index: &Index, key: u32, line: LineId) -> u64 {
    let [first, _] = index.plan().sides_by_tag();
    index.rank_in_key(line, key) + if line.side() == first { 0 } else { index.lines(key)[first] }
}

/// Remembers lines that it has found. Every call must be given the same index and shuffle.
#[derive(Default)]
pub struct SortedLines {
    nearby: Mutex<(Range<u64>, Vec<LineId>)>,
    /// Every line under its key. It takes 8 bytes a line, so it is made only for work on the whole output.
    by_key: OnceLock<Pair<Buckets<u64>>>,
}

impl SortedLines {
    pub fn records(&self, index: &Index, shuffle: &Shuffle, indexes: &[u64]) -> Result<Vec<SortedRecord>> {
        let lines = self.lines(index, shuffle, indexes);
        let of_side = |side| lines.iter().filter(|line| line.side() == side).map(|line| line.ordinal).collect_vec();
        let carried = Pair::try_from_fn(|side| index.carried(side, &of_side(side)))?;
        let value =
            |line: LineId| value_text(&index.plan().sides[line.side()].tag, carried[line.side()].of(line.ordinal));
        Ok(lines.iter().map(|&line| SortedRecord { line: Some(line), value: value(line) }).collect())
    }

    fn lines(&self, index: &Index, shuffle: &Shuffle, indexes: &[u64]) -> Vec<LineId> {
        let (Some(&first), Some(&last)) = (indexes.first(), indexes.last()) else { return Vec::new() };
        let wanted = |at: u64| {
            let (rank, value) = shuffle.reading_of_value(at);
            let (side, nth) = source_of_value(index, shuffle.key_at(rank), value);
            NthLine { key: shuffle.key_at(rank), side, nth }
        };
        if indexes.len() as u64 > RECORDS_AROUND {
            let by_key = self.by_key.get_or_init(|| Pair::from_fn(|side| index.lines_by_key(side)));
            let line = |NthLine { key, side, nth }| LineId::on(side, by_key[side].get(key)[nth as usize]);
            return indexes.iter().copied().map(wanted).map(line).collect();
        } else if last - first > RECORDS_AROUND {
            return search(index, &indexes.iter().copied().map(wanted).collect_vec());
        }
        let (known, lines) = &mut *lock(&self.nearby);
        if first < known.start || last >= known.end {
            *known = first.saturating_sub(RECORDS_AROUND)..shuffle.all_values().min(last + RECORDS_AROUND);
            *lines = search(index, &known.clone().map(wanted).collect_vec());
        }
        indexes.iter().map(|at| lines[(at - known.start) as usize]).collect()
    }
}

/// A side's nth line with a key.
struct NthLine {
    key: u32,
    side: Side,
    nth: u64,
}

fn search(index: &Index, wanted: &[NthLine]) -> Vec<LineId> {
    let mut found = Pair::from_fn(|side| {
        let own = wanted.iter().filter(|line| line.side == side).map(|line| (line.key, line.nth));
        index.nth_lines(side, &own.collect_vec()).into_iter()
    });
    wanted.iter().filter_map(|line| Some(LineId::on(line.side, found[line.side].next()?))).collect()
}
