//! Regular expressions, and `LIKE` with an escape character.

use anyhow::Result;
use polars::prelude::{DataType, NULL, lit, when};
use regex::{Captures, Regex};
use sqlparser::ast;

use super::planner::Planner;
use super::syntax::{Call, whole_number};
use super::value::SqlValue;

pub const OF_PATTERNS: &str = "regexp_matches regexp_full_match regexp_extract regexp_replace";

impl Planner<'_> {
    pub(super) fn pattern_function(&mut self, expr: &ast::Expr, call: &Call) -> Result<SqlValue> {
        let [text, pattern, rest @ ..] = &call.arguments[..] else { return Err(self.wrong_arguments(expr, call)) };
        let takes_a_third = ["regexp_extract", "regexp_replace"].contains(&call.name.as_str());
        let (third, options) = match (takes_a_third, rest) {
            (true, [third, options @ ..]) => (Some(*third), options),
            _ => (None, rest),
        };
        let options = match options {
            [] => String::new(),
            [options] => self.quoted(options)?,
            _ => return Err(self.wrong_arguments(expr, call)),
        };
        if let Some(unknown) = options.chars().find(|option| !"cgis".contains(*option)) {
            return Err(self.fault(expr, format!("there is no option {unknown}; the options are g, i and s")));
        }
        let (text, written) = (self.text(text)?, with_ascii_classes(&self.quoted(pattern)?));
        let groups = Regex::new(&written).map_err(|error| self.fault(*pattern, cause(&error)))?.captures_len();
        let pattern = format!("(?{}u:{written})", options.replace(['c', 'g'], ""));

        let found = match (call.name.as_str(), third) {
            ("regexp_matches", _) => return Ok(SqlValue::truth(text.str().contains(lit(pattern), true))),
            ("regexp_full_match", _) => {
                return Ok(SqlValue::truth(text.str().contains(lit(format!("^{pattern}$")), true)));
            }
            ("regexp_extract", group) => {
                let group = group.map_or(Some(0), whole_number).filter(|group| *group < groups as u64);
                let fault = || self.fault(expr, format!("the group is a number from 0 to {}", groups - 1));
                let found = text.clone().str().extract(lit(pattern), group.ok_or_else(fault)? as usize);
                when(text.is_not_null()).then(found.fill_null(lit(""))).otherwise(lit(NULL))
            }
            (_, Some(replacement)) => {
                let replacement = lit(with_dollar_groups(&self.quoted(replacement)?));
                match options.contains('g') {
                    true => text.str().replace_all(lit(pattern), replacement, false),
                    false => text.str().replace(lit(pattern), replacement, false),
                }
            }
            _ => return Err(self.wrong_arguments(expr, call)),
        };
        Ok(SqlValue::new(found, DataType::String))
    }

    pub(super) fn like(&mut self, expr: &ast::Expr, [text, pattern, escape]: [&ast::Expr; 3]) -> Result<SqlValue> {
        let (pattern, escape) = (self.quoted(pattern)?, self.quoted(escape)?.chars().next());
        let (mut characters, mut regex) = (pattern.chars(), String::new());
        while let Some(character) = characters.next() {
            let as_itself = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
            regex += &match character {
                _ if Some(character) == escape => {
                    as_itself(characters.next().ok_or_else(|| self.fault(expr, "the pattern ends with its escape"))?)
                }
                '%' => ".*".into(),
                '_' => ".".into(),
                _ => as_itself(character),
            };
        }
        let options = if matches!(expr, ast::Expr::ILike { .. }) { "is" } else { "s" };
        Ok(SqlValue::truth(self.text(text)?.str().contains(lit(format!("(?{options})^{regex}$")), true)))
    }
}

/// In SQL, as in RE2, `\w` and its kin stand for ASCII characters only.
fn with_ascii_classes(pattern: &str) -> String {
    replace_escapes(pattern, |escaped| match escaped {
        "d" => "[[:digit:]]".into(),
        "D" => "[[:^digit:]]".into(),
        "s" => "[[:space:]]".into(),
        "S" => "[[:^space:]]".into(),
        "w" => "[[:word:]]".into(),
        "W" => "[[:^word:]]".into(),
        "b" => r"(?-u:\b)".into(),
        "<" | ">" => escaped.into(),
        _ => format!(r"\{escaped}"),
    })
}

/// SQL writes a group as `\1`, and the `regex` crate as `${1}`.
fn with_dollar_groups(replacement: &str) -> String {
    replace_escapes(&replacement.replace('$', "$$"), |escaped| match escaped.parse::<u8>() {
        Ok(group) => format!("${{{group}}}"),
        Err(_) => escaped.into(),
    })
}

fn replace_escapes(text: &str, replace: impl Fn(&str) -> String) -> String {
    let escape = Regex::new(r"\\(.)").expect("the pattern is ours");
    escape.replace_all(text, |found: &Captures| replace(&found[1])).into_owned()
}

/// The library's message draws the pattern over several lines, and ends with the cause.
fn cause(error: &regex::Error) -> String {
    let message = error.to_string();
    format!("this pattern is faulty: {}", message.lines().last().unwrap_or_default().trim_start_matches("error: "))
}
