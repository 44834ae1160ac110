//! One side's lines, added up under each key.
//!
//! A cell stands for all the lines that share a key and the values that their side is grouped by.
//! Totals multiply cells, so a many-to-many key never has its rows spelled out.

use hashbrown::{HashMap, HashSet};
use itertools::Either;
use prefetch_index::prefetch_index;

use super::key::write_key;
use super::{Buckets, KeyTable, Keys, Mapper, Match, PREFETCH_DISTANCE};
use crate::input::{Batch, Row};
use crate::job::SidePlan;
use crate::value::{Decimal, is_missing};

const NO_CELL: u32 = u32::MAX;

/// Cells that are still being added to. If the side has no grouped column, a cell's number is its key's.
#[derive(Clone, Default)]
pub struct Tally {
    lines: Vec<u64>,
    /// For each cell, the sum of each summed column.
    sums: Vec<Decimal>,
    groups: KeyTable,
    /// The key and group of each cell.
    owners: Vec<(u32, u32)>,
    /// The way back. Most keys have one cell, so the first of each is kept by key.
    first_cells: Vec<u32>,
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
            return self.add_to_cells(mapper, rows);
        }
        let picked: Vec<Row> = rows.iter().map(|found| batch.rows[found.row as usize]).collect();
        let (mut values, mut ids, mut cells) = (Keys::default(), Vec::new(), rows.to_vec());
        if !side.grouped.is_empty() {
            values.fill_rows(&picked, batch, side, &side.grouped);
            self.groups.intern_all(&values, &mut ids);
            cells.iter_mut().zip(&ids).for_each(|(cell, group)| cell.id = self.cell_of(cell.id, *group));
        }
        self.make_room(side, if side.grouped.is_empty() { key_count } else { self.owners.len() });
        self.add_to_cells(mapper, &cells);
        for (counted, column) in (0..).zip(&side.counted) {
            values.fill_rows(&picked, batch, side, &[*column]);
            self.values.intern_all(&values, &mut ids);
            for ((cell, id), _) in cells.iter().zip(&ids).zip(values.iter()).filter(|(_, value)| !is_missing(value)) {
                self.seen.insert((cell.id, counted, *id));
            }
        }
    }

    /// Adds each row to the cell that its `id` names.
    fn add_to_cells(&mut self, mapper: &Mapper, rows: &[Match]) {
        rows.iter().for_each(|found| self.lines[found.id as usize] += 1);
        if self.sums.is_empty() {
            return;
        }
        for (index, found) in rows.iter().enumerate() {
            let amounts = mapper.amounts(found.row as usize);
            if let Some(later) = rows.get(index + PREFETCH_DISTANCE) {
                prefetch_index(&self.sums, later.id as usize * amounts.len());
            }
            self.add_to_cell(found.id as usize, 0, amounts);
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
        for (counted, column) in (0..).zip(&side.counted).filter(|(_, column)| !is_missing(value(**column))) {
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
        let key_count = std::mem::take(&mut self.first_cells).len();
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
        let group = (!side.grouped.is_empty()).then(|| self.groups.intern(&self.scratch));
        let cell = group.map_or(key, |group| self.cell_of(key, group));
        self.make_room(side, cell as usize + 1);
        cell
    }

    #[inline]
    fn cell_of(&mut self, key: u32, group: u32) -> u32 {
        if self.first_cells.len() <= key as usize {
            self.first_cells.resize(key as usize + 1, NO_CELL);
        }
        let first = &mut self.first_cells[key as usize];
        let cell = match self.owners.get(*first as usize) {
            Some(owner) if owner.1 != group => self.by_owner.entry((key, group)).or_insert(NO_CELL),
            _ => first,
        };
        if *cell == NO_CELL {
            *cell = self.owners.len() as u32;
            self.owners.push((key, group));
        }
        *cell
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
