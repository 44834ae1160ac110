//! Guessing a file's dialect from its first lines.

use anyhow::{Result, ensure};

use super::columns::read_by_name;
use super::dialect::trim;
use super::headings::Top;
use super::split::next_line;
use super::{Dialect, MAX_COLUMNS, Record, Shape, separator};
use crate::job::{Column, ReadOptions};
use crate::text::{Decimal, DecimalMark, commas};

/// What is known of a file before it is read.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub options: &'a ReadOptions,
    /// The side's columns, if they are known.
    pub columns: &'a [Column],
    /// Whether `columns` are the job's own, with types.
    pub is_declared: bool,
    /// Column names that the job and flags use.
    pub names: &'a [String],
}

pub struct Guess {
    pub dialect: Dialect,
    /// The header's names.
    pub names: Option<Vec<String>>,
    /// The sampled lines that hold data, and those of them that have the expected width and types.
    pub lines: usize,
    pub fitting: usize,
}

pub fn sniff(name: &str, sample: &[u8], expected: Expected) -> Result<Guess> {
    let quotes = expected.options.quotes.unwrap_or_default();
    let declared = if expected.is_declared { expected.columns } else { &[] };
    // Excel's own way to name the separator.
    let (stated, body) = match sample {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, b'\r' | b'\n', ..] if byte.is_ascii() => {
            (char::from(*byte).to_string().parse().ok(), &sample[next_line(sample, 5)..])
        }
        _ => (None, sample),
    };
    let score = match expected.options.sep.clone().or(stated) {
        Some(separator) => separator::score(body, separator, quotes, declared),
        None => separator::best(body, quotes, declared),
    };
    let width = if expected.columns.is_empty() { score.width } else { expected.columns.len() };
    let mut dialect = Dialect::new(score.separator, quotes, width, declared.iter().map(|column| column.kind).collect());
    require_few_columns(name, width)?;
    let top = Top::new(body, &dialect, expected);
    let (titles, header) = top.headings(score.width);
    let stated_line = (body.len() < sample.len()).then(|| trim(&sample[..5]).into());
    let names = header.map(|line| top.names(line));
    (dialect.titles, dialect.header) = (
        stated_line.into_iter().chain(titles.iter().map(|line| top.text(*line))).collect(),
        header.map(|line| top.text(line)),
    );
    if let Some(names) = &names {
        require_few_columns(name, names.len())?;
        read_by_name(&mut dialect, name, names, expected)?;
    }
    Ok(tried_on(sample, Guess { dialect, names, lines: 0, fitting: 0 }, expected.options))
}

fn require_few_columns(name: &str, width: usize) -> Result<()> {
    ensure!(width <= MAX_COLUMNS, "{name} has {} columns, and the limit is 1,024; check --sep", commas(width));
    Ok(())
}

/// Reads the sample as the file will be read, to see how well that goes and how numbers are written.
fn tried_on(sample: &[u8], mut guess: Guess, options: &ReadOptions) -> Guess {
    let (mut record, mut at, mut marks) = (Record::default(), 0, Vec::new());
    while at < sample.len() {
        record.read(&guess.dialect, sample, at, true).expect("a whole file needs no more");
        at = record.split.next;
        guess.lines += usize::from(record.shape != Shape::Skipped);
        if record.shape == Shape::Row {
            guess.fitting += usize::from(record.misfit(&guess.dialect, sample).is_none());
            for mark in record.split.raw(sample).filter_map(Decimal::mark_shown_by) {
                marks.extend((!marks.contains(&mark)).then_some(mark));
            }
        }
    }
    guess.dialect.decimal = options.decimal.unwrap_or(match marks[..] {
        [mark] => mark,
        [] if guess.dialect.separator.bytes() == b"," => DecimalMark::Point,
        _ => DecimalMark::Unknown,
    });
    guess
}
