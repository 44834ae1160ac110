//! What every part of one run of a join shares.

use crate::engine::aggregate::TotalsStore;
use crate::engine::bind::BoundJob;
use crate::input::ScanOptions;
use crate::job::{Plan, Side};
use crate::resources::free_memory;

/// Inputs of this size are not worth asking the system about memory.
const SMALL_BYTES: u64 = 1 << 20;
/// With less memory than this for each thread, fewer threads work.
const THREAD_BYTES: u64 = 16 << 20;
/// What a thread spends on a partial, until it is added to the totals.
const PARTIAL_BYTES: u64 = 1 << 10;

pub struct Work<'a, S> {
    pub bound: &'a BoundJob,
    pub plan: &'a Plan,
    pub probe_side: Side,
    pub options: ScanOptions,
    /// The bytes that it may take.
    pub memory: u64,
    pub totals: TotalsStore,
    pub sink: &'a S,
}

impl<'a, S> Work<'a, S> {
    pub fn new(bound: &'a BoundJob, options: &ScanOptions, sink: &'a S) -> Self {
        let is_small = bound.size().is_some_and(|size| size < SMALL_BYTES);
        let free = options.memory.is_none().then(|| if is_small { u64::MAX } else { free_memory() });
        let threads =
            free.map_or(options.threads, |free| (free / THREAD_BYTES).clamp(1, options.threads as u64) as usize);
        let (memory, plan) = (free.or(options.memory).unwrap_or(u64::MAX), &bound.plan);
        let (options, totals) = (ScanOptions { threads, ..options.clone() }, TotalsStore::new(plan, memory / 8));
        Self { bound, plan, probe_side: bound.probe_side(), options, memory, totals, sink }
    }

    /// A thread hands its partials to the totals when it has this many, which bounds its memory.
    pub fn most_partials(&self) -> usize {
        (self.memory / self.options.threads as u64 / PARTIAL_BYTES).min(1 << 17) as usize
    }
}
