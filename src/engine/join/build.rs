//! The build side of the hash join, or of one partition, which is kept in memory.

use anyhow::{Result, ensure};

use crate::engine::aggregate::{Aggregator, Partials};
use crate::engine::keys::{Buckets, KeyTable, Keys, Match, Padded, key};
use crate::engine::map::{Records, Values};
use crate::job::{Output, Plan, Side, SidePlan};

pub struct BuildSide {
    /// Null keys have a number, and are never found.
    pub keys: KeyTable,
    pub partials: Partials,
    /// For a job with rows: the carried values of each line, in order of key number.
    values: Keys,
    /// Each key's range in `values`. `None` if no key is repeated, when a line's index is its key's number.
    lines_by_key: Option<Buckets<u32>>,
    /// The key of each line that reached the join, in the order that they came.
    line_keys: Vec<u32>,
    /// Each stretch of those lines that is from one file: the file, and how many lines.
    files: Vec<(usize, usize)>,
}

pub struct Builder<'a> {
    side: &'a SidePlan,
    keeps_lines: bool,
    keys: KeyTable,
    aggregator: Aggregator,
    values: Keys,
    line_keys: Vec<u32>,
    files: Vec<(usize, usize)>,
    ids: Vec<u32>,
}

/// Whether the result shows any of the side's lines.
pub fn keeps_lines(plan: &Plan, side: Side) -> bool {
    matches!(plan.output, Output::Rows(_)) && (side == Side::Left || plan.how.keeps_right())
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, side: Side) -> Self {
        let (keys, aggregator, values, line_keys, files, ids) = Default::default();
        Self {
            side: &plan.sides[side],
            keeps_lines: keeps_lines(plan, side),
            keys,
            aggregator,
            values,
            line_keys,
            files,
            ids,
        }
    }

    pub fn with_room_for(self, keys: usize) -> Self {
        Self { keys: KeyTable::with_capacity(keys), line_keys: Vec::with_capacity(keys), ..self }
    }

    /// `growth` is how many times as many lines there will be in the end, or 0 if that is unknown.
    pub fn add(&mut self, records: &impl Records, growth: f64) -> Result<()> {
        self.keys.intern_all(records.keys(), &mut self.ids);
        self.line_keys.extend_from_slice(&self.ids);
        self.keys.forecast(self.line_keys.len(), growth);
        ensure!(
            u32::try_from(self.line_keys.len()).is_ok(),
            "both sides have over 4 billion lines; use `joinscope hadoop`"
        );
        self.files.push((records.file(), self.ids.len()));
        let rows: Vec<Match> = (0..).zip(&self.ids).map(|(row, id)| Match { row, id: *id }).collect();
        self.aggregator.add_rows(self.side, records, &rows, self.keys.len());
        if self.keeps_lines {
            self.values.append(&records.values(self.side, Values::Carried, 0..rows.len()));
        }
        Ok(())
    }

    pub fn keys(&self) -> &KeyTable {
        &self.keys
    }

    pub fn memory(&self) -> usize {
        self.keys.memory() + self.aggregator.memory() + self.values.memory() + self.line_keys.capacity() * 4
    }

    pub fn finish(self) -> BuildSide {
        let Self { side, mut keys, aggregator, mut values, line_keys, files, .. } = self;
        for id in 0..keys.len() as u32 {
            if key::is_null(keys.get(id)) {
                keys.hide(id);
            }
        }
        let lines_by_key =
            (values.len() > keys.len()).then(|| Buckets::new(keys.len(), line_keys.iter().copied().zip(0..)));
        if let Some(by_key) = &lines_by_key {
            values = values.picked(by_key.items().iter().map(|line| *line as usize));
        }
        BuildSide { keys, partials: aggregator.finish(side), values, lines_by_key, line_keys, files }
    }
}

impl BuildSide {
    /// Where a key's lines are, for [`Self::values`].
    #[inline]
    pub fn lines_of(&self, id: u32) -> std::ops::Range<usize> {
        self.lines_by_key.as_ref().map_or(id as usize..id as usize + 1, |lines| lines.range(id))
    }

    /// The carried values of the lines, each as a key.
    pub fn values(&self) -> &Keys {
        &self.values
    }

    /// The key and carried values of each kept line, in the order that they came.
    pub fn lines(&self) -> impl Iterator<Item = (u32, Padded<'_>)> {
        let mut seen = vec![0_u32; self.keys.len()];
        self.line_keys[..self.values.len()].iter().map(move |id| {
            seen[*id as usize] += 1;
            (*id, self.values.padded(self.lines_of(*id).start + seen[*id as usize] as usize - 1))
        })
    }

    /// The keys of the lines, a stretch at a time, each with its file.
    pub fn keys_by_file(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let mut rest = &self.line_keys[..];
        self.files.iter().map(move |(file, lines)| (*file, rest.split_off(..*lines).unwrap_or_default()))
    }
}
