//! Finding the lines that repeat an earlier one, on a side where equal lines count once.

use crate::engine::keys::{KeyTable, Keys};

/// Every different line of a side so far.
#[derive(Default)]
pub struct SeenLines {
    table: KeyTable,
    ids: Vec<u32>,
    rows_seen: usize,
}

impl SeenLines {
    /// Tells the table that the side is `growth` times as long as what has been read.
    pub fn forecast(&mut self, growth: f64) {
        self.table.forecast(self.rows_seen, growth);
    }

    pub fn memory(&self) -> usize {
        self.table.memory()
    }

    /// Takes all the values of each line. Returns, for each, whether it is the first with those values.
    pub fn add(&mut self, lines: &Keys) -> Vec<bool> {
        let mut next_new = self.table.len() as u32;
        self.table.intern_all(lines, &mut self.ids);
        self.rows_seen += self.ids.len();
        let is_new = |id: &u32| {
            let is_new = *id == next_new;
            next_new += u32::from(is_new);
            is_new
        };
        self.ids.iter().map(is_new).collect()
    }
}
