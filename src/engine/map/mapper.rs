//! Mapping one batch: which rows reach the join, and with what key.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::quick_numbers::{quick_places, take_quick_numbers};
use crate::engine::keys::{Keys, Sieve};
use crate::input::{Batch, Kind, Note, Row};
use crate::job::{Filter, PeriodColumn, SidePlan};
use crate::value::{Decimal, StyleEvidence, Type, Unreadable};

/// Owns the buffers that a [`Mapped`] borrows, so that they are reused from batch to batch.
#[derive(Default)]
pub struct Mapper {
    keys: Keys,
    amounts: Vec<Decimal>,
    passed: Vec<u32>,
    /// For how many more batches the sieve is left aside, since it last dropped too few lines to pay.
    unsieved_batches: u32,
}

const BATCHES_UNSIEVED: u32 = 64;

/// What a batch maps to.
pub struct Mapped<'a> {
    /// The batch as it was read.
    pub read: Batch<'a>,
    /// The rows that have a key, and the same without those that repeat an earlier line.
    rows: Cow<'a, [Row]>,
    first_occurrences: Option<Vec<Row>>,
    /// The reader's notes, and an error for each row that the mapper left out.
    notes: Cow<'a, [Note]>,
    keys: &'a mut Keys,
    /// For each row, its value in each measured column.
    amounts: &'a mut Vec<Decimal>,
    /// The most decimals in each measured column.
    pub places: Vec<u32>,
    /// Whether some measured value is written with more than digits and a decimal point.
    pub has_styled_amounts: bool,
    /// Every part of every key is known to be its column's value as it is written.
    pub has_verbatim_keys: bool,
    /// The lines that `--where` dropped, and those that repeat an earlier one.
    pub filtered: Vec<u32>,
    pub repeated: Vec<u32>,
    /// How many lines a sieve has shown to match nothing. They have no rows.
    pub sieved: usize,
    /// For each column, the first row that relies on the guess of its style, and the first that contradicts it.
    pub style_evidence: Vec<(usize, StyleEvidence, Row)>,
}

impl Mapper {
    pub fn map<'a>(&'a mut self, side: &SidePlan, batch: Batch<'a>) -> Mapped<'a> {
        self.map_through(None, side, batch)
    }

    pub fn map_through<'a>(&'a mut self, sieve: Option<&Sieve>, side: &SidePlan, batch: Batch<'a>) -> Mapped<'a> {
        let mut mapped = Mapped {
            read: batch,
            rows: batch.rows.into(),
            first_occurrences: None,
            notes: batch.notes.into(),
            keys: &mut self.keys,
            amounts: &mut self.amounts,
            places: Vec::new(),
            has_styled_amounts: false,
            has_verbatim_keys: false,
            filtered: Vec::new(),
            repeated: Vec::new(),
            sieved: 0,
            style_evidence: Vec::new(),
        };
        if batch.notes.iter().any(|note| note.kind == Kind::UndecodableText) {
            mapped.reject_undecodable(side);
        }
        if !side.filters.is_empty() {
            mapped.filter(side);
        }
        if batch.has_doubtful_periods() {
            side.periods.iter().for_each(|column| mapped.check_times(column));
        }
        for column in &side.checked {
            mapped.read_column(side, *column, side.style(*column).kind, |_, _| {});
        }
        mapped.read_amounts(side);
        if mapped.notes.len() > batch.notes.len() {
            mapped.notes.to_mut().sort_by_key(|note| note.line);
        }
        mapped.note_respelled_evidence(side);
        self.unsieved_batches = self.unsieved_batches.saturating_sub(1);
        if let Some(sieve) = sieve.filter(|_| self.unsieved_batches == 0) {
            sieve.pass(&batch, &mapped.rows, &mut self.passed);
            if self.passed.len() * 2 > mapped.rows.len() {
                self.unsieved_batches = BATCHES_UNSIEVED;
            }
            mapped.keep_only(&self.passed);
        }
        mapped.has_verbatim_keys = mapped.keys.fill_rows(&mapped.rows, &batch, side, &side.key);
        mapped
    }
}

impl Mapped<'_> {
    /// The batch, with only the rows that reach the join.
    #[inline]
    pub fn batch(&self) -> Batch<'_> {
        self.read.with(self.first_occurrences.as_deref().unwrap_or(&self.rows), &self.notes)
    }

    /// Like [`Self::batch`], with the rows that repeat an earlier line too.
    pub fn batch_with_repeats(&self) -> Batch<'_> {
        self.read.with(&self.rows, &self.notes)
    }

    /// The key of each row that reaches the join.
    #[inline]
    pub fn keys(&self) -> &Keys {
        self.keys
    }

    /// A row's value in each measured column.
    #[inline]
    pub fn amounts(&self, row: usize) -> &[Decimal] {
        &self.amounts[row * self.places.len()..][..self.places.len()]
    }

    /// Drops the rows that repeat an earlier line.
    pub(super) fn without_repeats(mut self, is_new: &[bool]) -> Self {
        let rows = |wanted: bool| self.rows.iter().zip(is_new).filter(move |(_, is_new)| **is_new == wanted);
        self.repeated = rows(false).map(|(row, _)| row.line).collect();
        self.first_occurrences = (!self.repeated.is_empty()).then(|| rows(true).map(|(row, _)| *row).collect());
        if self.first_occurrences.is_some() {
            *self.keys = self.keys.picked(is_new.iter().positions(|is_new| *is_new));
        }
        keep(self.amounts, is_new, self.places.len());
        self
    }

    fn keep_only(&mut self, passed: &[u32]) {
        self.sieved = self.rows.len() - passed.len();
        self.rows = passed.iter().map(|row| self.rows[*row as usize]).collect();
        if !self.places.is_empty() {
            *self.amounts = passed.iter().flat_map(|row| self.amounts(*row as usize)).copied().collect();
        }
    }

    /// Bytes that are not UTF-8 are an error where they would decide what a line is matched with.
    fn reject_undecodable(&mut self, side: &SidePlan) {
        let order = &self.read.file.dialect.order;
        let is_compared = |field: u32| {
            order.iter().position(|own| *own == field as usize).is_some_and(|column| side.compares(column))
        };
        let mut rejected: Vec<u32> = Vec::new();
        for note in self.notes.to_mut() {
            if note.kind == Kind::UndecodableText && is_compared(note.field) && rejected.last() != Some(&note.line) {
                note.kind = Kind::UndecodableKey;
                rejected.push(note.line);
            }
        }
        if !rejected.is_empty() {
            self.rows.to_mut().retain(|row| rejected.binary_search(&row.line).is_err());
        }
    }

    /// Drops each line that fails a filter. Any other line with a value that cannot be compared is an error.
    fn filter(&mut self, side: &SidePlan) {
        let (mut rows, mut faults) = (std::mem::take(&mut self.rows).into_owned(), BTreeMap::new());
        for filter in &side.filters {
            let holds = self.test_rows(side, filter, &rows, &mut faults);
            // Each row is written to both lists, since a branch on the verdict would be mispredicted.
            let (mut kept, mut dropped) = (0, self.filtered.len());
            self.filtered.resize(dropped + rows.len(), 0);
            for (index, holds) in holds.into_iter().enumerate() {
                (rows[kept], self.filtered[dropped]) = (rows[index], rows[index].line);
                (kept, dropped) = (kept + usize::from(holds), dropped + usize::from(!holds));
            }
            rows.truncate(kept);
            self.filtered.truncate(dropped);
        }
        if !faults.is_empty() {
            rows.retain(|row| {
                faults.get(&row.line).map(|(cause, column)| self.note_unreadable(*row, *cause, *column)).is_none()
            });
        }
        self.rows = rows.into();
    }

    /// Whether each row meets the filter. One that cannot be compared does, and its line is entered in `faults`.
    fn test_rows(
        &mut self,
        side: &SidePlan,
        filter: &Filter,
        rows: &[Row],
        faults: &mut BTreeMap<u32, (Unreadable, usize)>,
    ) -> Vec<bool> {
        let (reader, places) =
            (self.read.column(filter.column), quick_places(side.style(filter.column), Type::Decimal));
        let (mut holds, mut index, mut scratch) = (vec![true; rows.len()], 0, Vec::new());
        loop {
            if let Some(test) = filter.on_numbers() {
                index = take_quick_numbers(reader, rows, index, places, &mut |row, number| holds[row] = test(number));
            }
            let Some(&row) = rows.get(index) else { return holds };
            match filter.test(reader.get(row), &mut scratch) {
                Ok((verdict, evidence)) => {
                    holds[index] = verdict;
                    self.note_evidence(filter.column, evidence, row);
                }
                Err(cause) => _ = faults.insert(row.line, (cause, filter.column)),
            }
            index += 1;
        }
    }

    /// Leaves out the rows whose time has no period, and notes what the others show of their column's style.
    fn check_times(&mut self, PeriodColumn { source, truncation, .. }: &PeriodColumn) {
        let (reader, mut rows) = (self.read.column(*source), std::mem::take(&mut self.rows).into_owned());
        let mut periods = Vec::new();
        rows.retain(|row| {
            let read = truncation.push(reader.get(*row), &mut periods);
            read.map(|evidence| self.note_evidence(*source, evidence, *row))
                .map_err(|cause| self.note_unreadable(*row, cause, *source))
                .is_ok()
        });
        self.rows = rows.into();
    }

    fn read_amounts(&mut self, side: &SidePlan) {
        let (count, mut amounts) = (side.measured.len(), std::mem::take(self.amounts));
        amounts.resize(self.rows.len() * count, Decimal::default());
        self.has_styled_amounts = false;
        for (index, column) in side.measured.iter().enumerate() {
            let (fold, kind) = (side.folds[index], side.measured_time(index).map_or(Type::Decimal, |style| style.kind));
            let store = |row: usize, number| amounts[row * count + index] = fold.of(number);
            let is_readable = self.read_column(side, *column, kind, store);
            keep(&mut amounts, &is_readable, count);
        }
        let most_places = |index: usize| amounts.chunks_exact(count).map(|row| row[index].places()).fold(0, u32::max);
        self.places = (0..count).map(most_places).collect();
        *self.amounts = amounts;
    }

    /// Reads a column as `kind`, gives `take` each row's amount, and leaves out the rows that cannot
    /// be read. Returns, for each row, whether it could be read.
    #[inline(always)]
    fn read_column(
        &mut self,
        side: &SidePlan,
        column: usize,
        kind: Type,
        mut take: impl FnMut(usize, Decimal),
    ) -> Vec<bool> {
        let (style, reader) = (side.style(column), self.read.column(column));
        let (mut is_readable, mut quick_places) = (vec![true; self.rows.len()], quick_places(style, kind));
        let mut index = 0;
        loop {
            index = take_quick_numbers(reader, &self.rows, index, quick_places, &mut take);
            let Some(&row) = self.rows.get(index) else { break };
            let (padded, length) = reader.padded(row);
            match style.read(kind, &padded[..length]) {
                Ok((value, evidence)) => {
                    let amount = value.amount();
                    self.has_styled_amounts |= length > 0 && Decimal::parse_plain(&padded[..length]) != Some(amount);
                    self.note_evidence(column, evidence, row);
                    quick_places |=
                        u8::from(evidence == StyleEvidence::Relies && style.takes_plain_numbers() && kind.is_number())
                            << 3;
                    take(index, amount);
                }
                Err(cause) => {
                    is_readable[index] = false;
                    self.note_unreadable(row, cause, column);
                }
            }
            index += 1;
        }
        if is_readable.contains(&false) {
            keep(self.rows.to_mut(), &is_readable, 1);
        }
        is_readable
    }

    /// Notes style evidence in keys, groups and distinct counts, whose spelling also depends on the guessed style.
    fn note_respelled_evidence(&mut self, side: &SidePlan) {
        let is_watched = |column: &usize| side.style(*column).is_restyled && side.spellings[*column].reads_values();
        for column in side.identifying().filter(is_watched).unique() {
            let (style, reader, rows) = (side.style(column), self.read.column(column), std::mem::take(&mut self.rows));
            for row in rows.iter() {
                let evidence =
                    style.read(style.kind, reader.get(*row)).map_or(StyleEvidence::None, |(_, evidence)| evidence);
                self.note_evidence(column, evidence, *row);
            }
            self.rows = rows;
        }
    }

    #[inline]
    fn note_evidence(&mut self, column: usize, evidence: StyleEvidence, row: Row) {
        if evidence != StyleEvidence::None
            && !self.style_evidence.iter().any(|known| (known.0, known.1) == (column, evidence))
        {
            self.style_evidence.push((column, evidence, row));
        }
    }

    fn note_unreadable(&mut self, row: Row, cause: Unreadable, column: usize) {
        let field = self.read.file.dialect.order.get(column).copied().unwrap_or(0);
        self.notes.to_mut().push(Note::on(row, cause.into(), field));
    }
}

/// Drops the items of the rows that are not kept. Each row has `each` items.
fn keep<T>(items: &mut Vec<T>, is_kept: &[bool], each: usize) {
    if is_kept.contains(&false) {
        let mut verdicts = is_kept.iter().flat_map(|is_kept| std::iter::repeat_n(*is_kept, each));
        items.retain(|_| verdicts.next() == Some(true));
    }
}
