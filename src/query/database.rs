//! The tables of one task, built as queries ask for them and kept for the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::catalog::{Catalog, Field, Table};
use super::column::{Builder, Built, Type};
use super::load::Loader;
use super::memory::Budget;
use super::plan::{self, Planner};
use super::{Answer, Suggestion, TableInfo, complete, suggest, worker};
use super::{QueryError, quoted_name};
use crate::explore::{Index, Problems};
use crate::input::{Progress, ScanOptions, lock};
use crate::job::Pair;
use crate::join::{Account, Outcome, Task};

/// Columns that the running query does not use are dropped once all of them take this much.
const CACHE_BYTES: u64 = 512 << 20;

/// The columns of each table that a query uses.
pub(super) type Wanted = BTreeMap<Table, BTreeSet<usize>>;
pub(super) type Tables = BTreeMap<Table, Loaded>;

#[derive(Clone, Default)]
pub(super) struct Loaded {
    pub height: usize,
    pub columns: BTreeMap<usize, Built>,
}

/// Clones share their tables.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    task: Arc<Task>,
    catalog: OnceLock<Catalog>,
    index: Mutex<Option<Arc<Index>>>,
    /// What the first whole join said of the lines.
    outcome: OnceLock<Outcome>,
    tables: Mutex<Tables>,
}

impl Database {
    /// Reads nothing. The first use of any table reads the start of each side, to guess types.
    pub fn new(task: Arc<Task>) -> Self {
        let (catalog, outcome) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Shared { task, catalog, index: Mutex::default(), outcome, tables: Mutex::default() }))
    }

    /// Saves building an index for `keys` and `problems`. A partial one is of no use.
    pub fn use_index(&self, index: Arc<Index>) {
        if !index.is_partial {
            *lock(&self.0.index) = Some(index);
        }
    }

    /// Makes the next query read the files again.
    pub fn forget_columns(&self) {
        lock(&self.0.tables).clear();
    }

    pub fn tables(&self) -> &[TableInfo] {
        &self.catalog().infos
    }

    /// A few queries that fit the job.
    pub fn suggestions(&self) -> Vec<Suggestion> {
        suggest::suggestions(&self.0.task.plan, self.catalog())
    }

    /// Where the word before the cursor starts, and what could replace it, likeliest first.
    pub fn complete(&self, before_cursor: &str) -> (usize, Vec<String>) {
        complete::complete(before_cursor, self.catalog())
    }

    /// Blocks until there is an answer or `progress` is cancelled. A fault of the query is a [`super::QueryError`].
    pub fn run(&self, sql: &str, progress: &Arc<Progress>) -> Result<Answer> {
        let options = ScanOptions { progress: Arc::clone(progress), ..ScanOptions::default() };
        self.run_within(sql, options, Budget::available().0)
    }

    /// Like [`Self::run`], with a way of reading and a limit on memory.
    pub fn run_within(&self, sql: &str, options: ScanOptions, bytes: u64) -> Result<Answer> {
        let (database, sql, progress) = (self.clone(), sql.to_owned(), Arc::clone(&options.progress));
        worker::run(&progress, move || database.answer(&sql, &options, Budget(bytes)))
    }

    /// Where each side's lines went, and hints on what looks wrong. Reads the files unless a query has joined them.
    pub fn accounts(&self, progress: &Arc<Progress>) -> Result<(Pair<Account>, Vec<String>)> {
        if self.0.outcome.get().is_none() {
            if let Some(index) = &*lock(&self.0.index) {
                return Ok((index.accounts.clone(), Vec::new()));
            }
            let options = ScanOptions { progress: Arc::clone(progress), ..ScanOptions::default() };
            self.load(Table::Joined, &[], &options, Budget(u64::MAX))?;
        }
        Ok(self.0.outcome.get().map(|outcome| (outcome.accounts.clone(), outcome.hints.clone())).unwrap_or_default())
    }

    fn catalog(&self) -> &Catalog {
        self.0.catalog.get_or_init(|| Catalog::new(&self.0.task))
    }

    /// A name with a space in it, typed bare, is the commonest cause of a query that cannot be parsed.
    fn with_advice_on_quotes(&self, sql: &str, mut error: QueryError) -> QueryError {
        let is_bare = |name: &&String| name.contains(' ') && sql.contains(*name) && !sql.contains(&quoted_name(name));
        if let Some(name) = self.tables().iter().flat_map(|table| &table.columns).map(|(name, _)| name).find(is_bare) {
            error.message += &format!("; write the name as {}", quoted_name(name));
        }
        error
    }

    fn answer(&self, sql: &str, options: &ScanOptions, budget: Budget) -> Result<Answer> {
        let query = plan::parse(sql).map_err(|error| self.with_advice_on_quotes(sql, error))?;
        let (mut tables, mut gathered) = (Tables::new(), Wanted::new());
        // A column of numbers in the sample may prove to be text, so a fault of types waits for the real ones.
        let wanted = loop {
            let mut planner = Planner::new(sql, self.catalog(), &tables, &options.progress, budget).rehearsing();
            match planner.run(&query) {
                Ok(_) => break planner.wanted,
                Err(_)
                    if planner.doubts_types.get()
                        && self.could_change(&planner.wanted)
                        && planner.wanted != gathered =>
                {
                    gathered = planner.wanted;
                }
                Err(error) => return Err(error),
            }
            tables = self.gather(&gathered, options, budget)?;
        };
        let tables = self.gather(&wanted, options, budget)?;
        let result = Planner::new(sql, self.catalog(), &tables, &options.progress, budget).run(&query)?;
        let notes = tables.values().flat_map(|table| table.columns.values()).filter_map(|column| column.note.clone());
        let accounts = self.0.outcome.get().map(|outcome| outcome.accounts.clone());
        Ok(Answer::new(result, self.catalog(), notes.unique().collect(), accounts))
    }

    fn could_change(&self, wanted: &Wanted) -> bool {
        let kinds = |(table, columns): (&Table, &BTreeSet<usize>)| {
            columns.iter().map(|column| self.catalog().fields(*table)[*column].kind).collect_vec()
        };
        wanted.iter().flat_map(kinds).any(|kind| matches!(kind, Type::Integer | Type::Decimal))
    }

    /// The wanted columns, from the cache or from the files.
    fn gather(&self, wanted: &Wanted, options: &ScanOptions, budget: Budget) -> Result<Tables> {
        let cache = &mut *lock(&self.0.tables);
        for (table, columns) in wanted {
            let is_cached = |column: &usize| cache.get(table).is_some_and(|loaded| loaded.columns.contains_key(column));
            let missing = columns.iter().copied().filter(|column| !is_cached(column)).collect_vec();
            if missing.is_empty() && cache.contains_key(table) {
                continue;
            }
            let (height, built) = self.load(*table, &missing, options, budget)?;
            let loaded = cache.entry(*table).or_insert(Loaded { height, ..Loaded::default() });
            ensure!(loaded.height == height, "the files have changed since they were first read");
            loaded.columns.extend(missing.into_iter().zip(built));
        }
        let mut used = cache.clone();
        for (table, loaded) in &mut used {
            loaded.columns.retain(|column, _| wanted.get(table).is_some_and(|columns| columns.contains(column)));
        }
        let cached: u64 = cache.values().flat_map(|loaded| loaded.columns.values()).map(Built::bytes).sum();
        if cached > CACHE_BYTES.min(budget.0 / 4) {
            cache.clone_from(&used);
        }
        Ok(used)
    }

    fn load(
        &self,
        table: Table,
        columns: &[usize],
        options: &ScanOptions,
        budget: Budget,
    ) -> Result<(usize, Vec<Built>)> {
        let fields = self.catalog().fields(table);
        let read = |columns: &[usize], builder: fn(&Field) -> Builder| {
            let builders = columns.iter().map(|column| builder(&fields[*column])).collect();
            let loader = Loader::new(self.catalog(), columns, builders, options, budget);
            match table {
                Table::Side(side) => loader.read_side(side)?,
                Table::Joined => _ = self.0.outcome.set(loader.read_joined()?),
                Table::Keys => loader.read_keys(&*self.index(options)?)?,
                Table::Problems => loader.read_problems(&Problems::new(self.index(options)?))?,
            }
            loader.finish()
        };
        let (height, built) = read(columns, Builder::new)?;
        let mistyped =
            columns.iter().zip(&built).filter(|(_, built)| built.is_none()).map(|(column, _)| *column).collect_vec();
        let as_text = |field: &Field| Builder::new(&Field { kind: Type::Text, ..field.clone() });
        let mut texts =
            if mistyped.is_empty() { Vec::new() } else { read(&mistyped, as_text)?.1 }.into_iter().flatten();
        Ok((height, built.into_iter().filter_map(|built| built.or_else(|| texts.next())).collect()))
    }

    fn index(&self, options: &ScanOptions) -> Result<Arc<Index>> {
        if let Some(index) = &*lock(&self.0.index) {
            return Ok(Arc::clone(index));
        }
        self.0.task.keep_sources();
        let index = Arc::new(Index::build(Arc::clone(&self.0.task), options)?);
        Ok(Arc::clone(lock(&self.0.index).get_or_insert(index)))
    }
}
