//! `joinscope problems`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::args::{JoinArgs, destination, row_limit};
use super::status::{Status, tell};
use crate::index::Index;
use crate::input::{ScanOptions, Severity};
use crate::problems::Problems;
use crate::report::{Format, print_problems, sample_notice};

const EXAMPLES: &str = "\
Examples:
  joinscope problems --sample dirty
  joinscope problems file1.log file2.log --format jsonl | jq -r .kind | sort | uniq -c";
const LINES_ON_A_TERMINAL: u64 = 10;

/// List every malformed or suspicious line
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ListProblems {
    #[command(flatten)]
    join: JoinArgs,
    /// A row for each problem, in place of the report with carets
    #[arg(long, ignore_case = true, help_heading = "Output")]
    format: Option<Format>,
    /// Write to a file, whole or not at all; .csv, .json and .jsonl choose the format
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    output: Option<PathBuf>,
    /// The most lines to print for each cause; 0 for all [default: 10 on a terminal, else all]
    #[arg(long, value_name = "N", help_heading = "Output")]
    limit: Option<u64>,
}

impl ListProblems {
    pub(super) fn execute(&self) -> Result<Status> {
        let bound = Arc::new(self.join.open(self.output.as_ref())?);
        let destination = destination(self.output.as_deref())?;
        let format =
            self.format.or(self.output.as_deref().map(Format::of_path).filter(|format| *format != Format::Plain));
        let limit =
            self.limit.unwrap_or(if destination.is_terminal() && format.is_none() { LINES_ON_A_TERMINAL } else { 0 });
        let problems = Problems::new(Arc::new(Index::build(bound, &ScanOptions::default())?));
        print_problems(&problems, destination, format, row_limit(limit))?;
        tell(sample_notice(&problems.index.bound));
        Ok(if problems.count(Severity::Error) > 0 { Status::Flawed } else { Status::Complete })
    }
}
