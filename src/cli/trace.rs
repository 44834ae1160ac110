//! `joinscope trace`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, ValueHint};

use super::args::{JoinArgs, ReportArgs, WorkArgs, destination, row_limit};
use super::scripts;
use super::status::{Status, tell};
use crate::input::ScanOptions;
use crate::report;
use crate::report::{Format, Markup, Page};
use crate::trace::{IndexedTrace, SharedTrace};

const EXAMPLES: &str = "\
Examples:
  joinscope trace
  joinscope trace --sample classroom --reducers 2 -o handout.md
  joinscope trace words.txt --mapper m.py --reducer r.py --format jsonl";

/// Print every stage, as text or a Markdown handout
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct TraceArgs {
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    page: PageArgs,
}

/// The flags of a command that prints a page about a trace.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct PageArgs {
    /// [default: text, or by the extension of -o]
    #[arg(long, ignore_case = true)]
    format: Option<PageFormat>,
    /// Write to a file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// The most rows of each table to print; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u64,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum PageFormat {
    Text,
    Markdown,
    /// An object for each step of a --mapper and --reducer
    Jsonl,
}

impl PageArgs {
    fn format(&self) -> PageFormat {
        let extension = self.output.as_ref().and_then(|path| path.extension()).unwrap_or_default();
        self.format.unwrap_or(if extension.eq_ignore_ascii_case("md") {
            PageFormat::Markdown
        } else {
            PageFormat::Text
        })
    }

    fn page(&self) -> Result<Page> {
        ensure!(self.format() != PageFormat::Jsonl, "jsonl is for the steps of your own scripts; name a --mapper");
        let markup = if self.format() == PageFormat::Markdown { Markup::Markdown } else { Markup::Text };
        Ok(Page::new(destination(self.output.as_deref())?, markup, row_limit(self.limit)))
    }

    fn print_steps(&self, work: &WorkArgs) -> Result<Status> {
        let recording = Arc::new(scripts::record(work, self.output.as_deref())?);
        let is_named_jsonl = self.output.as_deref().is_some_and(|path| Format::of_path(path) == Format::Jsonl);
        if self.format.map_or(is_named_jsonl, |format| format == PageFormat::Jsonl) {
            report::steps_as_json(&recording, destination(self.output.as_deref())?)?;
        } else {
            let mut page = self.page()?;
            report::steps_as_page(&recording, &mut page)?;
            page.finish()?;
        }
        let job = recording.last_job();
        let failure = job.failed_task().and_then(|task| report::failure_in_words(job, task));
        tell(report::coverage_in_words(recording.first_job()).iter().chain(&failure));
        Ok(if failure.is_some() { Status::Flawed } else { Status::Complete })
    }

    /// Loads the job, and has `write` fill the page.
    pub(super) fn print(
        &self,
        join: &JoinArgs,
        write: impl FnOnce(Arc<IndexedTrace>, &mut Page) -> Result<()>,
    ) -> Result<Status> {
        let bound = Arc::new(join.open(self.output.as_ref())?);
        let mut page = self.page()?;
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
        if self.work.has_scripts() {
            return self.page.print_steps(&self.work);
        }
        self.page.print(&self.work.join, |trace, page| {
            trace.join.require_few_near_misses()?;
            report::handout(&(trace as SharedTrace), page)
        })
    }
}
