//! Stages that are started by hand, and know only the job's flags and what stdin holds.

use std::io::Seek;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::mixed::map_mixed;
use super::side::{MapSink, map_input, needs_line_numbers};
use crate::engine::BoundJob;
use crate::input::{Dialect, Input, InputFile, Source};
use crate::job::{Column, Job, Names, Pair, Plan, Side};
use crate::streaming::counters::MapCounts;
use crate::value::find_name;

/// The part of a file that Hadoop gave a mapper.
pub struct Split {
    pub path: String,
    pub start: u64,
    pub length: u64,
}

impl Split {
    /// The split that Hadoop's environment variables describe, under their present names or their old ones.
    pub fn from_environment() -> Option<Self> {
        let variable = |what| {
            let names = [format!("mapreduce_map_input_{what}"), format!("map_input_{what}")];
            names.iter().find_map(std::env::var_os).map(|value| value.to_string_lossy().into_owned())
        };
        let number = |what| variable(what).and_then(|value| value.parse().ok()).unwrap_or(0);
        Some(Self { path: variable("file")?, start: number("start"), length: number("length") })
    }

    /// What to call a file in complaints, whose line numbers count from the split's start. It is also `_file`.
    pub(crate) fn title(&self, name: &str, plan: &Plan) -> String {
        let is_in_result = Side::BOTH.iter().any(|side| plan.sides[*side].uses_virtual_columns());
        if self.start == 0 || is_in_result { name.into() } else { format!("{name} (from byte {})", self.start) }
    }

    /// The side that the file, or else its nearest folder, is named after.
    fn side(&self, plan: &Plan) -> Option<Side> {
        self.path.to_lowercase().rsplit('/').find_map(|part| {
            let is_named = |side: &Side| {
                let words = [&plan.sides[*side].name, &plan.sides[*side].tag];
                words.iter().any(|word| word.len() > 1 && part.contains(&word.to_lowercase()))
            };
            Side::BOTH.into_iter().filter(is_named).exactly_one().ok()
        })
    }
}

/// The plan that every stage arrives at without seeing a file.
///
/// A side that declares no columns has just those that the job names. A bare name is the left side's.
pub fn plan_without_files(job: Job) -> Result<Plan> {
    let is_declared = |side| !job.side(side).columns.is_empty();
    for side in
        Side::BOTH.into_iter().filter(|side| !is_declared(*side) && (*side == Side::Left || !job.has_one_input()))
    {
        let gives_all = !job.has_totals() && job.select.is_empty() && (side == Side::Left || job.how.keeps_right());
        ensure!(
            !gives_all && !job.side(side).distinct,
            "a stage cannot know all of the {} side's columns; name some with --select, \
             declare them in a job file, or let `joinscope hadoop` read them from the files",
            side.word()
        );
    }
    let columns = |side, other: &[Column]| {
        if is_declared(side) { job.side(side).columns.clone() } else { Names::asked_of(&job, side, other) }
    };
    let left = columns(Side::Left, &job.right.columns);
    let right = columns(Side::Right, &left);
    Plan::new(job, Pair::new(&left, &right))
}

/// Maps stdin as `side`, else as the side that `split` is named after, else line by line.
pub fn map(plan: &Plan, side: Option<Side>, split: Option<&Split>, sink: &MapSink) -> Result<MapCounts> {
    let is_later_split = split.is_some_and(|split| split.start > 0);
    let side = side.or(plan.has_one_input().then_some(Side::Left));
    let chosen = side.or_else(|| split?.side(plan));
    let encodings = Pair::from_fn(|side| plan.job.side(side).read.encoding.as_deref());
    ensure!(chosen.is_some() || encodings.left == encodings.right, "the sides differ in encoding, so give --side");
    ensure!(
        !is_later_split || !Side::BOTH.iter().any(|side| needs_line_numbers(plan, *side)),
        "a later split of a file does not know its line numbers, which _line and --skip-lines need; \
         `joinscope hadoop` keeps such files whole"
    );
    let name = split.map_or("stdin".into(), |split| split.title(&split.path, plan));
    let source = source(&name, encodings[chosen.unwrap_or(Side::Left)])?;
    let Some(chosen) = chosen else { return map_mixed(plan, source, sink) };

    let mut job = plan.job.clone();
    if is_later_split {
        job.side_mut(chosen).read.header = Some(false);
    }
    let input = Input::open(&[Arc::clone(&source)], &job, chosen)?;
    ensure!(
        split.is_none() || input.files[0].dialect.order.is_sorted(),
        "{name} has its columns in another order, which its later splits cannot see; use `joinscope hadoop`"
    );
    let is_declared = !job.side(chosen).columns.is_empty();
    if is_declared && side.is_none() && input.fitting * 2 < input.sampled {
        // Most lines do not fit, so the file's name resembled the side's only by chance.
        return map_mixed(plan, source, sink);
    }
    input.ambiguity.clone().map_or(Ok(()), Err)?;
    let input = if is_declared { input } else { narrowed(input, plan, chosen)? };
    let inputs = Pair::facing(chosen, input, Input::default());
    let bound = BoundJob { plan: plan.clone(), inputs, swapped: false, sample: None }.settled()?;
    map_input(&bound.plan, chosen, &bound.inputs[chosen], sink)
}

/// `input`, narrowed to the plan's columns.
fn narrowed(mut input: Input, plan: &Plan, side: Side) -> Result<Input> {
    let mut columns = plan.sides[side].columns.clone();
    if input.sampled == 0 {
        input.assume_columns(columns);
        return Ok(input);
    }
    let file = &input.files[0];
    let find = |(index, column): (usize, &Column)| {
        let by_name = find_name(&column.name, input.columns.iter().map(|known| known.name.as_str()));
        let by_number = (column.name == format!("c{}", index + 1)).then_some(index);
        by_number.or(by_name).filter(|found| *found < input.columns.len()).with_context(|| {
            format!(
                "{} has no column {name}. Write right.{name} for a column of the right side, \
                 and give numbers for columns where Hadoop may split the header off",
                file.source.name,
                name = column.name
            )
        })
    };
    let found: Vec<usize> = columns.iter().enumerate().map(find).try_collect()?;
    columns.iter_mut().zip(&found).for_each(|(column, found)| column.style = input.columns[*found].style.clone());
    let dialect =
        Dialect { order: found.iter().map(|found| file.dialect.order[*found]).collect(), ..file.dialect.clone() };
    let files = vec![Arc::new(InputFile { source: Arc::clone(&file.source), dialect })];
    Ok(Input { files, columns, ..input })
}

/// Stdin, under `name`. A file that was redirected to it is read in place, by several threads at once.
pub fn source(name: &str, encoding: Option<&str>) -> Result<Arc<Source>> {
    let mut stdin = std::fs::File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let is_whole_file = cfg!(target_os = "linux") && stdin.metadata()?.is_file() && stdin.stream_position()? == 0;
    Ok(renamed(Source::at(Path::new(if is_whole_file { "/dev/stdin" } else { "-" }), encoding)?, name))
}

pub fn renamed(mut source: Arc<Source>, name: &str) -> Arc<Source> {
    Arc::get_mut(&mut source).expect("a source is renamed before it is shared").name = name.into();
    source
}
