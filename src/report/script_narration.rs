//! One plain sentence for each step of the user's own scripts.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::check::{Misstep, Parting};
use crate::input::escaped;
use crate::streaming::{
    Coverage, FailureCause, RecordedJob, RecordedTask, ScriptRole, StepOrigin, Timing, Variable, known_fixes,
};
use crate::text::{commas, counted, fit, listed};
use crate::trace::{Position, ScriptDetail, SharedTrace};

/// A line or a value is cut to this many columns in a sentence.
const WIDEST_QUOTE: usize = 32;
/// One variable's longer change would push the names of the others off the screen.
const WIDEST_CHANGE: usize = 50;

/// For any position but the shuffle's, which is the same for every trace.
pub fn narrate_scripts(trace: &SharedTrace, detail: &ScriptDetail, position: Position) -> String {
    match detail.step_at(trace.timeline(), position) {
        Some(step) => step_in_words(trace, detail, step),
        None if position == Position::Input => introduction(detail),
        None => conclusion(detail),
    }
}

/// What a key led to, starting in lower case.
pub fn outcome_of_key(detail: &ScriptDetail, key: u32) -> String {
    match detail.job().printed_because_of(detail.keys[key as usize].start) {
        Some(line) => format!("it leads to {}", quoted(&detail.job().printed[line].text)),
        None => "no line of the output comes from it".into(),
    }
}

/// How much of a large input was recorded.
pub fn coverage_in_words(job: &RecordedJob) -> Option<String> {
    let lines = job.line_steps.iter().map(Vec::len).sum::<usize>();
    match &job.excerpt.coverage {
        Coverage::Whole => None,
        Coverage::Preview | Coverage::Start => {
            Some(format!("Only the first {} are recorded, so a key may lack some.", counted(lines, "line")))
        }
        Coverage::Keys { keys, of_lines } => Some(format!(
            "This is a sample of {}: {} of {}.",
            counted(keys.len(), "whole key"),
            commas(lines),
            counted(*of_lines, "line")
        )),
        Coverage::Failure => Some("The mapper fails on a line of this large input, so that line is recorded.".into()),
    }
}

/// `Reducer 2 exits with status 1: KeyError: 'ios'.`
pub fn failure_in_words(job: &RecordedJob, task: &RecordedTask) -> Option<String> {
    let (cause, step) = (task.failure?, &job.steps[task.last_step]);
    let line = step.python.iter().map(|state| state.line).find(|line| *line > 0);
    let place = line.map(|line| format!(", at its line {line}")).unwrap_or_default();
    let last_words = step.stderr.iter().rfind(|line| !line.trim().is_empty()).filter(|_| !cause.is_runaway());
    let reason = match known_fix(job, task) {
        Some(fix) => format!(". {fix}"),
        None => last_words.map_or(".".into(), |line| format!(": {}", escaped(line.trim()))),
    };
    let idle = if task.steps.len() == 1 { " gets no lines, and" } else { "" };
    Some(format!("{}{idle} {cause}{place}{reason}", task_name(job, task)))
}

fn known_fix(job: &RecordedJob, task: &RecordedTask) -> Option<String> {
    let FailureCause::Exit(status) = task.failure? else { return None };
    let command = [Some(&job.job.mapper), job.job.combiner.as_ref(), job.job.reducer.as_ref()][task.role as usize]?;
    let sources = job.sources[task.role as usize].iter().map(|it| (it.name.clone(), it.text.clone())).collect_vec();
    let stderr = bstr::join("\n", job.steps[task.steps.clone()].iter().flat_map(|step| &step.stderr));
    known_fixes(command, &sources, &stderr.to_str_lossy(), status.code()).into_iter().next()
}

/// Why a step is the first wrong one.
pub fn parting_in_words(detail: &ScriptDetail, parting: &Parting) -> String {
    let reason = match parting.misstep {
        Misstep::Failure => "the script fails",
        Misstep::MapOutput => "the solution's mapper prints something else here",
        Misstep::DroppedLine => "the answer needs this line, and nothing is printed for it",
        Misstep::WrongLine => "it prints a line that the right answer does not have",
        Misstep::MissingLine => "a line of the answer is due by now, and is never printed",
        Misstep::LastKey => "the input ends, and the last key is not in the result",
        Misstep::SoFar => "if the input ended here, the result would be wrong",
    };
    format!("First wrong step: {reason}.\n{}", changes_in_words(detail, parting.step).unwrap_or_default())
}

/// `The mapper`, or with several, `Mapper 2`.
pub fn task_name(job: &RecordedJob, task: &RecordedTask) -> String {
    let (role, mappers) = (task.role, job.tasks_of(ScriptRole::Mapper).count());
    let nth = job.ordinal_of(task);
    match role {
        ScriptRole::Mapper if mappers > 1 => format!("Mapper {nth}"),
        ScriptRole::Combiner if mappers > 1 => format!("Mapper {nth}'s combiner"),
        ScriptRole::Reducer if job.job.reducers() > 1 => format!("Reducer {nth}"),
        _ => format!("The {role}"),
    }
}

fn introduction(detail: &ScriptDetail) -> String {
    let (job, mappers) = (detail.job(), detail.job().tasks_of(ScriptRole::Mapper).count());
    coverage_in_words(job).unwrap_or_else(|| match (detail.job_index, mappers) {
        (0, 1) => "Your mapper gets these lines on its stdin.".into(),
        (0, _) => format!("These lines make {mappers} splits, and your mapper is started once for each."),
        (before, _) => format!("Job {} reads what job {before} wrote.", before + 1),
    })
}

fn conclusion(detail: &ScriptDetail) -> String {
    let job = detail.job();
    match job.failed_task().and_then(|task| failure_in_words(job, task)) {
        Some(failure) => format!("The job fails, so Hadoop would write no output. {failure}"),
        None => {
            let sample = coverage_in_words(detail.recording.first_job()).map(|words| format!(" {words}"));
            format!("The job writes {}.{}", counted(detail.output.len(), "line"), sample.unwrap_or_default())
        }
    }
}

fn step_in_words(trace: &SharedTrace, detail: &ScriptDetail, index: usize) -> String {
    let (job, step, task) = (detail.job(), &detail.job().steps[index], detail.job().task_of(index));
    let name = task_name(job, task);
    if let Some(failure) = failure_in_words(job, task).filter(|_| index == task.last_step) {
        return failure;
    } else if !job.was_reached(index) {
        return format!(
            "{name} has {} by now, and never gets here.",
            if task.failure.is_some() { "failed" } else { "ended" }
        );
    }
    let reading = match step.origin {
        StepOrigin::Line { id, .. } => format!("reads {}", trace.short_place(id)),
        StepOrigin::EndOfInput => "comes to the end of its input".into(),
        StepOrigin::Printed(_) if index == task.steps.start => "reads its first key".into(),
        StepOrigin::Printed(_) if job.steps[index - 1].key() != step.key() => "reads a new key".into(),
        StepOrigin::Printed(_) => "reads the same key again".into(),
    };
    let printing = match &job.printed[step.printed.clone()] {
        [] => "nothing".into(),
        lines if !lines.iter().all(|line| line.text.is_utf8()) => "bytes that are not UTF-8 text".into(),
        [only] if task.role != ScriptRole::Mapper || job.job.reducers() == 0 => quoted(&only.text),
        [only] => match job.job.streaming.from_mapper.record(&only.text) {
            record if record.key == record.line => "a line with no separator, so all of it is the key".into(),
            record => format!("the key {}", quoted(record.key)),
        },
        lines => counted(lines.len(), "line"),
    };
    let remark = match task.timing {
        Timing::Seen => changes_in_words(detail, index),
        Timing::Replayed => Some("It buffers its output, so this was found by running it on fewer lines.".into()),
        Timing::Unknown => Some("It cannot be watched line by line, so all of its output stands at the end.".into()),
    };
    [format!("{name} {reading}, and prints {printing}.")].into_iter().chain(remark).join(" ")
}

/// The variables that have changed, but for those that merely hold pieces of the line.
fn changes_in_words(detail: &ScriptDetail, step: usize) -> Option<String> {
    let changes = detail.variables_at(step).filter(|it| it.has_changed() && !it.echoes_the_line());
    let mut changes = changes.filter_map(|it| Some((&*it.now.name, change_in_words(it.now, it.before?)))).collect_vec();
    let told = changes.iter().position(|(_, words)| words.len() <= WIDEST_CHANGE).unwrap_or(0);
    let (_, words) = (told < changes.len()).then(|| changes.remove(told))?;
    Some(match changes[..] {
        [] => format!("{words}."),
        [(only, _)] => format!("{words}, and {only} changes."),
        _ => format!("{words}, and {} change.", listed(changes.iter().map(|(name, _)| name))),
    })
}

/// Of a dictionary in which one value has changed, only that entry is told.
fn change_in_words(Variable { name, value, .. }: &Variable, before: &str) -> String {
    fn entries(text: &str) -> Option<Vec<(&str, &str)>> {
        let inside = text.strip_prefix('{')?.strip_suffix('}').filter(|inside| !inside.contains(['{', '[', '(']))?;
        inside.split(", ").map(|entry| entry.split_once(": ")).collect()
    }
    let alike = entries(before).zip(entries(value)).filter(|(old, new)| old.len() == new.len());
    let changed =
        alike.and_then(|(old, new)| old.into_iter().zip(new).filter(|(old, new)| old != new).exactly_one().ok());
    let (name, before, now) = match changed {
        Some(((key, before), (same_key, now))) if key == same_key => (format!("{name}[{key}]"), before, now),
        _ => (name.to_string(), before, &**value),
    };
    format!("{name} goes from {} to {}", fit(before, WIDEST_QUOTE), fit(now, WIDEST_QUOTE))
}

fn quoted(line: &[u8]) -> String {
    format!("“{}”", fit(&escaped(line).replace('\t', " "), WIDEST_QUOTE))
}
