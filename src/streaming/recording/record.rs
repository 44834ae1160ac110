//! Running one job on an excerpt, with every task watched.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::excerpt::{Coverage, Excerpt};
use super::job::{PrintedLine, RecordedJob, RecordedTask, ScriptSource, ScriptStep, StepOrigin};
use crate::input::{LineId, Progress, Source};
use crate::streaming::chain::{ScriptJob, ScriptRole};
use crate::streaming::rules::Task;
use crate::streaming::script::{Script, Site, Watched};
use crate::text::commas;

const MOST_PRINTED_LINES: usize = 1_000_000;
/// Of what a script printed in the step in which it had to be stopped, this many lines are kept.
const RUNAWAY_LINES: usize = 200;

/// What one task is given.
struct Assignment {
    task: Task,
    partition: u32,
    input: Option<usize>,
    lines: Vec<Given>,
}

struct Given {
    text: Arc<[u8]>,
    key_length: usize,
    origin: StepOrigin,
}

struct Recorder<'a> {
    recorded: RecordedJob,
    /// In the order of [`ScriptRole`].
    scripts: [Option<Script>; 3],
    time: Duration,
    progress: &'a Progress,
}

impl RecordedJob {
    /// A script that fails is part of the recording. Each step may take `time`.
    pub fn record(job: &ScriptJob, excerpt: Excerpt, site: &Site, time: Duration, progress: &Progress) -> Result<Self> {
        let scripts = job.scripts(site);
        let source_of = |script: &Option<Script>| {
            let (name, text) = script.as_ref()?.sources().into_iter().next()?;
            let file = Source::at(&site.file(&name)?.canonicalize().ok()?, None).ok()?;
            Some(ScriptSource { name, file, text })
        };
        let recorded = Self {
            job: job.clone(),
            sources: scripts.each_ref().map(source_of),
            line_steps: vec![Vec::new(); excerpt.inputs.len()],
            excerpt,
            tasks: Vec::new(),
            steps: Vec::new(),
            printed: Vec::new(),
            output: 0..0,
        };
        let mut recorder = Recorder { recorded, scripts, time, progress };
        recorder.run_stages()?;
        Ok(recorder.recorded)
    }
}

impl Recorder<'_> {
    fn run_stages(&mut self) -> Result<()> {
        let mapped = self.run_stage(ScriptRole::Mapper, self.splits())?;
        if self.recorded.job.reducers() == 0 {
            self.recorded.output = mapped;
            return Ok(());
        }
        let mut segments = self.segments(mapped);
        let combines = if self.recorded.job.combiner.is_some() { self.recorded.excerpt.combines } else { 0 };
        for _ in 0..combines {
            let combined = self.run_stage(ScriptRole::Combiner, segments)?;
            segments = self.segments(combined);
        }
        self.recorded.output = self.run_stage(ScriptRole::Reducer, self.merged(segments))?;
        self.run_stage(ScriptRole::Reducer, self.idle_reducer().into_iter().collect()).map(drop)
    }

    /// Hadoop starts a reducer that has no input too, and throws its output away. One stands for all of them.
    fn idle_reducer(&self) -> Option<Assignment> {
        let busy = self.recorded.tasks_of(ScriptRole::Reducer).map(|task| task.partition).collect_vec();
        // In a sample, a reducer may be idle that has other keys in the whole input.
        let is_whole = matches!(self.recorded.excerpt.coverage, Coverage::Whole);
        let idle = (0..self.recorded.job.reducers()).find(|it| is_whole && busy.binary_search(it).is_err())?;
        Some(self.reducer(idle, Vec::new()))
    }

    fn reducer(&self, partition: u32, lines: Vec<Given>) -> Assignment {
        let task = Task { number: partition as usize, reducers: self.recorded.job.reducers(), ..Task::default() };
        Assignment { task, partition, input: None, lines }
    }

    fn splits(&self) -> Vec<Assignment> {
        let RecordedJob { job, excerpt, .. } = &self.recorded;
        let mut ordinals = vec![0..; excerpt.inputs.len()];
        let mut assignments = Vec::new();
        for split in &excerpt.splits {
            let (input, file, described) = (split.input, split.file, Some(split.described.clone()));
            let given = |((number, text), ordinal): (&(u64, Arc<[u8]>), u64)| {
                let origin = StepOrigin::Line { id: LineId { input, ordinal }, file, number: *number };
                Given { text: Arc::clone(text), key_length: text.len(), origin }
            };
            let task = Task { is_map: true, number: split.number, reducers: job.reducers(), split: described };
            let lines = split.lines.iter().zip(&mut ordinals[input]).map(given).collect();
            assignments.push(Assignment { task, partition: 0, input: Some(input), lines });
        }
        assignments
    }

    /// For each task that printed some of these lines, its records for each reducer. A mapper's are sorted.
    fn segments(&self, printed: Range<usize>) -> Vec<Assignment> {
        let RecordedJob { job, excerpt, tasks, steps, printed: lines, .. } = &self.recorded;
        let streaming = &job.streaming;
        let addressed = printed.filter_map(|index| {
            let (text, task) = (&lines[index].text, steps[lines[index].step].task);
            let is_mapped = tasks[task].role == ScriptRole::Mapper;
            let record = if is_mapped { &streaming.from_mapper } else { &streaming.from_reducer }.record(text);
            if let (true, Coverage::Keys { keys, .. }) = (is_mapped, &excerpt.coverage) {
                keys.get(&streaming.uniting_key(record))?;
            }
            let partition = if is_mapped {
                streaming.partitioner.reducer_of(record.key, job.reducers())
            } else {
                tasks[task].partition
            };
            let text = streaming.reducer_line(record.key, record.value)[..3].concat().into();
            Some(((task, partition), Given { text, key_length: record.key.len(), origin: StepOrigin::Printed(index) }))
        });
        let segment = |((task, partition), mut lines): ((usize, u32), Vec<Given>)| {
            let RecordedTask { role, number, input, .. } = tasks[task];
            if role == ScriptRole::Mapper {
                lines.sort_by(|a, b| streaming.comparator.compare(a.key(), b.key()));
            }
            let split = excerpt.splits.iter().find(|split| split.number == number).map(|it| it.described.clone());
            Assignment { task: Task { is_map: true, number, reducers: job.reducers(), split }, partition, input, lines }
        };
        addressed.into_group_map().into_iter().sorted_by_key(|(address, _)| *address).map(segment).collect()
    }

    /// What each reducer that has input reads. Of equal keys, an earlier segment's come first.
    fn merged(&self, segments: Vec<Assignment>) -> Vec<Assignment> {
        let RecordedJob { job, excerpt, .. } = &self.recorded;
        let compare = |a: &Given, b: &Given| job.streaming.comparator.compare(a.key(), b.key());
        let mut places =
            excerpt.value_order.iter().map(Vec::as_slice).zip(0..).into_grouping_map().collect::<VecDeque<_>>();
        let merge = |(partition, segments): (u32, Vec<Assignment>)| {
            let numbered =
                segments.into_iter().enumerate().map(|(nth, it)| it.lines.into_iter().map(move |it| (it, nth)));
            let merged = numbered.kmerge_by(|a, b| compare(&a.0, &b.0).then(a.1.cmp(&b.1)).is_lt());
            let mut lines = merged.map(|(line, _)| line).collect_vec();
            for values in lines.chunk_by_mut(|a, b| compare(a, b).is_eq()) {
                values.sort_by_cached_key(|it| {
                    places.get_mut(&*it.text).and_then(VecDeque::pop_front).unwrap_or(usize::MAX)
                });
            }
            self.reducer(partition, lines)
        };
        let by_partition = segments.into_iter().into_group_map_by(|segment| segment.partition);
        by_partition.into_iter().sorted_by_key(|(partition, _)| *partition).map(merge).collect()
    }

    /// Returns the lines that the stage printed. After a failure, no stage is run.
    fn run_stage(&mut self, role: ScriptRole, assignments: Vec<Assignment>) -> Result<Range<usize>> {
        let (RecordedJob { job, excerpt, .. }, first) = (&self.recorded, self.recorded.printed.len());
        let (Some(script), None) = (&self.scripts[role as usize], self.recorded.failed_task()) else {
            return Ok(first..first);
        };
        let urls = excerpt.urls();
        let watch = |Assignment { task, lines, .. }: &Assignment| {
            let input = bstr::concat(lines.iter().flat_map(|line| [&line.text[..], b"\n"]));
            let variables = job.streaming.variables(task, excerpt.splits.len(), &urls);
            script.watch(&variables, &input, self.time, self.progress).with_context(|| format!("cannot run the {role}"))
        };
        let watched: Vec<Watched> = assignments.par_iter().with_max_len(1).map(watch).collect::<Result<_>>()?;
        let counts = |(it, watched): &(Assignment, Watched)| {
            role == ScriptRole::Mapper || !it.lines.is_empty() || watched.failure.is_some()
        };
        assignments
            .into_iter()
            .zip(watched)
            .filter(counts)
            .try_for_each(|(assignment, watched)| self.add(role, assignment, watched))?;
        Ok(first..self.recorded.printed.len())
    }

    fn add(&mut self, role: ScriptRole, assignment: Assignment, watched: Watched) -> Result<()> {
        let RecordedJob { tasks, steps, printed, line_steps, .. } = &mut self.recorded;
        let Watched { stdout, stderr, states, last_step, failure, timing } = watched;
        let [mut stdout, mut stderr] = [&stdout, &stderr].map(|stream| stream.lines(last_step).peekable());
        let (first, mut states) = (steps.len(), states.into_iter());
        let end = Given { text: Arc::default(), key_length: 0, origin: StepOrigin::EndOfInput };
        for (nth, Given { text, key_length, origin }) in assignment.lines.into_iter().chain([end]).enumerate() {
            let (step, first_printed) = (steps.len(), printed.len());
            let is_runaway = nth == last_step && failure.is_some_and(|cause| cause.is_runaway());
            let [own, stderr] = [&mut stdout, &mut stderr].map(|lines| {
                let own = lines.peeking_take_while(move |(step, _)| *step == nth).map(|(_, line)| Arc::from(line));
                own.take(if is_runaway { RUNAWAY_LINES } else { MOST_PRINTED_LINES + 1 })
            });
            printed.extend(own.map(|text| PrintedLine { text, step, reader: None }));
            ensure!(
                printed.len() <= MOST_PRINTED_LINES,
                "the scripts print over {} lines, which is too many to record; `joinscope run` takes any number",
                commas(MOST_PRINTED_LINES)
            );
            match origin {
                StepOrigin::Line { id, .. } => line_steps[id.input].push(step),
                StepOrigin::Printed(line) => printed[line].reader = Some(step),
                StepOrigin::EndOfInput => {}
            }
            steps.push(ScriptStep {
                task: tasks.len(),
                origin,
                read: text,
                key_length,
                printed: first_printed..printed.len(),
                stderr: stderr.collect(),
                python: states.next().flatten(),
            });
        }
        let Assignment { task: Task { number, .. }, partition, input, .. } = assignment;
        let (steps, last_step) = (first..steps.len(), first + last_step);
        tasks.push(RecordedTask {
            role,
            number,
            partition,
            input,
            steps,
            last_step,
            failure,
            timing,
            key_index: OnceLock::new(),
        });
        Ok(())
    }
}

impl Given {
    fn key(&self) -> &[u8] {
        &self.text[..self.key_length]
    }
}
