//! Where every line of a side went.

use std::fmt;

use anyhow::{Result, bail};

use super::conventions::Conventions;
use super::mapper::Mapped;
use crate::input::{Input, Kind, Problem, Severity};
use crate::job::SidePlan;
use crate::text::{commas, counted};

/// How many of the lines left out are kept as examples.
const EXAMPLES: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Ledger {
    pub read: u64,
    pub matched: u64,
    pub unmatched: u64,
    /// In place of those two, where there is no other side to match.
    #[serde(skip_serializing_if = "is_zero")]
    pub used: u64,
    pub filtered: u64,
    pub repeated: u64,
    /// Blank lines, titles, headers, and the later lines of a record that has several.
    pub skipped: u64,
    pub left_out: u64,
}

fn is_zero(lines: &u64) -> bool {
    *lines == 0
}

impl Ledger {
    /// The same lines, as `side` counts those that reach the reducer.
    pub fn as_on(self, side: &SidePlan) -> Self {
        if side.is_only_input { Self { used: self.used + self.unmatched, unmatched: 0, ..self } } else { self }
    }

    /// Moves lines that reached the join from unmatched, where they start, to matched.
    pub fn mark_matched(&mut self, lines: u64) {
        self.matched += lines;
        self.unmatched -= lines;
    }

    pub fn mark_repeated(&mut self, lines: u64) {
        self.repeated += lines;
        *(if self.used > 0 { &mut self.used } else { &mut self.unmatched }) -= lines;
    }

    /// The parts that add up to `read`, by name.
    pub fn parts(&self) -> [(&'static str, u64); 7] {
        [
            ("matched", self.matched),
            ("unmatched", self.unmatched),
            ("used", self.used),
            ("filtered", self.filtered),
            ("repeated", self.repeated),
            ("skipped", self.skipped),
            ("left out", self.left_out),
        ]
    }

    /// Whether so much was left out that the result would mislead.
    pub fn is_mostly_left_out(&self) -> bool {
        self.left_out * 2 > self.read - self.skipped
    }
}

impl std::ops::AddAssign for Ledger {
    fn add_assign(&mut self, other: Self) {
        self.read += other.read;
        self.matched += other.matched;
        self.unmatched += other.unmatched;
        self.used += other.used;
        self.filtered += other.filtered;
        self.repeated += other.repeated;
        self.skipped += other.skipped;
        self.left_out += other.left_out;
    }
}

/// `9 lines = 5 matched + 3 unmatched + 1 left out`
impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", counted(self.read, "line"))?;
        for (index, (name, lines)) in self.parts().into_iter().filter(|part| part.1 > 0).enumerate() {
            write!(f, " {} {} {name}", if index == 0 { '=' } else { '+' }, commas(lines))?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    /// One ledger for each file.
    pub ledgers: Vec<Ledger>,
    /// The first few lines left out, each with its file's index.
    examples: Vec<(usize, Problem)>,
    /// Values kept with bytes that are not UTF-8.
    pub undecodable: u64,
    /// Lines left out for a value that could not be read as its type, and the first of them.
    pub unreadable: u64,
    pub first_unreadable: Option<(usize, Problem)>,
    pub conventions: Conventions,
    /// The most decimals in each measured column.
    pub places: Vec<u32>,
    /// The first key, after its file's index and its line's number.
    first_key: Option<(usize, u64, Vec<u8>)>,
}

impl Account {
    pub fn new(input: &Input) -> Self {
        Self { ledgers: vec![Ledger::default(); input.files.len()], ..Self::default() }
    }

    /// Enters a mapped batch, with the rows that reach the join as unmatched.
    pub(super) fn enter(&mut self, side: &SidePlan, mapped: &Mapped) {
        let batch = mapped.batch();
        let errors = batch.notes.iter().filter(|note| note.kind.severity() == Severity::Error);
        let wanted = EXAMPLES.saturating_sub(self.examples.len());
        self.examples
            .extend(errors.clone().take(wanted).map(|note| (batch.chunk.file, batch.problem(*note, &side.columns))));
        self.undecodable += batch.notes.iter().filter(|note| note.kind == Kind::UndecodableText).count() as u64;
        for note in errors.clone().filter(|note| note.kind.is_about_a_value()) {
            self.unreadable += 1;
            self.first_unreadable.get_or_insert_with(|| (batch.chunk.file, batch.problem(*note, &side.columns)));
        }
        if let (None, Some(row)) = (&self.first_key, batch.rows.first()) {
            self.first_key = Some((batch.chunk.file, batch.line_number(row.line), mapped.keys().get(0).to_vec()));
        }
        self.conventions.enter(side, mapped);
        self.widen(&mapped.places);

        let [unmatched, filtered, repeated, left_out] =
            [batch.rows.len() + mapped.sieved, mapped.filtered.len(), mapped.repeated.len(), errors.count()]
                .map(|lines| lines as u64);
        let read = u64::from(batch.lines);
        let skipped = read - unmatched - filtered - repeated - left_out;
        self.ledgers[batch.chunk.file] +=
            Ledger { read, unmatched, filtered, repeated, skipped, left_out, ..Ledger::default() }.as_on(side);
    }

    fn widen(&mut self, places: &[u32]) {
        self.places.resize(self.places.len().max(places.len()), 0);
        self.places.iter_mut().zip(places).for_each(|(most, places)| *most = *places.max(most));
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.widen(&other.places);
        for (own, other) in self.ledgers.iter_mut().zip(other.ledgers) {
            *own += other;
        }
        self.examples.extend(other.examples);
        self.examples.sort_by_key(|(file, problem)| (*file, problem.line));
        self.examples.truncate(EXAMPLES);
        self.undecodable += other.undecodable;
        self.unreadable += other.unreadable;
        let firsts = self.first_unreadable.take().into_iter().chain(other.first_unreadable);
        self.first_unreadable = firsts.min_by_key(|(file, problem)| (*file, problem.line));
        self.first_key = self.first_key.take().into_iter().chain(other.first_key).min();
        self.conventions.merge(other.conventions);
    }

    pub fn total(&self) -> Ledger {
        let mut total = Ledger::default();
        self.ledgers.iter().for_each(|ledger| total += *ledger);
        total
    }

    pub fn first_key(&self) -> Option<&[u8]> {
        self.first_key.as_ref().map(|(.., key)| &key[..])
    }

    /// The first few lines left out.
    pub fn examples(&self) -> impl Iterator<Item = &Problem> {
        self.examples.iter().map(|(_, problem)| problem)
    }

    /// Fails if the side's lines are not all written one way, so that some of them have been misread.
    pub fn require_one_reading(&self) -> Result<()> {
        self.conventions.conflict().map_or(Ok(()), |conflict| bail!("no result, since {conflict}"))
    }

    /// Fails if more than half of the side's lines were left out.
    pub fn require_most_lines(&self, input: &Input) -> Result<()> {
        let total = self.total();
        if let Some(first) = self.examples().next().filter(|_| total.is_mostly_left_out()) {
            bail!(
                "no result, since {} of {} in {} were left out (--skip-bad uses the rest)\n{first}\n{}",
                commas(total.left_out),
                counted(total.read - total.skipped, "line"),
                input.title(),
                first.kind.hint()
            );
        }
        Ok(())
    }
}
