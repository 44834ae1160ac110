//! JSON Lines: an object on each line. A column is a key, or the path to a nested one, such as `props.os`.

use std::borrow::Cow;

use itertools::Itertools;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, JsonValue, Peek};
use serde::{Deserialize, Serialize};

use super::parser::{LineParser, Rejection};
use super::problem::Kind;
use super::split::{Quoting, SplitLine, unescaped_json};
use super::text::Skipped;

/// A sample gives at most this many columns, this deep. Others are found when they are asked for.
const MOST_SAMPLED_PATHS: usize = 256;
const MOST_SAMPLED_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JsonLines {
    pub paths: Vec<String>,
}

impl JsonLines {
    /// The paths that `lines` have, in the order that they are first seen.
    pub fn learned_from(lines: &[&[u8]]) -> Self {
        let mut paths = Vec::new();
        for line in lines {
            if let Ok(object @ JsonValue::Object(_)) = Jiter::new(line).next_value() {
                add_paths(&object, "", MOST_SAMPLED_DEPTH, &mut paths);
            }
        }
        // A key that is only ever null or an object stands for its parts.
        let has_parts =
            |path: &str| paths.iter().any(|(other, _)| other.strip_prefix(path).is_some_and(|it| it.starts_with('.')));
        let paths = paths.iter().filter(|(path, has_values)| *has_values || !has_parts(path));
        let paths = paths.map(|(path, _)| path.clone()).collect_vec();
        Self { paths: if paths.is_empty() { vec!["c1".into()] } else { paths } }
    }

    /// Reads the object that comes next, whose keys follow `prefix` in their paths.
    fn read_object(&self, prefix: &[u8], state: &mut Reading) -> Result<(), JiterError> {
        let mut is_first = true;
        loop {
            let key = if is_first { state.json.next_object_bytes()? } else { state.json.next_key_bytes()? };
            let Some(key) = key else { return Ok(()) };
            let key = if state.has_escapes { unescaped_json(key) } else { Cow::Borrowed(key) };
            let (length, found) = (prefix.len() + key.len(), self.find(prefix, &key, state.next_field));
            let (peek, start) = (state.json.peek()?, state.json.current_index());
            match (peek, found) {
                (Peek::String, _) => _ = state.json.known_bytes()?,
                (Peek::Object, Some(field)) => {
                    let path = &self.paths[field].as_bytes()[..length];
                    match self.with_prefix(path, b".", field).next() {
                        Some((inner, _)) => self.read_object(&self.paths[inner].as_bytes()[..=length], state)?,
                        None => state.json.known_skip(peek)?,
                    }
                }
                _ if peek.is_num() => _ = state.json.known_number_bytes(peek)?,
                _ => state.json.known_skip(peek)?,
            }
            if let Some(field) = found.filter(|field| self.paths[*field].len() == length) {
                let end = state.json.current_index();
                match peek {
                    Peek::String if state.has_escapes => state.fields.set(field, start + 1..end - 1, Quoting::Json),
                    Peek::String => state.fields.set(field, start + 1..end - 1, Quoting::Bare),
                    Peek::Null => state.fields.set(field, start..start, Quoting::Bare),
                    _ => state.fields.set(field, start..end, Quoting::Bare),
                }
                state.next_field = field + 1;
            }
            is_first = false;
        }
    }

    /// The field with this path, or else one inside it.
    #[inline(always)]
    fn find(&self, prefix: &[u8], key: &[u8], likeliest: usize) -> Option<usize> {
        let is_it = |path: &String| path.len() == key.len() && path.bytes().zip(key).all(|(a, b)| a == *b);
        if prefix.is_empty() && self.paths.get(likeliest).is_some_and(is_it) {
            return Some(likeliest);
        }
        let mut inside = None;
        for (field, rest) in self.with_prefix(prefix, key, likeliest) {
            match rest {
                [] => return Some(field),
                [b'.', ..] => inside = inside.or(Some(field)),
                _ => {}
            }
        }
        inside
    }

    /// Each field whose path starts with `prefix` and `key`, from `first` on and round again, with the rest of it.
    #[inline]
    fn with_prefix(&self, prefix: &[u8], key: &[u8], first: usize) -> impl Iterator<Item = (usize, &[u8])> {
        (first..self.paths.len()).chain(0..first).filter_map(move |field| {
            let (own_prefix, rest) = self.paths[field].as_bytes().split_at_checked(prefix.len())?;
            let rest = rest.strip_prefix(key).filter(|_| rest.first() == key.first() || key.is_empty())?;
            (prefix.is_empty() || own_prefix == prefix).then_some((field, rest))
        })
    }
}

struct Reading<'a> {
    json: Jiter<'a>,
    fields: &'a mut SplitLine,
    has_escapes: bool,
    /// Most lines have their keys in one order.
    next_field: usize,
}

/// Each path goes with whether it has had a value other than null.
fn add_paths(value: &JsonValue, path: &str, depth: usize, paths: &mut Vec<(String, bool)>) {
    match value {
        JsonValue::Object(object) if depth > 0 => {
            let point = if path.is_empty() { "" } else { "." };
            object.iter().for_each(|(key, value)| add_paths(value, &format!("{path}{point}{key}"), depth - 1, paths));
        }
        _ if let Some((_, has_values)) = paths.iter_mut().find(|(known, _)| known == path) => {
            *has_values |= *value != JsonValue::Null;
        }
        _ if path.is_empty() || paths.len() == MOST_SAMPLED_PATHS => {}
        _ => paths.push((path.into(), *value != JsonValue::Null)),
    }
}

impl LineParser for JsonLines {
    fn names(&self) -> Vec<String> {
        self.paths.clone()
    }

    fn summary(&self) -> &'static str {
        "JSON Lines"
    }

    fn parse(&self, line: &[u8], fields: &mut SplitLine) -> Result<(), Rejection> {
        // An array that is written with an object on each line is read too.
        let object = match line.trim_ascii_end() {
            b"[" | b"]" => return Err(Rejection::Skipped(Skipped::Rule)),
            [object @ .., b','] if object.ends_with(b"}") => object,
            object => object,
        };
        let has_escapes = line.iter().fold(false, |found, byte| found | (*byte == b'\\'));
        let mut state = Reading { json: Jiter::new(object).with_allow_inf_nan(), fields, has_escapes, next_field: 0 };
        self.read_object(b"", &mut state).and_then(|()| state.json.finish()).map_err(|error| {
            let message = match error.error_type {
                _ if !object.trim_ascii_start().starts_with(b"{") => "the line is not a JSON object".into(),
                _ if error.index >= object.len() => "the JSON is cut short".into(),
                JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
                    "the JSON is nested over 200 deep".into()
                }
                cause => format!("the JSON is broken: {cause}"),
            };
            let span = error.index.min(line.len())..line.len().min(error.index + 1);
            Rejection::Fault { kind: Kind::BrokenJson, span, message }
        })
    }
}
