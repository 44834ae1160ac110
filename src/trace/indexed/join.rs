//! What is worked out once for a job and its inputs, whatever the number of reducers.

use std::sync::Arc;

use anyhow::Result;

use super::breakdown::Breakdown;
use crate::engine::{BoundJob, Keys, Results, Totals};
use crate::index::Index;
use crate::input::{Ambiguity, ScanOptions};
use crate::problems::Problems;
use crate::streaming::{Comparator, KeyHash, Partitioner, map_line};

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
        let totals = || -> Result<_> {
            let mut totals = Totals::new(index.plan());
            (0..index.key_count()).for_each(|id| totals.add_key(index.plan(), index.key(id), id, index.partials()));
            let results = totals.finish(index.plan(), index.places())?;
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
