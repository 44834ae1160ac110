//! Telling the kinds of file apart.

use std::fs::File;
use std::io::Read;

use super::csv::converted;
use super::{parquet, workbook};
use crate::job::{Quotes, ReadOptions, Separator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFile {
    Workbook,
    Parquet,
}

impl TableFile {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] => Some(Self::Workbook),
            [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => Some(Self::Parquet),
            _ => None,
        }
    }

    pub fn word(self) -> &'static str {
        if self == Self::Workbook { "workbook" } else { "Parquet" }
    }

    /// What is known of its text. A sheet may have titles and no header, as any CSV file may.
    pub fn read_options(self) -> ReadOptions {
        let (sep, quotes) = (Some(Separator::text(",")), Some(Quotes::Csv));
        let (header, skip_lines) = (self == Self::Parquet).then_some((true, 0)).unzip();
        ReadOptions { sep, quotes, header, skip_lines, ..ReadOptions::default() }
    }

    pub fn text(self, file: File, sheet: Option<String>) -> impl Read + Send + use<> {
        converted(move |out| match self {
            Self::Workbook => workbook::write_sheet(file, sheet.as_deref(), out),
            Self::Parquet => parquet::write_rows(file, out),
        })
    }
}
