//! The command line that repeats what the explorer shows. Each flag is spelled as clap defines it.

use std::path::PathBuf;

use clap::{Args, Command};
use itertools::{Itertools, chain};

use super::args::{JoinArgs, NO_REDUCER, WorkArgs};
use super::scripts::AnswerArgs;
use crate::engine::{Origin, Request};
use crate::input::SAMPLES;
use crate::job::{Changes, ReadOptions, typed_flag, value_name};
use crate::streaming::Chain;
use crate::tui::ScreenCommand;

/// An argument's id in clap's definitions, and its value unless it is a switch.
type Setting = (String, Option<String>);

/// `job_name` is `--job` as it was typed.
pub fn command_line(screen: &ScreenCommand, request: &Request, job_name: Option<&str>) -> String {
    let (subcommand, subject) = match screen {
        ScreenCommand::Explore { step } => ((*step > 0).then(|| format!("--step={step}")), None),
        ScreenCommand::Run => (Some("run".into()), None),
        ScreenCommand::Problems => (Some("problems".into()), None),
        ScreenCommand::Explain { key } => (Some("explain".into()), Some(key.clone())),
        ScreenCommand::Sql { query } => (Some("sql".into()), Some(query.clone())),
    };
    let sample = match request.origin {
        Origin::Sample(sample) if sample.name != SAMPLES[0].name => Some(sample.name),
        _ => None,
    };
    let job = job_name.or(request.job.as_ref().map(|job| job.name.as_str()));
    let inputs = [("sample", sample), ("job", job)].map(|(id, value)| given(id, value));
    spelled(
        subcommand,
        subject,
        inputs.into_iter().flatten().chain(settings(&request.changes)),
        &request.origin.paths(),
    )
}

/// `chain` has the reducers that the explorer now has.
pub fn script_command_line(screen: &ScreenCommand, join: &JoinArgs, chain: &Chain, answer: &AnswerArgs) -> String {
    let mut flags = vec![given("sample", join.sample.as_ref()), given("job", join.job.job.as_ref())];
    flags.push(given("maps", Some(chain.jobs[0].streaming.maps).filter(|maps| *maps > 1)));
    flags.push(given("timeout", chain.timeout.map(|time| time.as_secs_f64())));
    let has_several = chain.jobs.iter().any(|job| job.reducers() > 1);
    for job in &chain.jobs {
        flags.extend([given("mapper", Some(&job.mapper)), given("combiner", job.combiner.as_ref())]);
        flags.push(given("reducer", job.reducer.as_deref().or(Some(NO_REDUCER))));
        flags.push(given("reducers", has_several.then(|| job.reducers())));
        flags.extend(job.streaming.definitions().map(|definition| given("properties", Some(definition))));
    }
    let subcommand = match screen {
        ScreenCommand::Run => Some("run".into()),
        ScreenCommand::Explore { step: step @ 1.. } => Some(format!("--step={step}")),
        _ => None,
    };
    if *screen != ScreenCommand::Run {
        flags.extend(answer.solution_mapper.iter().map(|command| given("solution_mapper", Some(command))));
        flags.extend(answer.solution_reducer.iter().map(|command| given("solution_reducer", Some(command))));
        flags.push(answer.any_column_order.then(|| ("any_column_order".into(), None)));
        flags.push(given("expected", answer.expected.as_ref().map(|path| path.display())));
        flags.extend(settings(&Changes { reducers: None, ..join.job.changes() }).into_iter().map(Some));
    }
    spelled(subcommand, None, flags.into_iter().flatten(), &join.paths().collect_vec())
}

/// The command that this program was started with.
pub fn typed_command_line() -> String {
    let words = std::env::args_os().skip(1).map(|word| quoted(&word.to_string_lossy()));
    chain!(["joinscope".into()], words).join(" ")
}

fn spelled(
    subcommand: Option<String>,
    subject: Option<String>,
    settings: impl Iterator<Item = Setting>,
    paths: &[&PathBuf],
) -> String {
    let definitions = AnswerArgs::augment_args(WorkArgs::augment_args(Command::new("joinscope")));
    let flags = settings.flat_map(|(id, value)| {
        let flag = definitions.get_arguments().find(|arg| *arg.get_id() == id).expect("every setting has a flag");
        match flag.get_long() {
            Some(long) => vec![typed_flag(long, value)],
            None => chain!(flag.get_short().map(|short| format!("-{short}")), value).collect(),
        }
    });

    let operands = chain!(subject, paths.iter().map(|path| path.to_string_lossy().into_owned())).collect_vec();
    // After `--`, nothing that the user typed can pass for a flag.
    let end_of_flags = operands.iter().any(|operand| operand.starts_with('-') && operand != "-").then(|| "--".into());
    chain!([definitions.get_name().into()], subcommand, flags, end_of_flags, operands)
        .map(|word| quoted(&word))
        .join(" ")
}

fn given(id: &str, value: Option<impl ToString>) -> Option<Setting> {
    value.map(|value| (id.into(), Some(value.to_string())))
}

fn settings(changes: &Changes) -> Vec<Setting> {
    // Every field is named, so that a new one cannot be forgotten here.
    let Changes { on, how, matching, select, group_by, measures, top, timezone, filters, reducers, read } = changes;
    let listing = |columns: &[String]| (!columns.is_empty()).then(|| columns.join(","));
    let single = [
        given("on", on.as_ref()),
        given("how", how.map(value_name)),
        given("matching", matching.map(value_name)),
        given("select", listing(select)),
        given("group_by", listing(group_by)),
        given("top", *top),
        given("timezone", timezone.map(String::from)),
        given("reducers", *reducers),
    ];
    let measures = measures.iter().map(|measure| (measure.kind().flag.into(), measure.column().map(String::from)));
    let filters = filters.iter().filter_map(|condition| given("filters", Some(condition)));
    let sides = match read.left == read.right {
        true => vec![("", &read.left)],
        false => vec![("left-", &read.left), ("right-", &read.right)],
    };
    let of_side = |(prefix, options): (&'static str, &ReadOptions)| {
        options.as_flags().into_iter().map(move |(name, value)| (format!("{prefix}{name}"), value))
    };
    chain!(single.into_iter().flatten(), measures, filters, sides.into_iter().flat_map(of_side)).collect()
}

/// A word as a shell needs it, with quotes only around what calls for them.
fn quoted(word: &str) -> String {
    let is_plain = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_=.,/:+".contains(c));
    match word.split_once('=').filter(|(flag, _)| flag.starts_with("--") && is_plain(flag)) {
        _ if is_plain(word) => word.into(),
        Some((flag, value)) => format!("{flag}={}", quoted(value)),
        None => shlex::try_quote(&word.replace('\0', "")).map(Into::into).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use clap::FromArgMatches;

    use super::*;

    fn request(line: &str) -> Request {
        let command = JoinArgs::augment_args(Command::new("joinscope"));
        let matches = command.try_get_matches_from(shlex::split(line).unwrap()).unwrap();
        JoinArgs::from_arg_matches(&matches).unwrap().request().unwrap()
    }

    #[test]
    fn every_flag_that_amends_a_job_is_repeated() {
        let lines = [
            "joinscope a b --on 'x y=1' --how left --match loose --group-by a,b --sum q --count --count-distinct d \
             --avg q --min q --max q --top 3 --timezone -03:30 \
             --where 'a>1' --where b=2 --reducers 3 --sep tab --header --skip-lines 2 --encoding gbk --quotes none \
             --decimal-comma --date-order dmy",
            "joinscope --sample dirty --job campus --select a,b --left-no-header --right-decimal-point",
            "joinscope a --input-format jsonl --pattern '(?<a>.*) $' --columns a,b --sheet 2",
        ];
        for line in lines {
            let (typed, screen) = (request(line), ScreenCommand::Explore { step: 0 });
            assert_eq!(request(&command_line(&screen, &typed, None)).changes, typed.changes);
        }
        let definitions = JoinArgs::augment_args(Command::new("joinscope"));
        let flags = definitions.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(|arg| arg.get_long());
        let untried = flags.filter(|flag| !lines.iter().any(|line| line.contains(&format!("-{flag}"))));
        assert_eq!(untried.collect_vec(), ["save-job"]);
    }
}
