//! Reading the columns that a query asks for, through the engine that `run` uses.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use fearless_simd::Simd;
use itertools::Itertools;

use super::catalog;
use super::catalog::Catalog;
use super::column::{Builder, Built};
use super::memory::Budget;
use crate::engine;
use crate::engine::keys::append_padded;
use crate::engine::{Account, BoundJob, Mapped, Outcome, Padded, Repeats, RowSink, key, map_side};
use crate::index::Index;
use crate::input::{ScanOptions, Turn, lock};
use crate::job::{Field, Output, Side};
use crate::problems::{Finding, Problems};
use crate::streaming::Partitioner;

/// How many problems are read between checks for cancelling.
const ROWS_AT_A_TIME: usize = 4096;

/// Some columns of one table, as they are being read.
pub struct ColumnLoader<'a> {
    catalog: &'a Catalog,
    /// The catalog's job, set to check the type of each column that the query computes with.
    bound: &'a BoundJob,
    fields: &'a [&'a catalog::Field],
    options: &'a ScanOptions,
    budget: Budget,
    /// The read stops once it has this many.
    most_rows: usize,
    state: Mutex<LoadedColumns>,
}

struct LoadedColumns {
    builders: Vec<Builder>,
    height: usize,
}

impl<'a> ColumnLoader<'a> {
    /// There is a builder for each of `fields`.
    pub fn new(
        (catalog, bound): (&'a Catalog, &'a BoundJob),
        fields: &'a [&'a catalog::Field],
        builders: Vec<Builder>,
        options: &'a ScanOptions,
        (budget, most_rows): (Budget, usize),
    ) -> Self {
        Self {
            catalog,
            bound,
            fields,
            options,
            budget,
            most_rows,
            state: Mutex::new(LoadedColumns { builders, height: 0 }),
        }
    }

    /// The lines of a side that reach the join.
    pub fn read_side(&self, side: Side) -> Result<Account> {
        let (plan, input) = (&self.bound.plan.sides[side], &self.bound.inputs[side]);
        // How many lines a filter keeps is known only by reading them.
        if plan.filters.is_empty() && self.most_rows == usize::MAX {
            self.budget.admit(self.catalog.lines[side], self.fields.len(), 0)?;
        }
        let has_virtual_columns = self.origins().any(|(_, column)| column >= plan.columns.len());
        let options = ScanOptions { has_virtual_columns, ..self.options.clone() };
        let visit = |(): &mut (), mapped: &Mapped, turn: &Turn| {
            let batch = mapped.batch();
            turn.wait()?;
            let state = &mut *lock(&self.state);
            let rows = &batch.rows[..batch.rows.len().min(self.most_rows - state.height)];
            for (builder, (_, column)) in state.builders.iter_mut().zip(self.origins()) {
                let reader = batch.column(column);
                rows.iter().map(|row| reader.padded(*row)).for_each(|(text, length)| builder.push(text, length));
            }
            self.end_batch(state, rows.len())
        };
        let (_, account) = map_side(plan, input, Repeats::Dropped, &options, || (), visit)?;
        account.require_one_reading().map(|()| account)
    }

    pub fn read_joined(&self) -> Result<Outcome> {
        // The join can go to disk, and the columns cannot.
        let options = ScanOptions { memory: Some(self.budget.0 / 3), ..self.options.clone() };
        engine::run(&joining_job(self.bound, self.origins()), &options, self)
    }

    fn origins(&self) -> impl Iterator<Item = (Side, usize)> + Clone {
        self.fields.iter().filter_map(|field| field.origin)
    }

    pub fn read_keys(&self, index: &Index) -> Result<()> {
        let mut encoded = Vec::new();
        for id in 0..index.key_count() {
            let (key, lines) = (index.key(id), index.lines(id));
            let reducer = Partitioner::WholeKey
                .reducer_of(index.key_text(id).as_bytes(), self.catalog.bound.plan.job.reducers)
                + 1;
            let counts = [lines.left, lines.right, reducer.into()].map(|count| count.to_string());
            let row = key::texts(key).chain(counts.iter().map(String::as_str)).collect_vec();
            self.add_row(&row, &mut encoded)?;
        }
        self.write(&encoded)
    }

    pub fn read_problems(&self, problems: &Problems) -> Result<()> {
        let needs_lines = self.fields.iter().any(|field| !["severity", "kind"].contains(&&*field.name));
        let mut encoded = Vec::new();
        for cause in &problems.causes {
            let (severity, kind) = (&*cause.kind.severity().to_string(), cause.kind.id());
            // Causes are counted already, and anything more means reading their lines again.
            if !needs_lines {
                (0..cause.count).try_for_each(|_| self.add_row(&["", "", "", severity, kind], &mut encoded))?;
                continue;
            }
            for start in (0..cause.count).step_by(ROWS_AT_A_TIME) {
                let mut findings = Vec::new();
                let numbers = start..cause.count.min(start + ROWS_AT_A_TIME as u64);
                problems.visit(cause, numbers, |finding| findings.push(finding))?;
                for Finding { line, problem, .. } in findings {
                    let number = problem.line.to_string();
                    let row =
                        [line.side().word(), &problem.file, &number, severity, kind, &problem.message, &problem.text];
                    self.add_row(&row, &mut encoded)?;
                }
                self.options.progress.check()?;
            }
        }
        self.write(&encoded)
    }

    /// Takes the wanted columns of a whole row.
    fn add_row(&self, row: &[&str], encoded: &mut Vec<u8>) -> Result<()> {
        self.encode(self.fields.iter().map(|field| Some(row[field.source].as_bytes())), encoded);
        if encoded.len() as u64 > self.options.chunk_bytes {
            self.write(&std::mem::take(encoded))?;
        }
        Ok(())
    }

    fn end_batch(&self, state: &mut LoadedColumns, rows: usize) -> Result<()> {
        state.height += rows;
        if state.height == self.most_rows {
            self.options.has_enough.store(true, Relaxed);
        }
        self.options.progress.check()?;
        self.budget.admit(state.height as u64, self.fields.len(), state.builders.iter_mut().map(Builder::settle).sum())
    }

    /// The number of rows, and the columns.
    pub fn finish(self) -> Result<(usize, Vec<Option<Built>>)> {
        let state = &mut *lock(&self.state);
        Ok((state.height, state.builders.drain(..).map(Builder::finish).try_collect()?))
    }
}

/// The job whose rows are these columns.
pub fn joining_job(bound: &BoundJob, columns: impl Iterator<Item = (Side, usize)> + Clone) -> BoundJob {
    let mut bound = bound.clone();
    // By number and not by name, since a file may have a column of its own called `_line`.
    bound.plan.output = Output::Rows(columns.clone().map(|(side, column)| Field::Of(side, column)).collect());
    for side in Side::BOTH {
        let own = columns.clone().filter(|(of, column)| *of == side && !bound.plan.is_written_as_key(side, *column));
        bound.plan.sides[side].carried = own.map(|(_, column)| column).sorted().dedup().collect();
    }
    bound
}

/// A row is a zero byte, so that one with no values counts too, and then each value after its length.
#[inline(always)]
fn encode_row<'v>(row: impl Iterator<Item = Option<Padded<'v>>>, out: &mut Vec<u8>) {
    out.push(0);
    for (bytes, length) in row.map(Option::unwrap_or_default) {
        out.extend_from_slice(&(length as u32).to_le_bytes());
        append_padded(bytes, length, out);
    }
}

impl RowSink for ColumnLoader<'_> {
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        encode_row(row.map(|value| value.map(|value| (value, value.len()))), out);
    }

    #[inline(always)]
    fn encode_padded<'v, S: Simd>(
        &self,
        _: S,
        row: impl Iterator<Item = Option<Padded<'v>>> + Clone,
        out: &mut Vec<u8>,
    ) {
        encode_row(row, out);
    }

    fn write(&self, mut encoded: &[u8]) -> Result<()> {
        let (state, mut rows) = (&mut *lock(&self.state), 0);
        while let [_, row @ ..] = encoded
            && state.height + rows < self.most_rows
        {
            (encoded, rows) = (row, rows + 1);
            for builder in &mut state.builders {
                let (length, text) = encoded.split_first_chunk().expect("rows are written whole");
                let length = u32::from_le_bytes(*length) as usize;
                builder.push(text, length);
                encoded = &text[length..];
            }
        }
        self.end_batch(state, rows)
    }
}
