//! Other ways to print the expected rows: with their columns in another order, or another word for a missing value.

use hashbrown::HashMap;
use itertools::Itertools;

use super::rows::Row;
use super::words::{Cutter, is_missing};

/// Every order is tried of results this small. A larger one's order is worked out from this many pairs of rows.
const FEW_COLUMNS: usize = 4;
const FEW_ROWS: usize = 2000;
const PAIRS: usize = 30;
/// The search for an order gives up after this many steps.
const MOST_STEPS: usize = 10_000;
const LONGEST_MISSING_WORD: usize = 3;

/// The expected rows, cut into cells.
pub struct Grid<'r> {
    rows: Vec<Vec<&'r str>>,
    width: usize,
    cutter: &'r Cutter,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The expected columns in the order that they are printed, if it is another. One may be there twice.
    pub order: Option<Vec<usize>>,
    pub missing_word: Option<String>,
}

impl<'r> Grid<'r> {
    pub fn new(rows: &'r [Row], cutter: &'r Cutter, separators: &[char]) -> Self {
        let mut rows = rows.iter().map(|row| row.text.split(separators).collect_vec()).collect_vec();
        // Empty cells at a row's end may have been trimmed.
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row.resize(width, ""));
        Self { rows, width, cutter }
    }

    /// Makes room for the columns at the end that no row has a value in.
    pub fn at_least(mut self, width: usize) -> Self {
        self.width = self.width.max(width);
        self.rows.iter_mut().for_each(|row| row.resize(self.width, ""));
        self
    }

    /// With each pair of columns as one, in the first one's place.
    pub fn merged(&self, pairs: &[(usize, usize)]) -> Self {
        let merge = |row: &Vec<&'r str>| {
            let cell = |column: usize| match pairs.iter().find(|pair| pair.0 == column) {
                Some((_, second)) if row[column].is_empty() => row[*second],
                _ => row[column],
            };
            (0..self.width).filter(|column| pairs.iter().all(|pair| pair.1 != *column)).map(cell).collect()
        };
        Self { rows: self.rows.iter().map(merge).collect(), width: self.width - pairs.len(), cutter: self.cutter }
    }

    pub fn texts<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = String> {
        self.rows.iter().map(|row| {
            let word = |cell: &'a str| layout.missing_word.as_deref().filter(|_| is_missing(cell)).unwrap_or(cell);
            self.arranged(row, layout.order.as_deref()).into_iter().map(word).join("\t")
        })
    }

    fn arranged(&self, row: &[&'r str], order: Option<&[usize]>) -> Vec<&'r str> {
        order
            .map_or_else(|| row.to_vec(), |order| order.iter().filter_map(|column| row.get(*column).copied()).collect())
    }

    /// Every order of a few columns.
    pub fn all_orders(&self) -> Vec<Vec<usize>> {
        let is_small = self.width <= FEW_COLUMNS && self.rows.len() <= FEW_ROWS;
        (0..self.width).permutations(self.width).skip(1).take_while(|_| is_small).collect()
    }

    /// The one order that turns expected rows into the `actual` rows that have the same words.
    pub fn order_of(&self, actual: &[Row], may_repeat: bool) -> Option<Vec<usize>> {
        let bag = |words: &[String]| words.iter().cloned().sorted().dedup().collect_vec();
        let cells = self
            .rows
            .iter()
            .unique()
            .take(FEW_ROWS)
            .map(|row| row.iter().map(|it| self.cutter.words(it)).collect_vec());
        let by_bag: HashMap<_, _> = cells.map(|row| (bag(&row.concat()), row)).into_group_map().into_iter().collect();
        let paired = |row: &Row| {
            let words = self.cutter.words(&row.text);
            Some((by_bag.get(&bag(&words))?.iter().exactly_one().ok()?, words))
        };
        let pairs = actual.iter().unique_by(|row| &row.text).filter_map(paired).take(PAIRS).collect_vec();
        let pairs = pairs.iter().map(|(cells, words)| (&cells[..], &words[..])).collect_vec();
        let mut search = OrderSearch { order: Vec::new(), may_repeat, steps: 0 };
        let is_found = !pairs.is_empty() && search.completes(&pairs);
        let unplaced = (0..self.width).filter(|column| !search.order.contains(column)).collect_vec();
        Some([search.order, unplaced].concat()).filter(|order| is_found && !order.iter().copied().eq(0..self.width))
    }

    /// What `actual` rows have where expected ones have a missing value.
    pub fn missing_words(&self, order: Option<&[usize]>, actual: &[Row]) -> Vec<String> {
        let with_gaps = self.rows.iter().filter(|row| row.iter().any(|cell| is_missing(cell))).unique().take(3);
        let mut found = Vec::new();
        for cells in with_gaps.map(|row| self.arranged(row, order)) {
            let (gaps, filled): (Vec<&str>, Vec<&str>) = cells.iter().partition(|cell| is_missing(cell));
            let before = self.cutter.words(&cells.iter().take_while(|cell| !is_missing(cell)).join("\t"));
            let known = self.cutter.pieces(&filled.join("\t")).count();
            for row in actual.iter().filter(|_| !gaps.is_empty()) {
                let pieces = self.cutter.pieces(&row.text).collect_vec();
                let length = pieces.len().saturating_sub(known) / gaps.len();
                let starts_alike = || pieces.iter().zip(&before).all(|(piece, word)| self.cutter.word(piece) == *word);
                if length <= LONGEST_MISSING_WORD && pieces.len() == known + length * gaps.len() && starts_alike() {
                    found.push(pieces[before.len()..][..length].join(" "));
                }
            }
        }
        let counts = found.iter().counts();
        found.iter().unique().sorted_by_key(|word| std::cmp::Reverse(counts[word])).take(3).cloned().collect()
    }
}

struct OrderSearch {
    order: Vec<usize>,
    may_repeat: bool,
    steps: usize,
}

impl OrderSearch {
    /// Whether further columns spell out the rest of each actual row. A pair is an expected row's cells, and that rest.
    fn completes(&mut self, pairs: &[(&[Vec<String>], &[String])]) -> bool {
        let is_filled = |column: &usize| pairs.iter().any(|(cells, _)| !cells[*column].is_empty());
        let (used, unused): (Vec<_>, Vec<_>) =
            (0..pairs[0].0.len()).filter(is_filled).partition(|it| self.order.contains(it));
        if pairs.iter().all(|(_, rest)| rest.is_empty()) {
            return unused.is_empty();
        }
        for column in unused.into_iter().chain(used.into_iter().filter(|_| self.may_repeat)).collect_vec() {
            self.steps += 1;
            let rests = pairs.iter().map(|(cells, rest)| Some((*cells, rest.strip_prefix(&cells[column][..])?)));
            let Some(rests) = rests.collect::<Option<Vec<_>>>().filter(|_| self.steps < MOST_STEPS) else { continue };
            self.order.push(column);
            if self.order.len() <= 2 * pairs[0].0.len() && self.completes(&rests) {
                return true;
            }
            self.order.pop();
        }
        false
    }
}
