//! The last query and its answer, and the history.

use std::sync::Arc;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::BoundJob;
use crate::input::lock;
use crate::query::{Answer, Database, Suggestion, TableInfo};
use crate::tui::history::History;
use crate::tui::screens::context::Context;
use crate::tui::worker::{Memo, Work, Worker};

/// How long quitting waits for the last query to reach the history file.
const SAVE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Console {
    pub sql: String,
    /// How many queries have been run.
    pub runs: u64,
    pub history: History,
    /// The worker's copy of the history. Its lock keeps one save from overtaking another.
    stored: Arc<Mutex<History>>,
    saving: Memo<String, ()>,
    unsaved: Option<String>,
    /// Listing the tables reads the start of each side.
    catalog: Memo<(u64, u32), (Database, Vec<Suggestion>)>,
    answer: Memo<(u64, u32, u64), (Arc<Answer>, Duration)>,
}

impl Console {
    pub fn new(history: History) -> Self {
        let (sql, runs, saving, unsaved, catalog, answer) = Default::default();
        Self { sql, runs, stored: Arc::new(history.clone().into()), history, saving, unsaved, catalog, answer }
    }

    pub fn refresh(&mut self, cx: &Context) {
        // A cancelled query stays cancelled, but the list of tables is needed for the next one.
        if cx.is_retrying {
            self.catalog.retry_if_cancelled();
        }
        let (worker, generation, reducers) = (cx.worker, cx.loaded.generation, cx.reducers());
        let Some(join) = &cx.loaded.join else { return };
        let index = Arc::clone(&join.index);
        self.catalog.get(worker, (generation, reducers), Work::of("reading"), move |_| {
            // The table of keys names each key's reducer, of as many as the explorer now has.
            let mut bound = BoundJob::clone(&index.bound);
            bound.plan.job.reducers = reducers;
            let database = Database::new(Arc::new(bound));
            database.use_index(index);
            Ok((database.clone(), database.suggestions()))
        });
        let Some((database, _)) = self.catalog.value().filter(|_| self.runs > 0) else { return self.answer.clear() };
        let (database, sql) = (database.clone(), self.sql.clone());
        let index = Arc::clone(&join.index);
        self.answer.get(worker, (generation, reducers, self.runs), Work::of("querying"), move |progress| {
            let started = Instant::now();
            let answer = database.run(&sql, progress);
            // The database keeps the columns of earlier queries, and they must be of the same text as this one's.
            index.verify_files(progress).inspect_err(|_| database.forget_columns())?;
            Ok((Arc::new(answer?), started.elapsed()))
        });
    }

    /// The answer to the last query and how long it took, once it is there.
    pub fn answer(&self) -> Option<Result<&(Arc<Answer>, Duration), &anyhow::Error>> {
        match self.catalog.outcome()? {
            Ok(_) => self.answer.outcome().map(Result::as_ref),
            Err(error) => Some(Err(error)),
        }
    }

    pub fn database(&self) -> Option<&Database> {
        self.catalog.value().map(|(database, _)| database)
    }

    pub fn tables(&self) -> &[TableInfo] {
        self.database().map_or(&[], Database::tables)
    }

    /// The ready queries, then the user's own from the newest back.
    pub fn queries(&self) -> Vec<Suggestion> {
        let ready = self.catalog.value().map_or(&[][..], |(_, ready)| ready);
        let own = self.history.entries().iter().rev().map(|sql| Suggestion { title: sql.clone(), sql: sql.clone() });
        ready.iter().cloned().chain(own).collect()
    }

    pub fn run(&mut self, sql: &str) {
        (self.sql, self.runs) = (sql.trim().to_owned(), self.runs + 1);
        self.answer.clear();
    }

    /// Adds the last query to the history. [`Self::save`] then stores it.
    pub fn remember(&mut self) {
        self.history.remember(&self.sql);
        self.unsaved = Some(self.sql.clone());
    }

    /// Goes on storing what was remembered, and fails if that has just failed.
    pub fn save(&mut self, worker: &Worker) -> Result<()> {
        let Some(sql) = self.unsaved.clone() else { return Ok(()) };
        let stored = Arc::clone(&self.stored);
        let outcome = self.saving.poll(worker, sql.clone(), Work::of("saving"), move |_| lock(&stored).add(&sql));
        outcome.inspect(|_| self.unsaved = None).unwrap_or(Ok(()))
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.saving.wait(SAVE_PATIENCE);
    }
}
