//! A program's log, such as syslog, log4j's or Hadoop's own: a few fields between blanks, and then a message.

use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::parser::{LineParser, Rejection};
use super::split::{Quoting, SplitLine};
use super::text::{Skipped, is_blank, next_of};

const LEVELS: [&str; 15] = [
    "trace", "debug", "fine", "verbose", "info", "notice", "warn", "warning", "error", "err", "severe", "crit",
    "critical", "fatal", "alert",
];
/// How the lines of a stack trace start, where they are neither indented nor name an exception.
const TRACE_STARTS: [&str; 6] =
    ["Caused by", "Suppressed", "...", "Traceback", "During handling", "The above exception"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageLog {
    /// A name for each field before the message, for the message, and then for `time` if there is one.
    pub names: Vec<String>,
    pub leading_fields: usize,
    /// The field by which a record is told from other lines.
    pub anchor: Option<(usize, Anchor)>,
    /// The fields that make up a time, if it has several.
    pub time: Option<Range<usize>>,
    /// The field that is given without its brackets or colon.
    pub level: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    Clock,
    Level,
}

impl Anchor {
    #[inline]
    pub fn fits(self, word: &[u8]) -> bool {
        match self {
            Self::Clock => {
                let is_part_of_time = |byte: &u8| matches!(byte, b'+'..=b':' | b'T' | b'Z');
                let has_clock = |[a, b, c, d, e, f]: &[u8; 6]| {
                    [*b, *e] == *b"::" && [a, c, d, f].iter().all(|it| it.is_ascii_digit())
                };
                word.array_windows().any(has_clock) && (word[0] == b'[' || word.iter().all(is_part_of_time))
            }
            Self::Level => {
                let word = word.trim_with(|c| "[]:".contains(c)).trim_ascii();
                LEVELS.iter().any(|level| word.eq_ignore_ascii_case(level.as_bytes()))
            }
        }
    }
}

/// The words of a line. Blanks inside square brackets part none.
#[inline(always)]
pub fn words(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + line[end..].iter().position(|byte| !is_blank(*byte))?;
        end = if line[start] == b'[' { closing_bracket(line, start).unwrap_or(start) } else { start };
        end = next_of(*b" \t", line, end);
        Some(start..end)
    })
}

#[inline(always)]
fn closing_bracket(line: &[u8], open: usize) -> Option<usize> {
    let (mut at, mut depth) = (open, 1);
    while depth > 0 {
        at = next_of(*b"[]", line, at + 1);
        depth += if *line.get(at)? == b'[' { 1 } else { -1 };
    }
    Some(at)
}

/// Whether a line that is no record is part of a stack trace.
pub fn is_trace(line: &[u8]) -> bool {
    let first = line.split(|byte| b": ".contains(byte)).next().unwrap_or_default();
    let is_class = first.contains(&b'.')
        && first.rsplit_str(".").next().is_some_and(|it| it.first().is_some_and(u8::is_ascii_uppercase));
    line.first().copied().is_some_and(is_blank)
        || TRACE_STARTS.iter().any(|start| line.starts_with_str(start))
        || ["Exception", "Error", "Interrupt"].iter().any(|end| first.ends_with_str(end))
        || (is_class && first[0].is_ascii_lowercase())
}

impl LineParser for MessageLog {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn summary(&self) -> &'static str {
        "log of messages"
    }

    fn parse(&self, line: &[u8], fields: &mut SplitLine) -> Result<(), Rejection> {
        let mut found = 0;
        for (field, word) in words(line).take(self.leading_fields + 1).enumerate() {
            let end = if field == self.leading_fields { line.trim_ascii_end().len() } else { word.end };
            fields.set(field, word.start..end.max(word.start), Quoting::Bare);
            found += 1;
        }
        if let Some(level) = self.level {
            let (span, is_mark) = (fields.span(level), |byte: &&u8| matches!(byte, b'[' | b']' | b':' | b' '));
            let start = span.start + line[span.clone()].iter().take_while(is_mark).count();
            let end = span.end - line[start..span.end].iter().rev().take_while(is_mark).count();
            fields.set(level, start..end, Quoting::Bare);
        }
        let missing = match self.anchor {
            Some((field, anchor)) if !anchor.fits(&line[fields.span(field)]) => {
                let at = if field < found { fields.span(field).start } else { line.len() };
                Some((if anchor == Anchor::Clock { "a time" } else { "a level, such as INFO" }, at))
            }
            None if found < self.leading_fields => Some(("more fields", line.len())),
            _ => None,
        };
        match (missing, &self.time) {
            (Some(_), _) if is_trace(line) => return Err(Rejection::Skipped(Skipped::StackTrace)),
            (Some((what, at)), _) => return Err(Rejection::expecting(what, at, line)),
            (None, Some(time)) => {
                let (start, end) = (fields.span(time.start).start, fields.span(time.end.min(found) - 1).end);
                fields.set(
                    self.leading_fields + 1,
                    start..end - usize::from(line[..end].ends_with(b",")),
                    Quoting::Bare,
                );
            }
            (None, None) => {}
        }
        Ok(())
    }
}
