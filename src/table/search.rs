//! Finding and filtering rows.

use std::borrow::Cow;
use std::ops::ControlFlow;

use anyhow::Result;

use super::pages::{in_all_pages, in_pages, pages};
use super::rows::{Heading, Link, SoughtText, Table, rows_where, value_in};
use crate::engine::KeyTable;
use crate::input::Progress;
use crate::job::{Comparison, Condition, Filter};
use crate::resources::MemoryWatch;
use crate::value::{Spelling, find_name};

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
            let Heading { name, style, is_lowercased, .. } = &headings[column];
            let condition = Condition { column, comparison, value: value.into(), zone: None };
            Some(
                condition
                    .to_filter(name, style, &Spelling::of_values(style).lowercased(*is_lowercased))
                    .map(Self::Column),
            )
        });
        on_column.unwrap_or_else(|| Ok(Self::Holds(typed.into())))
    }

    /// The column has this text, as it is written.
    pub fn written_as(column: usize, text: &str) -> Self {
        Self::Column(Filter::on_text(column, Comparison::Equal, &Spelling::default(), text))
    }

    /// Those of `rows`, which ascend, that meet it.
    fn rows_among(&self, table: &dyn Table, rows: &[u64]) -> Result<Vec<u64>> {
        match self {
            Self::StandsFor(link) => rows_where(table, rows, |entry| entry.link == *link),
            Self::Holds(text) => table.rows_holding(rows, &SoughtText::new(text)),
            Self::Column(filter) => {
                let (mut kept, mut count, mut rows) = (rows.to_vec(), 0, rows.iter());
                // Values repeat, and numbering one is quicker than testing it.
                let (mut known, mut ids, mut verdicts) = (KeyTable::default(), Vec::new(), Vec::new());
                table.visit_column(rows.as_slice(), filter.column, &mut |values| {
                    known.intern_all(values, &mut ids);
                    let new = (verdicts.len()..known.len()).map(|id| value_in(known.get(id as u32)));
                    verdicts.extend(new.map(|value| filter.keeps(value)));
                    for (id, row) in ids.iter().zip(&mut rows) {
                        kept[count] = *row;
                        count += usize::from(verdicts[*id as usize]);
                    }
                })?;
                kept.truncate(count);
                Ok(kept)
            }
        }
    }
}

/// The rows that meet every condition.
pub fn filter(table: &dyn Table, conditions: &[RowCondition], progress: &Progress) -> Result<Vec<u64>> {
    let (mut kept, watch) = (Vec::new(), MemoryWatch::new(None, "the rows that this filter keeps", "narrow it"));
    let keep = |rows: &[u64]| {
        let narrow = |rows: Cow<[u64]>, it: &RowCondition| it.rows_among(table, &rows).map(Cow::Owned);
        conditions.iter().try_fold(rows.into(), narrow).map(Cow::into_owned)
    };
    in_all_pages(table.row_count(), progress, keep, |page| {
        watch.admit(2 * (size_of_val(&kept[..]) + size_of_val(&page[..])) as u64).map(|()| kept.extend(page))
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
    let (mut round, mut nearest) = (pages(start..table.row_count()).chain(pages(0..start)), None);
    let in_order = std::iter::from_fn(|| if forwards { round.next() } else { round.next_back() });
    in_pages(
        in_order,
        progress,
        |rows| condition.rows_among(table, rows),
        |found| {
            nearest = if forwards { found.first() } else { found.last() }.copied();
            Ok(if nearest.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        },
    )?;
    Ok(nearest)
}
