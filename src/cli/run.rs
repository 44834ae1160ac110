//! `joinscope run`

use anyhow::Result;
use clap::Args;

use super::args::{OutputArgs, WorkArgs};
use super::scripts;
use super::status::Status;
use crate::engine;
use crate::input::ScanOptions;
use crate::report::Printer;

const EXAMPLES: &str = "\
Examples:
  joinscope run file1.log file2.log
  joinscope run ratings.csv movies.csv --on movieId --group-by title --count --sum rating
  joinscope run logs/ users.csv.gz --on 3=1 --how anti -o strangers.csv
  joinscope run words.txt --mapper m.py --reducer r.py --reducers 3";

/// Print the result
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    #[command(flatten)]
    pub work: WorkArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl RunArgs {
    pub(super) fn execute(&self) -> Result<Status> {
        if self.work.has_scripts() {
            return scripts::run(&self.work, &self.output);
        }
        let bound = self.work.join.open(self.output.output.as_ref())?;
        bound.measure_pipes()?;
        let (destination, format) = self.output.open()?;
        let printer = Printer::for_plan(destination, format, &bound.plan);
        let report = &self.output.report;
        let outcome = engine::run(&bound, &ScanOptions::default(), &printer)?;
        report.require_most_lines(&bound, &outcome.accounts)?;
        outcome.near_misses.require_fewer(&bound, &outcome.accounts)?;
        outcome.totals.iter().try_for_each(|totals| totals.write_to(&printer))?;
        printer.finish()?;
        Ok(report.conclude(&bound, &outcome.accounts, outcome.near_misses.described(&bound), &outcome.hints))
    }
}
