//! Reading the columns that a query asks for, through the engine that `run` uses.

use std::sync::Mutex;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use super::catalog::{Catalog, Table};
use super::column::{Builder, Built};
use super::memory::Budget;
use crate::explore::{Index, Problems};
use crate::input::{ScanOptions, lock, scan};
use crate::job::{Field, Output, Side};
use crate::join::key::{self, PART_END};
use crate::join::{self, KeyTable, Keys, Mapper, Outcome, RowSink, Task, shuffle};

/// Like [`PART_END`], a byte that UTF-8 never uses.
const ROW_END: u8 = 0xFF;
/// How many keys or problems are read between checks for memory and cancelling.
const ROWS_AT_A_TIME: usize = 4096;

/// Some columns of one table, as they are being read.
pub struct Loader<'a> {
    catalog: &'a Catalog,
    columns: &'a [usize],
    options: &'a ScanOptions,
    budget: Budget,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    builders: Vec<Builder<'a>>,
    /// For each column, values that its builder has not taken yet.
    waiting: Vec<Keys>,
    height: usize,
}

impl<'a> Loader<'a> {
    pub fn new(
        catalog: &'a Catalog,
        table: Table,
        columns: &'a [usize],
        options: &'a ScanOptions,
        budget: Budget,
    ) -> Self {
        let builders = columns.iter().map(|column| Builder::new(&catalog.fields(table)[*column])).collect();
        let state = Mutex::new(State { builders, waiting: vec![Keys::default(); columns.len()], height: 0 });
        Self { catalog, columns, options, budget, state }
    }

    /// The lines of a side that reach the join.
    pub fn read_side(&self, side: Side) -> Result<()> {
        let (plan, input) = (&self.catalog.task.plan.sides[side], &self.catalog.task.inputs[side]);
        // How many lines a filter keeps is known only by reading them.
        if plan.filters.is_empty() {
            self.budget.admit(self.catalog.lines[side], self.columns.len(), 0)?;
        }
        let seen_lines = Mutex::new(KeyTable::default());
        let new_worker = || (Mapper::default(), vec![Keys::default(); self.columns.len()]);
        scan(input, self.options, new_worker, |(mapper, values), batch, turn| {
            mapper.map(plan, batch);
            if plan.distinct {
                turn.wait()?;
                mapper.drop_repeats(plan, batch, &mut lock(&seen_lines));
            }
            if self.columns.iter().any(|column| *column >= plan.columns.len()) {
                batch.add_virtual_columns();
            }
            values.iter_mut().zip(self.columns).for_each(|(values, column)| values.fill_verbatim(batch, &[*column]));
            turn.wait()?;
            let state = &mut *lock(&self.state);
            std::mem::swap(&mut state.waiting, values);
            self.take_waiting(state, batch.rows.len())
        })?;
        Ok(())
    }

    pub fn read_joined(&self) -> Result<Outcome> {
        join::run(&self.joining_task(), self.options, self, true)
    }

    /// The task whose rows are the wanted columns.
    fn joining_task(&self) -> Task {
        let mut task = self.catalog.task.clone();
        let columns = self.columns.iter().map(|column| self.catalog.joined[*column]);
        // By number and not by name, since a file may have a column of its own called `_line`.
        task.plan.output = Output::Rows(columns.clone().map(|(side, column)| Field::Of(side, column)).collect());
        for side in Side::BOTH {
            let plan = &mut task.plan.sides[side];
            let own = columns.clone().filter(|(of, column)| *of == side && plan.key_part(*column).is_none());
            plan.carried = own.map(|(_, column)| column).sorted().collect();
        }
        task
    }

    pub fn read_keys(&self, index: &Index) -> Result<()> {
        let mut encoded = Vec::new();
        for id in 0..index.key_count() {
            let (key, lines) = (index.key(id), index.lines(id));
            let reducer = shuffle::reducer_of(index.key_text(id).as_bytes(), index.plan().job.reducers) + 1;
            let counts = [lines.left, lines.right, reducer.into()].map(|count| count.to_string());
            let row = key::texts(key).chain(counts.iter().map(String::as_str)).collect_vec();
            self.add_row(&row, &mut encoded)?;
        }
        self.write(&encoded)
    }

    pub fn read_problems(&self, problems: &Problems) -> Result<()> {
        for cause in &problems.causes {
            for start in (0..cause.count).step_by(ROWS_AT_A_TIME) {
                let (mut findings, mut encoded) = (Vec::new(), Vec::new());
                let places = start..cause.count.min(start + ROWS_AT_A_TIME as u64);
                problems.visit(cause, places, |finding| findings.push(finding))?;
                for finding in findings {
                    let (side, problem) = (finding.line.side.word(), finding.problem);
                    let (line, severity) = (problem.line.to_string(), problem.kind.severity().to_string());
                    let row =
                        [side, &problem.file, &line, &severity, problem.kind.id(), &problem.message, &problem.text];
                    self.add_row(&row, &mut encoded)?;
                }
                self.write(&encoded)?;
            }
        }
        Ok(())
    }

    /// Takes the wanted columns of a whole row.
    fn add_row(&self, row: &[&str], encoded: &mut Vec<u8>) -> Result<()> {
        self.encode(self.columns.iter().map(|column| Some(row[*column].as_bytes())), encoded);
        if encoded.len() as u64 > self.options.chunk_bytes {
            self.write(&std::mem::take(encoded))?;
        }
        Ok(())
    }

    fn take_waiting(&self, state: &mut State, rows: usize) -> Result<()> {
        for (builder, values) in state.builders.iter_mut().zip(&mut state.waiting) {
            builder.extend(values);
            values.clear();
        }
        state.height += rows;
        self.options.progress.check()?;
        self.budget.admit(
            state.height as u64,
            self.columns.len(),
            state.builders.iter().map(Builder::dictionary_bytes).sum(),
        )
    }

    /// The number of rows, and the columns.
    pub fn finish(self) -> Result<(usize, Vec<Built>)> {
        let state = &mut *lock(&self.state);
        Ok((state.height, state.builders.drain(..).map(Builder::finish).try_collect()?))
    }
}

impl RowSink for Loader<'_> {
    #[inline]
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        for value in row {
            out.extend_from_slice(value.unwrap_or_default());
            out.push(PART_END);
        }
        out.push(ROW_END);
    }

    fn write(&self, mut encoded: &[u8]) -> Result<()> {
        let (state, mut rows) = (&mut *lock(&self.state), 0);
        while !encoded.is_empty() {
            for values in &mut state.waiting {
                let length = encoded.find_byte(PART_END).unwrap_or_default();
                values.push(&encoded[..length]);
                encoded = &encoded[length + 1..];
            }
            (encoded, rows) = (&encoded[1..], rows + 1);
        }
        self.take_waiting(state, rows)
    }
}
