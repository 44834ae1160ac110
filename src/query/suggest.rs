//! Ready queries that fit a job.

use itertools::Itertools;

use super::catalog::{Catalog, TableId};
use super::quoting::{quoted_name, quoted_text};
use crate::job::{Output, Plan, Side};
use crate::text::{capitalised, plural};
use crate::value::Type;

const PROBLEMS: &str = "select kind, count(*) as n from problems group by kind order by n desc";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub title: String,
    pub sql: String,
}

pub(super) fn suggestions(plan: &Plan, catalog: &Catalog) -> Vec<Suggestion> {
    let mut all = Vec::new();
    let mut add = |title: String, sql: String| all.push(Suggestion { title: capitalised(&title), sql });
    if plan.has_one_input() {
        let fields = &catalog.fields(TableId::Side(Side::Left))[..plan.sides.left.columns.len()];
        let count =
            |what: &str, order: &str| format!("select {what}, count(*) as n from l group by 1 order by {order}");
        add("the first lines".into(), catalog.info(TableId::Side(Side::Left)).first_rows(100));
        for time in fields.iter().filter(|field| field.kind.has_date()).take(1) {
            for unit in if time.kind == Type::Timestamp { ["hour", "day"] } else { ["day", "month"] } {
                add(
                    format!("lines for each {unit}"),
                    count(&format!("date_trunc('{unit}', {}) as {unit}", quoted_name(&time.name)), "1"),
                );
            }
        }
        for field in fields.iter().rev().filter(|field| field.kind.is_text()).take(3) {
            add(format!("the commonest {}", field.name), count(&quoted_name(&field.name), "n desc limit 20"));
        }
        add("problems by kind".into(), PROBLEMS.into());
        return all;
    }
    let joined_name = |column: (Side, usize)| {
        let field = catalog.fields(TableId::Joined).iter().find(|field| field.origin == Some(column))?;
        Some(field.name.as_str())
    };
    let top = |columns: &str, filter: &str| {
        format!("select {columns}, count(*) as n from joined {filter}group by {columns} order by n desc limit 20")
    };
    let group = match &plan.output {
        Output::Totals { groups, .. } => groups.first().and_then(|field| joined_name(plan.column_of(*field))),
        Output::Rows(_) => None,
    };
    let (left, right) = (&plan.sides.left, &plan.sides.right);

    if let Some(rank) = plan.drill.rank.and_then(joined_name) {
        add(format!("top {} in the join", plural(rank)), top(&quoted_name(rank), ""));
        for (group, value) in group.into_iter().cartesian_product(plan.job.always_list.iter().take(2)) {
            let filter = format!("where {} = {} ", quoted_name(group), quoted_text(value));
            let whose = format!("{} {value} {}", right.flag, plural(&plan.drill.noun));
            add(format!("top {} of {whose}", plural(rank)), top(&quoted_name(rank), &filter));
        }
    }
    if let Some(group) = group {
        add(format!("rows of the join for each {group}"), top(&quoted_name(group), ""));
    }
    let drilled = plan.drill.part.map_or(&left.key[..], |part| &left.key[part..=part]);
    let names = drilled.iter().filter_map(|column| joined_name((Side::Left, *column))).map(quoted_name).join(", ");
    if !names.is_empty() {
        add(format!("{} with the most rows in the join", plural(&plan.drill.noun)), top(&names, ""));
    }
    add("the first rows of the join".into(), catalog.info(TableId::Joined).first_rows(100));
    add(
        format!("keys of {} that have no partner", plural(&left.noun)),
        "select * from keys where right_lines = 0 order by left_lines desc limit 100".into(),
    );
    add("problems by kind".into(), PROBLEMS.into());
    all
}
