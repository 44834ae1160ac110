//! `joinscope trace`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::Status;
use super::job_args::TaskArgs;
use super::output_args::{ReportArgs, destination, row_limit};
use crate::explore::{Exploration, Timeline};
use crate::input::ScanOptions;
use crate::report::{self, Markup, Page};

const EXAMPLES: &str = "\
Examples:
  joinscope trace
  joinscope trace --sample classroom --reducers 2 -o handout.md";

/// Print every stage, as text or a Markdown handout
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Trace {
    #[command(flatten)]
    task: TaskArgs,
    #[command(flatten)]
    page: PageArgs,
}

/// The flags of a command that prints a page about a timeline.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct PageArgs {
    /// [default: text, or markdown for a file that ends in .md]
    #[arg(long, ignore_case = true)]
    format: Option<Markup>,
    /// Write to a file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// The most rows of each table to print; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u64,
    #[command(flatten)]
    report: ReportArgs,
}

impl PageArgs {
    pub(super) fn print(
        &self,
        task: &TaskArgs,
        write: impl FnOnce(&Arc<Timeline>, &mut Page) -> Result<()>,
    ) -> Result<Status> {
        let task = Arc::new(task.open(self.output.as_ref())?);
        let is_markdown = self
            .output
            .as_ref()
            .and_then(|path| path.extension())
            .is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        let markup = self.format.unwrap_or(if is_markdown { Markup::Markdown } else { Markup::Text });
        let mut page = Page::new(destination(self.output.as_deref())?, markup, row_limit(self.limit));
        let timeline =
            Timeline::new(Exploration::load(Arc::clone(&task), &ScanOptions::default())?, task.plan.job.reducers);
        self.report.require_most_lines(&task, &timeline.index().accounts)?;
        let near_misses = timeline.exploration.problems.near_misses();
        write(&timeline, &mut page)?;
        page.finish()?;
        Ok(self.report.conclude(&task, &timeline.index().accounts, near_misses.described(&task), &[]))
    }
}

impl Trace {
    pub(super) fn execute(&self) -> Result<Status> {
        self.page.print(&self.task, |timeline, page| {
            timeline.exploration.require_few_near_misses()?;
            report::trace(timeline, page)
        })
    }
}
