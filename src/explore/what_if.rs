//! The shuffle as it would be with a faulty key, or with a combiner. For lessons, on small inputs.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::table::{Link, Role, SharedTable, Tone, computed, share};
use super::{LineId, Timeline};
use crate::job::{Pair, Side};
use crate::join::shuffle;

pub struct Scattered {
    pub reducer: u32,
    pub text: String,
    pub id: LineId,
    /// The key that the mapper meant.
    pub key: u32,
}

/// Map output printed with commas and no tab, so that Hadoop takes each whole line as its key.
pub fn scatter(timeline: &Timeline) -> Result<Vec<Scattered>> {
    let (index, mut lines) = (timeline.index(), Vec::new());
    for side in Side::BOTH {
        let carried = index.carried(side, &index.keyed_lines(side).map(|(_, ordinal)| ordinal).collect_vec())?;
        for (key, ordinal) in index.keyed_lines(side) {
            let mut line = Vec::new();
            shuffle::write_line(index.key(key), &index.plan().sides[side].tag, carried.of(ordinal), &mut line);
            let text = String::from_utf8_lossy(&line).replace('\t', ",");
            lines.push(Scattered {
                reducer: shuffle::reducer_of(text.as_bytes(), timeline.reducers),
                text,
                id: LineId { side, ordinal },
                key,
            });
        }
    }
    lines.sort_by(|a, b| (a.reducer, &a.text).cmp(&(b.reducer, &b.text)));
    Ok(lines)
}

/// Where each such line goes, and whether a partner is there.
pub fn whole_line_keys(timeline: &Timeline) -> Result<SharedTable> {
    let (lines, index) = (scatter(timeline)?, Arc::clone(&timeline.exploration.index));
    let headings = vec![
        Role::Place.named("reducer"),
        Role::Tag.named("key, as Hadoop sees it"),
        Role::Outcome.named("its partner"),
    ];
    Ok(computed(headings, lines.len(), move |row, entry| {
        let line = &lines[row];
        let meets = lines
            .iter()
            .any(|other| (other.reducer, other.key, other.id.side) == (line.reducer, line.key, line.id.side.other()));
        let (partner, tone) = match (meets, index.is_matched(line.key)) {
            (true, _) => ("is here", Tone::Plain),
            (false, true) => ("went to another reducer", Tone::Error),
            (false, false) => ("does not exist", Tone::Faint),
        };
        entry.number(line.reducer + 1).text(&line.text).text(partner);
        (entry.tone, entry.side, entry.link) = (tone, Some(line.id.side), Link::Line(line.id));
    }))
}

/// What is left of the map output once each file's mapper has a combiner: key, tag and count.
pub fn combined(timeline: &Arc<Timeline>) -> SharedTable {
    let timeline = Arc::clone(timeline);
    let lines_at = |rank: u32| -> Pair<u64> { timeline.index().lines(timeline.key_at(rank)) };
    let all = (0..timeline.key_count()).cartesian_product(timeline.plan().sides_by_tag());
    let values = all.map(|(rank, side)| (rank, side, lines_at(rank)[side])).filter(|value| value.2 > 0).collect_vec();
    let largest = values.iter().map(|value| value.2).max().unwrap_or(0);
    computed(
        vec![Role::Key.named("key"), Role::Tag.named("tag"), Role::Number.named("count")],
        values.len(),
        move |row, entry| {
            let ((rank, side, lines), index) = (values[row], timeline.index());
            entry.text(&index.key_text(timeline.key_at(rank))).text(&index.plan().sides[side].tag).number(lines);
            (entry.side, entry.link, entry.bar) =
                (Some(side), Link::Key(timeline.key_at(rank)), share(lines as f64, largest as f64));
        },
    )
}
