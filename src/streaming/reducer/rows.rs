//! The reducer of a job with rows. Either side's values may come first, so both wait for the key to end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use anyhow::{Context, Result};

use super::groups::{Reducer, drive};
use super::values::MapValue;
use crate::engine::{Ledger, RowLayout, RowSink, key};
use crate::job::{Pair, Plan, Side};

/// A key's values on one side move to a temporary file when they exceed this size.
const SPILL_BYTES: usize = 2 << 20;
const ROW_BUFFER_BYTES: usize = 128 << 10;

pub fn reduce_rows(plan: &Plan, input: impl Read, sink: &impl RowSink) -> Result<Pair<Ledger>> {
    let mut rows =
        RowReducer { plan, layout: RowLayout::new(plan), sink, values: Pair::default(), encoded: Vec::new() };
    let ledgers = drive(plan, input, &mut rows)?;
    sink.write(&rows.encoded)?;
    Ok(ledgers)
}

struct RowReducer<'a, S> {
    plan: &'a Plan,
    layout: RowLayout,
    sink: &'a S,
    values: Pair<ValueSpool>,
    encoded: Vec<u8>,
}

impl<S: RowSink> Reducer for RowReducer<'_, S> {
    fn add(&mut self, value: &MapValue) -> Result<()> {
        let is_ever_printed = self.plan.how.keeps_right() || value.side == Side::Left;
        if is_ever_printed { self.values[value.side].push(&value.carried, value.count) } else { Ok(()) }
    }

    fn end_key(&mut self, key: &[u8], matched: bool) -> Result<()> {
        let mut print = |key: &[&[u8]], sides: Pair<Option<&[&[u8]]>>, times: u128| {
            for _ in 0..times {
                self.sink.encode(self.layout.row(key, sides), &mut self.encoded);
                if self.encoded.len() > ROW_BUFFER_BYTES {
                    self.sink.write(&self.encoded)?;
                    self.encoded.clear();
                }
            }
            Ok(())
        };
        // The side that is read again for each of the other's values should be the one in memory.
        let outer = if self.values.right.file.is_some() { Side::Right } else { Side::Left };
        for side in Side::BOTH {
            let (own, other) = (&self.values[side], &self.values[side.other()]);
            // `other.for_each` visits all of the other side's values, so they count here as one partner.
            for partner in self.plan.how.partners(side, outer, 0..usize::from(matched)) {
                let key: Vec<&[u8]> = key::parts(key).collect();
                own.for_each(|own, count| match partner {
                    Some(_) => other.for_each(|other, partners| {
                        print(
                            &key,
                            Pair::facing(side, Some(own), Some(other)),
                            u128::from(count) * u128::from(partners),
                        )
                    }),
                    None => print(&key, Pair::facing(side, Some(own), None), count.into()),
                })?;
            }
        }
        Side::BOTH.into_iter().for_each(|side| self.values[side].clear());
        Ok(())
    }
}

/// Carried values, each after its count and its length: the older ones in a file, the newer in memory.
#[derive(Default)]
struct ValueSpool {
    file: Option<File>,
    buffer: Vec<u8>,
}

const HEAD_BYTES: usize = 16;

impl ValueSpool {
    fn push(&mut self, carried: &[u8], count: u64) -> Result<()> {
        if self.buffer.len() > SPILL_BYTES {
            self.spill().with_context(|| {
                let folder = std::env::temp_dir();
                format!("a key's lines cannot be kept in {}; set TMPDIR to a folder with room", folder.display())
            })?;
        }
        self.buffer.extend_from_slice(&(u128::from(count) << 64 | carried.len() as u128).to_le_bytes());
        self.buffer.extend_from_slice(carried);
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        self.file.insert(file).write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn clear(&mut self) {
        self.file = None;
        self.buffer.clear();
    }

    fn for_each(&self, mut visit: impl FnMut(&[&[u8]], u64) -> Result<()>) -> Result<()> {
        let count_and_length = |head: u128| ((head >> 64) as u64, head as u64 as usize);
        if let Some(mut file) = self.file.as_ref() {
            file.rewind()?;
            let (mut file, mut head, mut carried) = (BufReader::new(file), [0; HEAD_BYTES], Vec::new());
            while !file.fill_buf()?.is_empty() {
                file.read_exact(&mut head)?;
                let (count, length) = count_and_length(u128::from_le_bytes(head));
                carried.resize(length, 0);
                file.read_exact(&mut carried)?;
                visit(&key::parts(&carried).collect::<Vec<_>>(), count)?;
            }
        }
        let (mut rest, mut parts) = (&self.buffer[..], Vec::new());
        while let Some((head, after)) = rest.split_first_chunk::<HEAD_BYTES>() {
            let (count, length) = count_and_length(u128::from_le_bytes(*head));
            parts.clear();
            parts.extend(key::parts(&after[..length]));
            visit(&parts, count)?;
            rest = &after[length..];
        }
        Ok(())
    }
}
