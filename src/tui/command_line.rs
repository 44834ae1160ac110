//! The command that repeats what is on screen.

use super::App;
use super::screens::{Screen, Tab};
use crate::input::SAMPLES;
use crate::job::{Answer, Changes, MeasureSpec};
use crate::join::Origin;

impl App {
    pub(super) fn command_line(&self) -> String {
        let (request, mut words) = (&self.loader.request, vec!["joinscope".to_owned()]);
        let step = self.timeline().map_or(0, |timeline| timeline.step_of(self.position));
        let mut operands = Vec::new();
        match (&self.view().screen, self.tab) {
            (Screen::Detail(asked), _) => {
                words.push("explain".into());
                operands.push(asked.as_typed());
            }
            (_, Tab::Query) if !self.console.sql.is_empty() => {
                words.push("sql".into());
                operands.push(self.console.sql.clone());
            }
            (_, Tab::Problems) => words.push("problems".into()),
            (_, Tab::Result) => words.push("run".into()),
            _ => words.extend((step > 0).then(|| format!("--step={step}"))),
        }
        match &request.origin {
            Origin::Paths(paths) => {
                operands.extend([&paths.left, &paths.right].map(|path| path.to_string_lossy().into_owned()))
            }
            Origin::Sample(sample) => {
                words.extend((sample.name != SAMPLES[0].name).then(|| format!("--sample={}", sample.name)))
            }
        }
        let job = self.job_name.as_ref().or(request.job.as_ref().map(|job| &job.name));
        words.extend(job.map(|job| format!("--job={job}")).into_iter().chain(flags(&request.changes)));
        // After `--`, nothing that the user typed can pass for a flag.
        if operands.iter().any(|operand| operand.starts_with('-') && operand != "-") {
            words.push("--".into());
        }
        words.iter().chain(&operands).map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }
}

fn flags(changes: &Changes) -> Vec<String> {
    let listing = |flag, columns: &[String]| (!columns.is_empty()).then(|| format!("--{flag}={}", columns.join(",")));
    let single = [
        changes.on.as_ref().map(|on| format!("--on={on}")),
        changes.how.map(|how| format!("--how={}", how.word())),
        changes.matching.map(|matching| Answer::Match(matching).flag(true)),
        listing("select", &changes.select),
        listing("group-by", &changes.group_by),
        changes.reducers.map(|reducers| format!("--reducers={reducers}")),
    ];
    let measures = changes.measures.iter().map(|measure| match measure {
        MeasureSpec::Count => "--count".into(),
        MeasureSpec::Sum(column) => format!("--sum={column}"),
        MeasureSpec::Distinct(column) => format!("--count-distinct={column}"),
    });
    let filters = changes.filters.iter().map(|condition| format!("--where={condition}"));
    let reading = match &changes.read {
        both if both.left == both.right => both.left.flags(""),
        each => [each.left.flags("left-"), each.right.flags("right-")].concat(),
    };
    single.into_iter().flatten().chain(measures).chain(filters).chain(reading).collect()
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
