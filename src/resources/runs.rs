//! Sorting more than fits in memory: sorted runs of records go to disk, and are merged as they are read back.

use std::cmp::Ordering;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use itertools::Itertools;

use super::spill::SpillFile;

const WRITE_BYTES: usize = 256 << 10;
/// What a merge may spend on its runs' buffers, and the least and the most that one gets.
const MERGE_BYTES: usize = 8 << 20;
const READ_BYTES: (usize, usize) = (512, 64 << 10);

/// Where a run's pieces are. Each record is the lengths of its key and value, and then their bytes.
#[derive(Clone, Default)]
pub struct Run(Vec<Range<u64>>);

pub struct RunWriter<'f> {
    file: &'f SpillFile,
    run: Run,
    unwritten: Vec<u8>,
}

pub struct Record {
    bytes: Vec<u8>,
    key_length: usize,
}

impl Run {
    pub fn size(&self) -> u64 {
        self.0.iter().map(|piece| piece.end - piece.start).sum()
    }
}

impl<'f> RunWriter<'f> {
    pub fn new(file: &'f SpillFile) -> Self {
        Self { file, run: Run::default(), unwritten: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        self.unwritten.extend_from_slice([key, value].map(|bytes| (bytes.len() as u32).to_le_bytes()).as_flattened());
        self.unwritten.extend_from_slice(key);
        self.unwritten.extend_from_slice(value);
        if self.unwritten.len() >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    pub fn size(&self) -> u64 {
        self.run.size() + self.unwritten.len() as u64
    }

    pub fn finish(mut self) -> io::Result<Run> {
        self.write().map(|()| self.run)
    }

    fn write(&mut self) -> io::Result<()> {
        let piece = self.file.append(&self.unwritten)?;
        self.unwritten.clear();
        match self.run.0.last_mut() {
            Some(last) if last.end == piece.start => last.end = piece.end,
            _ => self.run.0.push(piece),
        }
        Ok(())
    }
}

/// The records of `runs` in order. Of equal ones, an earlier run's come first.
pub fn merged<'f>(
    file: &'f SpillFile,
    runs: &'f [Run],
    compare: impl Fn(&Record, &Record) -> Ordering,
) -> impl Iterator<Item = io::Result<Record>> {
    let capacity = (MERGE_BYTES / runs.len().max(1)).clamp(READ_BYTES.0, READ_BYTES.1);
    let records = runs.iter().enumerate().map(move |(index, run)| {
        let mut reader = BufReader::with_capacity(capacity, RunBytes { file, unread: 0..0, later: run.0.iter() });
        std::iter::from_fn(move || Some((Record::read(&mut reader).transpose()?, index)))
    });
    let merged = records.kmerge_by(move |a, b| match (&a.0, &b.0) {
        (Ok(first), Ok(second)) => compare(first, second).then(a.1.cmp(&b.1)).is_lt(),
        (first, _) => first.is_err(),
    });
    merged.map(|(record, _)| record)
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

struct RunBytes<'f> {
    file: &'f SpillFile,
    unread: Range<u64>,
    later: std::slice::Iter<'f, Range<u64>>,
}

impl Read for RunBytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.later.next().cloned().unwrap_or(0..0);
        }
        let length = buffer.len().min((self.unread.end - self.unread.start) as usize);
        self.file.read_at(&mut buffer[..length], self.unread.start)?;
        self.unread.start += length as u64;
        Ok(length)
    }
}
