//! The numbers that a lesson can ask for, by name.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{Timeline, joined_rows, what_if};
use crate::job::{Pair, Side};
use crate::join::shuffle;

pub fn key_named(timeline: &Timeline, text: &str) -> Result<u32> {
    let key = shuffle::read_key(text.as_bytes(), timeline.plan().sides.left.key.len());
    key.and_then(|key| timeline.index().find_key(&key)).with_context(|| format!("there is no key {text}"))
}

pub fn work_out(timeline: &Arc<Timeline>, figure: &str) -> Result<u64> {
    let (exploration, index) = (&timeline.exploration, timeline.index());
    let group = |name: &str| {
        exploration.drill.group_number(name.as_bytes()).with_context(|| format!("there is no total {name}"))
    };
    let loads = || (0..timeline.reducers).map(|reducer| timeline.load(reducer));
    Ok(match figure.split_whitespace().collect_vec()[..] {
        ["left-lines"] => index.line_count(Side::Left),
        ["right-lines"] => index.line_count(Side::Right),
        ["left-lines", key] => index.lines(key_named(timeline, key)?).left,
        ["right-lines", key] => index.lines(key_named(timeline, key)?).right,
        ["keys"] => timeline.key_count().into(),
        ["values"] => loads().sum(),
        ["reducers"] => timeline.reducers.into(),
        ["busiest-load"] => loads().max().unwrap_or(0),
        ["busy-reducers"] => loads().filter(|load| *load > 0).count() as u64,
        ["rows"] => (0..index.key_count()).map(|id| index.rows_of(id)).sum::<u128>() as u64,
        ["rows", key] => index.rows_of(key_named(timeline, key)?) as u64,
        ["total", name] => exploration.results.values(group(name)?)[0].to_f64() as u64,
        ["subjects", name] => exploration.drill.shares(group(name)?).len() as u64,
        ["combined-values"] => what_if::combined(timeline).row_count(),
        ["whole-line-rows"] => {
            let scattered = what_if::scatter(timeline)?;
            let meetings = scattered.iter().into_group_map_by(|line| (line.reducer, line.key));
            let rows = meetings.iter().map(|((_, id), lines)| {
                let lines = Pair::from_fn(|side| lines.iter().filter(|line| line.id.side == side).count() as u64);
                joined_rows(timeline.plan().how, index.key(*id), lines)
            });
            rows.sum::<u128>() as u64
        }
        _ => bail!("there is no figure {figure}"),
    })
}
