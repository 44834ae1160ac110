//! `joinscope trace`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::args::{JoinArgs, ReportArgs, destination, row_limit};
use super::status::Status;
use crate::input::ScanOptions;
use crate::report;
use crate::report::{Markup, Page};
use crate::trace::{IndexedTrace, SharedTrace};

const EXAMPLES: &str = "\
Examples:
  joinscope trace
  joinscope trace --sample classroom --reducers 2 -o handout.md";

/// Print every stage, as text or a Markdown handout
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TraceArgs {
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    page: PageArgs,
}

/// The flags of a command that prints a page about a trace.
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
    /// Loads the job, and has `write` fill the page.
    pub(super) fn print(
        &self,
        join: &JoinArgs,
        write: impl FnOnce(Arc<IndexedTrace>, &mut Page) -> Result<()>,
    ) -> Result<Status> {
        let bound = Arc::new(join.open(self.output.as_ref())?);
        let is_markdown = self
            .output
            .as_ref()
            .and_then(|path| path.extension())
            .is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        let markup = self.format.unwrap_or(if is_markdown { Markup::Markdown } else { Markup::Text });
        let mut page = Page::new(destination(self.output.as_deref())?, markup, row_limit(self.limit));
        let trace = IndexedTrace::load(Arc::clone(&bound), &ScanOptions::default())?;
        let (accounts, near_misses) = (&trace.join.index.accounts, trace.join.problems.near_misses());
        self.report.require_most_lines(&bound, accounts)?;
        write(Arc::clone(&trace), &mut page)?;
        page.finish()?;
        Ok(self.report.conclude(&bound, accounts, near_misses.described(&bound), &[]))
    }
}

impl TraceArgs {
    pub(super) fn execute(&self) -> Result<Status> {
        self.page.print(&self.join, |trace, page| {
            trace.join.require_few_near_misses()?;
            report::handout(&(trace as SharedTrace), page)
        })
    }
}
