//! Every phase of a trace on one page: the explorer's twin on paper.

use anyhow::Result;

use super::narration::narrate;
use super::output::Page;
use crate::input::Progress;
use crate::trace::{Position, Printed, SharedTrace, views};

pub fn handout(trace: &SharedTrace, page: &mut Page) -> Result<()> {
    let (outline, shuffle) = (trace.outline(), trace.shuffle());
    page.heading(1, &outline.question)?;
    page.paragraph(&narrate(trace, Position::Input)?)?;

    page.heading(2, "1. Input")?;
    for (index, input) in outline.inputs.iter().enumerate() {
        page.heading(3, &format!("{}: {} ({})", input.name, input.title, input.format))?;
        page.table(&*trace.input_lines(index))?;
    }

    page.heading(2, "2. Map")?;
    page.paragraph(match outline.only_groups() {
        true => "The mapper turns each line into a key, which is its group, and the values that the result needs.",
        false => "The mapper turns each line into a key, and a value whose tag says which side it came from.",
    })?;
    page.table(&*views::map_output(trace))?;

    page.heading(2, "3. Shuffle")?;
    page.paragraph("A hash of each key picks its reducer, and sorting brings the key's values together.")?;
    page.table(&*views::key_groups(trace))?;
    page.table(&*views::reducer_loads(trace))?;

    page.heading(2, "4. Reduce")?;
    let work = if outline.only_groups() {
        "and adds them up"
    } else {
        "sets a flag for each side it meets, and decides when the key ends"
    };
    page.paragraph(&format!("A reducer reads one key's values at a time, {work}."))?;
    page.table(&*views::sorted_output(trace))?;
    page.table(&*trace.join()?.held(Position::Result))?;
    page.list(shuffle.key_count().into(), |rank| narrate(trace, trace.timeline().end_of_key(rank as u32)))?;
    if shuffle.reducers > 1 {
        page.paragraph(&narrate(trace, Position::Merge)?)?;
        page.table(&*trace.join()?.printed(Printed::Parts, &Progress::default())?)?;
    }

    page.heading(2, "5. Result")?;
    page.paragraph(&narrate(trace, Position::Result)?)?;
    page.table(&*trace.result())
}
