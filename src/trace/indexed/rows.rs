//! The rows of a join, any of which is found without making those before it.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::lines::column_heading;
use super::verdicts::row_count;
use crate::engine::{Buckets, RowLayout, key};
use crate::index::Index;
use crate::input::LineId;
use crate::job::{Field, Output, Pair, Partners, Side};
use crate::table::{Entries, Heading, Link, SharedTable, Table, computed};

/// Every row, in the order that `run` prints them.
pub fn joined_rows(index: &Arc<Index>) -> SharedTable {
    let leader = index.bound.probe_side();
    let weights = Pair::from_fn(|side| {
        (0..index.key_count()).map(|id| partners(index, side, leader, id).len() as u64).collect_vec()
    });
    let (mut blocks, mut row_count) = (Vec::new(), 0_u64);
    for side in [leader, leader.other()] {
        for (block, rows) in
            index.weigh_blocks(side, &weights[side]).into_iter().enumerate().filter(|(_, rows)| *rows > 0)
        {
            blocks.push((row_count, side, block));
            row_count = row_count.saturating_add(rows);
        }
    }
    let lines_by_key = index.lines_by_key(leader.other());
    Arc::new(AllRows { index: Arc::clone(index), weights, blocks, lines_by_key, row_count })
}

/// The rows that one key makes; with no key, only their headings.
pub fn rows_of_key(index: &Arc<Index>, id: Option<u32>) -> SharedTable {
    match id {
        Some(id) => Arc::new(KeyRows { index: Arc::clone(index), id }),
        None => computed(headings(index), 0, |_, _| {}),
    }
}

/// The rows that each line with a key starts. Partners are numbered among the other side's lines with that key.
fn partners(index: &Index, side: Side, leader: Side, id: u32) -> Partners {
    let matching = if index.is_matched(id) { index.lines(id)[side.other()] } else { 0 };
    index.plan().how.partners(side, leader, 0..matching as usize)
}

/// A row's key, and its line on each side.
type RowOrigin = (u32, Pair<Option<u64>>);

fn headings(index: &Index) -> Vec<Heading> {
    let plan = index.plan();
    let Output::Rows(fields) = &plan.output else { return Vec::new() };
    let heading = |(field, name): (&Field, &String)| {
        let (side, column) = plan.column_of(*field);
        column_heading(index, side, column, name)
    };
    fields.iter().zip(&plan.header).map(heading).collect()
}

fn visit_origins(index: &Index, origins: &[RowOrigin], out: &mut Entries) -> Result<()> {
    let layout = RowLayout::new(index.plan());
    let carried = Pair::try_from_fn(|side| {
        index.carried(side, &origins.iter().filter_map(|origin| origin.1[side]).collect_vec())
    })?;
    for (id, lines) in origins {
        let values = Pair::from_fn(|side| lines[side].map(|ordinal| carried[side].of(ordinal).collect_vec()));
        let key = key::parts(index.key(*id)).collect_vec();
        out.add(|entry| {
            for value in layout.row(&key, Pair::from_fn(|side| values[side].as_deref())) {
                entry.text(&String::from_utf8_lossy(value.unwrap_or_default()));
            }
            let line = Side::BOTH.into_iter().find_map(|side| Some(LineId::on(side, lines[side]?)));
            entry.link = line.map_or(Link::Nothing, Link::Line);
        });
    }
    Ok(())
}

struct AllRows {
    index: Arc<Index>,
    /// For each key, how many rows each of its lines starts.
    weights: Pair<Vec<u64>>,
    /// The blocks that start any rows, each with how many rows come before.
    blocks: Vec<(u64, Side, usize)>,
    /// The lines of the side that starts no pairs.
    lines_by_key: Buckets<u64>,
    row_count: u64,
}

impl Table for AllRows {
    fn headings(&self) -> Vec<Heading> {
        headings(&self.index)
    }

    fn row_count(&self) -> u64 {
        self.row_count
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (index, mut origins) = (&self.index, Vec::with_capacity(rows.len()));
        let leader = index.bound.probe_side();
        let mut rows = rows.iter().copied().filter(|row| *row < self.row_count).peekable();
        while let Some(&row) = rows.peek() {
            let (mut before, side, block) = self.blocks[self.blocks.partition_point(|block| block.0 <= row) - 1];
            let block = &index.sides[side].blocks[block];
            for (&id, ordinal) in block.fates.iter().zip(block.first..) {
                let led = self.weights[side].get(id as usize).copied().unwrap_or(0);
                while let Some(row) = rows.next_if(|row| *row < before.saturating_add(led)) {
                    let partner = partners(index, side, leader, id).in_row((row - before) as usize);
                    let partner = partner.map(|nth| self.lines_by_key.get(id)[nth]);
                    origins.push((id, Pair::facing(side, Some(ordinal), partner)));
                }
                before = before.saturating_add(led);
            }
        }
        visit_origins(index, &origins, out)
    }
}

struct KeyRows {
    index: Arc<Index>,
    id: u32,
}

impl Table for KeyRows {
    fn headings(&self) -> Vec<Heading> {
        headings(&self.index)
    }

    fn row_count(&self) -> u64 {
        row_count(&self.index, self.id, self.index.lines(self.id)).try_into().unwrap_or(u64::MAX)
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (index, id) = (&self.index, self.id);
        let (lines, partners) = (index.lines(id), partners(index, Side::Left, Side::Left, id));
        let led = partners.len() as u64;
        let nth = |row: &u64| match row.checked_sub(lines.left.saturating_mul(led)) {
            Some(right) => Pair::new(None, Some(right)),
            None => Pair::new(Some(row / led), partners.in_row((row % led) as usize).map(|nth| nth as u64)),
        };
        let nths = rows.iter().map(nth).collect_vec();
        let mut found = Pair::from_fn(|side| {
            index.nth_lines(side, &nths.iter().filter_map(|nth| Some((id, nth[side]?))).collect_vec()).into_iter()
        });
        let origins =
            nths.iter().map(|nth| (id, Pair::from_fn(|side| nth[side].and_then(|_| found[side].next())))).collect_vec();
        visit_origins(index, &origins, out)
    }
}
