//! Searching a side's lines, and reading one column of them, straight from their batches.

use std::cell::Cell;

use anyhow::Result;
use itertools::Itertools;
use memchr::memmem::Finder;

use crate::engine::Keys;
use crate::index::{Block, Fate, Index, Rereader, row_of};
use crate::input::{InputFile, Kind, Row};
use crate::job::Side;
use crate::table::{NO_VALUE, SoughtText};

/// Gives `take` the values of one of the side's columns, a block at a time.
pub fn visit_column(
    index: &Index,
    side: Side,
    ordinals: &[u64],
    column: usize,
    take: &mut dyn FnMut(&Keys),
) -> Result<()> {
    let mut values = Keys::default();
    index.for_blocks(side, ordinals, |block, batch, ordinals| {
        if ordinals.len() == block.fates.len() && ordinals.len() == batch.rows.len() {
            values.fill_verbatim(batch, &[column]);
            return take(&values);
        }
        let rows = ordinals.iter().map(|ordinal| row_of(batch, (ordinal - block.first) as u32)).collect_vec();
        values.fill_verbatim(&batch.with(&rows.iter().flatten().copied().collect_vec(), &[]), &[column]);
        let (mut with_gaps, mut present) = (Keys::default(), 0..);
        for row in rows {
            match row.and_then(|_| present.next()) {
                Some(nth) => with_gaps.push_from(&values, nth),
                None => with_gaps.push(NO_VALUE),
            }
        }
        take(&with_gaps);
    })
}

/// Sorts `ordinals` by the bytes of their lines: into those whose row holds the text, and those whose row must be made
/// to tell. The rest do not hold it.
pub fn search(index: &Index, side: Side, ordinals: &[u64], sought: &SoughtText) -> Result<(Vec<u64>, Vec<u64>)> {
    let (finder, mut lowered) = (Finder::new(sought.text), Vec::new());
    let is_digits = sought.text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut holding, mut doubtful) = (Vec::with_capacity(ordinals.len()), Vec::new());
    let (files, mut bytes, was_found) = (&index.bound.inputs[side].files, Vec::new(), Cell::new(false));
    // Where the text is rare, most blocks need not be cut into lines.
    let may_hold = |block: &Block, rereader: &Rereader| {
        let is_plain = block.fates.iter().fold(true, |all, code| all & Fate::is_keyed(*code))
            && is_shown_as_written(block, &files[block.chunk.file], sought);
        was_found.get()
            || is_digits
            || !is_plain
            || rereader.read_bytes(block, &mut bytes).is_none_or(|bytes| {
                if sought.ignores_case {
                    bytes.make_ascii_lowercase();
                }
                finder.find(bytes).is_some()
            })
    };
    index.for_chosen_blocks(side, ordinals, may_hold, |block, batch, ordinals| {
        if !is_shown_as_written(block, batch.file, sought) {
            return doubtful.extend(ordinals);
        }
        if sought.ignores_case {
            lowered.clear();
            lowered.extend(batch.raw().iter().map(u8::to_ascii_lowercase));
        }
        let mut holds = vec![false; block.fates.len()];
        let mut rows = batch.rows;
        for found in finder.find_iter(if sought.ignores_case { &lowered } else { batch.raw() }) {
            let starts_by_then = |row: &&Row| batch.offset_of(**row) <= found;
            rows = &rows[rows.iter().take_while(starts_by_then).count().saturating_sub(1)..];
            rows.first().into_iter().for_each(|row| holds[row.line as usize] |= starts_by_then(&row));
        }
        was_found.set(holds.contains(&true));
        for &ordinal in ordinals {
            let line = (ordinal - block.first) as usize;
            let has_key = |line: usize| block.fates.get(line).is_none_or(|code| Fate::is_keyed(*code));
            let number_holds = || itoa::Buffer::new().format(batch.line_number(line as u32)).contains(sought.text);
            // What was found in a line with no row has been put down to the row above.
            if !has_key(line) || !has_key(line + 1) {
                doubtful.push(ordinal);
            } else if holds[line] || (is_digits && number_holds()) {
                holding.push(ordinal);
            }
        }
    })?;
    Ok((holding, doubtful))
}

/// Whether the text is in a row's cells exactly when it is in the line's bytes.
fn is_shown_as_written(block: &Block, file: &InputFile, sought: &SoughtText) -> bool {
    let (dialect, text) = (&file.dialect, sought.text);
    let is_markup = |c: char| {
        c.is_control()
            || ['"', '\'', ' '].contains(&c)
            || dialect.separator.bytes().contains(&(c as u8)) && c.is_ascii()
    };
    !text.is_empty()
        && !text.contains(is_markup)
        && !text.contains(|c: char| sought.ignores_case && !c.is_ascii() && c.is_lowercase())
        && !sought.is_in(&file.source.name)
        && !block.has(Kind::UndecodableText)
        && dialect.order.len() == dialect.width
}
