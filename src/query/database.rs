//! The tables of one job, built as queries ask for them and kept for the next.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};
use itertools::{Itertools, izip};
use sqlparser::ast::Query;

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
pub struct Database {
    job: Arc<Source>,
    /// The tables that were named with `--table`.
    further: Vec<Arc<Source>>,
    /// Kept outside the cache, which a running query locks, so that offering an index never waits.
    offered_index: Arc<Mutex<Option<Arc<Index>>>>,
}

/// A job that gives tables.
struct Source {
    bound: Arc<BoundJob>,
    name: Option<String>,
    catalog: OnceLock<Arc<Catalog>>,
    cache: Mutex<Cache>,
}

impl Source {
    fn new(bound: Arc<BoundJob>, name: Option<String>) -> Arc<Self> {
        Arc::new(Self { bound, name, catalog: OnceLock::new(), cache: Mutex::default() })
    }

    fn catalog(&self) -> &Arc<Catalog> {
        self.catalog.get_or_init(|| Arc::new(Catalog::new(&self.bound, self.name.as_deref())))
    }
}

/// What a query reads from each source, as its dry run has shown.
struct Needs {
    catalogs: Vec<Arc<Catalog>>,
    wanted: Vec<Wanted>,
    bounds: Vec<Arc<BoundJob>>,
}

impl Needs {
    fn gather<'c>(
        &self,
        caches: impl Iterator<Item = &'c mut Cache>,
        options: &ScanOptions,
        budget: Budget,
    ) -> Result<Vec<Tables>> {
        let sources = izip!(caches, &self.catalogs, &self.bounds, &self.wanted);
        sources.map(|(cache, catalog, bound, wanted)| cache.gather((catalog, bound), wanted, options, budget)).collect()
    }
}

impl Database {
    /// Reads nothing. The first use of any table reads the start of each side.
    pub fn new(bound: Arc<BoundJob>) -> Self {
        Self { job: Source::new(bound, None), further: Vec::new(), offered_index: Arc::default() }
    }

    /// Adds the only input of `bound` as a table.
    pub fn add_table(&mut self, name: &str, bound: BoundJob) -> Result<()> {
        ensure!(self.sources().all(|source| source.catalog().find(name).is_none()), "there is a table {name} already");
        self.further.push(Source::new(Arc::new(bound), Some(name.into())));
        Ok(())
    }

    /// Saves building an index for `keys` and `problems`. A partial one is of no use.
    pub fn use_index(&self, index: Arc<Index>) {
        *lock(&self.offered_index) = Some(index).filter(|index| !index.is_partial);
    }

    /// Makes the next query read the files again.
    pub fn forget_columns(&self) {
        lock(&self.job.cache).forget();
    }

    pub fn tables(&self) -> &[TableInfo] {
        &self.catalog().infos
    }

    /// A few queries that fit the job.
    pub fn suggestions(&self) -> Vec<Suggestion> {
        suggest::suggestions(&self.job.bound.plan, self.catalog())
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
        lock(&self.job.cache).outcome(&answer.bound)
    }

    fn catalog(&self) -> &Arc<Catalog> {
        self.job.catalog()
    }

    fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        std::iter::once(&self.job).chain(&self.further)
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
        let mut caches = self.sources().map(|source| lock(&source.cache)).collect_vec();
        let mut caches = caches.iter_mut().map(|cache| &mut **cache).collect_vec();
        caches[0].index = lock(&self.offered_index).take().or(caches[0].index.take());
        let needs = self.needs((sql, &query), &mut caches, options, budget)?;
        // The dry run has started polars' threads, which take memory of their own.
        let budget = budget_now();
        let [cache, further @ ..] = &mut caches[..] else { unreachable!("the job has a cache") };
        let mut answer_from = |cache: &mut Cache| {
            let caches = std::iter::once(&mut *cache).chain(further.iter_mut().map(|cache| &mut **cache));
            let tables = needs.gather(caches, options, budget)?;
            let result = Planner::new(sql, &needs.catalogs, &tables, &options.progress, budget).run(&query)?;
            let mut answer = Answer::new(result, &needs.catalogs[0], Arc::clone(&needs.bounds[0]), cache.unreadable());
            let read =
                izip!(&needs.bounds[1..], &*further).filter(|(_, cache)| cache.has_read(TableId::Side(Side::Left)));
            answer.further = read.map(|(bound, cache)| (Arc::clone(bound), cache.accounts())).collect();
            anyhow::Ok((answer, tables[0].values().map(|table| table.height).sum::<usize>()))
        };
        let is_unread =
            |table: &TableId| matches!(table, TableId::Side(_) | TableId::Joined) && !cache.has_read(*table);
        if let Some(limit) = plan::plain_limit(&query).filter(|_| needs.wanted[0].keys().all(is_unread)) {
            let is_small = needs.bounds[0].size().is_some_and(|size| size < SMALL_BYTES);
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

    /// Plans the query on empty tables, and again whenever the files teach something about a column that it uses.
    fn needs(
        &self,
        (sql, query): (&str, &Query),
        caches: &mut [&mut Cache],
        options: &ScanOptions,
        budget: Budget,
    ) -> Result<Needs> {
        let (mut tables, mut gathered) = (vec![Tables::new(); caches.len()], Vec::new());
        'planning: loop {
            let catalogs =
                self.sources().zip(&*caches).map(|(source, cache)| cache.settled.as_ref().unwrap_or(source.catalog()));
            let catalogs = catalogs.cloned().collect_vec();
            let mut planner = Planner::new(sql, &catalogs, &tables, &options.progress, budget).dry_run();
            let fault = planner.run(query).err();
            let (wanted, computed, doubts_types) = (planner.wanted, planner.computed, planner.doubts_types.get());
            let unknown =
                fault.as_ref().and_then(|fault| fault.downcast_ref::<QueryError>()?.unknown_column.as_deref());
            for (cache, catalog, wanted, tables) in izip!(&mut *caches, &catalogs, &wanted, &mut tables) {
                let late_key = unknown.filter(|_| !wanted.is_empty());
                if cache.settle(catalog, wanted)?
                    || late_key.map_or(Ok(false), |name| cache.find_late_key(catalog, name))?
                {
                    tables.clear();
                    continue 'planning;
                }
            }
            let bounds =
                catalogs.iter().zip(&computed).map(|(catalog, computed)| checking(catalog, computed).map(Arc::new));
            let needs = Needs { bounds: bounds.try_collect()?, catalogs, wanted };
            match fault {
                None => return Ok(needs),
                // A column of numbers in the sample may prove to be text, so load it and retry after a type error.
                Some(_) if doubts_types && could_change(&needs) && needs.wanted != gathered => {
                    tables = needs.gather(caches.iter_mut().map(|cache| &mut **cache), options, budget)?;
                    gathered = needs.wanted;
                }
                Some(fault) => return Err(fault),
            }
        }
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

fn could_change(needs: &Needs) -> bool {
    let mut fields = needs.catalogs.iter().zip(&needs.wanted).flat_map(|(catalog, wanted)| catalog.fields_of(wanted));
    fields.any(|field| field.kind != Type::Text)
}
