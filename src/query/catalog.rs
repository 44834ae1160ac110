//! The tables that a query can name, and the types of their columns.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::quoting::quoted_name;
use crate::engine::BoundJob;
use crate::input::{Input, ScanOptions, scan};
use crate::job::{Output, Pair, Plan, Side, SidePlan};
use crate::value::{Spelling, Style, Type, same_name};

pub const FILE: &str = "_file";
pub const LINE: &str = "_line";
const SAMPLE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TableId {
    Side(Side),
    Joined,
    Keys,
    Problems,
}

impl TableId {
    pub const ALL: [Self; 5] =
        [Self::Side(Side::Left), Self::Side(Side::Right), Self::Joined, Self::Keys, Self::Problems];
}

/// A table's description, for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableInfo {
    id: TableId,
    pub name: String,
    pub aliases: Vec<String>,
    pub about: String,
    /// Each name, with a word for its type.
    pub columns: Vec<(String, &'static str)>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Its type, unless its values prove it to be text.
    pub kind: Type,
    pub style: Style,
    /// How it is spelled if it is text.
    pub spelling: Spelling,
    pub is_key: bool,
    /// The side and column that it is read from.
    pub origin: Option<(Side, usize)>,
    /// The field's own index, or for a twin the index of its original. Twins come after all other fields.
    pub source: usize,
    /// The index of a field with the same values: as text if these have a type, and as numbers if they are digits.
    pub twin: Option<usize>,
}

impl Field {
    fn new(name: impl Into<String>, kind: Type) -> Self {
        let (name, style, spelling) = (name.into(), Style::of(kind), Spelling::default());
        Self { name, kind, style, spelling, is_key: false, origin: None, source: 0, twin: None }
    }

    fn of_column(plan: &SidePlan, side: Side, column: usize) -> Self {
        let (mut style, is_key) = (plan.style(column).clone(), plan.key_part(column).is_some());
        let spelling = match is_key {
            true => plan.spellings[column].clone().loosened(false),
            false => plan.value_spelling(column),
        };
        let kind = match style.kind {
            kind if !is_key || !kind.is_number() => kind,
            _ if let (Some(mark), true) =
                (style.whole_under, spelling.keeps_digits() || style.kind == Type::Integer) =>
            {
                style.mark = mark;
                Type::Integer
            }
            // 1.1 and 1.10 are two keys.
            _ => Type::Text,
        };
        let origin = Some((side, column));
        Self { style, spelling, is_key, origin, ..Self::new(plan.column_name(column), kind) }
    }

    fn as_twin(&self) -> Option<Self> {
        match self.kind {
            Type::Text if self.style.is_padded || self.style.kind.is_number() => {
                Some(Self { kind: Type::Decimal, is_key: false, ..self.clone() })
            }
            kind if kind.is_text() || (kind.is_number() && !self.is_key) => None,
            _ => Some(Self { kind: Type::Text, spelling: Spelling::text(self.spelling.is_lowercase), ..self.clone() }),
        }
    }

    /// Whether lines are left out, when a query computes with it, for values that lack its type. Otherwise such a
    /// value makes the column text.
    pub fn can_be_checked(&self) -> bool {
        !self.kind.is_text() && self.kind != Type::Boolean && !(self.is_key && self.kind.is_number())
    }
}

pub struct Catalog {
    /// `asked` is the job as it was given; `bound` is that job with the join's rows as its result.
    pub asked: Arc<BoundJob>,
    pub bound: BoundJob,
    /// What `--table` called it.
    pub name: Option<String>,
    pub infos: Vec<TableInfo>,
    fields: Vec<Vec<Field>>,
    /// Roughly how many lines each side has; 0 for a pipe.
    pub lines: Pair<u64>,
}

impl Catalog {
    /// Reads the start of each side. With a `name`, it has one table of that name, from the job's only input.
    pub fn new(bound: &BoundJob, name: Option<&str>) -> Self {
        // A pipe is read for the sample, and again for each table.
        Side::BOTH.into_iter().for_each(|side| bound.inputs[side].keep_pipes());
        let plan = bound.plan.as_rows().expect("a join that has a plan has rows");
        let sides = Pair::from_fn(|side| {
            let own = &plan.sides[side];
            (0..own.spellings.len()).map(|column| Field::of_column(own, side, column)).collect_vec()
        });

        let Output::Rows(row) = &plan.output else { unreachable!("the plan was made for rows") };
        let virtuals = (plan.sides.left.columns.len()..sides.left.len()).map(|column| (Side::Left, column));
        let names = plan.header.iter().map(String::as_str).chain([FILE, LINE]);
        let renamed =
            |((side, column), name): ((Side, usize), &str)| Field { name: name.into(), ..sides[side][column].clone() };
        let joined = row.iter().map(|field| plan.column_of(*field)).chain(virtuals).zip(names).map(renamed).collect();
        let keys = key_fields(&plan, &sides);

        let mut fields = vec![sides.left, sides.right, joined, keys, problem_fields()];
        fields.iter_mut().for_each(|fields| rename_duplicates(fields));
        let is_there = |table: &TableId| match table {
            TableId::Side(Side::Left) => true,
            TableId::Problems => name.is_none(),
            _ => !plan.has_one_input(),
        };
        let tables = TableId::ALL.into_iter().filter(is_there);
        let infos = tables.map(|table| describe(&plan, table, name, &fields[table_index(table)])).collect();
        fields.iter_mut().for_each(add_twins);
        let lines = Pair::from_fn(|side| estimate_lines(&bound.inputs[side]));
        Self {
            asked: Arc::new(bound.clone()),
            bound: BoundJob { plan, ..bound.clone() },
            name: name.map(str::to_owned),
            infos,
            fields,
            lines,
        }
    }

    pub fn fields(&self, table: TableId) -> &[Field] {
        &self.fields[table_index(table)]
    }

    pub fn fields_of<'c>(&'c self, wanted: &'c Wanted) -> impl Iterator<Item = &'c Field> {
        wanted.iter().flat_map(|(table, columns)| columns.iter().map(|column| &self.fields(*table)[*column]))
    }

    pub fn info(&self, table: TableId) -> &TableInfo {
        self.infos.iter().find(|info| info.id == table).expect("the table was found here")
    }

    pub fn find(&self, name: &str) -> Option<TableId> {
        self.infos.iter().find(|info| info.names().any(|known| same_name(known, name))).map(|info| info.id)
    }
}

impl TableInfo {
    /// A query for the table's first rows, with the line that each came from.
    pub fn first_rows(&self, rows: usize) -> String {
        let has_lines = self.columns.last().is_some_and(|(name, _)| name == LINE);
        let line_columns = if has_lines { format!(", {FILE}, {LINE}") } else { String::new() };
        format!("select *{line_columns} from {} limit {rows}", quoted_name(&self.name))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }
}

fn table_index(table: TableId) -> usize {
    TableId::ALL.iter().take_while(|other| **other != table).count()
}

fn estimate_lines(input: &Input) -> u64 {
    let options = ScanOptions { threads: 1, chunk_bytes: SAMPLE_BYTES, byte_limit: SAMPLE_BYTES, ..Default::default() };
    let first = input.files.iter().find(|file| file.source.size() != Some(0));
    let start = Input { files: first.into_iter().map(Arc::clone).collect(), ..input.clone() };
    let size = input.size().unwrap_or(0);
    let estimates = scan(
        &start,
        &options,
        || 0,
        |lines, batch, _| {
            *lines = size.saturating_mul(batch.lines.into()) / batch.raw().len().max(1) as u64;
            Ok(())
        },
    );
    // A file that cannot be read says so when a query reads it.
    estimates.unwrap_or_default().pop().unwrap_or(0)
}

/// The keys have been respelled already, so they have their type's plain style.
fn key_fields(plan: &Plan, sides: &Pair<Vec<Field>>) -> Vec<Field> {
    let part = |column: &usize| {
        let Field { name, kind, style, .. } = &sides.left[*column];
        let style = Style { order: style.order, zone: style.zone, ..Style::of(*kind) };
        Field { style, is_key: true, ..Field::new(name, *kind) }
    };
    let counts = ["left_lines", "right_lines", "reducer"].map(|name| Field::new(name, Type::Integer));
    plan.sides.left.key.iter().map(part).chain(counts).collect()
}

fn add_twins(fields: &mut Vec<Field>) {
    for source in 0..fields.len() {
        fields[source].source = source;
        if let Some(twin) = fields[source].as_twin() {
            fields[source].twin = Some(fields.len());
            fields.push(twin);
        }
    }
}

fn problem_fields() -> Vec<Field> {
    let field = |name| Field::new(name, if name == LINE { Type::Integer } else { Type::Text });
    ["side", FILE, LINE, "severity", "kind", "message", "text"].map(field).into()
}

/// A file may have a column with the name of one that is added here. The added one keeps the name.
fn rename_duplicates(fields: &mut [Field]) {
    for index in 0..fields.len() {
        if fields[index + 1..].iter().any(|later| later.name == fields[index].name) {
            fields[index].name += &format!("_{}", index + 1);
        }
    }
}

fn describe(plan: &Plan, table: TableId, name: Option<&str>, fields: &[Field]) -> TableInfo {
    let (names, about) = match table {
        TableId::Side(_) if plan.has_one_input() => (vec![name.unwrap_or("l")], "the input's lines".into()),
        TableId::Side(side) => {
            let own = plan.sides[side].name.as_str();
            let reserved = ["l", "r", "joined", "keys", "problems", &plan.sides[side.other()].name];
            let own = Some(own).filter(|own| !reserved.iter().any(|name| same_name(name, own)));
            (own.into_iter().chain([&side.word()[..1]]).collect(), format!("the lines of the {} side", side.word()))
        }
        TableId::Joined => (vec!["joined"], format!("the rows of the {}", plan.summary())),
        TableId::Keys => (vec!["keys"], "each key, with its lines on each side and its reducer".into()),
        TableId::Problems => (vec!["problems"], "each malformed or suspicious line".into()),
    };
    TableInfo {
        id: table,
        name: names[0].into(),
        aliases: names[1..].iter().map(ToString::to_string).collect(),
        about,
        columns: fields.iter().map(|field| (field.name.clone(), field.kind.word())).collect(),
    }
}

/// The columns of each table that a query uses.
pub type Wanted = BTreeMap<TableId, BTreeSet<usize>>;
