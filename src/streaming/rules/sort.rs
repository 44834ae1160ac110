//! The order in which a reducer meets its keys.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::key_fields::KeyFields;
use crate::engine::Keys;

#[derive(Clone, Debug)]
pub enum Comparator {
    /// `Text.Comparator`, the default.
    Bytes,
    /// `KeyFieldBasedComparator`
    Fields(KeyFields),
}

impl Comparator {
    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        match self {
            Self::Fields(fields) if !fields.is_empty() => fields.compare(a, b),
            _ => a.cmp(b),
        }
    }

    /// The indexes of `keys`, in the keys' order.
    pub fn order(&self, keys: &Keys) -> Vec<u32> {
        let mut order: Vec<([u64; 2], u32)> = keys.iter().map(|key| self.prefix(key)).zip(0..).collect();
        let whole_keys = |a: u32, b: u32| self.compare(keys.get(a as usize), keys.get(b as usize));
        order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| whole_keys(a.1, b.1)));
        order.iter().map(|(_, index)| *index).collect()
    }

    /// A key's first 16 bytes as integers, or zeros for a field comparator. Unequal prefixes order their keys, which
    /// spares most comparisons a cache miss.
    pub(crate) fn prefix(&self, key: &[u8]) -> [u64; 2] {
        let mut start = [[0; 8]; 2];
        if let Self::Bytes = self {
            let length = key.len().min(16);
            start.as_flattened_mut()[..length].copy_from_slice(&key[..length]);
        }
        start.map(u64::from_be_bytes)
    }
}
