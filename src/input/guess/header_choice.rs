//! The lines that could be a table's header, and the choice among them.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use super::expected::Expected;
use super::header_signs::HeaderSigns;
use super::layout::{Doubt, MOST_DATA_LIKE_TITLES, TableLayout, is_full, key_field};
use super::neighbours::Neighbours;
use super::table::{LineRole, SampleLine, SampleTable, column_type, commonest_width, family};
use crate::input::format::HashLines;
use crate::job::Separator;
use crate::value::{Type, same_name};

/// A line is compared with this many below it.
const COMPARED_LINES: usize = 40;

/// A line that could be the header.
pub struct Candidate<'t> {
    index: usize,
    line: &'t SampleLine<'t>,
    below: Vec<&'t SampleLine<'t>>,
    names: Vec<String>,
    /// At least half of the lines below have a field for each name.
    fits: bool,
    pub signs: HeaderSigns,
    /// The lines above it that look like those below.
    data_above: Vec<usize>,
}

#[derive(PartialEq)]
pub enum HeaderVerdict {
    Header,
    Doubtful,
    Data,
}

impl<'t> Candidate<'t> {
    pub fn new(table: &'t SampleTable, index: usize, expected: Expected, neighbours: &Neighbours) -> Self {
        let (line, nearby) = (&table.lines[index], table.filled(index + 1).take(COMPARED_LINES).collect_vec());
        let mut names = line.names();
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let width_below = commonest_width(&nearby).unwrap_or(names.len());
        names.truncate(named.max(width_below));
        let has_row_names =
            width_below == names.len() + 1 && has_row_names(table, &names, &nearby, expected, neighbours);
        if has_row_names {
            names.insert(0, String::new());
        }
        let of_width =
            nearby.iter().copied().filter(|other| is_full(other, names.len(), table, expected)).collect_vec();
        let fits = of_width.len() * 2 >= nearby.len();
        let below = if fits { of_width } else { nearby };
        let is_like_data = |other: &SampleLine| other.role == LineRole::Filled && is_like(other, &below, names.len());
        let data_above = (0..index).filter(|above| is_like_data(&table.lines[*above])).collect();
        let signs = HeaderSigns::of(line, &below, usize::from(has_row_names), expected);
        Self { index, line, below, names, fits, signs, data_above }
    }

    /// Picks the header among the proven candidates. Also returns the line indices of further tables' headers.
    pub fn choose(found: impl Iterator<Item = Self>, table: &SampleTable) -> (Option<Self>, Vec<usize>) {
        let (mut headers, mut other_headers) = (Vec::<Self>::new(), Vec::new());
        for later in found.sorted_by_key(|candidate| candidate.index) {
            let is_repeat = headers.iter().any(|earlier| later.repeats(earlier));
            match headers.iter().find(|earlier| earlier.has_rows(table) && earlier.serves_as_well_as(&later)) {
                Some(earlier) if later.starts_second_table(earlier) => other_headers.push(later.index),
                // A damaged record, if no blank line sets it apart.
                Some(_) if !later.follows_preamble(table) => {}
                _ => headers.extend((!is_repeat).then_some(later)),
            }
        }
        // A candidate above a blank line and another header is a preamble, even if it has words above numbers.
        let starts_table = |later: &&Self| later.fits && later.follows_preamble(table);
        let start = headers.iter().filter(starts_table).map(|later| (later.index, later.signs.named)).min();
        headers.retain(|header| start.is_none_or(|(index, named)| header.index >= index || header.signs.named > named));
        let best = headers.into_iter().max_by_key(|Self { signs, fits, names, index, .. }| {
            (signs.named, *fits, signs.fields * 2 > names.len(), signs.score(), Reverse(*index))
        });
        (best, other_headers)
    }

    /// Whether the table's first line is a header: by the flags, then the other files, then the values below it.
    pub fn verdict(&self, expected: Expected, neighbours: &Neighbours) -> HeaderVerdict {
        let signs = self.signs;
        let key = key_field(&self.names, expected).and_then(|field| self.names.get(field));
        let words = || self.names.iter().filter(|name| Type::of(name.as_bytes()) == Type::Text);
        if expected.options.header == Some(true) || signs.are_beyond_chance() {
            return HeaderVerdict::Header;
        }
        if key.is_some_and(|key| neighbours.have_key(key.as_bytes())) {
            return HeaderVerdict::Data;
        }
        if signs.against == 0 && words().any(|word| neighbours.have_name(word)) {
            return HeaderVerdict::Header;
        }
        let shared = match key {
            Some(key) => neighbours.first_line_with(key),
            None => words().find_map(|word| neighbours.first_line_with(word)),
        };
        match shared.filter(|_| signs.against == 0).map(|other| other.score() + signs.score()) {
            _ if signs.are_proof() => HeaderVerdict::Header,
            Some(2..) => HeaderVerdict::Header,
            Some(1) => HeaderVerdict::Doubtful,
            // A line that matches nothing changes only a join that keeps such lines.
            _ if signs.score() > 0 && signs.weak * 2 >= signs.fields && expected.demands.keeps_unmatched => {
                HeaderVerdict::Doubtful
            }
            _ => HeaderVerdict::Data,
        }
    }

    /// Whether a line other than the table's first is a header. Data-like lines above it call for more evidence.
    pub fn is_proven_header(&self, table: &SampleTable, expected: Expected) -> bool {
        let is_title = self.signs.named == 0 && self.names.iter().skip(1).all(String::is_empty);
        let has_enough_names = (self.names.len() > 1 && !is_title) || table.separator == Separator::None;
        match self.data_above.len() {
            _ if !has_enough_names => false,
            _ if self.signs.named > 0 => self.fits || self.line.role == LineRole::Filled,
            _ if expected.options.skip_lines.is_some() || self.below.is_empty() => false,
            0 if self.fits => self.signs.are_proof(),
            // The lines below have another width. Reporting them as errors is safer than guessing their columns.
            0 => {
                let is_just_above = std::ptr::eq(self.below[0], &table.lines[self.index + 1]);
                let is_plain =
                    self.line.role == LineRole::Filled && table.separator != Separator::Blanks && !expected.is_declared;
                is_just_above && is_plain && self.signs.are_beyond_chance()
            }
            above => {
                above <= MOST_DATA_LIKE_TITLES
                    && self.fits
                    && self.signs.against == 0
                    && (self.signs.are_beyond_chance() || self.signs.are_proof() && self.follows_preamble(table))
            }
        }
    }

    /// Whether most of its names are those of an earlier header, in any order.
    fn repeats(&self, earlier: &Self) -> bool {
        let is_shared =
            |name: &&String| earlier.names.iter().any(|other| same_name(other, name.trim_start_matches('\u{feff}')));
        earlier.fits && self.names.iter().filter(is_shared).count() * 2 > self.names.len()
    }

    /// Whether it is all words, and the next line is a row with some number or time.
    fn has_rows(&self, table: &SampleTable) -> bool {
        let is_words = |line: &SampleLine| (0..self.names.len()).all(|field| line.kind(field).is_text());
        let next = table.filled(self.index + 1).next();
        is_words(self.line) && next.is_some_and(|row| row.split.has_width(self.names.len()) && !is_words(row))
    }

    fn serves_as_well_as(&self, other: &Self) -> bool {
        (self.signs.named, self.signs.mentioned) >= (other.signs.named, other.signs.mentioned)
    }

    /// Whether it has an earlier header's key, and other columns.
    fn starts_second_table(&self, earlier: &Self) -> bool {
        let is_same = self.names.len() == earlier.names.len() && self.repeats(earlier);
        !is_same && self.signs.against == 0 && (self.signs.named > 0 || self.names.first() == earlier.names.first())
    }

    /// Whether a blank line parts it from lines that are not all like the data, in a file that is not double-spaced.
    fn follows_preamble(&self, table: &SampleTable) -> bool {
        let (above, rest) = table.lines.split_at(self.index);
        above.last().is_some_and(|line| line.role == LineRole::Filler)
            && above.iter().filter(|line| line.role == LineRole::Filled).count() > self.data_above.len()
            && self.data_above.len() <= MOST_DATA_LIKE_TITLES
            && rest.iter().take(4).filter(|line| line.role == LineRole::Filler).count() < 2
    }

    /// The indices of the lines that continue the header: the columns' units, or labelled facts about each column.
    fn further_lines(&self, table: &SampleTable, expected: Expected) -> Range<usize> {
        let next = self.index + 1;
        let rows_after = |lines: usize| {
            let last = self.line.number + lines as u64;
            self.below.iter().copied().filter(|row| row.number > last).collect_vec()
        };
        let signs =
            |line, rows: &[&SampleLine]| HeaderSigns::of(line, rows, 0, Expected { is_declared: false, ..expected });
        let following = || table.lines[next..].iter().take_while(|line| line.role == LineRole::Filled);

        // As in `Ticker,AAPL,AAPL` and `Date,,`: labels where every row has digits, and words above other numbers.
        let has_label = |line: &SampleLine| line.kind(0) == Type::Text && !line.field(0).iter().any(u8::is_ascii_digit);
        let labelled = following().take_while(|line| has_label(line)).count();
        let rows = rows_after(labelled);
        let is_misfit = |line: &SampleLine, field| {
            let (own, column) = (family(line.kind(field)), column_type(&rows, field));
            own != Type::Unknown && !column.is_text() && own != column
        };
        if (2..=MOST_DATA_LIKE_TITLES).contains(&labelled)
            && rows.len() > labelled
            && rows.iter().all(|row| row.field(0).first().is_some_and(u8::is_ascii_digit))
            && following().take(labelled).any(|line| (1..self.names.len()).any(|field| is_misfit(line, field)))
        {
            return next..next + labelled;
        }
        let rows = rows_after(1);
        let has_units = following().next().is_some_and(|units| {
            let HeaderSigns { strong, fields, .. } = signs(units, &rows);
            strong == fields && (strong > 1 || (strong == 1 && units.field(0).is_empty())) && rows.len() > 1
        });
        next..next + usize::from(has_units)
    }

    pub fn into_layout(self, table: &SampleTable, expected: Expected) -> TableLayout {
        let above = (0..self.index).filter(|index| table.lines[*index].role != LineRole::Filler).collect_vec();
        let runs_into_header = !above.is_empty() && self.data_above.len() == self.index - above[0];
        let is_data_above =
            expected.options.skip_lines.is_some() || (runs_into_header && above.len() > MOST_DATA_LIKE_TITLES);
        let is_title = |index: &usize| {
            !is_data_above && (table.lines[*index].role == LineRole::Filled || table.hash_lines != HashLines::Comments)
        };
        let mut titles = above.iter().copied().filter(is_title).collect_vec();
        titles.extend(self.further_lines(table, expected));
        let doubt = (runs_into_header && !is_data_above).then_some(Doubt::Preamble);
        let (header, width) = (Some(self.index), self.names.len());
        TableLayout { header, titles, width, names: self.names, signs: self.signs, doubt, ..TableLayout::default() }
    }
}

/// Whether a line has the width of `rows`, and their types wherever it has a value.
fn is_like(line: &SampleLine, rows: &[&SampleLine], width: usize) -> bool {
    let typed = (0..width)
        .map(|field| (family(line.kind(field)), column_type(rows, field)))
        .filter(|(_, kind)| !kind.is_text());
    let filled = typed.clone().filter(|(own, _)| *own != Type::Unknown).collect_vec();
    let has_digit = |line: &SampleLine, field| line.field(field).iter().any(u8::is_ascii_digit);
    // A word among codes, or a number among words.
    let stands_out = |field| {
        let all = |test: &dyn Fn(&SampleLine) -> bool| rows.len() > 2 && rows.iter().all(|row| test(row));
        match line.kind(field) {
            Type::Unknown => false,
            Type::Text => !has_digit(line, field) && all(&|row| has_digit(row, field)),
            _ => all(&|row| row.kind(field) == Type::Text),
        }
    };
    line.split.has_width(width)
        && !(0..width).any(stands_out)
        && line.filled_fields() * 2 > width
        && filled.iter().all(|(own, kind)| own == kind)
        && (typed.count() == 0 || !filled.is_empty())
}

/// R and pandas write a name before each row, and none for that column in the header.
fn has_row_names(
    table: &SampleTable,
    names: &[String],
    rows: &[&SampleLine],
    expected: Expected,
    neighbours: &Neighbours,
) -> bool {
    let width = names.len() + 1;
    let is_sound = |row: &&SampleLine| row.split.len() == width && !row.is_torn();
    if expected.is_declared || !rows.iter().all(is_sound) || !rows.iter().map(|row| row.field(0)).all_unique() {
        return false;
    }
    let are_quoted = rows.iter().all(|row| row.split.is_quoted(0));
    let counts_from =
        |first: u32| rows.iter().zip(first..).all(|(row, number)| row.field(0) == number.to_string().as_bytes());
    let count_up = counts_from(0) || counts_from(1);
    // A separator at the end of each row, or a decimal comma with no quotes, gives that width too.
    let has_other_cause =
        rows.iter().all(|row| row.field(width - 1).is_empty()) || (!are_quoted && table.separator.bytes() == b",");
    let matches = |shift: usize| {
        let keys =
            key_field(names, expected).into_iter().flat_map(|key| rows.iter().map(move |row| row.field(key + shift)));
        keys.filter(|key| neighbours.would_match(key)).count()
    };
    match matches(1).cmp(&matches(0)) {
        _ if table.separator == Separator::Blanks && !are_quoted && !count_up => false,
        std::cmp::Ordering::Equal => !has_other_cause && (names.len() > 1 || are_quoted || count_up),
        more => more.is_gt(),
    }
}
