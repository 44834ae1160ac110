//! `joinscope stages`

use anyhow::{Result, bail};
use clap::Args;

use super::Status;

#[derive(Args)]
pub struct Map {}

impl Map {
    pub(super) fn execute(&self) -> Result<Status> {
        bail!("this command is not built yet")
    }
}

#[derive(Args)]
pub struct Combine {}

impl Combine {
    pub(super) fn execute(&self) -> Result<Status> {
        bail!("this command is not built yet")
    }
}

#[derive(Args)]
pub struct Reduce {}

impl Reduce {
    pub(super) fn execute(&self) -> Result<Status> {
        bail!("this command is not built yet")
    }
}
