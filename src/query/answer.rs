//! The result of a query. Only the rows that somebody asks for become text.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use polars::prelude::{AnyValue, Series};

use super::catalog::{Catalog, FILE, LINE, TableId};
use super::plan::{OutputColumn, duration_text};
use crate::engine::{Account, BoundJob};
use crate::input::Problem;
use crate::job::{Pair, Side};
use crate::value::zone_suffix;

pub struct Answer {
    /// No two names are the same.
    pub header: Vec<String>,
    pub numeric: Vec<bool>,
    /// How many lines were left out for a value that the query computes with, and the first of them.
    pub unreadable: Option<(u64, Problem)>,
    /// The lines that were read, if a `LIMIT` was met before the end.
    pub early_stop: Option<Pair<Account>>,
    /// Each further table that was read, with its lines.
    pub further: Vec<(Arc<BoundJob>, Pair<Account>)>,
    /// The job as this query ran it.
    pub(super) bound: Arc<BoundJob>,
    columns: Vec<OutputColumn>,
    source: Option<LineColumns>,
}

/// The columns of an answer that lead back to a line.
struct LineColumns {
    line: usize,
    file: Option<usize>,
    /// A problem's side is in a column, or is known by its file.
    side: Option<Side>,
    side_column: Option<usize>,
    files: Pair<Vec<String>>,
}

impl Answer {
    pub(super) fn new(
        columns: Vec<OutputColumn>,
        catalog: &Catalog,
        bound: Arc<BoundJob>,
        unreadable: Option<(u64, Problem)>,
    ) -> Self {
        let mut header: Vec<String> = Vec::new();
        for OutputColumn { name, .. } in &columns {
            let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
            header.extend(names.find(|name| !header.contains(name)));
        }
        let numeric = columns.iter().map(|column| column.dictionary.is_none() && column.data.dtype().is_numeric());
        Self {
            header,
            numeric: numeric.collect(),
            unreadable,
            early_stop: None,
            further: Vec::new(),
            bound,
            source: source(&columns, catalog),
            columns,
        }
    }

    pub(super) fn stopped_at(self, accounts: Pair<Account>) -> Self {
        Self { early_stop: Some(accounts), ..self }
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.data.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows in `range`, as far as they exist. A null is `None`.
    pub fn rows(&self, range: Range<usize>) -> Vec<Vec<Option<String>>> {
        let row = |row| (0..self.columns.len()).map(|column| self.cell(row, column)).collect();
        (range.start..range.end.min(self.len())).map(row).collect()
    }

    pub fn cell(&self, row: usize, column: usize) -> Option<String> {
        let OutputColumn { data, dictionary, zone, .. } = self.columns.get(column)?;
        match dictionary {
            Some(dictionary) => text(dictionary, data.idx().ok().filter(|_| row < data.len())?.get(row)? as usize),
            None => text(data, row).map(|text| text + &zone_suffix(*zone)),
        }
    }

    /// The side, file and line that a row came from, if the answer has a `_line`. The file needs `_file`.
    pub fn source_line(&self, row: usize) -> Option<(Side, Option<String>, u64)> {
        let source = self.source.as_ref()?;
        let cell = |column: Option<usize>| self.cell(row, column?);
        let (file, word) = (cell(source.file), cell(source.side_column));
        let is_named = |side: &Side| {
            word.as_deref() == Some(side.word()) || file.as_ref().is_some_and(|file| source.files[*side].contains(file))
        };
        let side = source.side.or_else(|| Side::BOTH.into_iter().find(is_named))?;
        Some((side, file, self.cell(row, source.line)?.parse().ok()?))
    }
}

fn source(columns: &[OutputColumn], catalog: &Catalog) -> Option<LineColumns> {
    let named = |wanted: &'static str| {
        let origins = columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.origin?)));
        origins.filter(move |(_, origin)| {
            origin.catalog == 0 && catalog.fields(origin.table)[origin.column].name == wanted
        })
    };
    let (line, origin) = named(LINE).next()?;
    let beside = |name| named(name).find(|(_, other)| other.mention == origin.mention).map(|(index, _)| index);
    let side = match origin.table {
        TableId::Side(side) => Some(side),
        TableId::Joined => Some(Side::Left),
        TableId::Keys | TableId::Problems => None,
    };
    let names = |side| catalog.bound.inputs[side].files.iter().map(|file| file.source.name.to_string()).collect_vec();
    Some(LineColumns { line, file: beside(FILE), side, side_column: beside("side"), files: Pair::from_fn(names) })
}

fn text(values: &Series, index: usize) -> Option<String> {
    Some(match values.get(index).ok()? {
        AnyValue::Null => return None,
        AnyValue::String(text) => text.into(),
        AnyValue::Int64(number) => itoa::Buffer::new().format(number).into(),
        AnyValue::Duration(microseconds, _) => duration_text(microseconds),
        // polars would round these for display.
        AnyValue::Float64(number) => format!("{number:?}"),
        other => other.str_value().into_owned(),
    })
}
