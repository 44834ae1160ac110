//! `joinscope sql`

use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use rayon::prelude::*;

use super::Status;
use super::job_args::TaskArgs;
use super::output_args::OutputArgs;
use crate::job::PlainForm;
use crate::join::RowSink;
use crate::query::{Answer, Database, QueryError};
use crate::report::Printer;
use crate::text::{tame, width};

const EXAMPLES: &str = "\
Tables:
  l, r      each side's lines, also by the job's names (clicks and active; events and items)
  joined    the join's rows, before any totals
  keys      each key, with left_lines, right_lines and reducer
  problems  each malformed or suspicious line

Examples:
  joinscope sql 'select keyword, count(*) as n from joined group by keyword order by n desc limit 5'
  joinscope sql \"select * from clicks where os = 'ios'\" file1.log file2.log -o ios.csv
  joinscope sql 'select title, avg(rating) from joined group by title' ratings.csv movies.csv --on movieId";

/// Rows are turned into text a block on each core, and this many blocks before any is written.
const BLOCK_ROWS: usize = 4096;
const BLOCKS_AT_A_TIME: usize = 16;

/// Run SQL over both sides, the join and the problems
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sql {
    /// One SELECT
    query: String,
    #[command(flatten)]
    task: TaskArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Sql {
    pub(super) fn execute(&self) -> Result<Status> {
        let task = Arc::new(self.task.open(self.output.output.as_ref())?);
        let (destination, format) = self.output.open()?;
        let (database, progress) = (Database::new(Arc::clone(&task)), Arc::default());
        let answer = database.run(&self.query, &progress).map_err(|error| with_place(error, &self.query))?;
        let outcome = database.outcome(&answer)?;
        let report = &self.output.report;
        report.require_most_lines(&task, &outcome.accounts)?;
        outcome.near_misses.require_fewer(&task, &outcome.accounts)?;
        let printer = Printer::new(destination, format, PlainForm::Tabs, answer.header.clone(), answer.numeric.clone());
        print(&answer, &printer)?;
        printer.finish()?;
        Ok(report.conclude(&task, &outcome.accounts, outcome.near_misses.described(&task), &outcome.hints))
    }
}

fn print(answer: &Answer, printer: &Printer) -> Result<()> {
    let encode = |start: &usize| {
        let mut encoded = Vec::new();
        for row in answer.rows(*start..start + BLOCK_ROWS) {
            printer.encode(row.iter().map(|value| value.as_deref().map(str::as_bytes)), &mut encoded);
        }
        encoded
    };
    let starts: Vec<usize> = (0..answer.len()).step_by(BLOCK_ROWS).collect();
    for starts in starts.chunks(BLOCKS_AT_A_TIME) {
        let blocks: Vec<Vec<u8>> = starts.par_iter().map(encode).collect();
        blocks.iter().try_for_each(|block| printer.write(block))?;
    }
    Ok(())
}

/// Adds the query's line, and a caret under the fault.
fn with_place(error: anyhow::Error, query: &str) -> anyhow::Error {
    let Some(QueryError { message, offset: Some(offset) }) = error.downcast_ref() else { return error };
    let (before, after) = query.split_at(*offset);
    let [before, after] = [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default);
    let (before, after) = (tame(before), tame(after));
    anyhow!("{message}\n  {before}{after}\n  {}^", " ".repeat(width(&before)))
}
