//! Map output that waits to be sorted, a bufferful at a time.

use crate::streaming::rules::{Comparator, KeyValue};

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
