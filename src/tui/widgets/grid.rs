//! The rows on show, and how their columns share the width.

use std::borrow::Cow;
use std::sync::Arc;

use crate::table::{Entry, Heading, Role};
use crate::text::{escape_invisible, grouped_digits, width};

const WIDEST_COLUMN: usize = 72;
const LONG_TEXT: usize = 24;
/// Text is squeezed this far before the table scrolls sideways.
const NARROWEST_TEXT: usize = 12;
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

/// A cell as it is drawn.
pub fn shown(role: Role, cell: &str, is_marked: bool) -> Cow<'_, str> {
    // Of a huge cell, only a start can ever be seen.
    let cell = &cell[..cell.floor_char_boundary(16 * WIDEST_COLUMN)];
    match role {
        Role::Flag(_) => if is_marked { "●" } else { "·" }.into(),
        // Shorter numbers may well be years.
        Role::Number if cell.len() > 4 => escape_invisible(&grouped_digits(cell)).into_owned().into(),
        _ => escape_invisible(cell),
    }
}

impl Grid {
    pub fn new(headings: Vec<Heading>) -> Self {
        Self { widest: vec![1; headings.len()], headings, ..Self::default() }
    }

    pub fn fill(&mut self, top: u64, row_count: u64, entries: Arc<[Entry]>, source_rows: Vec<u64>) {
        for (column, (widest, heading)) in self.widest.iter_mut().zip(&self.headings).enumerate() {
            let widths = entries.iter().map(|entry| width(&shown(heading.role, entry.value(column), false)));
            *widest = widths.fold(*widest, usize::max).min(WIDEST_COLUMN);
        }
        (self.top, self.row_count, self.entries, self.source_rows) = (top, row_count, entries, source_rows);
    }

    /// The width of a pane that shows every value whole, and the headings of numbers and flags.
    pub fn wanted_width(&self) -> u16 {
        let widths = (0..self.headings.len()).map(|column| self.least_width(column, Squeeze::Headings) + 1);
        (widths.sum::<usize>() + PANE_MARGINS).min(u16::MAX.into()) as u16
    }

    fn least_width(&self, column: usize, squeeze: Squeeze) -> usize {
        let (heading, values) = (&self.headings[column], self.widest[column]);
        let name = width(&escape_invisible(&heading.name)).min(WIDEST_COLUMN);
        // Text and keys speak for themselves, while a number means nothing without its heading.
        match (heading.role, squeeze) {
            (_, Squeeze::Nothing) => values.max(name),
            (Role::Aside, _) => 0,
            (Role::Text, Squeeze::LongText) => values.min(LONG_TEXT).max(name),
            (Role::Text, Squeeze::Headings) => values.min(LONG_TEXT).max(name.min(3)),
            (Role::Text, _) => values.min(NARROWEST_TEXT).max(name.min(3)),
            (_, Squeeze::LongText) | (Role::Number | Role::Flag(_), Squeeze::Headings | Squeeze::Text) => {
                values.max(name)
            }
            _ => values.max(name.min(3)),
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
        let can_fit = needed(&least(Squeeze::Everything), gap) <= room + NARROWEST_BAR;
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
