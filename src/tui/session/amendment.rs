//! The menus and prompts that change what the job computes.

use clap::ValueEnum;
use itertools::{Itertools, chain};

use crate::job::{Aspect, Changes, Column, How, Job, MEASURES, MeasureSpec, Plan, Side};
use crate::tui::dialogs::{Choice, MenuItem, Overlay, Prompt, Purpose};
use crate::value::{Period, Type, same_name};

pub fn amendment_prompt(aspect: Aspect) -> Prompt {
    let (label, example) = match aspect {
        Aspect::Grouping => ("Group by:", "columns, such as os or day:time,status"),
        Aspect::Measure => ("Measure:", "such as count, or avg:price,max:price"),
        Aspect::Condition => ("Keep only:", "column=value, also != < > <= >= ^="),
        Aspect::Join => ("Join:", "inner, left, right, full, semi or anti"),
    };
    Prompt::new(Purpose::Amendment(aspect), label, example)
}

/// `cell` is the selected value, after the name of its column.
pub fn amendment_menu(aspect: Aspect, plan: &Plan, changes: &Changes, cell: Option<(&str, &str)>) -> Overlay {
    let job = &plan.job;
    let (title, introduction, offers, in_use) = match aspect {
        Aspect::Grouping => ("Group by", "A total for each…", groupings(plan), job.group_by.join(",")),
        Aspect::Measure => ("Measure", "Each total is…", measures(plan), job.measures_or_count().iter().join(",")),
        Aspect::Condition => {
            ("Keep only", "The job takes only lines with…", conditions(plan, changes, cell), "?".into())
        }
        Aspect::Join => ("Kind of join", "The join keeps…", joins(), plan.how.word().into()),
    };
    let cursor = offers.iter().position(|(typed, _)| *typed == in_use);
    let item = |(typed, about): (String, String)| {
        let about = if typed == in_use { format!("{about} · in use") } else { about };
        MenuItem::new(
            if typed.is_empty() { "All lines" } else { &typed },
            about,
            Choice::Amendment(aspect, typed.clone()),
        )
    };
    let other = (aspect != Aspect::Join).then(|| MenuItem::new("Other…", "type it", Choice::TypeAmendment(aspect)));
    let items = offers.into_iter().map(item).chain(other).collect();
    Overlay { cursor: cursor.unwrap_or(0), ..Overlay::menu(title, introduction, items) }
}

/// What a lone input is grouped by until the user chooses: its times, or else its first text.
pub fn first_grouping(plan: &Plan) -> Option<String> {
    let mut offers = groupings(plan).into_iter().map(|(typed, _)| typed);
    let text = columns(plan).find(|(_, column)| column.style.kind.is_text()).map(|(name, _)| name);
    offers.next().filter(|first| Period::split(first).is_some() || text.is_none()).or(text)
}

/// As it would be typed, and in words.
type Offer = (String, String);

/// The columns that the job's rows have, by the names that flags take.
fn columns(plan: &Plan) -> impl Iterator<Item = (String, &Column)> {
    let sides = if plan.how.keeps_right() { &Side::BOTH[..] } else { &[Side::Left] };
    sides.iter().flat_map(move |&side| {
        let own = plan.sides[side].columns.iter().enumerate();
        own.filter(move |(index, _)| side == Side::Left || plan.sides.right.key_part(*index).is_none()).map(
            move |(index, column)| {
                let is_shared =
                    plan.sides[side.other()].columns.iter().any(|other| same_name(&other.name, &column.name));
                match is_shared && plan.sides[side].key_part(index).is_none() {
                    true => (format!("{}.{}", side.word(), column.name), column),
                    false => (column.name.clone(), column),
                }
            },
        )
    })
}

fn groupings(plan: &Plan) -> Vec<Offer> {
    use Period::{Day, Hour, Minute, Month};
    let periods = columns(plan).flat_map(|(name, column)| {
        let periods: &[Period] = match column.style.kind {
            Type::Timestamp => &[Hour, Minute, Day, Month],
            Type::Date => &[Day, Month],
            Type::TimeOfDay => &[Hour, Minute],
            _ => &[],
        };
        periods.iter().map(move |period| (format!("{}:{name}", period.word()), format!("{} of {name}", period.word())))
    });
    let values = columns(plan).map(|(name, column)| (name, column.style.kind.word().into()));
    // A job's own grouping can be replaced, but not removed.
    let none = (plan.job.name == Job::default().name).then(|| (String::new(), "one total".into()));
    chain!(periods, values, none).collect()
}

fn measures(plan: &Plan) -> Vec<Offer> {
    let mut offers = vec![(MeasureSpec::Count.to_string(), "the number of rows".into())];
    for kind in MEASURES.iter().filter(|kind| kind.takes_a_column()) {
        // A log's last columns are likelier to be amounts, and its first ones labels.
        for (name, column) in columns(plan).collect_vec().into_iter().rev() {
            let (measure, holds) = ((kind.of)(name.clone()), column.style.kind);
            let is_possible = match measure {
                MeasureSpec::Min(_) | MeasureSpec::Max(_) => holds.is_number() || holds.has_date(),
                MeasureSpec::Sum(_) | MeasureSpec::Average(_) => holds.is_number(),
                MeasureSpec::Count | MeasureSpec::Distinct(_) => true,
            };
            offers.extend(is_possible.then(|| (measure.to_string(), format!("the {} {name}", kind.phrase))));
        }
    }
    offers
}

fn conditions(plan: &Plan, changes: &Changes, cell: Option<(&str, &str)>) -> Vec<Offer> {
    let is_status = |(_, column): &(String, &Column)| {
        column.style.kind == Type::Integer
            && ["status", "sc-status", "status_code"].iter().any(|name| same_name(name, &column.name))
    };
    let errors = columns(plan).filter(is_status).flat_map(|(name, _)| {
        [(format!("{name}>=500"), "server errors".into()), (format!("{name}>=400"), "client and server errors".into())]
    });
    let cell = cell.and_then(|(heading, value)| Some((columns(plan).find(|(_, it)| it.name == heading)?.0, value)));
    let of_cell = cell.into_iter().flat_map(|(name, value)| {
        [
            (format!("{name}={value}"), "the selected value".into()),
            (format!("{name}!={value}"), "any other value".into()),
        ]
    });
    let undo =
        (!changes.filters.is_empty()).then(|| (String::new(), format!("drop {}", changes.filters.join(" and "))));
    chain!(errors, of_cell, undo).filter(|(typed, _)| !plan.job.filters.contains(typed)).collect()
}

fn joins() -> Vec<Offer> {
    let help = |how: &How| how.to_possible_value()?.get_help().map(|help| help.to_string().to_lowercase());
    How::value_variants().iter().map(|how| (how.word().into(), help(how).unwrap_or_default())).collect()
}
