//! Reading a side on all cores, with results in file order wherever a caller needs them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

use super::{Batch, Bytes, Chunk, Input, Reading};

/// Shared with whoever watches a scan, or wants it to stop.
#[derive(Debug, Default)]
pub struct Progress {
    bytes: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    pub fn advance(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Fails once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { bail!("cancelled") } else { Ok(()) }
    }
}

#[derive(Clone, Debug)]
pub struct ScanOptions {
    pub threads: usize,
    /// Small enough that a chunk and its marks stay in a core's cache.
    pub chunk_bytes: u64,
    /// Stop after about this much of the side.
    pub byte_limit: u64,
    pub reading: Reading,
    pub progress: Arc<Progress>,
}

impl Default for ScanOptions {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            chunk_bytes: 128 << 10,
            byte_limit: u64::MAX,
            reading: Reading::Tuned,
            progress: Arc::default(),
        }
    }
}

/// A batch's place in the queue for work that must happen in file order.
pub struct Turn<'a> {
    scan: &'a Scan<'a>,
    number: u64,
}

impl Turn<'_> {
    /// Returns once every earlier batch has been visited to the end.
    pub fn wait(&self) -> Result<()> {
        self.scan.wait_until(|state| state.visited == self.number).map(drop)
    }

    /// The batch's place among all of the side's.
    pub fn number(&self) -> u64 {
        self.number
    }
}

/// Visits every batch of `input`, each on some worker, and returns the workers.
pub fn scan<W: Send>(
    input: &Input,
    options: &ScanOptions,
    new_worker: impl Fn() -> W + Sync,
    visit: impl Fn(&mut W, &mut Batch, &Turn) -> Result<()> + Sync,
) -> Result<Vec<W>> {
    let scan = Scan { input, options, cursor: Mutex::default(), state: Mutex::default(), changed: Condvar::new() };
    let work = || {
        let _stop_others_on_panic = PanicGuard(&scan);
        let mut worker = new_worker();
        if let Err(error) = scan.work(&mut worker, &visit) {
            scan.fail(error);
        }
        worker
    };
    let chunks = input.size().map_or(u64::MAX, |size| size.min(options.byte_limit).div_ceil(options.chunk_bytes));
    let workers = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..chunks.min(options.threads as u64)).map(|_| scope.spawn(work)).collect();
        let own = work();
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.chain([own]).collect()
    });
    let failure = lock(&scan.state).failure.take();
    failure.map_or(Ok(workers), Err)
}

struct Scan<'a> {
    input: &'a Input,
    options: &'a ScanOptions,
    cursor: Mutex<Cursor>,
    state: Mutex<State>,
    changed: Condvar,
}

/// The next chunk to hand out.
#[derive(Default)]
struct Cursor {
    number: u64,
    file: usize,
    offset: u64,
    bytes: Option<Arc<Bytes>>,
}

#[derive(Default)]
struct State {
    /// How many chunks know their first line.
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
    fn work<W>(&self, worker: &mut W, visit: &impl Fn(&mut W, &mut Batch, &Turn) -> Result<()>) -> Result<()> {
        let Some(first) = self.input.files.first() else { return Ok(()) };
        let mut batch = Batch::new(Arc::clone(first));
        while let Some((number, chunk, bytes)) = self.claim()? {
            batch.file = Arc::clone(&self.input.files[chunk.file]);
            self.read(&mut batch, &bytes, chunk)?;
            self.confirm(number, &mut batch, &bytes)?;
            if self.is_last_of_file(number, chunk, &bytes) {
                // Every earlier chunk is confirmed, so one check covers all that was read of the file.
                bytes.verify().map_err(|error| batch.file.source.failure(error))?;
            }
            visit(worker, &mut batch, &Turn { scan: self, number })?;
            self.options.progress.advance(batch.raw().len() as u64);
            self.finish(number);
        }
        Ok(())
    }

    fn claim(&self) -> Result<Option<(u64, Chunk, Arc<Bytes>)>> {
        self.options.progress.check()?;
        let size = self.options.chunk_bytes;
        let mut cursor = lock(&self.cursor);
        while let Some(file) =
            self.input.files.get(cursor.file).filter(|_| cursor.number * size < self.options.byte_limit)
        {
            let bytes = cursor.bytes.take().map_or_else(|| file.source.open(), Ok)?;
            if bytes.reaches(cursor.offset).map_err(|error| file.source.failure(error))? {
                let chunk =
                    Chunk { file: cursor.file, start: cursor.offset, end: cursor.offset + size, skipped_lines: 0 };
                *cursor =
                    Cursor { number: cursor.number + 1, offset: chunk.end, bytes: Some(Arc::clone(&bytes)), ..*cursor };
                return Ok(Some((cursor.number - 1, chunk, bytes)));
            }
            (cursor.file, cursor.offset) = (cursor.file + 1, 0);
        }
        Ok(None)
    }

    fn is_last_of_file(&self, number: u64, chunk: Chunk, bytes: &Bytes) -> bool {
        let is_at_limit = (number + 1) * self.options.chunk_bytes >= self.options.byte_limit;
        is_at_limit || matches!(bytes, Bytes::File(file) if chunk.end >= file.length())
    }

    fn read(&self, batch: &mut Batch, bytes: &Bytes, chunk: Chunk) -> Result<()> {
        batch.read(bytes, chunk, self.options.reading).map_err(|error| batch.file.source.failure(error))
    }

    /// Waits for the chunk before, reads this one again if a record ran into it or it has lines to skip, and numbers its lines.
    fn confirm(&self, number: u64, batch: &mut Batch, bytes: &Bytes) -> Result<()> {
        let mut state = self.wait_until(|state| state.confirmed == number)?;
        if batch.chunk.start == 0 {
            (state.reached, state.lines) = (0, 0);
        }
        let skipped_lines = batch.file.dialect.skipped_lines.saturating_sub(state.lines);
        if batch.lines > 0 && (batch.extent().start < state.reached || skipped_lines > 0) {
            let start = state.reached.max(batch.chunk.start);
            self.read(batch, bytes, Chunk { start, skipped_lines, ..batch.chunk })?;
        }
        batch.first_line = state.lines + 1;
        state.lines += u64::from(batch.lines);
        if batch.lines > 0 {
            state.reached = batch.extent().end;
        }
        state.confirmed += 1;
        bytes.release(batch.chunk.end - 1);
        self.changed.notify_all();
        Ok(())
    }

    fn finish(&self, number: u64) {
        let mut state = lock(&self.state);
        state.visited_early.push(number);
        while let Some(place) = state.visited_early.iter().position(|number| *number == state.visited) {
            state.visited_early.swap_remove(place);
            state.visited += 1;
        }
        self.changed.notify_all();
    }

    fn wait_until(&self, is_ready: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>> {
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

/// Locks `mutex` even if a thread panicked with it: that panic is already on its way to the user.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
