//! Problems, grouped by cause: for people, with a caret under each fault, or as rows for programs.

use std::io::{Read, Seek, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::output::{Destination, Format, Printer};
use crate::engine::RowSink;
use crate::input::{Problem, Severity};
use crate::job::{PlainForm, Side};
use crate::problems::{Finding, Problems};
use crate::text::{commas, counted, escape_controls, escape_invisible, fit, width};

const COLUMNS: [&str; 8] = ["file", "line", "severity", "kind", "message", "text", "effect", "hint"];
const EXCERPT_WIDTH: usize = 116;
const PAGE_BLOCKS: usize = 8;
const SPOOL_MEMORY_BYTES: usize = 1 << 20;

/// A problem's line with the invisible spelled out, cut to `room` around the fault; and the fault's columns in it.
pub fn excerpt(problem: &Problem, room: usize) -> (String, Range<usize>) {
    let (text, span) = (&problem.text, &problem.span);
    let (mut before, fault) =
        (escape_invisible(&text[..span.start]).into_owned(), escape_invisible(&text[span.clone()]));
    if width(&before) + width(&fault).clamp(1, (room / 3).max(1)) > room {
        let reversed: String = before.chars().rev().take(room).collect();
        before = fit(&reversed, room / 2).chars().rev().collect();
    }
    let start = width(&before);
    let shown = fit(&format!("{before}{fault}{}", escape_invisible(&text[span.end..])), room).into_owned();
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
        for spool in by_cause(problems, limit, |finding, out| encode_row(&printer, finding, out))? {
            spool.replay(|encoded| printer.write(encoded))?;
        }
        return printer.finish();
    }
    for (cause, spool) in problems.causes.iter().zip(by_cause(problems, limit, encode_text)?) {
        let count = counted(cause.count, &cause.kind.severity().to_string());
        destination.put(format!("── {}: {count} ──\n{}\n\n", cause.kind.title(), cause.kind.hint()).as_bytes())?;
        spool.replay(|encoded| destination.put(encoded))?;
        if cause.count > limit {
            destination.put(
                format!("… and {} more; --limit 0 prints them all.\n\n", commas(cause.count - limit)).as_bytes(),
            )?;
        }
    }
    destination.put(accounting(problems).as_bytes())?;
    destination.finish()
}

/// One cause's encoded problems, kept until its turn to be printed: in memory, or on disk if they are many.
struct Spool {
    file: SpooledTempFile,
    /// Each piece holds whole problems.
    pieces: Vec<usize>,
}

impl Spool {
    fn replay(mut self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.file.rewind()?;
        let mut piece = Vec::new();
        self.pieces.iter().try_for_each(|length| {
            piece.resize(*length, 0);
            self.file.read_exact(&mut piece)?;
            write(&piece)
        })
    }
}

/// Encodes the problems of every cause in one more pass over the files, on all cores.
fn by_cause(problems: &Problems, limit: u64, encode: impl Fn(&Finding, &mut Vec<u8>) + Sync) -> Result<Vec<Spool>> {
    let new_spool = |_| Spool { file: SpooledTempFile::new(SPOOL_MEMORY_BYTES), pieces: Vec::new() };
    let mut spools: Vec<Spool> = problems.causes.iter().map(new_spool).collect();
    let encode_page = |blocks| {
        let mut pieces = vec![Vec::new(); problems.causes.len()];
        problems.survey(blocks, limit, |cause, finding| encode(&finding, &mut pieces[cause]))?;
        Ok(pieces)
    };
    for round in problems.blocks(limit).chunks(PAGE_BLOCKS * 8 * rayon::current_num_threads()) {
        let pages = round.par_chunks(PAGE_BLOCKS).map(encode_page).collect::<Result<Vec<_>>>()?;
        for (cause, piece) in
            pages.iter().flat_map(|pieces| pieces.iter().enumerate()).filter(|(_, piece)| !piece.is_empty())
        {
            spools[cause].file.write_all(piece).context("there is no room for the list; set TMPDIR, or --limit")?;
            spools[cause].pieces.push(piece.len());
        }
    }
    Ok(spools)
}

fn encode_text(Finding { problem, effect, .. }: &Finding, out: &mut Vec<u8>) {
    let (line, fault) = excerpt(problem, EXCERPT_WIDTH);
    let caret = " ".repeat(fault.start) + &"^".repeat(fault.len());
    out.extend_from_slice(
        format!(
            "{}\n    {line}\n    {caret}\n    {}\n\n",
            escape_invisible(&problem.to_string()),
            escape_invisible(&effect.to_string())
        )
        .as_bytes(),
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
        &effect.to_string(),
        problem.kind.hint(),
    ];
    printer.encode(row.iter().map(|value| Some(value.as_bytes())), out);
}

fn accounting(problems: &Problems) -> String {
    let mut text = String::new();
    for side in Side::BOTH {
        for (file, ledger) in problems.index.bound.inputs[side].files.iter().zip(&problems.index.accounts[side].ledgers)
        {
            text += &format!(
                "{} ({}): {ledger}\n",
                escape_controls(&file.source.name),
                escape_controls(&file.dialect.summary())
            );
        }
    }
    text + &format!(
        "{}, {}\n",
        counted(problems.count(Severity::Error), "error"),
        counted(problems.count(Severity::Warning), "warning")
    )
}
