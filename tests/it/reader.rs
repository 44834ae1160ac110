//! The tuned reader against the general one, and both against text whose values are known.

mod agreement;

use agreement::{SEPARATORS, assert_readers_agree, dialect, read};
use fastrand::Rng;
use itertools::Itertools;
use joinscope::input::{Dialect, Kind, MAX_LINE_BYTES, ScanOptions};
use joinscope::job::{Quotes, Separator};

const LINE_ENDS: [&str; 5] = ["\n", "\n", "\n", "\r\n", "\r"];
const FIELDS: [&str; 8] = ["1", "22", "a", "word", "学费", "", "\"q\"", "\"a b,c\""];
const DIRT: [&[u8]; 16] = [
    b"\"",
    b"\"\"",
    b" ",
    b"\t",
    b"\n",
    b"\r",
    b",",
    b":",
    b"#",
    b"\xff",
    b"\xe5\xad",
    b"\xef\xbb\xbf",
    b"\x1a",
    b"\0",
    b"!",
    b"\x01",
];

fn one_of<'a, T: ?Sized>(random: &mut Rng, choices: &[&'a T]) -> &'a T {
    choices[random.usize(..choices.len())]
}

/// Lines that mostly suit `dialect`, so that the tuned path takes many, with dirt anywhere.
fn dirty_table(random: &mut Rng, dialect: &Dialect) -> Vec<u8> {
    let separator = if dialect.separator == Separator::Blanks { b" " } else { dialect.separator.bytes() };
    let mut text = Vec::new();
    for _ in 0..random.usize(..12) {
        text.extend(bstr::join(separator, (0..dialect.width).map(|_| one_of(random, &FIELDS))));
        text.extend(one_of(random, &LINE_ENDS).bytes());
    }
    for _ in 0..random.usize(..8) {
        let at = random.usize(..=text.len());
        let dirt = if random.u8(..6) == 0 { separator } else { one_of(random, &DIRT) };
        text.splice(at..text.len().min(at + random.usize(..2)), dirt.iter().copied());
    }
    text
}

#[test]
fn the_readers_agree_on_dirty_tables() {
    let random = &mut Rng::with_seed(1);
    let (mut rows, mut kinds) = (0, Vec::new());
    for _ in 0..3000 {
        let choice = random.u16(..);
        let text = dirty_table(random, &dialect(choice, b"a,b\n"));
        let whole = assert_readers_agree(&text, &dialect(choice, &text), [random.u64(8..80), 1 << 17]);
        rows += whole.rows.len();
        kinds.extend(whole.problems.iter().map(|problem| problem.kind));
    }
    assert!(rows > 5000 && kinds.iter().unique().count() >= 6, "the inputs have become too tame or too wild");
}

#[test]
fn the_readers_agree_on_arbitrary_bytes_at_every_chunk_size() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..200 {
        let mut text = Vec::new();
        for _ in 0..random.usize(..50) {
            let any = [random.u8(..)];
            text.extend(if random.u8(..3) == 0 { &any } else { one_of(random, &DIRT) });
        }
        assert_readers_agree(&text, &dialect(random.u16(..), &text), 1..=text.len() as u64 + 1);
    }
}

#[test]
fn quoted_values_come_back_as_they_were_written() {
    const VALUES: [&str; 8] = ["plain", "", "a,b::c\td e", "say \"hi\"", "\"", "two\nlines", "学，费", "x\r\n\r\ny"];
    let random = &mut Rng::with_seed(3);
    for separator in SEPARATORS.into_iter().filter(|separator| *separator != "none").cycle().take(40) {
        let rows: Vec<Vec<String>> = (0..500)
            .map(|number| vec![number.to_string(), one_of(random, &VALUES).into(), (number * 7).to_string()])
            .collect();
        let between = if separator == "blanks" { " " } else { separator };
        let mut written = |row: &Vec<String>| {
            let value = format!("\"{}\"", row[1].replace('"', "\"\""));
            [&row[0], &value, &row[2]].iter().join(between) + one_of(random, &LINE_ENDS)
        };
        let text: String = rows.iter().map(&mut written).collect();
        let dialect = Dialect::new(separator.parse().unwrap(), Quotes::Csv, 3, Vec::new());
        let options = ScanOptions { threads: 3, chunk_bytes: random.u64(20..5000), ..ScanOptions::default() };
        let read = read(text.as_bytes(), &dialect, &options);
        assert_eq!(read.problems, []);
        assert_eq!(read.rows.into_iter().map(|row| row.1).collect_vec(), rows, "{separator:?}");
    }
}

#[test]
fn only_a_line_over_the_limit_is_left_out() {
    let dialect = Dialect::new(Separator::text(","), Quotes::Csv, 2, Vec::new());
    for (length, kinds) in [(MAX_LINE_BYTES, &[][..]), (MAX_LINE_BYTES + 1, &[Kind::LineTooLong])] {
        for (chunk_bytes, line_end) in [(1 << 17, "\n"), (9999, "\r\n")] {
            let text = ["1,a", &format!("2,{}", "x".repeat(length - 2)), "3,c"].join(line_end);
            let read = read(text.as_bytes(), &dialect, &ScanOptions { chunk_bytes, ..ScanOptions::default() });
            assert_eq!(read.problems.iter().map(|problem| problem.kind).collect_vec(), kinds);
            assert_eq!((read.lines, read.rows.len(), read.rows.last().unwrap().0), (3, 3 - kinds.len(), 3));
        }
    }
}
