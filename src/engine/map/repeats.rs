//! Finding the lines that repeat an earlier one, on a side where equal lines count once.

use itertools::Itertools;

use crate::engine::keys::{KeyTable, Keys};
use crate::input::Batch;
use crate::job::SidePlan;

/// Every different line of a side so far.
#[derive(Default)]
pub struct SeenLines {
    table: KeyTable,
    lines: Keys,
    ids: Vec<u32>,
    rows_seen: usize,
}

impl SeenLines {
    /// Tells the table that the side is `growth` times as long as what has been read.
    pub fn forecast(&mut self, growth: f64) {
        self.table.forecast(self.rows_seen, growth);
    }

    /// Returns, for each row, whether it is the first with its values.
    pub fn add(&mut self, side: &SidePlan, batch: &Batch) -> Vec<bool> {
        let mut next_new = self.table.len() as u32;
        self.lines.fill_rows(batch.rows, batch, side, &(0..side.columns.len()).collect_vec());
        self.table.intern_all(&self.lines, &mut self.ids);
        self.rows_seen += self.ids.len();
        let is_new = |id: &u32| {
            let is_new = *id == next_new;
            next_new += u32::from(is_new);
            is_new
        };
        self.ids.iter().map(is_new).collect()
    }
}
