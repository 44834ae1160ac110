//! The shuffle as it would be with a faulty key, or with a combiner. For lessons, on small inputs.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::input::LineId;
use crate::job::{How, Pair};
use crate::streaming::Partitioner;
use crate::table::{Link, Role, SharedTable, Tone, computed, share};
use crate::trace::{Partner, SharedTrace};

/// A map record that was printed with commas and no tab, so that Hadoop takes the whole line as its key.
struct WholeLine {
    reducer: u32,
    text: String,
    id: LineId,
    /// The key that the mapper meant.
    key: u32,
}

/// In the order that the reducers read them.
fn whole_lines(trace: &SharedTrace) -> Result<Vec<WholeLine>> {
    let mut lines = Vec::new();
    for (index, input) in trace.outline().inputs.iter().enumerate() {
        trace.join()?.read_map_output(index, &(0..input.ledger.read).collect_vec(), &mut |line| {
            for record in line.records.unwrap_or_default() {
                let text = format!("{},{}", trace.key_text(record.key), record.value.replace('\t', ","));
                let reducer = Partitioner::WholeKey.reducer_of(text.as_bytes(), trace.shuffle().reducers);
                lines.push(WholeLine { reducer, text, id: line.id, key: record.key });
            }
        })?;
    }
    lines.sort_by(|a, b| (a.reducer, &a.text).cmp(&(b.reducer, &b.text)));
    Ok(lines)
}

/// How many rows the join keeps when only lines that reach the same reducer can meet.
pub fn whole_line_rows(trace: &SharedTrace) -> Result<u64> {
    let (join, how) = (trace.join()?, trace.outline().how.unwrap_or(How::Inner));
    let meetings = whole_lines(trace)?.into_iter().into_group_map_by(|line| (line.reducer, line.key));
    let rows = meetings.iter().map(|((_, key), lines)| {
        let lines = Pair::from_fn(|side| lines.iter().filter(|line| line.id.side() == side).count() as u64);
        let matched = lines.left > 0 && lines.right > 0 && join.verdict(*key).partner == Partner::Found;
        how.row_count(lines, matched) as u64
    });
    Ok(rows.sum())
}

/// Where each such line goes, and whether a partner is there.
pub fn whole_line_keys(trace: &SharedTrace) -> Result<SharedTable> {
    let (lines, trace) = (whole_lines(trace)?, Arc::clone(trace));
    let headings = vec![
        Role::Place.named("reducer"),
        Role::Tag.named("key, as Hadoop sees it"),
        Role::Outcome.named("its partner"),
    ];
    Ok(computed(headings, lines.len(), move |row, entry| {
        let line = &lines[row];
        let is_partner = |other: &WholeLine| other.key == line.key && other.id.input != line.id.input;
        let meets = lines.iter().any(|other| other.reducer == line.reducer && is_partner(other));
        let (partner, tone) = match (meets, trace.join().map(|join| join.verdict(line.key).partner)) {
            (true, _) => ("is here", Tone::Plain),
            (false, Ok(Partner::Found)) => ("went to another reducer", Tone::Error),
            (false, _) => ("does not exist", Tone::Faint),
        };
        entry.number(line.reducer + 1).text(&line.text).text(partner);
        (entry.tone, entry.input, entry.link) = (tone, Some(line.id.input), Link::Line(line.id));
    }))
}

/// What is left of the map output once each file's mapper has a combiner: key, tag and count.
pub fn combined(trace: &SharedTrace) -> SharedTable {
    let (trace, shuffle) = (Arc::clone(trace), trace.shuffle());
    let keys = (0..shuffle.key_count()).map(|rank| shuffle.key_at(rank));
    let counts = keys.cartesian_product(trace.outline().inputs_by_tag());
    let counts = counts.map(|(key, input)| (key, input, trace.values_from(key, input)));
    let counts = counts.filter(|(.., count)| *count > 0).collect_vec();
    let largest = counts.iter().map(|(.., count)| *count).max().unwrap_or(0);
    let headings = vec![Role::Key.named("key"), Role::Tag.named("tag"), Role::Number.named("count")];
    computed(headings, counts.len(), move |row, entry| {
        let (key, input, count) = counts[row];
        entry.text(&trace.key_text(key)).text(&trace.outline().inputs[input].tag).number(count);
        (entry.input, entry.link, entry.bar) = (Some(input), Link::Key(key), share(count as f64, largest as f64));
    })
}
