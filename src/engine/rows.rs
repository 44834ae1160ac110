//! The reduce stage for rows: where each value of a result row comes from, and where rows go.

use anyhow::Result;
use fearless_simd::Simd;

use super::keys::Padded;
use crate::job::{Field, Output, Pair, Plan, Side};

/// Takes a result's rows. Workers encode rows in parallel, and write them in order.
pub trait RowSink: Sync {
    /// If not, a join makes no rows, however many it has.
    const TAKES_ROWS: bool = true;

    /// A value is `None` where its side is missing.
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>);

    /// Gives the same bytes as [`Self::encode`], perhaps sooner.
    #[inline(always)]
    fn encode_padded<'v, S: Simd>(
        &self,
        _: S,
        row: impl Iterator<Item = Option<Padded<'v>>> + Clone,
        out: &mut Vec<u8>,
    ) {
        self.encode(unpadded(row), out);
    }

    /// Takes whole encoded rows.
    fn write(&self, encoded: &[u8]) -> Result<()>;
}

pub fn unpadded<'v>(row: impl Iterator<Item = Option<Padded<'v>>>) -> impl Iterator<Item = Option<&'v [u8]>> {
    row.map(|value| value.map(|(bytes, length)| &bytes[..length]))
}

/// For a caller that wants only totals or counts.
pub struct NoRows;

impl RowSink for NoRows {
    const TAKES_ROWS: bool = false;

    fn encode<'v>(&self, _: impl Iterator<Item = Option<&'v [u8]>>, _: &mut Vec<u8>) {}

    fn write(&self, _: &[u8]) -> Result<()> {
        Ok(())
    }
}

pub struct RowLayout(Vec<Pick>);

#[derive(Clone, Copy)]
enum Pick {
    /// A part of the key; with a side, only if that side is present.
    Key(usize, Option<Side>),
    /// The nth of a side's carried columns.
    Carried(Side, usize),
}

impl RowLayout {
    pub fn new(plan: &Plan) -> Self {
        let Output::Rows(fields) = &plan.output else { return Self(Vec::new()) };
        let pick = |field: &Field| match *field {
            Field::Key(part) => Pick::Key(part, None),
            // A key column is also carried if it is written differently from how it is compared.
            Field::Of(side, column) => match plan.sides[side].carried.binary_search(&column) {
                Ok(index) => Pick::Carried(side, index),
                Err(_) => {
                    Pick::Key(plan.sides[side].key_part(column).expect("a column is carried or in the key"), Some(side))
                }
            },
        };
        Self(fields.iter().map(pick).collect())
    }

    /// The row for a key's parts and the carried values of each side that is present.
    #[inline(always)]
    pub fn row<V: Copy>(&self, key: &[V], sides: Pair<Option<&[V]>>) -> impl Iterator<Item = Option<V>> + Clone {
        self.0.iter().map(
            #[inline(always)]
            move |pick| match *pick {
                Pick::Key(part, side) => side.is_none_or(|side| sides[side].is_some()).then(|| key[part]),
                Pick::Carried(side, index) => sides[side].map(|values| values[index]),
            },
        )
    }
}
