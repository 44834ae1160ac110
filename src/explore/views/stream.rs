//! The map output once it is sorted: what the reducers read.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use super::lines::{value_heading, value_text};
use crate::explore::table::{Entries, Heading, Link, Role, SharedTable, Table, Tone};
use crate::explore::{LineId, Timeline};
use crate::input::lock;
use crate::job::{Pair, Side};
use crate::join::Buckets;

/// Finding the lines behind any rows takes a pass over the index, so this many more on each side are found too.
const ROWS_AROUND: u64 = 2048;

/// A row for each value.
pub fn sorted_output(timeline: &Arc<Timeline>) -> SharedTable {
    Arc::new(Stream {
        timeline: Arc::clone(timeline),
        ends_keys: false,
        nearby: Mutex::default(),
        by_key: OnceLock::new(),
    })
}

/// A row for each step of the reduce stage: each value, and the end of each key.
pub fn reducer_input(timeline: &Arc<Timeline>) -> SharedTable {
    Arc::new(Stream {
        timeline: Arc::clone(timeline),
        ends_keys: true,
        nearby: Mutex::default(),
        by_key: OnceLock::new(),
    })
}

struct Stream {
    timeline: Arc<Timeline>,
    ends_keys: bool,
    nearby: Mutex<(Range<u64>, Vec<Option<LineId>>)>,
    /// Every line under its key. It takes 8 bytes a line, so it is made only for work on the whole table.
    by_key: OnceLock<Pair<Buckets<u64>>>,
}

impl Stream {
    fn reading(&self, row: u64) -> (u32, u64) {
        if self.ends_keys { self.timeline.reading_of_reduce_step(row) } else { self.timeline.reading_of_value(row) }
    }

    /// The line behind each row; none where a key ends.
    fn find_lines(&self, rows: impl Iterator<Item = u64>) -> Vec<Option<LineId>> {
        let mut wanted: Pair<Vec<(u32, u64)>> = Pair::default();
        let want = |row| {
            let (rank, value) = self.reading(row);
            let value = self.timeline.value(rank, value)?;
            wanted[value.side].push((self.timeline.key_at(rank), value.nth));
            Some((value.side, wanted[value.side].len() - 1))
        };
        let places: Vec<Option<(Side, usize)>> = rows.map(want).collect();
        let found = Pair::from_fn(|side| self.timeline.index().nth_lines(side, &wanted[side]));
        places
            .into_iter()
            .map(|place| place.map(|(side, place)| LineId { side, ordinal: found[side][place] }))
            .collect()
    }

    fn look_up_lines(&self, rows: &[u64]) -> Vec<Option<LineId>> {
        let (timeline, index) = (&self.timeline, self.timeline.index());
        let by_key = self
            .by_key
            .get_or_init(|| Pair::from_fn(|side| Buckets::new(index.key_count() as usize, index.keyed_lines(side))));
        let line = |(rank, value)| {
            let value = timeline.value(rank, value)?;
            Some(LineId {
                side: value.side,
                ordinal: by_key[value.side].get(timeline.key_at(rank))[value.nth as usize],
            })
        };
        rows.iter().map(|row| line(self.reading(*row))).collect()
    }

    fn lines(&self, rows: &[u64]) -> Vec<Option<LineId>> {
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Vec::new() };
        if rows.len() as u64 > ROWS_AROUND {
            return self.look_up_lines(rows);
        } else if last - first > ROWS_AROUND {
            return self.find_lines(rows.iter().copied());
        }
        let (known, lines) = &mut *lock(&self.nearby);
        if !known.contains(&first) || !known.contains(&last) {
            *known = first.saturating_sub(ROWS_AROUND)..self.row_count().min(last + ROWS_AROUND);
            *lines = self.find_lines(known.clone());
        }
        rows.iter().map(|row| lines[(row - known.start) as usize]).collect()
    }
}

impl Table for Stream {
    fn headings(&self) -> Vec<Heading> {
        vec![Role::Key.named("key"), value_heading(self.timeline.plan()), Role::Place.named("#")]
    }

    fn row_count(&self) -> u64 {
        if self.ends_keys {
            self.timeline.reduce_steps()
        } else {
            self.timeline.values_before(self.timeline.key_count())
        }
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (timeline, index, lines) = (&self.timeline, self.timeline.index(), self.lines(rows));
        let of_side =
            |side| lines.iter().flatten().filter(|line| line.side == side).map(|line| line.ordinal).collect::<Vec<_>>();
        let carried = Pair::try_from_fn(|side| index.carried(side, &of_side(side)))?;
        for (row, line) in rows.iter().zip(&lines) {
            let (rank, _) = self.reading(*row);
            out.add(|entry| match *line {
                Some(line) => {
                    let value = value_text(&index.plan().sides[line.side].tag, carried[line.side].of(line.ordinal));
                    entry.text(&index.key_text(timeline.key_at(rank))).text(&value).number(index.location(line).1);
                    (entry.link, entry.side) = (Link::Line(line), Some(line.side));
                }
                None => {
                    let is_last = rank + 1 == timeline.ranks_of(timeline.reducer_at(rank)).end;
                    entry.text(if is_last { "└ end of input: flush" } else { "└ end of key" }).runs_on = true;
                    (entry.link, entry.tone) = (Link::Key(timeline.key_at(rank)), Tone::Faint);
                }
            });
        }
        Ok(())
    }
}
