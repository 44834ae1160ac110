//! A job with every name resolved to a column number.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::filter::Condition;
use super::how::How;
use super::measure::{Fold, MeasureSpec};
use super::names::{Field, Names};
use super::side::{Pair, Side};
use super::side_plan::SidePlan;
use super::spec::{Column, Job, MAX_REDUCERS, Matching, PlainForm};
use crate::text::{listed, plural};
use crate::value::{Period, Spelling, Style};

#[derive(Clone, Debug)]
pub struct Plan {
    pub job: Job,
    /// With one input, every line stands alone, as in an anti join with an empty side; and its key is its group.
    pub how: How,
    pub sides: Pair<SidePlan>,
    pub output: Output,
    pub averages: Vec<Average>,
    /// The names of the result's columns.
    pub header: Vec<String>,
    pub drill: DrillPlan,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Rows(Vec<Field>),
    Totals { groups: Vec<Field>, measures: Vec<Measure> },
}

/// The indexes of the measures that an average is made of. The count comes after those that are printed.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    pub sum: usize,
    pub count: usize,
}

/// A [`MeasureSpec`] with its column found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Count,
    /// The nth of a side's [`SidePlan::measured`] columns.
    Folded(Fold, Side, usize),
    Distinct(Field),
}

impl Measure {
    /// Whether the totals of parts of the input add up to the total of all of it.
    pub fn is_additive(self) -> bool {
        matches!(self, Self::Count | Self::Folded(Fold::Sum, ..))
    }

    /// How parts of a total are combined. Counts add up.
    #[inline]
    pub fn fold(self) -> Fold {
        if let Self::Folded(fold, ..) = self { fold } else { Fold::Sum }
    }
}

#[derive(Clone, Debug, Default)]
pub struct DrillPlan {
    /// The part of the key that totals are broken down by; the whole key if none.
    pub part: Option<usize>,
    pub noun: String,
    pub label: Option<(Side, usize)>,
    pub rank: Option<(Side, usize)>,
}

impl Plan {
    pub fn new(job: Job, columns: Pair<&[Column]>) -> Result<Self> {
        Self::untyped(job, columns)?.typed()
    }

    /// Finds the job's columns. [`Self::typed`] finishes the plan, once their styles are settled.
    pub fn untyped(job: Job, columns: Pair<&[Column]>) -> Result<Self> {
        ensure!((1..=MAX_REDUCERS).contains(&job.reducers), "the number of reducers must be from 1 to {MAX_REDUCERS}");
        ensure!(job.top.is_none() || !job.group_by.is_empty(), "--top chooses among totals, so it needs --group-by");
        let names = Names::new(&job, columns)?;
        let sides = Pair::from_fn(|side| SidePlan::new(&job, side, columns[side], names.key[side].clone()));
        ensure!(sides.left.tag != sides.right.tag, "both sides have the tag {}; they must differ", sides.left.tag);
        let mut plan = Self {
            job: job.clone(),
            how: if job.has_one_input() { How::Anti } else { job.how },
            sides,
            output: Output::Rows(Vec::new()),
            averages: Vec::new(),
            header: Vec::new(),
            drill: DrillPlan::default(),
        };
        for typed in &job.filters {
            let (name, comparison, value) = Condition::split(typed)?;
            ensure!(!names.is_qualified_column(value), compares_columns(typed));
            let on = |column| Condition { column, comparison, value: value.into(), zone: job.timezone };
            match names.field(name)? {
                Field::Of(side, column) => plan.sides[side].conditions.push(on(column)),
                Field::Key(part) => {
                    Side::BOTH.into_iter().for_each(|side| plan.sides[side].conditions.push(on(names.key[side][part])))
                }
            }
        }
        if job.has_totals() { plan.resolve_totals(&names) } else { plan.resolve_rows(&job, &names) }?;
        plan.resolve_drill(&job, &names)?;
        for side in Side::BOTH {
            let side = &mut plan.sides[side];
            let telling_lines_apart =
                (0..side.columns.len()).filter(|column| side.distinct && !side.key.contains(column));
            side.carried = side.carried.iter().copied().chain(telling_lines_apart).sorted().dedup().collect();
        }
        Ok(plan)
    }

    /// Works out from the columns' styles how keys and groups are spelled, and how conditions compare.
    pub fn typed(mut self) -> Result<Self> {
        let is_loose = self.job.matching == Some(Matching::Loose);
        if self.has_one_input() {
            let own = &mut self.sides.left;
            let key = own.key.iter().map(|column| own.value_spelling(*column).loosened(is_loose)).collect_vec();
            return own.apply_styles(key.into_iter()).map(|()| self);
        }
        let key_styles = Pair::from_fn(|side| {
            let own = &self.sides[side];
            own.key.iter().map(|column| own.style(*column).clone()).collect_vec()
        });
        for side in Side::BOTH {
            let spelling = |(own, other): (&Style, &Style)| Spelling::of_key(own, other).loosened(is_loose);
            self.sides[side].apply_styles(key_styles[side].iter().zip(&key_styles[side.other()]).map(spelling))?;
        }
        Ok(self)
    }

    /// The plan of a stage after the mapper, which has respelled the values already.
    pub fn after_map(mut self) -> Self {
        Side::BOTH.into_iter().for_each(|side| self.sides[side].forget_styles());
        self
    }

    pub fn has_one_input(&self) -> bool {
        self.sides.left.is_only_input
    }

    /// The sides that have an input.
    pub fn input_sides(&self) -> &'static [Side] {
        if self.has_one_input() { &[Side::Left] } else { &Side::BOTH }
    }

    /// The side and column that a field is named after.
    pub fn column_of(&self, field: Field) -> (Side, usize) {
        match field {
            Field::Key(part) => (Side::Left, self.sides.left.key[part]),
            Field::Of(side, column) => (side, column),
        }
    }

    /// Which part of the key a field is, if it is one.
    pub fn key_part_of(&self, field: Field) -> Option<usize> {
        match field {
            Field::Key(part) => Some(part),
            Field::Of(side, column) => self.sides[side].key_part(column),
        }
    }

    pub fn field_name(&self, field: Field) -> &str {
        let (side, column) = self.column_of(field);
        self.sides[side].column_name(column)
    }

    pub fn key_names(&self, side: Side) -> Vec<&str> {
        self.sides[side].key.iter().map(|column| self.sides[side].column_name(*column)).collect()
    }

    /// `semi join on student_id, os`
    pub fn summary(&self) -> String {
        let [left, right] = Side::BOTH.map(|side| self.key_names(side).join(", "));
        let filters = self.job.filters.iter().map(|condition| format!(", where {condition}")).join("");
        let work = match self.has_one_input() {
            true if left.is_empty() => "every line".into(),
            true => format!("lines by {left}"),
            false if left == right => format!("{} join on {left}", self.how.word()),
            false => format!("{} join on {left} = {right}", self.how.word()),
        };
        work + &filters
    }

    /// What the job asks: in its own words, or else from its parts.
    pub fn question(&self) -> String {
        if !self.job.question.is_empty() {
            return self.job.question.clone();
        }
        let Output::Totals { groups, measures } = &self.output else {
            return match self.has_one_input() {
                true => format!("Which lines are there?{}", self.filters_in_brackets()),
                false => format!("Which rows does the {} give?", self.summary()),
            };
        };
        let described = |(spec, measure): (&MeasureSpec, &Measure)| {
            let measured = match *measure {
                Measure::Count => &plural(self.row_noun()),
                Measure::Folded(_, side, measured) => self.sides[side].column_name(self.sides[side].measured[measured]),
                Measure::Distinct(field) => self.field_name(field),
            };
            format!("{} {measured}", spec.kind().phrase)
        };
        let each = if groups.is_empty() {
            String::new()
        } else {
            let period = |(heading, typed): (&'_ String, &String)| match Period::split(typed) {
                Some((period, _)) if !heading.contains(':') => period.word().to_owned(),
                _ => heading.clone(),
            };
            format!(" for each {}", listed(self.header.iter().zip(&self.job.group_by).map(period)))
        };
        let measures = listed(self.job.measures_or_count().iter().zip(measures).map(described));
        let aside = if self.has_one_input() { self.filters_in_brackets() } else { format!(" ({})", self.summary()) };
        format!("What is the {measures}{each}?{aside}")
    }

    fn filters_in_brackets(&self) -> String {
        if self.job.filters.is_empty() { String::new() } else { format!(" (where {})", listed(&self.job.filters)) }
    }

    /// What one row of the join is called: a left line, unless rows pair lines up.
    pub fn row_noun(&self) -> &str {
        if self.how.keeps_right() { "row" } else { &self.sides.left.noun }
    }

    /// The grouped fields and the measures. A job with rows has one total: their number.
    pub fn totals(&self) -> (&[Field], &[Measure]) {
        match &self.output {
            Output::Totals { groups, measures } => (groups, measures),
            Output::Rows(_) => (&[], &[Measure::Count]),
        }
    }

    /// The sides in the order of their tags, which is how `sort` leaves a key's values.
    pub fn sides_by_tag(&self) -> [Side; 2] {
        if self.sides.left.tag < self.sides.right.tag { Side::BOTH } else { [Side::Right, Side::Left] }
    }

    /// How many of the result's columns, at its end, are measures.
    pub fn measure_count(&self) -> usize {
        match &self.output {
            Output::Rows(_) => 0,
            Output::Totals { measures, .. } => measures.len() - self.averages.len(),
        }
    }

    /// The job's own plain form, where the result has the shape for it.
    pub fn plain_form(&self) -> PlainForm {
        let one_total_a_group = self.header.len() == 2 && self.measure_count() == 1;
        if self.job.plain == PlainForm::Object && !one_total_a_group { PlainForm::Tabs } else { self.job.plain }
    }

    /// The same join with all of its columns as rows, whatever the job totals or selects.
    pub fn as_rows(&self) -> Result<Self> {
        Self::new(self.job.without_result(), Pair::from_fn(|side| &self.sides[side].columns[..]))
    }

    fn resolve_rows(&mut self, job: &Job, names: &Names) -> Result<()> {
        let all_of = |side: Side| (0..self.sides[side].columns.len()).map(move |column| Field::Of(side, column));
        let fields: Vec<Field> = if job.select.is_empty() {
            all_of(Side::Left).chain(all_of(Side::Right).filter(|_| self.how.keeps_right())).collect()
        } else {
            job.select.iter().map(|name| self.result_field(names, name)).try_collect()?
        };
        fields.iter().for_each(|field| self.add_heading("", *field));
        let fields = fields.into_iter().map(|field| self.as_written(field)).collect_vec();
        for field in &fields {
            if let Field::Of(side, column) = *field
                && !self.is_written_as_key(side, column)
            {
                self.sides[side].carried.push(column);
            }
        }
        self.output = Output::Rows(fields);
        Ok(())
    }

    /// Whether the key holds a column as it is written. If not, rows need the column to travel beside the key.
    pub fn is_written_as_key(&self, side: Side, column: usize) -> bool {
        let own = &self.sides[side];
        let is_respelled = self.job.matching == Some(Matching::Loose) || own.style(column).is_respelled_as_key();
        own.key_part(column).is_some() && !is_respelled
    }

    /// Replaces a respelled part of the key with the column of a side that every row has, to print it as written.
    fn as_written(&self, field: Field) -> Field {
        let (Field::Key(part), false) = (field, self.how == How::Full) else { return field };
        let side = if self.how == How::Right { Side::Right } else { Side::Left };
        let column = self.sides[side].key[part];
        if self.is_written_as_key(side, column) { field } else { Field::Of(side, column) }
    }

    fn resolve_drill(&mut self, job: &Job, names: &Names) -> Result<()> {
        let column = |name: &Option<String>| name.as_ref().map(|name| names.field(name)).transpose();
        let part = column(&job.drill.by)?.and_then(|field| {
            let (side, column) = self.column_of(field);
            self.sides[side].key_part(column)
        });
        self.drill = DrillPlan {
            part,
            noun: job.drill.noun.clone().filter(|_| part.is_some()).unwrap_or_else(|| "key".into()),
            label: column(&job.drill.label)?.map(|field| self.column_of(field)).filter(|_| part.is_some()),
            rank: column(&job.drill.rank)?.map(|field| self.column_of(field)),
        };
        Ok(())
    }

    pub(super) fn result_field(&self, names: &Names, name: &str) -> Result<Field> {
        match names.field(name)? {
            Field::Of(Side::Right, column) if !self.how.keeps_right() => match self.sides.right.key_part(column) {
                Some(part) => Ok(Field::Key(part)),
                None => bail!(
                    "{name} is a right column, and {} joins give only left lines; \
                     use --how inner, or name the columns with --select",
                    self.how.word()
                ),
            },
            field => Ok(field),
        }
    }

    pub(super) fn add_heading(&mut self, prefix: &str, field: Field) {
        let name = format!("{prefix}{}", self.field_name(field));
        let is_taken_right = matches!(field, Field::Of(Side::Right, _)) && self.header.contains(&name);
        self.add_unique_heading(if is_taken_right { name + "_right" } else { name });
    }

    pub(super) fn add_unique_heading(&mut self, name: String) {
        let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        self.header.extend(candidates.find(|candidate| !self.header.contains(candidate)));
    }
}

/// Why a condition such as `left.amount!=right.amount` is refused.
pub fn compares_columns(condition: &str) -> String {
    format!(
        "--where {condition} compares a column with a value, never with another column; `joinscope sql` can do that"
    )
}
