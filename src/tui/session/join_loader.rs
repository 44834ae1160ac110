//! Loading a join in the background: first the start of the files, then all of them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::engine::{BoundJob, Origin, Request};
use crate::input::{Progress, ScanOptions, Sources, lock};
use crate::job::Side;
use crate::trace::IndexedTrace;
use crate::tui::worker::{Memo, Work, Worker};

/// Enough of each side to fill a screen, and little enough to read in a millisecond or two.
const PREVIEW_BYTES: u64 = 128 << 10;

pub struct JoinLoader {
    pub request: Request,
    /// The request before a new key was chosen, to go back to if that key fails.
    pub fallback: Option<Request>,
    /// What was last opened. Its pipes can only be read from the copies that it keeps.
    sources: Arc<Mutex<Option<Sources>>>,
    phase: LoadPhase,
    bound: Memo<(), Arc<BoundJob>>,
    trace: Memo<(), Arc<IndexedTrace>>,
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
            bound: Memo::default(),
            trace: Memo::default(),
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
        if let LoadPhase::Opening = self.phase {
            let (request, sources) = (self.request.clone(), Arc::clone(&self.sources));
            let outcome = self.bound.poll(worker, (), Work::loading(None), move |_| open(&request, &sources));
            self.phase = match outcome? {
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

fn load(bound: Arc<BoundJob>, byte_limit: u64, progress: &Arc<Progress>) -> Result<Arc<IndexedTrace>> {
    let options = ScanOptions { byte_limit, progress: Arc::clone(progress), ..ScanOptions::default() };
    IndexedTrace::load(bound, &options)
}
