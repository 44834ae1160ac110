//! Whether a program can do nothing more until it gets more input. This takes Linux's `/proc`.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::streaming::script::readable::children;

pub fn can_tell() -> bool {
    Path::new("/proc/thread-self/children").exists()
}

/// Whether every thread of a process and of its descendants is asleep, and not merely until a timer wakes it.
pub fn is_idle(process: u32) -> bool {
    // Looking takes time, in which one thread may wake another, so none may have run between two looks.
    sleeping_threads(process).is_some_and(|threads| sleeping_threads(process) == Some(threads))
}

/// Each thread's folder and how often it has given up its core, if all are asleep.
fn sleeping_threads(process: u32) -> Option<Vec<(PathBuf, Vec<u8>)>> {
    let (mut threads, mut processes) = (Vec::new(), vec![process.to_string()]);
    while let Some(process) = processes.pop() {
        let known = threads.len();
        for thread in children(&Path::new("/proc").join(&process).join("task")) {
            let read = |name: &str| std::fs::read(thread.join(name)).ok();
            let status = read("status")?;
            let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name.as_bytes()));
            // Asleep, or ended and not yet waited for.
            field("State:\t").filter(|state| matches!(state, [b'S' | b'Z', ..]))?;
            // A runtime's helper threads nap all the time.
            if thread.ends_with(&process) && read("wchan").is_some_and(|call| call.contains_str("nanosleep")) {
                return None;
            }
            processes.extend(read("children")?.to_str_lossy().split_whitespace().map(String::from));
            threads.push((thread.clone(), field("voluntary_ctxt_switches:")?.to_vec()));
        }
        (threads.len() > known).then_some(())?;
    }
    Some(threads)
}
