//! Every stage of a join on one page: the explorer's twin on paper.

use std::sync::Arc;

use anyhow::Result;

use super::Page;
use crate::explore::{Position, Timeline, narrate, question, views};
use crate::input::Progress;
use crate::job::Side;

pub fn trace(timeline: &Arc<Timeline>, page: &mut Page) -> Result<()> {
    let (exploration, index, plan) = (&timeline.exploration, timeline.index(), timeline.plan());
    page.heading(1, &question(plan))?;
    page.paragraph(&narrate(timeline, Position::Input)?)?;

    page.heading(2, "1. Input")?;
    for side in Side::BOTH {
        let input = &index.task.inputs[side];
        page.heading(3, &format!("{}: {} ({})", plan.sides[side].name, input.title(), input.summary()))?;
        page.table(&*views::input_lines(exploration, side))?;
    }

    page.heading(2, "2. Map")?;
    page.paragraph("The mapper turns each line into a key, and a value whose tag says which side it came from.")?;
    page.table(&*views::map_output(timeline))?;

    page.heading(2, "3. Shuffle")?;
    page.paragraph("A hash of each key picks its reducer, and sorting brings the key's values together.")?;
    page.table(&*views::key_groups(timeline))?;
    page.table(&*views::reducer_loads(timeline))?;

    page.heading(2, "4. Reduce")?;
    page.paragraph("A reducer reads one key's values at a time, sets a flag for each side it meets, and decides when the key ends.")?;
    page.table(&*views::sorted_output(timeline))?;
    page.table(&*views::key_flags(timeline, Position::Result))?;
    page.list(timeline.key_count().into(), |rank| narrate(timeline, timeline.end_of_key(rank as u32)))?;
    if timeline.reducers > 1 {
        page.paragraph(&narrate(timeline, Position::Merge)?)?;
        page.table(&*views::parts(timeline, &Progress::default())?)?;
    }

    page.heading(2, "5. Result")?;
    page.paragraph(&narrate(timeline, Position::Result)?)?;
    page.table(&*if plan.job.has_totals() {
        views::totals(exploration)
    } else {
        views::joined_rows(&exploration.index)
    })
}
