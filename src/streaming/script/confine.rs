//! Confining a script on Linux: Landlock limits its files, and a seccomp filter the system calls that Landlock does not
//! cover.
//!
//! Both bind the calling thread and whatever it starts, so each script is started from a thread that then ends.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result};
use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use rustix::process::{Pid, getpgrp, setpriority_process};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// The first version that stops a file being truncated.
const LEAST_LANDLOCK: ABI = ABI::V3;
const WRITABLE_DEVICES: [&str; 2] = ["/dev/null", "/dev/zero"];
const LOWEST_PRIORITY: i32 = 19;

const DENIED_CALLS: &[i64] = &[
    // Connections of any kind.
    libc::SYS_socket,
    libc::SYS_io_uring_setup,
    // Leaving the process group.
    libc::SYS_setsid,
    // Acting on other processes.
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_send_signal,
    libc::SYS_setpriority,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setattr,
    // Changing a file's mode, owner, times or attributes.
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SETXATTRAT,
    REMOVEXATTRAT,
    // State that is shared with other processes, and is not in files.
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_semget,
    libc::SYS_keyctl,
    libc::SYS_add_key,
];
/// These have one number on every processor, which libc names only for some.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[i64] =
    &[libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[i64] = &[];

/// The files and folders that a confined script may use.
pub struct Access<'a> {
    pub readable: &'a [PathBuf],
    pub scratch: &'a Path,
}

/// Fails unless this system can confine a script.
pub fn require_confinement() -> Result<()> {
    let access = Access { readable: &[], scratch: &std::env::temp_dir() };
    on_own_thread(|| confine_this_thread(&access, getpgrp()))
        .context("it needs Linux 6.2 or later, with Landlock and seccomp")
}

/// Starts `command` in the process group `group`, which it cannot leave.
pub fn spawn_confined(command: &mut Command, access: &Access, group: Pid) -> io::Result<Child> {
    on_own_thread(|| {
        confine_this_thread(access, group).map_err(io::Error::other)?;
        command.process_group(group.as_raw_pid()).spawn()
    })
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    crate::input::both(|| (), work).1
}

fn confine_this_thread(access: &Access, group: Pid) -> Result<()> {
    // The threads that watch the scripts must not wait behind them.
    setpriority_process(None, LOWEST_PRIORITY)?;
    // Root's scripts start with no capabilities. Anyone else has none to lose, and is not allowed to set this.
    _ = rustix::thread::set_capabilities_secure_bits(rustix::thread::CapabilitiesSecureBits::NO_ROOT);
    let (read, all) = (AccessFs::from_read(LEAST_LANDLOCK), AccessFs::from_all(LEAST_LANDLOCK));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(all)?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .add_rules(path_beneath_rules(access.readable, read))?
        .add_rules(path_beneath_rules(WRITABLE_DEVICES, all))?
        .add_rules(path_beneath_rules([access.scratch], all))?
        .restrict_self()?;

    let unless_argument_is = |index: u8, value: i32| -> Result<Vec<SeccompRule>> {
        let differs = SeccompCondition::new(index, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, value as u64)?;
        Ok(vec![SeccompRule::new(vec![differs])?])
    };
    let mut denied: BTreeMap<_, _> = DENIED_CALLS.iter().chain(OLDER_CALLS).map(|call| (*call, Vec::new())).collect();
    denied.insert(libc::SYS_setpgid, unless_argument_is(1, group.as_raw_pid())?);
    // Process 0 is the caller.
    denied.insert(libc::SYS_prlimit64, unless_argument_is(0, 0)?);
    // A pair of datagram sockets could be pointed at a socket's file.
    denied.insert(libc::SYS_socketpair, unless_argument_is(1, libc::SOCK_STREAM | libc::SOCK_CLOEXEC)?);
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(denied, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
