//! One run of a whole job on some lines: map, combine, shuffle and reduce.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use bstr::ByteSlice;
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::runner::{Failure, Output, Runner};
use super::setup::{Feed, Isolation, Setup, SideRecord};
use crate::check::compare::Printed;
use crate::check::inputs::{CaseLine, File, by_file, keys, only, text_of};
use crate::input::{escaped, lock};
use crate::job::Side;
use crate::streaming::{
    Chain, FailureCause, InputSplit, KeyValue, ScriptRole, Streaming, Task, hadoop_lines, part_file,
};

/// Isolating more keys than this would take too many runs.
const MOST_JOBS: usize = 6;
const MOST_PARTITIONS: usize = 30;
/// What a renamed sentinel's key starts with, before and after. Digits leave a numeric key a number.
const KEY_PREFIXES: [&[u8]; 2] = [b"10", b"99"];
const MOST_REMEMBERED_LINES: usize = 20_000;

/// The stages of a run, as far as it got.
#[derive(Default)]
pub struct Run {
    pub mapped: Option<Vec<Mapped>>,
    /// What the mapper printed for the sentinels before and after.
    pub sentinels: [Vec<Mapped>; 2],
    pub reducer_inputs: Vec<Vec<u8>>,
    pub result: Printed,
    /// What the combiner and reducer printed on stderr.
    pub later_stderr: Vec<(ScriptRole, Arc<str>)>,
    pub failure: Option<Failure>,
    /// The setup isolates keys, and there are too many.
    pub is_skipped: bool,
}

#[derive(Clone)]
pub struct Mapped {
    /// The index of the file that the mapper read, or read first.
    pub file: usize,
    pub output: Output,
}

type Memory = HashMap<(usize, Arc<[u8]>), Arc<[u8]>>;

pub struct Pipeline {
    pub runner: Arc<Runner>,
    pub streaming: Streaming,
    pub files: Arc<[File]>,
    /// The chain's further jobs.
    later: Arc<[Pipeline]>,
    /// The line that each line of each file maps to, while the mapper prints as many lines as it reads.
    memory: Mutex<Option<Memory>>,
}

impl Pipeline {
    pub fn new(chain: &Chain, files: &Arc<[File]>) -> Self {
        let of_job = |job: usize, later| Self {
            runner: Runner::new(chain, job).into(),
            streaming: chain.jobs[job].streaming.clone(),
            files: Arc::clone(files),
            later,
            memory: Some(Memory::new()).into(),
        };
        of_job(0, (1..chain.jobs.len()).map(|job| of_job(job, Arc::default())).collect())
    }

    /// The same scripts, with other options for the first job.
    pub fn with(&self, streaming: Streaming) -> Self {
        let (runner, files, later) = (Arc::clone(&self.runner), Arc::clone(&self.files), Arc::clone(&self.later));
        Self { runner, streaming, files, later, memory: Some(Memory::new()).into() }
    }

    pub fn of_job(&self, job: usize) -> &Self {
        job.checked_sub(1).map_or(self, |later| &self.later[later])
    }

    pub fn has(&self, role: ScriptRole) -> bool {
        self.runner.script(role).is_some()
    }

    /// Fails only if a script cannot be started; a script that fails is part of the run.
    ///
    /// With `recalls`, the mapper is not run on lines that it has seen, and is taken to print what it did then.
    pub fn run(&self, case: &[CaseLine], setup: &Setup, recalls: bool) -> Result<Run> {
        let mut run = Run::default();
        let ended = match setup.isolation {
            Some(Isolation::ByLine) if keys(case).len() > MOST_JOBS => return Ok(Run { is_skipped: true, ..run }),
            Some(Isolation::ByLine) => (keys(case).into_iter().sorted())
                .try_for_each(|key| self.extend(&mut run, &only(case, |line| line.key == *key), setup, recalls)),
            _ => self.extend(&mut run, case, setup, recalls),
        };
        let ended = ended.and_then(|()| self.later.iter().try_for_each(|later| later.go_on(&mut run, setup)));
        run.failure = ended.err().map(anyhow::Error::downcast).transpose()?;
        Ok(run)
    }

    /// Hadoop starts a reducer that has no input too, and throws its output away.
    pub fn idle_reducer(&self, reducers: u32) -> Result<Option<Failure>> {
        let task = Task { reducers, ..Task::default() };
        self.execute(ScriptRole::Reducer, &task, Feed::Files, b"").err().map(anyhow::Error::downcast).transpose()
    }

    pub fn forget(&self) {
        self.runner.forget();
        self.later.iter().for_each(Self::forget);
        lock(&self.memory).iter_mut().for_each(Memory::clear);
    }

    /// Runs this, a later job of a chain, on the result so far. It has one reducer unless the user gave it more.
    fn go_on(&self, run: &mut Run, setup: &Setup) -> Result<()> {
        let Printed { mut parts, discounted } = std::mem::take(&mut run.result);
        // A sentinel's rows can be taken out only where they stand by themselves.
        for row in discounted.iter().flat_map(|rows| rows.split_inclusive('\n')) {
            let start_in =
                |part: &str| part.match_indices(row).map(|it| it.0).find(|at| *at == 0 || part[..*at].ends_with('\n'));
            match parts.iter_mut().find_map(|part| Some((start_in(part)?, part))) {
                Some((start, part)) => part.replace_range(start..start + row.len(), ""),
                None => run.is_skipped = true,
            }
        }
        if run.is_skipped {
            return Ok(());
        }
        let reducers = if self.has(ScriptRole::Reducer) { self.streaming.reducers.unwrap_or(1) } else { 0 };
        let map = |(number, part): (usize, &String)| {
            let url = InputSplit::url_of(part_file(number as u32).as_ref());
            let task =
                Task { is_map: true, number, reducers, split: Some(InputSplit { url, start: 0, length: part.len() }) };
            Ok(Mapped { file: 0, output: self.execute(ScriptRole::Mapper, &task, Feed::Files, part.as_bytes())? })
        };
        let mapped: Vec<Mapped> = parts.par_iter().enumerate().map(map).collect::<Result<_>>()?;
        if reducers == 0 {
            run.result.parts = self.parts_of_mappers(&mapped);
            return Ok(());
        }
        let combines = if self.has(ScriptRole::Combiner) { setup.combines.max(u8::from(!setup.is_pipe)) } else { 0 };
        let setup = Setup { reducers, combines, order: setup.order, is_pipe: setup.is_pipe, ..Setup::PLAIN };
        let inputs = self.shuffle(&mapped, &setup, &mut run.later_stderr)?.unwrap_or_default();
        run.result.parts =
            self.reduce_all(&inputs, &setup)?.iter().map(|output| self.part_of_reducer(output)).collect();
        Ok(())
    }

    fn parts_of_mappers(&self, mapped: &[Mapped]) -> Vec<String> {
        mapped.iter().map(|it| self.part(self.streaming.from_mapper.records(&it.output.stdout))).collect()
    }

    fn part_of_reducer(&self, output: &Output) -> String {
        self.part(self.streaming.from_reducer.records(&output.stdout))
    }

    fn reduce_all(&self, inputs: &[Vec<u8>], setup: &Setup) -> Result<Vec<Output>> {
        let reduce = |(number, input): (usize, &Vec<u8>)| {
            let task = Task { number: number % setup.reducers as usize, reducers: setup.reducers, ..Task::default() };
            if input.is_empty() {
                Ok(Output::default())
            } else {
                self.execute(ScriptRole::Reducer, &task, setup.feed, input)
            }
        };
        inputs.par_iter().enumerate().map(reduce).collect()
    }

    /// Adds a job on `case` to `run`.
    fn extend(&self, run: &mut Run, case: &[CaseLine], setup: &Setup, recalls: bool) -> Result<()> {
        let mapped = self.map(case, setup, recalls)?;
        run.mapped.get_or_insert_default().extend(mapped.iter().cloned());
        if !self.has(ScriptRole::Reducer) {
            run.result.parts.extend(self.parts_of_mappers(&mapped));
            return self.require_text(case, &mapped, Ok(&[]));
        }
        let Some(inputs) = self.shuffle(&mapped, setup, &mut run.later_stderr)? else {
            run.is_skipped = true;
            return Ok(());
        };
        let feed = if setup.feed == Feed::Splits { Feed::Files } else { setup.feed };
        let (whole, mut edges) =
            (Setup { feed, reducers: 1, isolation: None, ..setup.clone() }, [Vec::new(), Vec::new()]);
        for (index, lines) in [&setup.before, &setup.after].into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            run.sentinels[index] = self.map(lines, &whole, recalls)?;
            edges[index] = self.shuffle(&run.sentinels[index], &whole, &mut Vec::new())?.unwrap_or_default().concat();
            if setup.renames_sentinels {
                edges[index] =
                    bstr::concat(edges[index].lines_with_terminator().flat_map(|line| [KEY_PREFIXES[index], line]));
            }
        }
        let padded =
            |input: Vec<u8>| if input.is_empty() { input } else { [&edges[0][..], &input, &edges[1]].concat() };
        let inputs = inputs.into_iter().map(padded).collect_vec();
        run.reducer_inputs.extend(inputs.iter().cloned());

        let outputs = self.reduce_all(&inputs, setup);
        run.result.parts.extend(outputs.iter().flatten().map(|output| self.part_of_reducer(output)));
        self.require_text(case, &mapped, outputs.as_deref())?;
        run.later_stderr.extend(outputs?.into_iter().map(|output| (ScriptRole::Reducer, output.stderr)));
        let busy = inputs.iter().filter(|input| !input.is_empty()).count();
        if setup.has_sentinel() && busy > 0 {
            let alone = self.reduce_all(&[edges.concat()], setup)?;
            run.result.discounted.extend(std::iter::repeat_n(self.part_of_reducer(&alone[0]), busy));
        }
        Ok(())
    }

    /// Map output that is not text is a fault only if it is the result, or the reducer fails on it or prints non-text
    /// too.
    fn require_text(
        &self,
        case: &[CaseLine],
        mapped: &[Mapped],
        reduced: Result<&[Output], &anyhow::Error>,
    ) -> Result<()> {
        let is_text = |output: &Output| self.decoded(&output.stdout).1;
        let is_mapper_text = || mapped.iter().all(|it| is_text(&it.output));
        let role = match reduced {
            Ok(outputs) if !outputs.is_empty() && outputs.iter().all(is_text) => return Ok(()),
            _ if !is_utf8_text(&text_of(case)) => return Ok(()),
            _ if !is_mapper_text() => ScriptRole::Mapper,
            Ok([_, ..]) => ScriptRole::Reducer,
            _ => return Ok(()),
        };
        Err(Failure { job: 0, role, cause: FailureCause::NotText, stderr: String::new() }.into())
    }

    pub fn map(&self, case: &[CaseLine], setup: &Setup, recalls: bool) -> Result<Vec<Mapped>> {
        let (feed, reducers) = (setup.feed, if self.has(ScriptRole::Reducer) { setup.reducers } else { 0 });
        let input = |lines: &[CaseLine], is_first: bool| {
            let file = &self.files[lines[0].file];
            file.as_handed_over([if is_first { &file.preamble[..] } else { b"" }, &text_of(lines)].concat(), is_first)
        };
        if let Feed::Concatenated(first) = feed {
            let files = by_file(case).sorted_by_key(|lines| self.files[lines[0].file].side != first).collect_vec();
            let text = bstr::concat(files.iter().map(|lines| input(lines, true)));
            let output =
                self.execute(ScriptRole::Mapper, &Task { is_map: true, reducers, ..Task::default() }, feed, &text)?;
            return Ok(vec![Mapped { file: files.first().map_or(0, |lines| lines[0].file), output }]);
        }
        let mut splits = Vec::new();
        for lines in by_file(case) {
            let (file, mut start) = (lines[0].file, 0);
            for (nth, lines) in feed.splits(lines, &self.streaming).into_iter().enumerate() {
                let text = input(&lines, start == 0);
                let split = Some(InputSplit { url: self.files[file].url(), start, length: text.len() });
                start += text.len();
                splits.push((
                    lines,
                    Task { is_map: true, number: feed.task_number(file, nth, &self.streaming), reducers, split },
                    text,
                ));
            }
        }
        let map_split = |(lines, task, text): &(Vec<CaseLine>, Task, Vec<u8>)| {
            let is_usual = feed == Feed::Files && reducers <= 1;
            let output = match self.recall(lines).filter(|_| recalls && is_usual) {
                Some(stdout) => Output { stdout, ..Output::default() },
                None => self.execute(ScriptRole::Mapper, task, feed, text)?,
            };
            if is_usual {
                self.remember(lines, &output.stdout);
            }
            Ok(Mapped { file: lines[0].file, output })
        };
        splits.par_iter().map(map_split).collect()
    }

    fn recall(&self, lines: &[CaseLine]) -> Option<Arc<[u8]>> {
        let memory = lock(&self.memory);
        let outputs = lines.iter().map(|line| memory.as_ref()?.get(&(line.file, Arc::clone(&line.text))));
        Some(bstr::concat(outputs.collect::<Option<Vec<_>>>()?).into())
    }

    fn remember(&self, input: &[CaseLine], output: &[u8]) {
        let mut memory = lock(&self.memory);
        memory.take_if(|_| !output.ends_with(b"\n") || output.lines().count() != input.len());
        if let Some(memory) = memory.as_mut().filter(|_| input.len() <= MOST_REMEMBERED_LINES) {
            for (line, mapped) in input.iter().zip(output.lines_with_terminator()) {
                memory.entry((line.file, Arc::clone(&line.text))).or_insert_with(|| mapped.into());
            }
        }
    }

    /// What each reducer reads. `None` if the setup isolates keys, and there are too many.
    fn shuffle(
        &self,
        mapped: &[Mapped],
        setup: &Setup,
        stderr: &mut Vec<(ScriptRole, Arc<str>)>,
    ) -> Result<Option<Vec<Vec<u8>>>> {
        let (streaming, mut hashes) = (&self.streaming, Vec::new());
        let is_isolated = setup.isolation == Some(Isolation::ByPartition);
        let partitions = if is_isolated { MOST_PARTITIONS } else { setup.reducers as usize };
        let mut spills: Vec<Vec<Vec<SideRecord>>> = vec![vec![Vec::new(); mapped.len()]; partitions];
        for (mapper, Mapped { file, output }) in mapped.iter().enumerate() {
            for record in streaming.from_mapper.records(&output.stdout) {
                let hash = streaming.partitioner.hash(record.key);
                hashes.extend((is_isolated && !hashes.contains(&hash)).then_some(hash));
                let partition =
                    hashes.iter().position(|it| *it == hash).unwrap_or(hash.reducer(setup.reducers) as usize);
                let Some(spills) = spills.get_mut(partition) else { return Ok(None) };
                spills[mapper].push((record, self.files[*file].side));
            }
        }
        spills.truncate(if is_isolated { hashes.len() } else { partitions });
        let gather = |mut spills: Vec<Vec<SideRecord>>| {
            spills.retain(|spill| !spill.is_empty());
            spills.iter_mut().for_each(|spill| spill.sort_by(|a, b| setup.compare(streaming, a, b)));
            let combined: Vec<(Output, Side)> = (spills.par_iter().filter(|_| setup.combines > 0))
                .map(|spill| Ok((self.combine(spill.clone(), setup)?, spill[0].1)))
                .collect::<Result<_>>()?;
            let recut = combined.iter().map(|(output, side)| self.recut(output, *side));
            let spills = if setup.combines > 0 { recut.collect() } else { spills };
            // A merge, not a sort: a combiner that disturbs the order disturbs the reducer's input.
            let merged = spills.into_iter().kmerge_by(|a, b| setup.compare(streaming, a, b).is_lt());
            let said = combined.iter().map(|(output, _)| (ScriptRole::Combiner, Arc::clone(&output.stderr)));
            Ok((setup.framed(streaming, merged.collect()), said.collect_vec()))
        };
        let (inputs, said): (Vec<_>, Vec<_>) = spills.into_par_iter().map(gather).collect::<Result<_>>()?;
        stderr.extend(said.concat());
        Ok(Some(inputs))
    }

    fn combine(&self, spill: Vec<SideRecord>, setup: &Setup) -> Result<Output> {
        let (task, side) = (Task { is_map: true, reducers: setup.reducers, ..Task::default() }, spill[0].1);
        let once = |input: Vec<u8>| self.execute(ScriptRole::Combiner, &task, setup.feed, &input);
        let first = once(setup.framed(&self.streaming, spill))?;
        (1..setup.combines).try_fold(first, |output, _| once(setup.framed(&self.streaming, self.recut(&output, side))))
    }

    fn recut<'o>(&self, combined: &'o Output, side: Side) -> Vec<SideRecord<'o>> {
        self.streaming.from_reducer.records(&combined.stdout).map(|record| (record, side)).collect()
    }

    fn part<'o>(&self, records: impl Iterator<Item = KeyValue<'o>>) -> String {
        self.decoded(&bstr::concat(records.flat_map(|it| self.streaming.part_line(it)))).0
    }

    /// What a script read or printed, and whether it is text in UTF-8 or in the files' own encoding.
    pub fn decoded(&self, bytes: &[u8]) -> (String, bool) {
        let own = self.files.iter().filter(|file| !file.is_utf16()).find_map(|file| file.encoding);
        match own
            .filter(|_| !is_utf8_text(bytes))
            .and_then(|it| it.decode_without_bom_handling_and_without_replacement(bytes))
        {
            Some(text) => (text.into_owned(), true),
            None => (escaped(bytes), is_utf8_text(bytes)),
        }
    }

    fn execute(&self, role: ScriptRole, task: &Task, feed: Feed, input: &[u8]) -> Result<Output> {
        let variables = || {
            let urls = self.files.iter().map(File::url).collect_vec();
            self.streaming.variables(task, urls.len() * feed.maps_per_file(&self.streaming), &urls)
        };
        self.runner.run(role, (task, &self.streaming.properties), variables, input)
    }
}

impl Run {
    pub fn map_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.mapped.iter().flatten().flat_map(|it| hadoop_lines(&it.output.stdout))
    }

    pub fn has_result(&self) -> bool {
        self.failure.is_none() && !self.is_skipped
    }

    /// Whether the side was mapped, and nothing came of it.
    pub fn is_silent(&self, side: Side, files: &[File]) -> bool {
        let mut outputs = self.mapped.iter().flatten().filter(|it| files[it.file].side == side).peekable();
        outputs.peek().is_some() && outputs.all(|it| it.output.stdout.trim().is_empty())
    }
}

fn is_utf8_text(bytes: &[u8]) -> bool {
    bytes.is_utf8() && !bytes.contains(&0)
}
