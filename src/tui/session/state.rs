//! The request, what it has loaded, and the changes that the user makes to it.

use std::sync::Arc;

use anyhow::Result;

use super::file_watch::FileWatch;
use super::loader::Loader;
use super::menus::{first_key_menu, other_key_menu, reading_menu};
use crate::engine::{KeyChoice, NoJobFits, Request, key_choices};
use crate::job::{Job, MAX_REDUCERS, Resolution};
use crate::table::Tone;
use crate::trace::{IndexedTrace, SharedTrace};
use crate::tui::dialogs::Dialogs;
use crate::tui::keys::{Action, key_for};
use crate::tui::loaded::Loaded;
use crate::tui::widgets::Sentence;
use crate::tui::worker::{Cancelled, Memo, Work, Worker};

pub struct Session {
    pub loader: Loader,
    /// `--job` as it was typed.
    pub job_name: Option<String>,
    pub loaded: Option<Loaded>,
    repartitioned: Memo<(u64, u32), SharedTrace>,
    /// Present from when the menu of keys is asked for until it opens.
    key_choices: Option<Memo<u64, Vec<KeyChoice>>>,
    /// The user asked for the files to be read again, and is told when they have been.
    is_reloading: bool,
    watch: FileWatch,
}

impl Session {
    pub fn new(request: Request, job_name: Option<String>) -> Self {
        let (loaded, repartitioned, key_choices, is_reloading, watch) = Default::default();
        Self { loader: Loader::new(request), job_name, loaded, repartitioned, key_choices, is_reloading, watch }
    }

    pub fn trace(&self) -> Option<SharedTrace> {
        self.loaded.as_ref().map(|loaded| Arc::clone(&loaded.trace))
    }

    /// The job as it now stands, with any key and reducers chosen in the explorer.
    pub fn job(&self) -> Option<Job> {
        let Loaded { trace, join, .. } = self.loaded.as_ref()?;
        Some(Job { reducers: trace.shuffle().reducers, ..join.index.plan().job.clone() })
    }

    /// Whether nothing can be loaded until the user has chosen a key or a reading.
    pub fn awaits_a_choice(&self) -> bool {
        self.loaded.is_none() && self.loader.is_idle()
    }

    pub fn warning(&self) -> Option<Sentence> {
        let name = self.watch.changed.as_ref()?;
        let text = format!("{name} has changed since it was read. {} reloads it.", key_for(Action::Reload));
        Some(Sentence { text, tone: Tone::Warning })
    }

    pub fn reload(&mut self) {
        self.loader.reload();
        self.is_reloading = true;
    }

    pub fn offer_keys(&mut self) {
        self.key_choices.get_or_insert_default();
    }

    pub fn choose_key(&mut self, on: String) {
        let request = &mut self.loader.request;
        self.loader.fallback.get_or_insert_with(|| request.clone());
        // A key with no job named means a blank job, so the built-in one that fitted is named now.
        if let Some(loaded) = self.loaded.as_ref().filter(|_| request.job.is_none() && request.changes.on.is_none()) {
            request.job = Job::built_in().find(|job| job.name == loaded.trace.outline().name);
        }
        request.changes.on = Some(on);
        self.loader.reload();
    }

    pub fn choose_reading(&mut self, answer: Resolution) {
        self.loader.request.changes.add(answer);
        self.loader.reload();
    }

    pub fn change_reducers(&mut self, more: bool) {
        let shown = self.trace().map(|trace| trace.shuffle().reducers);
        let wanted = &mut self.loader.request.changes.reducers;
        let current = wanted.or(shown).unwrap_or(1);
        *wanted = Some(if more { current + 1 } else { current - 1 }.clamp(1, MAX_REDUCERS));
    }

    /// The next trace that has finished loading, if any has. Fails if there is nothing to explore.
    pub fn poll_load(&mut self, worker: &Worker, dialogs: &mut Dialogs) -> Result<Option<Arc<IndexedTrace>>> {
        while let Some(outcome) = self.loader.poll(worker, self.loaded.is_none()) {
            match outcome {
                Ok(trace) => return Ok(Some(trace)),
                Err(error) => self.recover(error, dialogs)?,
            }
        }
        Ok(None)
    }

    pub fn adopt(&mut self, trace: Arc<IndexedTrace>, dialogs: &mut Dialogs) {
        let (join, generation) = (Arc::clone(&trace.join), self.loaded.as_ref().map_or(0, |old| old.generation + 1));
        if std::mem::take(&mut self.is_reloading) {
            dialogs.say("Reloaded.");
        }
        if let (false, Err(ambiguity)) = (join.index.is_partial, join.require_few_near_misses()) {
            dialogs.overlay = Some(reading_menu(&ambiguity));
        }
        (self.loaded, self.watch) = (Some(Loaded { trace, join, generation }), FileWatch::default());
    }

    /// Spreads the keys over as many reducers as were last asked for. Returns the trace before, once that is done.
    pub fn repartition(&mut self, worker: &Worker) -> Option<SharedTrace> {
        let (loaded, wanted) = (self.loaded.as_mut()?, &mut self.loader.request.changes.reducers);
        let (trace, shown) = (Arc::clone(&loaded.trace), loaded.trace.shuffle().reducers);
        let reducers = wanted.filter(|wanted| *wanted != shown)?;
        let key = (loaded.generation, reducers);
        let outcome =
            self.repartitioned.poll(worker, key, Work::of("shuffling"), move |_| trace.with_reducers(reducers));
        let trace = outcome?.inspect_err(|_| *wanted = Some(shown)).ok()?;
        Some(std::mem::replace(&mut loaded.trace, trace))
    }

    /// Looks for changed files, and opens the menu of keys once the columns have been compared.
    pub fn poll_files(&mut self, worker: &Worker, dialogs: &mut Dialogs) {
        let Some(loaded) = &self.loaded else { return };
        if let Some(memo) = &mut self.key_choices {
            let bound = Arc::clone(&loaded.join.index.bound);
            let outcome = memo
                .poll(worker, loaded.generation, Work::of("comparing columns"), move |_| key_choices(&bound.inputs));
            if let Some(choices) = outcome {
                dialogs.overlay = Some(other_key_menu(loaded.join.index.plan(), &choices.unwrap_or_default()));
                self.key_choices = None;
            }
        }
        self.watch.poll(worker, &loaded.trace);
    }

    /// Turns a failure to load into a question or a notice, where the explorer can go on.
    fn recover(&mut self, error: anyhow::Error, dialogs: &mut Dialogs) -> Result<()> {
        self.is_reloading = false;
        if let Some(no_job) = error.downcast_ref::<NoJobFits>() {
            dialogs.overlay = Some(first_key_menu(no_job));
        } else if let Some(ambiguity) = error.downcast_ref() {
            dialogs.overlay = Some(reading_menu(ambiguity));
        } else if let Some(before_new_key) = self.loader.fallback.take() {
            self.loader.request = before_new_key;
            if self.loaded.is_none() {
                self.loader.reload();
            }
            dialogs.complain(&error);
        } else if error.is::<Cancelled>() {
            dialogs.say(format!("Loading was cancelled. {} starts it again.", key_for(Action::Reload)));
        } else if self.trace().is_none_or(|trace| trace.outline().is_partial) {
            // A preview is not a result, even if the fault lies beyond it, as in a truncated archive.
            return Err(error);
        } else {
            dialogs.complain(&error);
        }
        Ok(())
    }
}
