//! How much more memory the process can take before the system, or the user's limit, stops it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::text::byte_size;

/// Work of this size is not worth asking the system about.
const ALWAYS_FREE: u64 = 4 << 20;

static USERS_LIMIT: OnceLock<u64> = OnceLock::new();

/// Sets the most that the whole process should hold.
pub fn limit_memory(bytes: u64) {
    USERS_LIMIT.get_or_init(|| bytes);
}

/// Whether `ulimit -v` is set.
pub fn has_address_limit() -> bool {
    getrlimit(Resource::As).current.is_some()
}

/// The least that the machine, the process's cgroup, `ulimit` and `--memory` leave.
pub fn free_memory() -> u64 {
    let (Ok(mut system), Ok(pid)) = (System::new(), sysinfo::get_current_pid()) else { return u64::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let memory_alone = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_alone);
    let Some(process) = system.process(pid) else { return system.available_memory() };
    let left = |limit: Option<u64>, used: u64| limit.map(|limit| limit.saturating_sub(used));
    let limits = [
        process.cgroup_limits().and_then(|cgroup| left(Some(cgroup.total_memory), cgroup.rss)),
        left(USERS_LIMIT.get().copied(), process.memory()),
        // These two count memory that is reserved and never used, as by a list that has doubled.
        left(getrlimit(Resource::As).current, process.virtual_memory()).map(|bytes| bytes / 3 * 2),
        left(getrlimit(Resource::Data).current, process.memory()).map(|bytes| bytes / 3 * 2),
    ];
    limits.into_iter().flatten().fold(system.available_memory(), u64::min)
}

/// Refuses work that cannot go to disk, while there is still the memory to say so.
pub struct MemoryWatch {
    /// What was free when the work first grew large enough to ask.
    free: OnceLock<u64>,
    counted: AtomicU64,
    work: &'static str,
    advice: &'static str,
}

impl MemoryWatch {
    /// `memory` stands for what is free, if it is given.
    pub fn new(memory: Option<u64>, work: &'static str, advice: &'static str) -> Self {
        Self { free: memory.map_or_else(OnceLock::new, OnceLock::from), counted: 0.into(), work, advice }
    }

    /// Fails unless the work can take this much in all.
    pub fn admit(&self, bytes: u64) -> Result<()> {
        let free = if bytes > ALWAYS_FREE { Some(self.free.get_or_init(free_memory)) } else { self.free.get() };
        let Self { work, advice, .. } = self;
        ensure!(
            free.is_none_or(|free| bytes <= *free),
            "{work} would not fit in the {} of memory that is free; {advice}",
            byte_size(free.copied().unwrap_or(0))
        );
        Ok(())
    }

    /// Adds `bytes` to a count, which it returns.
    pub fn count(&self, bytes: u64) -> u64 {
        self.counted.fetch_add(bytes, Relaxed) + bytes
    }
}
