//! `FROM`: tables, subqueries, and which of them are joined on what.

use anyhow::{Result, ensure};
use itertools::Itertools;
use polars::prelude::{Column, DataFrame, DataType, IntoLazy, JoinType, Scalar, coalesce};
use sqlparser::ast::{self, Expr, Ident, JoinConstraint, JoinOperator, Spanned, TableFactor};

use super::coerce::Meeting;
use super::names::Scope;
use super::planner::{Named, Planner, Relation};
use super::syntax::{conjuncts, equal, find};
use super::value::{ColumnOrigin, Id, SqlValue};
use crate::query::catalog::{FILE, LINE, TableId};
use crate::query::column::Builder;
use crate::query::error::QueryError;
use crate::text::closest;
use crate::value::{Type, same_name};

impl Planner<'_> {
    pub(super) fn from(&mut self, select: &ast::Select) -> Result<Relation> {
        let joins = select.from.iter().flat_map(|tables| &tables.joins);
        let all_inner =
            joins.map(|join| kind(&join.join_operator)).all(|kind| matches!(kind, Some((JoinType::Inner, _))));
        // Among inner joins, WHERE is as good as ON, and often keeps a join small.
        let early = select.selection.iter().flat_map(conjuncts).filter(|part| all_inner && !has_subquery(part));
        let early = early.collect_vec();
        let mut joined = None;
        for tables in &select.from {
            let next = self.joined_tables(tables, &early)?;
            joined = Some(match joined {
                Some(before) => self.join_on(before, next, JoinType::Inner, &JoinConstraint::None, &early)?,
                None => next,
            });
        }
        joined.map_or_else(|| Ok(Relation { frame: self.frame(1, Vec::new())?.lazy(), columns: Vec::new() }), Ok)
    }

    fn joined_tables(&mut self, tables: &ast::TableWithJoins, early: &[&Expr]) -> Result<Relation> {
        let mut joined = self.table(&tables.relation)?;
        for join in &tables.joins {
            let (how, constraint) =
                kind(&join.join_operator).ok_or_else(|| self.fault(join, "this kind of join is not supported"))?;
            if *constraint == JoinConstraint::None && !matches!(join.join_operator, JoinOperator::CrossJoin(_)) {
                return Err(self.fault(join, "this join needs ON or USING"));
            }
            let next = self.table(&join.relation)?;
            joined = self.join_on(joined, next, how, constraint, early)?;
        }
        Ok(joined)
    }

    fn join_on(
        &mut self,
        left: Relation,
        right: Relation,
        how: JoinType,
        on: &JoinConstraint,
        early: &[&Expr],
    ) -> Result<Relation> {
        let mut columns = [&left.columns[..], &right.columns].concat();
        let scope = Scope::of(&columns);
        let shared = self.shared_columns(&left, &right, on)?;
        let mut conditions =
            shared.iter().map(|(name, [a, b])| equal(a.written(name.span), b.written(name.span))).collect_vec();
        if let JoinConstraint::On(on) = on {
            conditions.extend(conjuncts(&self.resolved(on, scope)?).into_iter().cloned());
        }
        // Conditions that do not resolve are skipped: a later table's join takes them, or WHERE reports the error.
        if shared.is_empty() {
            conditions.extend(early.iter().filter_map(|condition| self.resolved(condition, scope).ok()));
        }
        let mut frame = self.join(&left, &right, &how, &conditions)?;
        if matches!(how, JoinType::Semi | JoinType::Anti) {
            return Ok(Relation { frame, ..left });
        }
        for (name, ids @ [a, b]) in shared {
            let id = match how {
                JoinType::Right => b,
                JoinType::Full => {
                    let values = ids.map(|id| self.value(id));
                    let (either, common) = self.unify(&a.written(name.span), &values, Meeting::Equality)?;
                    self.store(&mut frame, SqlValue { label: name.value, ..common.with(coalesce(&either)) })
                }
                _ => a,
            };
            let index = columns.iter().position(|column| column.id == a && !column.is_hidden).unwrap_or(0);
            columns.iter_mut().filter(|column| ids.contains(&column.id)).for_each(|column| column.is_hidden = true);
            columns.insert(index, Named::new(&columns[index].name, id));
        }
        Ok(Relation { frame, columns })
    }

    /// The columns of a `USING` or natural join, on each side.
    fn shared_columns(&self, left: &Relation, right: &Relation, on: &JoinConstraint) -> Result<Vec<(Ident, [Id; 2])>> {
        let names = match on {
            JoinConstraint::Using(names) => {
                names.iter().filter_map(|name| name.0.last()?.as_ident()).cloned().collect_vec()
            }
            JoinConstraint::Natural => {
                let own = |side: &Relation| {
                    side.columns
                        .iter()
                        .filter(|column| !column.is_virtual && !column.is_hidden)
                        .map(|column| column.name.clone())
                        .collect_vec()
                };
                let (others, names) = (own(right), own(left).into_iter());
                let shared = names
                    .filter(|name| others.iter().any(|other| same_name(name, other)))
                    .map(Ident::new)
                    .collect_vec();
                ensure!(
                    !shared.is_empty(),
                    QueryError::new("the tables of this NATURAL JOIN have no column in common", None)
                );
                shared
            }
            _ => Vec::new(),
        };
        let id = |name: &Ident, side: &Relation| {
            let column = self.find_column(std::slice::from_ref(name), &side.columns)?;
            let fault = || self.fault_at(name.span.start, format!("USING needs a column {name} in both tables"));
            column.map(|column| column.id).ok_or_else(fault)
        };
        names.into_iter().map(|name| Ok((name.clone(), [id(&name, left)?, id(&name, right)?]))).collect()
    }

    fn table(&mut self, factor: &TableFactor) -> Result<Relation> {
        let (relation, alias) = match factor {
            TableFactor::Table { name, alias, args: None, sample: None, version: None, partitions, .. }
                if partitions.is_empty() =>
            {
                let [ast::ObjectNamePart::Identifier(name)] = &name.0[..] else {
                    return Err(self.unknown_table(&name.to_string(), factor.span().start));
                };
                (renamed(self.named_table(name)?, &name.value), alias)
            }
            TableFactor::Table { name, alias, args: Some(arguments), with_ordinality: false, .. }
                if name.to_string().eq_ignore_ascii_case("generate_series") =>
            {
                (self.series(factor, &arguments.args)?, alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => (self.query(subquery)?, alias),
            TableFactor::NestedJoin { table_with_joins, alias } => (self.joined_tables(table_with_joins, &[])?, alias),
            _ => {
                return Err(
                    self.fault(factor, "FROM takes only the job's tables and subqueries; a query opens no files")
                );
            }
        };
        match alias {
            Some(alias) => self.aliased(relation, alias),
            None => Ok(relation),
        }
    }

    fn aliased(&self, relation: Relation, alias: &ast::TableAlias) -> Result<Relation> {
        let mut relation = renamed(relation, &alias.name.value);
        if alias.columns.len() > relation.columns.len() {
            return Err(self.fault(alias, format!("{} names more columns than it has", alias.name)));
        }
        relation
            .columns
            .iter_mut()
            .filter(|column| !column.is_virtual)
            .zip(&alias.columns)
            .for_each(|(column, new)| column.name.clone_from(&new.name.value));
        Ok(relation)
    }

    /// Each mention is planned afresh, so that a table joined with itself has different values on each side.
    fn named_table(&mut self, name: &Ident) -> Result<Relation> {
        let Some(index) =
            self.common_tables.iter().rposition(|common| same_name(&common.alias.name.value, &name.value))
        else {
            let mut catalogs = self.catalogs.iter().enumerate();
            let found = catalogs.find_map(|(index, catalog)| Some((index, catalog.find(&name.value)?)));
            let (catalog, table) = found.ok_or_else(|| self.unknown_table(&name.value, name.span.start))?;
            return self.stored_table(catalog, table);
        };
        let later = self.common_tables.split_off(index);
        let relation = self.query(&later[0].query).and_then(|relation| self.aliased(relation, &later[0].alias));
        self.common_tables.extend(later);
        relation
    }

    fn stored_table(&mut self, catalog: usize, table: TableId) -> Result<Relation> {
        self.wanted[catalog].entry(table).or_default();
        let loaded = self.tables[catalog].get(&table);
        let height = loaded.filter(|_| !self.is_dry_run).map_or(0, |loaded| loaded.height);
        let (mention, mut columns, mut data) = (self.values.len(), Vec::new(), Vec::new());
        let is_dry_run = self.is_dry_run;
        let is_present = |column| is_dry_run || loaded.is_some_and(|loaded| loaded.columns.contains_key(&column));
        for (column, field) in self.catalogs[catalog].fields(table).iter().enumerate() {
            let id = Id(self.values.len());
            let built = match loaded.and_then(|loaded| loaded.columns.get(&column)) {
                Some(built) => built.clone(),
                None => Builder::new(field, true).finish()?.expect("with no values, nothing proves to be text"),
            };
            let dtype = match &built.dictionary {
                Some(texts) if texts.is_empty() && field.kind == Type::Unknown => DataType::Null,
                Some(_) => DataType::String,
                None => built.data.dtype().clone(),
            };
            let dictionary = built.dictionary.filter(|_| dtype != DataType::Null);
            if is_present(column) {
                let stored = if dtype == DataType::Null { built.data.cast(&DataType::String)? } else { built.data };
                data.push(stored.slice(0, height).with_name(id.name().into()));
            }
            let (origin, label) = (Some(ColumnOrigin { catalog, table, column, mention }), field.name.clone());
            // A column that has proved to be text needs no text twin.
            let twin =
                field.twin.filter(|twin| is_present(*twin) && (dtype == DataType::String) == field.kind.is_text());
            let (twin, zone) = (twin.map(|twin| Id(mention + twin)), field.style.zone.filter(|_| dtype.is_temporal()));
            self.add(SqlValue {
                dictionary,
                origin,
                twin,
                zone,
                shows_zone: true,
                label,
                ..SqlValue::new(id.column(), dtype)
            });
            let is_virtual = table != TableId::Problems && [FILE, LINE].contains(&field.name.as_str());
            columns.extend((field.source == column).then(|| Named { is_virtual, ..Named::new(&field.name, id) }));
        }
        Ok(Relation { frame: self.frame(height, data)?.lazy(), columns })
    }

    /// A frame with no columns would lose its height, so it gets a constant column.
    pub(super) fn frame(&mut self, height: usize, mut columns: Vec<Column>) -> Result<DataFrame> {
        if columns.is_empty() {
            columns.push(Column::new_scalar(self.add(SqlValue::null()).name().into(), Scalar::from(true), height));
        }
        Ok(DataFrame::new(height, columns)?)
    }

    fn unknown_table(&self, name: &str, location: sqlparser::tokenizer::Location) -> anyhow::Error {
        let own = self.infos().map(|table| table.name.as_str());
        let known = own.chain(self.common_tables.iter().map(|common| common.alias.name.value.as_str())).collect_vec();
        let advice = closest(name, known.iter().copied())
            .map_or_else(|| format!("the tables are {}", known.join(", ")), |meant| format!("did you mean {meant}?"));
        self.fault_at(location, format!("there is no table {name}; {advice}"))
    }
}

fn renamed(mut relation: Relation, table: &str) -> Relation {
    relation.columns.retain(|column| !column.is_hidden);
    relation.columns.iter_mut().for_each(|column| column.table = Some(table.into()));
    relation
}

fn kind(operator: &JoinOperator) -> Option<(JoinType, &JoinConstraint)> {
    use JoinOperator::*;
    Some(match operator {
        Join(on) | Inner(on) | CrossJoin(on) => (JoinType::Inner, on),
        Left(on) | LeftOuter(on) => (JoinType::Left, on),
        Right(on) | RightOuter(on) => (JoinType::Right, on),
        FullOuter(on) => (JoinType::Full, on),
        Semi(on) | LeftSemi(on) => (JoinType::Semi, on),
        Anti(on) | LeftAnti(on) => (JoinType::Anti, on),
        _ => return None,
    })
}

fn has_subquery(expr: &Expr) -> bool {
    !find(expr, |part| {
        matches!(part, Expr::Subquery(_) | Expr::In { target: ast::InTarget::Subquery(_), .. } | Expr::Exists { .. })
    })
    .is_empty()
}
