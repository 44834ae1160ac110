//! One run of the scripts on some lines, in one of the ways that Hadoop may run them.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::setup::{Feed, Setup};
use crate::check::inputs::{CaseLine, File, by_file, text_of};
use crate::input::{escaped, lock};
use crate::job::Side;
use crate::streaming::{FailureCause, KeyValue, Limits, Streaming, hadoop_lines, script};

/// A script may print this much, plus [`OUTPUT_PER_BYTE`] for each byte of its input and of the right answer.
const OUTPUT_BYTES: usize = 8 << 20;
const OUTPUT_PER_BYTE: usize = 32;

type SharedBytes = Arc<[u8]>;

/// Shell commands.
#[derive(Clone, Debug)]
pub struct Scripts {
    pub mapper: String,
    pub combiner: Option<String>,
    pub reducer: String,
    /// The limit for one run of one script, which gets as long again for each MiB that it reads.
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScriptRole {
    Mapper,
    Combiner,
    Reducer,
}

/// What a run may give up for speed.
#[derive(Clone, Copy, Default)]
pub struct Shortcuts {
    /// Reuse the earlier map output of lines that the mapper has already seen.
    pub recalls: bool,
    /// A script that is far slower than any run so far is taken to hang.
    pub is_impatient: bool,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub role: ScriptRole,
    pub cause: FailureCause,
    pub stderr: String,
    /// The file that a mapper was reading.
    pub file: Option<usize>,
}

/// The stages of a run, as far as it got.
#[derive(Default)]
pub struct Run {
    /// What each mapper printed, and the side that it read.
    pub mapped: Option<Vec<(Side, SharedBytes)>>,
    pub reducer_inputs: Vec<Vec<u8>>,
    /// The text of each part file.
    pub parts: Vec<String>,
    pub failure: Option<Failure>,
}

pub struct Pipeline<'a> {
    pub scripts: &'a Scripts,
    pub streaming: &'a Streaming,
    pub files: &'a [File],
    /// The size of the largest right answer so far.
    pub answer_bytes: AtomicUsize,
    slowest_millis: AtomicU64,
    /// By a hash of role, split and input. An entry stays locked while its script runs, so that none runs twice.
    outputs: Mutex<HashMap<u64, Arc<Mutex<Option<ScriptOutput>>>>>,
    /// The line that each line of each file maps to, where a mapper printed as many lines as it read.
    memory: Mutex<HashMap<(usize, SharedBytes), SharedBytes>>,
}

type ScriptOutput = Result<SharedBytes, Failure>;

impl<'a> Pipeline<'a> {
    pub fn new(scripts: &'a Scripts, streaming: &'a Streaming, files: &'a [File]) -> Self {
        let (answer_bytes, slowest_millis, outputs, memory) = Default::default();
        Self { scripts, streaming, files, answer_bytes, slowest_millis, outputs, memory }
    }

    /// Fails only if a script cannot be started; a script that fails is part of the run.
    pub fn run(&self, case: &[CaseLine], setup: &Setup, shortcuts: Shortcuts) -> Result<Run> {
        let mut run = Run::default();
        run.failure = self.fill(&mut run, case, setup, shortcuts).err().map(anyhow::Error::downcast).transpose()?;
        Ok(run)
    }

    /// Hadoop starts a reducer that has no input too, and throws its output away.
    pub fn idle_reducer(&self) -> Result<Option<Failure>> {
        self.execute(ScriptRole::Reducer, None, &[], b"", Shortcuts::default())
            .err()
            .map(anyhow::Error::downcast)
            .transpose()
    }

    pub fn forget(&self) {
        lock(&self.outputs).clear();
        lock(&self.memory).clear();
    }

    pub fn command(&self, role: ScriptRole) -> &str {
        match role {
            ScriptRole::Mapper => &self.scripts.mapper,
            ScriptRole::Combiner => self.scripts.combiner.as_deref().unwrap_or("cat"),
            ScriptRole::Reducer => &self.scripts.reducer,
        }
    }

    fn fill(&self, run: &mut Run, case: &[CaseLine], setup: &Setup, shortcuts: Shortcuts) -> Result<()> {
        let mapped = run.mapped.insert(self.map(case, setup.feed, shortcuts)?);
        run.reducer_inputs = self.shuffle(mapped, setup, shortcuts)?;
        let reduce = |(number, input): (usize, &Vec<u8>)| {
            let own = [
                ("mapreduce.task.partition", number.to_string()),
                ("mapreduce.job.reduces", setup.reducers.to_string()),
            ];
            if input.is_empty() {
                Ok(SharedBytes::default())
            } else {
                self.execute(ScriptRole::Reducer, None, &own, input, shortcuts)
            }
        };
        let outputs: Result<Vec<SharedBytes>> = run.reducer_inputs.par_iter().enumerate().map(reduce).collect();

        // Map output that is not text is a fault only if the reducer then fails, or prints non-text too.
        let are_text =
            |outputs: &mut dyn Iterator<Item = &SharedBytes>| outputs.map(|it| self.decoded(it)).all(|it| it.1);
        if !outputs.as_ref().is_ok_and(|outputs| are_text(&mut outputs.iter())) && is_text(&text_of(case)) {
            let is_mappers = !are_text(&mut mapped.iter().map(|(_, output)| output));
            if is_mappers || outputs.is_ok() {
                run.parts = outputs.iter().flatten().map(|output| self.part(output)).collect();
                let role = if is_mappers { ScriptRole::Mapper } else { ScriptRole::Reducer };
                return Err(Failure { role, cause: FailureCause::NotText, stderr: String::new(), file: None }.into());
            }
        }
        run.parts = outputs?.iter().map(|output| self.part(output)).collect();
        Ok(())
    }

    fn map(&self, case: &[CaseLine], feed: Feed, shortcuts: Shortcuts) -> Result<Vec<(Side, SharedBytes)>> {
        let input = |lines: &[CaseLine], is_first: bool| {
            let file = &self.files[lines[0].file];
            file.encoded([if is_first { &file.preamble[..] } else { b"" }, &text_of(lines)].concat())
        };
        if let Feed::Concatenated(first) = feed {
            let files = by_file(case).sorted_by_key(|lines| lines[0].side != first);
            let text = bstr::concat(files.map(|lines| input(lines, true)));
            return Ok(vec![(first, self.execute(ScriptRole::Mapper, None, &[], &text, shortcuts)?)]);
        }
        let mut splits = Vec::new();
        for lines in by_file(case) {
            let mut start = 0;
            for lines in feed.splits(lines) {
                let text = input(lines, start == 0);
                start += text.len();
                splits.push((lines, start - text.len(), text));
            }
        }
        let map_split = |(number, (lines, start, text)): (usize, &(&[CaseLine], usize, Vec<u8>))| {
            let file = lines[0].file;
            if let Some(output) = self.recall(lines).filter(|_| shortcuts.recalls && feed == Feed::Files) {
                return Ok((lines[0].side, output));
            }
            let own = [
                ("mapreduce.map.input.file", self.files[file].url()),
                ("mapreduce.map.input.start", start.to_string()),
                ("mapreduce.map.input.length", text.len().to_string()),
                ("mapreduce.task.partition", number.to_string()),
            ];
            let output = self.execute(ScriptRole::Mapper, Some((file, *start)), &own, text, shortcuts)?;
            self.remember(lines, &output);
            Ok((lines[0].side, output))
        };
        splits.par_iter().enumerate().map(map_split).collect()
    }

    fn recall(&self, lines: &[CaseLine]) -> Option<SharedBytes> {
        let memory = lock(&self.memory);
        let outputs = lines.iter().map(|line| memory.get(&(line.file, Arc::clone(&line.text))));
        Some(bstr::concat(outputs.collect::<Option<Vec<_>>>()?).into())
    }

    fn remember(&self, input: &[CaseLine], output: &[u8]) {
        const MOST_LINES: usize = 20_000;
        if input.len() <= MOST_LINES && output.ends_with(b"\n") && output.lines().count() == input.len() {
            let mut memory = lock(&self.memory);
            for (line, mapped) in input.iter().zip(output.lines_with_terminator()) {
                memory.entry((line.file, Arc::clone(&line.text))).or_insert_with(|| mapped.into());
            }
        }
    }

    /// What each reducer reads.
    fn shuffle(&self, mapped: &[(Side, SharedBytes)], setup: &Setup, shortcuts: Shortcuts) -> Result<Vec<Vec<u8>>> {
        let streaming = self.streaming;
        let mut spills: Vec<Vec<Vec<KeyValue>>> = vec![vec![Vec::new(); mapped.len()]; setup.reducers as usize];
        for (mapper, (_, output)) in mapped.iter().enumerate() {
            for record in streaming.from_mapper.records(output) {
                spills[streaming.partitioner.reducer_of(record.key, setup.reducers) as usize][mapper].push(record);
            }
        }
        let gather = |mut spills: Vec<Vec<KeyValue>>| {
            spills.retain(|spill| !spill.is_empty());
            spills.iter_mut().for_each(|spill| spill.sort_by(|a, b| setup.compare(streaming, a, b)));
            let combined: Vec<SharedBytes> = (spills.par_iter().filter(|_| setup.combines > 0))
                .map(|spill| self.combine(spill.clone(), setup, shortcuts))
                .collect::<Result<_>>()?;
            let recut = combined.iter().map(|output| streaming.from_reducer.records(output).collect());
            let spills = if setup.combines > 0 { recut.collect() } else { spills };
            // A merge, not a sort: a combiner that disturbs the order disturbs the reducer's input.
            let merged = spills.into_iter().kmerge_by(|a, b| setup.compare(streaming, a, b).is_lt());
            let mut input = setup.framed(streaming, merged.collect());
            if let Some(sentinel) = setup.sentinel.as_ref().filter(|_| !input.is_empty()) {
                input.extend(setup.framed(streaming, streaming.from_mapper.records(sentinel).collect()));
            }
            Ok(input)
        };
        spills.into_par_iter().map(gather).collect()
    }

    fn combine(&self, spill: Vec<KeyValue>, setup: &Setup, shortcuts: Shortcuts) -> Result<SharedBytes> {
        let once =
            |records| self.execute(ScriptRole::Combiner, None, &[], &setup.framed(self.streaming, records), shortcuts);
        (1..setup.combines).try_fold(once(spill)?, |output, _| {
            let input = setup.framed(self.streaming, self.streaming.from_reducer.records(&output).collect());
            self.execute(ScriptRole::Combiner, None, &[], &input, shortcuts)
        })
    }

    fn part(&self, output: &[u8]) -> String {
        let records = self.streaming.from_reducer.records(output);
        self.decoded(&bstr::concat(records.flat_map(|it| [it.key, &self.streaming.to_part, it.value, b"\n"]))).0
    }

    /// What a script read or printed, and whether it is text in UTF-8 or in the files' own encoding.
    pub fn decoded(&self, bytes: &[u8]) -> (String, bool) {
        let encoding = self.files.iter().find_map(|file| file.input.source.encoding()).filter(|_| !is_text(bytes));
        match encoding.and_then(|it| it.output_encoding().decode_without_bom_handling_and_without_replacement(bytes)) {
            Some(text) => (text.into_owned(), true),
            None => (escaped(bytes), is_text(bytes)),
        }
    }

    /// `split` is a mapper's file and offset. The error is a [`Failure`] if the script is at fault.
    fn execute(
        &self,
        role: ScriptRole,
        split: Option<(usize, usize)>,
        properties: &[(&str, String)],
        input: &[u8],
        shortcuts: Shortcuts,
    ) -> Result<SharedBytes> {
        let run_hash = foldhash::quality::FixedState::default().hash_one((role, split, input));
        let entry = Arc::clone(lock(&self.outputs).entry(run_hash).or_default());
        let mut entry = lock(&entry);
        if let Some(output) = &*entry {
            return Ok(output.clone()?);
        }
        let mut time = self.scripts.timeout * (1 + (input.len() >> 20) as u32);
        if shortcuts.is_impatient {
            time = time.min(Duration::from_millis(1000 + 4 * self.slowest_millis.load(Relaxed)));
        }
        let output_bytes = OUTPUT_BYTES + OUTPUT_PER_BYTE * (input.len() + self.answer_bytes.load(Relaxed));
        let is_map = [("mapreduce.task.ismap", (role != ScriptRole::Reducer).to_string())];
        let variables = self.streaming.variables(&[properties, &is_map].concat());
        let started = Instant::now();
        let ended = script::run(self.command(role), &variables, input, Limits { time, output_bytes })
            .with_context(|| format!("cannot run the {role}"))?;
        let output = match ended.failure {
            Some(cause) => Err(Failure { role, cause, stderr: escaped(&ended.stderr), file: split.map(|it| it.0) }),
            None => {
                self.slowest_millis.fetch_max(started.elapsed().as_millis() as u64, Relaxed);
                Ok(ended.stdout.into())
            }
        };
        Ok(entry.insert(output).clone()?)
    }
}

impl Run {
    pub fn result(&self) -> String {
        self.parts.concat()
    }

    pub fn map_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.mapped.iter().flatten().flat_map(|(_, output)| hadoop_lines(output))
    }

    /// Whether the side was mapped, and nothing came of it.
    pub fn is_silent(&self, side: Side) -> bool {
        let mut outputs = self.mapped.iter().flatten().filter(|(own, _)| *own == side).peekable();
        outputs.peek().is_some() && outputs.all(|(_, output)| output.trim().is_empty())
    }
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.is_utf8() && !bytes.contains(&0)
}

impl fmt::Display for ScriptRole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Mapper => "mapper",
            Self::Combiner => "combiner",
            Self::Reducer => "reducer",
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.role, self.cause)
    }
}

impl std::error::Error for Failure {}
