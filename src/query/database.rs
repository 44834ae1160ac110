//! The tables of one job, built as queries ask for them and kept for the next.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use itertools::Itertools;

use super::answer::Answer;
use super::cache::Cache;
use super::catalog::{Catalog, TableId, TableInfo, Wanted};
use super::error::QueryError;
use super::memory::Budget;
use super::plan::Planner;
use super::quoting::quoted_name;
use super::suggest::Suggestion;
use super::tables::Tables;
use super::{complete, plan, suggest, worker};
use crate::engine::{BoundJob, Outcome};
use crate::index::Index;
use crate::input::{Progress, ScanOptions, lock};
use crate::job::Side;
use crate::value::Type;

/// Files of this size are read whole, and every line checked, even for a `LIMIT`, unless they join into many rows.
const SMALL_BYTES: u64 = 8 << 20;
/// How many rows are tried for a `LIMIT`, in turn, before all are read.
const FIRST_ROWS: [u64; 2] = [1 << 10, 1 << 18];

/// Clones share their tables.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    bound: Arc<BoundJob>,
    catalog: OnceLock<Arc<Catalog>>,
    /// Kept outside the cache, which a running query locks, so that offering an index never waits.
    offered_index: Mutex<Option<Arc<Index>>>,
    cache: Mutex<Cache>,
}

impl Database {
    /// Reads nothing. The first use of any table reads the start of each side.
    pub fn new(bound: Arc<BoundJob>) -> Self {
        Self(Arc::new(Shared {
            bound,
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
        suggest::suggestions(&self.0.bound.plan, self.catalog())
    }

    /// Where the word before the cursor starts, and what could replace it, likeliest first.
    pub fn complete(&self, before_cursor: &str) -> (usize, Vec<String>) {
        complete::complete(before_cursor, self.catalog())
    }

    /// Blocks until there is an answer or `progress` is cancelled. A fault of the query is a [`super::QueryError`].
    pub fn run(&self, sql: &str, progress: &Arc<Progress>) -> Result<Answer> {
        let options = ScanOptions { progress: Arc::clone(progress), ..ScanOptions::default() };
        self.run_within(sql, options, None)
    }

    /// Like [`Self::run`], with scan options, and a limit on memory in place of what is free.
    pub fn run_within(&self, sql: &str, options: ScanOptions, bytes: Option<u64>) -> Result<Answer> {
        Budget::free().admit_polars()?;
        let (database, sql, progress) = (self.clone(), sql.to_owned(), Arc::clone(&options.progress));
        worker::run(&progress, move || database.answer(&sql, &options, bytes))
    }

    /// The join's outcome on the lines that `answer`'s query read. Reads the files unless that query has joined them.
    pub fn outcome(&self, answer: &Answer) -> Result<Arc<Outcome>> {
        lock(&self.0.cache).outcome(&answer.bound)
    }

    fn catalog(&self) -> &Arc<Catalog> {
        self.0.catalog.get_or_init(|| Arc::new(Catalog::new(&self.0.bound)))
    }

    /// A name with a space in it, typed bare, is the commonest cause of a query that cannot be parsed.
    fn with_advice_on_quotes(&self, sql: &str, mut error: QueryError) -> QueryError {
        let is_bare = |name: &&String| name.contains(' ') && sql.contains(*name) && !sql.contains(&quoted_name(name));
        if let Some(name) = self.tables().iter().flat_map(|table| &table.columns).map(|(name, _)| name).find(is_bare) {
            error.message += &format!("; write the name as {}", quoted_name(name));
        }
        error
    }

    fn answer(&self, sql: &str, options: &ScanOptions, bytes: Option<u64>) -> Result<Answer> {
        let budget_now = || bytes.map_or_else(Budget::free, Budget);
        let budget = budget_now();
        let query = plan::parse(sql).map_err(|error| self.with_advice_on_quotes(sql, error))?;
        let cache = &mut *lock(&self.0.cache);
        cache.index = lock(&self.0.offered_index).take().or(cache.index.take());
        let mut catalog = Arc::clone(cache.settled.as_ref().unwrap_or(self.catalog()));
        let (mut tables, mut gathered) = (Tables::new(), Wanted::new());
        let (wanted, bound) = loop {
            let mut planner = Planner::new(sql, &catalog, &tables, &options.progress, budget).dry_run();
            let planned = planner.run(&query);
            let (wanted, computed, doubts_types) = (planner.wanted, planner.computed, planner.doubts_types.get());
            if let Some(settled) = cache.settle(&catalog, &wanted)? {
                (catalog, tables) = (settled, Tables::new());
                continue;
            }
            let bound = Arc::new(checking(&catalog, &computed)?);
            match planned {
                Ok(_) => break (wanted, bound),
                // A column of numbers in the sample may prove to be text, so load it and retry after a type error.
                Err(_) if doubts_types && could_change(&catalog, &wanted) && wanted != gathered => gathered = wanted,
                Err(error) => return Err(error),
            }
            tables = cache.gather((&catalog, &bound), &gathered, options, budget)?;
        };
        // The dry run has started polars' threads, which take memory of their own.
        let budget = budget_now();
        let answer_from = |cache: &mut Cache| {
            let tables = cache.gather((&catalog, &bound), &wanted, options, budget)?;
            let result = Planner::new(sql, &catalog, &tables, &options.progress, budget).run(&query)?;
            let rows_read = tables.values().map(|table| table.height).sum::<usize>();
            anyhow::Ok((Answer::new(result, &catalog, Arc::clone(&bound), cache.unreadable()), rows_read))
        };
        let is_unread =
            |table: &TableId| matches!(table, TableId::Side(_) | TableId::Joined) && !cache.has_read(*table);
        if let Some(limit) = plan::plain_limit(&query).filter(|_| wanted.keys().all(is_unread)) {
            let is_small = bound.size().is_some_and(|size| size < SMALL_BYTES);
            for rows in FIRST_ROWS.into_iter().skip(is_small.into()).map(|rows| rows.max(limit) as usize).dedup() {
                let mut first = Cache::of_first_rows(rows);
                match answer_from(&mut first)? {
                    (answer, rows_read) if rows_read < rows => return Ok(answer),
                    (answer, _) if answer.len() as u64 == limit => return Ok(answer.stopped_at(first.accounts())),
                    _ => {}
                }
            }
        }
        Ok(answer_from(cache)?.0)
    }
}

/// The catalog's job, set to leave out lines whose value in a `computed` column is not of the column's type.
fn checking(catalog: &Catalog, computed: &Wanted) -> Result<BoundJob> {
    let mut bound = catalog.bound.clone();
    let checked = catalog.fields_of(computed).filter(|field| field.can_be_checked()).filter_map(|field| field.origin);
    for (side, column) in checked.sorted().dedup() {
        bound.plan.sides[side].checked.extend((column < bound.inputs[side].columns.len()).then_some(column));
    }
    for side in Side::BOTH {
        bound.plan.sides[side]
            .checked
            .iter()
            .try_for_each(|column| bound.inputs[side].require_one_reading(side, *column))?;
    }
    Ok(bound)
}

fn could_change(catalog: &Catalog, wanted: &Wanted) -> bool {
    catalog.fields_of(wanted).any(|field| field.kind != Type::Text)
}
