//! The mapper, for input whose side is known.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use itertools::Itertools;

use crate::engine::{Keys, Ledger, Mapped, PART_END, Repeats, map_side};
use crate::input::{Batch, ColumnReader, Input, Kind, MAX_LINE_BYTES, ScanOptions, Severity};
use crate::job::{Pair, Plan, Quotes, Side, SidePlan};
use crate::streaming::counters::MapCounts;
use crate::streaming::map_line;
use crate::streaming::reducer::write_totals;

/// A mapper shares its machine with others, and each thread costs memory.
const MAX_THREADS: usize = 4;
/// The counters are exact, so a task's log need not name every bad line.
const LINES_NAMED: u64 = 100;

/// Where a mapper's output goes, and its complaints about lines.
pub struct MapSink<'a> {
    write: &'a (dyn Fn(&[u8]) -> Result<()> + Sync),
    complain: &'a (dyn Fn(&str) + Sync),
    complaints: AtomicU64,
}

impl<'a> MapSink<'a> {
    pub fn new(write: &'a (dyn Fn(&[u8]) -> Result<()> + Sync), complain: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { write, complain, complaints: 0.into() }
    }
}

/// What one thread has mapped and not yet printed.
#[derive(Default)]
pub struct Pending {
    text: Vec<u8>,
    complaints: Vec<String>,
}

impl Pending {
    pub(crate) fn add(&mut self, side: &SidePlan, mapped: &Mapped, sink: &MapSink) {
        let batch = mapped.batch();
        for note in batch.notes.iter().filter(|note| note.kind.severity() == Severity::Error) {
            self.complain(sink, || batch.problem(*note, &side.columns));
        }
        let readers: Vec<ColumnReader> = side.carried.iter().map(|column| batch.column(*column)).collect();
        // The reducer knows no column's style, so what it groups, counts or adds travels in its plain form.
        let is_respelled = |column: &usize| side.key_part(*column).is_none() && !side.spellings[*column].is_textual();
        let spells_amounts =
            !side.measured.is_empty() && (mapped.has_styled_amounts || side.measured.iter().any(is_respelled));
        let needs_respelling = |(column, reader): (&usize, &ColumnReader)| {
            is_respelled(column) && !batch.rows.iter().all(|row| side.spellings[*column].keeps(reader.get(*row)))
        };
        let respells = side.carried.iter().zip(&readers).map(needs_respelling).collect_vec();
        if !spells_amounts && !respells.contains(&true) && self.write_plain(side, mapped, &readers) {
            return;
        }
        let mut scratch = vec![Vec::new(); readers.len()];
        for (index, row) in batch.rows.iter().enumerate() {
            let columns = itertools::izip!(&side.carried, &readers, &respells, &mut scratch);
            let carried = columns.map(|(column, reader, respells, scratch)| match respells {
                true => side.spellings[*column].apply(reader.get(*row), scratch),
                false => reader.get(*row),
            });
            map_line::write_line(mapped.keys().get(index), &side.tag, carried, &mut self.text);
            if spells_amounts {
                write_totals(1, mapped.amounts(index), &mut self.text);
            }
            self.text.push(b'\n');
        }
    }

    /// Appends what [`map_line::write_line`] would for every row, unless some byte may need escaping.
    ///
    /// Copying whole values and checking them all at once takes a third of the time.
    fn write_plain(&mut self, side: &SidePlan, mapped: &Mapped, readers: &[ColumnReader]) -> bool {
        let batch = mapped.batch();
        let (text, mut tag) = (&mut self.text, Keys::default());
        tag.push(&[b"\t", side.tag.as_bytes()].concat());
        let start = text.len();
        for (index, row) in batch.rows.iter().enumerate() {
            mapped.keys().append_to(index, text);
            tag.append_to(0, text);
            for reader in readers {
                text.push(b'\t');
                text.extend_from_slice(reader.get(*row));
            }
            text.push(b'\n');
        }
        let joiner = if side.key.len() > 1 { b'_' } else { b'%' };
        let mut special = 0;
        // Counted in bytes, a block at a time, so that the loop becomes vector instructions.
        for block in text[start..].chunks_mut(128) {
            let mut in_block = 0_u8;
            for byte in block {
                in_block += u8::from((*byte < b' ') | (*byte == b'%') | (*byte == joiner));
                *byte = if *byte == PART_END { b'_' } else { *byte };
            }
            special += usize::from(in_block);
        }
        let is_plain = special == batch.rows.len() * (readers.len() + 2);
        if !is_plain {
            text.truncate(start);
        }
        is_plain
    }

    pub(crate) fn complain<D: Display>(&mut self, sink: &MapSink, complaint: impl FnOnce() -> D) {
        if sink.complaints.load(Relaxed) + (self.complaints.len() as u64) < LINES_NAMED {
            self.complaints.push(complaint().to_string());
        }
    }

    /// Call this after `Turn::wait`, so that lines keep their order.
    pub(crate) fn print(&mut self, sink: &MapSink) -> Result<()> {
        for complaint in self.complaints.drain(..) {
            if sink.complaints.fetch_add(1, Relaxed) < LINES_NAMED {
                (sink.complain)(&complaint);
            }
        }
        (sink.write)(&self.text)?;
        self.text.clear();
        Ok(())
    }
}

pub fn scan_options() -> ScanOptions {
    let options = ScanOptions::default();
    ScanOptions { threads: options.threads.min(MAX_THREADS), ..options }
}

pub fn map_input(plan: &Plan, side: Side, input: &Input, sink: &MapSink) -> Result<MapCounts> {
    let (own, last_open_quote, end) = (&plan.sides[side], AtomicU64::new(0), AtomicU64::new(0));
    let (_, account) =
        map_side(own, input, Repeats::Kept, &scan_options(), Pending::default, |pending, mapped, turn| {
            let batch = &mapped.read;
            last_open_quote.fetch_max(if may_have_open_quote(batch) { batch.extent().end } else { 0 }, Relaxed);
            end.fetch_max(batch.extent().end, Relaxed);
            pending.add(own, mapped, sink);
            turn.wait()?;
            pending.print(sink)
        })?;
    account.require_one_reading()?;
    let open = last_open_quote.into_inner();
    Ok(MapCounts {
        ledgers: Pair::facing(side, account.total(), Ledger::default()),
        style_evidence: account
            .conventions
            .style_evidence()
            .map(|(column, evidence)| (side, column, evidence))
            .collect(),
        unfit: 0,
        ends_in_quote: open > 0 && end.into_inner() - open < MAX_LINE_BYTES as u64,
    })
}

/// Whether a faulty line holds a quote, as the first half of a quoted record does when a split cuts it.
fn may_have_open_quote(batch: &Batch) -> bool {
    let suspects =
        batch.notes.iter().filter(|note| note.kind == Kind::StrayQuote || note.kind.severity() == Severity::Error);
    let mut suspects = suspects.peekable();
    suspects.peek().is_some() && batch.file.dialect.quotes == Quotes::Csv && batch.raw().contains(&b'"') && {
        let lines: Vec<&[u8]> = batch.raw_lines().collect();
        suspects.any(|note| lines[note.line as usize].contains(&b'"'))
    }
}

/// Whether a side needs line numbers, which a mapper knows only if it reads its file from the start.
pub fn needs_line_numbers(plan: &Plan, side: Side) -> bool {
    let own = &plan.sides[side];
    own.used().contains(&(own.columns.len() + 1)) || plan.job.side(side).read.skip_lines > Some(0)
}
