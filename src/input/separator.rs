//! Guessing the separator and the width.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::dialect::{is_bare, trim};
use super::split::Split;
use crate::job::{Column, ColumnType, Quotes, Separator};
use crate::text::{Decimal, DecimalMark};

/// In order of preference.
const CANDIDATES: [&str; 6] = ["\x01", "\t", "::", ";", "|", ","];
/// Counting numbers breaks ties, and needs few lines to do it.
const LINES_FOR_NUMBERS: usize = 100;

/// How well one separator cuts a sample.
pub struct Score {
    pub separator: Separator,
    /// The commonest width.
    pub width: usize,
    /// The share of lines that it cuts to one width with two filled fields.
    share: f64,
    /// The share of lines that it cuts at all.
    cuts: f64,
    numbers: usize,
}

pub fn best(sample: &[u8], quotes: Quotes, declared: &[Column]) -> Score {
    let rate = |separator| score(sample, separator, quotes, declared);
    if declared.len() == 1 {
        return rate(Separator::None);
    }
    let present = CANDIDATES.into_iter().filter(|candidate| sample.contains_str(candidate));
    let scores = present.map(|candidate| rate(Separator::text(candidate)));
    let merit =
        |score: &Score| if score.share >= 0.9 { (1.0, score.numbers as f64) } else { (score.share, score.cuts) };
    let best = scores.reduce(|best, next| if merit(&next) > merit(&best) { next } else { best });
    if let Some(best) = best.as_ref().filter(|best| best.share >= 0.5) {
        return Score { separator: best.separator.clone(), ..*best };
    }
    let blanks = rate(Separator::Blanks);
    let best = best.filter(|best| best.share >= blanks.share).unwrap_or(blanks);
    if best.cuts >= 0.5 || !declared.is_empty() { best } else { rate(Separator::None) }
}

pub fn score(sample: &[u8], separator: Separator, quotes: Quotes, declared: &[Column]) -> Score {
    let has_free_text =
        separator == Separator::Blanks && declared.last().is_some_and(|last| last.kind == ColumnType::FreeText);
    let mut split = Split::default();
    // For each width, the lines that have it and how many of those have two filled fields.
    let mut widths = BTreeMap::<usize, (usize, usize)>::new();
    let (mut at, mut lines, mut numbers) = (0, 0, 0);
    while at < sample.len() {
        split.loosely(sample, at, &separator, quotes);
        let line = trim(&sample[at..split.end]);
        at = split.next;
        let is_filled = has_two_filled(&split, sample);
        if is_bare(line, &separator) || (line.starts_with(b"#") && lines == 0 && at < sample.len()) {
            continue;
        }
        let is_declared = !declared.is_empty()
            && (split.has_width(declared.len()) || (has_free_text && split.len() + 1 >= declared.len()));
        let tally = widths.entry(if is_declared { declared.len() } else { split.len() }).or_default();
        *tally = (tally.0 + 1, tally.1 + usize::from(is_filled));
        lines += 1;
        if lines <= LINES_FOR_NUMBERS {
            numbers += split.raw(sample).filter(|field| Decimal::parse(field, DecimalMark::Point).is_ok()).count();
        }
    }
    let cut_widths = widths.iter().filter(|(width, _)| **width > 1 || widths.len() == 1);
    let width = cut_widths.max_by_key(|(_, tally)| tally.0).map_or(1, |(width, _)| *width);
    let judged = if declared.is_empty() { width } else { declared.len() };
    let share_of = |count: usize| count as f64 / lines.max(1) as f64;
    let share = share_of(widths.get(&judged).map_or(0, |tally| tally.1));
    let cuts = share_of(lines - widths.get(&1).map_or(0, |tally| tally.0));
    Score { separator, width, share, cuts, numbers }
}

pub fn has_two_filled(split: &Split, text: &[u8]) -> bool {
    split.raw(text).filter(|field| !field.is_empty()).nth(1).is_some()
}
