//! The signs that a line is a header: it differs from the values below it, and does not recur among them.

use std::sync::LazyLock;

use itertools::Itertools;

use super::expected::Expected;
use super::table::{SampleLine, column_type, family};
use crate::job::{Column, ColumnType};
use crate::value::{Type, is_placeholder, same_name};

/// Words that often name a column, and are seldom a value.
const COMMON_NAMES: &str = "id key name title code type kind category group class status description note notes \
    comment label value amount price cost total count qty quantity date time timestamp day month year age gender sex \
    email phone address city town state region country capital zip url user username customer product item order \
    department dept role tag word keyword source target \
    姓名 名称 编号 学号 类别 类型 日期 时间 金额 数量 城市 地址 备注 状态";

/// Counts of a line's fields, by whether each suggests a header when compared with its column.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeaderSigns {
    /// Names that the job requires of this side.
    pub named: usize,
    /// Names that the job uses, and that may belong to either side.
    pub mentioned: usize,
    /// Words above numbers, times or codes, and names that the job uses.
    pub strong: usize,
    /// Common names, text of another shape than that below it, and names above the gaps of sparse rows.
    pub weak: usize,
    /// Values of their column's type or shape, and values that recur.
    pub against: usize,
    /// The fields that are filled.
    pub fields: usize,
}

impl HeaderSigns {
    /// `shift` is 1 if the rows below start with a field that the line does not name.
    pub fn of(line: &SampleLine, below: &[&SampleLine], shift: usize, expected: Expected) -> Self {
        let (names, mut signs) = (line.names(), Self::default());
        let (is_series, is_only_full_line) = (is_series(&names), is_only_full_line(line, below));
        for (field, name) in names.iter().enumerate().filter(|(_, name)| !is_placeholder(name.as_bytes())) {
            let is_among = |known: &[String]| known.iter().any(|known| same_name(known, name));
            let declared = expected.columns.get(field).filter(|_| expected.is_declared).map(|column| column.kind);
            let column =
                if declared == Some(ColumnType::Integer) { Type::Decimal } else { column_type(below, field + shift) };
            let values = below.iter().filter(|other| other.text != line.text).map(|other| other.field(field + shift));
            let values = values.filter(|value| !is_placeholder(value)).collect_vec();
            let own = family(Type::of(name.as_bytes()));
            signs.fields += 1;
            let (is_named, is_mentioned) = (is_among(&expected.demands.certain), is_among(&expected.demands.possible));
            signs.named += usize::from(is_named);
            signs.mentioned += usize::from(is_mentioned);
            match (own, column) {
                _ if is_named || is_mentioned => signs.strong += 1,
                (Type::Decimal, _) if is_series && !values.iter().all(|value| value.len() == name.len()) => {
                    signs.weak += 1
                }
                (Type::Text, Type::Text | Type::Unknown) if is_only_full_line && values.len() < below.len() => {
                    signs.weak += 1
                }
                _ if values.contains(&name.as_bytes()) || (own == column && own != Type::Text) => signs.against += 1,
                (Type::Text, Type::Text | Type::Unknown) => match compare_shapes(name, &values) {
                    Likeness::Same => signs.against += 1,
                    Likeness::WordAboveCodes => signs.add_strong(name),
                    likeness => {
                        signs.weak += usize::from(likeness == Likeness::Different) + usize::from(is_common_name(name))
                    }
                },
                (Type::Text, _) => signs.add_strong(name),
                // Months as the names of columns of amounts.
                (Type::Timestamp, Type::Decimal) => signs.strong += 1,
                _ => signs.against += 1,
            }
        }
        signs
    }

    fn add_strong(&mut self, name: &str) {
        self.strong += 1;
        self.weak += usize::from(is_common_name(name));
    }

    pub fn score(self) -> isize {
        (2 * self.strong + self.weak) as isize - 2 * self.against as isize
    }

    /// Whether these signs suffice for a header, without evidence from other files.
    pub fn are_proof(self) -> bool {
        self.named > 0 || (self.score() >= 2 && (self.strong > self.against || self.weak * 2 >= self.fields))
    }

    /// Whether the signs are proof with a margin, so that one coincidence cannot explain them.
    pub fn are_beyond_chance(self) -> bool {
        self.named > 0 || (self.are_proof() && self.score() > 2)
    }
}

/// Years in a row, or the 0, 1, 2 that a data frame gives to columns with no names.
fn is_series(names: &[String]) -> bool {
    let numbers = names.iter().filter_map(|name| name.parse::<i32>().ok()).collect_vec();
    let starts = matches!(numbers[..], [1800..2200, _, ..]) || (matches!(numbers[..], [0, ..]) && names[0].is_empty());
    let steps = numbers.iter().tuple_windows().map(|(a, b)| b.wrapping_sub(*a));
    starts && steps.clone().all_equal() && steps.clone().all(|step| [-1, 1, 5, 10].contains(&step))
}

/// Whether a wide line has no gap, and each of many rows below it has several, as the answers to a survey do.
fn is_only_full_line(line: &SampleLine, below: &[&SampleLine]) -> bool {
    let width = line.split.len();
    width >= 8
        && line.filled_fields() == width
        && below.len() >= 10
        && below.iter().all(|row| row.filled_fields() * 4 <= width * 3)
}

fn is_common_name(name: &str) -> bool {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| COMMON_NAMES.split_whitespace().collect());
    let is_common = |word: &str| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known));
    let last_word = name.rsplit(['_', ' ']).next().unwrap_or(name);
    is_common(name) || (name.contains('_') && is_common(last_word)) || name.ends_with("Id") || name.ends_with(" ID")
}

#[derive(PartialEq)]
enum Likeness {
    Same,
    Unknown,
    Different,
    /// The values have digits and one shape, as `C-1001` and `10.0.0.7` may, and the word has no digit.
    WordAboveCodes,
}

/// Compares a word with the values below it: their pattern of letters and digits, their case and their length.
fn compare_shapes(name: &str, values: &[&[u8]]) -> Likeness {
    let name = name.as_bytes();
    let shape = |text: &[u8]| {
        let class = |byte: &u8| {
            if byte.is_ascii_digit() {
                b'0'
            } else if byte.is_ascii_alphabetic() {
                b'a'
            } else {
                *byte
            }
        };
        text.iter().map(class).dedup().collect_vec()
    };
    let traits: [fn(&[u8]) -> bool; 3] = [
        |text| text.iter().any(u8::is_ascii_digit),
        |text| text.contains(&b'@') || text.contains(&b'/'),
        |text| text[0].is_ascii_uppercase(),
    ];
    let lacks_common_trait =
        traits.iter().any(|has| !has(name) && values.len() > 1 && values.iter().all(|value| has(value)));
    let has_other_length = values.len() >= 5
        && values.iter().map(|value| value.len()).all_equal_value().is_ok_and(|length| length != name.len());
    if traits[..2].iter().any(|has| has(name)) && values.iter().any(|value| shape(value) == shape(name)) {
        Likeness::Same
    } else if values.len() >= 3
        && traits[0](values[0])
        && values.iter().map(|value| shape(value)).all_equal()
        && !traits[0](name)
    {
        Likeness::WordAboveCodes
    } else if lacks_common_trait || has_other_length {
        Likeness::Different
    } else {
        Likeness::Unknown
    }
}

/// Whether a header's names could be those of a job's columns: most are like one of them, or are in another script.
pub fn fits_names(names: &[String], columns: &[Column]) -> bool {
    let is_like = |name: &str, column: &Column| {
        let (name, own) = (name.to_lowercase().replace([' ', '_', '-'], ""), column.name.to_lowercase());
        let first_word = own.split('_').next().unwrap_or(&own);
        name.contains(first_word) || (name.len() > 1 && own.replace('_', "").contains(&name))
    };
    let fitting = names.iter().filter(|name| !name.is_ascii() || columns.iter().any(|column| is_like(name, column)));
    names.is_empty() || fitting.count() * 2 > names.len()
}
