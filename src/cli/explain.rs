//! `joinscope explain`

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;

use super::args::JoinArgs;
use super::status::Status;
use super::trace::PageArgs;
use crate::report;
use crate::trace::SharedTrace;

const EXAMPLES: &str = "\
Examples:
  joinscope explain 20170001
  joinscope explain 007 orders.csv users.csv --on user=id";

/// Say why a key counted or did not
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// A key as the mapper prints it, its parts with commas between, or its first part
    #[arg(allow_negative_numbers = true)]
    key: String,
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    page: PageArgs,
}

impl Explain {
    pub(super) fn execute(&self) -> Result<Status> {
        if let Some(last) = self.join.right.as_ref().filter(|last| !last.exists() && Path::new(&self.key).is_file()) {
            bail!("the key comes before the files: joinscope explain {} LEFT RIGHT", last.display());
        }
        self.page.print(&self.join, |trace, page| {
            let trace: SharedTrace = trace;
            report::explain(&trace, &trace.explain_text(&self.key)?, page)
        })
    }
}
