//! A recorded job's outline.

use itertools::Itertools;

use crate::engine::Ledger;
use crate::streaming::{Coverage, RecordedJob, ScriptInput, ScriptRole};
use crate::text::{base_name, commas, counted, fit};
use crate::trace::outline::{InputOutline, Outline};
use crate::trace::script_detail::ScriptDetail;

/// Of a command that names no script, the title has this many columns.
const WIDEST_COMMAND: usize = 20;

pub fn outline_of(detail: &ScriptDetail) -> Outline {
    let (job, coverage) = (detail.job(), &detail.recording.first_job().excerpt.coverage);
    let input = |(index, ScriptInput { title, files }): (usize, &ScriptInput)| {
        let read = job.line_steps[index].len() as u64;
        let splits = job.tasks_of(ScriptRole::Mapper).filter(|task| task.input == Some(index)).count();
        InputOutline {
            name: base_name(title.trim_end_matches('/')).into(),
            noun: "line".into(),
            files: files.iter().map(|file| file.source.clone()).collect(),
            title: title.clone(),
            format: format!("{} in {}", counted(read, "line"), counted(splits, "split")),
            ledger: Ledger { read, ..Ledger::default() },
            ..InputOutline::default()
        }
    };
    let lines = job.tasks_of(ScriptRole::Mapper).map(|task| task.steps.len() as u64 - 1);
    let jobs = detail.recording.chain.jobs.len();
    Outline {
        name: if jobs > 1 { format!("job {} of {jobs}", detail.job_index + 1) } else { String::new() },
        question: [scripts_in_order(job)].into_iter().chain(extent(coverage)).join(" · "),
        inputs: job.excerpt.inputs.iter().enumerate().map(input).collect(),
        is_partial: matches!(coverage, Coverage::Preview),
        scripts: job.sources.iter().flatten().map(|source| source.file.clone()).collect(),
        split_ends: lines.scan(0, |before, lines| Some(*before + lines).inspect(|end| *before = *end)).collect(),
        combine_steps: job.steps_of(ScriptRole::Combiner).len() as u64,
        has_idle_reducer: job.fails_when_idle(),
        ..Outline::default()
    }
}

fn scripts_in_order(job: &RecordedJob) -> String {
    let names = job.job.commands().into_iter().zip(&job.sources).filter_map(|(command, source)| match source {
        Some(source) => Some(base_name(&source.name).into()),
        None => command.map(|command| fit(command, WIDEST_COMMAND)),
    });
    names.collect_vec().join(" → ")
}

fn extent(coverage: &Coverage) -> Option<String> {
    match coverage {
        Coverage::Whole => None,
        Coverage::Preview | Coverage::Start => Some("first lines only".into()),
        Coverage::Keys { keys, .. } => Some(format!("sample of {} keys", commas(keys.len()))),
        Coverage::Failure => Some("the failing line only".into()),
    }
}
