//! The columns that queries have read, kept for later queries that leave out the same lines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::catalog::{Catalog, Field, TableId, Wanted};
use super::column::{Builder, Built};
use super::load::{ColumnLoader, joining_job};
use super::memory::Budget;
use super::tables::{Loaded, Tables};
use crate::engine;
use crate::engine::{Account, BoundJob, NoRows, Outcome};
use crate::index::Index;
use crate::input::{Problem, ScanOptions};
use crate::job::{Pair, Side};
use crate::problems::Problems;
use crate::value::same_name;

/// Columns that the running query does not use are dropped once all of them take this much.
const CACHE_BYTES: u64 = 512 << 20;

#[derive(Default)]
pub struct Cache {
    pub index: Option<Arc<Index>>,
    /// The catalog, once some column's style has been learned from beyond the first lines; and the columns tried.
    pub settled: Option<Arc<Catalog>>,
    tried: BTreeSet<(Side, usize)>,
    tables: Tables,
    /// The columns that were checked when the tables were read. Other checks may leave out other lines.
    checked: Pair<Vec<usize>>,
    accounts: BTreeMap<Side, Account>,
    /// The outcome of the last whole join.
    outcome: Option<Arc<Outcome>>,
    /// If given, only this many rows of a table are read.
    most_rows: Option<usize>,
}

impl Cache {
    pub fn of_first_rows(rows: usize) -> Self {
        Self { most_rows: Some(rows), ..Self::default() }
    }

    pub fn has_read(&self, table: TableId) -> bool {
        self.tables.contains_key(&table)
    }

    /// Empty for a side that has not been read.
    pub fn accounts(&self) -> Pair<Account> {
        Pair::from_fn(|side| self.accounts.get(&side).cloned().unwrap_or_default())
    }

    pub fn forget(&mut self) {
        (self.tables, self.accounts, self.outcome) = Default::default();
    }

    /// Whether there is a new catalog, because later lines have settled a wanted column's style.
    pub fn settle(&mut self, catalog: &Catalog, wanted: &Wanted) -> Result<bool> {
        let mut bound = BoundJob::clone(&catalog.asked);
        let open = catalog.fields_of(wanted).filter(|field| field.style.is_open()).filter_map(|field| field.origin);
        let mut is_changed = false;
        for (side, column) in open.filter(|origin| !self.tried.contains(origin)).collect_vec() {
            is_changed |= bound.inputs[side].settle_style(column)?;
            self.tried.insert((side, column));
        }
        if is_changed {
            self.recatalogue(catalog, &bound.settled()?);
        }
        Ok(is_changed)
    }

    /// Whether there is a new catalog, because JSON Lines have a key of this name beyond their first lines.
    pub fn find_late_key(&mut self, catalog: &Catalog, name: &str) -> Result<bool> {
        let BoundJob { plan, mut inputs, .. } = BoundJob::clone(&catalog.asked);
        for side in Side::BOTH {
            let is_known = inputs[side].columns.iter().any(|column| same_name(&column.name, name));
            if !is_known && inputs[side].find_late_key(name)? {
                self.recatalogue(catalog, &BoundJob::with_inputs(plan.job, inputs)?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn recatalogue(&mut self, old: &Catalog, bound: &BoundJob) {
        self.forget();
        self.settled = Some(Arc::new(Catalog::new(bound, old.name.as_deref())));
    }

    /// The wanted columns, from the cache or from the files.
    pub fn gather(
        &mut self,
        source: (&Catalog, &BoundJob),
        wanted: &Wanted,
        options: &ScanOptions,
        budget: Budget,
    ) -> Result<Tables> {
        self.check_as(source.1);
        for (table, columns) in wanted {
            let loaded = self.tables.get(table);
            let is_cached = |column: &usize| loaded.is_some_and(|loaded| loaded.columns.contains_key(column));
            let missing = columns.iter().copied().filter(|column| !is_cached(column)).collect_vec();
            if missing.is_empty() && loaded.is_some() {
                continue;
            }
            let (height, built) = self.load(source, *table, &missing, options, budget)?;
            let loaded = self.tables.entry(*table).or_insert(Loaded { height, ..Loaded::default() });
            ensure!(loaded.height == height, "the files have changed since they were first read");
            loaded.columns.extend(missing.into_iter().zip(built));
        }
        let mut used = self.tables.clone();
        for (table, loaded) in &mut used {
            loaded.columns.retain(|column, _| wanted.get(table).is_some_and(|columns| columns.contains(column)));
        }
        let cached: u64 = self.tables.values().flat_map(|loaded| loaded.columns.values()).map(Built::bytes).sum();
        if cached > CACHE_BYTES.min(budget.0 / 4) {
            self.tables.clone_from(&used);
        }
        Ok(used)
    }

    pub fn outcome(&mut self, bound: &BoundJob) -> Result<Arc<Outcome>> {
        self.check_as(bound);
        let outcome = match self.outcome.take() {
            Some(outcome) => outcome,
            None if bound.plan.has_one_input() && self.accounts.contains_key(&Side::Left) => {
                Arc::new(Outcome { accounts: self.accounts(), ..Outcome::default() })
            }
            None => Arc::new(engine::run(&joining_job(bound, std::iter::empty()), &ScanOptions::default(), &NoRows)?),
        };
        Ok(Arc::clone(self.outcome.insert(outcome)))
    }

    /// How many lines the checks have left out, and the first of them.
    pub fn unreadable(&self) -> Option<(u64, Problem)> {
        let first = self.accounts.values().find_map(|account| account.first_unreadable.as_ref())?;
        Some((self.accounts.values().map(|account| account.unreadable).sum(), first.1.clone()))
    }

    fn check_as(&mut self, bound: &BoundJob) {
        let checked = Pair::from_fn(|side| bound.plan.sides[side].checked.clone());
        if checked != self.checked {
            self.forget();
            self.checked = checked;
        }
    }

    fn load(
        &mut self,
        source @ (catalog, bound): (&Catalog, &BoundJob),
        table: TableId,
        columns: &[usize],
        options: &ScanOptions,
        budget: Budget,
    ) -> Result<(usize, Vec<Built>)> {
        let mut read = |fields: &[&Field], builder: &dyn Fn(&Field) -> Builder| {
            // On one thread, a read that stops early always stops at the same line.
            let threads = if self.most_rows.is_some() { 1 } else { options.threads };
            let options = &ScanOptions { threads, has_enough: Arc::default(), ..options.clone() };
            let builders = fields.iter().map(|field| builder(field)).collect();
            let loader =
                ColumnLoader::new(source, fields, builders, options, (budget, self.most_rows.unwrap_or(usize::MAX)));
            match table {
                TableId::Side(side) => _ = self.accounts.insert(side, loader.read_side(side)?),
                TableId::Joined => {
                    let outcome = self.outcome.insert(Arc::new(loader.read_joined()?));
                    self.accounts.extend(Side::BOTH.map(|side| (side, outcome.accounts[side].clone())));
                }
                TableId::Keys => loader.read_keys(&*self.index(catalog, options)?)?,
                TableId::Problems => loader.read_problems(&Problems::new(self.index(catalog, options)?))?,
            }
            loader.finish()
        };
        let fields = columns.iter().map(|column| &catalog.fields(table)[*column]).collect_vec();
        let is_checked = |field: &Field| {
            field.can_be_checked()
                && field.origin.is_some_and(|(side, column)| bound.plan.sides[side].checked.contains(&column))
        };
        let (height, built) = read(&fields, &|field| Builder::new(field, is_checked(field)))?;
        let mistyped =
            fields.iter().zip(&built).filter(|(_, built)| built.is_none()).map(|(field, _)| *field).collect_vec();
        let texts = if mistyped.is_empty() { Vec::new() } else { read(&mistyped, &Builder::of_text)?.1 };
        let mut texts = texts.into_iter().flatten();
        Ok((height, built.into_iter().filter_map(|built| built.or_else(|| texts.next())).collect()))
    }

    fn index(&mut self, catalog: &Catalog, options: &ScanOptions) -> Result<Arc<Index>> {
        if self.index.is_none() {
            self.index = Some(Arc::new(Index::build(Arc::clone(&catalog.asked), options)?));
        }
        Ok(self.index.clone().expect("it has just been built"))
    }
}
