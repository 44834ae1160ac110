//! What stands in for `confine.rs` on systems other than Linux.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, bail};
use rustix::process::Pid;

#[expect(dead_code)]
pub struct Access<'a> {
    pub readable: &'a [PathBuf],
    pub scratch: &'a Path,
}

pub fn require_confinement() -> Result<()> {
    bail!("it needs Linux")
}

pub fn spawn_confined(_: &mut Command, _: &Access, _: Pid) -> io::Result<Child> {
    Err(io::ErrorKind::Unsupported.into())
}
