//! The rows on show, and how their columns share the width.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::cell::{NumberFormat, WIDEST_COLUMN, shown};
use crate::table::{Entry, Heading, Role};
use crate::text::{escape_invisible, width};
use crate::value::Timestamp;

const LONG_TEXT: usize = 24;
/// Text is squeezed this far before the table scrolls sideways.
const NARROWEST_TEXT: usize = 12;
/// A heading that is cut any shorter cannot be guessed.
const NARROWEST_HEADING: usize = 6;
/// A table of more columns scrolls sooner than it cuts all of them.
const FEW_COLUMNS: usize = 8;
const NARROWEST_BAR: usize = 6;
/// A frame and a gutter, less the gap after the last column.
const PANE_MARGINS: usize = 3;

#[derive(Clone, Copy)]
enum Squeeze {
    Nothing,
    LongText,
    Headings,
    Text,
    Everything,
}

#[derive(Default)]
pub struct Grid {
    pub headings: Vec<Heading>,
    pub top: u64,
    pub row_count: u64,
    pub entries: Arc<[Entry]>,
    /// Each entry's index in the table before it was filtered and sorted.
    pub source_rows: Vec<u64>,
    /// The widest cell seen in each column. It only grows, so that columns stay put while scrolling.
    widest: Vec<usize>,
    pub formats: Vec<NumberFormat>,
}

#[derive(Default)]
pub struct Columns {
    /// Each visible column's number, offset and width.
    pub visible: Vec<(usize, usize, usize)>,
    /// The offset and width of the bars.
    pub bar: Option<(usize, usize)>,
    /// Whether columns are hidden on the left, and on the right.
    pub hidden: (bool, bool),
}

impl Grid {
    pub fn new(headings: Vec<Heading>) -> Self {
        Self {
            widest: vec![1; headings.len()],
            formats: vec![NumberFormat::default(); headings.len()],
            headings,
            ..Self::default()
        }
    }

    pub fn fill(&mut self, top: u64, row_count: u64, entries: Arc<[Entry]>, source_rows: Vec<u64>) {
        let cells = |column| entries.iter().map(move |entry| entry.value(column));
        let is_long =
            |number: &str| number.bytes().take_while(|byte| *byte != b'.').filter(u8::is_ascii_digit).count() > 4;
        let is_table_long = self.headings.iter().positions(|it| it.role == Role::Number).flat_map(cells).any(is_long);
        for (column, (widest, format, heading)) in
            izip!(&mut self.widest, &mut self.formats, &self.headings).enumerate()
        {
            format.learn(cells(column), is_table_long, heading.is_computed);
            let widths = cells(column).map(|cell| width(&shown(heading.role, *format, cell, false)));
            *widest = widths.fold(*widest, usize::max).min(WIDEST_COLUMN);
        }
        (self.top, self.row_count, self.entries, self.source_rows) = (top, row_count, entries, source_rows);
    }

    /// The width of a pane that shows every value whole, and the headings of numbers and flags.
    pub fn wanted_width(&self) -> u16 {
        let widths = (0..self.headings.len()).map(|column| self.least_width(column, Squeeze::Headings) + 1);
        (widths.sum::<usize>() + PANE_MARGINS).min(u16::MAX.into()) as u16
    }

    fn name_width(&self, column: usize) -> usize {
        width(&escape_invisible(&self.headings[column].name)).min(WIDEST_COLUMN)
    }

    fn least_width(&self, column: usize, squeeze: Squeeze) -> usize {
        let (heading, values) = (&self.headings[column], self.widest[column]);
        let name = self.name_width(column);
        // A heading may borrow room that the heading before it does not need.
        let spare = column
            .checked_sub(1)
            .map_or(0, |before| self.widest[before].min(NARROWEST_TEXT).saturating_sub(self.name_width(before)));
        let readable = name.min(NARROWEST_HEADING.saturating_sub(spare).max(3));
        // Text and keys speak for themselves, while a number means nothing without its heading.
        match (heading.role, squeeze) {
            (_, Squeeze::Nothing) => values.max(name),
            (Role::Aside, _) => 0,
            (Role::Text, Squeeze::Headings | Squeeze::Text) if self.has_times(column) => values.max(readable),
            (Role::Text, Squeeze::LongText) => values.min(LONG_TEXT).max(name),
            (Role::Text, Squeeze::Headings) => values.min(LONG_TEXT).max(readable),
            (Role::Text, Squeeze::Everything) => values.min(NARROWEST_TEXT).max(name.min(3)),
            (Role::Text, _) => values.min(NARROWEST_TEXT).max(readable),
            (_, Squeeze::LongText) | (Role::Number | Role::Flag(_), Squeeze::Headings | Squeeze::Text) => {
                values.max(name)
            }
            _ => values.max(readable),
        }
    }

    /// The columns' widths and the gap between them. The gaps are given up first, then each [`Squeeze`] in turn.
    /// A table that is far too wide has only its long text cut, and scrolls.
    fn widths(&self, room: usize, sorted: Option<usize>) -> (Vec<usize>, usize) {
        let least = |squeeze| -> Vec<usize> {
            (0..self.headings.len())
                .map(|column| self.least_width(column, squeeze) + usize::from(sorted == Some(column)))
                .collect()
        };
        let needed = |widths: &[usize], gap: usize| {
            let columns = widths.iter().filter(|width| **width > 0).map(|width| width + gap).sum::<usize>();
            if self.has_bars() { columns + NARROWEST_BAR * gap } else { columns.saturating_sub(gap) }
        };
        let mut widths = least(Squeeze::Nothing);
        let gap = if needed(&widths, 2) <= room { 2 } else { 1 };
        let hardest = if self.headings.len() > FEW_COLUMNS { Squeeze::Headings } else { Squeeze::Everything };
        let can_fit = needed(&least(hardest), gap) <= room + NARROWEST_BAR;
        if !can_fit {
            return (least(Squeeze::LongText), gap);
        }
        for floors in [Squeeze::LongText, Squeeze::Headings, Squeeze::Text, Squeeze::Everything].map(least) {
            while needed(&widths, gap) > room {
                let shrinkable = (0..widths.len()).filter(|column| widths[*column] > floors[*column]);
                let Some(next) = shrinkable.max_by_key(|column| match self.headings[*column].role {
                    Role::Aside => (true, *column),
                    _ => (false, widths[*column]),
                }) else {
                    break;
                };
                widths[next] -= 1;
            }
        }
        (widths, gap)
    }

    /// Times differ at their ends, so they are the last text to be cut.
    fn has_times(&self, column: usize) -> bool {
        self.entries.last().is_some_and(|entry| Timestamp::parse(entry.value(column).as_bytes(), None).is_ok())
    }

    fn has_bars(&self) -> bool {
        self.entries.iter().any(|entry| entry.bar.is_some())
    }

    /// Scrolls until the picked column shows. Line numbers stay where they are.
    pub fn columns(&self, room: usize, picked: usize, sorted: Option<usize>) -> Columns {
        let (mut widths, gap) = self.widths(room, sorted);
        let Some(picked_width) = widths.get_mut(picked) else { return Columns::default() };
        if *picked_width == 0 {
            *picked_width = self.widest[picked];
        }
        let pinned = self
            .headings
            .iter()
            .position(|heading| heading.role == Role::Ordinal)
            .filter(|column| *column < picked.min(2));
        let shown_from = |first: usize| pinned.filter(|pinned| *pinned < first).into_iter().chain(first..widths.len());
        let fits_from = |first: &usize| {
            let before = shown_from(*first).take_while(|column| *column < picked).map(|column| widths[column] + gap);
            before.sum::<usize>() + widths[picked].min(room / 2) <= room
        };
        let first = (picked.saturating_sub(room)..picked).find(fits_from).unwrap_or(picked);

        let (mut visible, mut offset) = (Vec::new(), 0);
        for column in shown_from(first) {
            // A number or a key that is cut short would read as another.
            let is_whole = matches!(self.headings[column].role, Role::Number | Role::Key) && column > picked;
            if widths[column] == 0 || offset + if is_whole { widths[column] } else { widths[column].min(2) } > room {
                break;
            }
            visible.push((column, offset, widths[column].min(room - offset)));
            offset += widths[column] + gap;
        }
        let hides_right = visible.last().is_none_or(|last| last.0 + 1 < widths.len());
        let bar = (self.has_bars() && offset < room && !hides_right).then(|| (offset, room - offset));
        Columns { bar, hidden: (first > usize::from(pinned == Some(0)), hides_right), visible }
    }
}
