//! Loading a join in the background: first the start of the files, then all of them.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::amendment::first_grouping;
use crate::engine::{BoundJob, Request};
use crate::input::{Progress, ScanOptions, Source, Sources, lock};
use crate::job::{Pair, Plan, Side};
use crate::trace::IndexedTrace;
use crate::tui::worker::{Memo, Work, Worker};

/// Enough of each side to fill a screen, and little enough to read in a millisecond or two.
const PREVIEW_BYTES: u64 = 128 << 10;
/// How often the lines of a slow pipe are shown anew.
const TRICKLE_INTERVAL: Duration = Duration::from_millis(400);

pub struct JoinLoader {
    pub request: Request,
    /// The request before it was changed, to go back to if the change fails.
    pub fallback: Option<Request>,
    /// What was last opened. Its pipes can only be read from the copies that it keeps.
    sources: Arc<Mutex<Option<Sources>>>,
    phase: LoadPhase,
    has_been_opened: bool,
    bound: Memo<(), Arc<BoundJob>>,
    trace: Memo<(), Arc<IndexedTrace>>,
    /// Present while the only rows on show, if any, are those that a slow pipe has given so far.
    trickle: Option<Trickle>,
}

struct Trickle {
    started: Instant,
    bytes_shown: Option<u64>,
    trace: Memo<u128, Arc<IndexedTrace>>,
}

enum LoadPhase {
    Opening,
    Previewing(Arc<BoundJob>),
    Reading(Arc<BoundJob>),
    Idle,
}

impl JoinLoader {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            fallback: None,
            sources: Arc::default(),
            phase: LoadPhase::Opening,
            has_been_opened: false,
            bound: Memo::default(),
            trace: Memo::default(),
            trickle: Some(Trickle { started: Instant::now(), bytes_shown: None, trace: Memo::default() }),
        }
    }

    /// Starts again, with the files as they are now.
    pub fn reload(&mut self) {
        self.phase = LoadPhase::Opening;
        self.bound.clear();
        self.trace.clear();
    }

    /// For a request that has been loaded already.
    pub fn idle(request: Request) -> Self {
        Self { phase: LoadPhase::Idle, ..Self::new(request) }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.phase, LoadPhase::Idle)
    }

    /// A check, for another thread, that writing to a path would harm no input.
    pub fn output_guard(&self) -> impl FnOnce(&Path) -> Result<()> + Send + use<> {
        let (request, sources) = (self.request.clone(), Arc::clone(&self.sources));
        move |path| lock(&sources).as_ref().map_or(Ok(()), |sources| request.refuse_output(path, sources))
    }

    /// The next thing that has finished loading, if any has.
    pub fn poll(&mut self, worker: &Worker, wants_preview: bool) -> Option<Result<Arc<IndexedTrace>>> {
        let loaded = self.poll_phases(worker, wants_preview);
        self.trickle.take_if(|_| loaded.is_some() || matches!(self.phase, LoadPhase::Idle));
        loaded.or_else(|| self.poll_trickle(worker).map(Ok))
    }

    /// A guess from so few lines may be wrong, so it is only a preview, and a failure is not told.
    fn poll_trickle(&mut self, worker: &Worker) -> Option<Arc<IndexedTrace>> {
        let Trickle { started, bytes_shown, trace } = self.trickle.as_mut()?;
        let round = Some(started.elapsed().as_millis() / TRICKLE_INTERVAL.as_millis()).filter(|round| *round > 0)?;
        let (request, sources, shown) = (self.request.clone(), Arc::clone(&self.sources), *bytes_shown);
        let preview = move |progress: &Arc<Progress>| {
            let has_pipe = |it: &Sources| it.left.iter().chain(&it.right).any(|source| source.is_pipe());
            let sources = lock(&sources).clone().filter(has_pipe).context("no pipe is open")?;
            let so_far =
                |it: &Arc<Source>| if it.is_pipe() { it.lines_so_far(PREVIEW_BYTES) } else { Some(Arc::clone(it)) };
            let sources = Pair::try_from_fn(|side| {
                sources[side].iter().map(so_far).collect::<Option<_>>().context("no line has come")
            })?;
            let bound = request.open_from(&sources)?;
            ensure!(bound.size() != shown, "nothing new has come");
            load(Arc::new(bound), PREVIEW_BYTES, progress)
        };
        let trace = trace.get(worker, round, Work::HOUSEKEEPING, preview)?.as_ref().ok()?;
        let size = trace.join.index.bound.size();
        (std::mem::replace(bytes_shown, size) != size).then(|| Arc::clone(trace))
    }

    /// A lone input has no key to step through until it is grouped. Returns whether it must be opened again.
    fn group_lone_input(&mut self, plan: &Plan) -> bool {
        let is_first = !std::mem::replace(&mut self.has_been_opened, true);
        let is_bare = is_first && plan.has_one_input() && !plan.job.has_totals() && plan.job.select.is_empty();
        let Some(grouping) = first_grouping(plan).filter(|_| is_bare) else { return false };
        self.fallback = Some(self.request.clone());
        self.request.changes.group_by = vec![grouping];
        self.reload();
        true
    }

    fn poll_phases(&mut self, worker: &Worker, wants_preview: bool) -> Option<Result<Arc<IndexedTrace>>> {
        if let LoadPhase::Opening = self.phase {
            let (request, sources) = (self.request.clone(), Arc::clone(&self.sources));
            let outcome = self.bound.poll(worker, (), Work::loading(None), move |_| open(&request, &sources));
            self.phase = match outcome? {
                Ok(bound) if self.group_lone_input(&bound.plan) => return self.poll_phases(worker, wants_preview),
                Ok(bound) => {
                    let is_large = bound.size().is_none_or(|size| size > 8 * PREVIEW_BYTES);
                    if wants_preview && is_large { LoadPhase::Previewing(bound) } else { LoadPhase::Reading(bound) }
                }
                Err(error) => {
                    self.phase = LoadPhase::Idle;
                    return Some(Err(error));
                }
            };
        }
        let (bound, byte_limit) = match &self.phase {
            LoadPhase::Previewing(bound) => (Arc::clone(bound), PREVIEW_BYTES),
            LoadPhase::Reading(bound) => (Arc::clone(bound), u64::MAX),
            LoadPhase::Opening | LoadPhase::Idle => return None,
        };
        let own = Arc::clone(&bound);
        let loaded = self
            .trace
            .poll(worker, (), Work::loading(bound.size()), move |progress| load(own, byte_limit, progress))?;
        self.phase =
            if byte_limit == PREVIEW_BYTES && loaded.is_ok() { LoadPhase::Reading(bound) } else { LoadPhase::Idle };
        self.fallback.take_if(|_| loaded.is_ok());
        Some(loaded)
    }
}

fn open(request: &Request, known: &Mutex<Option<Sources>>) -> Result<Arc<BoundJob>> {
    let mut sources = request.sources()?;
    if !request.origin.paths().is_empty() {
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

fn load(bound: Arc<BoundJob>, byte_limit: u64, progress: &Arc<Progress>) -> Result<Arc<IndexedTrace>> {
    let options = ScanOptions { byte_limit, progress: Arc::clone(progress), ..ScanOptions::default() };
    IndexedTrace::load(bound, &options)
}
