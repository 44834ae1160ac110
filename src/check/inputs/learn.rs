//! Finding each line's key from what a mapper prints, where no job names it.
//!
//! The keys only guide how inputs are generated and shrunk. A line that is given the wrong one cannot change a verdict.

use bstr::ByteSlice;
use itertools::Itertools;

use super::case::{Case, CaseLine};
use crate::engine::key;
use crate::job::Side;
use crate::streaming::Streaming;
use crate::text::words_in;

/// A record's line is looked for among this many.
const LINES_AHEAD: usize = 200;
const WORDS_COMPARED: usize = 12;

/// `files` has each file's lines, and what the mapper printed for them.
pub fn with_learned_keys(files: &[(&[CaseLine], &[u8])], streaming: &Streaming) -> Case {
    let mut learned = Case::new();
    for (lines, output) in files {
        let records = streaming.from_mapper.records(output).collect_vec();
        let (texts, mut next) = (lines.iter().map(|line| line.text.to_lowercase()).collect_vec(), 0);
        let first = learned.len();
        learned.extend(lines.iter().map(|line| CaseLine { key: [].into(), ..line.clone() }));
        for (index, record) in records.iter().enumerate() {
            let key = streaming.uniting_key(*record);
            let owner = if records.len() == lines.len() {
                Some(index)
            } else {
                source_of(record.line, &texts, next, records.len())
            };
            if let Some(line) = owner.map(|owner| &mut learned[first + owner]).filter(|line| line.key.is_empty()) {
                line.key = key::from_parts(words(&key)).into();
            }
            next = owner.map_or(next, |owner| owner + 1);
        }
    }
    if learned.iter().all(|line| line.side == Side::Left) {
        tell_two_kinds_apart(&mut learned);
    }
    learned
}

/// The first of `lines`, from `next` on, that has the most of `record` in it. Records are printed in their lines'
/// order.
fn source_of(record: &[u8], lines: &[Vec<u8>], next: usize, records: usize) -> Option<usize> {
    let record = record.to_lowercase();
    let own = words(&record).take(WORDS_COMPARED).collect_vec();
    let shared = |line: &usize| {
        let found = own.iter().filter(|word| lines[*line].contains_str(word));
        found.map(|word| word.len()).filter(|length| *length > 1 || own[0].len() == 1).sum::<usize>()
    };
    // A line may have more records to come.
    let from = next.saturating_sub(usize::from(records > lines.len()));
    let nearby = from..lines.len().min(from + if records > lines.len() { 3 } else { LINES_AHEAD });
    nearby.rev().max_by_key(shared).filter(|line| shared(line) > 0)
}

/// Two files that were joined into one input still have lines of two widths.
fn tell_two_kinds_apart(lines: &mut Case) {
    let width = |line: &CaseLine| {
        let fields = line.text.iter().filter(|byte| b"\t,;|".contains(byte)).count();
        if fields > 0 { fields } else { line.text.fields().count() }
    };
    let widths = lines.iter().filter(|line| !line.key.is_empty()).map(width).counts();
    if let Some((_, (rarer, _))) =
        widths.into_iter().sorted_by_key(|it| std::cmp::Reverse((it.1, it.0))).collect_tuple()
    {
        lines.iter_mut().filter(|line| width(line) == rarer).for_each(|line| line.side = Side::Right);
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    words_in(text).filter(|word| word.is_utf8())
}
