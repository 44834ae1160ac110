//! The request, what it has loaded, and the changes that the user makes to it.

use std::sync::Arc;

use anyhow::Result;

use super::amendment::amendment_menu;
use super::assessor::Assessor;
use super::file_watch::FileWatch;
use super::join_loader::JoinLoader;
use super::loader::{Load, Loader};
use super::menus::{first_key_menu, other_key_menu, reading_menu};
use crate::engine::{KeyChoice, NoJobFits, Request, key_choices};
use crate::input::Staleness;
use crate::job::{Aspect, Job, MAX_REDUCERS, Resolution};
use crate::table::Tone;
use crate::trace::{IndexedJoin, RecordedTrace, SharedTrace};
use crate::tui::dialogs::{Dialogs, Overlay};
use crate::tui::keys::{Action, key_for};
use crate::tui::launch::Subject;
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
    assessor: Assessor,
}

impl Session {
    pub fn new(subject: Subject, job_name: Option<String>) -> Self {
        let (loaded, repartitioned, key_choices, is_reloading, watch, assessor) = Default::default();
        Self {
            loader: Loader::new(subject),
            job_name,
            loaded,
            repartitioned,
            key_choices,
            is_reloading,
            watch,
            assessor,
        }
    }

    /// Puts a request that has been loaded already in place of what is open, whose loader is returned.
    pub fn replace_loader(&mut self, request: Request) -> Loader {
        std::mem::replace(&mut self.loader, Loader::Join(JoinLoader::idle(request).into()))
    }

    pub fn trace(&self) -> Option<SharedTrace> {
        self.loaded.as_ref().map(|loaded| Arc::clone(&loaded.trace))
    }

    /// The job as it now stands, with any key and reducers chosen in the explorer.
    pub fn job(&self) -> Option<Job> {
        let Loaded { trace, join, .. } = self.loaded.as_ref()?;
        Some(Job { reducers: trace.shuffle().reducers, ..join.as_ref()?.index.plan().job.clone() })
    }

    /// Whether nothing can be loaded until the user has chosen a key or a reading.
    pub fn awaits_a_choice(&self) -> bool {
        self.loaded.is_none() && matches!(&self.loader, Loader::Join(loader) if loader.is_idle())
    }

    pub fn warning(&self) -> Option<Sentence> {
        let (name, staleness) = self.watch.changed.as_ref()?;
        let verb = if *staleness == Staleness::Grown { "grown" } else { "changed" };
        let text = format!("{name} has {verb} since it was read. {} reloads it.", key_for(Action::Reload));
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
        let Loader::Join(loader) = &mut self.loader else { return };
        let request = &mut loader.request;
        loader.fallback.get_or_insert_with(|| request.clone());
        // A key with no job named means a blank job, so the built-in one that fitted is named now.
        if let Some(loaded) = self.loaded.as_ref().filter(|_| request.job.is_none() && request.changes.on.is_none()) {
            request.job = Job::built_in().find(|job| job.name == loaded.trace.outline().name);
        }
        request.changes.on = Some(on);
        self.loader.reload();
    }

    /// `cell` is the selected value, after the name of its column.
    pub fn menu(&self, aspect: Aspect, cell: Option<(&str, &str)>) -> Option<Overlay> {
        let Loader::Join(loader) = &self.loader else { return None };
        Some(amendment_menu(aspect, self.loaded.as_ref()?.join.as_ref()?.index.plan(), &loader.request.changes, cell))
    }

    /// The job as it was comes back if the new one fails.
    pub fn amend(&mut self, aspect: Aspect, typed: &str) -> Result<()> {
        let Loader::Join(loader) = &mut self.loader else { return Ok(()) };
        let before = loader.request.clone();
        aspect.amend(&mut loader.request.changes, typed)?;
        loader.fallback.get_or_insert(before);
        self.loader.reload();
        Ok(())
    }

    pub fn choose_reading(&mut self, answer: Resolution) {
        if let Loader::Join(loader) = &mut self.loader {
            loader.request.changes.add(answer);
        }
        self.loader.reload();
    }

    pub fn change_reducers(&mut self, more: bool) {
        let shown = self.trace().map(|trace| trace.shuffle().reducers);
        let wanted = self.loader.reducers_mut(self.job_index());
        let current = wanted.or(shown).unwrap_or(1);
        *wanted = Some(if more { current + 1 } else { current - 1 }.clamp(1, MAX_REDUCERS));
    }

    /// The next trace that has finished loading, if any has. Fails if there is nothing to explore.
    pub fn poll_load(&mut self, worker: &Worker, dialogs: &mut Dialogs) -> Result<Option<Load>> {
        while let Some(outcome) = self.loader.poll(worker, self.loaded.is_none()) {
            match outcome {
                Ok(load) => return Ok(Some(load)),
                Err(error) => self.recover(error, dialogs)?,
            }
        }
        Ok(None)
    }

    /// Which job of a chain is on show.
    pub fn job_index(&self) -> usize {
        self.loaded.as_ref().and_then(|loaded| loaded.trace.scripts().ok()).map_or(0, |scripts| scripts.job_index)
    }

    pub fn adopt(&mut self, load: Load, dialogs: &mut Dialogs) -> SharedTrace {
        if std::mem::take(&mut self.is_reloading) {
            dialogs.say("Reloaded.");
        }
        match load {
            Load::Join(trace) => {
                if let (false, Err(ambiguity)) = (trace.join.index.is_partial, trace.join.require_few_near_misses()) {
                    dialogs.overlay = Some(reading_menu(&ambiguity));
                }
                self.replace_trace(trace.clone(), Some(Arc::clone(&trace.join)))
            }
            Load::Scripts(recording) => self.replace_trace(RecordedTrace::of_job(&recording, self.job_index()), None),
        }
    }

    fn replace_trace(&mut self, trace: SharedTrace, join: Option<Arc<IndexedJoin>>) -> SharedTrace {
        let scripts = trace.scripts().ok().filter(|_| !trace.outline().is_partial);
        self.assessor = scripts.map(|scripts| Assessor::of(&scripts.recording)).unwrap_or_default();
        let generation = self.loaded.as_ref().map_or(0, |old| old.generation + 1);
        self.loaded = Some(Loaded { trace: Arc::clone(&trace), join, assessment: None, generation });
        self.watch = FileWatch::default();
        trace
    }

    /// Puts another job of the chain on show, if it has been run.
    pub fn show_job(&mut self, index: usize) -> Option<SharedTrace> {
        let loaded = self.loaded.as_mut()?;
        let recording = &loaded.trace.scripts().ok().filter(|it| index < it.recording.jobs.len())?.recording;
        (loaded.trace, loaded.generation) = (RecordedTrace::of_job(recording, index), loaded.generation + 1);
        self.trace()
    }

    /// Spreads the keys over as many reducers as were last asked for. Returns the trace before, once that is done.
    pub fn repartition(&mut self, worker: &Worker) -> Option<SharedTrace> {
        let (wanted, loaded) = (self.loader.reducers_mut(self.job_index()), self.loaded.as_mut()?);
        let (trace, shown) = (Arc::clone(&loaded.trace), loaded.trace.shuffle().reducers);
        let reducers = wanted.filter(|wanted| *wanted != shown && shown > 0)?;
        let (key, work) = ((loaded.generation, reducers), Work::of("shuffling"));
        let outcome =
            self.repartitioned.poll(worker, key, work, move |progress| trace.with_reducers(reducers, progress));
        let trace = outcome?.inspect_err(|_| *wanted = Some(shown)).ok()?;
        let before = std::mem::replace(&mut loaded.trace, Arc::clone(&trace));
        // Scripts have been run again, and may have printed something else.
        if trace.scripts().is_ok() {
            self.replace_trace(trace, None);
        }
        Some(before)
    }

    /// Compares a new recording with the right answer.
    pub fn poll_assessment(&mut self, worker: &Worker, dialogs: &mut Dialogs) {
        if let (Loader::Scripts(loader), Some(loaded @ Loaded { assessment: None, .. })) =
            (&self.loader, &mut self.loaded)
        {
            loaded.assessment = self.assessor.poll(worker, &loader.request, dialogs);
        }
    }

    /// Looks for changed files, and opens the menu of keys once the columns have been compared.
    pub fn poll_files(&mut self, worker: &Worker, dialogs: &mut Dialogs) {
        let Some(loaded) = &self.loaded else { return };
        if let (Some(memo), Some(join)) = (&mut self.key_choices, &loaded.join) {
            let bound = Arc::clone(&join.index.bound);
            let outcome = memo
                .poll(worker, loaded.generation, Work::of("comparing columns"), move |_| key_choices(&bound.inputs));
            if let Some(choices) = outcome {
                dialogs.overlay = Some(other_key_menu(join.index.plan(), &choices.unwrap_or_default()));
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
        } else if let Loader::Join(loader) = &mut self.loader
            && let Some(before_change) = loader.fallback.take()
        {
            loader.request = before_change;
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
