//! Searching a side's lines, and reading one column of them, with as little cutting into fields as will do.

use anyhow::Result;
use itertools::Itertools;
use memchr::memmem::Finder;

use crate::engine::Keys;
use crate::index::{Block, Fate, Index, Rereader, row_of};
use crate::input::{Batch, InputFile, Kind, line_end, next_line};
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
    let (mut values, mut rereader) = (Keys::default(), Rereader::new(index, side));
    let key_part = index.plan().sides[side].key_part(column);
    for held in index.blocks_holding(side, ordinals) {
        let (block, ordinals) = held?;
        let lines = ordinals.iter().map(|ordinal| (ordinal - block.first) as usize);
        match key_part.filter(|_| block.has_verbatim_keys) {
            Some(part) => {
                values.pick_from(index.part_of_keys(part), &lines.map(|line| block.fates[line]).collect_vec())
            }
            None => read_values(&rereader.read(block)?, lines, column, &mut values),
        }
        take(&values);
    }
    Ok(())
}

/// Replaces `values` with the column's value on each of the batch's `lines`.
fn read_values(batch: &Batch, lines: impl ExactSizeIterator<Item = usize>, column: usize, values: &mut Keys) {
    if lines.len() == batch.lines as usize && lines.len() == batch.rows.len() {
        return values.fill_verbatim(batch, &[column]);
    }
    let rows = lines.map(|line| row_of(batch, line as u32)).collect_vec();
    values.fill_verbatim(&batch.with(&rows.iter().flatten().copied().collect_vec(), &[]), &[column]);
    let (mut with_gaps, mut present) = (Keys::default(), 0..);
    for row in rows {
        match row.and_then(|_| present.next()) {
            Some(nth) => with_gaps.push_from(values, nth),
            None => with_gaps.push(NO_VALUE),
        }
    }
    *values = with_gaps;
}

/// Sorts `ordinals` by the bytes of their lines: into those whose row holds the text, and those whose row must be made
/// to tell. The rest do not hold it.
pub fn search(index: &Index, side: Side, ordinals: &[u64], sought: &SoughtText) -> Result<(Vec<u64>, Vec<u64>)> {
    let (finder, rereader, mut buffer) = (Finder::new(sought.text), Rereader::new(index, side), Vec::new());
    let is_digits = sought.text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut holding, mut doubtful) = (Vec::new(), Vec::new());
    for held in index.blocks_holding(side, ordinals) {
        let (block, ordinals) = held?;
        let is_plain = is_shown_as_written(block, &index.bound.inputs[side].files[block.chunk.file], sought);
        let Some(bytes) = is_plain.then(|| rereader.read_bytes(block, &mut buffer)).flatten() else {
            doubtful.extend(ordinals);
            continue;
        };
        if sought.ignores_case {
            bytes.make_ascii_lowercase();
        }
        let holds = lines_holding(bytes, &finder);
        if holds.is_empty() && !is_digits && block.fates.iter().fold(true, |all, code| all & Fate::is_keyed(*code)) {
            continue;
        }
        let mut count = holding.len();
        holding.resize(count + ordinals.len(), 0);
        for &ordinal in ordinals {
            let line = (ordinal - block.first) as usize;
            let has_key = |line: usize| block.fates.get(line).is_none_or(|code| Fate::is_keyed(*code));
            let number_holds = || itoa::Buffer::new().format(block.first_line + line as u64).contains(sought.text);
            // A record may go on in the next line, which then has no key.
            if has_key(line) && has_key(line + 1) {
                holding[count] = ordinal;
                count += usize::from((holds.get(line) == Some(&true)) | (is_digits && number_holds()));
            } else {
                doubtful.push(ordinal);
            }
        }
        holding.truncate(count);
    }
    Ok((holding, doubtful))
}

/// For each line up to the last that holds the text, whether it does.
fn lines_holding(bytes: &[u8], finder: &Finder) -> Vec<bool> {
    let (mut holds, mut start) = (Vec::new(), 0);
    while let Some(found) = finder.find(&bytes[start..]).map(|offset| start + offset) {
        while start <= found {
            start = next_line(bytes, line_end(bytes, start));
            holds.push(start > found);
        }
    }
    holds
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
        && dialect.format.is_none()
}
