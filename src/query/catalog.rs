//! The tables that a query can name, and the types of their columns.

use std::sync::Arc;

use itertools::Itertools;

use super::column::{Evidence, Type};
use crate::input::{Input, ScanOptions, scan};
use crate::job::{Column, ColumnType, Output, Pair, Plan, Side};
use crate::join::Task;
use crate::text::{Decimal, DecimalMark};

pub const FILE: &str = "_file";
pub const LINE: &str = "_line";
const SAMPLE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Side(Side),
    Joined,
    Keys,
    Problems,
}

impl Table {
    pub const ALL: [Self; 5] =
        [Self::Side(Side::Left), Self::Side(Side::Right), Self::Joined, Self::Keys, Self::Problems];
}

/// A table, as a person is told of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableInfo {
    pub name: String,
    pub aliases: Vec<String>,
    pub about: String,
    /// Each name, with a word for its type.
    pub columns: Vec<(String, &'static str)>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub kind: Type,
    pub lowercase: bool,
    /// The decimal marks of the files that it comes from.
    pub marks: Vec<DecimalMark>,
}

impl Field {
    fn new(name: impl Into<String>, kind: Type) -> Self {
        Self { name: name.into(), kind, lowercase: false, marks: vec![DecimalMark::Point] }
    }
}

pub struct Catalog {
    /// The task with the join's rows as its result.
    pub task: Task,
    pub infos: Vec<TableInfo>,
    fields: Vec<Vec<Field>>,
    /// The side and column that each column of `joined` is.
    pub joined: Vec<(Side, usize)>,
    /// Roughly how many lines each side has; 0 for a pipe.
    pub lines: Pair<u64>,
}

impl Catalog {
    /// Reads the start of each side.
    pub fn new(task: &Task) -> Self {
        // A pipe is read for the sample, and again for each table.
        task.sources().filter(|source| source.is_pipe()).for_each(|source| source.keep());
        let plan = task.plan.as_rows().expect("a join that has a plan has rows");
        let samples = Pair::from_fn(|side| sample(&task.inputs[side]));
        let sides = Pair::from_fn(|side| side_fields(&plan, side, &task.inputs[side], &samples[side].columns));

        let Output::Rows(row) = &plan.output else { unreachable!("the plan was made for rows") };
        let virtuals = (plan.sides.left.columns.len()..sides.left.len()).map(|column| (Side::Left, column));
        let joined = row.iter().map(|field| plan.column_of(*field)).chain(virtuals).collect_vec();
        let names = plan.header.iter().map(String::as_str).chain([FILE, LINE]);
        let renamed = |(&(side, column), name): (&(Side, usize), &str)| Field {
            name: name.into(),
            ..sides[side][column].clone()
        };
        let joined_fields = joined.iter().zip(names).map(renamed).collect();

        let mut fields = vec![sides.left, sides.right, joined_fields, key_fields(&plan), problem_fields()];
        fields.iter_mut().for_each(|fields| part_equal_names(fields));
        let infos = Table::ALL.iter().zip(&fields).map(|(table, fields)| describe(&plan, *table, fields)).collect();
        let lines = Pair::from_fn(|side| {
            let Sample { lines, bytes, .. } = samples[side];
            task.inputs[side].size().unwrap_or(0).saturating_mul(lines) / bytes.max(1)
        });
        Self { task: Task { plan, ..task.clone() }, infos, fields, joined, lines }
    }

    pub fn fields(&self, table: Table) -> &[Field] {
        &self.fields[place(table)]
    }

    pub fn info(&self, table: Table) -> &TableInfo {
        &self.infos[place(table)]
    }

    pub fn find(&self, name: &str) -> Option<Table> {
        Table::ALL.into_iter().find(|table| self.info(*table).names().any(|known| same_name(known, name)))
    }
}

impl TableInfo {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }
}

pub fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn place(table: Table) -> usize {
    Table::ALL.iter().take_while(|other| **other != table).count()
}

#[derive(Default)]
struct Sample {
    columns: Vec<Evidence>,
    lines: u64,
    bytes: u64,
}

fn sample(input: &Input) -> Sample {
    let options = ScanOptions { threads: 1, chunk_bytes: SAMPLE_BYTES, byte_limit: SAMPLE_BYTES, ..Default::default() };
    let first = input.files.iter().find(|file| file.source.size() != Some(0));
    let start = Input { files: first.into_iter().map(Arc::clone).collect(), ..input.clone() };
    let blank = || Sample { columns: vec![Evidence::default(); input.columns.len()], ..Sample::default() };
    let samples = scan(&start, &options, blank, |sample, batch, _| {
        (sample.lines, sample.bytes) = (batch.lines.into(), batch.raw().len() as u64);
        for (column, evidence) in sample.columns.iter_mut().enumerate() {
            let reader = batch.column(column);
            batch
                .rows
                .iter()
                .map(|row| reader.get(*row))
                .for_each(|value| evidence.add(value, Decimal::parse(value, batch.file.dialect.decimal)));
        }
        Ok(())
    });
    // A file that cannot be read says so when a query reads it.
    samples.unwrap_or_default().pop().unwrap_or_else(blank)
}

fn side_fields(plan: &Plan, side: Side, input: &Input, sample: &[Evidence]) -> Vec<Field> {
    let mut marks = input.files.iter().map(|file| file.dialect.decimal).collect_vec();
    marks.sort_by_key(|mark| *mark as u8);
    marks.dedup();
    let field = |(index, (column, evidence)): (usize, (&Column, &Evidence))| {
        let kind = match column.kind {
            _ if plan.sides[side].key_part(index).is_some() || evidence.has_leading_zeros => Type::Text,
            ColumnType::Word | ColumnType::FreeText => Type::Text,
            ColumnType::Integer => Type::Integer,
            ColumnType::Text => evidence.verdict(),
        };
        Field { name: column.name.clone(), kind, lowercase: column.lowercase, marks: marks.clone() }
    };
    let own = plan.sides[side].columns.iter().zip(sample).enumerate().map(field);
    own.chain([Field::new(FILE, Type::Text), Field::new(LINE, Type::Count)]).collect()
}

fn key_fields(plan: &Plan) -> Vec<Field> {
    let parts = plan.key_names(Side::Left).into_iter().map(|name| Field::new(name, Type::Text));
    parts.chain(["left_lines", "right_lines", "reducer"].map(|name| Field::new(name, Type::Count))).collect()
}

fn problem_fields() -> Vec<Field> {
    let field = |name| Field::new(name, if name == LINE { Type::Count } else { Type::Text });
    ["side", FILE, LINE, "severity", "kind", "message", "text"].map(field).into()
}

/// A file may have a column with the name of one that is added here. The added one keeps it.
fn part_equal_names(fields: &mut [Field]) {
    for index in 0..fields.len() {
        if fields[index + 1..].iter().any(|later| later.name == fields[index].name) {
            fields[index].name += &format!("_{}", index + 1);
        }
    }
}

fn describe(plan: &Plan, table: Table, fields: &[Field]) -> TableInfo {
    let (names, about) = match table {
        Table::Side(side) => {
            let own = plan.sides[side].name.as_str();
            let reserved = ["l", "r", "joined", "keys", "problems", &plan.sides[side.other()].name];
            let own = Some(own).filter(|own| !reserved.iter().any(|name| same_name(name, own)));
            (own.into_iter().chain([&side.word()[..1]]).collect(), format!("the lines of the {} side", side.word()))
        }
        Table::Joined => (vec!["joined"], format!("the rows of the {}", plan.summary())),
        Table::Keys => (vec!["keys"], "each key, with its lines on each side and its reducer".into()),
        Table::Problems => (vec!["problems"], "each malformed or suspicious line".into()),
    };
    TableInfo {
        name: names[0].into(),
        aliases: names[1..].iter().map(ToString::to_string).collect(),
        about,
        columns: fields.iter().map(|field| (field.name.clone(), field.kind.word())).collect(),
    }
}
