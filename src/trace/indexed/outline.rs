//! A join's outline: its inputs are its sides, the left first.

use super::join::IndexedJoin;
use super::lines::column_of_lines;
use crate::job::{Job, Side};
use crate::trace::outline::{InputOutline, Outline, RankedColumn};

pub fn outline_of(join: &IndexedJoin) -> Outline {
    let (index, plan) = (&join.index, join.index.plan());
    let input = |side: Side| {
        let (own, input) = (&plan.sides[side], &index.bound.inputs[side]);
        let names = |columns: &[usize]| columns.iter().map(|column| own.column_name(*column).to_owned()).collect();
        InputOutline {
            name: own.name.clone(),
            noun: own.noun.clone(),
            flag: own.flag.clone(),
            tag: own.tag.clone(),
            carried: names(&own.carried),
            key_names: names(&own.key),
            files: input.files.iter().map(|file| file.source.clone()).collect(),
            title: input.title(),
            format: input.summary(),
            ledger: index.accounts[side].total(),
        }
    };
    let ranked = plan.drill.rank.filter(|(side, column)| *column < plan.sides[*side].columns.len());
    Outline {
        name: Some(plan.job.name.clone())
            .filter(|name| !plan.has_one_input() || *name != Job::default().name)
            .unwrap_or_default(),
        question: plan.question(),
        summary: plan.summary(),
        how: Some(plan.how),
        filters: plan.job.filters.clone(),
        inputs: plan.input_sides().iter().copied().map(input).collect(),
        is_partial: index.is_partial,
        totals: plan.job.has_totals().then(|| join.results.len()),
        key_decides_total: Side::BOTH.iter().all(|side| plan.sides[*side].grouped.is_empty()),
        row_noun: plan.row_noun().into(),
        subject_noun: plan.drill.noun.clone(),
        ranked: ranked.map(|(side, column)| RankedColumn {
            name: plan.sides[side].column_name(column).into(),
            input: side as usize,
            column: column_of_lines(index, side, column),
        }),
        ..Outline::default()
    }
}
