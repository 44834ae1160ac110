//! How many threads share a piece of work.

use std::sync::OnceLock;

static THREADS: OnceLock<usize> = OnceLock::new();

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn threads() -> usize {
    *THREADS.get_or_init(cores)
}

/// Must be called before any work starts.
pub fn limit_threads(threads: usize) -> anyhow::Result<()> {
    THREADS.get_or_init(|| threads);
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?)
}
