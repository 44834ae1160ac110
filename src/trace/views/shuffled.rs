//! The map output once it is shuffled: its keys, the reducers' loads, and what the reducers read.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::map_output::value_heading;
use crate::streaming::part_file;
use crate::table::{Entries, Heading, Link, Role, SharedTable, Table, Tone, computed, share};
use crate::trace::interface::SharedTrace;

/// Each key under its reducer, with how many values it has from each input.
pub fn key_groups(trace: &SharedTrace) -> SharedTable {
    let (trace, inputs) = (Arc::clone(trace), trace.outline().inputs_by_tag());
    let counts = inputs.iter().map(|input| Role::Number.named(&trace.outline().inputs[*input].name));
    let headings = [Role::Place.named("reducer"), Role::Key.named("key")].into_iter().chain(counts).collect();
    computed(headings, trace.shuffle().key_count() as usize, move |rank, entry| {
        let (key, reducer) = (trace.shuffle().key_at(rank as u32), trace.shuffle().reducer_at(rank as u32));
        entry.number(reducer + 1).text(&trace.key_text(key)).link = Link::Key(key);
        inputs.iter().for_each(|input| _ = entry.number(trace.values_from(key, *input)));
    })
}

pub fn reducer_loads(trace: &SharedTrace) -> SharedTable {
    let (trace, busiest) = (Arc::clone(trace), trace.shuffle().busiest_load());
    let headings = vec![
        Role::Ordinal.named("#"),
        Role::Place.named("writes"),
        Role::Number.named("keys"),
        Role::Number.named("values"),
    ];
    computed(headings, trace.shuffle().reducers as usize, move |reducer, entry| {
        let (shuffle, reducer) = (trace.shuffle(), reducer as u32);
        let load = shuffle.load(reducer);
        entry.number(reducer + 1).text(&part_file(reducer)).number(shuffle.ranks_of(reducer).len()).number(load);
        entry.bar = share(load as f64, busiest as f64);
    })
}

/// A row for each value.
pub fn sorted_output(trace: &SharedTrace) -> SharedTable {
    Arc::new(SortedOutput { trace: Arc::clone(trace), shows_key_ends: false })
}

/// A row for each step of the reduce phase: each value, and the end of each key.
pub fn reducer_input(trace: &SharedTrace) -> SharedTable {
    Arc::new(SortedOutput { trace: Arc::clone(trace), shows_key_ends: true })
}

struct SortedOutput {
    trace: SharedTrace,
    shows_key_ends: bool,
}

impl Table for SortedOutput {
    fn headings(&self) -> Vec<Heading> {
        vec![Role::Key.named("key"), value_heading(self.trace.outline()), Role::Ordinal.named("#")]
    }

    fn row_count(&self) -> u64 {
        if self.shows_key_ends { self.trace.shuffle().reduce_steps() } else { self.trace.shuffle().all_values() }
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (trace, shuffle) = (&self.trace, self.trace.shuffle());
        // A row's rank, and its index in the sorted output unless it ends a key.
        let reading = |row: &u64| {
            let (rank, value) =
                if self.shows_key_ends { shuffle.reading_of_reduce_step(*row) } else { shuffle.reading_of_value(*row) };
            (rank, (value < shuffle.value_count(rank)).then(|| shuffle.values_before(rank) + value))
        };
        let readings = rows.iter().map(reading).collect_vec();
        let mut records =
            trace.read_sorted(&readings.iter().filter_map(|reading| reading.1).collect_vec())?.into_iter();
        for (rank, index) in readings {
            let key = shuffle.key_at(rank);
            out.add(|entry| match index.and_then(|_| records.next()) {
                Some(record) => {
                    entry.text(&trace.key_text(key)).text(&record.value.replace('\t', " "));
                    entry.shown(record.line.iter().map(|line| trace.locate(*line).number).format(""));
                    entry.link = record.line.map_or(Link::Key(key), Link::Line);
                    entry.input = record.line.map(|line| line.input);
                }
                None => {
                    let is_last = shuffle.is_last_of_its_reducer(rank);
                    entry.text(if is_last { "└ end of input: flush" } else { "└ end of key" }).runs_on = true;
                    (entry.link, entry.tone) = (Link::Key(key), Tone::Faint);
                }
            });
        }
        Ok(())
    }
}
