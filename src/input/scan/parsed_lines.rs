//! Reading the lines of a format that has a parser. A row's marks are each field's start and end, where it lies.

use std::ops::Range;

use super::batch::Row;
use crate::input::format::{Dialect, Kind, Note, Record, Shape};

/// Where [`take_parsed_lines`] puts what it finds.
pub struct Found<'a> {
    pub rows: &'a mut Vec<Row>,
    pub notes: &'a mut Vec<Note>,
    pub marks: &'a mut Vec<u32>,
    /// The values that differ from how they are written, and where in the batch's text they are to go.
    pub rewritten: &'a mut Vec<u8>,
    pub rewritten_at: usize,
}

/// Reads the whole lines in `text[lines]`, but for the first `skipped`. Returns how many there are.
pub fn take_parsed_lines(
    dialect: &Dialect,
    record: &mut Record,
    (text, lines, skipped): (&[u8], Range<usize>, u64),
    found: Found,
) -> u32 {
    let Found { rows, notes, marks, rewritten, rewritten_at } = found;
    marks.clear();
    rewritten.clear();
    let is_utf8 = simdutf8::basic::from_utf8(&text[lines.clone()]).is_ok();
    let mut backslashes = memchr::memchr_iter(b'\\', &text[..lines.end]).peekable();
    let (mut start, mut line) = (lines.start, 0);
    while start < lines.end {
        record.read(dialect, text, start, true).expect("a whole line needs no more");
        let (row, split) = (Row { first: marks.len() as u32, line, start: start as u32 }, &record.split);
        let has_escapes = std::iter::from_fn(|| backslashes.next_if(|at| *at < split.end)).count() > 0;
        match record.shape {
            _ if u64::from(line) < skipped => {}
            Shape::Skipped(_) => {}
            Shape::Fault(kind, field) => notes.push(Note::on(row, kind, field)),
            Shape::Row if !has_escapes && (is_utf8 || str::from_utf8(&text[start..split.end]).is_ok()) => {
                marks.extend(split.spans().flat_map(|span| [span.start as u32, span.end as u32]));
                rows.push(row);
            }
            Shape::Row => {
                for field in 0..dialect.width {
                    marks.push((rewritten_at + rewritten.len()) as u32);
                    let is_undecodable = split.write_value(text, field, rewritten);
                    notes.extend(is_undecodable.then(|| Note::on(row, Kind::UndecodableText, field)));
                    marks.push((rewritten_at + rewritten.len()) as u32);
                }
                rows.push(row);
            }
        }
        (start, line) = (split.next, line + 1);
    }
    line
}
