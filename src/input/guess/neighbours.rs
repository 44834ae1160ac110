//! What the other side, and a side's other files, say about a file.

use hashbrown::HashSet;

use super::header::Signs;
use super::reading::Reading;
use crate::value::same_name;

/// What a file shows of itself, on its own evidence.
#[derive(Default)]
pub struct Witness<'t> {
    /// The names in its header.
    names: Vec<String>,
    /// The keys of lines that are surely data.
    keys: HashSet<&'t [u8]>,
    /// First lines that could be either: their keys, or with no key all their values; and their signs.
    undecided: Vec<(Vec<String>, Signs)>,
}

#[derive(Default)]
pub struct Neighbours<'w> {
    pub other_side: Vec<&'w Witness<'w>>,
    pub same_side: Vec<&'w Witness<'w>>,
}

impl<'t> Witness<'t> {
    pub(super) fn of(readings: &[Reading<'t>]) -> Self {
        // Two lists of full names have first names in common, which says nothing.
        let is_list_of_names = readings.len() > 1 && readings.iter().any(Reading::is_like_names);
        let mut witness = Self::default();
        for reading in readings.iter().filter(|reading| !is_list_of_names || reading.top.width == 1) {
            let (top, mut keys) = (&reading.top, reading.keys());
            witness.names.extend(top.names.iter().filter(|name| !name.is_empty()).cloned());
            if let Some(first) = reading.rows.first().filter(|_| top.header.is_none() && top.signs.against == 0) {
                let key = keys.next().map(|key| vec![String::from_utf8_lossy(key).into_owned()]);
                witness.undecided.push((key.unwrap_or_else(|| first.names()), top.signs));
            }
            witness.keys.extend(keys);
        }
        witness
    }
}

impl Neighbours<'_> {
    fn both(&self) -> impl Iterator<Item = &Witness<'_>> {
        self.other_side.iter().chain(&self.same_side).copied()
    }

    /// Whether another file's header has this name.
    pub(super) fn have_name(&self, name: &str) -> bool {
        self.both().flat_map(|witness| &witness.names).any(|known| same_name(known, name))
    }

    /// Whether another file has this key in its data.
    pub(super) fn have_key(&self, key: &[u8]) -> bool {
        self.both().any(|witness| witness.keys.contains(key))
    }

    /// Whether a line with this key could find a partner.
    pub(super) fn would_match(&self, key: &[u8]) -> bool {
        let is_first = |(values, _): &(Vec<String>, Signs)| values.iter().any(|value| value.as_bytes() == key);
        self.other_side.iter().any(|witness| witness.keys.contains(key) || witness.undecided.iter().any(is_first))
    }

    /// The signs of another file's first line that has this value, and could be a header or data.
    pub(super) fn first_line_with(&self, value: &str) -> Option<Signs> {
        let undecided = self.both().flat_map(|witness| &witness.undecided);
        undecided
            .filter(|(values, _)| values.iter().any(|other| same_name(other, value)))
            .map(|(_, signs)| *signs)
            .next()
    }
}
