//! The lines that scripts are tried on, and the files that they are written back into.

use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::engine::key;
use crate::input::{InputFile, Record, Shape};
use crate::job::{Plan, Side};

/// One of the user's files. Any lines of it make a file with the same name and format.
pub struct File {
    pub side: Side,
    pub input: Arc<InputFile>,
    /// The header and what stands above it, with line ends.
    pub preamble: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseLine {
    /// The index of its file among the files of both sides.
    pub file: usize,
    pub side: Side,
    /// None for a line that the check made.
    pub number: Option<u64>,
    /// The job's key; empty for a line that has none.
    pub key: Arc<[u8]>,
    pub text: Arc<[u8]>,
}

/// An input to try, with each file's lines together.
pub type Case = Vec<CaseLine>;

pub fn case(lines: impl IntoIterator<Item = CaseLine>) -> Case {
    lines.into_iter().sorted_by_key(|line| (line.file, line.number.unwrap_or(u64::MAX))).collect()
}

pub fn only(case: &[CaseLine], keeps: impl Fn(&CaseLine) -> bool) -> Case {
    case.iter().filter(|line| keeps(line)).cloned().collect()
}

pub fn keys(case: &[CaseLine]) -> Vec<&Arc<[u8]>> {
    case.iter().map(|line| &line.key).unique().collect()
}

pub fn by_file(case: &[CaseLine]) -> impl Iterator<Item = &[CaseLine]> {
    case.chunk_by(|a, b| a.file == b.file)
}

pub fn text_of(lines: &[CaseLine]) -> Vec<u8> {
    bstr::concat(lines.iter().flat_map(|line| [&line.text[..], b"\n"]))
}

impl File {
    pub fn name(&self) -> &str {
        &self.input.source.name
    }

    /// The name as Hadoop gives it to a mapper.
    pub fn url(&self) -> String {
        format!("file:{}", std::path::absolute(self.name()).unwrap_or_else(|_| self.name().into()).display())
    }

    /// `text` in the encoding that the file is stored in.
    pub fn encoded(&self, text: Vec<u8>) -> Vec<u8> {
        match self.input.source.encoding() {
            Some(encoding) => encoding.encode(&text.to_str_lossy()).0.into_owned(),
            None => text,
        }
    }

    /// `line` with another key, if the file's format can hold that key as it is.
    pub fn rekeyed(&self, line: &CaseLine, key: &[u8], plan: &Plan) -> Option<CaseLine> {
        let (dialect, side) = (&self.input.dialect, &plan.sides[self.side]);
        let fields: Vec<usize> =
            side.key.iter().map(|column| dialect.order.get(*column).copied()).collect::<Option<_>>()?;
        let (mut record, mut text) = (Record::default(), line.text.to_vec());
        for (field, part) in fields.iter().zip(key::parts(key)) {
            record.read_alone(dialect, &text);
            let span = record.split.span(*field);
            let value = text[span.clone()].find(record.split.value(&text, *field)).map(|at| span.start + at)?;
            text.splice(value..value + record.split.value(&text, *field).len(), part.iter().copied());
        }
        record.read_alone(dialect, &text);
        let has_key = || fields.iter().map(|field| record.split.value(&text, *field)).eq(key::texts(key));
        (record.shape == Shape::Row && has_key()).then(|| CaseLine {
            number: None,
            key: key.into(),
            text: text.into(),
            ..*line
        })
    }
}
