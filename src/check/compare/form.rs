//! What a right result looks like, and the comparison of a printed one with it.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::OnceLock;

use hashbrown::HashSet;
use itertools::Itertools;

use super::layout::{Grid, Layout};
use super::rows::{Literals, Printed, Row};
use super::tally::Tally;
use super::words::{Amount, Cutter, is_missing};
use crate::job::{Output, Plan, Side};

/// The most numbers in a row that are taken for totals, where no job says how many there are.
const MOST_MEASURES: usize = 3;
/// An order of columns that this many rows bear out is remembered, for results too small to show it.
const TELLING_ROWS: usize = 5;

#[derive(Clone, Default)]
pub struct Form {
    /// How many of a row's last numbers are totals, which reducers may each print a share of.
    measures: usize,
    /// The names of a job's columns.
    job_columns: Option<Vec<String>>,
    folds_case: bool,
    /// Whether a total of zero must be listed exactly where the expected result lists it.
    pub zeros_count: bool,
    /// No order of columns was stated.
    pub takes_any_order: bool,
    /// Of rows that have the key once for each side, the two columns of each of its parts.
    key_columns: Vec<(usize, usize)>,
    /// With the index of its grid.
    known_order: OnceLock<(usize, Vec<usize>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// 0 if the results have the same rows, and else about how many differ.
    pub distance: f64,
    /// The rows of the expected result that the other lacks, and the reverse.
    pub missing: Vec<String>,
    pub unexpected: Vec<String>,
    pub is_not_added: bool,
    pub is_reordered: bool,
}

impl Comparison {
    pub fn differs(&self) -> bool {
        self.distance > 0.0
    }
}

/// The words of the lines that a result was made from.
type InputWords<'a> = &'a dyn Fn(&str) -> bool;

impl Form {
    pub fn of_job(plan: &Plan) -> Self {
        let column = |side: Side, part: usize| match &plan.output {
            Output::Rows(fields) if plan.job.select.is_empty() => {
                fields.iter().position(|field| plan.column_of(*field) == (side, plan.sides[side].key[part]))
            }
            _ => None,
        };
        let parts = 0..plan.sides.left.key.len();
        Self {
            key_columns: parts.filter_map(|part| column(Side::Left, part).zip(column(Side::Right, part))).collect(),
            measures: plan.measure_count(),
            job_columns: Some(plan.header.clone()),
            folds_case: true,
            takes_any_order: plan.job.select.is_empty() && plan.job.question.is_empty(),
            ..Self::default()
        }
    }

    /// The form of results like `examples`. They are totals if no two rows of one differ only in their last numbers.
    pub fn of_examples(examples: &[&Printed], folds_case: bool) -> Self {
        let form = |measures| Self { measures, folds_case, ..Self::default() };
        let are_totals = |form: &Self| examples.iter().all(|it| form.test_tally(it, |tally| tally.is_of_totals()));
        let form = (1..=MOST_MEASURES).rev().map(form).find(are_totals).unwrap_or_else(|| form(0));
        Self { zeros_count: examples.first().is_some_and(|first| form.test_tally(first, |it| it.has_zero())), ..form }
    }

    fn test_tally(&self, printed: &Printed, test: impl Fn(&Tally) -> bool) -> bool {
        let rows =
            printed.rows(Literals::NumbersAreTotals, |text, has_more| self.is_header(text, has_more, &|_| false));
        test(&Tally::of(rows.iter().map(|row| (row, &row.text)), &self.cutter([&rows, &[]]), self.measures, None))
    }

    pub fn is_of_job(&self) -> bool {
        self.job_columns.is_some()
    }

    /// Whether the results differ only in which labels have the same totals, as two ways to break a tie do.
    pub fn is_tie(&self, comparison: &Comparison) -> bool {
        let totals = |row: &String| {
            let numbers =
                Cutter::BY_EVERY_SIGN.pieces(row).filter(|piece| Amount::parse(piece).is_some()).collect_vec();
            numbers.last().map(|last| Cutter::BY_EVERY_SIGN.word(last))
        };
        let [missing, unexpected] =
            [&comparison.missing, &comparison.unexpected].map(|rows| rows.iter().map(totals).sorted().collect_vec());
        self.measures > 0 && missing == unexpected && missing.iter().all(Option::is_some)
    }

    /// `input` gives the text of the lines that both results were made from.
    pub fn compare(&self, expected: &Printed, actual: &Printed, input: impl FnOnce() -> String) -> Comparison {
        let words = LazyCell::new(|| Cutter::BY_EVERY_SIGN.words(&input()).into_iter().collect::<HashSet<_>>());
        let is_in_input = |word: &str| words.contains(word);
        let rows =
            |printed: &Printed, literals| printed.rows(literals, |text, more| self.is_header(text, more, &is_in_input));
        let [usual, other] = match self.measures {
            0 => [Literals::ObjectsAreRows, Literals::NumbersAreTotals],
            _ => [Literals::NumbersAreTotals, Literals::ObjectsAreRows],
        };
        let mut readings = vec![(usual, usual)];
        readings.extend(actual.holds(&['{']).then_some((usual, other)));
        // A value that was copied may itself look like a literal.
        let may_be_text = self.measures == 0 && actual.holds(&['"', '\'', '{', '[', '(']);
        readings.extend(may_be_text.then_some((Literals::Text, Literals::Text)));
        let mut best: Option<Comparison> = None;
        for (of_expected, of_actual) in readings {
            let (expected, mut actual) = (rows(expected, of_expected), rows(actual, of_actual));
            let printed = actual.iter().map(|row| row.text.clone()).collect_vec();
            for comma in [None, Some(""), Some(".")] {
                let texts = printed.iter().map(|text| with_commas_in_numbers(text, comma)).collect_vec();
                if comma.is_some() && texts.iter().eq(&printed) {
                    break;
                }
                actual.iter_mut().zip(texts).for_each(|(row, text)| row.text = text.into_owned());
                // Read as one row, an object of totals would pass for nothing whenever its last total was zero.
                let zeros_count = self.zeros_count || of_actual == other;
                let comparison = self.compare_rows(&expected, &actual, zeros_count, &is_in_input);
                if comparison.distance == 0.0 && !comparison.is_not_added {
                    return comparison;
                }
                best = best.filter(|best| best.distance <= comparison.distance).or(Some(comparison));
            }
        }
        best.unwrap_or_default()
    }

    fn compare_rows(&self, expected: &[Row], actual: &[Row], zeros_count: bool, is_in_input: InputWords) -> Comparison {
        let cutter = self.cutter([expected, actual]);
        let differs_from = |texts: &mut dyn Iterator<Item = String>, zeros_count: bool| {
            let right = Tally::of(expected.iter().zip(texts), &cutter, self.measures, None);
            let groups = self.is_of_job().then_some(&right);
            let own = Tally::of(actual.iter().map(|row| (row, &row.text)), &cutter, self.measures, groups);
            own.compared_with(&right, zeros_count, self.is_of_job())
        };
        let mut best = differs_from(&mut expected.iter().map(|row| row.text.clone()), zeros_count);
        let (plain_distance, mut best_order) = (best.distance, None);
        let grids = if best.distance > 0.0 { self.grids(expected, &cutter) } else { Vec::new() };
        'search: for (cut, grid) in grids.iter().enumerate() {
            let known = self.known_order.get().filter(|known| known.0 == cut).map(|known| known.1.clone());
            let orders = known.into_iter().chain(grid.order_of(actual, self.takes_any_order)).chain(grid.all_orders());
            for order in [None].into_iter().chain(orders.unique().map(Some)) {
                let words = grid.missing_words(order.as_deref(), actual).into_iter();
                let words = words.filter(|word| may_mean_missing(word, is_in_input)).map(Some);
                for missing_word in words.chain([None]) {
                    // Among wrong rows, some other order always fits one or two, or turns a label into a total of zero.
                    let bar = if order.is_some() { best.distance.min(plain_distance / 2.0) } else { best.distance };
                    let layout = Layout { order: order.clone(), missing_word };
                    let difference = differs_from(&mut grid.texts(&layout), zeros_count || order.is_some());
                    if difference.distance < bar {
                        (best, best_order) = (difference, layout.order.map(|order| (cut, order)));
                    }
                    if best.distance == 0.0 {
                        break 'search;
                    }
                }
            }
        }
        let is_reordered = (best_order.is_some() || best.has_moved_amount) && !actual.iter().any(|row| row.is_named);
        if let Some(order) = best_order.filter(|_| expected.len() >= TELLING_ROWS) {
            _ = self.known_order.set(order);
        }
        let [missing, unexpected] = [best.missing, best.unexpected].map(|rows| rows.into_iter().sorted().collect());
        let is_reordered = is_reordered && !self.takes_any_order;
        Comparison { distance: best.distance, missing, unexpected, is_not_added: best.has_repeated_label, is_reordered }
    }

    /// The ways in which the expected rows may be cut into columns.
    fn grids<'r>(&self, expected: &'r [Row], cutter: &'r Cutter) -> Vec<Grid<'r>> {
        let grid = |separators: &[char]| Grid::new(expected, cutter, separators);
        let Some(columns) = &self.job_columns else {
            // Rows that these cut into different numbers of cells hold lists or phrases, and not more columns.
            let finer = [&['\t', ',', ';', '|'][..], &['\t', ',', ';', '|', ':', ' ']].into_iter();
            let even = finer.filter(|signs| expected.iter().map(|row| row.text.matches(*signs).count()).all_equal());
            return [&['\t'][..]].into_iter().chain(even).map(grid).collect();
        };
        let has_tabs = expected.iter().any(|row| row.text.contains('\t'));
        let whole = grid(if has_tabs { &['\t'] } else { &[','] }).at_least(columns.len());
        let with_key_once = (!self.key_columns.is_empty()).then(|| whole.merged(&self.key_columns));
        [whole].into_iter().chain(with_key_once).collect()
    }

    fn cutter(&self, results: [&[Row]; 2]) -> Cutter {
        if self.is_of_job() {
            return Cutter::BY_EVERY_SIGN;
        }
        let [expected, actual] = results.map(|rows| rows.iter().map(|row| &row.text[..]).collect_vec());
        let mut cutter = Cutter::for_rows([&expected, &actual], self.folds_case);
        // A row may hold a number that was worked out, and that each script rounds in its own way.
        let places = |texts: &[&str]| {
            let numbers = texts.iter().flat_map(|text| cutter.pieces(text)).filter(|it| Amount::parse(it).is_some());
            numbers.filter_map(|number| Some(number.split_once('.')?.1.len())).max()
        };
        cutter.places = places(&expected).zip(places(&actual)).map(|(a, b)| a.min(b).clamp(2, 9));
        cutter
    }

    /// A header has no number, and no word that comes from the input unless it names a column.
    fn is_header(&self, text: &str, has_more: bool, is_in_input: InputWords) -> bool {
        let cutter = Cutter::BY_EVERY_SIGN;
        let pieces = cutter.pieces(text).collect_vec();
        let is_name = |word: &String| self.job_columns.iter().flatten().any(|name| cutter.words(name).contains(word));
        let is_heading = |piece: &&str| {
            let word = cutter.word(piece);
            is_name(&word) || !(is_missing(piece) || is_in_input(&word))
        };
        !pieces.is_empty()
            && pieces.iter().all(|piece| Amount::parse(piece).is_none())
            && ((self.measures > 0 && !pieces.iter().any(|piece| is_missing(piece)))
                || (pieces.iter().all(is_heading) && (has_more || pieces.len() > 1 || self.is_of_job())))
    }
}

/// A word that is in the input is likelier to be a value left over from another key.
fn may_mean_missing(word: &str, is_in_input: InputWords) -> bool {
    is_missing(word)
        || ["0", "0.0", "-1", "N A", "N"].contains(&word)
        || !Cutter::BY_EVERY_SIGN.words(word).iter().all(|it| is_in_input(it))
}

/// `text` with `comma` for each comma between digits, if the row has some other separator.
fn with_commas_in_numbers<'t>(text: &'t str, comma: Option<&str>) -> Cow<'t, str> {
    let Some(comma) = comma.filter(|_| text.contains(['\t', ' ', ';', '|', ':']) && text.contains(',')) else {
        return text.into();
    };
    let is_digit = |c: char| c.is_ascii_digit();
    let join = |joined: String, next: &str| {
        let is_in_number = joined.ends_with(is_digit) && next.starts_with(is_digit);
        joined + if is_in_number { comma } else { "," } + next
    };
    let mut pieces = text.split(',');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, join).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(columns: &str, measures: usize) -> Form {
        let job_columns = Some(columns.split(' ').map(String::from).collect());
        Form { measures, job_columns, folds_case: true, ..Form::default() }
    }

    /// `actual` has a form feed between parts.
    fn verdict(form: &Form, expected: &str, actual: &str) -> &'static str {
        let actual = Printed { parts: actual.split('\x0c').map(String::from).collect(), discounted: Vec::new() };
        match form.compare(&Printed::of(expected), &actual, || expected.to_owned()) {
            Comparison { distance: 1e-9.., .. } => "differs",
            Comparison { is_not_added: true, .. } => "not added",
            Comparison { is_reordered: true, .. } => "reordered",
            _ => "same",
        }
    }

    #[track_caller]
    fn check(form: &Form, expected: &str, cases: &[(&str, &str)]) {
        for (actual, wanted) in cases {
            assert_eq!(verdict(&form.clone(), expected, actual), *wanted, "{actual:?}");
        }
    }

    #[test]
    fn totals_read_the_same_however_they_are_printed() {
        let cases = [
            ("{\"ios\": 2, \"android\": 1200}\t\n", "same"),
            ("{\n  \"android\": 1200.0,\n  \"ios\": \"2\"\n}\n", "same"),
            ("{u'android': 1000L, u'ios': 0}\n\x0c{'android': 200, 'ios': 2, 'other': 0}\n", "same"),
            ("defaultdict(<class 'int'>, {'android': 1200, 'ios': 2})", "same"),
            ("Counter({'android': 1200, 'ios': 2})", "same"),
            ("[('android', 1200), ('ios', 2)]", "same"),
            ("{\"n\": 1200, \"os\": \"android\"}\n{\"n\": 2, \"os\": \"ios\"}", "same"),
            ("os,clicks\nios,2\nandroid,1.2e+03\n", "same"),
            ("Android: 1,200\niOS: 2 clicks\nTotal: 1,202", "same"),
            ("android=1200, ios=2", "same"),
            ("   1200 android\n      2 ios\n", "reordered"),
            ("android 1199\nandroid 1\nios 2\n", "not added"),
            ("11_android\t1199\n12-android\t1\n13|ios\t2\n", "not added"),
            ("", "differs"),
            ("None None\nandroid 1200\nios 2", "differs"),
            ("{'android': 2, 'ios': 1200}", "differs"),
            ("android 1201\nios 2", "differs"),
            ("android 1200\nios 2\nx 1", "differs"),
        ];
        check(&job("os count", 1), r#"{"android": 1200, "ios": 2}"#, &cases);
    }

    #[test]
    fn a_sum_may_be_rounded_but_not_cut_to_a_whole_number() {
        let cases = [
            ("a,3,0.37500000000000006", "same"),
            ("a 3 0.38", "same"),
            ("a;3;0,375", "same"),
            ("{'a': {'n': 3, 's': 0.375}}", "same"),
            ("a 0.38 3", "reordered"),
            ("a,3,0", "differs"),
            ("a,3,0.36", "differs"),
        ];
        check(&job("group count sum", 2), "a\t3\t0.375", &cases);
    }

    #[test]
    fn rows_are_compared_column_by_column_with_their_repeats() {
        let cases = [
            ("item\tuser\n9\tNULL\t1\n7\t学\t8\n7 学 08\t\n", "same"),
            ("[7, \"\\u5b66\", 8]\n7\t\"\\u5b66\"\t8\n(9, None, 1)", "same"),
            ("7,学,08\n7,学,08\n9,no such user,1\n", "same"),
            ("学,7,08\n学,7,08\n?,9,1\n", "reordered"),
            ("学,7,08\n7,学,08\n9,,1\n", "differs"),
            ("7,学,08\n7,学,08\n9,学,1\n", "differs"),
            ("7,学,08\n9,,1\n", "differs"),
            ("7,7,学,08\n7,7,学,08\n9,9,,1\n", "differs"),
        ];
        let (form, expected) = (job("item user time", 0), "7,学,08\n7,学,08\n9,,1\n");
        check(&form, expected, &cases);
        check(&Form { takes_any_order: true, ..form }, expected, &[("7,08,7,学\n7,08,7,学\n9,1,9,\n", "same")]);
    }

    #[test]
    fn wide_rows_show_their_order_and_one_word_for_missing() {
        let expected = "1\tAnn Lee\t0\t0\tx\t5\n2\tBo\t1\t0\ty\t6\n3\tCy\t0\t1\t\t\n4\tDi\t0\t1\t\t\n";
        let cases = [
            ("1,Ann Lee,0,0,x,5\n2,Bo,1,0,y,6\n3,Cy,0,1,N/A,N/A\n4,Di,0,1,N/A,N/A\n", "same"),
            ("1,Ann Lee,0,0,x,5\n2,Bo,1,0,y,6\n3,Cy,0,1,None,None\n4,Di,0,1,NULL,NULL\n", "differs"),
            ("x,1,0,0,Ann Lee,5\ny,2,0,1,Bo,6\n,3,1,0,Cy,\n,4,1,0,Di,\n", "reordered"),
        ];
        check(&job("id name a b c d", 0), expected, &cases);
    }

    #[test]
    fn a_solutions_words_keep_their_case_and_punctuation() {
        let expected = "to\t2\nbe\t3\nor\t1\n9007199254740993\t9007199254740993\n";
        let last = "9007199254740993 9007199254740993";
        let cases = [
            (format!("word: n\nto: 2\nbe: 1\n\x0cbe: 2\nor: 1\n{last}"), "same"),
            (format!("to 2\nbe 2\nbe 1\nor 1\n{last}"), "not added"),
            (format!("2 to\n3 be\n1 or\n{last}"), "reordered"),
            (format!("To 2\nbe 3\nor 1\n{last}"), "differs"),
            (format!("to 2\nbe, 3\nor 1\n{last}"), "differs"),
            ("to 2\nbe 3\nor 1\n9007199254740993 9007199254740992".into(), "differs"),
        ];
        let form = Form::of_examples(&[&Printed::of(expected)], false);
        check(&form, expected, &cases.each_ref().map(|(actual, wanted)| (&actual[..], *wanted)));
    }

    #[test]
    fn a_solutions_lists_quotes_and_arrows_are_separators() {
        for (expected, actual) in [
            ("a\td1,d3\nb\td1\nc\td2\n", "a\td1; d3\nb\td1\nc\td2\n"),
            ("Heat (1995)\t4.5\nUp, Up (2009)\t3\nBig\t2\n", "Heat (1995)\t4.5\n\"Up, Up (2009)\"\t3\nBig\t2\n"),
            ("Bo\t12.5\nCy\t-3\n", "Bo -> $12.50\nCy -> $-3.00\n"),
        ] {
            check(&Form::of_examples(&[&Printed::of(expected)], false), expected, &[(actual, "same")]);
        }
    }
}
