//! The tables of one task, built as queries ask for them and kept for the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use itertools::Itertools;

use super::cache::Cache;
use super::catalog::{Catalog, Table};
use super::column::Built;
use super::memory::Budget;
use super::plan::{self, Planner};
use super::{Answer, Suggestion, TableInfo, complete, suggest, worker};
use super::{QueryError, quoted_name};
use crate::explore::Index;
use crate::input::{Progress, ScanOptions, lock};
use crate::job::Side;
use crate::join::{Outcome, Task};
use crate::value::Type;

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
    catalog: OnceLock<Arc<Catalog>>,
    /// Apart from the cache, which a running query holds, so that offering an index never waits.
    offered_index: Mutex<Option<Arc<Index>>>,
    cache: Mutex<Cache>,
}

impl Database {
    /// Reads nothing. The first use of any table reads the start of each side.
    pub fn new(task: Arc<Task>) -> Self {
        Self(Arc::new(Shared {
            task,
            catalog: OnceLock::new(),
            offered_index: Mutex::default(),
            cache: Mutex::default(),
        }))
    }

    /// Saves building an index for `keys` and `problems`. A partial one is of no use.
    pub fn use_index(&self, index: Arc<Index>) {
        *lock(&self.0.offered_index) = Some(index).filter(|index| !index.is_partial);
    }

    /// Makes the next query read the files again.
    pub fn forget_columns(&self) {
        lock(&self.0.cache).forget();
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

    /// What the join says of the lines, as `answer`'s query read them. Reads the files unless that query has joined them.
    pub fn outcome(&self, answer: &Answer) -> Result<Arc<Outcome>> {
        lock(&self.0.cache).outcome(self.catalog(), &answer.task)
    }

    fn catalog(&self) -> &Arc<Catalog> {
        self.0.catalog.get_or_init(|| Arc::new(Catalog::new(&self.0.task)))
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
        let cache = &mut *lock(&self.0.cache);
        cache.index = lock(&self.0.offered_index).take().or(cache.index.take());
        let mut catalog = Arc::clone(cache.settled.as_ref().unwrap_or(self.catalog()));
        let (mut tables, mut gathered) = (Tables::new(), Wanted::new());
        let (wanted, task) = loop {
            let mut planner = Planner::new(sql, &catalog, &tables, &options.progress, budget).rehearsing();
            let rehearsed = planner.run(&query);
            let (wanted, computed, doubts_types) = (planner.wanted, planner.computed, planner.doubts_types.get());
            if let Some(settled) = cache.settle(&catalog, &wanted)? {
                (catalog, tables) = (settled, Tables::new());
                continue;
            }
            let task = Arc::new(checking(&catalog, &computed)?);
            match rehearsed {
                Ok(_) => break (wanted, task),
                // A column of numbers in the sample may prove to be text, so a fault of types waits for the real ones.
                Err(_) if doubts_types && could_change(&catalog, &wanted) && wanted != gathered => gathered = wanted,
                Err(error) => return Err(error),
            }
            tables = cache.gather((&catalog, &task), &gathered, options, budget)?;
        };
        let tables = cache.gather((&catalog, &task), &wanted, options, budget)?;
        let result = Planner::new(sql, &catalog, &tables, &options.progress, budget).run(&query)?;
        Ok(Answer::new(result, &catalog, task, cache.unreadable()))
    }
}

/// The catalog's task, with lines left out where a column that is computed with has a value of another type.
fn checking(catalog: &Catalog, computed: &Wanted) -> Result<Task> {
    let mut task = catalog.task.clone();
    let checked = catalog.fields_of(computed).filter(|field| field.can_be_checked()).filter_map(|field| field.origin);
    for (side, column) in checked.sorted().dedup() {
        task.plan.sides[side].checked.extend((column < task.inputs[side].columns.len()).then_some(column));
    }
    for side in Side::BOTH {
        task.plan.sides[side]
            .checked
            .iter()
            .try_for_each(|column| task.inputs[side].require_one_reading(side, *column))?;
    }
    Ok(task)
}

fn could_change(catalog: &Catalog, wanted: &Wanted) -> bool {
    catalog.fields_of(wanted).any(|field| field.kind != Type::Text)
}
