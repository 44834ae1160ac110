//! The ways in which a file may be cut, and the guess among them.

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::ambiguity::Ambiguity;
use super::columns::read_by_name;
use super::ends::Ends;
use super::expected::Expected;
use super::footer::skip_footer;
use super::neighbours::{FileEvidence, Neighbours};
use super::question::{about_layout, about_quotes, about_separator};
use super::reading::Reading;
use super::table::{SEPARATORS, SampleTable};
use super::weigh::{by_all_evidence, by_own_lines};
use crate::input::format::{Dialect, MAX_COLUMNS, Shape, for_each_record, next_line};
use crate::job::{Quotes, Separator};
use crate::text::commas;
use crate::value::is_missing;

/// Enough to tell a header from data, once the separator is known.
const LINES_OF_A_LATER_FILE: usize = 20;

pub struct Guess {
    pub dialect: Dialect,
    /// How many sampled lines hold data, and how many of those have the expected width and types.
    pub lines: usize,
    pub fitting: usize,
    pub ambiguity: Option<Ambiguity>,
}

impl Guess {
    /// For a file whose `dialect` its format gives, and which starts with `head`.
    pub fn of_known(mut dialect: Dialect, name: &str, head: &[u8], expected: Expected) -> Result<Self> {
        dialect.skipped_lines = expected.options.skip_lines.unwrap_or(0);
        let DryRun { lines, fitting, .. } = DryRun::of(&dialect, head);
        read_by_name(&mut dialect, name, expected)?;
        Ok(Self { dialect, lines, fitting, ambiguity: None })
    }
}

/// A file's first lines, cut at each separator that they may have.
pub struct Candidates<'a> {
    name: &'a str,
    ends: &'a Ends,
    /// Excel's own way to name the separator: a first line such as `sep=;`.
    separator_line: Option<&'a [u8]>,
    tables: Vec<SampleTable<'a>>,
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
        let mut tables: Vec<_> =
            separators.into_iter().map(|separator| SampleTable::cut(body, separator, quotes)).collect();
        let gap = tables.iter().filter(|_| expected.options.sep.is_none()).find_map(SampleTable::wide_gap);
        tables.extend(gap.map(|gap| SampleTable::cut(body, gap, quotes)));
        let separator_line = (body.len() < ends.head.len()).then(|| &ends.head[..5]);
        Self { name, ends, separator_line, tables, tried: &ends.head }
    }

    /// The file cut at `separator` alone, if its first lines all have `width` fields that way.
    pub fn like(name: &'a str, ends: &'a Ends, separator: &Separator, width: usize, quotes: Quotes) -> Option<Self> {
        let table = SampleTable::cut_first(LINES_OF_A_LATER_FILE, &ends.head, separator.clone(), quotes);
        let is_regular =
            width > 1 && table.filled(0).all(|line| line.split.len() == width) && !ends.head.starts_with(b"sep=");
        // The rest of the sample could only raise a question about quotes, so it is left out if there are none.
        let cut = table.lines.last().filter(|_| memchr::memchr(b'"', &ends.head).is_none());
        let tried = cut.map_or(&ends.head[..], |last| &ends.head[..last.split.next]);
        is_regular.then(|| Self { name, ends, separator_line: None, tables: vec![table], tried })
    }

    /// The file's names and keys, guessed without the other files, as evidence for them.
    pub fn evidence(&self, expected: Expected) -> FileEvidence<'_> {
        FileEvidence::of(&self.best_readings(expected, &Neighbours::default(), by_own_lines))
    }

    pub fn guess(&self, expected: Expected, neighbours: &Neighbours) -> Result<Guess> {
        let readings = self.best_readings(expected, neighbours, by_all_evidence);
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
        skip_footer(&mut dialect, self.ends, reading, |key| !is_missing(key) && neighbours.would_match(key));

        let dry_run = DryRun::of(&dialect, self.tried);
        dialect.is_strict_csv |= dry_run.has_quoted_values;
        let doubtful_quote = dry_run.doubtful_quote.filter(|_| !dialect.is_strict_csv);
        let ambiguity = about_separator(self.name, &readings, expected)
            .or_else(|| about_layout(self.name, reading, expected))
            .or_else(|| Some(about_quotes(self.name, &dialect, doubtful_quote?, expected)));
        Ok(Guess { dialect, lines: dry_run.lines, fitting: dry_run.fitting, ambiguity })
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

/// The result of reading a sample with the guessed dialect.
#[derive(Default)]
struct DryRun<'a> {
    lines: usize,
    fitting: usize,
    /// The sample from the first record with a doubtful quote: one that may or may not close on the next line.
    doubtful_quote: Option<&'a [u8]>,
    /// Other records have values in quotes, or a quote is doubled, so whatever wrote the file knows CSV.
    has_quoted_values: bool,
}

impl<'a> DryRun<'a> {
    fn of(dialect: &Dialect, head: &'a [u8]) -> Self {
        let mut dry_run = Self::default();
        for_each_record(dialect, head, |start, record| {
            dry_run.lines += usize::from(!matches!(record.shape, Shape::Skipped(_)));
            dry_run.fitting += usize::from(record.shape == Shape::Row && record.misfit(dialect, head).is_none());
            dry_run.doubtful_quote = dry_run.doubtful_quote.or(record.has_doubtful_quote.then(|| &head[start..]));
            dry_run.has_quoted_values |= (0..record.split.len()).any(|field| record.split.is_quoted(field));
            dry_run.has_quoted_values |=
                record.has_doubtful_quote && head[start..record.split.end].contains_str("\"\"");
        });
        dry_run
    }
}
