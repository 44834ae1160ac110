//! The name that goes with each value of the drill-down column, and the lines that give another.

use crate::engine::{KeyTable, Keys, key};
use crate::input::Batch;
use crate::job::Plan;
use crate::value::Spelling;

#[derive(Default)]
pub struct Labels {
    subjects: KeyTable,
    names: KeyTable,
    /// For each subject, the first name given; then every line that gives another, in order.
    first: Vec<Naming>,
    others: Vec<Naming>,
    /// For each subject with several names, the first line that gives each later name.
    variants: hashbrown::HashMap<u32, Vec<Naming>>,
    lines_seen: u64,
}

#[derive(Clone, Copy)]
struct Naming {
    ordinal: u64,
    name: u32,
}

/// More names than this for one subject tell the user nothing new.
const MAX_VARIANTS: usize = 8;

impl Labels {
    /// Batches must come in order.
    pub fn add(&mut self, plan: &Plan, batch: &Batch, keys: &Keys) {
        let (Some(part), Some((_, column))) = (plan.drill.part, plan.drill.label) else { return };
        if column >= batch.file.dialect.order.len() {
            return;
        }
        let (reader, mut name) = (batch.column(column), Vec::new());
        for (row, key) in
            batch.rows.iter().zip(keys.iter()).filter(|(row, key)| !reader.get(**row).is_empty() && !key::is_null(key))
        {
            name.clear();
            Spelling::default().push(reader.get(*row), &mut name);
            let subject = self.subjects.intern(key::part(key, part));
            let naming = Naming { ordinal: self.lines_seen + u64::from(row.line), name: self.names.intern(&name) };
            match self.first.get(subject as usize) {
                None => self.first.push(naming),
                Some(first) if first.name != naming.name => {
                    self.others.push(naming);
                    let variants = self.variants.entry(subject).or_default();
                    if variants.len() < MAX_VARIANTS && variants.iter().all(|known| known.name != naming.name) {
                        variants.push(naming);
                    }
                }
                Some(_) => {}
            }
        }
        self.lines_seen += u64::from(batch.lines);
    }

    /// Each different name of a subject, with the first line that gives it.
    pub fn of(&self, subject: &[u8]) -> Vec<(String, u64)> {
        let Some(id) = self.subjects.find(subject) else { return Vec::new() };
        let namings = std::iter::once(&self.first[id as usize]).chain(self.variants.get(&id).into_iter().flatten());
        namings.map(|naming| (key::shown(self.names.get(naming.name)), naming.ordinal)).collect()
    }

    /// The lines among `ordinals` whose name is not their subject's first.
    pub fn disagreeing(&self, ordinals: std::ops::Range<u64>) -> impl Iterator<Item = u64> {
        let from = self.others.partition_point(|naming| naming.ordinal < ordinals.start);
        self.others[from..].iter().map(|naming| naming.ordinal).take_while(move |ordinal| *ordinal < ordinals.end)
    }
}
