//! Turning matches into encoded rows.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use fearless_simd::{Level, Simd, dispatch};

use super::build::BuildSide;
use super::work::Work;
use crate::engine::keys::{Match, PREFETCH_DISTANCE, Padded, key, unmatched};
use crate::engine::map::Records;
use crate::engine::rows::{RowLayout, RowSink};
use crate::job::{Pair, Side};

const BUFFER_BYTES: usize = 1 << 20;

/// Where encoded rows wait for their turn to be written.
pub trait RowOutput {
    fn buffer(&mut self) -> &mut Vec<u8>;

    /// Empties the buffer, which has grown large.
    fn flush(&mut self) -> Result<()>;
}

pub struct RowMaker<'a, S> {
    work: &'a Work<'a, S>,
    build: &'a BuildSide,
    layout: RowLayout,
}

impl<'a, S: RowSink> RowMaker<'a, S> {
    pub fn new(work: &'a Work<'a, S>, build: &'a BuildSide) -> Self {
        Self { work, build, layout: RowLayout::new(work.plan) }
    }

    /// Makes the rows that some probe records start.
    pub fn pair_up(&self, records: &impl Records, matches: &[Match], out: &mut impl RowOutput) -> Result<()> {
        if !S::TAKES_ROWS {
            return Ok(());
        }
        let Work { plan, probe_side: side, .. } = *self.work;
        let (how, keys, carried) = (plan.how, records.keys(), records.carried(&plan.sides[side]));
        // Partners are looked up in a loop of their own, so that cache misses overlap.
        let partners = |found: &Match| (found.row as usize, how.partners(side, side, self.build.lines_of(found.id)));
        let mut lines: Vec<_> = if how.keeps(side, true) { matches } else { &[] }.iter().map(partners).collect();
        if how.keeps(side, false) {
            lines = itertools::merge_join_by(lines, unmatched(keys.len(), matches), |a, b| a.0 < *b as usize)
                .map(|line| line.left_or_else(|row| (row as usize, how.partners(side, side, 0..0))))
                .collect();
        }

        let (mut key, mut own, mut other) = self.blank_values(side);
        dispatch!(Level::new(), simd => {
            for (index, (row, partners)) in lines.iter().enumerate() {
                if let Some(later) = lines.get(index + PREFETCH_DISTANCE).and_then(|(_, later)| later.in_row(0)) {
                    self.build.values().prefetch(later);
                }
                if self.work.options.has_enough.load(Relaxed) {
                    break;
                }
                key::split(keys.padded(*row), &mut key);
                carried(*row, &mut own);
                for partner in partners.clone() {
                    if let Some(partner) = partner {
                        key::split(self.build.values().padded(partner), &mut other);
                    }
                    self.add_row(simd, &key, Pair::facing(side, Some(&own[..]), partner.map(|_| &other[..])), out)?;
                }
            }
            Ok(())
        })
    }

    /// Makes a row of each build line whose key is chosen, with the probe side missing.
    pub fn list_build_lines(&self, is_chosen: impl Fn(u32) -> bool, out: &mut impl RowOutput) -> Result<()> {
        let side = self.work.probe_side.other();
        let (mut key, mut own, _) = self.blank_values(side);
        dispatch!(Level::new(), simd => {
            for (id, values) in self.build.lines().filter(|(id, _)| is_chosen(*id)) {
                key::split(self.build.keys.keys().padded(id as usize), &mut key);
                key::split(values, &mut own);
                self.add_row(simd, &key, Pair::facing(side, Some(&own), None), out)?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn add_row<'v>(
        &self,
        simd: impl Simd,
        key: &[Padded<'v>],
        sides: Pair<Option<&[Padded<'v>]>>,
        out: &mut impl RowOutput,
    ) -> Result<()> {
        self.work.sink.encode_padded(simd, self.layout.row(key, sides), out.buffer());
        if out.buffer().len() > BUFFER_BYTES { out.flush() } else { Ok(()) }
    }

    /// Empty buffers for the key's parts, the carried values of `side`, and those of the other side.
    fn blank_values<'v>(&self, side: Side) -> (Values<'v>, Values<'v>, Values<'v>) {
        let (own, other) = (&self.work.plan.sides[side], &self.work.plan.sides[side.other()]);
        [own.key.len(), own.carried.len(), other.carried.len()].map(|count| vec![Padded::default(); count]).into()
    }
}

type Values<'v> = Vec<Padded<'v>>;
