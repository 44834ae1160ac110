//! Whichever of the two loaders the subject needs.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::join_loader::JoinLoader;
use super::script_loader::ScriptLoader;
use crate::streaming::Recording;
use crate::trace::IndexedTrace;
use crate::tui::launch::Subject;
use crate::tui::worker::Worker;

pub enum Loader {
    Join(Box<JoinLoader>),
    Scripts(Box<ScriptLoader>),
}

/// What has finished loading.
pub enum Load {
    Join(Arc<IndexedTrace>),
    Scripts(Arc<Recording>),
}

type OutputGuard = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

impl Loader {
    pub fn new(subject: Subject) -> Self {
        match subject {
            Subject::Join(request) => Self::Join(JoinLoader::new(*request).into()),
            Subject::Scripts(request) => Self::Scripts(ScriptLoader::new(*request).into()),
        }
    }

    /// Starts again, with the files as they are now.
    pub fn reload(&mut self) {
        match self {
            Self::Join(loader) => loader.reload(),
            Self::Scripts(loader) => loader.reload(),
        }
    }

    /// The next thing that has finished loading, if any has.
    pub fn poll(&mut self, worker: &Worker, wants_preview: bool) -> Option<Result<Load>> {
        Some(match self {
            Self::Join(loader) => loader.poll(worker, wants_preview)?.map(Load::Join),
            Self::Scripts(loader) => loader.poll(worker, wants_preview)?.map(Load::Scripts),
        })
    }

    /// A check, for another thread, that writing to a path would harm no input.
    pub fn output_guard(&self) -> OutputGuard {
        match self {
            Self::Join(loader) => Box::new(loader.output_guard()),
            Self::Scripts(loader) => Box::new(loader.output_guard()),
        }
    }

    /// How many reducers the user has asked for, in the job with this index.
    pub fn reducers_mut(&mut self, job: usize) -> &mut Option<u32> {
        match self {
            Self::Join(loader) => &mut loader.request.changes.reducers,
            Self::Scripts(loader) => &mut loader.request.chain.jobs[job].streaming.reducers,
        }
    }
}
