//! Running `joinscope sql`, in a build that has SQL.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::args::{JoinArgs, OutputArgs, QueryArgs};
use super::status::Status;
use crate::engine::{Origin, Request, RowSink};
use crate::job::{Changes, PlainForm};
use crate::query::{Answer, Database, QueryError};
use crate::report::Printer;
use crate::text::{escape_controls, width};

/// Rows are turned into text a block on each core, and this many blocks before any is written.
const BLOCK_ROWS: usize = 4096;
const BLOCKS_AT_A_TIME: usize = 16;
/// Far more than a query may take, so that a longer file is refused for its length and never read whole.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn print_answer(asked: &QueryArgs, join: &JoinArgs, output: &OutputArgs) -> Result<Status> {
    let (query, join) = query_and_inputs(asked, join, output)?;
    let bound = Arc::new(join.open(output.output.as_ref())?);
    bound.measure_pipes()?;
    let mut database = Database::new(Arc::clone(&bound));
    for (name, path) in &asked.tables {
        let request = Request { origin: Origin::Path(path.clone()), job: None, changes: Changes::default() };
        let sources = request.sources()?;
        output.output.iter().try_for_each(|output| request.refuse_output(output, &sources))?;
        let unread = || format!("cannot read the table {name}, and flags reach only the inputs");
        database.add_table(name, request.open_from(&sources).with_context(unread)?)?;
    }
    let (destination, format) = output.open()?;
    let answer = database.run(&query, &Arc::default()).map_err(|error| with_place(error, &query))?;
    let report = &output.report;
    let printer = Printer::new(destination, format, PlainForm::Tabs, answer.header.clone(), answer.numeric.clone());
    answer.further.iter().try_for_each(|(bound, accounts)| report.require_most_lines(bound, accounts))?;
    let status = if let Some(accounts) = &answer.early_stop {
        report.require_most_lines(&bound, accounts)?;
        print(&answer, printer)?;
        let hint = "LIMIT stopped the read, so only these lines were checked".to_owned();
        report.conclude(&bound, accounts, None, &[hint])
    } else {
        let outcome = database.outcome(&answer)?;
        report.require_most_lines(&bound, &outcome.accounts)?;
        outcome.near_misses.require_fewer(&bound, &outcome.accounts)?;
        print(&answer, printer)?;
        report.conclude(&bound, &outcome.accounts, outcome.near_misses.described(&bound), &outcome.hints)
    };
    Ok(answer
        .further
        .iter()
        .map(|(bound, accounts)| report.conclude(bound, accounts, None, &[]))
        .fold(status, Ord::max))
}

/// With `-f`, what stands in the query's place is the first input.
fn query_and_inputs(
    QueryArgs { query, file, .. }: &QueryArgs,
    join: &JoinArgs,
    output: &OutputArgs,
) -> Result<(String, JoinArgs)> {
    let Some(file) = file else {
        return Ok((
            query.as_ref().and_then(|query| query.to_str()).context("the query is not UTF-8")?.into(),
            join.clone(),
        ));
    };
    let is_output = |output: &PathBuf| {
        output.canonicalize().is_ok_and(|output| file.canonicalize().is_ok_and(|file| file == output))
    };
    ensure!(!output.output.iter().any(is_output), "-o would replace the query in {}", file.display());
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", file.display()))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_damaged, "{} is not UTF-8", file.display());
    Ok((text.into_owned(), join.clone().after(query.clone())?))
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
    let Some(QueryError { message, offset: Some(offset), .. }) = error.downcast_ref() else { return error };
    let (before, after) = query.split_at(*offset);
    let [before, after] = [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default);
    let (before, after) = (escape_controls(before), escape_controls(after));
    anyhow!("{message}\n  {before}{after}\n  {}^", " ".repeat(width(&before)))
}
