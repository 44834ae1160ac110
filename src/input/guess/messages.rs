//! Recognising a log of messages, and finding the regular fields before them.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::table::SEPARATORS;
use crate::input::format::{Anchor, MessageLog, is_trace, words};
use crate::value::{DateOrder, Timestamp, Unreadable};

/// The time or level is among a line's first few words, and the message starts soon after it.
const ANCHOR_WITHIN: usize = 9;
const MOST_LEADING_FIELDS: usize = 12;
const MOST_WORDS_OF_A_TIME: usize = 5;
/// With this many different numbers of words, lines end in prose, and are not damaged rows of a table.
const WIDTHS_OF_PROSE: usize = 5;

/// The lines of a sample that have the anchor.
struct Records<'t>(Vec<(&'t [u8], Vec<Range<usize>>)>);

/// `None` unless the lines are plainly a log of messages, or the user has said so.
pub fn message_log(lines: &[&[u8]], is_stated: bool) -> Option<MessageLog> {
    let all = lines.iter().map(|line| (*line, words(line).collect_vec())).collect_vec();
    let with_anchor = |(anchor, field): (Anchor, usize)| {
        let has_anchor = |(line, words): &&(&[u8], Vec<Range<usize>>)| {
            words.get(field).is_some_and(|word| anchor.fits(&line[word.clone()]))
        };
        let others = all.iter().filter(|line| !has_anchor(line) && !is_trace(line.0)).count();
        let records = Records(all.iter().filter(has_anchor).cloned().collect());
        (records.0.len() > others).then_some((field, anchor, records))
    };
    let mut places = [Anchor::Clock, Anchor::Level].into_iter().cartesian_product(0..ANCHOR_WITHIN);
    let Some((field, anchor, records)) = places.find_map(with_anchor) else { return Records(all).without_anchor() };
    let time = records.time_around(field).filter(|_| anchor == Anchor::Clock);
    let known = time.as_ref().map_or(field + 1, |time| time.end);
    let leading_fields = records.leading_fields(known);
    if !is_stated && !records.are_messages(field, known..leading_fields, anchor) {
        return None;
    }

    let level = records.level_before(leading_fields);
    let name = |field: usize| match field {
        _ if time == Some(field..field + 1) => "time".into(),
        _ if level == Some(field) => "level".into(),
        _ => format!("c{}", field + 1),
    };
    let mut names = (0..leading_fields).map(name).chain(["message".into()]).collect_vec();
    let time = time.filter(|time| time.len() > 1);
    names.extend(time.is_some().then(|| "time".into()));
    Some(MessageLog { names, leading_fields, anchor: Some((field, anchor)), time, level })
}

/// Whether lines start as Hadoop's and Spark's consoles write them: `yy/MM/dd HH:mm:ss LEVEL name:`. Anywhere else,
/// such a date would be read with its year last.
pub fn has_hadoops_dates(log: &MessageLog, head: &[u8]) -> bool {
    let is_dated =
        |line: &[u8]| matches!(line, [_, _, b'/', _, _, b'/', _, _, b' ', _, _, b':', _, _, b':', _, _, b' ', ..]);
    let mut times = head.lines().filter(|line| is_dated(line)).map(|line| &line[.."yy/MM/dd".len()]).peekable();
    log.names.iter().eq(["c1", "c2", "level", "c4", "message", "time"])
        && times.peek().is_some()
        && times.all(|date| Timestamp::parse(date, Some(DateOrder::Ymd)).is_ok())
}

impl Records<'_> {
    /// With no time or level, only several regular fields before prose make a log.
    fn without_anchor(&self) -> Option<MessageLog> {
        let (leading_fields, widths) = (self.leading_fields(0), self.0.iter().map(|(_, words)| words.len()).counts());
        let is_prose = widths.len() >= WIDTHS_OF_PROSE && widths.values().all(|lines| lines * 2 < self.0.len());
        let names = (1..=leading_fields).map(|number| format!("c{number}")).chain(["message".into()]).collect();
        let has_separator = SEPARATORS
            .into_iter()
            .any(|it| self.is_nearly_all(self.0.iter().filter(|(line, _)| line.contains_str(it)).count()));
        (leading_fields > 1 && is_prose && !has_separator).then_some(MessageLog {
            names,
            leading_fields,
            anchor: None,
            time: None,
            level: None,
        })
    }

    fn is_nearly_all(&self, count: usize) -> bool {
        count * 10 >= self.0.len() * 9
    }

    /// Whether nearly every record has these words, and they pass `test` together.
    fn mostly_together(&self, fields: Range<usize>, test: impl Fn(&[u8]) -> bool) -> bool {
        let texts = self.0.iter().filter_map(|(line, words)| {
            let words = words.get(fields.clone())?;
            Some(&line[words.first()?.start..words.last()?.end])
        });
        self.is_nearly_all(texts.filter(|text| test(text)).count())
    }

    fn mostly(&self, field: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        self.mostly_together(field..field + 1, test)
    }

    /// The most words around a clock that read as a date and time.
    fn time_around(&self, clock: usize) -> Option<Range<usize>> {
        let runs = (0..=clock).cartesian_product(clock + 1..clock + 4).map(|(start, end)| start..end);
        let is_time = |text: &[u8]| {
            matches!(
                Timestamp::parse(text.strip_suffix(b",").unwrap_or(text), None),
                Ok(_) | Err(Unreadable::AmbiguousDate)
            )
        };
        runs.filter(|run| run.len() <= MOST_WORDS_OF_A_TIME && self.mostly_together(run.clone(), is_time))
            .max_by_key(Range::len)
    }

    /// Goes on past the `known` fields while one of the next few is regular: up to a tag such as `sshd:`, or a dash
    /// after the level. A number after a level or among words belongs to the message, unless nothing else is known.
    fn leading_fields(&self, mut known: usize) -> usize {
        let (has_no_anchor, is_dash) = (known == 0, |word: &[u8]| word == b"-");
        loop {
            let has_level = self.level_before(known).is_some();
            let is_regular = |field: &usize| {
                let may_be_a_number = has_no_anchor || (*field == known && !has_level);
                let is_marked =
                    |word: &[u8]| is_dash(word) || word.starts_with(b"[") || is_tag(word) || Anchor::Level.fits(word);
                self.mostly(*field + 1, |_| true)
                    && (self.mostly(*field, is_marked)
                        || (may_be_a_number && self.mostly(*field, |word| word.iter().all(u8::is_ascii_digit))))
            };
            let Some(field) = (known..MOST_LEADING_FIELDS.min(known + 4)).find(is_regular) else { return known };
            known = field + 1;
            if self.mostly(field, is_tag) || (has_level && self.mostly(field, is_dash)) {
                return known;
            }
        }
    }

    fn level_before(&self, end: usize) -> Option<usize> {
        (0..end).find(|field| self.mostly(*field, |word| Anchor::Level.fits(word)))
    }

    /// Whether the records are not the rows of a table. `further` are their regular fields after the time.
    fn are_messages(&self, anchor_field: usize, mut further: Range<usize>, anchor: Anchor) -> bool {
        let has_milliseconds = self.mostly(anchor_field, |word| {
            matches!(word, [.., b':', _, _, b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] | [.., b',', _, _, _, b']'])
        });
        let level = self.level_before(further.end);
        let parts_columns = |separator: &str| {
            let least = usize::from(separator == "," && has_milliseconds);
            let counts = self.0.iter().map(|(line, _)| line.find_iter(separator).count()).counts();
            // Once a level has stood between blanks, a separator that first comes later is punctuation.
            let is_punctuation = separator != "\t"
                && level.is_some_and(|level| {
                    self.mostly_together(0..level + 1, |start| start.find_iter(separator).count() <= least)
                });
            !is_punctuation && counts.into_iter().any(|(count, lines)| count > least && self.is_nearly_all(lines))
        };
        let widths = self.0.iter().map(|(_, words)| words.len()).counts();
        let is_ragged = !widths.values().any(|lines| self.is_nearly_all(*lines));
        let is_of_a_log = |word: &[u8]| is_tag(word) || word.starts_with(b"[") || Anchor::Level.fits(word);
        let has_log_field = anchor == Anchor::Level || further.any(|field| self.mostly(field, is_of_a_log));
        let has_brackets = level.is_some_and(|level| self.mostly(level, |word| word.starts_with(b"[")));
        let is_prose = (has_log_field && (is_ragged || has_milliseconds || has_brackets))
            || (is_ragged && widths.len() >= WIDTHS_OF_PROSE);
        is_prose && !SEPARATORS.into_iter().any(parts_columns)
    }
}

fn is_tag(word: &[u8]) -> bool {
    word.ends_with(b":")
}
