//! One side's lines, added up under each key.
//!
//! A cell stands for all the lines that share a key and the values that their side is grouped by.
//! Totals multiply cells, so a many-to-many key never has its rows spelled out.

use hashbrown::{HashMap, HashSet};
use itertools::Either;

use super::key::write_key;
use super::{Buckets, KeyTable, Mapper, Match};
use crate::input::{Batch, ColumnReader};
use crate::job::SidePlan;
use crate::text::{Decimal, is_null};

/// Cells that are still being added to. If the side has no grouped column, a cell's number is its key's.
#[derive(Clone, Default)]
pub struct Tally {
    lines: Vec<u64>,
    /// For each cell, the sum of each summed column.
    sums: Vec<Decimal>,
    groups: KeyTable,
    /// The key and group of each cell, and the way back.
    owners: Vec<(u32, u32)>,
    by_owner: HashMap<(u32, u32), u32>,
    values: KeyTable,
    /// Cell, counted column and value.
    seen: HashSet<(u32, u32, u32)>,
    scratch: Vec<u8>,
}

/// Finished cells, found by key.
#[derive(Clone, Default)]
pub struct Cells {
    tally: Tally,
    by_key: Option<Buckets<u32>>,
    values: Buckets<(u32, u32)>,
    sums_per_cell: usize,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub lines: u64,
    /// The values of the side's grouped columns, as a key.
    pub group: &'a [u8],
    pub sums: &'a [Decimal],
    seen: &'a [(u32, u32)],
    values: &'a KeyTable,
}

impl<'a> Cell<'a> {
    /// The distinct values of the side's nth counted column.
    pub fn distinct(self, counted: usize) -> impl Iterator<Item = &'a [u8]> {
        self.seen.iter().filter(move |seen| seen.0 as usize == counted).map(move |seen| self.values.get(seen.1))
    }
}

impl Tally {
    /// How much it holds beyond a fixed amount for each key.
    pub fn extent(&self) -> usize {
        self.owners.len() + self.seen.len()
    }

    /// Adds rows of a mapped batch, each under its key's number, which is below `key_count`.
    pub fn add_rows(&mut self, side: &SidePlan, batch: &Batch, mapper: &Mapper, rows: &[Match], key_count: usize) {
        if side.grouped.is_empty() && side.counted.is_empty() {
            self.make_room(side, key_count);
            for row in rows {
                self.add_to_cell(row.id as usize, 1, mapper.amounts(row.row as usize));
            }
            return;
        }
        let readers: Vec<ColumnReader> = (0..side.columns.len() + 2).map(|column| batch.column(column)).collect();
        for &Match { row, id } in rows {
            let value = |column: usize| readers[column].get(batch.rows[row as usize]);
            self.add(side, id, 1, mapper.amounts(row as usize), value);
        }
    }

    /// Adds `lines` lines that have the same `value` in each column, and that sum to `amounts`.
    pub fn add<'v>(
        &mut self,
        side: &SidePlan,
        key: u32,
        lines: u64,
        amounts: &[Decimal],
        value: impl Fn(usize) -> &'v [u8],
    ) {
        write_key(side, &side.grouped, &value, &mut self.scratch);
        let cell = self.cell_of_scratch(side, key);
        self.add_to_cell(cell as usize, lines, amounts);
        for (counted, column) in (0..).zip(&side.counted).filter(|(_, column)| !is_null(value(**column))) {
            write_key(side, &[*column], &value, &mut self.scratch);
            self.seen.insert((cell, counted, self.values.intern(&self.scratch)));
        }
    }

    /// Adds all of `other`, whose keys are numbered as these are.
    pub fn merge(&mut self, side: &SidePlan, other: Self) {
        let other = other.finish(side);
        for (key, cell) in other.all() {
            self.scratch.clear();
            self.scratch.extend_from_slice(cell.group);
            let own = self.cell_of_scratch(side, key);
            self.add_to_cell(own as usize, cell.lines, cell.sums);
            for (counted, value) in cell.seen {
                self.seen.insert((own, *counted, self.values.intern(cell.values.get(*value))));
            }
        }
    }

    pub fn finish(mut self, side: &SidePlan) -> Cells {
        let seen = std::mem::take(&mut self.seen);
        let cells_with_values = if seen.is_empty() { 0 } else { self.lines.len() };
        let values =
            Buckets::new(cells_with_values, seen.iter().map(|(cell, counted, value)| (*cell, (*counted, *value))));
        let key_count = self.owners.iter().map(|(key, _)| *key as usize + 1).max().unwrap_or(0);
        let by_key = Buckets::new(key_count, self.owners.iter().zip(0..).map(|((key, _), cell)| (*key, cell)));
        self.by_owner = HashMap::new();
        Cells {
            tally: self,
            by_key: (!side.grouped.is_empty()).then_some(by_key),
            values,
            sums_per_cell: side.summed.len(),
        }
    }

    /// The cell of `key` and the group in `scratch`.
    fn cell_of_scratch(&mut self, side: &SidePlan, key: u32) -> u32 {
        let mut cell = key;
        if !side.grouped.is_empty() {
            let owner = (key, self.groups.intern(&self.scratch));
            cell = *self.by_owner.entry(owner).or_insert_with(|| {
                self.owners.push(owner);
                self.owners.len() as u32 - 1
            });
        }
        self.make_room(side, cell as usize + 1);
        cell
    }

    fn make_room(&mut self, side: &SidePlan, cells: usize) {
        if self.lines.len() < cells {
            self.lines.resize(cells, 0);
            self.sums.resize(cells * side.summed.len(), Decimal::default());
        }
    }

    #[inline(always)]
    fn add_to_cell(&mut self, cell: usize, lines: u64, amounts: &[Decimal]) {
        self.lines[cell] += lines;
        for (sum, amount) in self.sums[cell * amounts.len()..].iter_mut().zip(amounts) {
            *sum += *amount;
        }
    }
}

impl Cells {
    pub fn of_key(&self, key: u32) -> impl Iterator<Item = Cell<'_>> + Clone {
        let numbers = match &self.by_key {
            Some(by_key) => Either::Left(by_key.get(key).iter().copied()),
            None => {
                Either::Right(self.tally.lines.get(key as usize).filter(|lines| **lines > 0).map(|_| key).into_iter())
            }
        };
        numbers.map(|cell| self.cell(cell))
    }

    /// How many lines a key has.
    #[inline]
    pub fn lines(&self, key: u32) -> u64 {
        match &self.by_key {
            Some(by_key) => by_key.get(key).iter().map(|cell| self.tally.lines[*cell as usize]).sum(),
            None => self.tally.lines.get(key as usize).copied().unwrap_or(0),
        }
    }

    /// Every cell, with its key.
    pub fn all(&self) -> impl Iterator<Item = (u32, Cell<'_>)> {
        let filled = (0..).zip(&self.tally.lines).filter(|(_, lines)| **lines > 0);
        filled.map(|(cell, _)| (self.tally.owners.get(cell as usize).map_or(cell, |owner| owner.0), self.cell(cell)))
    }

    fn cell(&self, cell: u32) -> Cell<'_> {
        let tally = &self.tally;
        Cell {
            lines: tally.lines[cell as usize],
            group: tally.owners.get(cell as usize).map_or(&[], |owner| tally.groups.get(owner.1)),
            sums: &tally.sums[cell as usize * self.sums_per_cell..][..self.sums_per_cell],
            seen: self.values.get(cell),
            values: &tally.values,
        }
    }
}
