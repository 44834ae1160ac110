//! Finding, by their first two bytes, lines that have the right width but may not be data.

use std::sync::Arc;

use itertools::Itertools;

use super::chunk::ReadPath;
use crate::input::files::InputFile;
use crate::input::format::{Dialect, RULE_BYTES, is_blank, trim};
use crate::job::Separator;
use crate::text::BYTE_ORDER_MARK;

const PAIRS: usize = 1 << 16;

pub struct SpecialLines {
    /// For each two bytes, whether a header, title, comment, rule or blank line can start with them.
    starts: Box<[bool; PAIRS]>,
    /// What `starts` was made for.
    made_for: Option<(Arc<InputFile>, ReadPath)>,
    /// Every line needs the general reader.
    are_all_special: bool,
}

impl Default for SpecialLines {
    fn default() -> Self {
        Self {
            starts: vec![false; PAIRS].try_into().expect("the length is right"),
            made_for: None,
            are_all_special: false,
        }
    }
}

impl SpecialLines {
    pub fn prepare(&mut self, file: &Arc<InputFile>, read_path: ReadPath) {
        if self.made_for.as_ref().is_some_and(|(known, way)| known.dialect == file.dialect && *way == read_path) {
            return;
        }
        let dialect = &file.dialect;
        self.made_for = Some((Arc::clone(file), read_path));
        self.are_all_special = read_path == ReadPath::General || !dialect.is_cut_by_vector();
        self.starts.fill(self.are_all_special);

        let separator = dialect.separator.bytes();
        for first in b" \t\r\n\"#\x1a".iter().chain(separator.first()).chain(BYTE_ORDER_MARK.first()) {
            self.add(&[*first]);
        }
        for letter in (0..=u8::MAX).filter(|byte| byte.is_ascii_alphabetic() && dialect.may_have_captions) {
            self.add(&[letter]);
        }
        for (first, second) in RULE_BYTES.iter().cartesian_product(RULE_BYTES.iter().chain(separator)) {
            self.add(&[*first, *second]);
        }
        for heading in dialect.header.iter().chain(&dialect.titles).chain(&dialect.other_headers) {
            self.add(heading.strip_prefix(b"\"").unwrap_or(heading));
        }
        for name in &dialect.names {
            let cases = unquoted(name.as_bytes())
                .iter()
                .take(2)
                .map(|byte| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]);
            cases.multi_cartesian_product().for_each(|start| self.add(&start));
        }
    }

    fn add(&mut self, start: &[u8]) {
        match *start {
            [] => {}
            [first] => (0..=u8::MAX).for_each(|second| self.starts[index([first, second])] = true),
            [first, second, ..] => self.starts[index([first, second])] = true,
        }
    }

    /// Whether a special line may start with the first two bytes of `text`.
    #[inline(always)]
    pub fn may_start(&self, text: &[u8]) -> bool {
        text.first_chunk().is_none_or(|start| self.starts[index(*start)])
    }

    /// Whether a line of the right width still needs the general reader. `text` is `line` and all that follows it.
    #[inline]
    pub fn is_special(&self, dialect: &Dialect, line: &[u8], text: &[u8]) -> bool {
        let after_quote = &text[usize::from(line[0] == b'"')..];
        let starts_with_name = || {
            let field = unquoted(line);
            let starts = |name: &[u8]| field.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
            let ends_at = |end: usize| {
                field
                    .get(end)
                    .is_none_or(|next| !next.is_ascii_alphanumeric() || dialect.separator.bytes().contains(next))
            };
            let mut names = dialect.names.iter().map(|name| unquoted(name.as_bytes()));
            names.any(|name| name.is_empty() || (starts(name) && ends_at(name.len())))
        };
        self.may_start(after_quote)
            && (self.are_all_special
                || line.starts_with(BYTE_ORDER_MARK)
                || (dialect.separator == Separator::Blanks && is_blank(line[0]))
                || dialect.skips(line).is_some()
                || dialect.is_other_header(line)
                || starts_with_name())
    }
}

#[inline(always)]
fn index(start: [u8; 2]) -> usize {
    u16::from_le_bytes(start).into()
}

/// `text` from its first character, after any opening quote.
fn unquoted(text: &[u8]) -> &[u8] {
    trim(text).strip_prefix(b"\"").map_or(trim(text), trim)
}
