//! The first step at which recorded scripts part from the right answer.

use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use hashbrown::HashSet;
use itertools::Itertools;

use super::compare::{Comparison, Form, Printed};
use super::exercise::{Exercise, input_text};
use super::inputs::{Case, CaseLine, case, text_of};
use super::oracle::{Answer, Oracle};
use crate::input::{Progress, escaped};
use crate::streaming::{
    Coverage, Limits, RecordedJob, RecordedTask, Recording, Script, ScriptRole, StepOrigin, Task, hadoop_lines,
};
use crate::text::words_in;

/// A reducer's input is cut off after each of this many first lines in turn. Further on, the place is found by halving.
const LINES_TRIED_IN_TURN: usize = 24;
/// Of the rows that are missing, this many are looked for among the keys.
const ROWS_PLACED: usize = 100;

/// How a recording's result stands to the right answer.
#[derive(Default)]
pub struct Assessment {
    /// What the right answer is called, if there is one for these lines.
    pub standard: Option<String>,
    /// The rows of the right answer that the result lacks, and the reverse.
    pub missing: Vec<String>,
    pub unexpected: Vec<String>,
    /// The printed lines that have the unexpected rows.
    pub wrong_lines: HashSet<usize>,
    /// A right result has one too, if it is right only by luck.
    pub parting: Option<Parting>,
}

pub struct Parting {
    pub job: usize,
    pub step: usize,
    pub misstep: Misstep,
    pub expected: Vec<String>,
    pub actual: Vec<String>,
}

/// How a step differs from a right one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misstep {
    Failure,
    MapOutput,
    DroppedLine,
    WrongLine,
    MissingLine,
    LastKey,
    /// The reducer is run on its input up to this step, and its result is wrong for the lines behind that.
    SoFar,
}

struct Search<'a> {
    exercise: &'a Exercise,
    recording: &'a Recording,
    form: Form,
    progress: &'a Progress,
    /// The first job's steps that read a line which counts.
    lines: Vec<usize>,
}

impl Assessment {
    /// `exercise` knows the right answer, if anything does. This runs the scripts again, on parts of the input.
    pub fn of(recording: &Recording, exercise: Option<&Exercise>, progress: &Progress) -> Result<Self> {
        if let Some(task) = recording.last_job().failed_task() {
            let (job, step) = (recording.jobs.len() - 1, task.last_step);
            let parting = Parting { job, step, misstep: Misstep::Failure, expected: Vec::new(), actual: Vec::new() };
            return Ok(Self { parting: Some(parting), ..Self::default() });
        }
        let (Some(exercise), Some(lines)) = (exercise, lines_that_count(recording.first_job())) else {
            return Ok(Self::default());
        };
        let form = match (&exercise.material, &exercise.oracle) {
            (Some(material), _) => material.form.clone(),
            (None, Oracle::File(_, answer)) => exercise.form_of(&[answer]),
            (None, _) => return Ok(Self::default()),
        };
        let search = Search { exercise, recording, form, progress, lines };
        let Some(comparison) = search.compare(&search.lines, &result_of(recording.last_job()))? else {
            return Ok(Self::default());
        };
        let parting = if comparison.differs() { Some(search.parting(&comparison)?) } else { search.wrong_so_far()? };
        let Comparison { missing, unexpected, .. } = comparison;
        let standard = Some(match &exercise.oracle {
            Oracle::Job(oracle) if oracle.bound.plan.job.question.is_empty() => "the join's".into(),
            Oracle::Job(oracle) => format!("the {} job's", oracle.bound.plan.job.name),
            Oracle::Solution(_) => "the solution's".into(),
            Oracle::File(..) | Oracle::None => "the expected file".into(),
        });
        let wrong_lines = lines_with(recording.last_job(), &unexpected).collect();
        Ok(Self { standard, missing, unexpected, wrong_lines, parting })
    }

    pub fn is_wrong(&self) -> bool {
        !self.missing.is_empty() || !self.unexpected.is_empty()
    }
}

impl Search<'_> {
    fn parting(&self, comparison: &Comparison) -> Result<Parting> {
        if let Some(parting) = self.wrong_map_output()? {
            return Ok(parting);
        } else if let Some(parting) = self.dropped_line(comparison)? {
            return Ok(parting);
        }
        let (job, printing) = (self.recording.last_job(), self.wrong_printing(comparison));
        // Totals that are printed at the very end went wrong earlier.
        if job.steps.get(printing.step).is_none_or(|step| !step.is_end()) {
            Ok(printing)
        } else if let Some(step) = self.lost_last_key()? {
            Ok(Parting { step, misstep: Misstep::LastKey, ..printing })
        } else {
            Ok(self.wrong_so_far()?.unwrap_or(printing))
        }
    }

    /// The first line that the solution maps otherwise, if with its mapper the user's other scripts are right.
    fn wrong_map_output(&self) -> Result<Option<Parting>> {
        let (Some(solution), own) = (&self.exercise.brief.solution, self.recording.first_job()) else {
            return Ok(None);
        };
        let mut chain = self.recording.chain.clone();
        chain.jobs[0].mapper.clone_from(&solution.jobs[0].mapper);
        let mended = Recording::new(chain, own.excerpt.clone(), self.progress)?;
        if mended.last_job().failed_task().is_some() || !self.is_right(&self.lines, &result_of(mended.last_job()))? {
            return Ok(None);
        }
        let printed = |job: &RecordedJob, step: usize| {
            job.printed[job.steps[step].printed.clone()].iter().map(|line| escaped(&line.text)).sorted().collect_vec()
        };
        Ok(own.steps_of(ScriptRole::Mapper).find_map(|step| {
            let (expected, actual) = (printed(mended.first_job(), step), printed(own, step));
            (expected != actual).then_some(Parting { job: 0, step, misstep: Misstep::MapOutput, expected, actual })
        }))
    }

    /// The first line that the mapper prints nothing for, if without such lines the result would be right.
    fn dropped_line(&self, comparison: &Comparison) -> Result<Option<Parting>> {
        let (job, result) = (self.recording.first_job(), result_of(self.recording.last_job()));
        let (silent, mapped): (Vec<usize>, Vec<usize>) =
            self.lines.iter().partition(|it| job.steps[**it].printed.is_empty());
        let is_right_with = |count: usize| self.is_right(&[&mapped[..], &silent[..count]].concat(), &result);
        let prints_at_end = job.tasks_of(ScriptRole::Mapper).any(|it| !job.steps[it.steps.end - 1].printed.is_empty());
        if silent.is_empty() || prints_at_end || !is_right_with(0)? {
            return Ok(None);
        }
        let step = silent[first_failing(0..silent.len(), is_right_with)? - 1];
        let (expected, actual) = (comparison.missing.clone(), comparison.unexpected.clone());
        Ok(Some(Parting { job: 0, step, misstep: Misstep::DroppedLine, expected, actual }))
    }

    /// The first step that prints a wrong line, or by which a missing one is due.
    fn wrong_printing(&self, Comparison { missing, unexpected, .. }: &Comparison) -> Parting {
        let (job, index) = (self.recording.last_job(), self.recording.jobs.len() - 1);
        let role = if job.job.reducers() == 0 { ScriptRole::Mapper } else { ScriptRole::Reducer };
        let keys = job.index_of_keys(job.tasks_of(role).flat_map(|task| job.keys_among(task.steps.clone())));
        let named = |row: &String| {
            keys.named_by(row.as_bytes(), 0..keys.steps.len()).into_iter().map(|it| keys.steps[it].clone())
        };
        let due = |key: Range<usize>| if role == ScriptRole::Mapper { key.start } else { key.end };
        let wrong = lines_with(job, unexpected).next();
        // A row that is printed with a wrong total is not also late.
        let has_printed = |key: &Range<usize>| job.printed_because_of(key.start).is_some();
        let late = missing.iter().take(ROWS_PLACED).filter_map(|row| Some((named(row).next()?, row)));
        let late = late.filter(|(key, _)| wrong.is_none() || !has_printed(key)).map(|(key, row)| (due(key), row)).min();
        let (step, misstep, expected, actual) = match (wrong, late) {
            (Some(line), _) if late.is_none_or(|(step, _)| job.printed[line].step <= step) => {
                let (text, behind) = (&job.printed[line].text, job.reads_behind(line));
                let related =
                    missing.iter().filter(|row| named(row).any(|key| behind.iter().any(|it| it.contains(&key.start))));
                (job.printed[line].step, Misstep::WrongLine, related.cloned().collect(), vec![escaped(text)])
            }
            (_, Some((step, row))) => (step, Misstep::MissingLine, vec![row.clone()], Vec::new()),
            (_, None) => (job.steps.len().saturating_sub(1), Misstep::MissingLine, missing.clone(), unexpected.clone()),
        };
        Parting { job: index, step, misstep, expected, actual }
    }

    /// The end of a reducer's input, if its output is wrong only in leaving out the last key.
    fn lost_last_key(&self) -> Result<Option<usize>> {
        let job = self.recording.first_job();
        for task in job.tasks_of(ScriptRole::Reducer).filter(|_| self.has_a_record_for_each_line()) {
            let end = task.steps.end - 1;
            let printed = job.printed[job.steps[task.steps.start].printed.start..job.steps[end].printed.end].iter();
            let result = Printed::of(printed.map(|line| escaped(&line.text) + "\n").collect::<String>());
            let is_right_up_to = |step: usize| self.is_right(&self.lines_read(task.steps.start..step), &result);
            if !is_right_up_to(end)? {
                return Ok(is_right_up_to(job.key_around(end - 1).start)?.then_some(end));
            }
        }
        Ok(None)
    }

    /// The first step after which a reducer would print a wrong result, were its input to end there.
    fn wrong_so_far(&self) -> Result<Option<Parting>> {
        let job = self.recording.first_job();
        let Some(reducer) = job.job.reducer.as_ref().filter(|_| self.has_a_record_for_each_line()) else {
            return Ok(None);
        };
        let reducer = Script::new(reducer, &self.recording.chain.site);
        for task in job.tasks_of(ScriptRole::Reducer) {
            let difference = |count: usize| self.difference_after(&reducer, task, count);
            let is_right = |count: usize| difference(count).map(|it| it.is_none());
            let (all, in_turn) = (task.steps.len() - 1, LINES_TRIED_IN_TURN.min(task.steps.len() - 1));
            let early =
                itertools::process_results((1..=in_turn).map(is_right), |mut rights| rights.position(|it| !it))?;
            let count = match early {
                Some(index) => index + 1,
                None if all == in_turn || is_right(all)? => continue,
                None => first_failing(in_turn..all, is_right)?,
            };
            let Some(Comparison { missing, unexpected, .. }) = difference(count)? else { continue };
            let step = task.steps.start + count - 1;
            return Ok(Some(Parting { job: 0, step, misstep: Misstep::SoFar, expected: missing, actual: unexpected }));
        }
        Ok(None)
    }

    /// How a reducer goes wrong on the first `count` lines of a task. One that fails on so few is given the benefit.
    fn difference_after(&self, reducer: &Script, task: &RecordedTask, count: usize) -> Result<Option<Comparison>> {
        let (job, steps) = (self.recording.first_job(), task.steps.start..task.steps.start + count);
        let input = bstr::concat(job.steps[steps.clone()].iter().flat_map(|step| [&step.read[..], b"\n"]));
        let own = Task { number: task.number, reducers: job.job.reducers(), ..Task::default() };
        let variables = job.job.streaming.variables(&own, job.excerpt.splits.len(), &job.excerpt.urls());
        let ended = reducer.run(
            &variables,
            &input,
            Limits::new(self.recording.chain.time_limit(), input.len(), self.progress),
        )?;
        let comparison = self.compare(&self.lines_read(steps), &Printed::of(escaped(&ended.stdout)))?;
        Ok(comparison.filter(|it| it.differs() && ended.failure.is_none()))
    }

    /// Whether a part of a reducer's input is just what some of the lines make, so that it has a right answer.
    fn has_a_record_for_each_line(&self) -> bool {
        let job = self.recording.first_job();
        let mut mapping = job.steps[job.steps_of(ScriptRole::Mapper)].iter();
        self.recording.jobs.len() == 1
            && job.steps_of(ScriptRole::Combiner).is_empty()
            && self.exercise.material.as_ref().is_some_and(|it| it.whole_side.is_none())
            && mapping.all(|step| step.printed.len() <= usize::from(!step.is_end()))
    }

    fn lines_read(&self, steps: Range<usize>) -> Vec<usize> {
        self.recording.first_job().lines_behind_reads(steps)
    }

    fn is_right(&self, lines: &[usize], result: &Printed) -> Result<bool> {
        Ok(self.compare(lines, result)?.is_some_and(|it| !it.differs()))
    }

    /// `None` if the right answer for the lines that these steps read is not known.
    fn compare(&self, lines: &[usize], result: &Printed) -> Result<Option<Comparison>> {
        self.progress.check()?;
        let case = self.case_of(lines);
        let answer = match &self.exercise.oracle {
            Oracle::File(all, answer) if text_of(all) == text_of(&case) => Answer::Known(answer.clone()),
            oracle => oracle.answer(&case, None)?,
        };
        let Answer::Known(answer) = answer else { return Ok(None) };
        let comparison = self.form.compare(&answer, result, || input_text(&case));
        if comparison.differs() || !(comparison.is_not_added || comparison.is_reordered) {
            return Ok(Some(comparison));
        }
        // The rows are there, but in the wrong form.
        let [missing, unexpected] =
            [&answer, result].map(|it| it.text().lines().map(|line| line.trim_end().into()).collect());
        Ok(Some(Comparison { distance: 1.0, missing, unexpected, ..comparison }))
    }

    /// The lines that some steps read, less headers, which a case gets from its files.
    fn case_of(&self, steps: &[usize]) -> Case {
        let (job, files) = (self.recording.first_job(), &self.exercise.loader.files);
        case(steps.iter().filter_map(|step| {
            let StepOrigin::Line { id, file, number } = job.steps[*step].origin else { return None };
            let own = &job.excerpt.inputs[id.input].files[file];
            let file =
                files.iter().position(|it| it.name() == &*own.source.name || it.name() == own.path.as_os_str())?;
            let (read, side) = (&job.steps[*step].read, files[file].side);
            let text = files[file].encoding.map_or_else(|| read.clone(), |it| it.decode(read).0.as_bytes().into());
            let is_header = number <= hadoop_lines(&files[file].preamble).count() as u64;
            (!is_header).then(|| CaseLine { file, side, number: Some(number), key: [].into(), text })
        }))
    }
}

/// The steps that read a line, less those whose records are outside a sample. `None` if a line's are only partly in it.
fn lines_that_count(job: &RecordedJob) -> Option<Vec<usize>> {
    let (mut lines, is_sample) =
        (Vec::new(), matches!(job.excerpt.coverage, Coverage::Keys { .. }) && job.job.reducers() > 0);
    for step in job.line_steps.iter().flatten() {
        let records = &job.printed[job.steps[*step].printed.clone()];
        match records.iter().filter(|record| record.reader.is_some() || !is_sample).count() {
            kept if kept == records.len() => lines.push(*step),
            0 => {}
            _ => return None,
        }
    }
    Some(lines)
}

fn result_of(job: &RecordedJob) -> Printed {
    let parts = job.output_in_order().into_iter().chunk_by(|line| job.part_of(*line));
    let parts = parts.into_iter().map(|(_, lines)| lines.map(|line| escaped(&job.printed[line].text) + "\n").collect());
    Printed { parts: parts.collect(), discounted: Vec::new() }
}

/// The lines of a job's output that some rows, as a comparison spells them, were read from.
fn lines_with(job: &RecordedJob, rows: &[String]) -> impl Iterator<Item = usize> {
    let rows: HashSet<Vec<&[u8]>> = rows.iter().map(|row| words_in(row.as_bytes()).collect()).collect();
    job.output.clone().filter(move |line| {
        let (text, words) = (&job.printed[*line].text, words_in(&job.printed[*line].text).collect_vec());
        // An object of totals holds many rows.
        let is_among = |row: &Vec<&[u8]>| !row.is_empty() && words.windows(row.len()).any(|some| some == row);
        rows.contains(&words) || (text.contains_str("{") && rows.iter().any(is_among))
    })
}

/// A number that fails a test which the one before it passes. The start of `range` passes, and its end fails.
fn first_failing(range: Range<usize>, passes: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let Range { start: mut passing, end: mut failing } = range;
    while failing > passing + 1 {
        let middle = passing.midpoint(failing);
        *if passes(middle)? { &mut passing } else { &mut failing } = middle;
    }
    Ok(failing)
}
