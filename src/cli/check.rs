//! `joinscope check`

use anyhow::{Result, bail};
use clap::Args;

use super::Status;

#[derive(Args)]
pub struct Check {}

impl Check {
    pub(super) fn execute(&self) -> Result<Status> {
        bail!("this command is not built yet")
    }
}
