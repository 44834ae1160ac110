//! Sorting rows by a column: the top of them for the screen, or all of them through the disk for an export.
//!
//! Ties are stable, text follows numbers, and empty cells go last.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;

use super::pages::in_all_pages;
use super::rows::{Entries, Entry, Table, value_in};
use crate::input::{Progress, lock};
use crate::resources::{Record, RunWriter, SpillFile, free_memory, merged};
use crate::text::{natural_order, natural_rank};
use crate::value::{Decimal, Style, Type, Value, is_missing};

/// Of a longer table, a sort gives this many rows from the top.
pub const MAX_SORTED_ROWS: usize = 1_000_000;
/// A rank settles the order of text up to this long.
const RANKED_BYTES: usize = 15;
/// An export sorts this much in memory at a time.
const RUN_BYTES: u64 = 32 << 20;
const WRITE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortOrder {
    pub column: usize,
    pub descending: bool,
}

/// What a value sorts by. As two halves, a rank needs no 16-byte alignment.
type Rank = (u64, u64);

/// A row and what it sorts by. Only a value too long for its rank to settle is kept as text.
struct Ranked {
    rank: Rank,
    long: Option<Box<[u8]>>,
    row: u64,
}

impl SortOrder {
    /// A value's rank, and its text if that may break a tie.
    #[inline(always)]
    fn rank_of<'v>(self, written: &'v [u8], style: &Style) -> (Rank, Option<Cow<'v, [u8]>>) {
        let value = sortable(written, style);
        // The top bit, which puts numbers before text, stays as it is in either direction.
        let flip = if self.descending { u128::MAX >> 1 } else { 0 };
        let rank = if value.is_empty() { u128::MAX } else { natural_rank(&value) ^ flip };
        (((rank >> 64) as u64, rank as u64), (value.len() > RANKED_BYTES).then_some(value))
    }

    fn break_tie(self, a: Option<&[u8]>, b: Option<&[u8]>) -> Ordering {
        let order = if a == b { Ordering::Equal } else { natural_order(a.unwrap_or(b"0"), b.unwrap_or(b"0")) };
        if self.descending { order.reverse() } else { order }
    }

    #[inline]
    fn compare(self, a: &Ranked, b: &Ranked) -> Ordering {
        a.rank.cmp(&b.rank).then_with(|| self.break_tie(a.long.as_deref(), b.long.as_deref()).then(a.row.cmp(&b.row)))
    }
}

/// The first [`MAX_SORTED_ROWS`] rows in this order.
pub fn sort(table: &dyn Table, order: SortOrder, progress: &Progress) -> Result<Vec<u64>> {
    let style = table.headings().swap_remove(order.column).style;
    // A later row is among the first only if it comes before this value.
    let cutoff = Mutex::new(None::<(Rank, Option<Box<[u8]>>)>);
    let rank = |rows: &[u64]| {
        let (cutoff, mut page, mut rows) = (lock(&cutoff).clone(), Vec::new(), rows.iter());
        table.visit_column(rows.as_slice(), order.column, &mut |values| {
            for (value, row) in values.iter().zip(&mut rows) {
                let (rank, long) = order.rank_of(value_in(value), &style);
                let precedes = |(worst, worst_long): &(Rank, Option<Box<[u8]>>)| {
                    rank.cmp(worst).then_with(|| order.break_tie(long.as_deref(), worst_long.as_deref())).is_lt()
                };
                if cutoff.as_ref().is_none_or(precedes) {
                    page.push(Ranked { rank, long: long.map(Into::into), row: *row });
                }
            }
        })?;
        Ok(page)
    };
    let mut best = Vec::new();
    let keep_best = |best: &mut Vec<Ranked>| {
        let worst = best.select_nth_unstable_by(MAX_SORTED_ROWS - 1, |a, b| order.compare(a, b)).1;
        *lock(&cutoff) = Some((worst.rank, worst.long.clone()));
        best.truncate(MAX_SORTED_ROWS);
    };
    in_all_pages(table.row_count(), progress, rank, |page| {
        best.extend(page);
        if best.len() > MAX_SORTED_ROWS * 3 / 2 {
            keep_best(&mut best);
        }
        Ok(())
    })?;
    if best.len() > MAX_SORTED_ROWS {
        keep_best(&mut best);
    }
    best.par_sort_unstable_by(|a, b| order.compare(a, b));
    Ok(best.iter().map(|ranked| ranked.row).collect())
}

/// Gives `write` what `encode` makes of every row, in this order, and whole rows at a time.
pub fn write_sorted(
    table: &dyn Table,
    order: SortOrder,
    progress: &Progress,
    encode: impl Fn(&Entry, &mut Vec<u8>) + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let style = table.headings().swap_remove(order.column).style;
    let encode_page = |rows: &[u64]| {
        let (mut page, mut encoded, mut numbers) = (Vec::new(), Vec::new(), rows.iter());
        let mut add = |entry: &Entry| {
            let ((rank, long), start) = (order.rank_of(entry.value(order.column).as_bytes(), &style), encoded.len());
            encode(entry, &mut encoded);
            let row = numbers.next().copied().unwrap_or_default();
            page.push((Ranked { rank, long: long.map(Into::into), row }, start..encoded.len()));
        };
        table.visit(rows, &mut Entries::new(&mut add))?;
        Ok((page, encoded))
    };
    let (file, most_bytes, mut runs) = (SpillFile::default(), RUN_BYTES.min(free_memory() / 8), Vec::new());
    let (mut ranked, mut encoded) = (Vec::<(Ranked, std::ops::Range<usize>)>::new(), Vec::<u8>::new());
    let mut add_page = |(page, bytes): (Vec<(Ranked, std::ops::Range<usize>)>, Vec<u8>), is_last: bool| {
        ranked.extend(page.into_iter().map(|(it, place)| (it, place.start + encoded.len()..place.end + encoded.len())));
        encoded.extend(bytes);
        if is_last || (encoded.len() + size_of_val(&ranked[..])) as u64 > most_bytes {
            ranked.par_sort_unstable_by(|a, b| order.compare(&a.0, &b.0));
            let (mut run, mut key) = (RunWriter::new(&file), Vec::new());
            for (Ranked { rank, long, .. }, place) in ranked.drain(..) {
                key.splice(.., [rank.0, rank.1].into_iter().flat_map(u64::to_be_bytes));
                key.extend_from_slice(long.as_deref().unwrap_or_default());
                run.push(&key, &encoded[place])?;
            }
            encoded.clear();
            runs.push(run.finish()?);
        }
        Ok(())
    };
    in_all_pages(table.row_count(), progress, encode_page, |page| add_page(page, false))?;
    add_page(Default::default(), true)?;

    let compare = |a: &Record, b: &Record| {
        let [(rank_a, long_a), (rank_b, long_b)] = [a, b].map(|record| record.key().split_at(size_of::<Rank>()));
        let [long_a, long_b] = [long_a, long_b].map(|long| move || Some(long).filter(|it| !it.is_empty()));
        rank_a.cmp(rank_b).then_with(|| order.break_tie(long_a(), long_b()))
    };
    for record in merged(&file, &runs, compare) {
        encoded.extend_from_slice(record?.value());
        if encoded.len() >= WRITE_BYTES {
            progress.check().and_then(|()| write(&encoded))?;
            encoded.clear();
        }
    }
    write(&encoded)
}

/// Text that sorts as the value does: a number or a time in its plain form, and nothing for a missing one.
#[inline(always)]
fn sortable<'t>(written: &'t [u8], style: &Style) -> Cow<'t, [u8]> {
    let is_plain = match style.kind {
        Type::Unknown => memchr::memchr3(b',', b'(', b' ', written).is_none(),
        kind => {
            kind == Type::Text
                || (kind.is_number() && style.takes_plain_numbers() && Decimal::parse_plain(written).is_some())
        }
    };
    match (!is_plain).then(|| style.value(written)) {
        _ if is_missing(written) => Cow::default(),
        Some(Ok(Value::Missing)) => Cow::default(),
        Some(Ok(Value::Number(number))) => number.to_string().into_bytes().into(),
        Some(Ok(Value::Moment(moment))) => moment.and_utc().timestamp_micros().to_string().into_bytes().into(),
        Some(Ok(Value::TimeOfDay(time))) => time.to_string().into_bytes().into(),
        _ => written.into(),
    }
}
