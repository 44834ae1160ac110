//! Noticing that a side is not written one way throughout, though its first lines suggested so.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::mapper::Mapped;
use crate::input::Kind;
use crate::job::SidePlan;
use crate::text::fit;
use crate::value::StyleEvidence;

#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// For each column, the first value that relies on the guess of its style, and the first that contradicts it.
    values: BTreeMap<(usize, StyleEvidence), Sighting>,
    /// The first header whose columns are not those of the header above it.
    moved_header: Option<Sighting>,
}

/// A value or a header, and where it was seen. Sightings order by file, then line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    file: usize,
    line: u64,
    /// `FILE:LINE`
    place: String,
    column: String,
    value: String,
    is_date: bool,
}

impl Conventions {
    pub(crate) fn enter(&mut self, side: &SidePlan, mapped: &Mapped) {
        let batch = mapped.batch();
        let at = |line: u32| {
            let (file, line) = (batch.chunk.file, batch.line_number(line));
            let place = format!("{}:{line}", batch.file.source.name);
            Sighting { file, line, place, column: String::new(), value: String::new(), is_date: false }
        };
        // A worker's batches come in order, so an existing entry is the earlier one.
        for (column, evidence, row) in &mapped.style_evidence {
            self.values.entry((*column, *evidence)).or_insert_with(|| Sighting {
                column: side.column_name(*column).into(),
                value: fit(batch.column(*column).text(*row), 40).into(),
                is_date: side.style(*column).kind.has_date(),
                ..at(row.line)
            });
        }
        if self.moved_header.is_none() {
            self.moved_header =
                batch.notes.iter().find(|note| note.kind == Kind::MovedHeader).map(|note| at(note.line));
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (what, sighting) in other.values {
            let first = self.values.remove(&what).into_iter().fold(sighting, Sighting::min);
            self.values.insert(what, first);
        }
        self.moved_header = self.moved_header.take().into_iter().chain(other.moved_header).min();
    }

    pub fn style_evidence(&self) -> impl Iterator<Item = (usize, StyleEvidence)> {
        self.values.keys().copied()
    }

    /// A message with the evidence that some lines were misread, and advice, if there is such evidence.
    pub(crate) fn conflict(&self) -> Option<String> {
        if let Some(Sighting { place, .. }) = &self.moved_header {
            let advice = Kind::MovedHeader.hint();
            return Some(format!("{place} is a second header, whose columns are not those of the first\n{advice}"));
        }
        let ((_, relying), (_, contrary)) = self.values.iter().tuple_windows().find(|(a, b)| a.0.0 == b.0.0)?;
        let flags =
            if relying.is_date { "--date-order dmy or --date-order mdy" } else { "--decimal-comma or --decimal-point" };
        Some(format!(
            "{} is written in two ways: \"{}\" at {} goes against the guess by which \"{}\" at {} was read; add {flags}",
            relying.column, contrary.value, contrary.place, relying.value, relying.place
        ))
    }
}
