//! The map stage: which rows reach the join, and with what key.

use super::key::canonical;
use super::{KeyTable, Keys};
use crate::input::{Batch, ColumnReader, Kind, Note, Row};
use crate::job::{Incomparable, SidePlan};
use crate::text::{Decimal, DecimalMark, NotANumber, is_null};

/// What one batch maps to. Reused from batch to batch.
#[derive(Default)]
pub struct Mapper {
    /// For each row left in the batch.
    pub keys: Keys,
    /// For each row, its value in each summed column.
    amounts: Vec<Decimal>,
    /// The most decimals seen in each summed column, over all batches.
    pub places: Vec<u32>,
    /// Lines of the batch that `--where` dropped, and that repeat an earlier one.
    pub filtered: Vec<u32>,
    pub repeated: Vec<u32>,
    whole_lines: Keys,
    line_ids: Vec<u32>,
}

impl Mapper {
    /// Leaves in `batch.rows` only the rows that reach the join. Those at fault get an error note.
    pub fn map(&mut self, side: &SidePlan, batch: &mut Batch) {
        self.filtered.clear();
        self.repeated.clear();
        self.places.resize(side.summed.len(), 0);
        if side.uses_virtual_columns() {
            batch.add_virtual_columns();
        }
        if !batch.notes.is_empty() {
            reject_undecodable(side, batch);
        }
        let notes_before = batch.notes.len();
        if !side.filters.is_empty() {
            self.filter(side, batch);
        }
        if !side.summed.is_empty() {
            self.parse_amounts(side, batch);
        }
        if batch.notes.len() > notes_before {
            batch.notes.sort_by_key(|note| note.line);
        }
        self.keys.fill(batch, side, &side.key);
    }

    #[inline]
    pub fn amounts(&self, row: usize) -> &[Decimal] {
        &self.amounts[row * self.places.len()..][..self.places.len()]
    }

    /// Drops rows that `seen` has met. Batches must come in order, so that the first of each is kept.
    pub fn drop_repeats(&mut self, side: &SidePlan, batch: &mut Batch, seen: &mut KeyTable) {
        let mut next_new = seen.len() as u32;
        self.whole_lines.fill(batch, side, &(0..side.columns.len()).collect::<Vec<_>>());
        seen.intern_all(&self.whole_lines, &mut self.line_ids);
        let is_new = |id: &u32| {
            let is_new = *id == next_new;
            next_new += u32::from(is_new);
            is_new
        };
        let kept: Vec<bool> = self.line_ids.iter().map(is_new).collect();
        self.repeated.extend(batch.rows.iter().zip(&kept).filter(|(_, kept)| !**kept).map(|(row, _)| row.line));

        let mut verdicts = kept.iter();
        self.keys.retain(|| verdicts.next() == Some(&true));
        self.keep_rows(batch, &kept);
    }

    /// Drops the other rows, with their amounts.
    fn keep_rows(&mut self, batch: &mut Batch, kept: &[bool]) {
        let each = |times: usize| kept.iter().flat_map(move |kept| std::iter::repeat_n(*kept, times));
        let (mut rows, mut amounts) = (each(1), each(self.places.len()));
        batch.rows.retain(|_| rows.next() == Some(true));
        self.amounts.retain(|_| amounts.next() == Some(true));
    }

    fn filter(&mut self, side: &SidePlan, batch: &mut Batch) {
        let (mut rows, mut notes) = (std::mem::take(&mut batch.rows), std::mem::take(&mut batch.notes));
        let readers: Vec<ColumnReader> = side.filters.iter().map(|filter| batch.column(filter.column)).collect();
        let mut value = Vec::new();
        rows.retain(|&row| {
            let verdict = screen(side, |index| readers[index].get(row), batch.file.dialect.decimal, &mut value);
            match verdict {
                Ok(true) => {}
                Ok(false) => self.filtered.push(row.line),
                Err((kind, column)) => notes.push(note_on(batch, row, kind, column)),
            }
            verdict == Ok(true)
        });
        (batch.rows, batch.notes) = (rows, notes);
    }

    fn parse_amounts(&mut self, side: &SidePlan, batch: &mut Batch) {
        let (count, mark) = (side.summed.len(), batch.file.dialect.decimal);
        let mut notes = std::mem::take(&mut batch.notes);
        let mut kept = vec![true; batch.rows.len()];
        self.amounts.resize(batch.rows.len() * count, Decimal::default());
        for (index, column) in side.summed.iter().enumerate() {
            let reader = batch.column(*column);
            for ((&row, amounts), kept) in batch.rows.iter().zip(self.amounts.chunks_exact_mut(count)).zip(&mut kept) {
                let (padded, length) = reader.padded(row);
                let word = padded.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
                if let Some(short) = Decimal::parse_word(word, length, mark) {
                    amounts[index] = short;
                    continue;
                }
                match amount(&padded[..length], mark) {
                    Ok(amount) => amounts[index] = amount,
                    Err(kind) => notes.extend(std::mem::take(kept).then(|| note_on(batch, row, kind, *column))),
                }
            }
        }
        batch.notes = notes;
        if kept.contains(&false) {
            self.keep_rows(batch, &kept);
        }
        for (index, places) in self.places.iter_mut().enumerate() {
            *places = self.amounts.chunks_exact(count).map(|amounts| amounts[index].places()).fold(*places, u32::max);
        }
    }
}

fn note_on(batch: &Batch, row: Row, kind: Kind, column: usize) -> Note {
    Note::on(row, kind, batch.file.dialect.order.get(column).copied().unwrap_or(0))
}

/// Whether a line passes the side's filters, given the value that the nth filter looks at. If that hangs on a
/// value that cannot be compared, the error and its column.
#[inline]
pub fn screen<'v>(
    side: &SidePlan,
    value: impl Fn(usize) -> &'v [u8],
    mark: DecimalMark,
    scratch: &mut Vec<u8>,
) -> Result<bool, (Kind, usize)> {
    let mut verdict = Ok(true);
    for (index, filter) in side.filters.iter().enumerate() {
        match filter.test(canonical(value(index), side.is_lowercased(filter.column), scratch), mark) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(Incomparable::Number(fault)) => verdict = Err((kind_of(fault), filter.column)),
            Err(Incomparable::Date) => verdict = Err((Kind::NotADate, filter.column)),
        }
    }
    verdict
}

/// What a summed value adds.
#[inline]
pub fn amount(value: &[u8], mark: DecimalMark) -> Result<Decimal, Kind> {
    Decimal::parse(value, mark).or_else(|fault| is_null(value).then(Decimal::default).ok_or(kind_of(fault)))
}

fn kind_of(fault: NotANumber) -> Kind {
    match fault {
        NotANumber::Malformed => Kind::NotANumber,
        NotANumber::Ambiguous => Kind::AmbiguousNumber,
    }
}

/// Bytes that are not UTF-8 are an error where they would decide what a line is matched with.
fn reject_undecodable(side: &SidePlan, batch: &mut Batch) {
    let order = &batch.file.dialect.order;
    let is_compared = |field: u32| {
        order.iter().position(|place| *place == field as usize).is_some_and(|column| side.compares(column))
    };
    let mut rejected: Vec<u32> = Vec::new();
    for note in &mut batch.notes {
        if note.kind == Kind::UndecodableText && is_compared(note.field) && rejected.last() != Some(&note.line) {
            note.kind = Kind::UndecodableKey;
            rejected.push(note.line);
        }
    }
    if !rejected.is_empty() {
        batch.rows.retain(|row: &Row| rejected.binary_search(&row.line).is_err());
    }
}
