//! Some of a table's rows, in some order.

use anyhow::Result;

use super::rows::{Entries, Entry, Heading, SharedTable, Table, column_by_entries};
use crate::engine::Keys;

pub struct Picked {
    pub base: SharedTable,
    pub rows: Vec<u64>,
}

impl Table for Picked {
    fn headings(&self) -> Vec<Heading> {
        self.base.headings()
    }

    fn row_count(&self) -> u64 {
        self.rows.len() as u64
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let picks: Vec<u64> = rows.iter().map(|row| self.rows[*row as usize]).collect();
        if picks.is_sorted() {
            return self.base.visit(&picks, out);
        }
        // The base is read in its own order, so that no block is read twice.
        let mut ascending = picks.clone();
        ascending.sort_unstable();
        let mut entries: Vec<Entry> = Vec::with_capacity(picks.len());
        self.base.visit(&ascending, &mut Entries::new(&mut |entry| entries.push(entry.clone())))?;
        picks.iter().for_each(|pick| out.pass(&entries[ascending.partition_point(|row| row < pick)]));
        Ok(())
    }

    fn visit_column(&self, rows: &[u64], column: usize, take: &mut dyn FnMut(&Keys)) -> Result<()> {
        let picks: Vec<u64> = rows.iter().map(|row| self.rows[*row as usize]).collect();
        if picks.is_sorted() {
            return self.base.visit_column(&picks, column, take);
        }
        column_by_entries(self, rows, column).map(|values| take(&values))
    }
}
