//! The map stage: which rows reach the join, and with what key.

use fearless_simd::{Level, dispatch};
use itertools::Itertools;

use super::{KeyTable, Keys};
use crate::input::{Batch, ColumnReader, Kind, Note, Row};
use crate::job::{Filter, SidePlan};
use crate::value::{Bearing, Decimal, Style, Type, Unreadable, Value};

/// What one batch maps to. Reused from batch to batch.
#[derive(Default)]
pub struct Mapper {
    /// For each row left in the batch.
    pub keys: Keys,
    /// For each row, its value in each summed column.
    amounts: Vec<Decimal>,
    /// Whether some summed value of the batch is written with more than digits and a decimal point.
    pub has_styled_amounts: bool,
    /// The most decimals seen in each summed column, over all batches.
    pub places: Vec<u32>,
    /// Lines of the batch that `--where` dropped, and that repeat an earlier one.
    pub filtered: Vec<u32>,
    pub repeated: Vec<u32>,
    /// For each column, the batch's first row that relies on the guess of its conventions, and that contradicts it.
    pub bearings: Vec<(usize, Bearing, Row)>,
    whole_lines: Keys,
    line_ids: Vec<u32>,
}

impl Mapper {
    /// Leaves in `batch.rows` only the rows that reach the join. Those at fault get an error note.
    pub fn map(&mut self, side: &SidePlan, batch: &mut Batch) {
        self.filtered.clear();
        self.repeated.clear();
        self.bearings.clear();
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
        for column in &side.checked {
            let kept = self.read_column(side, batch, *column, side.style(*column).kind, |_, _| {});
            keep(&mut batch.rows, &kept, 1);
        }
        if !side.summed.is_empty() {
            self.read_amounts(side, batch);
        }
        if batch.notes.len() > notes_before {
            batch.notes.sort_by_key(|note| note.line);
        }
        self.watch_respelled(side, batch);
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

        keep(&mut self.keys.slots, &kept, 1);
        keep(&mut batch.rows, &kept, 1);
        keep(&mut self.amounts, &kept, self.places.len());
    }

    /// A line is dropped if any filter says so, and is an error if that hangs on a value that cannot be compared.
    fn filter(&mut self, side: &SidePlan, batch: &mut Batch) {
        let (mut rows, mut notes) = (std::mem::take(&mut batch.rows), std::mem::take(&mut batch.notes));
        let places = |filter: &Filter| {
            if filter.reads_numbers() { quick_places(side.style(filter.column), Type::Decimal) } else { 0 }
        };
        let readers = side.filters.iter().map(|filter| (batch.column(filter.column), places(filter))).collect_vec();
        let mut scratch = Vec::new();
        rows.retain(|&row| {
            let mut fault = None;
            for (filter, (reader, places)) in side.filters.iter().zip(&readers) {
                let (padded, length) = reader.padded(row);
                let quick = (*places != 0).then(|| quick_number(padded, length, *places)).flatten();
                let quick = quick.map(|number| Ok((filter.holds_for(number), Bearing::None)));
                match quick.unwrap_or_else(|| filter.test(&padded[..length], &mut scratch)) {
                    Ok((holds, bearing)) => {
                        self.note_bearing(filter.column, bearing, row);
                        if !holds {
                            self.filtered.push(row.line);
                            return false;
                        }
                    }
                    Err(cause) => fault = Some(note_on(batch, row, cause, filter.column)),
                }
            }
            notes.extend(fault);
            fault.is_none()
        });
        (batch.rows, batch.notes) = (rows, notes);
    }

    fn read_amounts(&mut self, side: &SidePlan, batch: &mut Batch) {
        let (count, mut amounts) = (side.summed.len(), std::mem::take(&mut self.amounts));
        amounts.resize(batch.rows.len() * count, Decimal::default());
        self.has_styled_amounts = false;
        for (index, column) in side.summed.iter().enumerate() {
            let store = |row: usize, amount| amounts[row * count + index] = amount;
            let kept = self.read_column(side, batch, *column, Type::Decimal, store);
            keep(&mut batch.rows, &kept, 1);
            keep(&mut amounts, &kept, count);
        }
        for (index, places) in self.places.iter_mut().enumerate() {
            *places = amounts.chunks_exact(count).map(|amounts| amounts[index].places()).fold(*places, u32::max);
        }
        self.amounts = amounts;
    }

    /// Reads a column as `kind`, and gives `take` each row's number, or zero. Returns which rows could be read.
    #[inline(always)]
    fn read_column(
        &mut self,
        side: &SidePlan,
        batch: &mut Batch,
        column: usize,
        kind: Type,
        mut take: impl FnMut(usize, Decimal),
    ) -> Vec<bool> {
        let (style, mut notes) = (side.style(column), std::mem::take(&mut batch.notes));
        let (reader, mut kept) = (batch.column(column), vec![true; batch.rows.len()]);
        let mut quick_places = quick_places(style, kind);
        let mut index = 0;
        loop {
            index = take_quick_numbers(reader, &batch.rows, index, quick_places, &mut take);
            let Some(&row) = batch.rows.get(index) else { break };
            let (padded, length) = reader.padded(row);
            match style.read(kind, &padded[..length]) {
                Ok((value, bearing)) => {
                    let amount = if let Value::Number(amount) = value { amount } else { Decimal::default() };
                    self.has_styled_amounts |= length > 0 && Decimal::parse_plain(&padded[..length]) != Some(amount);
                    self.note_bearing(column, bearing, row);
                    quick_places |=
                        u8::from(bearing == Bearing::Relies && style.takes_plain_numbers() && kind.is_number()) << 3;
                    take(index, amount);
                }
                Err(cause) => {
                    kept[index] = false;
                    notes.push(note_on(batch, row, cause, column));
                }
            }
            index += 1;
        }
        batch.notes = notes;
        kept
    }

    /// Keys and groups are respelled by a guess too, where their columns are not written plainly.
    fn watch_respelled(&mut self, side: &SidePlan, batch: &Batch) {
        let is_watched = |column: &usize| side.style(*column).is_restyled && side.spellings[*column].reads_values();
        for column in side.identifying().filter(is_watched).unique() {
            let (style, reader) = (side.style(column), batch.column(column));
            for row in &batch.rows {
                let bearing = style.read(style.kind, reader.get(*row)).map_or(Bearing::None, |(_, bearing)| bearing);
                self.note_bearing(column, bearing, *row);
            }
        }
    }

    #[inline]
    fn note_bearing(&mut self, column: usize, bearing: Bearing, row: Row) {
        if bearing != Bearing::None && !self.bearings.iter().any(|known| (known.0, known.1) == (column, bearing)) {
            self.bearings.push((column, bearing, row));
        }
    }
}

/// A bit for each number of decimals with which digits and a point need no closer look. Three may be thousands, so
/// the first such value of a batch is read in full, and noted as relying on the mark.
fn quick_places(style: &Style, kind: Type) -> u8 {
    match kind.is_number() || kind.is_text() {
        true if style.takes_plain_numbers() => u8::MAX ^ u8::from(!style.is_mark_stated) << 3,
        true => u8::from(style.unit != "%"),
        false => 0,
    }
}

/// Gives `take` the [`quick_number`] of each row from `first` on, and returns the first row that has none.
#[inline(always)]
fn take_quick_numbers(
    reader: ColumnReader,
    rows: &[Row],
    first: usize,
    places: u8,
    take: &mut impl FnMut(usize, Decimal),
) -> usize {
    // The vector level brings the processor's quicker instructions for counting and shifting bits.
    dispatch!(Level::new(), _simd => {
        let mut index = first;
        while let Some(&row) = rows.get(index) {
            let (padded, length) = reader.padded(row);
            let Some(number) = quick_number(padded, length, places) else { break };
            take(index, number);
            index += 1;
        }
        index
    })
}

/// The first `length` bytes of `padded` as a number, if they are few and have one of the [`quick_places`].
#[inline(always)]
fn quick_number(padded: &[u8], length: usize, places: u8) -> Option<Decimal> {
    let word = padded.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    Decimal::parse_word(word, length).filter(|number| length > 0 && places >> number.places() & 1 == 1)
}

/// Drops the items of the rows that are not kept. Each row has `each` items.
fn keep<T>(items: &mut Vec<T>, kept: &[bool], each: usize) {
    if kept.contains(&false) {
        let mut verdicts = kept.iter().flat_map(|kept| std::iter::repeat_n(*kept, each));
        items.retain(|_| verdicts.next() == Some(true));
    }
}

fn note_on(batch: &Batch, row: Row, cause: Unreadable, column: usize) -> Note {
    Note::on(row, cause.into(), batch.file.dialect.order.get(column).copied().unwrap_or(0))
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
