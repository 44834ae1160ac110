//! The state of the Query tab: the query, its answer, history and completion.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tui_input::Input;

use super::app::Stage;
use super::jobs::{Jobs, Memo, Work};
use super::prompt::around_cursor;
use crate::join::Task;
use crate::query::{Answer, Database, History, Suggestion, TableInfo};

const COMPLETIONS_SHOWN: usize = 16;

pub struct Console {
    pub sql: String,
    /// How many queries have been run.
    pub runs: u64,
    /// What could finish the word being typed.
    pub completions: Vec<String>,
    /// The running query was typed, so a mistake in it brings the box back.
    pub was_typed: bool,
    history: History,
    /// How far back in the history the box is.
    recalled: usize,
    /// Listing the tables reads the start of each side.
    catalog: Memo<(u64, u32), (Database, Vec<Suggestion>)>,
    answer: Memo<(u64, u32, u64), (Arc<Answer>, Duration)>,
}

impl Console {
    pub fn new(history: History) -> Self {
        Self {
            sql: String::new(),
            runs: 0,
            completions: Vec::new(),
            was_typed: false,
            history,
            recalled: 0,
            catalog: Memo::default(),
            answer: Memo::default(),
        }
    }

    pub fn refresh(&mut self, jobs: &Jobs, stage: &Stage) {
        let (index, reducers) = (Arc::clone(&stage.timeline.exploration.index), stage.timeline.reducers);
        self.catalog.get(jobs, (stage.generation, reducers), Work("reading", None), move |_| {
            // The table of keys names each key's reducer, of as many as the explorer now has.
            let mut task = Task::clone(&index.task);
            task.plan.job.reducers = reducers;
            let database = Database::new(Arc::new(task));
            database.use_index(index);
            Ok((database.clone(), database.suggestions()))
        });
        let Some((database, _)) = self.catalog.value().filter(|_| self.runs > 0) else { return self.answer.clear() };
        let (database, sql) = (database.clone(), self.sql.clone());
        let index = Arc::clone(&stage.timeline.exploration.index);
        self.answer.get(jobs, (stage.generation, reducers, self.runs), Work("querying", None), move |progress| {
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

    /// A cancelled query stays cancelled, but the list of tables is needed for the next one.
    pub fn retry(&mut self) {
        self.catalog.retry_if_cancelled();
    }

    pub fn tables(&self) -> &[TableInfo] {
        self.catalog.value().map_or(&[], |(database, _)| database.tables())
    }

    /// The ready queries, then the user's own from the newest back.
    pub fn queries(&self) -> Vec<Suggestion> {
        let ready = self.catalog.value().map_or(&[][..], |(_, ready)| ready);
        let own = self.history.entries().iter().rev().map(|sql| Suggestion { title: sql.clone(), sql: sql.clone() });
        ready.iter().cloned().chain(own).collect()
    }

    pub fn run(&mut self, sql: &str) {
        (self.sql, self.runs) = (sql.trim().to_owned(), self.runs + 1);
        self.was_typed = false;
        self.answer.clear();
    }

    pub fn remember(&mut self, sql: &str) -> Result<()> {
        self.history.add(sql.trim())
    }

    pub fn start_typing(&mut self) {
        (self.recalled, self.completions) = (0, Vec::new());
    }

    /// Replaces the box's text with an older or newer query.
    pub fn recall(&mut self, input: &mut Input, older: bool) {
        let entries = self.history.entries();
        self.recalled = if older { entries.len().min(self.recalled + 1) } else { self.recalled.saturating_sub(1) };
        *input = Input::new(entries.get(entries.len() - self.recalled).cloned().unwrap_or_default());
    }

    /// Lists what could finish the word before the cursor and, if asked to, puts the likeliest in.
    pub fn complete(&mut self, input: &mut Input, inserts: bool) {
        let Some((database, _)) = self.catalog.value() else { return };
        let (before, after) = around_cursor(input);
        let (start, mut completions) = database.complete(before);
        if let Some(best) = completions.first().filter(|_| inserts) {
            let before = format!("{}{best}", &before[..start]);
            *input = Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
            completions.clear();
        }
        completions.truncate(COMPLETIONS_SHOWN);
        self.completions = completions;
    }
}
