//! A recorded job's lines, keys and output as tables.

use itertools::Itertools;

use crate::input::escaped;
use crate::streaming::{StepOrigin, part_file};
use crate::table::{Link, Role, SharedTable, Tone, computed};
use crate::text::base_name;
use crate::trace::script_detail::ScriptDetail;

pub fn input_lines(detail: &ScriptDetail, input: usize) -> SharedTable {
    let (detail, files) = (detail.clone(), detail.job().excerpt.inputs[input].files.clone());
    let file_heading = (files.len() > 1).then(|| Role::Place.named("file"));
    let headings = file_heading.into_iter().chain([Role::Ordinal.named("#"), Role::Text.named("line")]).collect();
    computed(headings, detail.job().line_steps[input].len(), move |ordinal, entry| {
        let (job, step) = (detail.job(), detail.job().line_steps[input][ordinal]);
        let StepOrigin::Line { id, file, number } = job.steps[step].origin else { return };
        if files.len() > 1 {
            entry.text(base_name(&files[file].source.name));
        }
        entry.number(number).text(&escaped(&job.steps[step].read));
        (entry.link, entry.input) = (Link::Line(id), Some(input));
        entry.tone = if job.failure_at(step).is_some() { Tone::Error } else { Tone::Plain };
    })
}

pub fn explained_keys(detail: &ScriptDetail, keys: Vec<u32>) -> SharedTable {
    let detail = detail.clone();
    let headings = vec![Role::Key.named("key"), Role::Number.named("values"), Role::Text.named("leads to")];
    computed(headings, keys.len(), move |row, entry| {
        let (job, steps) = (detail.job(), &detail.keys[keys[row] as usize]);
        let printed = job.printed_because_of(steps.start).map(|line| escaped(&job.printed[line].text));
        entry.text(&escaped(job.steps[steps.start].key())).number(steps.len()).text(&printed.unwrap_or_default());
        entry.link = Link::Key(keys[row]);
    })
}

pub fn output_lines(detail: &ScriptDetail) -> SharedTable {
    let detail = detail.clone();
    let has_parts = !detail.output.iter().map(|line| detail.job().part_of(*line)).all_equal();
    let headings = has_parts.then(|| Role::Place.named("part")).into_iter().chain([Role::Text.named("line")]).collect();
    computed(headings, detail.output.len(), move |row, entry| {
        if has_parts {
            entry.text(&part_file(detail.job().part_of(detail.output[row])));
        }
        entry.text(&escaped(&detail.job().printed[detail.output[row]].text));
    })
}
