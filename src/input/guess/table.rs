//! A file's first lines, cut at one separator.

use std::sync::OnceLock;

use itertools::{AllEqualValueError, Itertools};

use crate::input::format::{HashLines, SplitLine, filler, is_plainly_a_comment, trim};
use crate::job::{Quotes, Separator};
use crate::value::Type;

/// The separators that are tried, beside blanks and a single column.
pub const SEPARATORS: [&str; 6] = ["\x01", "\t", "::", "|", ";", ","];
/// Readings are weighed on this many lines, not counting comments and fillers.
const WEIGHED_LINES: usize = 200;
const EXCEL_ERRORS: [&[u8]; 4] = [b"#N/A", b"#REF!", b"#VALUE!", b"#DIV/0!"];

pub struct SampleTable<'a> {
    pub separator: Separator,
    pub quotes: Quotes,
    pub lines: Vec<SampleLine<'a>>,
    pub hash_lines: HashLines,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineRole {
    /// A blank line or a rule.
    Filler,
    Comment,
    Filled,
}

/// A record, which is more than one line if it has line breaks in quotes.
pub struct SampleLine<'a> {
    sample: &'a [u8],
    pub text: &'a [u8],
    /// From 1, within the sample.
    pub number: u64,
    pub role: LineRole,
    /// A comment is cut after its `#`, since it may be the header.
    pub split: SplitLine,
    kinds: OnceLock<Vec<Type>>,
}

impl<'a> SampleTable<'a> {
    pub fn cut(sample: &'a [u8], separator: Separator, quotes: Quotes) -> Self {
        Self::cut_first(WEIGHED_LINES, sample, separator, quotes)
    }

    pub fn cut_first(most: usize, sample: &'a [u8], separator: Separator, quotes: Quotes) -> Self {
        let (mut lines, mut at, mut number, mut weighed) = (Vec::new(), 0, 1, 0);
        while at < sample.len() && weighed < most && lines.len() < 50 * most {
            let mut split = SplitLine::default();
            let is_comment = is_plainly_a_comment(&sample[at..]);
            split.loosely(sample, at + usize::from(is_comment), &separator, quotes);
            let text = trim(&sample[at..split.end]);
            let role = match filler(text, &separator) {
                Some(_) => LineRole::Filler,
                None if is_comment => LineRole::Comment,
                None => LineRole::Filled,
            };
            let next = (split.next, number + u64::from(split.lines));
            lines.push(SampleLine { sample, text, number, role, split, kinds: OnceLock::new() });
            ((at, number), weighed) =
                (next, weighed + usize::from(role == LineRole::Filled && !text.starts_with(b"#")));
        }
        let mut table = Self { separator, quotes, lines, hash_lines: HashLines::ByShape };
        table.tell_comments_from_values();
        table
    }

    /// `#1001,5` is a record if it has the table's width, unless it lacks the numbers and dates of the other records.
    fn tell_comments_from_values(&mut self) {
        let (hashed, others): (Vec<&SampleLine>, Vec<&SampleLine>) =
            self.filled(0).partition(|line| line.text.starts_with(b"#"));
        let Some(width) = commonest_width(if others.len() > 1 || hashed.is_empty() { &others } else { &hashed }) else {
            return;
        };
        let is_value = |line: &&&SampleLine| line.split.has_width(width);
        let typed =
            (0..width).filter(|field| !hashed.is_empty() && !column_type(&others, *field).is_text()).collect_vec();
        let is_like_others = |line: &&SampleLine| {
            let has_code =
                line.field(0)[1.min(line.field(0).len())..].iter().all(|byte| *byte == b'#' || byte.is_ascii_digit());
            has_code || EXCEL_ERRORS.contains(&line.field(0)) || typed.iter().any(|field| !line.kind(*field).is_text())
        };
        let are_words = others.len() > 1 && !typed.is_empty() && !hashed.iter().filter(is_value).any(is_like_others);
        self.hash_lines = match hashed.iter().filter(is_value).count() {
            values if are_words && (1..others.len()).contains(&values) => HashLines::Comments,
            values if values > 1 && values * 2 > hashed.len() => HashLines::Data,
            _ => HashLines::ByShape,
        };
        let first_row = self.lines.iter().position(|line| line.role == LineRole::Filled && line.split.has_width(width));
        for (index, line) in self.lines.iter_mut().enumerate().filter(|(_, line)| line.text.starts_with(b"#")) {
            let is_comment = match self.hash_lines {
                HashLines::Comments => true,
                HashLines::ByShape => !line.split.has_width(width),
                HashLines::Data => Some(index) < first_row,
            };
            if is_comment && line.role == LineRole::Filled {
                line.role = LineRole::Comment;
            }
        }
    }

    /// The run of spaces that stands between the columns, where tabs were pasted as spaces and values have blanks too.
    pub fn wide_gap(&self) -> Option<Separator> {
        let first = self.filled(0).next().filter(|_| self.separator == Separator::Blanks)?;
        let runs = first.text.chunk_by(|a, b| a == b).filter(|run| run.starts_with(b"  "));
        let is_ragged = !self.filled(0).map(|line| line.split.len()).all_equal();
        let gap = runs.clone().all_equal_value().ok().filter(|_| is_ragged && runs.count() > 1)?;
        Some(Separator::text(&" ".repeat(gap.len())))
    }

    /// The lines from `start` on that are neither fillers nor comments.
    pub fn filled(&self, start: usize) -> impl Iterator<Item = &SampleLine<'a>> + Clone {
        self.lines[start..].iter().filter(|line| line.role == LineRole::Filled)
    }
}

impl<'a> SampleLine<'a> {
    pub fn field(&self, field: usize) -> &'a [u8] {
        &self.sample[self.split.span(field)]
    }

    pub fn fields(&self) -> impl Iterator<Item = &'a [u8]> {
        self.split.raw(self.sample)
    }

    pub fn values(&self) -> Vec<String> {
        (0..self.split.len()).map(|field| self.split.value(self.sample, field)).collect()
    }

    /// The values as a header has them.
    pub fn names(&self) -> Vec<String> {
        let mut names = self.values();
        if let Some(first) = names.first_mut().filter(|first| first.len() > 1) {
            *first = first.trim_start_matches('#').trim().to_owned();
        }
        names
    }

    pub fn kind(&self, field: usize) -> Type {
        self.kinds.get_or_init(|| self.fields().map(Type::of).collect()).get(field).copied().unwrap_or_default()
    }

    pub fn filled_fields(&self) -> usize {
        self.fields().filter(|field| !field.is_empty()).count()
    }

    /// Whether the line was cut inside quotes or brackets: one field opens them, and a later one closes them.
    pub fn is_torn(&self) -> bool {
        let bare =
            || self.fields().enumerate().filter(|(field, _)| !self.split.is_quoted(*field)).map(|(_, text)| text);
        let count = |text: &[u8], byte: u8| text.iter().filter(|other| **other == byte).count();
        let tears = |[open, close]: [u8; 2]| {
            let opens = |text: &[u8]| {
                if open == close { count(text, open) % 2 == 1 } else { count(text, open) > count(text, close) }
            };
            let mut rest = bare().skip_while(|text| !opens(text)).skip(1);
            self.text.contains(&open) && rest.any(|text| text.contains(&close))
        };
        [*b"\"\"", *b"()", *b"[]", *b"{}"].into_iter().any(tears)
    }
}

/// The width that most of `lines` have; of two as common, the one that comes later, since a preamble comes first.
/// Lines of one field count only if there are no others.
pub fn commonest_width(lines: &[&SampleLine]) -> Option<usize> {
    let widths = || lines.iter().map(|line| line.split.len());
    let mut counts = vec![0; widths().max()? + 1];
    widths().for_each(|width| counts[width] += 1);
    widths().max_by_key(|width| (*width > 1, counts[*width]))
}

/// The type that most of a column's values have, with all numbers as decimals and all dates as timestamps.
pub fn column_type(lines: &[&SampleLine], field: usize) -> Type {
    let kinds = lines.iter().take(40).map(|line| family(line.kind(field))).filter(|kind| *kind != Type::Unknown);
    let is_most = |kind: &Type| kinds.clone().filter(|other| other == kind).count() * 2 > kinds.clone().count();
    match kinds.clone().all_equal_value() {
        Ok(only) => only,
        Err(AllEqualValueError(None)) => Type::Unknown,
        Err(_) => [Type::Decimal, Type::Timestamp, Type::TimeOfDay, Type::Boolean]
            .into_iter()
            .find(is_most)
            .unwrap_or(Type::Text),
    }
}

/// One type for all numbers, and one for all dates.
pub fn family(kind: Type) -> Type {
    match kind {
        Type::Integer => Type::Decimal,
        Type::Date => Type::Timestamp,
        kind => kind,
    }
}
