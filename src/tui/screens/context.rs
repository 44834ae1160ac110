//! What a screen is arranged from, and the work that it starts on the worker.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use anyhow::Result;

use crate::check::Assessment;
use crate::input::{LineId, Progress};
use crate::problems::Finding;
use crate::report::narrate;
use crate::table::{SharedTable, Tone};
use crate::trace::{Position, SharedTrace};
use crate::tui::loaded::Loaded;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Pane, Sentence};
use crate::tui::worker::{Memo, Work, Worker};

pub struct Context<'a> {
    pub worker: &'a Worker,
    pub theme: &'a Theme,
    pub loaded: &'a Loaded,
    pub position: Position,
    /// The user has acted since the last frame, so work that was cancelled may start again.
    pub is_retrying: bool,
    /// A prompt has the keys.
    pub is_prompting: bool,
}

impl Context<'_> {
    pub fn trace(&self) -> &SharedTrace {
        &self.loaded.trace
    }

    pub fn assessment(&self) -> Option<&Arc<Assessment>> {
        self.loaded.assessment.as_ref()
    }

    /// Differs after each load.
    pub fn generation(&self) -> u64 {
        self.loaded.generation
    }

    pub fn reducers(&self) -> u32 {
        self.trace().shuffle().reducers
    }

    /// Has `pane` show a table, made anew when the data or `depends_on` changes.
    pub fn show(
        &self,
        pane: &mut Pane,
        depends_on: impl Hash,
        make: impl FnOnce(&SharedTrace, &Arc<Progress>) -> Result<SharedTable> + Send + 'static,
    ) {
        if self.is_retrying {
            pane.retry();
        }
        let trace = Arc::clone(self.trace());
        pane.show(self.worker, self.stamp(depends_on), move |progress| make(&trace, progress));
    }

    /// What `make` gives, once it has. It runs again when the data or `depends_on` changes.
    pub fn fetch<'m, V: Send + 'static>(
        &self,
        memo: &'m mut Memo<u64, V>,
        work: Work,
        depends_on: impl Hash,
        make: impl FnOnce(&SharedTrace) -> Result<V> + Send + 'static,
    ) -> Option<&'m Result<V>> {
        if self.is_retrying {
            memo.retry_if_cancelled();
        }
        let trace = Arc::clone(self.trace());
        memo.get(self.worker, self.stamp(depends_on), work, move |_| make(&trace))
    }

    /// The problems of a line, once they are known.
    pub fn findings<'m>(&self, memo: &'m mut Memo<u64, Vec<Finding>>, line: LineId) -> &'m [Finding] {
        let outcome = self.fetch(memo, Work::of("reading"), line, move |trace| trace.findings(line));
        outcome.and_then(|findings| findings.as_deref().ok()).unwrap_or_default()
    }

    /// Differs whenever the data or `depends_on` does.
    fn stamp(&self, depends_on: impl Hash) -> u64 {
        foldhash::quality::FixedState::default().hash_one((self.loaded.generation, depends_on))
    }
}

/// Makes a screen's sentence on the worker. The last one stays until the next is ready.
#[derive(Default)]
pub struct Narrator {
    next: Memo<u64, String>,
    last: Sentence,
}

impl Narrator {
    /// The sentence of the current step.
    pub fn narrate(&mut self, cx: &Context) -> Sentence {
        let position = cx.position;
        self.tell(cx, position, move |trace| narrate(trace, position))
    }

    pub fn tell(
        &mut self,
        cx: &Context,
        depends_on: impl Hash,
        word: impl FnOnce(&SharedTrace) -> Result<String> + Send + 'static,
    ) -> Sentence {
        match cx.fetch(&mut self.next, Work::of("reading"), (depends_on, cx.reducers()), word) {
            Some(Ok(text)) => self.last = Sentence::plain(text),
            Some(Err(error)) => self.last = Sentence { tone: Tone::Error, ..Sentence::of_error(error) },
            None => {}
        }
        self.last.clone()
    }
}
