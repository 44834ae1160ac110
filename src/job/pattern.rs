//! `--pattern`: a regular expression whose named groups are a file's columns.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// The limit on a compiled pattern, which bounds the time and memory that a line takes.
const MOST_BYTES: usize = 10 << 20;
const MOST_GROUPS: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl Pattern {
    pub fn regex(&self) -> &Regex {
        &self.0
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match RegexBuilder::new(typed).size_limit(MOST_BYTES).build() {
            Err(regex::Error::CompiledTooBig(_)) => Err("it compiles to over 10 MiB; repeat less".into()),
            Err(error) => Err(error.to_string()),
            Ok(regex) if regex.captures_len() > MOST_GROUPS => Err("it has over 255 groups".into()),
            Ok(regex) if regex.capture_names().all(|name| name.is_none()) => {
                Err("it names no column; write each as (?<name>…)".into())
            }
            Ok(regex) => Ok(Self(regex)),
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}
