//! The numbers that a lesson can ask for, by name.

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::what_if;
use crate::trace::{SharedTrace, SubjectFilter, Total};

pub fn key_named(trace: &SharedTrace, text: &str) -> Result<u32> {
    trace.find_key(text).with_context(|| format!("there is no key {text}"))
}

fn total_named(trace: &SharedTrace, name: &str) -> Result<(usize, Total)> {
    let join = trace.join()?;
    let mut totals = (0..).map_while(|index| join.total(index)).enumerate();
    totals.find(|(_, total)| total.name.as_deref() == Some(name)).with_context(|| format!("there is no total {name}"))
}

pub fn work_out(trace: &SharedTrace, figure: &str) -> Result<u64> {
    let (inputs, shuffle, join) = (&trace.outline().inputs, trace.shuffle(), trace.join()?);
    let rows = |key| join.verdict(key).rows as u64;
    Ok(match figure.split_whitespace().collect_vec()[..] {
        ["left-lines"] => inputs[0].ledger.read,
        ["right-lines"] => inputs[1].ledger.read,
        ["left-lines", key] => trace.values_from(key_named(trace, key)?, 0),
        ["right-lines", key] => trace.values_from(key_named(trace, key)?, 1),
        ["keys"] => shuffle.key_count().into(),
        ["values"] => shuffle.all_values(),
        ["reducers"] => shuffle.reducers.into(),
        ["busiest-load"] => shuffle.busiest_load(),
        ["busy-reducers"] => (0..shuffle.reducers).filter(|reducer| shuffle.load(*reducer) > 0).count() as u64,
        ["rows"] => (0..shuffle.key_count()).map(rows).sum(),
        ["rows", key] => rows(key_named(trace, key)?),
        ["total", name] => total_named(trace, name)?.1.measures[0].to_f64() as u64,
        ["subjects", name] => join.subjects(Some(total_named(trace, name)?.0), SubjectFilter::Counted).row_count(),
        ["combined-values"] => what_if::combined(trace).row_count(),
        ["whole-line-rows"] => what_if::whole_line_rows(trace)?,
        _ => bail!("there is no figure {figure}"),
    })
}
