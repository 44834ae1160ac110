//! Leaving nothing half-written when the program is told to stop.

use std::ffi::c_int;
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use itertools::Itertools;
use rustix::process::{getpgrp, getsid};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::input::lock;
use crate::report::remove_unfinished_files;
use crate::tui::is_editing;

/// The signals that come from outside and end a program.
const FATAL: [c_int; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

type CleanUp = Box<dyn FnOnce() + Send>;

static CLEAN_UPS: Mutex<Vec<CleanUp>> = Mutex::new(Vec::new());

/// The signals that we were started with orders to ignore, as by `nohup`. A handler would cancel those orders.
static IGNORED: LazyLock<Vec<c_int>> = LazyLock::new(|| ignored_among(&[&FATAL[..], &[SIGTSTP]].concat()));

/// From now on, a signal that ends the program first removes unfinished output files.
pub fn clean_up_on_signal() -> Result<()> {
    before_dying(remove_unfinished_files)
}

/// From now on, a signal that ends the program first runs `clean_up`.
pub fn before_dying(clean_up: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut clean_ups = lock(&CLEAN_UPS);
    if clean_ups.is_empty() {
        let mut signals = Signals::new(FATAL.iter().filter(|signal| !IGNORED.contains(signal)))?;
        // With a handler, a write beyond `ulimit -f` fails as on a full disk, and does not end the program.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        std::thread::spawn(move || {
            let is_for_editor = |signal: &c_int| [SIGINT, SIGQUIT].contains(signal) && is_editing();
            if let Some(signal) = signals.forever().find(|signal| !is_for_editor(signal)) {
                let mut clean_ups = lock(&CLEAN_UPS);
                clean_ups.drain(..).rev().for_each(|clean_up| clean_up());
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    clean_ups.push(Box::new(clean_up));
    Ok(())
}

/// Whether a shell would resume us if we stopped.
///
/// A shell with job control gives each job a process group. Under `ssh -t` or `tmux COMMAND` we are in the session
/// leader's, which nobody watches.
pub fn has_job_control() -> bool {
    !IGNORED.contains(&SIGTSTP) && getsid(None).is_ok_and(|session| session != getpgrp())
}

/// Asks a shell, since `sigaction` needs unsafe code. A child inherits what is ignored, and POSIX says that a script
/// cannot trap such a signal.
fn ignored_among(signals: &[c_int]) -> Vec<c_int> {
    let script = signals.iter().map(|signal| format!("trap 'echo {signal}' {signal}; kill -{signal} $$; ")).join("");
    let mut shell = Command::new("/bin/sh");
    match shell.args(["-c", &(script + ":")]).env_clear().stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => {
            let trapped = String::from_utf8_lossy(&output.stdout).lines().flat_map(str::parse::<c_int>).collect_vec();
            signals.iter().copied().filter(|signal| !trapped.contains(signal)).collect()
        }
        _ => Vec::new(),
    }
}
