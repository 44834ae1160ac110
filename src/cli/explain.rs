//! `joinscope explain`

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;

use super::Status;
use super::job_args::TaskArgs;
use super::trace::PageArgs;
use crate::explore::Explanation;
use crate::report;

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
    task: TaskArgs,
    #[command(flatten)]
    page: PageArgs,
}

impl Explain {
    pub(super) fn execute(&self) -> Result<Status> {
        if let Some(last) = self.task.right.as_ref().filter(|last| !last.exists() && Path::new(&self.key).is_file()) {
            bail!("the key comes before the files: joinscope explain {} LEFT RIGHT", last.display());
        }
        self.page.print(&self.task, |timeline, page| {
            report::explain(timeline, &Explanation::of_text(timeline.index(), &self.key)?, page)
        })
    }
}
