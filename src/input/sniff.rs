//! Guessing a file's dialect from its first lines.

use anyhow::{Result, bail, ensure};
use bstr::BString;
use itertools::Itertools;

use super::dialect::{BYTE_ORDER_MARK, is_bare, trim};
use super::record::{Record, Shape, Split, line_end, misfit, next_line};
use super::separator::{self, has_two_filled};
use super::{Dialect, MAX_COLUMNS, MAX_LINE_BYTES, Source, binary};
use crate::job::{Column, ColumnType, ReadOptions, Separator};
use crate::text::{Decimal, DecimalMark, commas, is_null};

const SAMPLE_LINES: usize = 1000;
const MAX_SAMPLE_BYTES: usize = 8 << 20;
/// A header is judged against this many lines below it, and looked for among this many.
const NEARBY_LINES: usize = 60;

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

/// The first lines of a source.
pub fn head(source: &Source, options: &ReadOptions) -> Result<Vec<u8>> {
    let bytes = source.open()?;
    let (mut sample, mut at, mut lines) = (Vec::new(), 0, 0);
    let separator = options.sep.as_ref().map_or(&[][..], Separator::bytes);
    loop {
        let (had, wanted) = (sample.len(), (sample.len() * 2).max(1 << 15));
        sample.resize(wanted, 0);
        let got = bytes.read_at(&mut sample[had..], had as u64).map_err(|error| source.failure(error))?;
        sample.truncate(had + got);
        if let Some(description) = binary::describe(&source.name, &sample, separator) {
            bail!("{} is {description}", source.name);
        }
        while lines < SAMPLE_LINES && line_end(&sample, at) < sample.len() {
            let end = line_end(&sample, at);
            (at, lines) = (next_line(&sample, end), lines + usize::from(!trim(&sample[at..end]).is_empty()));
        }
        if lines == SAMPLE_LINES || (sample.len() >= MAX_SAMPLE_BYTES && lines > 0) {
            sample.truncate(at);
            break;
        }
        ensure!(
            sample.len() < MAX_SAMPLE_BYTES,
            "{} has no line break in its first 8 MiB, so it is not a table of lines",
            source.name
        );
        if sample.len() < wanted {
            break;
        }
    }
    Ok(without_long_lines(sample.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&sample)))
}

fn without_long_lines(sample: &[u8]) -> Vec<u8> {
    let lines = sample.split_inclusive(|byte| b"\r\n".contains(byte));
    if sample.len() <= MAX_LINE_BYTES {
        sample.to_vec()
    } else {
        lines.filter(|line| line.len() <= MAX_LINE_BYTES).flatten().copied().collect()
    }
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
    let top = Top::new(body, &dialect, expected);
    let (titles, header) = top.headings(score.width);
    let stated_line = (body.len() < sample.len()).then(|| trim(&sample[..5]).into());
    let names = header.map(|line| top.names(line));
    (dialect.titles, dialect.header) = (
        stated_line.into_iter().chain(titles.iter().map(|line| top.text(*line))).collect(),
        header.map(|line| top.text(line)),
    );
    if let Some(names) = &names {
        read_by_name(&mut dialect, name, names, expected)?;
    }
    ensure!(
        dialect.width <= MAX_COLUMNS,
        "{name} has {} columns, and the limit is 1,024; check --sep",
        commas(dialect.width)
    );
    Ok(tried_on(sample, Guess { dialect, names, lines: 0, fitting: 0 }, expected.options))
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

/// Finds the side's columns among a header's names. Those it does not know keep their order.
fn read_by_name(dialect: &mut Dialect, file: &str, names: &[String], expected: Expected) -> Result<()> {
    let mut free: Vec<usize> = (0..names.len()).collect();
    let mut take = |column: &Column| {
        let place = free.iter().position(|field| same_name(&names[*field], &column.name))?;
        Some(free.remove(place))
    };
    let found: Vec<Option<usize>> = expected.columns.iter().map(&mut take).collect();
    let missing = expected.columns.iter().zip(&found).find(|(_, field)| field.is_none());
    if let Some((column, _)) = missing.filter(|_| names.len() != expected.columns.len()) {
        ensure!(expected.is_declared, "{file} has no column {}, which the other files of its side have", column.name);
        return Ok(());
    }
    let mut free = free.into_iter();
    dialect.width = names.len();
    dialect.order = if found.is_empty() {
        free.collect()
    } else {
        found.iter().filter_map(|field| field.or_else(|| free.next())).collect()
    };
    if expected.is_declared {
        dialect.types = vec![ColumnType::Text; names.len()];
        for (column, field) in expected.columns.iter().zip(&dialect.order) {
            dialect.types[*field] = column.kind;
        }
    }
    Ok(())
}

/// Names are the same in any case, and with spaces or dashes for underscores.
fn same_name(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    letters(a) == letters(b)
}

/// The first records of a file, among which are its titles and header.
struct Top<'a> {
    sample: &'a [u8],
    /// Each record's start and fields; `None` for a blank line.
    lines: Vec<Option<(usize, Split)>>,
    dialect: &'a Dialect,
    expected: Expected<'a>,
}

impl<'a> Top<'a> {
    fn new(sample: &'a [u8], dialect: &'a Dialect, expected: Expected<'a>) -> Self {
        let (mut lines, mut at, mut counted) = (Vec::new(), 0, 0);
        while at < sample.len() && counted < 2 * NEARBY_LINES {
            let mut split = Split::default();
            split.loosely(sample, at, &dialect.separator, dialect.quotes);
            let (start, is_blank) = (at, is_bare(&sample[at..split.end], &dialect.separator));
            at = split.next;
            counted += usize::from(!is_blank && sample[start] != b'#');
            lines.push((!is_blank).then_some((start, split)));
        }
        Self { sample, lines, dialect, expected }
    }

    fn split(&self, line: usize) -> Option<&Split> {
        Some(&self.lines.get(line)?.as_ref()?.1)
    }

    fn text(&self, line: usize) -> BString {
        self.lines[line]
            .as_ref()
            .map_or_else(BString::default, |(start, split)| trim(&self.sample[*start..split.end]).into())
    }

    fn is_comment(&self, line: usize) -> bool {
        self.text(line).starts_with(b"#")
    }

    /// Whether a line has the file's width and two filled fields, and so is never a title.
    fn is_table_line(&self, line: usize, common_width: usize) -> bool {
        self.split(line).is_some_and(|split| match self.dialect.width {
            1 => !self.is_comment(line),
            // Any sentence has the width of a line that ends in free text, so there the types decide.
            _ if self.dialect.separator == Separator::Blanks
                && self.dialect.ends_in_free_text()
                && self.is_typed(split) =>
            {
                true
            }
            width => (split.has_width(width) || split.has_width(common_width)) && has_two_filled(split, self.sample),
        })
    }

    fn is_typed(&self, split: &Split) -> bool {
        let types = &self.dialect.types;
        types.contains(&ColumnType::Integer)
            && split.len() + 1 >= types.len()
            && misfit(types, split.raw(self.sample)).is_none()
    }

    /// The title lines, and the header.
    fn headings(&self, common_width: usize) -> (Vec<usize>, Option<usize>) {
        let filled: Vec<usize> = (0..self.lines.len()).filter(|line| self.split(*line).is_some()).collect();
        let table = filled.iter().position(|line| self.is_table_line(*line, common_width));
        let first = table.or_else(|| filled.iter().position(|line| !self.is_comment(*line))).unwrap_or(filled.len());
        // With blanks, a title can have the table's width by chance; the true header is below it.
        let first = match filled.get(first..first + 2) {
            Some(&[above, below]) if self.is_title_by_chance(above, below) => first + 1,
            _ => first,
        };
        let of_other_width = first.checked_sub(1).map(|above| filled[above]).filter(|line| {
            let is_named = self.split(*line).is_some_and(|split| has_two_filled(split, self.sample));
            is_named && !self.is_comment(*line) && self.split(line + 1).is_some() && !self.expected.is_declared
        });
        let mut candidates = filled.get(first).copied().into_iter().chain(of_other_width);
        let header = match self.expected.options.header {
            Some(false) => None,
            Some(true) => candidates.clone().find(|line| self.is_header(*line)).or(candidates.next()),
            None => candidates.find(|line| self.is_header(*line)),
        };
        let table_start = header.or(filled.get(first).copied()).unwrap_or(self.lines.len());
        let last_break = header.or_else(|| (0..table_start).rfind(|line| self.split(*line).is_none())).unwrap_or(0);
        let above = filled.into_iter().take_while(|line| *line < table_start);
        (above.filter(|line| *line < last_break || self.is_comment(*line)).collect(), header)
    }

    fn is_title_by_chance(&self, above: usize, below: usize) -> bool {
        self.expected.options.header != Some(false)
            && !self.holds_known_name(above)
            && self.holds_known_name(below)
            && self.is_header(below)
            && self.is_header(above)
    }

    fn holds_known_name(&self, line: usize) -> bool {
        let known = || self.expected.names.iter().chain(self.expected.columns.iter().map(|column| &column.name));
        self.names(line).iter().any(|name| known().any(|known| same_name(known, name)))
    }

    fn is_header(&self, line: usize) -> bool {
        let Some(split) = self.split(line).filter(|split| !self.is_typed(split)) else { return false };
        let has_number = split.raw(self.sample).any(looks_numeric);
        // A number in a typed line's place marks a damaged line, whatever words it holds.
        if self.holds_known_name(line) && !(has_number && self.expected.is_declared) {
            return true;
        }
        let mut words = split.raw(self.sample).positions(|field| !is_null(field));
        !has_number && words.any(|field| self.has_numbers_below(line, field))
    }

    fn has_numbers_below(&self, line: usize, field: usize) -> bool {
        let below = (line + 1..self.lines.len()).filter_map(|line| self.split(line)?.raw(self.sample).nth(field));
        let values: Vec<&[u8]> = below.filter(|value| !is_null(value)).take(NEARBY_LINES).collect();
        let is_declared_number = self.dialect.types.get(field) == Some(&ColumnType::Integer);
        is_declared_number || values.iter().filter(|value| looks_numeric(value)).count() * 2 > values.len()
    }

    fn names(&self, line: usize) -> Vec<String> {
        let Some(split) = self.split(line) else { return Vec::new() };
        let mut names: Vec<String> = (0..split.len()).map(|field| split.value(self.sample, field)).collect();
        if let Some(first) = names.first_mut().filter(|first| first.len() > 1) {
            *first = first.trim_start_matches('#').trim().to_owned();
        }
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(named.max(self.dialect.width));
        names
    }
}

/// A number, a date or a time.
fn looks_numeric(field: &[u8]) -> bool {
    let is_date =
        field.first().is_some_and(u8::is_ascii_digit) && field.iter().all(|byte| b"0123456789-/.: TZ+".contains(byte));
    is_date || Decimal::parse(field, DecimalMark::Point).is_ok()
}
