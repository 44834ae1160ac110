//! The lines of the logs, and what each maps to.

use std::sync::Arc;

use anyhow::Result;

use crate::explore::reread::row_of;
use crate::explore::skipped;
use crate::explore::table::{Entries, Entry, Heading, Link, Picked, Role, SharedTable, Table, Tone};
use crate::explore::{Exploration, Fate, Index, LineId, Timeline};
use crate::input::{Batch, ColumnReader, Row, escaped};
use crate::job::{Plan, Side};
use crate::join::shuffle;
use crate::text::base_name;

/// A side's lines, cut into its columns.
pub fn input_lines(exploration: &Arc<Exploration>, side: Side) -> SharedTable {
    Arc::new(InputLines { exploration: Arc::clone(exploration), side })
}

pub fn lines_of_keys(exploration: &Arc<Exploration>, side: Side, keys: &[u32]) -> SharedTable {
    Arc::new(Picked { base: input_lines(exploration, side), rows: exploration.index.lines_with(side, keys) })
}

/// Where one of a side's columns is in [`input_lines`].
pub fn column_of_lines(exploration: &Exploration, side: Side, column: usize) -> usize {
    column + 1 + usize::from(exploration.index.task.inputs[side].files.len() > 1)
}

/// Every line of both sides beside the key and value that it emits.
pub fn map_output(timeline: &Arc<Timeline>) -> SharedTable {
    Arc::new(MapOutput(Arc::clone(timeline)))
}

/// A line that has been read again.
struct Line<'a> {
    id: LineId,
    fate: Fate,
    number: u64,
    batch: &'a Batch,
    readers: &'a [ColumnReader<'a>],
    /// Its row, or else its text.
    row: Result<Row, &'a [u8]>,
}

impl Line<'_> {
    /// The text of a line that starts no row.
    fn shown(&self, raw: &[u8]) -> String {
        match self.fate {
            Fate::Skipped => skipped::labelled(skipped::reason(raw, self.number, &self.batch.file.dialect), raw),
            _ => escaped(raw),
        }
    }
}

/// Fills in an entry for each of the lines, with its link and tone set.
fn visit_lines(
    exploration: &Exploration,
    side: Side,
    ordinals: &[u64],
    out: &mut Entries,
    fill: impl Fn(&Line, &mut Entry),
) -> Result<()> {
    let (index, plan) = (&exploration.index, &exploration.index.plan().sides[side]);
    index.for_blocks(side, ordinals, |block, batch, ordinals| {
        let notes = exploration.problems.notes(index.block_holding(LineId { side, ordinal: block.first }), batch, None);
        if plan.uses_virtual_columns() {
            batch.add_virtual_columns();
        }
        let readers: Vec<ColumnReader> = (0..plan.columns.len() + 2).map(|column| batch.column(column)).collect();
        let raw_lines = std::cell::LazyCell::new(|| batch.raw_lines().collect::<Vec<_>>());
        for &ordinal in ordinals {
            let within = (ordinal - block.first) as u32;
            let row = row_of(batch, within).ok_or_else(|| raw_lines[within as usize]);
            let fate = Fate::of_code(block.fates[within as usize]);
            let line = Line {
                id: LineId { side, ordinal },
                fate,
                number: batch.line_number(within),
                batch,
                readers: &readers,
                row,
            };
            out.add(|entry| {
                entry.tone = match fate {
                    Fate::LeftOut => Tone::Error,
                    _ if notes.binary_search_by_key(&within, |note| note.line).is_ok() => Tone::Warning,
                    Fate::Keyed(_) => Tone::Plain,
                    Fate::Repeated | Fate::Filtered | Fate::Skipped => Tone::Faint,
                };
                (entry.link, entry.side) = (Link::Line(line.id), Some(side));
                fill(&line, entry);
            });
        }
    })
}

struct InputLines {
    exploration: Arc<Exploration>,
    side: Side,
}

impl InputLines {
    fn names_files(&self) -> bool {
        self.exploration.index.task.inputs[self.side].files.len() > 1
    }
}

impl Table for InputLines {
    fn headings(&self) -> Vec<Heading> {
        let index = &self.exploration.index;
        let columns = index.plan().sides[self.side].columns.iter().enumerate();
        let columns = columns.map(|(column, own)| column_heading(index, self.side, column, &own.name));
        self.names_files()
            .then(|| Role::Place.named("file"))
            .into_iter()
            .chain([Role::Place.named("#")])
            .chain(columns)
            .collect()
    }

    fn row_count(&self) -> u64 {
        self.exploration.index.line_count(self.side)
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (names_files, columns) = (self.names_files(), self.exploration.index.plan().sides[self.side].columns.len());
        visit_lines(&self.exploration, self.side, rows, out, |line, entry| {
            if names_files {
                entry.text(&line.batch.file.source.name);
            }
            entry.number(line.number);
            match line.row {
                Ok(row) => line.readers[..columns].iter().for_each(|reader| _ = entry.text(reader.text(row))),
                Err(raw) => entry.text(&line.shown(raw)).runs_on = true,
            }
        })
    }
}

struct MapOutput(Arc<Timeline>);

impl Table for MapOutput {
    fn headings(&self) -> Vec<Heading> {
        vec![Role::Place.named("place"), Role::Text.named("line"), Role::Key.named("key"), value_heading(self.0.plan())]
    }

    fn row_count(&self) -> u64 {
        self.0.map_steps()
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let index = self.0.index();
        for side in Side::BOTH {
            let lines = rows.iter().map(|step| self.0.line_of_map_step(*step)).filter(|line| line.side == side);
            let (plan, ordinals) = (&index.plan().sides[side], lines.map(|line| line.ordinal).collect::<Vec<_>>());
            visit_lines(&self.0.exploration, side, &ordinals, out, |line, entry| {
                let (text, spans) =
                    line.row.map_or_else(|raw| (line.shown(raw), Vec::new()), |row| line.batch.laid_out(row));
                let name = base_name(&line.batch.file.source.name);
                // Between fields, a tab is only a gap.
                entry.shown(format_args!("{name}:{}", line.number)).text(&if line.row.is_ok() {
                    text.replace('\t', " ")
                } else {
                    text
                });
                let (Fate::Keyed(id), Ok(row)) = (line.fate, line.row) else {
                    entry.text(why_nothing(line.fate)).runs_on = true;
                    return;
                };
                entry.lit.extend(plan.key.iter().filter_map(|column| Some((1, spans.get(*column)?.clone()))));
                entry
                    .text(&index.key_text(id))
                    .text(&value_text(&plan.tag, plan.carried.iter().map(|column| line.readers[*column].get(row))));
            })?;
        }
        Ok(())
    }
}

fn why_nothing(fate: Fate) -> &'static str {
    match fate {
        Fate::LeftOut => "(left out)",
        Fate::Repeated => "(repeated)",
        Fate::Filtered => "(filtered)",
        Fate::Skipped | Fate::Keyed(_) => "(skipped)",
    }
}

pub(super) fn column_heading(index: &Index, side: Side, column: usize, name: &str) -> Heading {
    let heading = if index.plan().sides[side].key.contains(&column) { Role::Key } else { Role::Text }.named(name);
    Heading { style: index.plan().sides[side].style(column).clone(), ..heading }
}

/// A value is a tag, and then any columns that the result needs.
pub(super) fn value_heading(plan: &Plan) -> Heading {
    Role::Tag.named(if plan.sides.left.carried.is_empty() && plan.sides.right.carried.is_empty() {
        "tag"
    } else {
        "tag, values"
    })
}

/// What follows the key on a line of map output, with spaces for its tabs.
pub(super) fn value_text<'v>(tag: &str, carried: impl Iterator<Item = &'v [u8]>) -> String {
    let mut line = Vec::new();
    shuffle::write_line(b"", tag, carried, &mut line);
    String::from_utf8_lossy(&line[1..]).replace('\t', " ")
}
