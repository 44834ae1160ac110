//! Every step of a recording, as a page to read or as JSON Lines.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::narration::narrate;
use super::output::{Destination, Page};
use super::script_narration::task_name;
use crate::input::escaped;
use crate::streaming::{RecordedTask, Recording, ScriptRole};
use crate::table::{Role, SharedTable, Tone, computed};
use crate::text::escape_controls;
use crate::trace::{Position, RecordedTrace, ScriptDetail, views};

pub fn steps_as_json(recording: &Recording, mut destination: Destination) -> Result<()> {
    for (index, job) in recording.jobs.iter().enumerate() {
        for (nth, step) in job.steps.iter().enumerate().filter(|(nth, _)| job.was_reached(*nth)) {
            let variables = step.python.iter().flat_map(|state| &state.variables);
            let object = json!({
                "job": index,
                "stage": job.task_of(nth).role.stage(),
                "task": job.task_of(nth).number,
                "read": (!step.is_end()).then(|| escaped(&step.read)),
                "printed": job.printed[step.printed.clone()].iter().map(|line| escaped(&line.text)).collect_vec(),
                "stderr": step.stderr.iter().map(|line| escaped(line)).collect_vec(),
                "variables": variables.map(|it| (it.name.to_string(), Value::from(&*it.value))).collect::<Map<_, _>>(),
                "lines_run": step.python.as_ref().map_or(&[][..], |state| &state.lines_run),
                "failure": job.failure_at(nth).map(|cause| cause.to_string()),
            });
            let text = object.to_string();
            let text = if destination.is_terminal() { escape_controls(&text) } else { text.as_str().into() };
            destination.put(format!("{text}\n").as_bytes())?;
        }
    }
    destination.finish()
}

pub fn steps_as_page(recording: &Arc<Recording>, page: &mut Page) -> Result<()> {
    for index in 0..recording.jobs.len() {
        let trace = RecordedTrace::of_job(recording, index);
        let (outline, detail) = (trace.outline(), trace.scripts()?);
        let print_tasks = |role, page: &mut Page| {
            detail.job().tasks_of(role).try_for_each(|task| {
                page.heading(3, &task_name(detail.job(), task))?;
                page.table(&*steps_of(detail, task))
            })
        };
        let job = if outline.name.is_empty() { String::new() } else { format!(" ({})", outline.name) };
        page.heading(1, &format!("{}{job}", outline.question))?;
        page.paragraph(&narrate(&trace, Position::Input)?)?;
        page.heading(2, "Map")?;
        print_tasks(ScriptRole::Mapper, page)?;
        print_tasks(ScriptRole::Combiner, page)?;
        if trace.shuffle().key_count() > 0 {
            page.heading(2, "Shuffle")?;
            page.table(&*views::key_groups(&trace))?;
            page.heading(2, "Reduce")?;
            print_tasks(ScriptRole::Reducer, page)?;
        }
        page.heading(2, "Result")?;
        page.paragraph(&narrate(&trace, Position::Result)?)?;
        page.table(&*trace.result())?;
    }
    Ok(())
}

/// A row for each step that a task came to, and more where it printed more than one line.
fn steps_of(detail: &ScriptDetail, task: &RecordedTask) -> SharedTable {
    let (job, mut rows) = (detail.job(), Vec::new());
    for index in task.steps.start..=task.last_step {
        let step = &job.steps[index];
        let read = if step.is_end() { "(end of input)".into() } else { escaped(&step.read) };
        let printed = job.printed[step.printed.clone()].iter().map(|line| escaped(&line.text)).collect();
        let stderr = step.stderr.iter().map(|line| escaped(line)).collect();
        let changes = detail.variables_at(index).filter(|it| it.has_changed());
        let changes = changes.map(|it| format!("{} = {}", it.now.name, it.now.value)).collect();
        let columns: [Vec<String>; 4] = [vec![read], printed, stderr, changes];
        for nth in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let tone = if nth == 0 && job.failure_at(index).is_some() { Tone::Error } else { Tone::Plain };
            rows.push((tone, columns.each_ref().map(|column| column.get(nth).cloned().unwrap_or_default())));
        }
    }
    let names = ["reads", "prints", "on stderr", "variables that change"];
    let used = (0..names.len())
        .filter(|column| *column < 2 || rows.iter().any(|row| !row.1[*column].is_empty()))
        .collect_vec();
    computed(used.iter().map(|column| Role::Text.named(names[*column])).collect(), rows.len(), move |row, entry| {
        used.iter().for_each(|column| _ = entry.text(&rows[row].1[*column]));
        entry.tone = rows[row].0;
    })
}
