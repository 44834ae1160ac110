//! A job's tasks: all of the mappers, and then all of the reducers.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::parts::OutputFolder;
use super::sort_buffer::{Entry, SortBuffer};
use super::splits::{FileSplit, splits_of};
use crate::input::Codec;
use crate::resources::{Run, RunWriter, SpillFile, free_memory, merged, threads};
use crate::streaming::rules::{InputSplit, KeyValue, Streaming, Task};
use crate::streaming::script::Script;

/// What all the mappers that run at once may hold before they spill, unless the job says how much each may.
const SORT_BYTES: usize = 192 << 20;
/// Offsets in a buffer are 32 bits.
const MOST_SORT_MEBIBYTES: u32 = 2047;
/// A combiner that prints this many times a bufferful is taken to be printing for ever.
const MOST_COMBINER_GROWTH: usize = 4;

pub struct LocalJob<'a> {
    pub inputs: Vec<PathBuf>,
    pub mapper: Script,
    pub combiner: Option<Script>,
    /// With none, the sorted records are the result.
    pub reducer: Option<Script>,
    pub streaming: Streaming,
    /// How long a script may read and print nothing, if not as long as Hadoop would let it.
    pub timeout: Option<Duration>,
    /// Takes each line that a script prints on stderr, but for its reports to Hadoop.
    pub tell: &'a (dyn Fn(&[u8]) + Sync),
}

#[derive(Debug, Default)]
pub struct RecordCounts {
    pub mappers: usize,
    pub reducers: u32,
    pub read: AtomicU64,
    pub mapped: AtomicU64,
    pub written: AtomicU64,
}

/// A job that is under way.
struct Running<'a> {
    job: &'a LocalJob<'a>,
    output: &'a OutputFolder,
    codec: Option<Codec>,
    urls: Vec<String>,
    sort_bytes: usize,
    spills: SpillFile,
    counts: RecordCounts,
}

/// Where a sorted run is, and its partition.
type Spilled = (u32, Run);

impl LocalJob<'_> {
    pub fn run(&self, output: &OutputFolder) -> Result<RecordCounts> {
        let splits = splits_of(&self.inputs, self.streaming.maps.into())?;
        let sort_mebibytes = self.streaming.number("mapreduce.task.io.sort.mb", 1..=MOST_SORT_MEBIBYTES)?;
        let running = Running {
            job: self,
            output,
            codec: self.streaming.output_codec()?,
            urls: self.inputs.iter().map(|path| InputSplit::url_of(path)).collect(),
            sort_bytes: sort_mebibytes
                .map_or((free_memory() as usize / 3).clamp(SORT_BYTES / 16, SORT_BYTES) / threads(), |it| {
                    (it as usize) << 20
                }),
            spills: SpillFile::default(),
            counts: RecordCounts {
                mappers: splits.len(),
                reducers: self.streaming.reducers.unwrap_or(1),
                ..RecordCounts::default()
            },
        };
        let map = |split: &FileSplit| {
            running.map(split).with_context(|| format!("the mapper of {} failed", split.path.display()))
        };
        let spilled: Vec<Vec<Spilled>> = splits.par_iter().with_max_len(1).map(map).collect::<Result<_>>()?;
        let runs = spilled.into_iter().flatten().into_group_map();
        (0..running.counts.reducers).into_par_iter().with_max_len(1).try_for_each(|number| {
            let own = runs.get(&number).map_or(&[][..], Vec::as_slice);
            running.reduce(number as usize, own).with_context(|| format!("reducer {} failed", number + 1))
        })?;
        Ok(running.counts)
    }
}

impl Running<'_> {
    fn map(&self, split: &FileSplit) -> Result<Vec<Spilled>> {
        let (streaming, reducers, number) = (&self.job.streaming, self.counts.reducers, split.number);
        let task = Task { is_map: true, number, reducers, split: Some(split.described()) };
        let feed =
            |stdin: &mut dyn Write| split.copy_lines(stdin).map(|lines| _ = self.counts.read.fetch_add(lines, Relaxed));
        let mut part = (reducers == 0).then(|| self.output.part(number, self.codec)).transpose()?;
        let (mut buffer, mut spilled, mut records) = (SortBuffer::default(), Vec::new(), 0);
        self.execute(&self.job.mapper, &task, feed, |line| {
            let record = streaming.from_mapper.record(line);
            records += 1;
            match &mut part {
                Some(part) => part.write(self.job.streaming.part_line(record))?,
                None => {
                    buffer.push(record, streaming.partitioner.reducer_of(record.key, reducers), &streaming.comparator)
                }
            }
            if buffer.size() >= self.sort_bytes { self.spill(&mut buffer, &task, &mut spilled) } else { Ok(()) }
        })?;
        self.spill(&mut buffer, &task, &mut spilled)?;
        self.counts.mapped.fetch_add(records, Relaxed);
        if let Some(part) = part {
            self.counts.written.fetch_add(records, Relaxed);
            part.finish()?;
        }
        Ok(spilled)
    }

    fn spill(&self, buffer: &mut SortBuffer, task: &Task, spilled: &mut Vec<Spilled>) -> Result<()> {
        buffer.sort(&self.job.streaming.comparator);
        for entries in buffer.partitions() {
            spilled.push((entries[0].partition, self.run_of(buffer, entries, task)?));
        }
        buffer.clear();
        Ok(())
    }

    /// One partition's sorted records, or what the combiner makes of them.
    fn run_of(&self, buffer: &SortBuffer, entries: &[Entry], task: &Task) -> Result<Run> {
        let (mut records, mut run) =
            (entries.iter().map(|entry| buffer.key_and_value(entry)), RunWriter::new(&self.spills));
        let Some(combiner) = &self.job.combiner else {
            records.try_for_each(|(key, value)| run.push(key, value))?;
            return Ok(run.finish()?);
        };
        let feed = |stdin: &mut dyn Write| records.try_for_each(|(key, value)| self.hand_over(key, value, stdin));
        let take = |line: &[u8]| {
            let KeyValue { key, value, .. } = self.job.streaming.from_reducer.record(line);
            run.push(key, value)?;
            ensure!(run.size() <= (MOST_COMBINER_GROWTH * self.sort_bytes) as u64, "it prints far more than it reads");
            Ok(())
        };
        self.execute(combiner, task, feed, take).context("its combiner failed")?;
        Ok(run.finish()?)
    }

    fn reduce(&self, number: usize, runs: &[Run]) -> Result<()> {
        let (streaming, mut part, mut written) = (&self.job.streaming, self.output.part(number, self.codec)?, 0);
        let records = || merged(&self.spills, runs, |a, b| streaming.comparator.compare(a.key(), b.key()));
        let mut write = |record: KeyValue| {
            written += 1;
            part.write(self.job.streaming.part_line(record))
        };
        match &self.job.reducer {
            Some(reducer) => {
                let task = Task { number, reducers: self.counts.reducers, ..Task::default() };
                let feed = |stdin: &mut dyn Write| {
                    records().try_for_each(|it| it.and_then(|it| self.hand_over(it.key(), it.value(), stdin)))
                };
                // Hadoop starts a reducer that has no input too, and throws its output away.
                let has_input = runs.iter().any(|run| run.size() > 0);
                self.execute(reducer, &task, feed, |line| {
                    Ok(if has_input { write(streaming.from_reducer.record(line)) } else { Ok(()) }?)
                })?;
            }
            None => records()
                .try_for_each(|it| it.and_then(|it| write(KeyValue { line: b"", key: it.key(), value: it.value() })))?,
        }
        self.counts.written.fetch_add(written, Relaxed);
        Ok(part.finish()?)
    }

    fn hand_over(&self, key: &[u8], value: &[u8], stdin: &mut dyn Write) -> io::Result<()> {
        self.job.streaming.reducer_line(key, value).iter().try_for_each(|piece| stdin.write_all(piece))
    }

    fn execute(
        &self,
        script: &Script,
        task: &Task,
        feed: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send,
        take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let variables = self.job.streaming.variables(task, self.counts.mappers, &self.urls);
        let tell = |line: &[u8]| {
            if !line.starts_with(b"reporter:") {
                (self.job.tell)(line);
            }
        };
        script.stream(
            &variables,
            self.job.timeout.map_or_else(|| self.job.streaming.task_timeout(), Ok)?,
            feed,
            take,
            tell,
        )
    }
}
