//! Totals, and the subjects behind each.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::breakdown::Share;
use super::join::IndexedJoin;
use super::running::RunningTotals;
use crate::engine::{Results, Totals, group_of_key, key};
use crate::input::Progress;
use crate::job::{Measure, Output, Plan, Side};
use crate::table::{Entry, Heading, Link, Role, SharedTable, Tone, computed, share};
use crate::text::plural;
use crate::trace::join_detail::SubjectFilter;
use crate::trace::shuffle::Shuffle;

/// The result, with how many subjects are behind each total.
pub fn totals_table(join: &Arc<IndexedJoin>) -> SharedTable {
    let join = Arc::clone(join);
    let plan = join.index.plan();
    let mut headings = result_headings(plan);
    // With one input, each total has one key.
    let has_subjects = !plan.has_one_input();
    headings.extend(has_subjects.then(|| Role::Number.named(plural(&plan.drill.noun))));
    let largest = largest(&join.results);
    computed(headings, join.results.len(), move |group, entry| {
        add_result(&join.results, group, largest, entry);
        if has_subjects {
            entry.number(join.breakdown.shares(group).len());
        }
    })
}

/// Totals part of the way, with bars on the scale of the final ones so that they are seen to grow.
pub fn running_totals(join: &IndexedJoin, so_far: Results) -> SharedTable {
    let largest = largest(&join.results);
    computed(result_headings(join.index.plan()), so_far.len(), move |group, entry| {
        add_result(&so_far, group, largest, entry)
    })
}

/// What each reducer writes.
pub fn parts_table(join: &IndexedJoin, shuffle: &Shuffle, progress: &Progress) -> Result<SharedTable> {
    let part = |reducer| RunningTotals::default().of(&join.index, shuffle, shuffle.ranks_of(reducer), progress);
    let busy = (0..shuffle.reducers).filter(|reducer| !shuffle.ranks_of(*reducer).is_empty());
    let parts: Vec<(u32, Results)> = busy.map(|reducer| Ok((reducer, part(reducer)?))).collect::<Result<_>>()?;
    let rows = parts
        .iter()
        .enumerate()
        .flat_map(|(part, (_, results))| (0..results.len()).map(move |group| (part, group)))
        .collect_vec();
    let headings = [Role::Place.named("reducer")].into_iter().chain(result_headings(join.index.plan())).collect();
    let largest = largest(&join.results);
    Ok(computed(headings, rows.len(), move |row, entry| {
        let ((reducer, results), group) = (&parts[rows[row].0], rows[row].1);
        add_result(results, group, largest, entry.number(reducer + 1));
    }))
}

/// The subjects behind a total, or those that have lines on one side only; the largest first.
pub fn subjects_table(join: &Arc<IndexedJoin>, group: Option<usize>, filter: SubjectFilter) -> SharedTable {
    let join = Arc::clone(join);
    let plan = join.index.plan();
    let (shares, noun, measures) = match filter {
        SubjectFilter::Counted => (
            group.map_or(Vec::new(), |group| join.breakdown.shares(group).to_vec()),
            plan.row_noun(),
            other_measures(plan),
        ),
        SubjectFilter::Unmatched(input) => {
            let side = Side::BOTH[input];
            (unmatched(&join, group, side), &plan.sides[side].noun[..], Vec::new())
        }
    };
    let key_names = plan.key_names(Side::Left);
    let name = plan.drill.part.map_or_else(|| key_names.join(", "), |part| key_names[part].to_owned());
    let label = plan.drill.label.filter(|(side, _)| filter != SubjectFilter::Unmatched(side.other() as usize));
    let headings = [Role::Key.named(name)]
        .into_iter()
        .chain(label.map(|(side, column)| Role::Text.named(plan.sides[side].column_name(column))))
        .chain([Role::Number.named(plural(noun))])
        .chain(
            measures
                .iter()
                .map(|measure| Role::Number.named(&plan.header[plan.header.len() - plan.measure_count() + measure])),
        )
        .collect();
    computed(headings, shares.len(), move |row, entry| {
        let Share { subject, rows } = shares[row];
        let name = join.breakdown.name(&join.index, subject);
        entry.text(&key::shown(name)).link = Link::Subject(subject);
        if label.is_some() {
            let labels = join.index.labels.of(name);
            entry.text(&labels.iter().map(|(label, _)| label).join(" / "));
            entry.tone = if labels.len() > 1 { Tone::Warning } else { Tone::Plain };
        }
        entry.number(rows).bar = share(rows as f64, shares[0].rows as f64);
        if let Some(group) = group.filter(|_| !measures.is_empty()) {
            let values = measures_of(&join, subject, group);
            measures.iter().for_each(|measure| _ = entry.text(values.get(*measure).map_or("", String::as_str)));
        }
    })
}

/// Every measure but the count, which each subject's rows give already.
fn other_measures(plan: &Plan) -> Vec<usize> {
    plan.totals().1[..plan.measure_count()].iter().positions(|measure| *measure != Measure::Count).collect()
}

fn measures_of(join: &IndexedJoin, subject: u32, group: usize) -> Vec<String> {
    let (index, plan) = (&join.index, join.index.plan());
    let mut totals = Totals::new(plan);
    for id in join.breakdown.keys_of(index, subject) {
        totals.add_key(plan, index.key(id), id, index.partials());
    }
    let own = totals.finish(plan, index.places()).unwrap_or_default();
    let found = (0..own.len()).find(|own_group| own.group_key(*own_group) == join.results.group_key(group));
    found.map(|found| own.texts(found).collect()).unwrap_or_default()
}

/// Where the key decides the group, only the keys that would fall in this one.
fn unmatched(join: &IndexedJoin, group: Option<usize>, side: Side) -> Vec<Share> {
    let (index, breakdown, results) = (&join.index, &join.breakdown, &join.results);
    let total = group.filter(|group| *group < results.len()).map(|group| results.group_key(group));
    let belongs =
        |id: &u32| total.is_none_or(|total| group_of_key(index.plan(), index.key(*id)).is_none_or(|own| own == total));
    let keys = (0..index.key_count()).filter(|id| index.lines(*id)[side] > 0 && !index.is_matched(*id)).filter(belongs);
    let lines = keys.map(|id| (breakdown.subject_of(id), index.lines(id)[side])).into_grouping_map().sum();
    let mut shares = lines.into_iter().map(|(subject, rows)| Share { subject, rows }).collect_vec();
    breakdown.sort_largest_first(index, &mut shares, |share| *share);
    shares
}

fn result_headings(plan: &Plan) -> Vec<Heading> {
    let Output::Totals { groups, measures } = &plan.output else { return vec![Role::Number.named("rows")] };
    let heading = |(column, name): (usize, &String)| match column.checked_sub(groups.len()) {
        None => Role::Text.named(name),
        Some(measure) if measures[measure] == Measure::Count && !plan.how.keeps_right() => {
            Role::Number.named(plural(plan.row_noun()))
        }
        Some(_) => Role::Number.named(name),
    };
    plan.header.iter().enumerate().map(heading).collect()
}

fn largest(results: &Results) -> f64 {
    (0..results.len()).map(|group| results.values(group)[0].to_f64().abs()).fold(0.0, f64::max)
}

fn add_result(results: &Results, group: usize, largest: f64, entry: &mut Entry) {
    results.group(group).for_each(|value| _ = entry.text(value));
    results.texts(group).for_each(|value| _ = entry.text(&value));
    entry.bar = share(results.values(group)[0].to_f64().abs(), largest);
}
