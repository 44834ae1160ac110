//! What is worked out once for a job and its inputs, whatever the number of reducers.

use std::sync::Arc;

use anyhow::Result;

use super::breakdown::Breakdown;
use crate::engine::{BoundJob, Keys, Results, Totals, key};
use crate::index::{Index, MEMORY_ADVICE};
use crate::input::{Ambiguity, ScanOptions};
use crate::job::Pair;
use crate::problems::Problems;
use crate::resources::MemoryWatch;
use crate::streaming::{Comparator, KeyHash, Partitioner, map_line};

const KEYS_BETWEEN_CHECKS: u32 = 4096;
/// What sorting takes for a key, beside a copy of its text; and what the breakdown takes for a product of partials.
const BYTES_PER_KEY: u64 = 48;
const BYTES_PER_PRODUCT: u64 = 96;
/// Totals take this many times their size while they grow and are sorted.
const TOTALS_OVERHEAD: u64 = 3;

pub struct IndexedJoin {
    pub index: Arc<Index>,
    pub problems: Arc<Problems>,
    /// For a job with rows, their number.
    pub(super) results: Results,
    pub(super) breakdown: Breakdown,
    /// Every key with its partition hash, in the order that Hadoop sorts them.
    pub(super) sorted_keys: Vec<(u32, KeyHash)>,
}

impl IndexedJoin {
    pub fn load(bound: Arc<BoundJob>, options: &ScanOptions) -> Result<Arc<Self>> {
        let index = Arc::new(Index::build(bound, options)?);
        let watch = MemoryWatch::new(options.memory, "the steps and totals of these files", MEMORY_ADVICE);
        let needed = memory_for_keys(&index);
        watch.admit(needed)?;
        let totals = || -> Result<_> {
            let mut totals = Totals::new(index.plan());
            for id in 0..index.key_count() {
                totals.add_key(index.plan(), index.key(id), id, index.partials());
                if id.is_multiple_of(KEYS_BETWEEN_CHECKS) {
                    options.progress.check()?;
                    watch.admit(needed + TOTALS_OVERHEAD * totals.memory() as u64)?;
                }
            }
            let results = totals.finish(index.plan(), index.places())?.top(index.plan());
            Ok((Breakdown::new(&index, &results), results))
        };
        let (totals, (problems, sorted_keys)) =
            rayon::join(totals, || (Arc::new(Problems::new(Arc::clone(&index))), sorted_keys(&index)));
        let (breakdown, results) = totals?;
        options.progress.check()?;
        Ok(Arc::new(Self { index, problems, results, breakdown, sorted_keys }))
    }

    /// Fails if the totals should not be shown until the user has said how keys match.
    pub fn require_few_near_misses(&self) -> Result<(), Ambiguity> {
        self.problems.near_misses().require_fewer(&self.index.bound, &self.index.accounts)
    }
}

fn memory_for_keys(index: &Index) -> u64 {
    let products = |id: u32| {
        let partials = Pair::from_fn(|side| index.partials()[side].numbers_of(id).len() as u64);
        u64::try_from(key::row_count(index.plan().how, index.key(id), partials)).unwrap_or(u64::MAX)
    };
    let for_key = |id| {
        products(id).saturating_mul(BYTES_PER_PRODUCT).saturating_add(BYTES_PER_KEY + 2 * index.key(id).len() as u64)
    };
    (0..index.key_count()).map(for_key).fold(0, u64::saturating_add)
}

fn sorted_keys(index: &Index) -> Vec<(u32, KeyHash)> {
    let (mut texts, mut text) = (Keys::default(), Vec::new());
    for id in 0..index.key_count() {
        text.clear();
        map_line::write_key(index.key(id), &mut text);
        texts.push(&text);
    }
    let hashes: Vec<KeyHash> = texts.iter().map(|text| Partitioner::WholeKey.hash(text)).collect();
    Comparator::Bytes.order(&texts).into_iter().map(|id| (id, hashes[id as usize])).collect()
}
