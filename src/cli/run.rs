//! `joinscope run`

use anyhow::Result;
use clap::Args;

use super::Status;
use super::job_args::TaskArgs;
use super::output_args::OutputArgs;
use crate::input::ScanOptions;
use crate::join;
use crate::report::Printer;

const EXAMPLES: &str = "\
Examples:
  joinscope run file1.log file2.log
  joinscope run ratings.csv movies.csv --on movieId --group-by title --count --sum rating
  joinscope run logs/ users.csv.gz --on 3=1 --how anti -o strangers.csv";

/// Print the result
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    pub task: TaskArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl Run {
    pub(super) fn execute(&self) -> Result<Status> {
        let task = self.task.open(self.output.output.as_ref())?;
        let (destination, format) = self.output.open()?;
        let printer = Printer::for_plan(destination, format, &task.plan);
        let report = &self.output.report;
        let outcome = join::run(&task, &ScanOptions::default(), &printer, !report.quiet)?;
        report.require_most_lines(&task, &outcome.accounts)?;
        outcome.near_misses.require_fewer(&task, &outcome.accounts)?;
        outcome.results.iter().try_for_each(|results| results.write_to(&printer))?;
        printer.finish()?;
        Ok(report.conclude(&task, &outcome.accounts, outcome.near_misses.described(&task), &outcome.hints))
    }
}
