//! What is wrong with a query, in a line, and where.

use std::fmt;

use polars::prelude::PolarsError;
use sqlparser::parser::ParserError;
use sqlparser::tokenizer::Location;

use crate::text::fit;

const MESSAGE_WIDTH: usize = 240;

/// A fault of the query, rather than of the files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueryError {
    pub message: String,
    /// The byte of the query at which the fault starts.
    pub offset: Option<usize>,
    pub(super) unknown_column: Option<String>,
}

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for QueryError {}

impl QueryError {
    pub(super) fn new(message: impl AsRef<str>, offset: Option<usize>) -> Self {
        Self { message: fit(message.as_ref(), MESSAGE_WIDTH).to_string(), offset, unknown_column: None }
    }

    pub(super) fn at(sql: &str, location: Location, message: impl AsRef<str>) -> Self {
        Self::new(message, offset_of(sql, location))
    }

    /// The parser gives the location only at the end of its message.
    pub(super) fn of_syntax(sql: &str, error: &ParserError) -> Self {
        let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
            return Self::new("the query is nested too deeply", None);
        };
        let (text, location) = text.rsplit_once(" at Line: ").unwrap_or((text, ""));
        let location = location.split_once(", Column: ");
        let location =
            location.and_then(|(line, column)| Some(Location::new(line.parse().ok()?, column.parse().ok()?)));
        let offset = location.and_then(|location| offset_of(sql, location));
        match text.strip_prefix("Expected: ").and_then(|text| text.split_once(", found: ")) {
            Some((expected, "EOF")) => Self::new(format!("the query ends where {expected} should be"), Some(sql.len())),
            Some((expected, found)) => Self::new(format!("expected {expected}, not {found}"), offset),
            None => Self::new(text.to_lowercase(), offset),
        }
    }
}

/// The gist of an error of polars, without the plan that follows it or our names for its columns.
pub fn gist(error: &PolarsError) -> String {
    let text = error.to_string();
    let line = text.lines().next().unwrap_or_default();
    match line.split_once(" failed in column ") {
        Some((conversion, _)) if conversion.contains("`i128` to `i64`") => {
            "a result is too large for an integer; cast a value to decimal(38, 0) or double".into()
        }
        Some((conversion, rest)) => {
            let values = rest.split_once("values: ").map_or("", |(_, values)| values);
            if conversion.contains("to `date") {
                return format!("cannot read {values} as dates; they must fit strptime's format");
            }
            let wanted = conversion.rsplit_once(" to `").map_or("", |(_, wanted)| wanted);
            let kinds = [("i", "a whole number"), ("bool", "true or false"), ("decimal", "a decimal of this size")];
            let kind =
                kinds.into_iter().find(|(start, _)| wanted.starts_with(start)).map_or("a number", |(_, kind)| kind);
            format!("cannot read {values} as {kind}; try_cast gives null for such values")
        }
        None if line.contains("cannot format") => "strftime's format has a % code that these times lack".into(),
        None => line.split(" for series with name").next().unwrap_or(line).into(),
    }
}

/// Lines and columns count from 1, and columns count characters.
fn offset_of(sql: &str, location: Location) -> Option<usize> {
    let start: usize = sql.split_inclusive('\n').take(location.line.checked_sub(1)? as usize).map(str::len).sum();
    let within = sql[start..].char_indices().nth(location.column.checked_sub(1)? as usize);
    Some(within.map_or(sql.len(), |(within, _)| start + within))
}
