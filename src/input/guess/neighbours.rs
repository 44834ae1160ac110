//! What the other side, and a side's other files, say about a file.

use hashbrown::HashSet;

use super::expected::Expected;
use super::header_signs::HeaderSigns;
use super::layout::key_field;
use crate::input::format::{Dialect, Shape, for_each_record};
use crate::value::same_name;

/// A file's names and keys, as guessed without the other files.
#[derive(Default)]
pub struct FileEvidence<'t> {
    /// The names in its header.
    pub(super) names: Vec<String>,
    /// The keys of lines that are surely data.
    pub(super) keys: HashSet<&'t [u8]>,
    /// First lines that could be a header or data: each one's key (or all its values, with no key) and its signs.
    pub(super) undecided: Vec<(Vec<String>, HeaderSigns)>,
}

impl<'t> FileEvidence<'t> {
    /// Of a file whose `dialect` its format gives, and which starts with `head`.
    pub fn of_known(dialect: &Dialect, head: &'t [u8], expected: Expected) -> Self {
        let (key, mut keys) = (key_field(&dialect.names, expected).filter(|key| *key < dialect.width), HashSet::new());
        for_each_record(dialect, head, |_, record| {
            keys.extend(key.filter(|_| record.shape == Shape::Row).map(|key| &head[record.split.span(key)]));
        });
        Self { names: dialect.names.clone(), keys, undecided: Vec::new() }
    }
}

#[derive(Default)]
pub struct Neighbours<'a> {
    pub other_side: Vec<&'a FileEvidence<'a>>,
    pub same_side: Vec<&'a FileEvidence<'a>>,
}

impl Neighbours<'_> {
    fn both(&self) -> impl Iterator<Item = &FileEvidence<'_>> {
        self.other_side.iter().chain(&self.same_side).copied()
    }

    /// Whether another file's header has this name.
    pub(super) fn have_name(&self, name: &str) -> bool {
        self.both().flat_map(|evidence| &evidence.names).any(|known| same_name(known, name))
    }

    /// Whether another file has this key in its data.
    pub(super) fn have_key(&self, key: &[u8]) -> bool {
        self.both().any(|evidence| evidence.keys.contains(key))
    }

    /// Whether a line with this key could find a partner.
    pub(super) fn would_match(&self, key: &[u8]) -> bool {
        let is_first = |(values, _): &(Vec<String>, HeaderSigns)| values.iter().any(|value| value.as_bytes() == key);
        self.other_side.iter().any(|evidence| evidence.keys.contains(key) || evidence.undecided.iter().any(is_first))
    }

    /// The signs of another file's first line that has this value, and could be a header or data.
    pub(super) fn first_line_with(&self, value: &str) -> Option<HeaderSigns> {
        let undecided = self.both().flat_map(|evidence| &evidence.undecided);
        undecided
            .filter(|(values, _)| values.iter().any(|other| same_name(other, value)))
            .map(|(_, signs)| *signs)
            .next()
    }
}
