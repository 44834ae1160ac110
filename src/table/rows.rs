//! The interface of a table, and what its headings and rows hold.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::engine::{Keys, PART_END};
use crate::input::LineId;
use crate::value::{Style, Type};

pub type SharedTable = Arc<dyn Table>;

/// Rows are made on demand, and may need reading from the files.
pub trait Table: Send + Sync {
    fn headings(&self) -> Vec<Heading>;

    fn row_count(&self) -> u64;

    /// Fills in each of `rows`, which ascend, and passes it on.
    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()>;

    fn entries(&self, rows: Range<u64>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let rows: Vec<u64> = (rows.start..rows.end.min(self.row_count())).collect();
        self.visit(&rows, &mut Entries::new(&mut |entry| entries.push(entry.clone())))?;
        Ok(entries)
    }

    /// Gives `take` one column of `rows`, some at a time, with [`NO_VALUE`] for a row that does not follow the columns.
    fn visit_column(&self, rows: &[u64], column: usize, take: &mut dyn FnMut(&Keys)) -> Result<()> {
        column_by_entries(self, rows, column).map(|values| take(&values))
    }

    /// Those of `rows` in which some cell holds the text.
    fn rows_holding(&self, rows: &[u64], sought: &SoughtText) -> Result<Vec<u64>> {
        rows_where(self, rows, |entry| sought.is_in_row(entry))
    }
}

/// No text has this byte.
pub const NO_VALUE: &[u8] = &[PART_END];

/// What [`Table::visit_column`] gave, as a value.
#[inline]
pub fn value_in(given: &[u8]) -> &[u8] {
    if let [PART_END] = given { b"" } else { given }
}

pub fn column_by_entries(table: &(impl Table + ?Sized), rows: &[u64], column: usize) -> Result<Keys> {
    let mut values = Keys::default();
    let mut add =
        |entry: &Entry| values.push(if entry.lacks(column) { NO_VALUE } else { entry.cell(column).as_bytes() });
    table.visit(rows, &mut Entries::new(&mut add))?;
    Ok(values)
}

pub fn rows_where(table: &(impl Table + ?Sized), rows: &[u64], is_kept: impl Fn(&Entry) -> bool) -> Result<Vec<u64>> {
    let (mut kept, mut numbers) = (Vec::new(), rows.iter());
    table.visit(rows, &mut Entries::new(&mut |entry| kept.extend(numbers.next().filter(|_| is_kept(entry)))))?;
    Ok(kept)
}

pub struct SoughtText<'t> {
    pub text: &'t str,
    /// It is typed in lower case.
    pub ignores_case: bool,
}

impl<'t> SoughtText<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, ignores_case: text.chars().any(char::is_lowercase) && !text.chars().any(char::is_uppercase) }
    }

    pub fn is_in(&self, cell: &str) -> bool {
        cell.contains(self.text)
            || (self.ignores_case && cell.chars().any(char::is_uppercase) && cell.to_lowercase().contains(self.text))
    }

    pub fn is_in_row(&self, entry: &Entry) -> bool {
        self.is_in(&entry.text) && entry.cells().any(|cell| self.is_in(cell))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    pub name: String,
    pub role: Role,
    /// How the column writes any numbers that it holds.
    pub style: Style,
    /// The job compares its values in lower case.
    pub is_lowercased: bool,
    /// Its numbers are a query's results, and may be shown rounded.
    pub is_computed: bool,
}

/// What a column holds, which decides how it is aligned and coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    /// Text that is shown only where the other columns leave room.
    Aside,
    Number,
    /// Where something is: a file, a line of one, or a reducer.
    Place,
    /// The number of a line or a reducer, which stays in view while the other columns scroll.
    Ordinal,
    Key,
    /// The tag that says which input the row comes from.
    Tag,
    /// The reducer's flag for an input.
    Flag(usize),
    /// What a key adds to the result.
    Outcome,
}

impl Role {
    pub fn named(self, name: impl Into<String>) -> Heading {
        Heading {
            name: name.into(),
            role: self,
            is_lowercased: false,
            is_computed: false,
            style: Style::of(if self == Self::Number { Type::Decimal } else { Type::Unknown }),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    /// It has no part in the result.
    Faint,
    Warning,
    Error,
}

/// What a row stands for, and so what opening it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    Nothing,
    Line(LineId),
    Key(u32),
    Subject(u32),
}

/// One row of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    text: String,
    ends: Vec<usize>,
    /// The columns whose flag is set, or whose outcome adds something.
    marked: Vec<usize>,
    pub tone: Tone,
    pub link: Link,
    /// The input that it comes from.
    pub input: Option<usize>,
    /// Its last cell is not a value of that column, and runs on to the table's edge.
    pub runs_on: bool,
    /// The parts of cells that make the key, each as a column and a byte range.
    pub lit: Vec<(usize, Range<usize>)>,
    /// Its size as a share of the table's largest.
    pub bar: Option<f64>,
}

impl Entry {
    #[inline]
    pub fn text(&mut self, cell: &str) -> &mut Self {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
        self
    }

    #[inline]
    pub fn number(&mut self, cell: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(cell))
    }

    pub fn shown(&mut self, cell: impl Display) -> &mut Self {
        _ = write!(self.text, "{cell}");
        self.text("")
    }

    pub fn flag(&mut self, is_set: bool) -> &mut Self {
        self.marked_if(is_set, if is_set { "yes" } else { "no" })
    }

    /// Adds a [`Role::Flag`] or [`Role::Outcome`] cell, which stands out if `is_marked`.
    pub fn marked_if(&mut self, is_marked: bool, cell: &str) -> &mut Self {
        self.marked.extend(is_marked.then_some(self.ends.len()));
        self.text(cell)
    }

    pub fn is_marked(&self, column: usize) -> bool {
        self.marked.contains(&column)
    }

    /// Empty past the row's last cell.
    pub fn cell(&self, column: usize) -> &str {
        let start = column.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before));
        start.zip(self.ends.get(column)).map_or("", |(start, end)| &self.text[*start..*end])
    }

    /// The cell, or nothing if it is the last of a row that [`Self::runs_on`].
    pub fn value(&self, column: usize) -> &str {
        if self.lacks(column) { "" } else { self.cell(column) }
    }

    fn lacks(&self, column: usize) -> bool {
        self.runs_on && column + 1 >= self.ends.len()
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len()).map(|column| self.cell(column))
    }
}

/// Takes a table's rows one at a time, through one reused [`Entry`].
pub struct Entries<'a> {
    entry: Entry,
    take: &'a mut dyn FnMut(&Entry),
}

impl<'a> Entries<'a> {
    pub fn new(take: &'a mut dyn FnMut(&Entry)) -> Self {
        Self { entry: Entry::default(), take }
    }

    #[inline]
    pub fn add(&mut self, fill: impl FnOnce(&mut Entry)) {
        let entry = &mut self.entry;
        entry.text.clear();
        entry.ends.clear();
        entry.marked.clear();
        entry.lit.clear();
        (entry.tone, entry.link, entry.input, entry.runs_on, entry.bar) =
            (Tone::Plain, Link::Nothing, None, false, None);
        fill(entry);
        (self.take)(entry);
    }

    pub fn pass(&mut self, entry: &Entry) {
        (self.take)(entry);
    }
}

/// A table whose rows need no file: a function fills in each from its number.
pub struct Computed<F> {
    headings: Vec<Heading>,
    row_count: u64,
    fill: F,
}

pub fn computed(
    headings: Vec<Heading>,
    row_count: usize,
    fill: impl Fn(usize, &mut Entry) + Send + Sync + 'static,
) -> SharedTable {
    Arc::new(Computed { headings, row_count: row_count as u64, fill })
}

impl<F: Fn(usize, &mut Entry) + Send + Sync> Table for Computed<F> {
    fn headings(&self) -> Vec<Heading> {
        self.headings.clone()
    }

    fn row_count(&self) -> u64 {
        self.row_count
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        rows.iter().for_each(|row| out.add(|entry| (self.fill)(*row as usize, entry)));
        Ok(())
    }
}

/// `size` as a share of `largest`, for [`Entry::bar`].
pub fn share(size: f64, largest: f64) -> Option<f64> {
    Some(if largest > 0.0 { (size / largest).clamp(0.0, 1.0) } else { 0.0 })
}
