//! A result's rows, counted by label. Totals with one label are added up.

use hashbrown::HashMap;
use itertools::Itertools;

use super::rows::Row;
use super::words::{Amount, Cutter};

/// Labels of a line that adds up the others.
const GRAND_TOTALS: [&str; 5] = ["total", "sum", "all", "总计", "合计"];
/// A group is looked for among this many of a label's words.
const LONGEST_GROUP: usize = 16;

type Label = Vec<String>;

#[derive(Default)]
pub struct Tally<'r> {
    by_label: HashMap<Label, Entry<'r>>,
}

#[derive(Default)]
struct Entry<'r> {
    /// How many rows have the label, less those that are discounted.
    count: i64,
    /// Empty unless the rows are totals.
    amounts: Vec<Amount>,
    /// For each word of the first row, whether it is one of the amounts.
    shape: Vec<bool>,
    rows: Vec<&'r Row>,
}

/// How a tally differs from the expected one.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    /// About how many rows are wrong. A total that is nearly right counts for less.
    pub distance: f64,
    pub missing: Vec<String>,
    pub unexpected: Vec<String>,
    /// One reducer printed a total's label twice.
    pub has_repeated_label: bool,
    /// A total stands elsewhere in its row.
    pub has_moved_amount: bool,
}

impl<'r> Tally<'r> {
    /// Each row comes with its text as it is to be read, whose last `measures` numbers are totals.
    /// With `groups`, a label such as `clicks on ios` stands for the group that it holds.
    pub fn of(
        rows: impl Iterator<Item = (&'r Row, impl AsRef<str>)>,
        cutter: &Cutter,
        measures: usize,
        groups: Option<&Self>,
    ) -> Self {
        let mut tally = Self::default();
        for (row, text) in rows {
            let pieces = cutter.pieces(text.as_ref()).collect_vec();
            let is_total = |pair: &[&str]| {
                let is_group =
                    |name| groups.is_some_and(|groups| groups.by_label.contains_key(&vec![cutter.word(name)]));
                matches!(pair, [name, total] if Amount::parse(name).is_none() && is_group(name) && Amount::parse(total).is_some())
            };
            // As in `android=3 ios=2`.
            let is_list = measures == 1 && pieces.chunks(2).all(is_total);
            for pieces in pieces.chunks(if is_list { 2 } else { usize::MAX }) {
                tally.add(row, pieces, cutter, measures, groups);
            }
        }
        tally
    }

    fn add(&mut self, row: &'r Row, pieces: &[&str], cutter: &Cutter, measures: usize, groups: Option<&Self>) {
        let numbers = pieces.iter().enumerate().rev().filter_map(|(index, piece)| Some((index, Amount::parse(piece)?)));
        let mut amounts = numbers.take(measures).collect_vec();
        amounts.truncate(if amounts.len() == measures { measures } else { 0 });
        let shape = (0..pieces.len()).map(|index| amounts.iter().any(|(at, _)| *at == index)).collect_vec();
        let label =
            pieces.iter().zip(&shape).filter(|(_, is_amount)| !**is_amount).map(|(piece, _)| cutter.word(piece));
        let label = match groups.filter(|_| !amounts.is_empty()) {
            Some(groups) => groups.group_in(label.collect()),
            None => Some(label.collect()),
        };
        let Some(label) = label else { return };
        let entry = self.by_label.entry(label).or_insert_with(|| Entry { shape, ..Entry::default() });
        let sign = if row.part.is_some() { 1 } else { -1 };
        entry.count += sign;
        entry.amounts.resize(amounts.len().max(entry.amounts.len()), Amount::ZERO);
        entry.amounts.iter_mut().zip(amounts).for_each(|(sum, (_, amount))| sum.add(amount, sign));
        entry.rows.extend(row.part.map(|_| row));
    }

    /// The group that `label` holds, or else `label`. `None` for a grand total.
    fn group_in(&self, label: Label) -> Option<Label> {
        let lengths = [label.len()].into_iter().chain((1..=label.len().min(LONGEST_GROUP)).rev()).filter(|it| *it > 0);
        if let Some(group) = lengths.flat_map(|length| label.windows(length)).find(|it| self.by_label.contains_key(*it))
        {
            Some(group.to_vec())
        } else if self.by_label.contains_key(&Label::new()) {
            Some(Label::new())
        } else {
            (!label.iter().any(|word| GRAND_TOTALS.contains(&word.as_str()))).then_some(label)
        }
    }

    /// Whether every row is a total, with a label of its own.
    pub fn is_of_totals(&self) -> bool {
        self.by_label.values().all(|entry| entry.count == 1 && !entry.amounts.is_empty())
    }

    pub fn has_zero(&self) -> bool {
        self.by_label.values().any(|entry| !entry.amounts.is_empty() && entry.distance(&Entry::default()) == 0.0)
    }

    /// Unless `zeros_count`, a total that only one result lists is zero in the other. Unless the rows are known
    /// to be totals, a label counts as repeated only if its rows add up to the expected one.
    pub fn compared_with(&self, expected: &Self, zeros_count: bool, are_known_totals: bool) -> Difference {
        let (mut difference, absent) = (Difference::default(), Entry::default());
        let only_own = self.by_label.keys().filter(|label| !expected.by_label.contains_key(*label));
        for label in expected.by_label.keys().chain(only_own) {
            let [own, right] = [self, expected].map(|tally| tally.by_label.get(label).unwrap_or(&absent));
            let (surplus, are_totals) = (own.count - right.count, !own.amounts.is_empty() || !right.amounts.is_empty());
            let is_in_both = own.count > 0 && right.count > 0;
            let distance = match are_totals {
                true if zeros_count && (own.count > 0) != (right.count > 0) => 1.0,
                true => own.distance(right),
                false => surplus.abs() as f64,
            };
            if distance > 0.0 {
                let shown = |entry: &Entry, surplus: i64| {
                    let count = if are_totals { entry.rows.len() } else { surplus.max(0) as usize };
                    entry.rows.iter().take(count).map(|row| row.text.clone()).collect_vec()
                };
                difference.distance += distance;
                difference.missing.extend(shown(right, -surplus));
                difference.unexpected.extend(shown(own, surplus));
            }
            difference.has_repeated_label |= are_totals
                && (are_known_totals || distance == 0.0)
                && own.most_in_a_part() > right.most_in_a_part().max(1);
            difference.has_moved_amount |= are_totals
                && is_in_both
                && !label.is_empty()
                && if own.shape.len() == right.shape.len() {
                    own.shape != right.shape
                } else {
                    own.shape[0] != right.shape[0]
                };
        }
        difference
    }
}

impl Entry<'_> {
    fn distance(&self, other: &Self) -> f64 {
        let pairs = self.amounts.iter().copied().zip_longest(other.amounts.iter().copied());
        pairs
            .map(|pair| pair.or(Amount::ZERO, Amount::ZERO))
            .map(|(own, other)| own.distance(other))
            .fold(0.0, f64::max)
    }

    fn most_in_a_part(&self) -> usize {
        self.rows.iter().map(|row| row.part).dedup_with_count().map(|(count, _)| count).max().unwrap_or(0)
    }
}
