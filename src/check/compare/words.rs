//! A row as a list of words and numbers, whatever separates them.

use itertools::Itertools;

/// The signs that may separate a script's columns, beside blanks.
const SEPARATORS: &str = ",;|:=>_#&\"'()[]\x01，；：$€£¥%";
/// What may part the items of a list, and quote one that holds such a sign.
const IN_LISTS: [char; 4] = [',', ';', '|', '"'];
/// The usual words for a missing value, in lower case.
const MISSING: [&str; 10] = ["null", "none", "nil", "na", "n/a", "nan", "\\n", "-", "unknown", "missing"];

/// How rows are cut into words.
pub struct Cutter {
    /// If `None`, every sign is a separator. That suits a job, which only copies its values.
    separators: Option<Vec<char>>,
    folds_case: bool,
    /// Decimals are rounded to this many places.
    pub places: Option<usize>,
}

/// A printed number.
#[derive(Clone, Copy, Debug)]
pub struct Amount {
    value: f64,
    /// How far rounding may have moved it.
    tolerance: f64,
    /// Whole numbers are compared exactly.
    whole: Option<i128>,
}

impl Cutter {
    pub const BY_EVERY_SIGN: Self = Self { separators: None, folds_case: true, places: None };

    /// Cuts at the signs that most rows of either result have, and at those of lists. Any other sign is part of a
    /// value, as in `be,`.
    pub fn for_rows(results: [&[&str]; 2], folds_case: bool) -> Self {
        let is_cut = |row: &&&str| row.contains(|c: char| c.is_whitespace() || SEPARATORS.contains(c));
        let samples = results.map(|rows| rows.iter().filter(is_cut).take(1000).collect_vec());
        let is_common = |sign: &char| {
            samples.iter().any(|rows| rows.iter().filter(|row| row.contains(*sign)).count() * 2 > rows.len())
        };
        let has_list = |row: &&&str| {
            let is_between =
                |cell: &str| cell.trim().trim_matches(|c: char| !c.is_alphanumeric()).contains(&IN_LISTS[..3]);
            if row.contains('\t') { row.split('\t').any(is_between) } else { row.split(' ').any(is_between) }
        };
        let in_lists = IN_LISTS.into_iter().filter(|_| samples.iter().flatten().any(has_list));
        Self {
            separators: Some(SEPARATORS.chars().filter(is_common).chain(in_lists).collect()),
            folds_case,
            places: None,
        }
    }

    /// The words of `text` as they are printed.
    pub fn pieces<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let is_in_number = |c: char| ".+-".contains(c);
        let is_separator = move |c: char| match &self.separators {
            _ if c.is_whitespace() => true,
            Some(separators) => separators.contains(&c),
            None if c.is_ascii() => !c.is_alphanumeric() && !is_in_number(c),
            None => SEPARATORS.contains(c),
        };
        let has_arrows = self.separators.as_ref().is_some_and(|separators| separators.contains(&'>'));
        text.split(is_separator).flat_map(move |piece| {
            let piece = if has_arrows { piece.trim_end_matches('-') } else { piece };
            let is_whole = self.separators.is_some() || !piece.contains(is_in_number) || Amount::parse(piece).is_some();
            piece.split(move |c| !is_whole && is_in_number(c)).filter(|piece| !piece.is_empty())
        })
    }

    /// A piece in the form that equal ones share.
    pub fn word(&self, piece: &str) -> String {
        // `12e4` is likelier to be an id than a number.
        let Some(amount) = Amount::parse(piece).filter(|_| !piece.contains(['e', 'E'])) else {
            return if self.folds_case { piece.to_lowercase() } else { piece.to_owned() };
        };
        let rounded = self.places.filter(|_| amount.whole.is_none()).map(|places| format!("{:.places$}", amount.value));
        let digits = rounded.as_deref().unwrap_or(piece);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let sign = if amount.value < 0.0 { "-" } else { "" };
        [sign, whole.trim_start_matches(['+', '-', '0']), ".", fraction.trim_end_matches('0')].concat()
    }

    pub fn words(&self, text: &str) -> Vec<String> {
        self.pieces(text).map(|piece| self.word(piece)).collect()
    }
}

/// Whether a cell is empty or holds a usual word for a missing value.
pub fn is_missing(cell: &str) -> bool {
    let cell = cell.trim_matches([' ', '"']);
    cell.is_empty() || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

impl Amount {
    pub const ZERO: Self = Self { value: 0.0, tolerance: 0.0, whole: Some(0) };

    pub fn parse(piece: &str) -> Option<Self> {
        let value: f64 = piece.parse().ok().filter(|value: &f64| value.is_finite())?;
        let (digits, exponent) = piece.split_once(['e', 'E']).unwrap_or((piece, "0"));
        let last_digit_power =
            digits.split_once('.').map(|(_, fraction)| exponent.parse().unwrap_or(0.0) - fraction.len() as f64);
        let tolerance = last_digit_power.map_or(0.0, |power| 0.5 * 10_f64.powf(power));
        Some(Self { value, tolerance, whole: piece.parse().ok() })
    }

    pub fn add(&mut self, other: Self, sign: i64) {
        self.value += other.value * sign as f64;
        self.tolerance += other.tolerance;
        self.whole =
            self.whole.zip(other.whole).and_then(|(own, other)| own.checked_add(other.checked_mul(sign.into())?));
    }

    /// 0 if the two are equal but for rounding, and at most 1.
    pub fn distance(self, other: Self) -> f64 {
        let gap = (self.value - other.value).abs();
        let is_equal = match self.whole.zip(other.whole) {
            Some((own, other)) => own == other,
            // Scripts add in floating point, so the last digits of a long sum depend on its order.
            None => gap <= self.tolerance.max(other.tolerance) + 1e-11 * (1.0 + self.value.abs()),
        };
        if is_equal { 0.0 } else { (gap / self.value.abs().max(other.value.abs())).clamp(1e-6, 1.0) }
    }
}
