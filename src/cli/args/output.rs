//! The flags that say where a result goes, and what is said beside it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::cli::signals;
use crate::cli::status::{Status, tell};
use crate::engine::{Account, BoundJob};
use crate::job::{Pair, Side};
use crate::report;
use crate::report::{Destination, Format};

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// [default: table on a terminal, else plain; with -o, by the file's extension]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Write the result to a file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub report: ReportArgs,
}

impl OutputArgs {
    pub fn open(&self) -> Result<(Destination, Format)> {
        let destination = destination(self.output.as_deref())?;
        let by_default = if destination.is_terminal() { Format::Table } else { Format::Plain };
        Ok((destination, self.format.or(self.output.as_deref().map(Format::of_path)).unwrap_or(by_default)))
    }
}

/// A `--limit`, where 0 means none.
pub fn row_limit(typed: u64) -> u64 {
    if typed == 0 { u64::MAX } else { typed }
}

/// The file, or else stdout.
pub fn destination(output: Option<&Path>) -> Result<Destination> {
    let Some(path) = output.filter(|path| *path != Path::new("-")) else { return Ok(Destination::stdout()) };
    signals::clean_up_on_signal()?;
    Destination::file(path)
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct ReportArgs {
    /// Say nothing on stderr but the lines left out and near misses
    #[arg(short, long)]
    pub quiet: bool,
    /// Exit with 0 even if lines were left out, however many
    #[arg(long)]
    pub skip_bad: bool,
}

impl ReportArgs {
    /// Fails if so much of a side was left out that there should be no result.
    pub fn require_most_lines(&self, bound: &BoundJob, accounts: &Pair<Account>) -> Result<()> {
        Side::BOTH
            .iter()
            .filter(|_| !self.skip_bad)
            .try_for_each(|side| accounts[*side].require_most_lines(&bound.inputs[*side]))
    }

    /// Says what was guessed, nearly matched and left out, once the result is printed.
    pub(crate) fn conclude(
        &self,
        bound: &BoundJob,
        accounts: &Pair<Account>,
        near_misses: Option<String>,
        hints: &[String],
    ) -> Status {
        if !self.quiet {
            tell(report::guesses(bound, accounts).into_iter().chain(hints.iter().map(|hint| format!("hint: {hint}"))));
        }
        tell(near_misses.map(|near| format!("warning: {near}")));
        let left_out = report::left_out(accounts);
        tell(&left_out);
        if left_out.is_empty() || self.skip_bad { Status::Complete } else { Status::Flawed }
    }
}
