//! Running the user's scripts: how one starts, what it may touch, and the limits on it.

mod advice;
mod command;
#[cfg_attr(not(target_os = "linux"), path = "unconfinable.rs")]
mod confine;
mod fork_server;
mod group;
mod limits;
mod readable;
mod run;
mod stream;
mod task;
mod watch;

pub use advice::known_fixes;
pub use command::{Script, Site};
pub use confine::require_confinement;
pub use group::stop_all;
pub use limits::{FailureCause, Limits};
pub use watch::{PythonState, Timing, Variable, Watched};
