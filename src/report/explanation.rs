//! A key's lines, reducer, verdict and near misses.

use std::sync::Arc;

use anyhow::Result;

use super::Page;
use crate::explore::{Explanation, LineId, Timeline, account_of_key, views};
use crate::job::Side;
use crate::text::{counted, listed, reveal};

/// Of another key's lines, this many on each side are named.
const PLACES_NAMED: u64 = 3;

pub fn explain(timeline: &Arc<Timeline>, explanation: &Explanation, page: &mut Page) -> Result<()> {
    let (index, keys) = (timeline.index(), &explanation.keys);
    page.list(keys.len() as u64, |key| {
        Ok(format!("{} {}", account_of_key(timeline, keys[key as usize]), places(timeline, keys[key as usize])))
    })?;
    explanation.remarks(index).iter().try_for_each(|remark| page.paragraph(remark))?;
    for side in Side::BOTH {
        let lines = views::lines_of_keys(&timeline.exploration, side, keys);
        page.heading(
            3,
            &format!(
                "{} in {}:",
                counted(lines.row_count(), &index.plan().sides[side].noun),
                index.task.inputs[side].title()
            ),
        )?;
        if lines.row_count() > 0 {
            page.table(&*lines)?;
        }
    }
    if !explanation.related.is_empty() {
        page.heading(3, "Keys like it:")?;
        page.list(explanation.related.len() as u64, |related| {
            let (id, relation) = &explanation.related[related as usize];
            Ok(format!(
                "{} {relation}; {}. {}",
                reveal(&index.key_text(*id)),
                index.verdict(*id),
                places(timeline, *id)
            ))
        })?;
    }
    Ok(())
}

/// `It is at a.log:1, a.log:4 and 20 more lines.`
fn places(timeline: &Timeline, id: u32) -> String {
    let (index, mut places, mut unnamed) = (timeline.index(), Vec::new(), 0);
    for side in Side::BOTH {
        let first: Vec<(u32, u64)> = (0..index.lines(id)[side].min(PLACES_NAMED)).map(|nth| (id, nth)).collect();
        places.extend(index.nth_lines(side, &first).into_iter().map(|ordinal| index.place(LineId { side, ordinal })));
        unnamed += index.lines(id)[side] - first.len() as u64;
    }
    places.extend((unnamed > 0).then(|| counted(unnamed, "more line")));
    format!("It is at {}.", listed(places))
}
