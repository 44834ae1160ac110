//! Giving one of the user's lines another key.

use bstr::ByteSlice;
use itertools::Itertools;

use super::case::{CaseLine, File};
use crate::engine::key;
use crate::input::{Record, Shape};
use crate::job::Plan;
use crate::text::is_in_word;

/// Where a line's key is.
#[derive(Clone, Copy)]
pub enum Keying<'a> {
    /// In the job's columns.
    Columns(&'a Plan, &'a [File]),
    /// Wherever the words of its learned key are.
    Words,
}

impl Keying<'_> {
    /// `line` with `key`, if that can be done without changing anything else.
    pub fn rekeyed(self, line: &CaseLine, key: &[u8]) -> Option<CaseLine> {
        let text = match self {
            _ if *line.key == *key => return Some(line.clone()),
            Self::Columns(plan, files) => in_columns(line, key, plan, &files[line.file]),
            Self::Words => in_words(line, key),
        };
        Some(CaseLine { number: None, key: key.into(), text: text?.into(), ..*line })
    }
}

fn in_columns(line: &CaseLine, key: &[u8], plan: &Plan, file: &File) -> Option<Vec<u8>> {
    let dialect = &file.input.dialect;
    let fields: Vec<usize> =
        plan.sides[file.side].key.iter().map(|column| dialect.order.get(*column).copied()).collect::<Option<_>>()?;
    let (mut record, mut text) = (Record::default(), line.text.to_vec());
    for (field, part) in fields.iter().zip(key::parts(key)) {
        record.read_alone(dialect, &text);
        let span = record.split.span(*field);
        let value = text[span.clone()].find(record.split.value(&text, *field)).map(|at| span.start + at)?;
        text.splice(value..value + record.split.value(&text, *field).len(), part.iter().copied());
    }
    record.read_alone(dialect, &text);
    let has_key =
        record.shape == Shape::Row && fields.iter().map(|it| record.split.value(&text, *it)).eq(key::texts(key));
    has_key.then_some(text)
}

/// Each word that changes must stand exactly once in the line, or it might be some other column's value.
fn in_words(line: &CaseLine, key: &[u8]) -> Option<Vec<u8>> {
    let mut pieces = line.text.chunk_by(|a, b| is_in_word(a) == is_in_word(b)).collect_vec();
    let original = pieces.clone();
    for pair in key::parts(&line.key).zip_longest(key::parts(key)) {
        let (old, new) = pair.both()?;
        if old != new {
            pieces[original.iter().positions(|piece| piece.eq_ignore_ascii_case(old)).exactly_one().ok()?] = new;
        }
    }
    Some(pieces.concat())
}
