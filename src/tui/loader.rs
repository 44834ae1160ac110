//! Loading in the background: first the start of the files, then all of them.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::jobs::{Jobs, Memo, Work};
use crate::explore::{Exploration, Timeline};
use crate::input::{Progress, ScanOptions, Sources, lock};
use crate::job::Side;
use crate::join::{Origin, Request, Task};

pub const LOADING: &str = "loading";
/// Enough of each side to fill a screen, and little enough to read in a millisecond or two.
const PREVIEW_BYTES: u64 = 128 << 10;

pub struct Loader {
    pub request: Request,
    /// The request before a new key was chosen, to go back to if that key fails.
    pub fallback: Option<Request>,
    /// What was last opened. Its pipes can only be read from the copies that it keeps.
    sources: Arc<Mutex<Option<Sources>>>,
    step: Step,
    task: Memo<(), Arc<Task>>,
    timeline: Memo<(), Arc<Timeline>>,
}

enum Step {
    Opening,
    Previewing(Arc<Task>),
    Reading(Arc<Task>),
    Idle,
}

impl Loader {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            fallback: None,
            sources: Arc::default(),
            step: Step::Opening,
            task: Memo::default(),
            timeline: Memo::default(),
        }
    }

    /// Starts again, with the files as they are now.
    pub fn reload(&mut self) {
        self.step = Step::Opening;
        self.task.clear();
        self.timeline.clear();
    }

    /// Drops whatever is under way, for a request that has been loaded already.
    pub fn replace(&mut self, request: Request) {
        self.reload();
        (self.request, self.fallback, self.step) = (request, None, Step::Idle);
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.step, Step::Idle)
    }

    pub fn refuse_output(&self, path: &std::path::Path) -> Result<()> {
        lock(&self.sources).as_ref().map_or(Ok(()), |sources| self.request.refuse_output(path, sources))
    }

    /// The next thing that has finished loading, if any has.
    pub fn poll(&mut self, jobs: &Jobs, wants_preview: bool) -> Option<Result<Arc<Timeline>>> {
        if let Step::Opening = self.step {
            let (request, sources) = (self.request.clone(), Arc::clone(&self.sources));
            self.task.get(jobs, (), Work(LOADING, None), move |_| open(&request, &sources));
            self.step = match self.task.take()? {
                Ok(task) => {
                    let is_large = task.size().is_none_or(|size| size > 8 * PREVIEW_BYTES);
                    if wants_preview && is_large { Step::Previewing(task) } else { Step::Reading(task) }
                }
                Err(error) => {
                    self.step = Step::Idle;
                    return Some(Err(error));
                }
            };
        }
        let (task, byte_limit) = match &self.step {
            Step::Previewing(task) => (Arc::clone(task), PREVIEW_BYTES),
            Step::Reading(task) => (Arc::clone(task), u64::MAX),
            Step::Opening | Step::Idle => return None,
        };
        let own = Arc::clone(&task);
        self.timeline.get(jobs, (), Work(LOADING, task.size()), move |progress| load(own, byte_limit, progress));
        let loaded = self.timeline.take()?;
        self.step = if byte_limit == PREVIEW_BYTES && loaded.is_ok() { Step::Reading(task) } else { Step::Idle };
        self.fallback.take_if(|_| loaded.is_ok());
        Some(loaded)
    }
}

fn open(request: &Request, known: &Mutex<Option<Sources>>) -> Result<Arc<Task>> {
    let mut sources = request.sources()?;
    if let Origin::Paths(_) = request.origin {
        let mut known = lock(known);
        for side in Side::BOTH {
            if let Some(piped) =
                known.as_ref().map(|known| &known[side]).filter(|side| side.iter().any(|source| source.is_pipe()))
            {
                sources[side].clone_from(piped);
            }
        }
        *known = Some(sources.clone());
    }
    request.open_from(&sources).map(Arc::new)
}

fn load(task: Arc<Task>, byte_limit: u64, progress: &Arc<Progress>) -> Result<Arc<Timeline>> {
    let reducers = task.plan.job.reducers;
    let options = ScanOptions { byte_limit, progress: Arc::clone(progress), ..ScanOptions::default() };
    Ok(Timeline::new(Exploration::load(task, &options)?, reducers))
}
