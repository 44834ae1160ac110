//! The lines of the logs, and what each maps to.

use std::sync::Arc;

use anyhow::Result;

use super::line_scans;
use crate::engine::Keys;
use crate::index::{Fate, Index, row_of, skipped};
use crate::input::{Batch, ColumnReader, LineId, Row, escaped};
use crate::job::Side;
use crate::problems::Problems;
use crate::streaming::map_line;
use crate::table::{Entries, Heading, Link, Role, SharedTable, SoughtText, Table, Tone, column_by_entries, rows_where};
use crate::trace::records::{Location, MapRecord, MappedLine, NoRecord};

/// A side's lines, cut into its columns.
pub fn input_lines(problems: &Arc<Problems>, side: Side) -> SharedTable {
    Arc::new(InputLines { problems: Arc::clone(problems), side })
}

/// Where one of a side's columns is in [`input_lines`].
pub fn column_of_lines(index: &Index, side: Side, column: usize) -> usize {
    column + 1 + usize::from(names_files(index, side))
}

fn names_files(index: &Index, side: Side) -> bool {
    index.bound.inputs[side].files.len() > 1
}

/// A line that has been read again.
struct Line<'a> {
    id: LineId,
    fate: Fate,
    tone: Tone,
    number: u64,
    batch: &'a Batch<'a>,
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

fn visit_lines(problems: &Problems, side: Side, ordinals: &[u64], mut visit: impl FnMut(&Line)) -> Result<()> {
    let (index, plan) = (&problems.index, &problems.index.plan().sides[side]);
    index.for_blocks(side, ordinals, |block, batch, ordinals| {
        let notes = problems.notes(index.block_holding(LineId::on(side, block.first)), batch, None);
        let readers: Vec<ColumnReader> = (0..plan.column_count()).map(|column| batch.column(column)).collect();
        let raw_lines = std::cell::LazyCell::new(|| batch.raw_lines().collect::<Vec<_>>());
        for &ordinal in ordinals {
            let within = (ordinal - block.first) as u32;
            let row = row_of(batch, within).ok_or_else(|| raw_lines[within as usize]);
            let fate = Fate::of_code(block.fates[within as usize]);
            let tone = match fate {
                Fate::LeftOut => Tone::Error,
                _ if notes.binary_search_by_key(&within, |note| note.line).is_ok() => Tone::Warning,
                Fate::Keyed(_) => Tone::Plain,
                Fate::Repeated | Fate::Filtered | Fate::Skipped => Tone::Faint,
            };
            let (id, number) = (LineId::on(side, ordinal), batch.line_number(within));
            visit(&Line { id, fate, tone, number, batch, readers: &readers, row });
        }
    })
}

struct InputLines {
    problems: Arc<Problems>,
    side: Side,
}

impl Table for InputLines {
    fn headings(&self) -> Vec<Heading> {
        let index = &self.problems.index;
        let columns = index.plan().sides[self.side].columns.iter().enumerate();
        let columns = columns.map(|(column, own)| column_heading(index, self.side, column, &own.name));
        names_files(index, self.side)
            .then(|| Role::Place.named("file"))
            .into_iter()
            .chain([Role::Ordinal.named("#")])
            .chain(columns)
            .collect()
    }

    fn row_count(&self) -> u64 {
        self.problems.index.line_count(self.side)
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let index = &self.problems.index;
        let (names_files, columns) = (names_files(index, self.side), index.plan().sides[self.side].columns.len());
        visit_lines(&self.problems, self.side, rows, |line| {
            out.add(|entry| {
                (entry.link, entry.input, entry.tone) = (Link::Line(line.id), Some(line.id.input), line.tone);
                if names_files {
                    entry.text(&line.batch.file.source.name);
                }
                entry.number(line.number);
                match line.row {
                    Ok(row) => line.readers[..columns].iter().for_each(|reader| _ = entry.text(reader.text(row))),
                    Err(raw) => entry.text(&line.shown(raw)).runs_on = true,
                }
            })
        })
    }

    fn visit_column(&self, rows: &[u64], column: usize, take: &mut dyn FnMut(&Keys)) -> Result<()> {
        let index = &self.problems.index;
        match column.checked_sub(column_of_lines(index, self.side, 0)) {
            Some(own) => line_scans::visit_column(index, self.side, rows, own, take),
            None => column_by_entries(self, rows, column).map(|values| take(&values)),
        }
    }

    fn rows_holding(&self, rows: &[u64], sought: &SoughtText) -> Result<Vec<u64>> {
        let (holding, doubtful) = line_scans::search(&self.problems.index, self.side, rows, sought)?;
        let others = rows_where(self, &doubtful, |entry| sought.is_in_row(entry))?;
        Ok(if others.is_empty() { holding } else { itertools::merge(holding, others).collect() })
    }
}

/// Our mapper gives a line one record, or none.
pub fn read_mapped_lines(
    problems: &Problems,
    side: Side,
    ordinals: &[u64],
    visit: &mut dyn FnMut(&MappedLine),
) -> Result<()> {
    let plan = &problems.index.plan().sides[side];
    visit_lines(problems, side, ordinals, |line| {
        let (text, spans) = match line.row.map(|row| line.batch.laid_out(row)) {
            // Between fields, a tab is only a gap.
            Ok((text, spans)) => (text.replace('\t', " "), spans),
            Err(raw) => (line.shown(raw), Vec::new()),
        };
        let record = match (line.fate, line.row) {
            (Fate::Keyed(key), Ok(row)) => {
                let carried = plan.carried.iter().map(|column| line.readers[*column].get(row));
                Ok(MapRecord { key, value: value_text(&plan.tag, carried) })
            }
            (Fate::LeftOut, _) => Err(NoRecord::LeftOut),
            (Fate::Repeated, _) => Err(NoRecord::Repeated),
            (Fate::Filtered, _) => Err(NoRecord::Filtered),
            (Fate::Skipped | Fate::Keyed(_), _) => Err(NoRecord::Skipped),
        };
        visit(&MappedLine {
            id: line.id,
            location: Location { file: line.batch.chunk.file, number: line.number },
            text: &text,
            key_spans: &plan
                .key
                .iter()
                .filter_map(|column| spans.get(plan.source_of(*column)).cloned())
                .collect::<Vec<_>>(),
            tone: line.tone,
            records: record.as_ref().map(std::slice::from_ref).map_err(|reason| *reason),
        });
    })
}

pub(super) fn column_heading(index: &Index, side: Side, column: usize, name: &str) -> Heading {
    let own = &index.plan().sides[side];
    let heading = if own.key.contains(&column) { Role::Key } else { Role::Text }.named(name);
    Heading { style: own.style(column).clone(), is_lowercased: own.is_lowercased(column), ..heading }
}

/// What follows the key on a line of map output.
pub(super) fn value_text<'v>(tag: &str, carried: impl Iterator<Item = &'v [u8]>) -> String {
    let mut line = Vec::new();
    map_line::write_line(b"", tag, carried, &mut line);
    String::from_utf8_lossy(&line[1..]).into_owned()
}
