//! Guessing how a file is written.
//!
//! Each separator cuts the file's first lines into a [`Table`](table::Table). The signs of a header give each table a
//! [`Reading`], and `weigh` keeps the readings that the evidence supports best. If one is left, or the doubt cannot
//! change the result, that is the [`Guess`]. Otherwise it carries an [`Ambiguity`] for the user to answer.

mod candidate;
mod footer;
mod header;
mod neighbours;
mod question;
mod reading;
mod table;
mod top;
mod totals;
mod weigh;

use anyhow::{Result, ensure};
use bstr::ByteSlice;

pub use header::fits_names;
pub use neighbours::{Neighbours, Witness};
use reading::Reading;
use table::Table;

use super::columns::read_by_name;
use super::head::Ends;
use super::split::next_line;
use super::{Ambiguity, Dialect, MAX_COLUMNS, Record, Shape};
use crate::job::{Column, Demands, Quotes, ReadOptions, Separator, Side};
use crate::text::commas;
use crate::value::is_missing;

/// The separators that are tried, beside blanks and a single column.
const SEPARATORS: [&str; 6] = ["\x01", "\t", "::", "|", ";", ","];

/// Enough to tell a header from data, once the separator is known.
const LINES_OF_A_LATER_FILE: usize = 20;

/// What is known of a file before it is read.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub side: Side,
    pub options: &'a ReadOptions,
    /// The side's columns, if they are known.
    pub columns: &'a [Column],
    /// Whether `columns` are the job's own, with types.
    pub is_declared: bool,
    pub demands: &'a Demands,
}

pub struct Guess {
    pub dialect: Dialect,
    /// The sampled lines that hold data, and those of them that have the expected width and types.
    pub lines: usize,
    pub fitting: usize,
    pub ambiguity: Option<Ambiguity>,
}

/// A file's first lines, cut at each separator that they may have.
pub struct Candidates<'a> {
    name: &'a str,
    ends: &'a Ends,
    /// Excel's own way to name the separator: a first line such as `sep=;`.
    separator_line: Option<&'a [u8]>,
    tables: Vec<Table<'a>>,
    /// The lines that the chosen reading is tried on.
    tried: &'a [u8],
}

impl<'a> Candidates<'a> {
    pub fn new(name: &'a str, ends: &'a Ends, expected: Expected) -> Self {
        let (stated, body) = match ends.head[..] {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, b'\r' | b'\n', ..] if byte.is_ascii() => {
                (char::from(byte).to_string().parse().ok(), &ends.head[next_line(&ends.head, 5)..])
            }
            _ => (None, &ends.head[..]),
        };
        let declared_width = expected.is_declared.then_some(expected.columns.len());
        let separators = match expected.options.sep.clone().or(stated) {
            Some(separator) => vec![separator],
            None if declared_width == Some(1) => vec![Separator::None],
            None => {
                let is_present = |text: &&str| memchr::memmem::find(body, text.as_bytes()).is_some();
                let present = SEPARATORS.into_iter().filter(is_present).map(Separator::text);
                let blanks = (declared_width.is_some() || body.contains(&b' ') || body.contains(&b'\t'))
                    .then_some(Separator::Blanks);
                present.chain(blanks).chain(declared_width.is_none().then_some(Separator::None)).collect()
            }
        };
        let quotes = expected.options.quotes.unwrap_or_default();
        let mut tables: Vec<_> = separators.into_iter().map(|separator| Table::cut(body, separator, quotes)).collect();
        let gap = tables.iter().filter(|_| expected.options.sep.is_none()).find_map(Table::wide_gap);
        tables.extend(gap.map(|gap| Table::cut(body, gap, quotes)));
        let separator_line = (body.len() < ends.head.len()).then(|| &ends.head[..5]);
        Self { name, ends, separator_line, tables, tried: &ends.head }
    }

    /// The file cut at `separator` alone, if its first lines all have `width` fields that way.
    pub fn like(name: &'a str, ends: &'a Ends, separator: &Separator, width: usize, quotes: Quotes) -> Option<Self> {
        let table = Table::cut_first(LINES_OF_A_LATER_FILE, &ends.head, separator.clone(), quotes);
        let is_regular =
            width > 1 && table.filled(0).all(|line| line.split.len() == width) && !ends.head.starts_with(b"sep=");
        // The rest of the sample could add only a doubt about its quotes.
        let cut = table.lines.last().filter(|_| memchr::memchr(b'"', &ends.head).is_none());
        let tried = cut.map_or(&ends.head[..], |last| &ends.head[..last.split.next]);
        is_regular.then(|| Self { name, ends, separator_line: None, tables: vec![table], tried })
    }

    /// What the file shows by itself, as evidence for the other files.
    pub fn witness(&self, expected: Expected) -> Witness<'_> {
        Witness::of(&self.best_readings(expected, &Neighbours::default(), weigh::by_own_lines))
    }

    pub fn guess(&self, expected: Expected, neighbours: &Neighbours) -> Result<Guess> {
        let readings = self.best_readings(expected, neighbours, weigh::by_all_evidence);
        let reading = &readings[0];
        let mut dialect = reading.dialect(expected);
        let width = dialect.width.max(dialect.names.len());
        ensure!(
            width <= MAX_COLUMNS,
            "{} has {} columns, and the limit is 1,024; check --sep",
            self.name,
            commas(width)
        );
        if dialect.header.is_some() {
            read_by_name(&mut dialect, self.name, expected)?;
        }
        dialect.titles.extend(self.separator_line.map(Into::into));
        footer::skip_footer(&mut dialect, self.ends, reading, |key| !is_missing(key) && neighbours.would_match(key));

        let trial = Trial::of(&dialect, self.tried);
        dialect.is_strict_csv |= trial.has_quoted_values;
        let doubtful_quote = trial.doubtful_quote.filter(|_| !dialect.is_strict_csv);
        let ambiguity = question::about_separator(self.name, &readings, expected)
            .or_else(|| question::about_top(self.name, reading, expected))
            .or_else(|| Some(question::about_quotes(self.name, &dialect, doubtful_quote?, expected)));
        Ok(Guess { dialect, lines: trial.lines, fitting: trial.fitting, ambiguity })
    }

    fn best_readings(
        &self,
        expected: Expected,
        neighbours: &Neighbours,
        weigh: for<'t> fn(Vec<Reading<'t>>, Expected) -> Vec<Reading<'t>>,
    ) -> Vec<Reading<'_>> {
        weigh(self.tables.iter().map(|table| Reading::new(table, expected, neighbours)).collect(), expected)
    }
}

/// How a sample fares when it is read as the file will be.
#[derive(Default)]
struct Trial<'a> {
    lines: usize,
    fitting: usize,
    /// The text from a record on whose quote may or may not close on the next line.
    doubtful_quote: Option<&'a [u8]>,
    /// Other records have values in quotes, or a quote is doubled, so whatever wrote the file knows CSV.
    has_quoted_values: bool,
}

impl<'a> Trial<'a> {
    fn of(dialect: &Dialect, head: &'a [u8]) -> Self {
        let mut trial = Self::default();
        for_each_record(dialect, head, |start, record| {
            trial.lines += usize::from(!matches!(record.shape, Shape::Skipped(_)));
            trial.fitting += usize::from(record.shape == Shape::Row && record.misfit(dialect, head).is_none());
            trial.doubtful_quote = trial.doubtful_quote.or(record.has_doubtful_quote.then(|| &head[start..]));
            trial.has_quoted_values |= (0..record.split.len()).any(|field| record.split.is_quoted(field));
            trial.has_quoted_values |= record.has_doubtful_quote && head[start..record.split.end].contains_str("\"\"");
        });
        trial
    }
}

/// Visits each record of a sample, with where it starts.
fn for_each_record(dialect: &Dialect, text: &[u8], mut visit: impl FnMut(usize, &Record)) {
    for_records_while(dialect, text, |start, record| {
        visit(start, record);
        true
    });
}

/// Like [`for_each_record`], for as long as `visit` returns true.
pub(super) fn for_records_while(dialect: &Dialect, text: &[u8], mut visit: impl FnMut(usize, &Record) -> bool) {
    let (mut record, mut at) = (Record::default(), 0);
    while at < text.len() {
        record.read(dialect, text, at, true).expect("a whole file needs no more");
        at = if visit(at, &record) { record.split.next } else { text.len() };
    }
}
