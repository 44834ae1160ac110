//! Small helpers for work on several threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ScopedJoinHandle;

use anyhow::{Result, bail};
use rayon::prelude::*;

/// Shared with whoever watches a scan, or wants it to stop.
#[derive(Debug, Default)]
pub struct Progress {
    bytes: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub fn advance(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Fails once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { bail!("cancelled") } else { Ok(()) }
    }
}

/// Works on each of `count` files in parallel, unless that would cost more than it saves.
pub fn each<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync + Send) -> Result<Vec<T>> {
    if count < 4 { (0..count).map(work).collect() } else { (0..count).into_par_iter().map(work).collect() }
}

/// Works on each item, on up to `threads` threads. The outcomes keep the items' order.
pub fn on_threads<I: Sync, T: Send>(
    threads: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicU64::new(0);
    let work_through = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Relaxed) as usize).take_while(|it| *it < items.len());
        let outcomes = claimed.map(|index| Ok((index, work(&items[index])?)));
        outcomes.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(items.len() as u64, Relaxed))
    };
    let mut outcomes = Vec::new();
    for own in at_once(threads.min(items.len()), work_through) {
        outcomes.extend(own?);
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

/// Runs `work` on this thread, and on others until there are `threads`.
pub fn at_once<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(&work)).collect();
        let own = work();
        helpers.into_iter().map(outcome_of).chain([own]).collect()
    })
}

fn outcome_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `second` on a thread of its own while `first` runs.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), outcome_of(second))
    })
}

/// Locks `mutex` even if it is poisoned: the panic that poisoned it is reported anyway.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local!(static MUST_NOT_WAIT: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, which must not touch an input file on this thread. A debug build panics if it does.
pub fn without_file_access<T>(work: impl FnOnce() -> T) -> T {
    let before = MUST_NOT_WAIT.replace(true);
    let outcome = work();
    MUST_NOT_WAIT.set(before);
    outcome
}

pub fn assert_may_access_files() {
    debug_assert!(!MUST_NOT_WAIT.get(), "a file was touched on the drawing thread");
}
