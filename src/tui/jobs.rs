//! Work that runs off the drawing thread. The newest request wins.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::input::Progress;

/// Starts jobs, and knows which are running.
pub struct Jobs {
    wake: Arc<dyn Fn() + Send + Sync>,
    /// How long one frame waits for the jobs that it starts. Most finish well within it.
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

/// What a job is doing, and how far its progress will go, if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work(pub &'static str, pub Option<u64>);

impl Jobs {
    /// `wake` is called from a job's thread when it ends.
    pub fn new(patience: Duration, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake), patience, deadline: Cell::new(Instant::now()), running: RefCell::default() }
    }

    pub fn start_frame(&self) {
        self.deadline.set(Instant::now() + self.patience);
        self.running.borrow_mut().retain(|job| !job.has_ended.load(Relaxed) && !job.progress.is_cancelled());
    }

    /// The jobs that were unfinished when this frame was made, on screen or not.
    pub fn running(&self) -> Vec<Running> {
        self.running.borrow().iter().filter(|job| !job.progress.is_cancelled()).cloned().collect()
    }

    fn note(&self, job: &Running) {
        let mut running = self.running.borrow_mut();
        if !running.iter().any(|known| Arc::ptr_eq(&known.progress, &job.progress)) {
            running.push(job.clone());
        }
    }
}

/// The outcome of a job for the key that was last asked for.
pub struct Memo<K, V> {
    current: Option<(K, State<V>)>,
}

enum State<V> {
    Running(Ticket<V>),
    Done(Result<V>),
}

/// Dropping it cancels the job.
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

/// The error of a job that the user stopped.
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
    /// The outcome for `key`, once there is one. A new key cancels the old job and starts `job`.
    pub fn get(
        &mut self,
        jobs: &Jobs,
        key: K,
        work: Work,
        job: impl FnOnce(&Arc<Progress>) -> Result<V> + Send + 'static,
    ) -> Option<&Result<V>> {
        let is_new = self.current.as_ref().is_none_or(|(known, _)| *known != key);
        if is_new {
            self.current = Some((key, State::Running(spawn(jobs, work, job))));
        }
        let (_, state) = self.current.as_mut()?;
        if let State::Running(ticket) = state {
            match ticket.wait_until(if is_new { jobs.deadline.get() } else { Instant::now() }) {
                Some(Ok(value)) => *state = State::Done(Ok(value)),
                // Some work cannot be interrupted; the screen does not wait for it.
                _ if ticket.running.progress.is_cancelled() => *state = State::Done(Err(Cancelled.into())),
                Some(failure) => *state = State::Done(failure),
                None => jobs.note(&ticket.running),
            }
        }
        self.outcome()
    }

    pub fn outcome(&self) -> Option<&Result<V>> {
        if let Some((_, State::Done(outcome))) = &self.current { Some(outcome) } else { None }
    }

    pub fn value(&self) -> Option<&V> {
        self.outcome()?.as_ref().ok()
    }

    /// Takes a finished outcome, so that the same key would run again.
    pub fn take(&mut self) -> Option<Result<V>> {
        match self.current.take_if(|(_, state)| matches!(state, State::Done(_))) {
            Some((_, State::Done(outcome))) => Some(outcome),
            _ => None,
        }
    }

    pub fn retry_if_cancelled(&mut self) {
        if self.outcome().is_some_and(|outcome| outcome.as_ref().is_err_and(|error| error.is::<Cancelled>())) {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        self.current = None;
    }
}

fn spawn<V: Send + 'static>(
    jobs: &Jobs,
    work: Work,
    job: impl FnOnce(&Arc<Progress>) -> Result<V> + Send + 'static,
) -> Ticket<V> {
    let running = Running { work, progress: Arc::default(), started: Instant::now(), has_ended: Arc::default() };
    let (wake, own, (sender, outcome)) = (Arc::clone(&jobs.wake), running.clone(), channel());
    let waiting = std::thread::current();
    std::thread::spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| job(&own.progress))).unwrap_or_else(|panic| {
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
