//! Whether a program can do nothing more until it gets more input. This takes Linux's `/proc`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::streaming::script::readable::children;

#[cfg(target_os = "linux")]
const TIMED_SLEEPS: &[libc::c_long] = &[libc::SYS_nanosleep, libc::SYS_clock_nanosleep];
#[cfg(not(target_os = "linux"))]
const TIMED_SLEEPS: &[i64] = &[];

/// The threads of a process and of its descendants. Their files stay open, since they are read for every line.
pub struct ProcessTree {
    root: u32,
    threads: Vec<Thread>,
}

struct Thread {
    status: File,
    children: File,
    /// Only of a process's first thread, since a runtime's helper threads nap all the time.
    system_call: Option<File>,
    /// Its children, and how many threads its process had, when it was found.
    known_children: Vec<u8>,
    known_threads: usize,
    /// How often it had given up its core when the tree was last idle.
    switches_when_idle: Option<u64>,
}

enum Obstacle {
    Busy,
    /// A thread or a process has started or ended.
    TreeChanged,
}

pub fn can_tell() -> bool {
    Path::new("/proc/thread-self/children").exists()
}

impl ProcessTree {
    pub fn new(root: u32) -> Self {
        Self { root, threads: Vec::new() }
    }

    /// Whether every thread is asleep, and not merely until a timer wakes it.
    pub fn is_idle(&mut self) -> bool {
        if self.threads.is_empty() {
            self.threads = threads_under(self.root).unwrap_or_default();
        }
        let outcome = self.settle();
        if let Err(Obstacle::TreeChanged) = outcome {
            self.threads.clear();
        }
        outcome.is_ok() && !self.threads.is_empty()
    }

    fn settle(&mut self) -> Result<(), Obstacle> {
        let look = || self.threads.iter().map(Thread::switches_if_asleep).try_collect::<_, Vec<u64>, _>();
        let switches = look()?;
        let mut have_run = self.threads.iter().zip(&switches).filter(|(it, now)| it.switches_when_idle != Some(**now));
        have_run.try_for_each(|(thread, _)| thread.require_waiting())?;
        // Looking takes time, in which one thread may wake another, so none may have run between two looks.
        (look()? == switches).ok_or(Obstacle::Busy)?;
        self.threads.iter_mut().zip(switches).for_each(|(thread, now)| thread.switches_when_idle = Some(now));
        Ok(())
    }
}

impl Thread {
    fn switches_if_asleep(&self) -> Result<u64, Obstacle> {
        let status = text_of(&self.status).ok_or(Obstacle::TreeChanged)?;
        let field = |name: &str| status.split_once_str(name).map_or(&[][..], |(_, rest)| rest);
        (number_at(field("\nThreads:")) == Some(self.known_threads)).ok_or(Obstacle::TreeChanged)?;
        // Asleep, or ended and not yet waited for.
        matches!(field("\nState:\t"), [b'S' | b'Z', ..]).ok_or(Obstacle::Busy)?;
        number_at(field("\nvoluntary_ctxt_switches:")).ok_or(Obstacle::TreeChanged)
    }

    fn require_waiting(&self) -> Result<(), Obstacle> {
        (text_of(&self.children).as_ref() == Some(&self.known_children)).ok_or(Obstacle::TreeChanged)?;
        // It starts with the call's number, or is `running`.
        let Some(call) = self.system_call.as_ref().and_then(text_of) else { return Ok(()) };
        number_at(&call).is_some_and(|number| !TIMED_SLEEPS.contains(&number)).ok_or(Obstacle::Busy)
    }
}

fn threads_under(root: u32) -> Option<Vec<Thread>> {
    let (mut threads, mut processes) = (Vec::new(), vec![root.to_string()]);
    while let Some(process) = processes.pop() {
        let folders = children(&Path::new("/proc").join(&process).join("task")).collect_vec();
        for folder in &folders {
            let open = |name: &str| File::open(folder.join(name)).ok();
            let (status, children) = (open("status")?, open("children")?);
            let known_children = text_of(&children)?;
            processes.extend(known_children.to_str_lossy().split_whitespace().map(String::from));
            let (system_call, known_threads) =
                (folder.ends_with(&process).then(|| open("syscall")).flatten(), folders.len());
            threads.push(Thread {
                status,
                children,
                system_call,
                known_children,
                known_threads,
                switches_when_idle: None,
            });
        }
    }
    Some(threads)
}

fn text_of(file: &File) -> Option<Vec<u8>> {
    let mut buffer = [0; 8 << 10];
    file.read_at(&mut buffer, 0).ok().map(|length| buffer[..length].to_vec())
}

fn number_at<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    text.fields().next()?.to_str().ok()?.parse().ok()
}
