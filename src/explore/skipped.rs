//! Why a line holds no record.

use anyhow::Result;

use super::{Index, LineId};
use crate::input::{Dialect, escaped};
use crate::text::without_byte_order_mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    Blank,
    Header,
    Title,
    /// It is part of a quoted value that starts on an earlier line.
    Continuation,
}

impl Skipped {
    /// For a line that the reader is known to have skipped.
    pub fn of(line: &[u8], dialect: &Dialect) -> Self {
        let line = without_byte_order_mark(line).trim_ascii();
        let starts = |heading: &bstr::BString| {
            !line.is_empty() && heading.split(|byte| b"\r\n".contains(byte)).next() == Some(line)
        };
        if dialect.header.iter().any(starts) {
            Self::Header
        } else if dialect.titles.iter().any(starts) {
            Self::Title
        } else if dialect.skips(line) {
            Self::Blank
        } else {
            Self::Continuation
        }
    }

    /// The line as a table shows it.
    pub fn labelled(self, line: &[u8]) -> String {
        let label = match self {
            Self::Blank => "",
            Self::Header => "header: ",
            Self::Title => "title: ",
            Self::Continuation => "continued: ",
        };
        format!("{label}{}", escaped(without_byte_order_mark(line)))
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::Blank => "holds no values",
            Self::Header => "is the header",
            Self::Title => "is a title",
            Self::Continuation => "continues a quoted value of the record above",
        }
    }
}

impl Index {
    pub(super) fn why_skipped(&self, line: LineId) -> Result<Skipped> {
        let mut reason = Skipped::Blank;
        self.for_blocks(line.side, &[line.ordinal], |block, batch, _| {
            let text = batch.raw_lines().nth((line.ordinal - block.first) as usize);
            reason = Skipped::of(text.unwrap_or_default(), &batch.file.dialect);
        })?;
        Ok(reason)
    }
}
