//! Running `joinscope sql`, in a build that has SQL.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::args::{JoinArgs, OutputArgs};
use super::status::Status;
use crate::engine::RowSink;
use crate::job::PlainForm;
use crate::query::{Answer, Database, QueryError};
use crate::report::Printer;
use crate::text::{escape_controls, width};

/// Rows are turned into text a block on each core, and this many blocks before any is written.
const BLOCK_ROWS: usize = 4096;
const BLOCKS_AT_A_TIME: usize = 16;

pub fn print_answer(query: &str, join: &JoinArgs, output: &OutputArgs) -> Result<Status> {
    let bound = Arc::new(join.open(output.output.as_ref())?);
    bound.measure_pipes()?;
    let (destination, format) = output.open()?;
    let (database, progress) = (Database::new(Arc::clone(&bound)), Arc::default());
    let answer = database.run(query, &progress).map_err(|error| with_place(error, query))?;
    let report = &output.report;
    let printer = Printer::new(destination, format, PlainForm::Tabs, answer.header.clone(), answer.numeric.clone());
    if let Some(accounts) = &answer.early_stop {
        report.require_most_lines(&bound, accounts)?;
        print(&answer, printer)?;
        let hint = "LIMIT stopped the read, so only these lines were checked".to_owned();
        return Ok(report.conclude(&bound, accounts, None, &[hint]));
    }
    let outcome = database.outcome(&answer)?;
    report.require_most_lines(&bound, &outcome.accounts)?;
    outcome.near_misses.require_fewer(&bound, &outcome.accounts)?;
    print(&answer, printer)?;
    Ok(report.conclude(&bound, &outcome.accounts, outcome.near_misses.described(&bound), &outcome.hints))
}

fn print(answer: &Answer, printer: Printer) -> Result<()> {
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
    printer.finish()
}

/// Adds the query's line, and a caret under the fault.
fn with_place(error: anyhow::Error, query: &str) -> anyhow::Error {
    let Some(QueryError { message, offset: Some(offset) }) = error.downcast_ref() else { return error };
    let (before, after) = query.split_at(*offset);
    let [before, after] = [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default);
    let (before, after) = (escape_controls(before), escape_controls(after));
    anyhow!("{message}\n  {before}{after}\n  {}^", " ".repeat(width(&before)))
}
