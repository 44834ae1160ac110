//! Aligned columns of text.

use itertools::Itertools;

use crate::text::{pad, width};

/// A longer cell is printed whole, and pushes only its own row out of line.
const MAX_COLUMN_WIDTH: usize = 60;

pub struct TextTable {
    /// Each column's width, and whether it is aligned right.
    columns: Vec<(usize, bool)>,
}

impl TextTable {
    /// The cells must be safe for a terminal already.
    pub fn measure(header: &[String], rows: &[Vec<String>], numeric: &[bool]) -> Self {
        let widest = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).chain([&header[column]]).map(|cell| width(cell)).max()
        };
        Self {
            columns: (0..header.len())
                .map(|column| (widest(column).unwrap_or(0).min(MAX_COLUMN_WIDTH), numeric[column]))
                .collect(),
        }
    }

    pub fn heading(&self, header: &[String]) -> String {
        self.line(header) + &self.line(&self.columns.iter().map(|(width, _)| "─".repeat(*width)).collect_vec())
    }

    pub fn line(&self, row: &[String]) -> String {
        let cells =
            row.iter().zip(&self.columns).map(|(cell, (width, is_right))| pad(cell, *width, *is_right)).join("  ");
        format!("{}\n", cells.trim_end())
    }
}
