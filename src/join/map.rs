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
        self.amounts.clear();
        self.filtered.clear();
        self.repeated.clear();
        self.places.resize(side.summed.len(), 0);
        if side.uses_virtual_columns() {
            batch.add_virtual_columns();
        }
        if !batch.notes.is_empty() {
            reject_undecodable(side, batch);
        }
        if !side.filters.is_empty() || !side.summed.is_empty() {
            self.filter_and_parse(side, batch);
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

        let each = |times: usize| {
            let mut verdicts = kept.iter().flat_map(move |kept| std::iter::repeat_n(*kept, times));
            move || verdicts.next() == Some(true)
        };
        let (mut keeps_row, mut keeps_amount) = (each(1), each(self.places.len()));
        batch.rows.retain(|_| keeps_row());
        self.amounts.retain(|_| keeps_amount());
        self.keys.retain(each(1));
    }

    fn filter_and_parse(&mut self, side: &SidePlan, batch: &mut Batch) {
        let (mut rows, mut notes) = (std::mem::take(&mut batch.rows), std::mem::take(&mut batch.notes));
        let dialect = &batch.file.dialect;
        let filtered: Vec<ColumnReader> = side.filters.iter().map(|filter| batch.column(filter.column)).collect();
        let summed: Vec<ColumnReader> = side.summed.iter().map(|column| batch.column(*column)).collect();
        let (mut value, notes_before) = (Vec::new(), notes.len());
        rows.retain(|&row| {
            let mut reject = |kind, column: usize| {
                notes.push(Note::on(row, kind, dialect.order.get(column).copied().unwrap_or(0)));
                false
            };
            match screen(side, |index| filtered[index].get(row), dialect.decimal, &mut value) {
                Ok(true) => {}
                Ok(false) => {
                    self.filtered.push(row.line);
                    return false;
                }
                Err((kind, column)) => return reject(kind, column),
            }
            let before = self.amounts.len();
            for (reader, column) in summed.iter().zip(&side.summed) {
                match amount(reader.get(row), dialect.decimal) {
                    Ok(amount) => self.amounts.push(amount),
                    Err(kind) => {
                        self.amounts.truncate(before);
                        return reject(kind, *column);
                    }
                }
            }
            for (places, amount) in self.places.iter_mut().zip(&self.amounts[before..]) {
                *places = amount.places().max(*places);
            }
            true
        });
        if notes.len() > notes_before {
            notes.sort_by_key(|note| note.line);
        }
        (batch.rows, batch.notes) = (rows, notes);
    }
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

/// Whether [`screen`] lets a line through.
#[inline]
pub fn passes<'v>(
    side: &SidePlan,
    value: impl Fn(usize) -> &'v [u8],
    mark: DecimalMark,
    scratch: &mut Vec<u8>,
) -> bool {
    screen(side, value, mark, scratch) == Ok(true)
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
