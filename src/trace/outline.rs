//! What is known of a job and its inputs before the first step.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::engine::Ledger;
use crate::input::Source;
use crate::job::How;

/// What is about a join is empty for the user's own scripts, and the reverse.
#[derive(Default)]
pub struct Outline {
    pub name: String,
    pub question: String,
    /// `semi join on student_id, os`
    pub summary: String,
    pub how: Option<How>,
    /// The conditions that a line must meet, as they were typed.
    pub filters: Vec<String>,
    pub inputs: Vec<InputOutline>,
    /// Only the start of the inputs was read.
    pub is_partial: bool,
    /// How many totals the result has; `None` if it has rows.
    pub totals: Option<usize>,
    /// Whether the key alone decides which total a line counts towards.
    pub key_decides_total: bool,
    /// What a row of the result is called, and what totals are broken down by: `click` and `student`.
    pub row_noun: String,
    pub subject_noun: String,
    /// The column whose commonest values are shown for a subject.
    pub ranked: Option<RankedColumn>,
    pub scripts: Vec<Arc<Source>>,
    /// For each split of a script's input, how many lines it and those before it have.
    pub split_ends: Vec<u64>,
    pub combine_steps: u64,
    /// Whether one more step follows the reducers' keys.
    pub has_idle_reducer: bool,
}

#[derive(Default)]
pub struct InputOutline {
    /// What the input, one of its lines and the reducer's flag for it are called: `clicks`, `click` and `click`.
    pub name: String,
    pub noun: String,
    pub flag: String,
    /// What each of its map output values starts with, and the columns that follow.
    pub tag: String,
    pub carried: Vec<String>,
    pub key_names: Vec<String>,
    pub files: Vec<Arc<Source>>,
    /// The files in a few words, and how they are read.
    pub title: String,
    pub format: String,
    pub ledger: Ledger,
}

pub struct RankedColumn {
    pub name: String,
    pub input: usize,
    /// In the table of the input's lines.
    pub column: usize,
}

impl Outline {
    /// Whether our own job has one input, whose lines it only groups.
    pub fn only_groups(&self) -> bool {
        self.how.is_some() && self.inputs.len() == 1
    }

    /// The inputs in the order of their tags, which is how `sort` leaves a key's values.
    pub fn inputs_by_tag(&self) -> Vec<usize> {
        (0..self.inputs.len()).sorted_by_key(|input| &self.inputs[*input].tag).collect()
    }

    /// The input, and the index among its files, of the file whose name ends in `name`.
    pub fn file_named(&self, name: &str) -> Option<(usize, usize)> {
        let find = |input: &InputOutline| input.files.iter().position(|file| Path::new(&*file.name).ends_with(name));
        self.inputs.iter().enumerate().find_map(|(index, input)| Some((index, find(input)?)))
    }

    /// The noun for a line that could be the partner of one from `input`.
    pub fn partner_noun(&self, input: usize) -> &str {
        &self.inputs[(input + 1) % self.inputs.len()].noun
    }
}
