//! Each line of input beside the keys and values that it was mapped to.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::table::{Entries, Entry, Heading, Link, Role, SharedTable, Table};
use crate::text::base_name;
use crate::trace::interface::SharedTrace;
use crate::trace::outline::Outline;
use crate::trace::records::{MappedLine, NoRecord};

/// A row for each step of the map phase.
pub fn map_output(trace: &SharedTrace) -> SharedTable {
    Arc::new(MapOutput(Arc::clone(trace)))
}

/// A join's value is a tag, and then any columns that the result needs.
pub fn value_heading(outline: &Outline) -> Heading {
    match outline.how {
        None => Role::Text.named("value"),
        Some(_) if outline.inputs.iter().all(|input| input.carried.is_empty()) => Role::Tag.named("tag"),
        Some(_) => Role::Tag.named("tag, values"),
    }
}

struct MapOutput(SharedTrace);

impl MapOutput {
    fn fill(&self, line: &MappedLine, entry: &mut Entry) {
        let file = &self.0.outline().inputs[line.id.input].files[line.location.file];
        (entry.link, entry.input, entry.tone) = (Link::Line(line.id), Some(line.id.input), line.tone);
        entry.shown(format_args!("{}:{}", base_name(&file.name), line.location.number)).text(line.text);
        match line.records {
            Ok(records) => {
                entry.lit.extend(line.key_spans.iter().map(|span| (1, span.clone())));
                entry.shown(records.iter().map(|record| self.0.key_text(record.key)).format(", "));
                entry.shown(records.iter().map(|record| record.value.replace('\t', " ")).format(", "));
            }
            Err(reason) => {
                entry.runs_on = true;
                entry.text(match reason {
                    NoRecord::LeftOut => "(left out)",
                    NoRecord::Repeated => "(repeated)",
                    NoRecord::Filtered => "(filtered)",
                    NoRecord::Skipped => "(skipped)",
                });
            }
        }
    }
}

impl Table for MapOutput {
    fn headings(&self) -> Vec<Heading> {
        let value = value_heading(self.0.outline());
        vec![Role::Place.named("place"), Role::Text.named("line"), Role::Key.named("key"), value]
    }

    fn row_count(&self) -> u64 {
        self.0.timeline().map_steps()
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let timeline = self.0.timeline();
        let lines = rows.iter().filter_map(|step| timeline.line_of_map_step(*step)).collect_vec();
        lines.chunk_by(|a, b| a.input == b.input).try_for_each(|lines| {
            let ordinals = lines.iter().map(|line| line.ordinal).collect_vec();
            self.0
                .join()?
                .read_map_output(lines[0].input, &ordinals, &mut |line| out.add(|entry| self.fill(line, entry)))
        })
    }
}
