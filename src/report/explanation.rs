//! A key's lines, reducer, verdict and near misses.

use anyhow::Result;
use itertools::Itertools;

use super::narration::{account_of_key, verdict_in_words};
use super::output::Page;
use crate::text::{capitalised, counted, escape_invisible, listed};
use crate::trace::{Explanation, SharedTrace};

/// Of a key's lines, this many in each input are named.
const PLACES_NAMED: u64 = 3;

pub fn explain(trace: &SharedTrace, explanation: &Explanation, page: &mut Page) -> Result<()> {
    let Explanation { keys, related, conflicts } = explanation;
    page.list(keys.len() as u64, |nth| {
        let key = keys[nth as usize];
        Ok(format!("{} {}", account_of_key(trace, key), where_it_is(trace, key)))
    })?;
    conflicts.iter().try_for_each(|conflict| page.paragraph(&capitalised(&format!("{conflict}."))))?;
    for (index, input) in trace.outline().inputs.iter().enumerate() {
        let lines = trace.lines_of_keys(index, keys);
        page.heading(3, &format!("{} in {}:", counted(lines.row_count(), &input.noun), input.title))?;
        if lines.row_count() > 0 {
            page.table(&*lines)?;
        }
    }
    if !related.is_empty() {
        page.heading(3, "Keys like it:")?;
        page.list(related.len() as u64, |nth| {
            let (key, likeness) = &related[nth as usize];
            let (text, verdict) = (trace.key_text(*key), verdict_in_words(trace, *key));
            Ok(format!("{} {likeness}; {verdict}. {}", escape_invisible(&text), where_it_is(trace, *key)))
        })?;
    }
    Ok(())
}

/// `It is at a.log:1, a.log:4 and 20 more lines.`
fn where_it_is(trace: &SharedTrace, key: u32) -> String {
    let named = (0..trace.outline().inputs.len()).flat_map(|input| trace.first_lines(key, input, PLACES_NAMED));
    let mut places = named.map(|line| trace.place(line)).collect_vec();
    let unnamed = trace.shuffle().value_count(trace.shuffle().rank_of(key)) - places.len() as u64;
    places.extend((unnamed > 0).then(|| counted(unnamed, "more line")));
    format!("It is at {}.", listed(places))
}
