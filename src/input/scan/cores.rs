//! Reading a side on all cores, with results in file order wherever a caller needs them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

use super::batch::Batch;
use super::chunk::{Chunk, ReadPath};
use super::reader::Reader;
use crate::input::files::Input;
use crate::input::source::Bytes;
use crate::input::threads::{Progress, at_once, lock};
use crate::job::PeriodColumn;
use crate::resources::threads;

#[derive(Clone, Debug)]
pub struct ScanOptions {
    pub threads: usize,
    /// The bytes that the work may take, in place of what is free.
    pub memory: Option<u64>,
    /// Small enough that a chunk and its marks stay in a core's cache.
    pub chunk_bytes: u64,
    /// Stop after about this much of the side.
    pub byte_limit: u64,
    /// Set by whoever has all that they need. No further chunk is read, and the scan succeeds.
    pub has_enough: Arc<AtomicBool>,
    pub read_path: ReadPath,
    /// Whether batches have `_file` and `_line`.
    pub has_virtual_columns: bool,
    pub periods: Vec<PeriodColumn>,
    pub progress: Arc<Progress>,
}

impl Default for ScanOptions {
    fn default() -> Self {
        Self {
            threads: threads(),
            memory: None,
            chunk_bytes: 128 << 10,
            byte_limit: u64::MAX,
            has_enough: Arc::default(),
            read_path: ReadPath::Fast,
            has_virtual_columns: false,
            periods: Vec::new(),
            progress: Arc::default(),
        }
    }
}

/// A batch's position in the queue for work that must happen in file order.
pub struct Turn<'a> {
    scan: &'a Scan<'a>,
    number: u64,
}

impl Turn<'_> {
    /// Returns once every earlier batch has been visited to the end.
    pub fn wait(&self) -> Result<()> {
        self.scan.wait_until(|state| state.visited == self.number).map(drop)
    }

    /// The batch's index among all of the side's.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The side's size divided by the bytes read up to this batch's end; 0 if the size is unknown.
    pub fn growth(&self) -> f64 {
        self.scan.size as f64 / ((self.number + 1) * self.scan.options.chunk_bytes) as f64
    }
}

/// Visits every batch of `input`, each on some worker, and returns the workers.
pub fn scan<W: Send>(
    input: &Input,
    options: &ScanOptions,
    new_worker: impl Fn() -> W + Sync,
    visit: impl Fn(&mut W, Batch, &Turn) -> Result<()> + Sync,
) -> Result<Vec<W>> {
    let size = input.size().map(|size| size.min(options.byte_limit));
    let scan = Scan {
        input,
        options,
        size: size.unwrap_or(0),
        next: Mutex::default(),
        state: Mutex::default(),
        changed: Condvar::new(),
    };
    let work = || {
        let _stop_others_on_panic = PanicGuard(&scan);
        let mut worker = new_worker();
        if let Err(error) = scan.work(&mut worker, &visit) {
            scan.fail(error);
        }
        worker
    };
    let chunks = size.map_or(u64::MAX, |size| size.div_ceil(options.chunk_bytes));
    let workers = at_once(chunks.min(options.threads as u64) as usize, work);
    let failure = lock(&scan.state).failure.take();
    failure.map_or(Ok(workers), Err)
}

struct Scan<'a> {
    input: &'a Input,
    options: &'a ScanOptions,
    /// How much will be read, or 0 if that is unknown.
    size: u64,
    next: Mutex<NextChunk>,
    state: Mutex<ScanState>,
    changed: Condvar,
}

/// The next chunk to hand out.
#[derive(Default)]
struct NextChunk {
    number: u64,
    file: usize,
    offset: u64,
    bytes: Option<Arc<Bytes>>,
}

#[derive(Default)]
struct ScanState {
    /// How many chunks have passed [`Scan::confirm`], which gives each its first line's number.
    confirmed: u64,
    /// Where the last confirmed record ends, and the lines up to there.
    reached: u64,
    lines: u64,
    /// How many chunks, from the first on, have been visited; and those that finished out of order.
    visited: u64,
    visited_early: Vec<u64>,
    failure: Option<anyhow::Error>,
}

impl Scan<'_> {
    fn work<W>(&self, worker: &mut W, visit: &impl Fn(&mut W, Batch, &Turn) -> Result<()>) -> Result<()> {
        let Some(first) = self.input.files.first() else { return Ok(()) };
        let mut reader = Reader::new(Arc::clone(first));
        while let Some((number, chunk, bytes)) = self.claim()? {
            reader.file = Arc::clone(&self.input.files[chunk.file]);
            self.read(&mut reader, &bytes, chunk)?;
            let first_line = self.confirm(number, &mut reader, &bytes)?;
            reader.complete(first_line, self.options.has_virtual_columns, &self.options.periods);
            if self.is_last_of_file(number, chunk, &bytes) {
                // Every earlier chunk is confirmed, so one check covers all that was read of the file.
                bytes.verify().map_err(|error| reader.file.source.failure(error))?;
            }
            let batch = reader.batch();
            visit(worker, batch, &Turn { scan: self, number })?;
            self.options.progress.advance(batch.raw().len() as u64);
            self.finish(number);
        }
        Ok(())
    }

    fn claim(&self) -> Result<Option<(u64, Chunk, Arc<Bytes>)>> {
        self.options.progress.check()?;
        if self.options.has_enough.load(Relaxed) {
            return Ok(None);
        }
        let size = self.options.chunk_bytes;
        let mut next = lock(&self.next);
        while let Some(file) = self.input.files.get(next.file).filter(|_| next.number * size < self.options.byte_limit)
        {
            let bytes = next.bytes.take().map_or_else(|| file.source.open(), Ok)?;
            if bytes.reaches(next.offset).map_err(|error| file.source.failure(error))? {
                let chunk = Chunk { file: next.file, start: next.offset, end: next.offset + size, skipped_lines: 0 };
                *next =
                    NextChunk { number: next.number + 1, offset: chunk.end, bytes: Some(Arc::clone(&bytes)), ..*next };
                return Ok(Some((next.number - 1, chunk, bytes)));
            }
            (next.file, next.offset) = (next.file + 1, 0);
        }
        Ok(None)
    }

    fn is_last_of_file(&self, number: u64, chunk: Chunk, bytes: &Bytes) -> bool {
        let is_at_limit = (number + 1) * self.options.chunk_bytes >= self.options.byte_limit;
        is_at_limit || matches!(bytes, Bytes::File(file) if chunk.end >= file.length())
    }

    fn read(&self, reader: &mut Reader, bytes: &Bytes, chunk: Chunk) -> Result<()> {
        reader.read(bytes, chunk, self.options.read_path).map_err(|error| reader.file.source.failure(error))
    }

    /// Waits for the chunk before, and reads this one again if a record ran into it or it has lines to skip.
    /// Returns the number of its first line.
    fn confirm(&self, number: u64, reader: &mut Reader, bytes: &Bytes) -> Result<u64> {
        let (mut state, batch) = (self.wait_until(|state| state.confirmed == number)?, reader.batch());
        if batch.chunk.start == 0 {
            (state.reached, state.lines) = (0, 0);
        }
        let skipped_lines = batch.file.dialect.skipped_lines.saturating_sub(state.lines);
        if batch.lines > 0 && (batch.extent().start < state.reached || skipped_lines > 0) {
            let chunk = Chunk { start: state.reached.max(batch.chunk.start), skipped_lines, ..batch.chunk };
            self.read(reader, bytes, chunk)?;
        }
        let (batch, first_line) = (reader.batch(), state.lines + 1);
        state.lines += u64::from(batch.lines);
        if batch.lines > 0 {
            state.reached = batch.extent().end;
        }
        state.confirmed += 1;
        bytes.release(batch.chunk.end - 1);
        self.changed.notify_all();
        Ok(first_line)
    }

    fn finish(&self, number: u64) {
        let mut state = lock(&self.state);
        state.visited_early.push(number);
        while let Some(index) = state.visited_early.iter().position(|number| *number == state.visited) {
            state.visited_early.swap_remove(index);
            state.visited += 1;
        }
        self.changed.notify_all();
    }

    fn wait_until(&self, is_ready: impl Fn(&ScanState) -> bool) -> Result<MutexGuard<'_, ScanState>> {
        let waiting = self.changed.wait_while(lock(&self.state), |state| state.failure.is_none() && !is_ready(state));
        let state = waiting.unwrap_or_else(PoisonError::into_inner);
        if state.failure.is_some() { bail!("another worker failed") } else { Ok(state) }
    }

    /// Keeps the first failure, and stops every worker.
    fn fail(&self, error: anyhow::Error) {
        lock(&self.state).failure.get_or_insert(error);
        self.changed.notify_all();
    }
}

struct PanicGuard<'a>(&'a Scan<'a>);

impl Drop for PanicGuard<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(anyhow::anyhow!("a worker panicked"));
        }
    }
}
