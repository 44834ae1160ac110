//! The lines that scripts are tried on, and the files that they are written back into.

use std::sync::Arc;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use itertools::Itertools;

use crate::input::InputFile;
use crate::job::Side;
use crate::streaming::{InputSplit, hadoop_lines};

/// One of the user's files. Any lines of it make a file with the same name and format.
pub struct File {
    pub side: Side,
    pub input: Arc<InputFile>,
    /// The header and what stands above it, with line ends.
    pub preamble: Vec<u8>,
    /// How it is stored, if not as UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub has_byte_order_mark: bool,
    pub has_crlf: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaseLine {
    /// The index of its file among the files of both sides.
    pub file: usize,
    /// Its file's side; or, in a lone input with two kinds of line, its kind.
    pub side: Side,
    /// None for a line that the check made.
    pub number: Option<u64>,
    /// The job's key, or the one that a mapper gives it; empty for a line that has none.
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

    pub fn url(&self) -> String {
        InputSplit::url_of(self.name().as_ref())
    }

    pub fn is_utf16(&self) -> bool {
        self.encoding.is_some_and(|encoding| [UTF_16LE, UTF_16BE].contains(&encoding))
    }

    /// What Hadoop hands a mapper for `text`: the bytes as the file stores them, cut at each CR or LF byte.
    pub fn as_handed_over(&self, text: Vec<u8>, is_start: bool) -> Vec<u8> {
        match self.encoding {
            Some(encoding) if self.is_utf16() => {
                let mark = if is_start && self.has_byte_order_mark { "\u{feff}" } else { "" };
                let text =
                    format!("{mark}{}", text.to_str_lossy()).replace('\n', if self.has_crlf { "\r\n" } else { "\n" });
                let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                let stored = text.encode_utf16().flat_map(bytes).collect_vec();
                bstr::concat(hadoop_lines(&stored).flat_map(|line| [line, b"\n"]))
            }
            Some(encoding) => encoding.encode(&text.to_str_lossy()).0.into_owned(),
            None => text,
        }
    }
}

impl CaseLine {
    /// The same line once more.
    pub fn repeated(&self) -> Self {
        Self { number: None, ..self.clone() }
    }
}
