//! Warnings that need only the line itself. `run` does not look for them.

use fearless_simd::{Level, dispatch};

use super::lines::Block;
use crate::engine::Mapper;
use crate::input::{Batch, Kind, Note, Severity};
use crate::job::SidePlan;
use crate::text::is_invisible;
use crate::value::is_placeholder;

const STRETCH_BYTES: usize = 64;

/// A mapped batch's notes, and its warnings of the wanted kinds, in order of line.
pub fn with_warnings(side: &SidePlan, batch: &Batch, is_wanted: impl Fn(Kind) -> bool) -> Vec<Note> {
    let mut notes = batch.notes.to_vec();
    if is_wanted(Kind::WrongType) {
        note_wrong_types(side, batch, &mut notes);
    }
    if is_wanted(Kind::Invisible) {
        note_invisibles(side, batch, &mut notes);
    }
    notes.sort_by_key(|note| (note.line, note.kind));
    notes.dedup_by_key(|note| (note.line, note.kind));
    notes
}

/// Recomputes the notes that a block had when it was counted. Only those of `kinds` are sure to be complete.
pub fn notes_again(side: &SidePlan, batch: Batch, block: &Block, kinds: &[Kind]) -> Vec<Note> {
    let is_the_mappers =
        |kind: Kind| kind.severity() == Severity::Error && batch.notes.iter().all(|note| note.kind != kind);
    let mapper_drops_rows = !side.filters.is_empty() || block.problems.iter().any(|(kind, _)| is_the_mappers(*kind));
    let is_wanted = |kind| kinds.contains(&kind);
    if mapper_drops_rows && !kinds.is_empty() {
        with_warnings(side, &Mapper::default().map(side, batch).batch(), is_wanted)
    } else {
        with_warnings(side, &batch, is_wanted)
    }
}

fn note_wrong_types(side: &SidePlan, batch: &Batch, notes: &mut Vec<Note>) {
    for (index, column) in side.columns.iter().enumerate() {
        // An empty key has a warning of its own, and an empty value is merely missing.
        let misfits =
            batch.misfits(index, column.kind).into_iter().filter(|row| !is_placeholder(batch.column(index).get(*row)));
        notes.extend(misfits.map(|row| Note::on(row, Kind::WrongType, batch.file.dialect.order[index])));
    }
}

fn note_invisibles(side: &SidePlan, batch: &Batch, notes: &mut Vec<Note>) {
    let dialect = &batch.file.dialect;
    let separator = dialect.separator.bytes().first().copied().unwrap_or(b'\t');
    let mut unchecked = 0;
    for stretch in dispatch!(Level::new(), _ => suspect_stretches(batch.raw(), separator)) {
        let start = stretch * STRETCH_BYTES;
        let first = batch.rows.partition_point(|row| batch.offset_of(*row) <= start).saturating_sub(1).max(unchecked);
        unchecked = batch.rows.partition_point(|row| batch.offset_of(*row) < start + STRETCH_BYTES).max(first);
        for row in &batch.rows[first..unchecked] {
            let hides = |column: &usize| batch.column(*column).text(*row).chars().any(is_invisible);
            notes.extend(
                (0..side.columns.len())
                    .find(hides)
                    .map(|column| Note::on(*row, Kind::Invisible, dialect.order[column])),
            );
        }
    }
}

/// The stretches of `text` with a byte that an invisible character can start with.
#[inline(always)]
fn suspect_stretches(text: &[u8], separator: u8) -> Vec<usize> {
    // No early exit, so that a stretch is a few vector instructions.
    let is_suspect = |bytes: &[u8; STRETCH_BYTES]| {
        bytes.iter().fold(false, |any, &byte| {
            let is_control = (byte < 0x20) & (byte != b'\t') & (byte != b'\n') & (byte != b'\r') & (byte != separator);
            any | is_control | (byte == 0x7F) | (byte == 0xC2) | (byte == 0xE2) | (byte == 0xE3) | (byte == 0xEF)
        })
    };
    let (stretches, _) = text.as_chunks::<STRETCH_BYTES>();
    let mut suspects = Vec::new();
    for (index, stretch) in stretches.iter().enumerate() {
        if is_suspect(stretch) {
            suspects.push(index);
        }
    }
    suspects.push(stretches.len());
    suspects
}
