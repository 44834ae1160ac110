//! The shuffle: map output is sorted a bufferful at a time, kept on disk, and merged for each reducer.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use itertools::Itertools;

use crate::streaming::rules::{Comparator, KeyValue};

/// What a merge may spend on its segments' buffers, and the least and the most that one gets.
const MERGE_BYTES: usize = 8 << 20;
const READ_BYTES: (usize, usize) = (512, 64 << 10);

/// Records that are not sorted yet.
#[derive(Default)]
pub struct SortBuffer {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

pub struct Entry {
    pub partition: u32,
    prefix: [u64; 2],
    start: u32,
    key_length: u32,
    value_length: u32,
}

/// One temporary file, which holds every segment. A segment is one partition's records from one buffer, in order.
pub struct Spills {
    file: File,
    length: AtomicU64,
}

/// A segment that is being made. Each record is the lengths of its key and value, and then their bytes.
#[derive(Default)]
pub struct Segment(Vec<u8>);

pub struct Record {
    bytes: Vec<u8>,
    key_length: usize,
}

impl SortBuffer {
    pub fn push(&mut self, KeyValue { key, value, .. }: KeyValue, partition: u32, comparator: &Comparator) {
        let [start, key_length, value_length] = [self.bytes.len(), key.len(), value.len()].map(|length| length as u32);
        self.entries.push(Entry { partition, prefix: comparator.prefix(key), start, key_length, value_length });
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value);
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * size_of::<Entry>()
    }

    /// Each partition's entries in key order. Equal keys stay in the order in which they were printed.
    pub fn sort(&mut self, comparator: &Comparator) {
        let key = |entry: &Entry| &self.bytes[entry.start as usize..][..entry.key_length as usize];
        self.entries.sort_unstable_by(|a, b| {
            let whole_keys = || comparator.compare(key(a), key(b));
            (a.partition, a.prefix).cmp(&(b.partition, b.prefix)).then_with(whole_keys).then(a.start.cmp(&b.start))
        });
    }

    pub fn partitions(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| a.partition == b.partition)
    }

    pub fn key_and_value(&self, entry: &Entry) -> (&[u8], &[u8]) {
        let record = &self.bytes[entry.start as usize..][..(entry.key_length + entry.value_length) as usize];
        record.split_at(entry.key_length as usize)
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.entries.clear();
    }
}

impl Segment {
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.0.extend_from_slice([key, value].map(|bytes| (bytes.len() as u32).to_le_bytes()).as_flattened());
        self.0.extend_from_slice(key);
        self.0.extend_from_slice(value);
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }
}

impl Spills {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, length: 0.into() })
    }

    /// Returns where the segment is.
    pub fn write(&self, segment: &Segment) -> io::Result<Range<u64>> {
        let start = self.length.fetch_add(segment.size() as u64, Relaxed);
        self.file.write_all_at(&segment.0, start)?;
        Ok(start..start + segment.size() as u64)
    }

    /// The records of `segments` in key order. Of equal keys, an earlier segment's come first.
    pub fn merged(&self, segments: &[Range<u64>], comparator: &Comparator) -> impl Iterator<Item = io::Result<Record>> {
        let capacity = (MERGE_BYTES / segments.len().max(1)).clamp(READ_BYTES.0, READ_BYTES.1);
        let records = segments.iter().enumerate().map(move |(index, range)| {
            let mut reader = BufReader::with_capacity(capacity, Stretch { file: &self.file, range: range.clone() });
            std::iter::from_fn(move || Some((Record::read(&mut reader).transpose()?, index)))
        });
        let merged = records.kmerge_by(|a, b| match (&a.0, &b.0) {
            (Ok(first), Ok(second)) => comparator.compare(first.key(), second.key()).then(a.1.cmp(&b.1)).is_lt(),
            (first, _) => first.is_err(),
        });
        merged.map(|(record, _)| record)
    }
}

impl Record {
    fn read(reader: &mut impl BufRead) -> io::Result<Option<Self>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut lengths = [[0; 4]; 2];
        reader.read_exact(lengths.as_flattened_mut())?;
        let [key_length, value_length] = lengths.map(|length| u32::from_le_bytes(length) as usize);
        let mut bytes = vec![0; key_length + value_length];
        reader.read_exact(&mut bytes)?;
        Ok(Some(Self { bytes, key_length }))
    }

    pub fn key(&self) -> &[u8] {
        &self.bytes[..self.key_length]
    }

    pub fn value(&self) -> &[u8] {
        &self.bytes[self.key_length..]
    }
}

struct Stretch<'f> {
    file: &'f File,
    range: Range<u64>,
}

impl Read for Stretch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min((self.range.end - self.range.start) as usize);
        self.file.read_at(&mut buffer[..wanted], self.range.start).inspect(|read| self.range.start += *read as u64)
    }
}
