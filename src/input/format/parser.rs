//! The interface of a format whose lines are not cut at a separator.

use std::ops::Range;

use super::problem::Kind;
use super::split::SplitLine;
use super::text::Skipped;

pub trait LineParser {
    /// A name for each field.
    fn names(&self) -> Vec<String>;

    /// What a file in this format is, in a few words.
    fn summary(&self) -> &'static str;

    /// Sets the fields that `line` has, by their places in it. `fields` starts with an empty one for each name.
    fn parse(&self, line: &[u8], fields: &mut SplitLine) -> Result<(), Rejection>;
}

/// Why a line holds no record.
#[derive(Clone, Debug)]
pub enum Rejection {
    Skipped(Skipped),
    Fault { kind: Kind, span: Range<usize>, message: String },
}

impl Rejection {
    /// A line of a log that lacks something at `at`.
    pub(super) fn expecting(what: &str, at: usize, line: &[u8]) -> Self {
        let (start, end) = (at.min(line.len()), (at + 1).min(line.len()));
        Self::Fault { kind: Kind::UnfitLine, span: start..end, message: format!("expected {what}") }
    }
}
