//! Map output as the join takes it, whether it is fresh from a batch or read back from a partition.

use super::mapper::Mapped;
use crate::engine::keys::{Keys, Padded};
use crate::input::{ColumnReader, Row};
use crate::job::SidePlan;
use crate::value::Decimal;

/// Some of a record's values, which are handed over joined like the parts of a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    Grouped,
    /// The nth counted column.
    Counted(usize),
    /// As they are written.
    Carried,
    /// Every column, to tell a repeated line by.
    All,
}

/// Records from one file, numbered from 0.
pub trait Records {
    /// The file's index among its side's.
    fn file(&self) -> usize;

    fn keys(&self) -> &Keys;

    /// A record's value in each measured column.
    fn amounts(&self, record: usize) -> &[Decimal];

    fn values(&self, side: &SidePlan, which: Values, records: impl Iterator<Item = usize>) -> Keys;

    /// A function that fills in a record's carried values.
    fn carried<'r>(&'r self, side: &SidePlan) -> impl Fn(usize, &mut [Padded<'r>]);
}

impl Records for Mapped<'_> {
    fn file(&self) -> usize {
        self.read.chunk.file
    }

    #[inline]
    fn keys(&self) -> &Keys {
        self.keys()
    }

    #[inline]
    fn amounts(&self, record: usize) -> &[Decimal] {
        self.amounts(record)
    }

    fn values(&self, side: &SidePlan, which: Values, records: impl Iterator<Item = usize>) -> Keys {
        let (batch, mut values) = (self.batch(), Keys::default());
        let rows: Vec<Row> = records.map(|record| batch.rows[record]).collect();
        match which {
            Values::Grouped => _ = values.fill_rows(&rows, &batch, side, &side.grouped),
            Values::Counted(nth) => _ = values.fill_rows(&rows, &batch, side, &[side.counted[nth]]),
            Values::Carried => values.fill_verbatim(&batch.with(&rows, &[]), &side.carried),
            Values::All => _ = values.fill_rows(&rows, &batch, side, &Vec::from_iter(0..side.columns.len())),
        }
        values
    }

    fn carried<'r>(&'r self, side: &SidePlan) -> impl Fn(usize, &mut [Padded<'r>]) {
        let batch = self.batch();
        let readers: Vec<ColumnReader> = side.carried.iter().map(|column| batch.column(*column)).collect();
        #[inline(always)]
        move |record, values| {
            for (value, reader) in values.iter_mut().zip(&readers) {
                *value = reader.padded(batch.rows[record]);
            }
        }
    }
}
