//! Problems by cause, and where every line went.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::causes::Problems;
use crate::engine::Ledger;
use crate::index::Index;
use crate::input::{Kind, Severity};
use crate::job::Side;
use crate::table::{Entries, Heading, Link, Role, SharedTable, Table, Tone, computed};

fn tone(kind: Kind) -> Tone {
    if kind.severity() == Severity::Error { Tone::Error } else { Tone::Warning }
}

/// Each cause with its count, and a last row for the line accounting.
pub fn cause_table(problems: &Arc<Problems>) -> SharedTable {
    let problems = Arc::clone(problems);
    computed(
        vec![Role::Text.named("cause"), Role::Number.named("count")],
        problems.causes.len() + 1,
        move |row, entry| match problems.causes.get(row) {
            Some(cause) => entry.text(cause.kind.title()).number(cause.count).tone = tone(cause.kind),
            None => entry.text("Where every line went").runs_on = true,
        },
    )
}

/// The problems of the nth cause.
pub fn problem_table(problems: &Arc<Problems>, cause: usize) -> SharedTable {
    Arc::new(ProblemLines { problems: Arc::clone(problems), cause })
}

/// For each file, what became of its lines. Columns that are zero throughout are left out.
pub fn ledger_table(index: &Index) -> SharedTable {
    let of_side = |side: Side| index.bound.inputs[side].files.iter().zip(&index.accounts[side].ledgers);
    let files = Side::BOTH
        .into_iter()
        .flat_map(of_side)
        .map(|(file, ledger)| (Arc::clone(&file.source.name), *ledger))
        .collect_vec();
    let names = Ledger::default().parts().map(|(name, _)| name);
    let parts =
        (0..names.len()).filter(|part| files.iter().any(|(_, ledger)| ledger.parts()[*part].1 > 0)).collect_vec();
    let counts = ["read"].into_iter().chain(parts.iter().map(|part| names[*part])).map(|name| Role::Number.named(name));
    computed([Role::Text.named("file")].into_iter().chain(counts).collect(), files.len(), move |row, entry| {
        let (name, ledger) = &files[row];
        entry.text(name).number(ledger.read);
        parts.iter().for_each(|part| _ = entry.number(ledger.parts()[*part].1));
    })
}

struct ProblemLines {
    problems: Arc<Problems>,
    cause: usize,
}

impl Table for ProblemLines {
    fn headings(&self) -> Vec<Heading> {
        vec![
            Role::Place.named("place"),
            Role::Text.named("message"),
            Role::Aside.named("effect"),
            Role::Aside.named("text"),
        ]
    }

    fn row_count(&self) -> u64 {
        self.problems.causes[self.cause].count
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let (problems, index) = (&self.problems, &self.problems.index);
        problems.visit(&problems.causes[self.cause], rows.iter().copied(), |finding| {
            out.add(|entry| {
                entry
                    .text(&index.short_place(finding.line))
                    .text(&finding.problem.message)
                    .shown(&finding.effect)
                    .text(&finding.problem.text);
                entry.link = Link::Line(finding.line);
            });
        })
    }
}
