//! The rows on show, and how their columns share the width.

use std::borrow::Cow;

use crate::explore::grouped_digits;
use crate::explore::table::{Entry, Heading, Role};
use crate::text::{fit, reveal, width};

const WIDEST_COLUMN: usize = 72;
/// Text is squeezed this far before the table scrolls sideways.
const NARROWEST_TEXT: usize = 12;
const NARROWEST_BAR: usize = 6;
/// A frame and a gutter, less the gap after the last column.
const PANE_MARGINS: usize = 3;

#[derive(Clone, Copy)]
enum Squeeze {
    Nothing,
    Headings,
    Text,
    Everything,
}

#[derive(Default)]
pub struct Grid {
    pub headings: Vec<Heading>,
    pub top: u64,
    pub row_count: u64,
    pub entries: Vec<Entry>,
    /// Each entry's place in the table before it was filtered and sorted.
    pub source_rows: Vec<u64>,
    /// The widest cell seen in each column. It only grows, so that columns stay put while scrolling.
    widest: Vec<usize>,
}

pub struct Columns {
    /// Each visible column's number, offset and width.
    pub visible: Vec<(usize, usize, usize)>,
    /// The offset and width of the bars.
    pub bar: Option<(usize, usize)>,
    /// Whether columns are hidden on the left, and on the right.
    pub hidden: (bool, bool),
}

/// A cell as it is drawn.
pub fn shown(role: Role, cell: &str) -> Cow<'_, str> {
    match role {
        Role::Flag(_) => if cell == "yes" { "●" } else { "·" }.into(),
        // Shorter numbers may well be years.
        Role::Number if cell.len() > 4 => reveal(&grouped_digits(cell)).into_owned().into(),
        _ if cell.len() > 16 * WIDEST_COLUMN => reveal(&fit(cell, 4 * WIDEST_COLUMN)).into_owned().into(),
        _ => reveal(cell),
    }
}

impl Grid {
    pub fn new(headings: Vec<Heading>) -> Self {
        Self { widest: vec![1; headings.len()], headings, ..Self::default() }
    }

    pub fn fill(&mut self, top: u64, row_count: u64, entries: Vec<Entry>, source_rows: Vec<u64>) {
        for (column, (widest, heading)) in self.widest.iter_mut().zip(&self.headings).enumerate() {
            let widths = entries.iter().map(|entry| width(&shown(heading.role, entry.value(column))));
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
        let name = width(&reveal(&heading.name)).min(WIDEST_COLUMN);
        // Text and keys speak for themselves, while a number means nothing without its heading.
        match (squeeze, heading.role) {
            (Squeeze::Nothing, _) | (Squeeze::Headings | Squeeze::Text, Role::Number | Role::Flag(_)) => {
                values.max(name)
            }
            (Squeeze::Text | Squeeze::Everything, Role::Text) => values.min(NARROWEST_TEXT).max(name.min(3)),
            _ => values.max(name.min(3)),
        }
    }

    /// Gives up the gaps, then each [`Squeeze`] in turn. A table that is far too wide scrolls instead.
    pub fn columns(&self, room: usize, picked: usize, sorted: Option<usize>) -> Columns {
        let least = |squeeze| -> Vec<usize> {
            (0..self.headings.len())
                .map(|column| self.least_width(column, squeeze) + usize::from(sorted == Some(column)))
                .collect()
        };
        let has_bars = self.entries.iter().any(|entry| entry.bar.is_some());
        let needed = |widths: &[usize], gap: usize| {
            let bar = if has_bars { NARROWEST_BAR * gap } else { 0 };
            widths.iter().sum::<usize>() + widths.len().saturating_sub(usize::from(!has_bars)) * gap + bar
        };
        let mut widths = least(Squeeze::Nothing);
        let gap = if needed(&widths, 2) <= room { 2 } else { 1 };
        let can_fit = needed(&least(Squeeze::Everything), gap) <= room + NARROWEST_BAR;
        for floors in [Squeeze::Headings, Squeeze::Text, Squeeze::Everything].map(least).into_iter().filter(|_| can_fit)
        {
            while needed(&widths, gap) > room {
                let shrinkable = (0..widths.len()).filter(|column| widths[*column] > floors[*column]);
                let Some(widest) = shrinkable.max_by_key(|column| widths[*column]) else { break };
                widths[widest] -= 1;
            }
        }

        // The picked column may be cut short, so that a long text does not push all others off the screen.
        let fits_from = |first: &usize| {
            widths[*first..picked].iter().map(|width| width + gap).sum::<usize>() + widths[picked].min(room / 2) <= room
        };
        let first =
            (0..picked.min(widths.len())).find(|first| picked < widths.len() && fits_from(first)).unwrap_or(picked);
        let (mut visible, mut offset) = (Vec::new(), 0);
        for (column, width) in widths.iter().enumerate().skip(first) {
            // A number cut short would read as another number.
            let least =
                if self.headings[column].role == Role::Number && column > first { *width } else { 2.min(*width) };
            if offset + least > room {
                break;
            }
            visible.push((column, offset, (*width).min(room - offset)));
            offset += width + gap;
        }
        let hides_right = first + visible.len() < widths.len();
        Columns {
            bar: (has_bars && offset < room && !hides_right).then(|| (offset, room - offset)),
            hidden: (first > 0, hides_right),
            visible,
        }
    }
}
