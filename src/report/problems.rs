//! Problems, grouped by cause: for people, with a caret under each fault, or as rows for programs.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;

use super::{Destination, Format, Printer};
use crate::explore::{Cause, Finding, Problems};
use crate::input::{Problem, Severity};
use crate::job::{PlainForm, Side};
use crate::join::RowSink;
use crate::text::{commas, counted, fit, reveal, tame, width};

const COLUMNS: [&str; 8] = ["file", "line", "severity", "kind", "message", "text", "effect", "hint"];
const EXCERPT_WIDTH: usize = 116;
const PAGE_PROBLEMS: u64 = 4096;

/// A problem's line with the invisible spelled out, cut to `room` around the fault; and the fault's columns in it.
pub fn excerpt(problem: &Problem, room: usize) -> (String, Range<usize>) {
    let (text, span) = (&problem.text, &problem.span);
    let (mut before, fault) = (reveal(&text[..span.start]).into_owned(), reveal(&text[span.clone()]));
    if width(&before) + width(&fault).clamp(1, (room / 3).max(1)) > room {
        let reversed: String = before.chars().rev().take(room).collect();
        before = fit(&reversed, room / 2).chars().rev().collect();
    }
    let start = width(&before);
    let shown = fit(&format!("{before}{fault}{}", reveal(&text[span.end..])), room).into_owned();
    (shown, start..(start + width(&fault).max(1)).min(room).max(start))
}

/// Prints at most `limit` problems of each cause. The counts are of all of them.
pub fn print_problems(
    problems: &Problems,
    mut destination: Destination,
    format: Option<Format>,
    limit: u64,
) -> Result<()> {
    if let Some(format) = format {
        let (header, numeric) = (COLUMNS.map(String::from).to_vec(), COLUMNS.map(|name| name == "line").to_vec());
        let printer = Printer::new(destination, format, PlainForm::Tabs, header, numeric);
        for cause in &problems.causes {
            in_order(
                problems,
                cause,
                limit,
                |finding, out| encode_row(&printer, finding, out),
                |encoded| printer.write(encoded),
            )?;
        }
        return printer.finish();
    }
    for cause in &problems.causes {
        let count = counted(cause.count, &cause.kind.severity().to_string());
        destination.put(format!("── {}: {count} ──\n{}\n\n", cause.kind.title(), cause.kind.hint()).as_bytes())?;
        in_order(problems, cause, limit, encode_text, |encoded| destination.put(encoded))?;
        if cause.count > limit {
            destination.put(
                format!("… and {} more; --limit 0 prints them all.\n\n", commas(cause.count - limit)).as_bytes(),
            )?;
        }
    }
    destination.put(accounting(problems).as_bytes())?;
    destination.finish()
}

/// Encodes a cause's problems on all cores, and writes them in order.
fn in_order(
    problems: &Problems,
    cause: &Cause,
    limit: u64,
    encode: impl Fn(&Finding, &mut Vec<u8>) + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let count = cause.count.min(limit);
    let encode_page = |start: &u64| {
        let mut encoded = Vec::new();
        problems.visit(cause, *start..count.min(start + PAGE_PROBLEMS), |finding| encode(&finding, &mut encoded))?;
        Ok(encoded)
    };
    let starts: Vec<u64> = (0..count).step_by(PAGE_PROBLEMS as usize).collect();
    for round in starts.chunks(2 * rayon::current_num_threads()) {
        round.par_iter().map(encode_page).collect::<Result<Vec<_>>>()?.iter().try_for_each(|page| write(page))?;
    }
    Ok(())
}

fn encode_text(Finding { problem, effect, .. }: &Finding, out: &mut Vec<u8>) {
    let (line, fault) = excerpt(problem, EXCERPT_WIDTH);
    let caret = " ".repeat(fault.start) + &"^".repeat(fault.len());
    out.extend_from_slice(
        format!("{}\n    {line}\n    {caret}\n    {}\n\n", reveal(&problem.to_string()), reveal(effect)).as_bytes(),
    );
}

fn encode_row(printer: &Printer, Finding { problem, effect, .. }: &Finding, out: &mut Vec<u8>) {
    let (line, severity) = (problem.line.to_string(), problem.kind.severity().to_string());
    let row = [
        &*problem.file,
        &line,
        &severity,
        problem.kind.id(),
        &problem.message,
        &problem.text,
        effect,
        problem.kind.hint(),
    ];
    printer.encode(row.iter().map(|value| Some(value.as_bytes())), out);
}

fn accounting(problems: &Problems) -> String {
    let mut text = String::new();
    for side in Side::BOTH {
        for (file, ledger) in problems.index.task.inputs[side].files.iter().zip(&problems.index.accounts[side].ledgers)
        {
            text += &format!("{} ({}): {ledger}\n", tame(&file.source.name), tame(&file.dialect.summary()));
        }
    }
    text + &format!(
        "{}, {}\n",
        counted(problems.count(Severity::Error), "error"),
        counted(problems.count(Severity::Warning), "warning")
    )
}
