//! One plain sentence for each step: what happened, and why.

use anyhow::Result;
use itertools::Itertools;

use super::timeline::Value;
use super::verdict::{group_name, row_noun};
use super::{Exploration, Fate, LineId, Position, Timeline};
use crate::input::Severity;
use crate::job::{Emits, How, Measure, Output, Plan, Side};
use crate::text::{capitalised, commas, counted, listed, plural};

/// The result's sentence spells out at most this many totals.
const TOTALS_NAMED: usize = 4;

/// What the job asks: in its own words, or else from its parts.
pub fn question(plan: &Plan) -> String {
    if !plan.job.question.is_empty() {
        return plan.job.question.clone();
    }
    let Output::Totals { groups, measures } = &plan.output else {
        return format!("Which rows does the {} give?", plan.summary());
    };
    let described = |measure: &Measure| match *measure {
        Measure::Count => format!("number of {}", plural(row_noun(plan))),
        Measure::Sum(side, summed) => {
            format!("sum of {}", plan.sides[side].column_name(plan.sides[side].summed[summed]))
        }
        Measure::Distinct(field) => format!("number of different {}", plan.field_name(field)),
    };
    let each =
        if groups.is_empty() { String::new() } else { format!(" for each {}", listed(&plan.header[..groups.len()])) };
    format!("What is the {}{each}? ({})", listed(measures.iter().map(described)), plan.summary())
}

/// Hadoop's name for a reducer's output.
pub fn part_file(reducer: u32) -> String {
    format!("part-{reducer:05}")
}

pub fn narrate(timeline: &Timeline, position: Position) -> Result<String> {
    Ok(match position {
        Position::Input => introduction(timeline.plan()),
        Position::Map(line) => mapping(&timeline.exploration, line)?,
        Position::Shuffle(rank) => grouping(timeline, rank),
        Position::Reduce { rank, value } => match timeline.value(rank, value) {
            Some(read) => reading(timeline, rank, value, read),
            None => ending(timeline, rank),
        },
        Position::Merge if timeline.plan().job.has_totals() => {
            format!(
                "Each of the {} reducers saw only its own keys, so their parts must still be added up.",
                timeline.reducers
            )
        }
        Position::Merge => format!(
            "Each of the {} reducers wrote the rows of its own keys. Together, the parts are the result.",
            timeline.reducers
        ),
        Position::Result => conclusion(&timeline.exploration),
    })
}

fn introduction(plan: &Plan) -> String {
    let [left, right] = Side::BOTH.map(|side| with_article(&plan.sides[side].noun));
    let key = listed(plan.key_names(Side::Left));
    let rule = match plan.how {
        How::Semi => format!("{left} counts if {right} has the same {key}"),
        How::Anti => format!("{left} counts unless {right} has the same {key}"),
        _ => format!("{left} pairs with each {} that has the same {key}", plan.sides.right.noun),
    };
    format!("{}.", capitalised(&rule))
}

fn mapping(exploration: &Exploration, line: LineId) -> Result<String> {
    let (index, findings) = (&exploration.index, exploration.problems.of_line(line)?);
    let (side, place) = (&index.plan().sides[line.side], index.short_place(line));
    let error = findings.iter().find(|finding| finding.problem.kind.severity() == Severity::Error);
    Ok(match index.fate(line) {
        Fate::Keyed(id) => {
            let carried = side.carried.iter().map(|column| side.column_name(*column)).collect_vec();
            let cargo = if carried.is_empty() { String::new() } else { format!(", with its {}", listed(carried)) };
            let key = listed(index.plan().key_names(line.side));
            format!(
                "The mapper keys {place} by {key}, as {}. The tag {} says that it is {}{cargo}.",
                index.key_text(id),
                side.tag,
                with_article(&side.noun)
            )
        }
        Fate::LeftOut => {
            let (message, effect) = error.map_or(("", ""), |finding| (&finding.problem.message, &finding.effect));
            format!("{place} is malformed: {message}. {effect}")
        }
        Fate::Filtered => {
            format!("{place} fails the condition {}, so the mapper emits nothing.", listed(&index.plan().job.filters))
        }
        Fate::Repeated => {
            format!("{place} repeats an earlier line exactly, and identical {} count once.", plural(&side.noun))
        }
        Fate::Skipped => format!("{place} {}, so the mapper emits nothing.", index.why_skipped(line)?),
    })
}

fn grouping(timeline: &Timeline, rank: u32) -> String {
    let (id, plan) = (timeline.key_at(rank), timeline.plan());
    let lines = timeline.index().lines(id);
    let present = plan.sides_by_tag().into_iter().filter(|side| lines[*side] > 0);
    let values = listed(present.map(|side| counted(lines[side], &plan.sides[side].noun)));
    let reducer = match timeline.reducers {
        1 => "The one reducer gets every key.".to_owned(),
        reducers => {
            format!("The key's hash sends the group to reducer {} of {reducers}.", timeline.reducer_at(rank) + 1)
        }
    };
    format!("Sorting brings all that has the key {} together: {values}. {reducer}", timeline.index().key_text(id))
}

fn reading(timeline: &Timeline, rank: u32, value: u64, Value { side, nth }: Value) -> String {
    let (plan, key) = (timeline.plan(), timeline.index().key_text(timeline.key_at(rank)));
    let (own, lines) = (&plan.sides[side], timeline.lines_among(rank, value + 1));
    let only_flags = [true, false].iter().all(|matched| plan.how.emits(side, *matched) == Emits::Nothing);
    let rows = super::joined_rows(plan.how, timeline.index().key(timeline.key_at(rank)), lines);
    let (tag, flag) = (format!("Tag {}", own.tag), &own.flag);
    match (value, nth) {
        (0, _) => format!(
            "{key} is a new key. A flag notes each log that it is seen in: tag {} sets its {flag} flag.",
            own.tag
        ),
        (_, 0) if rows > 0 => {
            format!(
                "{tag} sets the {flag} flag of {key}. Its {} will count when the key ends.",
                counted(rows, row_noun(plan))
            )
        }
        (_, 0) => format!("{tag} sets the {flag} flag of {key}, and so it will add nothing."),
        _ if only_flags => format!("The {flag} flag of {key} is set already, so another {} changes nothing.", own.noun),
        _ => format!("{tag} again, for the same key: {key} has {} so far.", counted(lines[side], &own.noun)),
    }
}

fn ending(timeline: &Timeline, rank: u32) -> String {
    let (index, id) = (timeline.index(), timeline.key_at(rank));
    let (key, verdict) = (index.key_text(id), index.verdict(id));
    if rank + 1 == timeline.ranks_of(timeline.reducer_at(rank)).end {
        format!("No key follows, so the reducer must finish (flush) its last one, {key}: {verdict}.")
    } else {
        format!("The next key differs, so {key} is complete: {verdict}.")
    }
}

fn conclusion(exploration: &Exploration) -> String {
    let (plan, results) = (exploration.index.plan(), &exploration.results);
    let values =
        |group: usize| results.values(group).iter().map(|value| grouped_digits(&value.to_string())).join(" / ");
    let answer = match results.len() {
        _ if !plan.job.has_totals() => {
            format!("The join has {}", counted(results.values(0)[0].to_f64() as u128, "row"))
        }
        1 if results.group(0).next().is_none() => format!("The answer is {}", values(0)),
        1..=TOTALS_NAMED => {
            let totals = (0..results.len())
                .map(|group| format!("{} is {}", group_name(results.group_key(group)), values(group)));
            format!("In the end, {}", listed(totals))
        }
        totals => format!("There are {}", counted(totals, "total")),
    };
    let unmatched = exploration.index.accounts.left.total().unmatched;
    let dropped = (unmatched > 0 && plan.how.emits(Side::Left, false) == Emits::Nothing).then(|| {
        format!("{} had no {}, and did not count", counted(unmatched, &plan.sides.left.noun), plan.sides.right.noun)
    });
    let errors = exploration.problems.count(Severity::Error);
    let left_out = (errors > 0).then(|| format!("Left out: {}", counted(errors, "malformed line")));
    [answer].into_iter().chain(dropped).chain(left_out).join(". ") + "."
}

/// A number with commas among its whole digits, if it is a number.
pub fn grouped_digits(number: &str) -> String {
    let digits = number.strip_prefix('-').unwrap_or(number);
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    match whole.parse::<u128>() {
        Ok(value) if !whole.starts_with(['0', '+']) => {
            format!("{}{}{fraction}", &number[..number.len() - digits.len()], commas(value))
        }
        _ => number.to_owned(),
    }
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}
