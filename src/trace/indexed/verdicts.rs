//! What the reducer decides when a key ends.

use std::collections::BTreeSet;

use crate::engine::{for_each_product, group_name, group_of_key, key, write_group};
use crate::index::Index;
use crate::job::{Pair, Side};
use crate::trace::verdict::{AddsTo, KeyVerdict, Partner};

/// More totals than this are counted, and not named.
const TOTALS_NAMED: usize = 3;

/// How many rows of the join a key would make if it had these lines.
pub fn row_count(index: &Index, id: u32, lines: Pair<u64>) -> u128 {
    key::row_count(index.plan().how, index.key(id), lines)
}

pub fn key_verdict(index: &Index, id: u32) -> KeyVerdict {
    let (plan, lines) = (index.plan(), index.lines(id));
    let partner = match Side::BOTH.iter().position(|side| lines[*side] == 0) {
        _ if key::is_null(index.key(id)) => Partner::Impossible,
        Some(input) => Partner::MissingFrom(input),
        None => Partner::Found,
    };
    let adds_to = match (!plan.totals().0.is_empty()).then(|| groups_of(index, id)) {
        None => AddsTo::WholeResult,
        Some(groups) if groups.len() > TOTALS_NAMED => AddsTo::ManyTotals(groups.len()),
        Some(groups) => AddsTo::Totals(groups.iter().map(|group| group_name(group)).collect()),
    };
    let is_product = partner == Partner::Found && plan.how.keeps_right();
    KeyVerdict { partner, rows: row_count(index, id, lines), is_product, adds_to }
}

/// The first group that a key adds to, or else the one that it would add to if it matched.
pub fn likeliest_group(index: &Index, id: u32) -> Option<Vec<u8>> {
    groups_of(index, id).pop_first().or_else(|| group_of_key(index.plan(), index.key(id)))
}

fn groups_of(index: &Index, id: u32) -> BTreeSet<Vec<u8>> {
    let (mut groups, mut group) = (BTreeSet::new(), Vec::new());
    for_each_product(index.plan(), index.key(id), id, index.partials(), |partials| {
        write_group(index.plan(), index.key(id), partials, &mut group);
        if !groups.contains(&group) {
            groups.insert(group.clone());
        }
    });
    groups
}
