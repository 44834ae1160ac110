//! A web server's access log, in Apache's common or combined format, which nginx shares:
//!
//! ```text
//! 192.0.2.1 - ann [01/Mar/2024:08:00:00 +0800] "GET /a HTTP/1.1" 200 512 "https://example.org/" "Agent/5.0"
//! ```

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::parser::{LineParser, Rejection};
use super::split::{Quoting, SplitLine};
use super::text::next_of;

const COMMON_NAMES: [&str; 8] = ["ip", "ident", "user", "time", "zone", "request", "status", "bytes"];
const REQUEST: usize = 5;
const COMBINED_NAMES: [&str; 2] = ["referrer", "agent"];
const MOST_LATER_FIELDS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessLog {
    /// For each field after `bytes`, whether it is written in quotes. A line may lack the last ones.
    later_fields: Vec<bool>,
}

impl AccessLog {
    /// A log with as many fields after `bytes` as any of `lines` has, and at least those of the combined format.
    pub fn learned_from(lines: &[&[u8]]) -> Self {
        let (widest, mut fields) = (Self { later_fields: vec![true; MOST_LATER_FIELDS] }, SplitLine::default());
        let mut later_fields = Vec::new();
        // Two records on one line would seem to be one with many fields.
        for line in lines.iter().filter(|line| memchr::memmem::find_iter(line, b"] \"").count() == 1) {
            fields.start_parsing(COMMON_NAMES.len() + MOST_LATER_FIELDS + 2);
            if widest.parse(line, &mut fields).is_ok() {
                let later = COMMON_NAMES.len() + later_fields.len()..COMMON_NAMES.len() + MOST_LATER_FIELDS;
                later_fields.extend(later.take_while(|it| fields.span(*it).end > 0).map(|it| fields.is_quoted(it)));
            }
        }
        later_fields.resize(later_fields.len().max(COMBINED_NAMES.len()), true);
        Self { later_fields }
    }
}

impl LineParser for AccessLog {
    fn names(&self) -> Vec<String> {
        let later = self.later_fields.iter().enumerate().map(|(nth, is_quoted)| match COMBINED_NAMES.get(nth) {
            Some(name) if *is_quoted => (*name).into(),
            _ => format!("c{}", COMMON_NAMES.len() + nth + 1),
        });
        COMMON_NAMES.map(String::from).into_iter().chain(later).chain(["method".into(), "path".into()]).collect()
    }

    fn summary(&self) -> &'static str {
        "access log"
    }

    fn parse(&self, line: &[u8], fields: &mut SplitLine) -> Result<(), Rejection> {
        let line = line.trim_ascii_end();
        let expecting = |what, at| Rejection::expecting(what, at, line);
        let ip = word_at(line, 0);
        let ident = word_at(line, ip.end + 1);
        let open = Some(next_of(*b"[", line, 0))
            .filter(|open| *open < line.len() && *open > ident.end + 2 && line[open - 1] == b' ');
        let open = open.ok_or_else(|| expecting("a user, and then a time in [brackets]", ident.end + 1))?;
        let close = Some(next_of(*b"]", line, open)).filter(|close| *close < line.len());
        let close = close.ok_or_else(|| expecting("a ] after the time", line.len()))?;
        let zone = match &line[open..close] {
            [.., b' ', b'+' | b'-', _, _, _, _] => close - 5..close,
            _ => close..close,
        };
        if !line[close..].starts_with(b"] \"") {
            return Err(expecting("a request in quotes", close + 2));
        }
        // Old servers did not escape the quotes in a request, so its end is known by the status after it.
        let is_before_status = |after: &[u8]| matches!(after, [b' ', b'0'..=b'9' | b'-', ..]);
        let request = quoted_at(line, close + 2, is_before_status)
            .ok_or_else(|| expecting("the request's closing quote, and a status", line.len()))?;
        let status = word_at(line, request.end + 2);
        let bytes = word_at(line, status.end + 1);
        for (span, what) in [(&status, "a status"), (&bytes, "a number of bytes, or -")] {
            let word = &line[span.clone()];
            if word != b"-" && (word.is_empty() || !word.iter().all(u8::is_ascii_digit)) {
                return Err(expecting(what, span.start));
            }
        }

        let (mut at, last) = (bytes.end + 1, COMMON_NAMES.len() + self.later_fields.len());
        for field in COMMON_NAMES.len()..last {
            match line.get(at) {
                None => break,
                Some(b'"') => {
                    let span = quoted_at(line, at, |after| matches!(after, [] | [b' ', ..]))
                        .ok_or_else(|| expecting("a closing quote", line.len()))?;
                    at = span.end + 2;
                    fields.set(field, span, Quoting::Escaped);
                }
                Some(_) => {
                    let span = word_at(line, at);
                    at = span.end + 1;
                    fields.set(field, span, Quoting::Bare);
                }
            }
        }
        if at < line.len() {
            return Err(expecting("the end of the line", at));
        }

        let method = word_at(&line[..request.end], request.start);
        if method.end < request.end && line[method.clone()].iter().all(u8::is_ascii_uppercase) {
            let path_end = match line[method.end + 1..request.end] {
                [ref path @ .., b' ', b'H', b'T', b'T', b'P', b'/', _, b'.', _]
                | [ref path @ .., b' ', b'H', b'T', b'T', b'P', b'/', _] => method.end + 1 + path.len(),
                _ => request.end,
            };
            let path = method.end + 1..path_end;
            fields.set(last, method, Quoting::Bare);
            fields.set(last + 1, path, Quoting::Escaped);
        }
        let (user, time) = (ident.end + 1..open - 1, open + 1..close);
        let quoting = |field| if field == REQUEST { Quoting::Escaped } else { Quoting::Bare };
        fields.set_first([ip, ident, user, time, zone, request, status, bytes], quoting);
        Ok(())
    }
}

/// From `at` to the next space.
#[inline(always)]
fn word_at(line: &[u8], at: usize) -> Range<usize> {
    at.min(line.len())..next_of(*b" ", line, at)
}

/// The inside of the quotes that open at `open`, and close before text that `is_end`.
#[inline(always)]
fn quoted_at(line: &[u8], open: usize, is_end: impl Fn(&[u8]) -> bool) -> Option<Range<usize>> {
    let mut quote = open;
    loop {
        quote = next_of(*b"\"", line, quote + 1);
        let is_escaped = || line[..quote].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
        if is_end(line.get(quote + 1..)?) && !is_escaped() {
            return Some(open + 1..quote);
        }
    }
}
