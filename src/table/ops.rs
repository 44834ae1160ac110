//! Work on a whole table, on all cores, a page of rows at a time.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{ControlFlow, Range};

use anyhow::Result;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::rows::{Entries, Entry, Heading, Link, Role, SharedTable, Table, computed, share};
use crate::input::Progress;
use crate::job::{Comparison, Condition, Filter};
use crate::text::{natural_order, natural_rank};
use crate::value::{Decimal, Spelling, Style, Type, Value, find_name, is_missing};

const PAGE_ROWS: u64 = 1 << 14;
/// Of a longer table, a sort gives this many rows from the top.
pub const MAX_SORTED_ROWS: usize = 1_000_000;

/// Folds each page of `rows` on some core, and hands the outcomes to `take` in order until it breaks.
/// `progress` advances by one for each row.
pub fn in_pages<T: Default + Send>(
    table: &dyn Table,
    rows: Range<u64>,
    progress: &Progress,
    fold: impl Fn(&mut T, u64, &Entry) + Sync,
    take: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    fold_pages(table, pages(rows).collect(), progress, fold, take)
}

fn pages(rows: Range<u64>) -> impl DoubleEndedIterator<Item = Range<u64>> {
    let count = rows.end.saturating_sub(rows.start).div_ceil(PAGE_ROWS);
    (0..count).map(move |page| rows.start + page * PAGE_ROWS..rows.end.min(rows.start + (page + 1) * PAGE_ROWS))
}

fn fold_pages<T: Default + Send>(
    table: &dyn Table,
    pages: Vec<Range<u64>>,
    progress: &Progress,
    fold: impl Fn(&mut T, u64, &Entry) + Sync,
    mut take: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let fold_page = |page: &Range<u64>| -> Result<T> {
        progress.check()?;
        let (mut outcome, mut rows) = (T::default(), page.clone());
        let mut fold = |entry: &Entry| fold(&mut outcome, rows.next().unwrap_or(page.end), entry);
        table.visit(&page.clone().collect::<Vec<_>>(), &mut Entries::new(&mut fold))?;
        progress.advance(page.end - page.start);
        Ok(outcome)
    };
    for round in pages.chunks(4 * rayon::current_num_threads()) {
        for outcome in round.par_iter().map(fold_page).collect::<Result<Vec<T>>>()? {
            if take(outcome)?.is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Which rows to find or keep.
#[derive(Clone, Debug, PartialEq)]
pub enum RowCondition {
    /// Some cell holds this text; in any case, if it is typed in lower case.
    Holds(String),
    Column(Filter),
    StandsFor(Link),
}

impl RowCondition {
    /// `COLUMN=VALUE` and its like, as `--where` takes them; anything else is text to look for.
    pub fn parse(typed: &str, headings: &[Heading]) -> Result<Self> {
        let on_column = Condition::split(typed).ok().and_then(|(name, comparison, value)| {
            let column = find_name(name, headings.iter().map(|heading| heading.name.as_str()))?;
            let Heading { name, style, .. } = &headings[column];
            let condition = Condition { column, comparison, value: value.into() };
            Some(condition.to_filter(name, style, &Spelling::of_values(style)).map(Self::Column))
        });
        on_column.unwrap_or_else(|| Ok(Self::Holds(typed.into())))
    }

    /// The column has this text, as it is written.
    pub fn written_as(column: usize, text: &str) -> Self {
        Self::Column(Filter::on_text(column, Comparison::Equal, &Spelling::default(), text))
    }

    pub fn holds_for(&self, entry: &Entry) -> bool {
        match self {
            Self::StandsFor(link) => entry.link == *link,
            Self::Column(filter) => filter.keeps(entry.value(filter.column).as_bytes()),
            Self::Holds(text) => {
                let ignores_case = text.chars().any(char::is_lowercase) && !text.chars().any(char::is_uppercase);
                let may_hold =
                    entry.text.contains(text.as_str()) || (ignores_case && entry.text.chars().any(char::is_uppercase));
                may_hold
                    && entry.cells().any(|cell| {
                        cell.contains(text.as_str()) || (ignores_case && cell.to_lowercase().contains(text.as_str()))
                    })
            }
        }
    }
}

/// The rows that meet every condition.
pub fn filter(table: &dyn Table, conditions: &[RowCondition], progress: &Progress) -> Result<Vec<u64>> {
    let mut kept = Vec::new();
    let keep = |page: &mut Vec<u64>, row, entry: &Entry| {
        page.extend(conditions.iter().all(|condition| condition.holds_for(entry)).then_some(row))
    };
    in_pages(table, 0..table.row_count(), progress, keep, |page| {
        kept.extend(page);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(kept)
}

/// The nearest row that meets the condition, searching forwards from `start` or backwards from before it, and wrapping.
pub fn find(
    table: &dyn Table,
    condition: &RowCondition,
    start: u64,
    forwards: bool,
    progress: &Progress,
) -> Result<Option<u64>> {
    let start = start.min(table.row_count());
    let round = pages(start..table.row_count()).chain(pages(0..start));
    let note = |found: &mut Option<u64>, row, entry: &Entry| {
        if (found.is_none() || !forwards) && condition.holds_for(entry) {
            *found = Some(row);
        }
    };
    let mut nearest = None;
    fold_pages(table, if forwards { round.collect() } else { round.rev().collect() }, progress, note, |found| {
        nearest = found;
        Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(nearest)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortOrder {
    pub column: usize,
    pub descending: bool,
}

/// A row and what it sorts by. Only a value too long for its rank to settle is kept as text.
struct Ranked {
    rank: u128,
    long: Option<Box<str>>,
    row: u64,
}

/// The first [`MAX_SORTED_ROWS`] rows in this order. Ties are stable, text follows numbers, and empty cells go last.
pub fn sort(table: &dyn Table, order: SortOrder, progress: &Progress) -> Result<Vec<u64>> {
    let compare = |a: &Ranked, b: &Ranked| {
        let texts = || natural_order(a.long.as_deref().unwrap_or("0"), b.long.as_deref().unwrap_or("0"));
        let ties = || if order.descending { texts().reverse() } else { texts() };
        a.rank
            .cmp(&b.rank)
            .then_with(|| if a.long == b.long { Ordering::Equal } else { ties() })
            .then(a.row.cmp(&b.row))
    };
    let style = table.headings().swap_remove(order.column).style;
    let rank = |page: &mut Vec<Ranked>, row, entry: &Entry| {
        let value = &*sortable(entry.value(order.column), &style);
        // The top bit, which puts numbers before text, stays as it is in either direction.
        let rank = natural_rank(value) ^ if order.descending { u128::MAX >> 1 } else { 0 };
        page.push(Ranked {
            rank: if value.is_empty() { u128::MAX } else { rank },
            long: (value.len() > 15).then(|| value.into()),
            row,
        });
    };
    let (mut best, mut worst_kept) = (Vec::new(), u128::MAX);
    in_pages(table, 0..table.row_count(), progress, rank, |page| {
        best.extend(page.into_iter().filter(|ranked| ranked.rank <= worst_kept));
        if best.len() > MAX_SORTED_ROWS * 3 / 2 {
            worst_kept = best.select_nth_unstable_by(MAX_SORTED_ROWS, compare).1.rank;
            best.truncate(MAX_SORTED_ROWS);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    best.par_sort_unstable_by(compare);
    Ok(best.iter().take(MAX_SORTED_ROWS).map(|ranked| ranked.row).collect())
}

/// Text that sorts as the value does: a number or a time in its plain form, and nothing for a missing one.
fn sortable<'t>(written: &'t str, style: &Style) -> Cow<'t, str> {
    let is_plain = match style.kind {
        Type::Unknown => !written.contains([',', '(', ' ']),
        kind => {
            kind == Type::Text
                || (kind.is_number()
                    && style.takes_plain_numbers()
                    && Decimal::parse_plain(written.as_bytes()).is_some())
        }
    };
    match (!is_plain).then(|| style.value(written.as_bytes())) {
        _ if is_missing(written.as_bytes()) => "".into(),
        Some(Ok(Value::Missing)) => "".into(),
        Some(Ok(Value::Number(number))) => number.to_string().into(),
        Some(Ok(Value::Moment(moment))) => moment.and_utc().timestamp_micros().to_string().into(),
        Some(Ok(Value::TimeOfDay(time))) => time.to_string().into(),
        _ => written.into(),
    }
}

/// Each value of a column with its count, the commonest first.
pub fn value_counts(table: &dyn Table, column: usize, progress: &Progress) -> Result<SharedTable> {
    let mut counts: HashMap<String, u64> = HashMap::new();
    let count = |page: &mut HashMap<String, u64>, _, entry: &Entry| {
        if !entry.runs_on {
            *page.entry_ref(entry.value(column)).or_default() += 1;
        }
    };
    in_pages(table, 0..table.row_count(), progress, count, |page| {
        page.into_iter().for_each(|(value, count)| *counts.entry(value).or_default() += count);
        Ok(ControlFlow::Continue(()))
    })?;
    let mut counts: Vec<(String, u64)> = counts.into_iter().collect();
    counts.par_sort_by_cached_key(|(value, count)| {
        (!count, natural_rank(value), value.get(15..).map(Box::<str>::from), value.len())
    });
    let name = table.headings().get(column).map(|heading| heading.name.clone()).unwrap_or_default();
    let largest = counts.first().map_or(0, |(_, count)| *count);
    Ok(computed(vec![Role::Text.named(name), Role::Number.named("count")], counts.len(), move |row, entry| {
        let (value, count) = &counts[row];
        entry.text(value).number(*count).bar = share(*count as f64, largest as f64);
    }))
}
