//! What the user has said about how a side's files are written. Whatever is unset is guessed.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use crate::value::{DateOrder, DecimalMark};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    pub format: Option<InputFormat>,
    pub pattern: Option<Pattern>,
    /// Names for the columns, in place of any that the file has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    pub sheet: Option<String>,
    pub sep: Option<Separator>,
    pub header: Option<bool>,
    pub encoding: Option<String>,
    pub quotes: Option<Quotes>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    pub skip_lines: Option<u64>,
}

impl ReadOptions {
    /// These options, with `fallback` wherever they are unset.
    pub fn or(&self, fallback: &Self) -> Self {
        Self {
            format: self.format.or(fallback.format),
            pattern: self.pattern.clone().or_else(|| fallback.pattern.clone()),
            columns: if self.columns.is_empty() { &fallback.columns } else { &self.columns }.clone(),
            sheet: self.sheet.clone().or_else(|| fallback.sheet.clone()),
            sep: self.sep.clone().or_else(|| fallback.sep.clone()),
            header: self.header.or(fallback.header),
            encoding: self.encoding.clone().or_else(|| fallback.encoding.clone()),
            quotes: self.quotes.or(fallback.quotes),
            decimal: self.decimal.or(fallback.decimal),
            date_order: self.date_order.or(fallback.date_order),
            skip_lines: self.skip_lines.or(fallback.skip_lines),
        }
    }

    /// The name and any value of each flag that sets these options.
    pub fn as_flags(&self) -> Vec<(&'static str, Option<String>)> {
        let flags = [
            self.format.map(|format| ("input-format", Some(value_name(format)))),
            self.pattern.clone().map(|pattern| ("pattern", Some(pattern.into()))),
            (!self.columns.is_empty()).then(|| ("columns", Some(self.columns.join(",")))),
            self.sheet.clone().map(|sheet| ("sheet", Some(sheet))),
            self.sep.as_ref().map(|separator| ("sep", Some(separator.to_string()))),
            self.skip_lines.map(|lines| ("skip-lines", Some(lines.to_string()))),
            self.header.map(|has_header| (if has_header { "header" } else { "no-header" }, None)),
            self.encoding.clone().map(|encoding| ("encoding", Some(encoding))),
            self.quotes.map(|quotes| ("quotes", Some(value_name(quotes)))),
            self.decimal.map(|mark| (if mark == DecimalMark::Comma { "decimal-comma" } else { "decimal-point" }, None)),
            self.date_order.map(|order| ("date-order", Some(value_name(order)))),
        ];
        flags.into_iter().flatten().collect()
    }

    /// The flags of [`Self::as_flags`] as they are typed, each with `prefix` after its dashes.
    pub fn flags(&self, prefix: &str) -> Vec<String> {
        self.as_flags().into_iter().map(|(name, value)| typed_flag(&format!("{prefix}{name}"), value)).collect()
    }
}

/// `--name`, or `--name=value`.
pub fn typed_flag(name: &str, value: Option<String>) -> String {
    value.map_or_else(|| format!("--{name}"), |value| format!("--{name}={value}"))
}

/// A flag's value as it is typed.
pub fn value_name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum InputFormat {
    /// A table with a separator, or a workbook or Parquet file
    #[value(aliases = ["csv", "tsv", "xlsx", "parquet"])]
    Delimited,
    /// A JSON object on each line
    #[value(aliases = ["json", "ndjson"])]
    Jsonl,
    /// Apache's or nginx's, common or combined
    AccessLog,
    /// Fields between blanks and then a message, as in syslog and log4j
    #[value(aliases = ["syslog", "log4j"])]
    Messages,
    /// A W3C or Zeek log, with a #Fields line
    #[value(alias = "zeek")]
    W3c,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Quotes {
    /// A field in double quotes may hold separators and line breaks
    #[default]
    Csv,
    /// Quotes are ordinary text
    None,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Separator {
    /// The whole line is one field.
    None,
    /// Any run of spaces and tabs.
    Blanks,
    Text(String),
}

const NAMED: [(&str, &str); 5] = [("tab", "\t"), ("comma", ","), ("semicolon", ";"), ("pipe", "|"), ("\\x01", "\x01")];

impl Separator {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    /// The separator's own bytes; none for blanks and for a single column.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::None | Self::Blanks => b"",
        }
    }
}

impl FromStr for Separator {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let lower = typed.to_lowercase();
        Ok(match lower.as_str() {
            "none" => Self::None,
            " " | "space" | "spaces" | "blanks" => Self::Blanks,
            "\\t" => Self::text("\t"),
            "\\001" | "\\u0001" | "^a" => Self::text("\x01"),
            _ if typed.is_empty() || typed.contains(['\n', '\r', '"']) => {
                return Err("a separator cannot be empty or hold a quote or line break; `none` means one column".into());
            }
            name => Self::text(NAMED.iter().find(|named| named.0 == name).map_or(typed, |named| named.1)),
        })
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Blanks => "blanks",
            Self::Text(text) => NAMED.iter().find(|named| named.1 == text).map_or(text, |named| named.0),
        })
    }
}

impl TryFrom<String> for Separator {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Separator> for String {
    fn from(separator: Separator) -> Self {
        separator.to_string()
    }
}
