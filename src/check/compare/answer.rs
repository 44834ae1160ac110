//! Whether two printed results say the same thing.
//!
//! Separators, the order of lines and of a row's columns, letter case and number format do not count.
//! Totals that are printed in parts are added up.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::literal::Literal;
use crate::job::Plan;

/// How scripts print a missing value.
const NULLS: [&str; 4] = ["null", "none", "na", "nil"];
/// Labels of a line that adds up the others.
const GRAND_TOTALS: [&str; 5] = ["total", "sum", "all", "总计", "合计"];
/// The most measures that are tried for a result of unknown shape.
const MOST_MEASURES: usize = 3;

/// What a result is known to look like.
#[derive(Default)]
pub struct ResultForm {
    shape: RowShape,
    /// The words of the columns' names.
    names: HashSet<String>,
    /// The words of the names of the columns that totals are grouped by.
    group_names: HashSet<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum RowShape {
    #[default]
    Unknown,
    TextRows,
    PrintedTotals {
        measures: usize,
    },
}

/// A printed number, and how far its rounding may have moved it.
#[derive(Clone, Copy, Default)]
struct Amount {
    value: f64,
    tolerance: f64,
}

#[derive(Default)]
struct PrintedTotals {
    by_label: HashMap<Vec<String>, Vec<Amount>>,
    /// Lines with too few numbers.
    others: HashSet<Vec<String>>,
}

impl ResultForm {
    pub fn of(plan: &Plan) -> Self {
        let measures = plan.measure_count();
        let words = |names: &[String]| names.iter().flat_map(|name| words(name)).collect();
        Self {
            shape: if measures == 0 { RowShape::TextRows } else { RowShape::PrintedTotals { measures } },
            names: words(&plan.header),
            group_names: words(&plan.header[..plan.header.len() - measures]),
        }
    }

    pub fn agrees(&self, expected: &str, actual: &str) -> bool {
        let [expected, actual] = [expected, actual].map(|text| self.records(text));
        let same_rows = || self.rows(&expected) == self.rows(&actual);
        let same_totals = |measures| {
            let expected = self.totals(&expected, measures, None, None);
            // A comma separates fields, unless it marks thousands or decimals.
            [None, Some(""), Some(".")].into_iter().any(|comma| {
                let actual = self.totals(&actual, measures, comma, Some(&expected));
                actual.has_amounts_of(&expected)
                    && (self.shape != RowShape::Unknown || actual.others == expected.others)
            })
        };
        match self.shape {
            RowShape::TextRows => same_rows(),
            RowShape::PrintedTotals { measures } => same_totals(measures),
            RowShape::Unknown => same_rows() || (1..=MOST_MEASURES).any(same_totals),
        }
    }

    /// Whether both results are rows, and have the same nonzero number of them.
    pub fn has_as_many_rows(&self, expected: &str, actual: &str) -> bool {
        let [expected, actual] = [expected, actual].map(|text| self.rows(&self.records(text)).len());
        self.shape == RowShape::TextRows && expected > 0 && expected == actual
    }

    /// A line for each row or total, with literals unfolded and headers dropped.
    fn records(&self, mut text: &str) -> Vec<String> {
        let mut records = Vec::new();
        while !text.is_empty() {
            let (line, below) = text.split_once('\n').unwrap_or((text, ""));
            let opens = line.trim_start().starts_with(['{', '[', '(']).then_some(0);
            let start = opens.or_else(|| line.find('{').filter(|_| self.shape != RowShape::TextRows));
            let whole = start.and_then(|start| {
                let mut rest = &text[start..];
                let literal = Literal::read(&mut rest)?;
                let (after, below) = rest.split_once('\n').unwrap_or((rest, ""));
                (!after.contains(char::is_alphanumeric)).then_some((&line[..start], literal, below))
            });
            text = match whole {
                Some((label, literal, below)) => {
                    self.unfold(label, &literal, &mut records);
                    below
                }
                None => {
                    records.push(line.to_owned());
                    below
                }
            };
        }
        records.retain(|record| !record.trim().is_empty());
        let has_digit = |record: &String| record.contains(|c: char| c.is_ascii_digit());
        let heads_numbers = |first: &String| {
            !has_digit(first) && records.iter().any(has_digit) && records.iter().all(|it| it == first || has_digit(it))
        };
        let header = records.first().filter(|first| self.shape == RowShape::Unknown && heads_numbers(first)).cloned();
        records.retain(|record| Some(record) != header.as_ref());
        records
    }

    fn unfold(&self, label: &str, literal: &Literal, records: &mut Vec<String>) {
        let is_scalar = |literal: &Literal| matches!(literal, Literal::Scalar(_));
        let names_a_group = |(key, value): &(Literal, Literal)| {
            let is_group_name = key.values().into_iter().flat_map(words).any(|word| self.group_names.contains(&word));
            is_scalar(value) && (is_group_name || amount(value.values()[0]).is_none())
        };
        match literal {
            Literal::List(items) if !items.iter().any(is_scalar) => {
                items.iter().for_each(|item| self.unfold(label, item, records));
            }
            Literal::Object(entries) if !self.is_one_record(label, entries) && !entries.iter().any(names_a_group) => {
                for (key, value) in entries {
                    self.unfold(&format!("{label}\t{}", key.values().join("\t")), value, records);
                }
            }
            _ => records.push(format!("{label}\t{}", literal.values().join("\t"))),
        }
    }

    /// Whether an object of plain values is a row's columns or a group's measures, and not many groups.
    fn is_one_record(&self, label: &str, entries: &[(Literal, Literal)]) -> bool {
        entries.iter().all(|(_, value)| matches!(value, Literal::Scalar(_)))
            && match self.shape {
                RowShape::TextRows => true,
                RowShape::PrintedTotals { measures } => measures > 1,
                RowShape::Unknown => label.starts_with('\t'),
            }
    }

    /// Each row as a set of words, so that a key printed once equals one printed for both sides.
    fn rows(&self, records: &[String]) -> Vec<String> {
        let is_header = |row: &Vec<String>| row.iter().all(|word| self.names.contains(word));
        records
            .iter()
            .map(|record| row(record))
            .filter(|row| !is_header(row))
            .map(|row| row.join(" "))
            .sorted()
            .collect()
    }

    /// `comma` replaces each comma among a line's last digits. Labels are matched to the groups of `known`.
    fn totals(
        &self,
        records: &[String],
        measures: usize,
        comma: Option<&str>,
        known: Option<&PrintedTotals>,
    ) -> PrintedTotals {
        let mut totals = PrintedTotals::default();
        let listed = |record: &String| known.filter(|_| measures == 1).and_then(|known| known.listed_in(record));
        for record in records.iter().flat_map(|record| listed(record).unwrap_or_else(|| vec![record.clone()])) {
            let record = record.trim_end();
            let last = record.trim_end_matches(|c: char| c.is_ascii_digit() || ",.".contains(c)).len();
            let last_number = record[last..].replace(',', comma.unwrap_or(","));
            let record = format!("{}{last_number}", &record[..last]);
            let (mut label, mut amounts) = (Vec::new(), Vec::new());
            for piece in pieces(&record).collect_vec().into_iter().rev() {
                match amount(piece).filter(|_| amounts.len() < measures) {
                    Some(amount) => amounts.insert(0, amount),
                    None => label.extend(word(piece)),
                }
            }
            label.reverse();
            if amounts.len() < measures {
                totals.others.insert(row(&record));
            } else if let Some(label) = match known {
                Some(known) => known.label_for(label),
                None => Some(label),
            } {
                let sums = totals.by_label.entry(label).or_insert_with(|| vec![Amount::default(); measures]);
                for (sum, part) in sums.iter_mut().zip(amounts) {
                    *sum = Amount { value: sum.value + part.value, tolerance: sum.tolerance + part.tolerance };
                }
            }
        }
        totals
    }
}

impl PrintedTotals {
    /// A record for each group, if a line lists several, as `android=3 ios=2` does.
    fn listed_in(&self, record: &str) -> Option<Vec<String>> {
        let pieces = pieces(record).collect_vec();
        let is_total = |pair: &[&str]| {
            let is_group = |name| amount(name).is_none() && self.by_label.contains_key(word(name).as_slice());
            matches!(pair, [name, total] if is_group(name) && amount(total).is_some())
        };
        let is_list = pieces.len() > 2 && pieces.chunks(2).all(is_total);
        is_list.then(|| pieces.chunks(2).map(|pair| pair.join("\t")).collect())
    }

    /// The group that a label such as `20170001_android` or `clicks on android` belongs to. None for a grand total.
    fn label_for(&self, label: Vec<String>) -> Option<Vec<String>> {
        let mut stretches = (1..=label.len().min(16)).rev().flat_map(|length| label.windows(length));
        if self.by_label.contains_key(&label) {
            Some(label)
        } else if let Some(group) = stretches.find(|stretch| self.by_label.contains_key(*stretch)) {
            Some(group.to_vec())
        } else if self.by_label.len() == 1 && self.by_label.contains_key(&[][..]) {
            Some(Vec::new())
        } else {
            (!label.iter().any(|word| GRAND_TOTALS.contains(&word.as_str()))).then_some(label)
        }
    }

    /// A group that only one result lists counts as zero in the other.
    fn has_amounts_of(&self, expected: &Self) -> bool {
        let covers = |own: &Self, other: &Self| {
            own.by_label.iter().all(|(label, amounts)| {
                let partner = |measure: usize| other.by_label.get(label).map_or(Amount::default(), |it| it[measure]);
                amounts.iter().enumerate().all(|(measure, amount)| amount.is_near(partner(measure)))
            })
        };
        covers(self, expected) && covers(expected, self)
    }
}

impl Amount {
    fn is_near(self, other: Self) -> bool {
        // Scripts add in floating point, so the last digits of a long sum depend on its order.
        (self.value - other.value).abs() <= self.tolerance.max(other.tolerance) + 1e-11 * (1.0 + self.value.abs())
    }
}

/// The lines of each text that the other lacks.
pub fn unshared_lines(texts: [&str; 2]) -> [String; 2] {
    [0, 1].map(|own| {
        let mut others = texts[1 - own].lines().map(row).counts();
        let mut is_shared = |line: &str| others.get_mut(&row(line)).filter(|left| **left > 0).map(|left| *left -= 1);
        texts[own].lines().filter(|line| is_shared(line).is_none()).map(|line| format!("{line}\n")).collect()
    })
}

fn row(record: &str) -> Vec<String> {
    words(&record.replace("\\N", "")).sorted().dedup().collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    pieces(text).filter_map(word)
}

/// The numbers in `text`, and its other runs of letters and digits.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_in_number = |c: char| ".+-".contains(c);
    let is_in_word =
        |c: char| if c.is_ascii() { c.is_alphanumeric() } else { !c.is_whitespace() && !"：，；".contains(c) };
    text.split(move |c| !is_in_word(c) && !is_in_number(c)).flat_map(move |piece| {
        let is_number = amount(piece).is_some();
        piece.split(move |c| !is_number && is_in_number(c)).filter(|piece| !piece.is_empty())
    })
}

/// A piece in canonical form, or none if it is one of [`NULLS`].
fn word(piece: &str) -> Option<String> {
    if amount(piece).is_none() || piece.contains(['e', 'E']) {
        return Some(piece.to_lowercase()).filter(|word| !NULLS.contains(&word.as_str()));
    }
    let (whole, fraction) = piece.split_once('.').unwrap_or((piece, ""));
    let sign = if piece.starts_with('-') { "-" } else { "" };
    Some([sign, whole.trim_start_matches(['+', '-', '0']), ".", fraction.trim_end_matches('0')].concat())
}

fn amount(piece: &str) -> Option<Amount> {
    let value: f64 = piece.parse().ok().filter(|value: &f64| value.is_finite())?;
    let (digits, exponent) = piece.split_once(['e', 'E']).unwrap_or((piece, "0"));
    let last_digit_power =
        digits.split_once('.').map(|(_, fraction)| exponent.parse().unwrap_or(0.0) - fraction.len() as f64);
    Some(Amount { value, tolerance: last_digit_power.map_or(0.0, |power| 0.5 * 10_f64.powf(power)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(shape: RowShape) -> ResultForm {
        ResultForm { shape, names: words("item user os").collect(), group_names: words("os").collect() }
    }

    #[test]
    fn totals_read_the_same_however_they_are_printed() {
        let agrees =
            |actual| form(RowShape::PrintedTotals { measures: 1 }).agrees(r#"{"android": 1200, "ios": 2}"#, actual);
        for right in [
            "{\"ios\": 2, \"android\": 1200}\t\n",
            "{\n  \"android\": 1200.0,\n  \"ios\": \"2\"\n}\n",
            "{u'android': 1000L, u'ios': 0}\n{'android': 200, 'ios': 2, 'other': 0}\n",
            "defaultdict(<class 'int'>, {'android': 1200, 'ios': 2})",
            "[('android', 1200), ('ios', 2)]",
            "{\"os\": \"android\", \"n\": 1200}\n{\"os\": \"ios\", \"n\": 2}",
            "os,clicks\nios,2\nandroid,1.2e+03\n",
            "Android: 1,200\niOS: 2 clicks\nTotal: 1,202",
            "android=1200, ios=2",
            "   1200 android\n      2 ios\n",
            "11_android\t1199\n12-android\t1\n13|ios\t2\n",
        ] {
            assert!(agrees(right), "{right}");
        }
        for wrong in
            ["", "{'android': 2, 'ios': 1200}", "android 1200", "android 1201\nios 2", "android 1200\nios 2\nx 1"]
        {
            assert!(!agrees(wrong), "{wrong}");
        }
    }

    #[test]
    fn a_sum_may_be_rounded_but_not_cut_to_a_whole_number() {
        let agrees = |actual| form(RowShape::PrintedTotals { measures: 2 }).agrees("a\t3\t0.375", actual);
        assert!(agrees("a,3,0.37500000000000006") && agrees("a 3 0.38") && agrees("{'a': {'n': 3, 's': 0.375}}"));
        assert!(!agrees("a,3,0") && !agrees("a,3,0.36") && !agrees("a,4,0.375"));
    }

    #[test]
    fn rows_are_compared_with_their_repeats() {
        let agrees = |actual| form(RowShape::TextRows).agrees("7,学,08\n7,学,08\n9,,1\n", actual);
        assert!(agrees("item\tuser\n9\tNULL\t1\n学\t7\t8\n7 学 08\t\n"));
        assert!(agrees("[7, \"\\u5b66\", 8]\n{\"a\": 7, \"b\": \"学\", \"c\": \"08\"}\n(9, None, 1)"));
        assert!(!agrees("7,学,08\n9,,1\n") && !agrees("7,学,08\n7,学,09\n9,,1\n"));
    }

    #[test]
    fn a_result_of_unknown_shape_is_rows_or_totals() {
        let agrees = |expected, actual| ResultForm::default().agrees(expected, actual);
        assert!(agrees("show,views\na,5\n", "a\t2\na\t3\n") && agrees("x y\nz w\n", "z\tw\nx\ty\n"));
        assert!(!agrees("a\t5\n", "a\t2\n") && !agrees("x y\nz w\n", "z w\n") && !agrees("x y\n", ""));
    }
}
