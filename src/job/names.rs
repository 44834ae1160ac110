//! Resolving a column's name or number, as the user typed it, to the column.

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::filter::Condition;
use super::side::{Pair, Side};
use super::spec::{Column, Job};
use crate::text::{closest, counted, fit};
use crate::value::{Period, find_name, same_name};

/// Columns that every side has, numbered after its own.
pub const VIRTUAL_COLUMNS: [&str; 2] = ["_file", "_line"];

/// Where a value of the result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A part of the key, from whichever side is present.
    Key(usize),
    Of(Side, usize),
}

/// What a job asks of one side's columns, which is evidence of how its files are written.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Names that the side must have, and names that either side may have.
    pub certain: Vec<String>,
    pub possible: Vec<String>,
    /// The highest column number that the job uses.
    pub width: usize,
    /// The name or number of the key's first column.
    pub key: Option<String>,
    /// Whether a line with no partner adds to the result.
    pub keeps_unmatched: bool,
}

impl Demands {
    pub fn new(job: &Job, side: Side) -> Self {
        let (numbered, named): (Vec<_>, Vec<_>) = mentions(job, side).partition(|(name, _)| position(name).is_some());
        let declared = &job.side(side).columns;
        // Declared columns may go by other names in a file.
        let is_certain = |(_, is_this_side): &(&str, bool)| *is_this_side && declared.is_empty();
        let (certain, possible): (Vec<_>, Vec<_>) = named.into_iter().partition(is_certain);
        let possible = possible.iter().map(|(name, _)| *name).chain(declared.iter().map(|column| &*column.name));
        let numbers = numbered.iter().filter(|(_, is_this_side)| *is_this_side).filter_map(|(name, _)| position(name));
        Self {
            certain: certain.iter().map(|(name, _)| (*name).into()).unique().collect(),
            possible: possible.unique().map(str::to_owned).collect(),
            width: numbers.max().map_or(0, |last| last + 1).max(job.side(side).read.columns.len()),
            key: mentions(job, side).next().filter(|_| !job.has_one_input()).map(|(name, _)| name.into()),
            keeps_unmatched: job.has_one_input() || job.how.keeps(side, false),
        }
    }

    /// The index of the key's first column: from its number if it is given by number, else by its name in `names`.
    pub fn key_among<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Option<usize> {
        position(self.key.as_ref()?).or_else(|| find_name(self.key.as_ref()?, names))
    }
}

/// Resolves names against the columns of both sides.
pub struct Names<'a> {
    job: &'a Job,
    columns: Pair<&'a [Column]>,
    pub key: Pair<Vec<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(job: &'a Job, columns: Pair<&'a [Column]>) -> Result<Self> {
        let mut names = Self { job, columns, key: Pair::default() };
        if job.has_one_input() {
            return Ok(names);
        }
        let typed = key_names(&job.on);
        names.key = Pair::try_from_fn(|side| {
            let column = |name: &&str| names.column(side, names.unqualified(side, name).unwrap_or(name));
            typed[side].iter().map(column).collect::<Result<Vec<_>>>()
        })?;
        let (left, right) = (names.key.left.len(), names.key.right.len());
        ensure!(left == right, "--on {} has {} on the left and {right} on the right", job.on, counted(left, "column"));
        Ok(names)
    }

    /// Columns for a side with no lines: whichever the job asks for and the other side lacks.
    pub fn asked_of(job: &Job, side: Side, other: &[Column]) -> Vec<Column> {
        let is_elsewhere = |name: &str| {
            position(name).is_some_and(|index| index < other.len())
                || other
                    .iter()
                    .map(|column| column.name.as_str())
                    .chain(VIRTUAL_COLUMNS)
                    .any(|known| same_name(known, name))
        };
        let asked: Vec<&str> = mentions(job, side)
            .filter(|(name, is_certain)| *is_certain || !is_elsewhere(name))
            .map(|(name, _)| name)
            .collect();
        let numbered = asked.iter().filter_map(|name| position(name)).max().map_or(0, |last| last + 1);
        let named = asked.iter().filter(|name| position(name).is_none()).unique().map(|name| Column::named(*name));
        (1..=numbered).map(|number| Column::named(format!("c{number}"))).chain(named).collect()
    }

    pub fn field(&self, name: &str) -> Result<Field> {
        let name = name.trim();
        let found = Pair::from_fn(|side| self.find(side, name));
        if found == Pair::new(None, None) {
            for side in Side::BOTH {
                if let Some(column) = self.unqualified(side, name) {
                    return Ok(Field::Of(side, self.column(side, column)?));
                }
            }
        }
        let part = |side| self.key[side].iter().position(|column| Some(*column) == found[side]);
        let parts = Pair::from_fn(part);
        let left_wins = VIRTUAL_COLUMNS.iter().any(|known| same_name(known, name)) || !self.job.how.keeps_right();
        match (found.left, found.right, parts.left, parts.right) {
            (_, None, Some(part), _) | (None, _, _, Some(part)) => Ok(Field::Key(part)),
            (_, _, Some(left), Some(right)) if left == right => Ok(Field::Key(left)),
            (Some(column), None, ..) => Ok(Field::Of(Side::Left, column)),
            (None, Some(column), ..) => Ok(Field::Of(Side::Right, column)),
            (Some(column), Some(_), ..) if left_wins => Ok(Field::Of(Side::Left, column)),
            (Some(left), Some(right), ..) => {
                let columns = Pair::new(left, right);
                let is_as_typed = |side: &Side| self.names(*side).nth(columns[*side]) == Some(name);
                match Side::BOTH.into_iter().filter(is_as_typed).exactly_one() {
                    Ok(side) if !self.columns.left[left].name.eq_ignore_ascii_case(&self.columns.right[right].name) => {
                        Ok(Field::Of(side, columns[side]))
                    }
                    _ => bail!("both sides have a column {name}; write left.{name} or right.{name}"),
                }
            }
            (None, None, ..) => self.renamed_right(name).ok_or_else(|| self.unknown(name, &Side::BOTH)),
        }
    }

    /// Whether `value` is a side's name, a point and one of that side's columns, as `right.amount` is.
    pub fn is_qualified_column(&self, value: &str) -> bool {
        Side::BOTH
            .into_iter()
            .any(|side| strip_side(self.job, side, value).is_some_and(|it| self.find(side, it).is_some()))
    }

    /// A right column by the name that it has in output.
    fn renamed_right(&self, name: &str) -> Option<Field> {
        Some(Field::Of(Side::Right, self.find(Side::Right, name.strip_suffix("_right")?)?))
    }

    fn unqualified<'n>(&self, side: Side, name: &'n str) -> Option<&'n str> {
        strip_side(self.job, side, name).filter(|_| self.find(side, name).is_none())
    }

    fn column(&self, side: Side, name: &str) -> Result<usize> {
        self.find(side, name).ok_or_else(|| self.unknown(name, &[side]))
    }

    fn find(&self, side: Side, name: &str) -> Option<usize> {
        let by_number = position(name).filter(|index| *index < self.columns[side].len());
        let by_name = || self.names(side).position(|known| known == name);
        let respelled = || find_name(name, self.names(side));
        if name.starts_with('c') { by_name().or(by_number) } else { by_number.or_else(by_name) }.or_else(respelled)
    }

    fn names(&self, side: Side) -> impl Iterator<Item = &str> + Clone {
        self.columns[side].iter().map(|column| column.name.as_str()).chain(VIRTUAL_COLUMNS)
    }

    fn unknown(&self, name: &str, sides: &[Side]) -> anyhow::Error {
        let prefix = if let [side] = sides { format!("the {} side has no", side.word()) } else { "there is no".into() };
        let close = closest(name, sides.iter().flat_map(|side| self.names(*side)));
        if let Some(meant) = close.filter(|_| position(name).is_none()) {
            let advice = if meant.contains("\\x") { " Its name is not UTF-8, so set --encoding" } else { "" };
            return anyhow!("{prefix} column {name}; did you mean {meant}?{advice}");
        }
        let list = |side: &Side| {
            let names: Vec<&str> = self.columns[*side].iter().map(|column| column.name.as_str()).collect();
            format!("{} has {}", if self.job.has_one_input() { "it" } else { side.word() }, fit(&names.join(", "), 200))
        };
        let sides = if self.job.has_one_input() { &[Side::Left] } else { sides };
        let lists: Vec<String> = sides.iter().map(list).collect();
        anyhow!(
            "{prefix} column {name} ({}); if that is wrong, set --sep, --header, --encoding or --input-format",
            lists.join("; ")
        )
    }
}

/// The columns that `job` may mean on `side`, each with whether it can mean no other side.
fn mentions(job: &Job, side: Side) -> impl Iterator<Item = (&str, bool)> {
    let results = job.select.iter().chain(&job.group_by).map(String::as_str);
    let measured = job.measures.iter().filter_map(|measure| measure.column());
    let filtered = job.filters.iter().filter_map(|condition| Some(Condition::split(condition).ok()?.0));
    let keys = key_names(&job.on)[side].clone().into_iter().filter(|name| !name.is_empty()).map(|name| (name, true));
    let column = |name| Period::split(name).map_or(str::trim(name), |(_, column)| column);
    keys.chain(results.chain(measured).chain(filtered).map(move |name| (column(name), job.has_one_input())))
        .filter(move |_| side == Side::Left || !job.has_one_input())
        .filter(move |(name, _)| strip_side(job, side.other(), name).is_none())
        .map(move |(name, is_key)| strip_side(job, side, name).map_or((name, is_key), |column| (column, true)))
}

/// The names on each side of `a,b=c,d`. Without `=`, both sides use the same ones.
fn key_names(on: &str) -> Pair<Vec<&str>> {
    let split = |names| str::split(names, ',').map(str::trim).collect::<Vec<_>>();
    if on.matches('=').count() > 1 {
        let pairs = split(on).into_iter().map(|pair| pair.split_once('=').unwrap_or((pair, pair)));
        let (left, right) = pairs.map(|(left, right)| (left.trim(), right.trim())).unzip();
        return Pair::new(left, right);
    }
    let (left, right) = on.split_once('=').unwrap_or((on, on));
    Pair::new(split(left), split(right))
}

fn strip_side<'n>(job: &Job, side: Side, name: &'n str) -> Option<&'n str> {
    let (prefix, column) = name.split_once('.')?;
    let known = [side.word(), &side.word()[..1], job.side(side).name.as_deref().unwrap_or(side.word())];
    known.iter().any(|known| same_name(known, prefix)).then_some(column)
}

/// The index that `3` or `c3` stands for.
fn position(name: &str) -> Option<usize> {
    name.strip_prefix('c').unwrap_or(name).parse::<usize>().ok().filter(|number| *number <= 1024)?.checked_sub(1)
}
