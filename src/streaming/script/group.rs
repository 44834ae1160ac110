//! A script's processes, as one group that is counted and killed together.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex};

use bstr::ByteSlice;
use rustix::param::page_size;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::confine::{Access, spawn_confined};
use super::readable::children;
use crate::input::lock;

/// More than any pipeline has, and too few to starve another script.
const MOST_PROCESSES: usize = 32;
/// A runtime such as Java's starts some threads for each core.
static MOST_THREADS: LazyLock<u64> = LazyLock::new(|| 64 + 4 * crate::resources::cores() as u64);
/// Processes that have ended keep their numbers until they are waited for.
const MOST_ZOMBIES: usize = 1000;
/// Twice what Hadoop gives a task by default.
const MOST_MEMORY_BYTES: u64 = 2 << 30;

/// The process groups that are running; `None` once no more may start.
static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    Processes,
    Memory(u64),
}

/// Kills every script that is running, and whatever it started. No script runs after this.
pub fn stop_all() {
    for group in lock(&GROUPS).take().into_iter().flatten() {
        _ = kill_process_group(group, Signal::KILL);
    }
}

/// A script and all that it starts, which end when this is dropped.
pub struct ProcessGroup {
    script: Child,
    /// A confined script may join only one group, so another process has to found that group first.
    founder: Option<Child>,
    id: Pid,
    is_reaped: bool,
}

impl ProcessGroup {
    /// With `access`, the script is confined to it.
    pub fn start(command: &mut Command, access: Option<&Access>) -> io::Result<Self> {
        let mut groups = lock(&GROUPS);
        let groups = groups.as_mut().ok_or(io::ErrorKind::Interrupted)?;
        let (script, founder) = match access {
            Some(access) => {
                let founder = Command::new("/bin/true").process_group(0).spawn()?;
                (spawn_confined(command, access, Pid::from_child(&founder))?, Some(founder))
            }
            None => (command.process_group(0).spawn()?, None),
        };
        let id = Pid::from_child(founder.as_ref().unwrap_or(&script));
        groups.push(id);
        Ok(Self { script, founder, id, is_reaped: false })
    }

    pub fn script_id(&self) -> u32 {
        self.script.id()
    }

    /// Leaves the script unreaped, so that the group's number cannot pass to another process.
    pub fn has_ended(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.script)), options)?.is_some())
    }

    /// Waits for the script to end, and likewise leaves it unreaped.
    pub fn wait(&self) -> io::Result<()> {
        let wait = || waitid(WaitId::Pid(Pid::from_child(&self.script)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        Ok(rustix::io::retry_on_intr(wait).map(drop)?)
    }

    /// What the group has too much of. Without Linux's `/proc`, nothing is counted.
    pub fn excess(&self) -> Option<Excess> {
        let (mut processes, mut zombies, mut threads, mut memory) = (0, 0, 0, 0);
        for usage in children(Path::new("/proc"))
            .filter_map(|path| Usage::of(&path))
            .filter(|it| it.group == self.id.as_raw_pid())
        {
            *if usage.pages == 0 { &mut zombies } else { &mut processes } += 1;
            threads += usage.threads.saturating_sub(1);
            memory += usage.pages * page_size() as u64;
            if processes > MOST_PROCESSES || zombies > MOST_ZOMBIES || threads > *MOST_THREADS {
                return Some(Excess::Processes);
            }
        }
        (memory > MOST_MEMORY_BYTES).then_some(Excess::Memory(MOST_MEMORY_BYTES))
    }

    pub fn kill(&self) {
        _ = kill_process_group(self.id, Signal::KILL);
    }

    pub fn finish(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.is_reaped, true) {
            self.kill();
            // After `stop_all`, how the script ended says nothing about it.
            lock(&GROUPS).as_mut().ok_or(io::ErrorKind::Interrupted)?.retain(|group| *group != self.id);
            self.founder.as_mut().map(Child::wait).transpose()?;
        }
        self.script.wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

struct Usage {
    group: i32,
    threads: u64,
    /// Of resident memory; none for a process that has ended.
    pages: u64,
}

impl Usage {
    /// `folder` is a process's in `/proc`. The fields are numbered as in proc_pid_stat(5).
    fn of(folder: &Path) -> Option<Self> {
        folder.file_name()?.to_str()?.parse::<u32>().ok()?;
        let stat = std::fs::read(folder.join("stat")).ok()?;
        // The second field is the program's name, which may hold anything.
        let fields: Vec<&str> = stat.rsplit_once_str(")")?.1.to_str().ok()?.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3);
        Some(Self {
            group: field(5)?.parse().ok()?,
            threads: field(20)?.parse().ok()?,
            pages: field(24)?.parse().ok()?,
        })
    }
}
