//! One plain sentence for each step of a trace: what happened, and why.

use anyhow::Result;
use itertools::Itertools;

use super::script_narration::{narrate_scripts, outcome_of_key};
use crate::input::{LineId, Skipped};
use crate::job::How;
use crate::streaming::part_file;
use crate::text::{capitalised, counted, escape_invisible, grouped_digits, listed, plural, with_article};
use crate::trace::{Detail, Event, JoinDetail, KeyVerdict, Outline, Partner, Position, SharedTrace, Total, ValueRead};

/// The result's sentence spells out at most this many totals.
const TOTALS_NAMED: usize = 4;

pub fn narrate(trace: &SharedTrace, position: Position) -> Result<String> {
    let (outline, reducers) = (trace.outline(), trace.shuffle().reducers);
    let place = |line| trace.short_place(line);
    let join = match (trace.detail(), position) {
        (Detail::Join(join), _) => join,
        (_, Position::Shuffle(rank)) => {
            return Ok(grouping(trace, trace.shuffle().key_at(rank), trace.shuffle().reducer_at(rank)));
        }
        (Detail::Scripts(scripts), _) => return Ok(narrate_scripts(trace, scripts, position)),
    };
    Ok(match join.event(position)? {
        Event::Started => introduction(outline),
        Event::Keyed { line, key } => keying(trace, line, key),
        Event::LeftOut { line, error } => {
            let cause = error.map(|error| format!(": {}. {}", error.problem.message, error.effect));
            format!("{} is malformed{}", place(line), cause.as_deref().unwrap_or("."))
        }
        Event::Filtered(line) => {
            format!("{} fails the condition {}, so the mapper emits nothing.", place(line), listed(&outline.filters))
        }
        Event::Repeated(line) => {
            let lines = plural(&outline.inputs[line.input].noun);
            format!("{} repeats an earlier line exactly, and identical {lines} count once.", place(line))
        }
        Event::Skipped { line, reason } => {
            format!("{} {}, so the mapper emits nothing.", place(line), why_skipped(reason))
        }
        Event::Grouped { key, reducer } => grouping(trace, key, reducer),
        Event::Read(read) => reading(trace, &read),
        Event::KeyEnded { key, is_reducers_last } => {
            let (key, verdict) = (trace.key_text(key), verdict_in_words(trace, key));
            let key = if key.is_empty() { "the empty key".into() } else { key };
            match is_reducers_last {
                true => format!("No key follows, so the reducer must finish (flush) its last one, {key}: {verdict}."),
                false => format!("The next key differs, so {key} is complete: {verdict}."),
            }
        }
        Event::Merged if outline.totals.is_some() => {
            format!("Each of the {reducers} reducers saw only its own keys, so their parts must still be added up.")
        }
        Event::Merged => {
            format!(
                "Each of the {reducers} reducers wrote the rows of its own keys. Together, the parts are the result."
            )
        }
        Event::Finished { dropped } => conclusion(outline, join, dropped),
    })
}

/// Where a key goes and what comes of it.
pub fn account_of_key(trace: &SharedTrace, key: u32) -> String {
    let shuffle = trace.shuffle();
    let reducer = shuffle.reducer_at(shuffle.rank_of(key));
    format!(
        "{} goes to reducer {} of {}, which writes {}. {}.",
        escape_invisible(&trace.key_text(key)),
        reducer + 1,
        shuffle.reducers,
        part_file(reducer),
        capitalised(&verdict_in_words(trace, key))
    )
}

/// Why a key counted or did not, starting in lower case.
pub fn verdict_in_words(trace: &SharedTrace, key: u32) -> String {
    let outline = trace.outline();
    let KeyVerdict { partner, rows, is_product, adds_to } = match trace.detail() {
        Detail::Join(join) => join.verdict(key),
        Detail::Scripts(scripts) => return outcome_of_key(scripts, key),
    };
    if outline.only_groups() {
        return format!("it adds {} to {adds_to}", counted(rows, &outline.row_noun));
    }
    let reason = match partner {
        Partner::Found => "both flags are set".to_owned(),
        Partner::Impossible => "an empty key matches nothing".to_owned(),
        Partner::MissingFrom(input) => format!("the {} flag is not set", outline.inputs[input].flag),
    };
    let mut values = values_of(trace, key, 0..outline.inputs.len());
    if rows == 0 {
        let (count, noun) = values.next().unwrap_or_default();
        format!("{reason}, so its {} {} nothing", counted(count, noun), if count == 1 { "adds" } else { "add" })
    } else if is_product {
        let factors = values.map(|(count, noun)| counted(count, noun)).join(" × ");
        format!("{reason}, so {factors} = {} for {adds_to}", counted(rows, "row"))
    } else {
        format!("{reason}, so it adds {} to {adds_to}", counted(rows, &outline.row_noun))
    }
}

/// For each of `inputs` that has the key, how many values it gives and what they are called.
fn values_of(
    trace: &SharedTrace,
    key: u32,
    inputs: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = (u64, &str)> {
    let of_input = move |input| (trace.values_from(key, input), &*trace.outline().inputs[input].noun);
    inputs.into_iter().map(of_input).filter(|(count, _)| *count > 0)
}

fn introduction(outline: &Outline) -> String {
    let (first, partner) = (&outline.inputs[0], outline.partner_noun(0));
    let (line, key) = (capitalised(&with_article(&first.noun)), listed(&first.key_names));
    match outline.how {
        _ if outline.only_groups() && first.key_names.is_empty() => {
            "With no group, every line has the same key.".into()
        }
        _ if outline.only_groups() => format!("{line}'s key is its {key}, so each key is one group."),
        Some(How::Semi) => format!("{line} counts if {} has the same {key}.", with_article(partner)),
        Some(How::Anti) => format!("{line} counts unless {} has the same {key}.", with_article(partner)),
        _ => format!("{line} pairs with each {partner} that has the same {key}."),
    }
}

fn keying(trace: &SharedTrace, line: LineId, key: u32) -> String {
    let input = &trace.outline().inputs[line.input];
    let carried =
        if input.carried.is_empty() { String::new() } else { format!(", with its {}", listed(&input.carried)) };
    if trace.outline().only_groups() {
        let (place, names) = (trace.short_place(line), listed(&input.key_names));
        return match input.key_names.is_empty() {
            true => format!("The mapper emits {place} under the empty key{carried}."),
            false => format!("The mapper keys {place} by {names}, as {}{carried}.", trace.key_text(key)),
        };
    }
    format!(
        "The mapper keys {} by {}, as {}. The tag {} says that it is {}{carried}.",
        trace.short_place(line),
        listed(&input.key_names),
        trace.key_text(key),
        input.tag,
        with_article(&input.noun)
    )
}

fn why_skipped(reason: Skipped) -> &'static str {
    match reason {
        Skipped::Blank => "holds no values",
        Skipped::Rule => "is a rule",
        Skipped::Comment => "is a comment",
        Skipped::Header => "is the header",
        Skipped::Title => "is a title or a footer",
        Skipped::Totals => "is the file's own row of totals",
        Skipped::StackTrace => "is part of the stack trace of the record above",
        Skipped::Continuation => "continues a quoted value of the record above",
    }
}

fn grouping(trace: &SharedTrace, key: u32, reducer: u32) -> String {
    let values = match trace.outline().how {
        Some(_) => {
            listed(values_of(trace, key, trace.outline().inputs_by_tag()).map(|(count, noun)| counted(count, noun)))
        }
        None => counted(trace.shuffle().value_count(trace.shuffle().rank_of(key)), "record"),
    };
    let reducer = match trace.shuffle().reducers {
        1 => "The one reducer gets every key.".to_owned(),
        reducers => format!("The key's hash sends the group to reducer {} of {reducers}.", reducer + 1),
    };
    format!("Sorting brings all that has the key {} together: {values}. {reducer}", trace.key_text(key))
}

fn reading(trace: &SharedTrace, read: &ValueRead) -> String {
    let (input, key) = (&trace.outline().inputs[read.input], trace.key_text(read.key));
    let (tag, flag, noun) = (&input.tag, &input.flag, &input.noun);
    match read.count {
        1 if trace.outline().only_groups() => format!("{key} is a new key, so the reducer starts a new total."),
        count if trace.outline().only_groups() => {
            format!("The same key again: {key} has {} so far.", counted(count, noun))
        }
        _ if read.is_keys_first => {
            format!("{key} is a new key. A flag notes each log that it is seen in: tag {tag} sets its {flag} flag.")
        }
        1 if read.rows > 0 => {
            let rows = counted(read.rows, &trace.outline().row_noun);
            format!("Tag {tag} sets the {flag} flag of {key}. Its {rows} will count when the key ends.")
        }
        1 => format!("Tag {tag} sets the {flag} flag of {key}, and so it will add nothing."),
        _ if read.only_sets_flag => {
            format!("The {flag} flag of {key} is set already, so another {noun} changes nothing.")
        }
        count => format!("Tag {tag} again, for the same key: {key} has {} so far.", counted(count, noun)),
    }
}

fn conclusion(outline: &Outline, join: &dyn JoinDetail, dropped: u64) -> String {
    let first = (0..TOTALS_NAMED).map_while(|total| join.total(total)).collect_vec();
    let values = |total: &Total| total.texts.iter().map(|value| grouped_digits(value)).join(" / ");
    let answer = match (outline.totals, &first[..]) {
        (None, [rows]) => format!(
            "The {} has {}",
            if outline.only_groups() { "result" } else { "join" },
            counted(rows.measures[0].to_f64() as u128, "row")
        ),
        (_, [only @ Total { name: None, .. }]) => format!("The answer is {}", values(only)),
        (Some(1..=TOTALS_NAMED), totals) => {
            let named = |total: &Total| format!("{} is {}", total.name.as_deref().unwrap_or_default(), values(total));
            format!("In the end, {}", listed(totals.iter().map(named)))
        }
        (totals, _) => format!("There are {}", counted(totals.unwrap_or(0), "total")),
    };
    let dropped = (dropped > 0).then(|| {
        format!("{} had no {}, and did not count", counted(dropped, &outline.inputs[0].noun), outline.partner_noun(0))
    });
    let errors: u64 = outline.inputs.iter().map(|input| input.ledger.left_out).sum();
    let left_out = (errors > 0).then(|| format!("Left out: {}", counted(errors, "malformed line")));
    [answer].into_iter().chain(dropped).chain(left_out).join(". ") + "."
}
