//! Turning matches into rows: encoded on all cores, and written in the probe side's order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use super::build::BuildSide;
use crate::engine::keys::{Match, PREFETCH_DISTANCE, key, unmatched};
use crate::engine::map::Mapped;
use crate::engine::rows::{RowLayout, RowSink};
use crate::input::{ColumnReader, Turn, lock};
use crate::job::{Pair, Plan, Side};

const BUFFER_BYTES: usize = 1 << 20;
/// A worker queues its rows for another to write rather than wait its turn, unless this many batches are queued.
const MAX_QUEUED: usize = 8;

pub struct Emitter<'a, S> {
    plan: &'a Plan,
    probe_side: Side,
    build: &'a BuildSide,
    layout: RowLayout,
    sink: &'a S,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// The number of the batch to write next. The rows of later batches wait in `queued`.
    next: u64,
    queued: BTreeMap<u64, Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

impl<'a, S: RowSink> Emitter<'a, S> {
    pub fn new(plan: &'a Plan, probe_side: Side, build: &'a BuildSide, sink: &'a S) -> Self {
        Self { plan, probe_side, build, layout: RowLayout::new(plan), sink, queue: Mutex::default() }
    }

    /// Must be called for every batch of the probe side.
    pub fn emit(&self, mapped: &Mapped, matches: &[Match], turn: &Turn) -> Result<()> {
        let (side, how, batch, keys) = (self.probe_side, self.plan.how, mapped.batch(), mapped.keys());
        let readers: Vec<ColumnReader> =
            self.plan.sides[side].carried.iter().map(|column| batch.column(*column)).collect();
        // Partners are looked up in a loop of their own, so that cache misses overlap.
        let partners = |found: &Match| (found.row as usize, how.partners(side, side, self.build.lines_of(found.id)));
        let mut lines: Vec<_> = if how.keeps(side, true) { matches } else { &[] }.iter().map(partners).collect();
        if how.keeps(side, false) {
            lines = itertools::merge_join_by(lines, unmatched(keys.len(), matches), |a, b| a.0 < *b as usize)
                .map(|line| line.left_or_else(|row| (row as usize, how.partners(side, side, 0..0))))
                .collect();
        }

        let mut encoded = lock(&self.queue).spare.pop().unwrap_or_default();
        let (mut key, mut own, mut other) = self.blank_values(side);
        for (index, (row, partners)) in lines.iter().enumerate() {
            if let Some(later) = lines.get(index + PREFETCH_DISTANCE).and_then(|(_, later)| later.in_row(0)) {
                self.build.values().prefetch(later);
            }
            split_key(keys.get(*row), &mut key);
            own.iter_mut().zip(&readers).for_each(|(value, reader)| *value = reader.get(batch.rows[*row]));
            for partner in partners.clone() {
                if let Some(partner) = partner {
                    split_key(self.build.values().get(partner), &mut other);
                }
                let sides = Pair::facing(side, Some(&own[..]), partner.map(|_| &other[..]));
                self.sink.encode(self.layout.row(&key, sides), &mut encoded);
                if encoded.len() > BUFFER_BYTES {
                    turn.wait()?;
                    self.flush(&mut encoded)?;
                }
            }
        }
        self.enqueue(encoded, turn)
    }

    /// Writes the build lines whose keys are chosen, with the probe side missing.
    pub fn emit_build_side(&self, is_chosen: impl Fn(u32) -> bool) -> Result<()> {
        let side = self.probe_side.other();
        let ((mut key, mut own, _), mut encoded) = (self.blank_values(side), Vec::new());
        for (id, values) in self.build.lines().filter(|(id, _)| is_chosen(*id)) {
            split_key(self.build.keys.get(id), &mut key);
            split_key(values, &mut own);
            self.sink.encode(self.layout.row(&key, Pair::facing(side, Some(&own), None)), &mut encoded);
            if encoded.len() > BUFFER_BYTES {
                self.flush(&mut encoded)?;
            }
        }
        self.flush(&mut encoded)
    }

    /// Empty buffers for the key's parts, the carried values of `side`, and those of the other side.
    fn blank_values<'v>(&self, side: Side) -> (Values<'v>, Values<'v>, Values<'v>) {
        let (own, other) = (&self.plan.sides[side], &self.plan.sides[side.other()]);
        [own.key.len(), own.carried.len(), other.carried.len()].map(|count| vec![&b""[..]; count]).into()
    }

    fn enqueue(&self, encoded: Vec<u8>, turn: &Turn) -> Result<()> {
        if lock(&self.queue).queued.len() >= MAX_QUEUED {
            turn.wait()?;
        }
        let queue = &mut *lock(&self.queue);
        queue.queued.insert(turn.number(), encoded);
        while let Some(mut encoded) = queue.queued.remove(&queue.next) {
            self.flush(&mut encoded)?;
            queue.spare.push(encoded);
            queue.next += 1;
        }
        Ok(())
    }

    fn flush(&self, encoded: &mut Vec<u8>) -> Result<()> {
        self.sink.write(encoded)?;
        encoded.clear();
        Ok(())
    }
}

type Values<'v> = Vec<&'v [u8]>;

/// Splits `key` into `values`, one part each.
#[inline(always)]
fn split_key<'v>(key: &'v [u8], values: &mut [&'v [u8]]) {
    match values {
        [only] => *only = key,
        _ => values.iter_mut().zip(key::parts(key)).for_each(|(value, part)| *value = part),
    }
}
