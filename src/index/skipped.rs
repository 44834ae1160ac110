//! Saying why a line holds no record.

use anyhow::Result;

use super::lines::Index;
use crate::input::{Dialect, LineId, Record, Shape, Skipped, escaped};
use crate::text::without_byte_order_mark;

/// Why a line was skipped. The reader must be known to have skipped it.
pub fn reason(line: &[u8], number: u64, dialect: &Dialect) -> Skipped {
    let (mut record, text) = (Record::default(), without_byte_order_mark(line).trim_ascii());
    let starts = |heading: &bstr::BString| heading.split(|byte| b"\r\n".contains(byte)).next() == Some(text);
    record.read_alone(dialect, line);
    match record.shape {
        _ if number <= dialect.skipped_lines => Skipped::Title,
        _ if record.is_row_of_totals(line) => Skipped::Totals,
        Shape::Skipped(reason) => reason,
        _ if dialect.header.iter().any(starts) => Skipped::Header,
        _ if dialect.titles.iter().any(starts) => Skipped::Title,
        _ => Skipped::Continuation,
    }
}

/// The line as a table shows it.
pub fn labelled(reason: Skipped, line: &[u8]) -> String {
    let label = match reason {
        Skipped::Blank | Skipped::Rule | Skipped::Comment => "",
        Skipped::Header => "header: ",
        Skipped::Title => "title: ",
        Skipped::Totals => "totals: ",
        Skipped::Continuation | Skipped::StackTrace => "continued: ",
    };
    format!("{label}{}", escaped(without_byte_order_mark(line)))
}

impl Index {
    pub(crate) fn why_skipped(&self, line: LineId) -> Result<Skipped> {
        let mut found = Skipped::Blank;
        self.for_blocks(line.side(), &[line.ordinal], |block, batch, _| {
            let within = (line.ordinal - block.first) as u32;
            let text = batch.raw_lines().nth(within as usize).unwrap_or_default();
            found = reason(text, batch.line_number(within), &batch.file.dialect);
        })?;
        Ok(found)
    }
}
