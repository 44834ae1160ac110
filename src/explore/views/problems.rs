//! Problems by cause, and where every line went.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::explore::table::{Entries, Heading, Link, Role, SharedTable, Table, Tone, computed};
use crate::explore::{Exploration, Index};
use crate::input::{Kind, Severity};
use crate::job::Side;
use crate::join::Ledger;

fn tone(kind: Kind) -> Tone {
    if kind.severity() == Severity::Error { Tone::Error } else { Tone::Warning }
}

/// Each cause with its count, and a last row for the line accounting.
pub fn causes(exploration: &Arc<Exploration>) -> SharedTable {
    let exploration = Arc::clone(exploration);
    computed(
        vec![Role::Text.named("cause"), Role::Number.named("count")],
        exploration.problems.causes.len() + 1,
        move |row, entry| match exploration.problems.causes.get(row) {
            Some(cause) => entry.text(cause.kind.title()).number(cause.count).tone = tone(cause.kind),
            None => entry.text("Where every line went").runs_on = true,
        },
    )
}

/// The problems of the nth cause.
pub fn problem_lines(exploration: &Arc<Exploration>, cause: usize) -> SharedTable {
    Arc::new(ProblemLines { exploration: Arc::clone(exploration), cause })
}

/// For each file, what became of its lines. Columns that are zero throughout are left out.
pub fn ledgers(index: &Index) -> SharedTable {
    let of_side = |side: Side| index.task.inputs[side].files.iter().zip(&index.accounts[side].ledgers);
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
    exploration: Arc<Exploration>,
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
        self.exploration.problems.causes[self.cause].count
    }

    fn visit(&self, rows: &[u64], out: &mut Entries) -> Result<()> {
        let Exploration { problems, index, .. } = &*self.exploration;
        problems.visit(&problems.causes[self.cause], rows.iter().copied(), |finding| {
            out.add(|entry| {
                entry
                    .text(&index.short_place(finding.line))
                    .text(&finding.problem.message)
                    .text(&finding.effect)
                    .text(&finding.problem.text);
                entry.link = Link::Line(finding.line);
            });
        })
    }
}
