//! How the cells of one column are written.

use std::borrow::Cow;

use itertools::Itertools;

use crate::table::{Entry, Role};
use crate::text::{escape_invisible, fit, grouped_digits, width};

pub const WIDEST_COLUMN: usize = 72;
/// A computed number is shown with this many decimals, not counting the zeros that start a small one.
const DECIMALS: usize = 4;

/// What the numbers of a column have in common. It only grows, so that numbers stay as they are while scrolling.
#[derive(Clone, Copy, Default)]
pub struct NumberFormat {
    has_commas: bool,
    places: Option<usize>,
}

impl NumberFormat {
    /// `is_table_long` says that some number in the table needs commas. Years never get them.
    pub fn learn<'c>(&mut self, cells: impl Iterator<Item = &'c str>, is_table_long: bool, is_computed: bool) {
        for cell in cells {
            let is_year = cell.is_empty() || cell.parse().is_ok_and(|number: u16| (1900..2100).contains(&number));
            self.has_commas |= is_table_long && !is_year;
            if let Some((whole, fraction)) = cell.split_once('.').filter(|_| is_computed && !cell.contains('e')) {
                let zeros = if whole.trim_start_matches('-') == "0" {
                    fraction.len() - fraction.trim_start_matches('0').len()
                } else {
                    0
                };
                self.places = self.places.max(Some(fraction.len().min(zeros + DECIMALS)));
            }
        }
    }

    fn applied(self, cell: &str) -> String {
        let has_places = |places: &usize| cell.split_once('.').is_some_and(|(_, fraction)| fraction.len() == *places);
        let rounded =
            self.places.filter(|places| !has_places(places) && !cell.contains('e')).zip(cell.parse::<f64>().ok());
        let cell = rounded.map_or_else(|| cell.to_owned(), |(places, number)| format!("{number:.places$}"));
        if self.has_commas { grouped_digits(&cell) } else { cell }
    }
}

/// A cell as it is drawn.
pub fn shown(role: Role, format: NumberFormat, cell: &str, is_marked: bool) -> Cow<'_, str> {
    // Of a huge cell, only a start can ever be seen.
    let cell = &cell[..cell.floor_char_boundary(16 * WIDEST_COLUMN)];
    match role {
        Role::Flag(_) => if is_marked { "●" } else { "·" }.into(),
        Role::Number => escape_invisible(&format.applied(cell)).into_owned().into(),
        _ => escape_invisible(cell),
    }
}

/// The start that a column's texts share and can spare, where that shows how they differ in `room`.
pub fn spare_start(entries: &[Entry], column: usize, room: usize) -> String {
    let texts = entries.iter().map(|entry| shown(Role::Text, NumberFormat::default(), entry.value(column), false));
    let texts = texts.filter(|text| !text.is_empty()).collect_vec();
    let excess = texts.iter().map(|text| width(text).saturating_sub(room)).max().unwrap_or(0);
    let is_told_apart = texts.iter().unique().map(|text| fit(text, room)).all_unique();
    if is_told_apart || entries.iter().flat_map(|entry| &entry.lit).any(|(lit, _)| *lit == column) {
        return String::new();
    }
    let first = &texts[0];
    let ends = first.char_indices().map(|(at, _)| at);
    let shared = ends.take_while(|end| texts.iter().all(|text| text.starts_with(&first[..*end]))).last().unwrap_or(0);
    let start = &first[..shared];
    // The start of a sentence is worth more than its middle.
    let hides_all = width(start) + 1 >= room && !start.contains(' ');
    if start.chars().count() > excess || hides_all { start.chars().take(excess + 1).collect() } else { String::new() }
}

/// `text` in `room`, with an ellipsis for its `spare` start and for any end that does not fit.
pub fn cut(text: &str, spare: &str, room: usize) -> String {
    match text.strip_prefix(spare).filter(|_| !spare.is_empty()) {
        Some(rest) => fit(&format!("…{rest}"), room).into_owned(),
        None => fit(text, room).into_owned(),
    }
}
