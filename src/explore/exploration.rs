//! Everything that is worked out once for a pair of inputs.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::{Drill, Index, Problems};
use crate::input::{Ambiguity, ScanOptions};
use crate::join::{Keys, Results, Task, Totals, shuffle};

pub struct Exploration {
    pub index: Arc<Index>,
    pub problems: Problems,
    /// For a job with rows, their number.
    pub results: Results,
    pub drill: Drill,
    /// Every key with its partition hash, in the order that Hadoop sorts them.
    pub(super) sorted_keys: Vec<(u32, i32)>,
}

impl Exploration {
    pub fn load(task: Arc<Task>, options: &ScanOptions) -> Result<Arc<Self>> {
        let index = Arc::new(Index::build(task, options)?);
        let totals = || -> Result<_> {
            let mut totals = Totals::new(index.plan());
            (0..index.key_count()).for_each(|id| totals.add_key(index.plan(), index.key(id), id, index.cells()));
            let results = totals.finish(index.plan(), index.places())?;
            Ok((Drill::new(&index, &results), results))
        };
        let (totals, (problems, sorted_keys)) =
            rayon::join(totals, || (Problems::new(Arc::clone(&index)), sorted_keys(&index)));
        let (drill, results) = totals?;
        options.progress.check()?;
        Ok(Arc::new(Self { index, problems, results, drill, sorted_keys }))
    }

    /// Fails if the totals should not be shown until the user has said how keys match.
    pub fn require_few_near_misses(&self) -> Result<(), Ambiguity> {
        self.problems.near_misses().require_fewer(&self.index.task, &self.index.accounts)
    }
}

fn sorted_keys(index: &Index) -> Vec<(u32, i32)> {
    let (mut texts, mut text) = (Keys::default(), Vec::new());
    let mut keys: Vec<([u64; 2], u32, i32)> = (0..index.key_count())
        .map(|id| {
            text.clear();
            shuffle::write_key(index.key(id), &mut text);
            texts.push(&text);
            let hash = shuffle::hash_from(1, &text);
            // The first bytes settle most comparisons without a trip to the text.
            text.resize(16, 0);
            let (words, _) = text.as_chunks();
            ([u64::from_be_bytes(words[0]), u64::from_be_bytes(words[1])], id, hash)
        })
        .collect();
    keys.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| texts.get(a.1 as usize).cmp(texts.get(b.1 as usize))));
    keys.iter().map(|(_, id, hash)| (*id, *hash)).collect()
}
