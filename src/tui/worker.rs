//! Work that runs off the drawing thread. The newest request wins.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::input::Progress;

/// Starts tasks, and knows which are running.
pub struct Worker {
    wake: Arc<dyn Fn() + Send + Sync>,
    /// How long one frame waits for the tasks that it starts. Most finish well within it.
    patience: Duration,
    deadline: Cell<Instant>,
    running: RefCell<Vec<Running>>,
}

#[derive(Clone)]
pub struct Running {
    pub work: Work,
    pub progress: Arc<Progress>,
    pub started: Instant,
    has_ended: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// For the status, such as `sorting`.
    pub doing: &'static str,
    /// How far its progress will go, if that is known.
    pub total: Option<u64>,
    pub kind: WorkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkKind {
    /// Shown at once. Its progress is in bytes.
    Loading,
    /// Shown if it is slow.
    Requested,
    /// Never shown, and not what Ctrl+C cancels.
    Housekeeping,
}

impl Work {
    pub const HOUSEKEEPING: Self = Self { doing: "", total: None, kind: WorkKind::Housekeeping };

    pub fn of(doing: &'static str) -> Self {
        Self { doing, total: None, kind: WorkKind::Requested }
    }

    pub fn on_rows(doing: &'static str, rows: u64) -> Self {
        Self { total: Some(rows), ..Self::of(doing) }
    }

    pub fn loading(bytes: Option<u64>) -> Self {
        Self { doing: "loading", total: bytes, kind: WorkKind::Loading }
    }
}

impl Worker {
    /// `wake` is called from a task's thread when it ends.
    pub fn new(patience: Duration, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake), patience, deadline: Cell::new(Instant::now()), running: RefCell::default() }
    }

    pub fn start_frame(&self) {
        self.deadline.set(Instant::now() + self.patience);
        self.running.borrow_mut().retain(|task| !task.has_ended.load(Relaxed) && !task.progress.is_cancelled());
    }

    /// The tasks that were unfinished when this frame was made, on screen or not.
    pub fn running(&self) -> Vec<Running> {
        self.running.borrow().iter().filter(|task| !task.progress.is_cancelled()).cloned().collect()
    }

    fn note(&self, task: &Running) {
        let mut running = self.running.borrow_mut();
        let is_known = running.iter().any(|known| Arc::ptr_eq(&known.progress, &task.progress));
        if !is_known && task.work.kind != WorkKind::Housekeeping {
            running.push(task.clone());
        }
    }
}

/// The outcome of a task for the key that was last asked for.
pub struct Memo<K, V> {
    current: Option<(K, MemoState<V>)>,
}

enum MemoState<V> {
    Running(Ticket<V>),
    Done(Result<V>),
}

/// Dropping it cancels the task.
struct Ticket<V> {
    running: Running,
    outcome: Receiver<Result<V>>,
}

impl<V> Ticket<V> {
    /// A channel's own wait yields the core first, and with every core busy each yield costs milliseconds.
    fn wait_until(&self, deadline: Instant) -> Option<Result<V>> {
        loop {
            if let Ok(outcome) = self.outcome.try_recv() {
                return Some(outcome);
            }
            std::thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
        }
    }
}

impl<V> Drop for Ticket<V> {
    fn drop(&mut self) {
        self.running.progress.cancel();
    }
}

/// The error of a task that the user stopped.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Cancelled.")
    }
}

impl std::error::Error for Cancelled {}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { current: None }
    }
}

impl<K: PartialEq, V: Send + 'static> Memo<K, V> {
    /// The outcome for `key`, once there is one. A new key cancels the old task and starts `task`.
    pub fn get(
        &mut self,
        worker: &Worker,
        key: K,
        work: Work,
        task: impl FnOnce(&Arc<Progress>) -> Result<V> + Send + 'static,
    ) -> Option<&Result<V>> {
        let is_new = self.current.as_ref().is_none_or(|(known, _)| *known != key);
        if is_new {
            self.current = Some((key, MemoState::Running(spawn(worker, work, task))));
        }
        let (_, state) = self.current.as_mut()?;
        if let MemoState::Running(ticket) = state {
            match ticket.wait_until(if is_new { worker.deadline.get() } else { Instant::now() }) {
                Some(Ok(value)) => *state = MemoState::Done(Ok(value)),
                // Some work cannot be interrupted; the screen does not wait for it.
                _ if ticket.running.progress.is_cancelled() => *state = MemoState::Done(Err(Cancelled.into())),
                Some(failure) => *state = MemoState::Done(failure),
                None => worker.note(&ticket.running),
            }
        }
        self.outcome()
    }

    pub fn outcome(&self) -> Option<&Result<V>> {
        if let Some((_, MemoState::Done(outcome))) = &self.current { Some(outcome) } else { None }
    }

    pub fn value(&self) -> Option<&V> {
        self.outcome()?.as_ref().ok()
    }

    /// Like [`Self::get`], for an outcome that is used once: after it, the same key runs again.
    pub fn poll(
        &mut self,
        worker: &Worker,
        key: K,
        work: Work,
        task: impl FnOnce(&Arc<Progress>) -> Result<V> + Send + 'static,
    ) -> Option<Result<V>> {
        self.get(worker, key, work, task);
        self.take()
    }

    /// Takes a finished outcome, so that the same key would run again.
    pub fn take(&mut self) -> Option<Result<V>> {
        match self.current.take_if(|(_, state)| matches!(state, MemoState::Done(_))) {
            Some((_, MemoState::Done(outcome))) => Some(outcome),
            _ => None,
        }
    }

    pub fn retry_if_cancelled(&mut self) {
        if self.outcome().is_some_and(|outcome| outcome.as_ref().is_err_and(|error| error.is::<Cancelled>())) {
            self.clear();
        }
    }

    /// Gives a task that is still running up to `patience` to end.
    pub fn wait(&self, patience: Duration) {
        if let Some((_, MemoState::Running(ticket))) = &self.current {
            ticket.wait_until(Instant::now() + patience);
        }
    }

    pub fn clear(&mut self) {
        self.current = None;
    }
}

fn spawn<V: Send + 'static>(
    worker: &Worker,
    work: Work,
    task: impl FnOnce(&Arc<Progress>) -> Result<V> + Send + 'static,
) -> Ticket<V> {
    let running = Running { work, progress: Arc::default(), started: Instant::now(), has_ended: Arc::default() };
    let (wake, own, (sender, outcome)) = (Arc::clone(&worker.wake), running.clone(), channel());
    let waiting = std::thread::current();
    std::thread::spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| task(&own.progress))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(anyhow!("internal error: {}", message.unwrap_or("a worker failed")))
        });
        own.has_ended.store(true, Relaxed);
        if sender.send(outcome).is_ok() {
            waiting.unpark();
            wake();
        }
    });
    Ticket { running, outcome }
}
