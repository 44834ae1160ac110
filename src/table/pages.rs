//! Work on a whole table, on all cores, a page of rows at a time.

use std::ops::{ControlFlow, Range};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use crate::input::Progress;
use crate::resources::threads;

const PAGE_ROWS: u64 = 1 << 15;

pub fn pages(rows: Range<u64>) -> impl DoubleEndedIterator<Item = Range<u64>> {
    let start_of = move |page: u64| rows.start.saturating_add(page.saturating_mul(PAGE_ROWS)).min(rows.end);
    (0..rows.end.saturating_sub(rows.start).div_ceil(PAGE_ROWS)).map(move |page| start_of(page)..start_of(page + 1))
}

/// Works on each page's rows on some core, and hands the outcomes to `take` in order until it breaks.
/// `progress` advances by one for each row.
pub fn in_pages<T: Send>(
    mut pages: impl Iterator<Item = Range<u64>> + Send,
    progress: &Progress,
    work: impl Fn(&[u64]) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let work_on = |page: &Range<u64>| {
        progress.check()?;
        work(&page.clone().collect_vec()).inspect(|_| progress.advance(page.end - page.start))
    };
    // One round's outcomes are taken while the next is worked on. The first is small, for a search that soon ends.
    let (mut ready, mut round_pages) = (Vec::new(), threads());
    loop {
        let round = pages.by_ref().take(std::mem::replace(&mut round_pages, 4 * threads())).collect_vec();
        let take_all = || ready.into_iter().map(&mut take).find(|flow| !matches!(flow, Ok(ControlFlow::Continue(()))));
        let (ending, next) = rayon::join(take_all, || round.par_iter().map(work_on).collect::<Result<Vec<T>>>());
        if ending.transpose()?.is_some() || round.is_empty() {
            return Ok(());
        }
        ready = next?;
    }
}

/// Like [`in_pages`], for all of `row_count` rows.
pub fn in_all_pages<T: Send>(
    row_count: u64,
    progress: &Progress,
    work: impl Fn(&[u64]) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    in_pages(pages(0..row_count), progress, work, |outcome| take(outcome).map(ControlFlow::Continue))
}
