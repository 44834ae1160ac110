//! Settling the styles of the columns that a job uses, before any line is mapped by them.

use anyhow::{Result, bail, ensure};
use itertools::{Itertools, chain};

use crate::input::Input;
use crate::job::{Comparison, Condition, Demands, Job, Pair, Plan, Side, SidePlan, VIRTUAL_COLUMNS, compares_columns};
use crate::value::{Decimal, Spelling, Style, Type, same_name};

/// Looks further into JSON Lines for each column that the job names, and that no first lines have.
pub fn find_late_keys(job: &Job, inputs: &mut Pair<Input>) -> Result<()> {
    for side in Side::BOTH {
        let Demands { certain, possible, .. } = Demands::new(job, side);
        for (name, sides) in
            chain(certain.iter().map(|it| (it, vec![side])), possible.iter().map(|it| (it, Side::BOTH.into())))
        {
            let known = sides.iter().flat_map(|side| &inputs[*side].columns).map(|column| column.name.as_str());
            if !known.chain(VIRTUAL_COLUMNS).any(|known| same_name(known, name)) {
                inputs[side].find_late_key(name)?;
            }
        }
    }
    Ok(())
}

/// Reads further into `input` for each column that `side` uses and whose style the first lines left undecided.
pub fn settle_styles(plan: &mut Plan, side: Side, input: &mut Input) -> Result<()> {
    let own = &mut plan.sides[side];
    // Of key columns, only dates need settling: numbers of uncertain style are compared as they are written.
    let is_read = |column: &usize| own.is_only_input || own.style(*column).kind.has_date();
    let used = chain!(&own.measured, &own.checked, &own.grouped, &own.counted).copied().chain(own.filtered());
    for column in used.chain(own.key.iter().copied().filter(is_read)).map(|it| own.source_of(it)).unique().collect_vec()
    {
        input.settle_style(column)?;
    }
    for (own, learned) in own.columns.iter_mut().zip(&input.columns) {
        own.style = Style { order: learned.style.order.or(own.style.order), ..learned.style.clone() };
    }
    Ok(())
}

/// Fails if a value that the job must read can be read two ways.
pub fn require_one_reading(plan: &Plan, side: Side, input: &Input) -> Result<()> {
    let (own, other) = (&plan.sides[side], &plan.sides[side.other()]);
    let compared = own.conditions.iter().filter(|condition| condition.reads_as(own.style(condition.column)).is_some());
    let is_read = |(column, opposite): &(&usize, &usize)| {
        Spelling::of_key(own.style(**column), other.style(**opposite)).reads_values()
    };
    let keys = own.key.iter().zip(&other.key).filter(is_read).map(|(column, _)| column);
    let times = own.periods.iter().map(|period| &period.source);
    let mut read = chain!(&own.measured, &own.checked, keys, times, compared.map(|condition| &condition.column));
    read.try_for_each(|column| input.require_one_reading(side, *column))?;
    own.conditions.iter().try_for_each(|condition| refuse_doubtful_equality(own, condition, input))
}

/// Fails if `=` keeps other lines of a column as numbers than as versions.
fn refuse_doubtful_equality(side: &SidePlan, condition: &Condition, input: &Input) -> Result<()> {
    let Some(number) = condition.doubtful_number(side.style(condition.column)) else { return Ok(()) };
    let (name, typed) = (side.column_name(condition.column), &condition.value);
    let is_respelled = |value: &[u8]| {
        value != typed.as_bytes() && Decimal::parse_plain(value).is_some_and(|value| value.compare(number).is_eq())
    };
    match input.find_value(condition.column, is_respelled)? {
        Some(other) => bail!(
            "{name} holds {other}, which equals {typed} as a number and not as a version; \
             compare numbers with <= and >=, or versions in quotes: \"{name}='{typed}'\""
        ),
        None => Ok(()),
    }
}

/// Fails on a condition such as `price>cost`, whose value is a column's name and no value of its own column.
pub fn refuse_compared_columns(plan: &Plan, inputs: &Pair<Input>) -> Result<()> {
    let names = || Side::BOTH.into_iter().flat_map(|side| &plan.sides[side].columns).map(|column| &column.name);
    for typed in &plan.job.filters {
        let (_, comparison, value) = Condition::split(typed)?;
        if Type::of(value.as_bytes()) != Type::Text || !names().any(|name| same_name(name, value)) {
            continue;
        }
        let mut is_a_value = comparison == Comparison::StartsWith;
        for side in Side::BOTH {
            let conditions = plan.sides[side].conditions.iter().filter(|condition| condition.value == value);
            for condition in conditions.filter(|condition| condition.column < inputs[side].columns.len()) {
                is_a_value = is_a_value
                    || inputs[side]
                        .find_value(condition.column, |it| it.eq_ignore_ascii_case(value.as_bytes()))?
                        .is_some();
            }
        }
        ensure!(is_a_value, compares_columns(typed));
    }
    Ok(())
}
