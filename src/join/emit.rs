//! Turning matches into rows: encoded on all cores, and written in the streamed side's order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;

use super::held::Held;
use super::key_table::unmatched;
use super::{Keys, Match, PREFETCH_DISTANCE, RowLayout, RowSink, key};
use crate::input::{Batch, ColumnReader, Turn, lock};
use crate::job::{Emits, Pair, Plan, Side};

const BUFFER_BYTES: usize = 1 << 20;
/// A worker leaves its rows for another to write rather than wait its turn, unless this many batches have.
const MOST_PARKED: usize = 8;

pub struct Emitter<'a, S> {
    plan: &'a Plan,
    streamed: Side,
    held: &'a Held,
    layout: RowLayout,
    sink: &'a S,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// The batch to write next, and the rows of later ones.
    next: u64,
    parked: BTreeMap<u64, Vec<u8>>,
    spare: Vec<Vec<u8>>,
}

impl<'a, S: RowSink> Emitter<'a, S> {
    pub fn new(plan: &'a Plan, streamed: Side, held: &'a Held, sink: &'a S) -> Self {
        Self { plan, streamed, held, layout: RowLayout::new(plan), sink, queue: Mutex::default() }
    }

    /// Must be called for every batch of the streamed side.
    pub fn emit(&self, batch: &Batch, keys: &Keys, matches: &[Match], turn: &Turn) -> Result<()> {
        let (side, emits) = (self.streamed, |matched| self.plan.how.emits(self.streamed, matched));
        let readers: Vec<ColumnReader> =
            self.plan.sides[side].carried.iter().map(|column| batch.column(*column)).collect();
        // Looked up in a loop of their own, so that the waits for memory overlap.
        let partners = |found: &Match| {
            let lines = if emits(true) == Emits::Paired { self.held.lines_of(found.id) } else { 0..0 };
            (found.row as usize, lines)
        };
        let mut lines: Vec<_> =
            if emits(true) == Emits::Nothing { &[] } else { matches }.iter().map(partners).collect();
        if emits(false) != Emits::Nothing {
            lines = itertools::merge_join_by(lines, unmatched(keys.len(), matches), |a, b| a.0 < *b as usize)
                .map(|line| line.left_or_else(|row| (row as usize, 0..0)))
                .collect();
        }

        let mut encoded = lock(&self.queue).spare.pop().unwrap_or_default();
        let (mut key, mut own, mut other) = self.blank_values(side);
        for (index, (row, partners)) in lines.iter().enumerate() {
            if let Some((_, later)) = lines.get(index + PREFETCH_DISTANCE) {
                self.held.values().prefetch(later.start);
            }
            spread(keys.get(*row), &mut key);
            own.iter_mut().zip(&readers).for_each(|(value, reader)| *value = reader.get(batch.rows[*row]));
            if partners.is_empty() {
                self.sink.encode(self.layout.row(&key, Pair::facing(side, Some(&own), None)), &mut encoded);
            }
            for partner in partners.clone() {
                spread(self.held.values().get(partner), &mut other);
                self.sink.encode(self.layout.row(&key, Pair::facing(side, Some(&own), Some(&other))), &mut encoded);
                if encoded.len() > BUFFER_BYTES {
                    turn.wait()?;
                    self.flush(&mut encoded)?;
                }
            }
        }
        self.hand_in(encoded, turn)
    }

    /// Writes the held lines whose keys are chosen, with the streamed side missing.
    pub fn emit_held(&self, is_chosen: impl Fn(u32) -> bool) -> Result<()> {
        let side = self.streamed.other();
        let ((mut key, mut own, _), mut encoded) = (self.blank_values(side), Vec::new());
        for (id, values) in self.held.lines().filter(|(id, _)| is_chosen(*id)) {
            spread(self.held.keys.get(id), &mut key);
            spread(values, &mut own);
            self.sink.encode(self.layout.row(&key, Pair::facing(side, Some(&own), None)), &mut encoded);
            if encoded.len() > BUFFER_BYTES {
                self.flush(&mut encoded)?;
            }
        }
        self.flush(&mut encoded)
    }

    /// Places for the key's parts, and for the carried values of `side` and of the other.
    fn blank_values<'v>(&self, side: Side) -> (Values<'v>, Values<'v>, Values<'v>) {
        let (own, other) = (&self.plan.sides[side], &self.plan.sides[side.other()]);
        [own.key.len(), own.carried.len(), other.carried.len()].map(|count| vec![&b""[..]; count]).into()
    }

    fn hand_in(&self, encoded: Vec<u8>, turn: &Turn) -> Result<()> {
        if lock(&self.queue).parked.len() >= MOST_PARKED {
            turn.wait()?;
        }
        let queue = &mut *lock(&self.queue);
        queue.parked.insert(turn.number(), encoded);
        while let Some(mut encoded) = queue.parked.remove(&queue.next) {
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

/// Puts each part of `key` in its place.
#[inline(always)]
fn spread<'v>(key: &'v [u8], places: &mut [&'v [u8]]) {
    match places {
        [only] => *only = key,
        _ => places.iter_mut().zip(key::parts(key)).for_each(|(place, part)| *place = part),
    }
}
