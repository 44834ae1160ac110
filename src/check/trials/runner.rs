//! Running one of the user's scripts as one task, within limits, and never twice on the same input.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hashbrown::HashMap;

use crate::check::compare::Printed;
use crate::input::{Progress, escaped, lock};
use crate::streaming::{Chain, FailureCause, Limits, Script, ScriptRole, Task};

/// Once a script has hung, a run is taken to hang if it takes this much longer than the slowest that ended.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Failure {
    /// The index of the script's job in its chain.
    pub job: usize,
    pub role: ScriptRole,
    pub cause: FailureCause,
    pub stderr: String,
}

#[derive(Clone, Default)]
pub struct Output {
    pub stdout: Arc<[u8]>,
    pub stderr: Arc<str>,
}

type Outcome = Result<Output, Failure>;

pub struct Runner {
    job: usize,
    scripts: [Option<Script>; 3],
    /// The limit for one run of one script, which gets as long again for each MiB that it reads.
    timeout: Duration,
    /// The size of the largest right answer so far.
    answer_bytes: AtomicUsize,
    slowest_millis: AtomicU64,
    has_hung: AtomicBool,
    /// By a hash of all that a run depends on. An entry stays locked while its script runs, so that none runs twice.
    outcomes: Mutex<HashMap<u64, Arc<Mutex<Option<Outcome>>>>>,
}

impl Runner {
    /// For the job with this index.
    pub fn new(chain: &Chain, job: usize) -> Self {
        let scripts = chain.jobs[job].scripts(&chain.site);
        let (answer_bytes, slowest_millis, has_hung, outcomes) = Default::default();
        Self { job, scripts, timeout: chain.time_limit(), answer_bytes, slowest_millis, has_hung, outcomes }
    }

    pub fn script(&self, role: ScriptRole) -> Option<&Script> {
        self.scripts[role as usize].as_ref()
    }

    pub fn warm_up(&self, role: ScriptRole) {
        self.script(role).into_iter().for_each(|script| script.warm_up(self.timeout));
    }

    /// Whether an input `times` as large as any so far could run out of time.
    pub fn is_too_slow_for(&self, times: u32) -> bool {
        self.slowest() * times > self.timeout
    }

    fn slowest(&self) -> Duration {
        Duration::from_millis(self.slowest_millis.load(Relaxed))
    }

    /// Allows for a result as large as `answer`.
    pub fn expect_answer(&self, answer: Option<&Printed>) {
        self.answer_bytes.fetch_max(answer.iter().flat_map(|it| &it.parts).map(String::len).sum(), Relaxed);
    }

    pub fn forget(&self) {
        lock(&self.outcomes).clear();
    }

    /// The error is a [`Failure`] if the script is at fault. `options` are the job's, and `variables` follow from them
    /// and `task`.
    pub fn run(
        &self,
        role: ScriptRole,
        (task, options): (&Task, &[(String, String)]),
        variables: impl FnOnce() -> Vec<(String, String)>,
        input: &[u8],
    ) -> Result<Output> {
        let hash = foldhash::quality::FixedState::default().hash_one((role, task, options, input));
        let entry = Arc::clone(lock(&self.outcomes).entry(hash).or_default());
        let mut entry = lock(&entry);
        if let Some(outcome) = &*entry {
            return Ok(outcome.clone()?);
        }
        let allowed = self.timeout * (1 + (input.len() >> 20) as u32);
        let time = if self.has_hung.load(Relaxed) { allowed.min(GRACE + 4 * self.slowest()) } else { allowed };
        let (bytes, job) = (input.len() + self.answer_bytes.load(Relaxed), self.job);
        let (script, started) = (self.script(role).context("the job has no such script")?, Instant::now());
        let ended = script
            .run(&variables(), input, Limits::new(time, bytes, &Progress::default()))
            .with_context(|| format!("cannot run the {role}"))?;
        let stderr = escaped(&ended.stderr);
        let outcome = match ended.failure {
            Some(FailureCause::Timeout(_)) => {
                self.has_hung.store(true, Relaxed);
                Err(Failure { job, role, cause: FailureCause::Timeout(time), stderr })
            }
            Some(cause) => Err(Failure { job, role, cause, stderr }),
            None => {
                self.slowest_millis.fetch_max(started.elapsed().as_millis() as u64, Relaxed);
                Ok(Output { stdout: ended.stdout.into(), stderr: stderr.into() })
            }
        };
        Ok(entry.insert(outcome).clone()?)
    }
}

impl Failure {
    pub fn is_runaway(&self) -> bool {
        self.cause.is_runaway()
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.job, self.role) == (other.job, other.role)
            && std::mem::discriminant(&self.cause) == std::mem::discriminant(&other.cause)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let job = if self.job > 0 { format!(" of job {}", self.job + 1) } else { String::new() };
        write!(f, "{}{job} {}", self.role, self.cause)
    }
}

impl std::error::Error for Failure {}
