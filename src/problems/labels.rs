//! A subject that the lines give several labels, such as a student with two names.

use std::fmt;

use crate::engine::key;
use crate::index::Index;
use crate::input::LineId;
use crate::text::{counted, listed};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LabelConflict {
    subject_noun: String,
    subject: String,
    column: String,
    /// Each label, with the `FILE:LINE` that first gives it.
    labels: Vec<(String, String)>,
}

impl LabelConflict {
    /// The conflict of a key's subject, if it has one.
    pub fn of(index: &Index, id: u32) -> Option<Self> {
        let (plan, drill) = (index.plan(), &index.plan().drill);
        let ((side, column), subject) = (drill.label?, key::part(index.key(id), drill.part?));
        let labels = Some(index.labels.of(subject)).filter(|labels| labels.len() > 1)?;
        Some(Self {
            subject_noun: drill.noun.clone(),
            subject: key::shown(subject),
            column: plan.sides[side].column_name(column).into(),
            labels: labels
                .into_iter()
                .map(|(label, line)| (label, index.short_place(LineId::on(side, line))))
                .collect(),
        })
    }

    /// `student 20170001 has 2 names`
    pub fn headline(&self) -> String {
        format!("{} {} has {}", self.subject_noun, self.subject, counted(self.labels.len(), &self.column))
    }
}

impl fmt::Display for LabelConflict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let labels = self.labels.iter().map(|(label, place)| format!("{label} ({place})"));
        write!(f, "{}: {}", self.headline(), listed(labels))
    }
}
