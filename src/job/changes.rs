//! Flags that amend a job.

use std::num::NonZeroUsize;

use super::how::How;
use super::measure::MeasureSpec;
use super::read::{ReadOptions, value_name};
use super::side::{Pair, Side};
use super::spec::{Job, Matching, PlainForm};
use crate::value::Zone;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub on: Option<String>,
    pub how: Option<How>,
    pub matching: Option<Matching>,
    pub select: Vec<String>,
    pub group_by: Vec<String>,
    pub measures: Vec<MeasureSpec>,
    pub top: Option<NonZeroUsize>,
    pub timezone: Option<Zone>,
    pub filters: Vec<String>,
    pub reducers: Option<u32>,
    pub read: Pair<ReadOptions>,
}

/// The user's choice where input reads two ways.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    Read(Side, ReadOptions),
    Match(Matching),
}

impl Resolution {
    /// The flag that gives this answer: for its own side alone, or for both.
    pub fn flag(&self, is_for_both: bool) -> String {
        match self {
            Self::Read(_, options) if is_for_both => options.flags("").join(" "),
            Self::Read(side, options) => options.flags(&format!("{}-", side.word())).join(" "),
            Self::Match(matching) => format!("--match={}", value_name(*matching)),
        }
    }
}

impl Changes {
    pub fn add(&mut self, answer: Resolution) {
        match answer {
            Resolution::Read(side, options) => self.read[side] = options.or(&self.read[side]),
            Resolution::Match(matching) => self.matching = Some(matching),
        }
    }

    pub fn applied_to(&self, original: &Job) -> Job {
        let mut job = original.clone();
        job.on = self.on.clone().unwrap_or(job.on);
        job.how = self.how.unwrap_or(job.how);
        job.matching = self.matching.or(job.matching);
        job.reducers = self.reducers.unwrap_or(job.reducers);
        job.timezone = self.timezone.or(job.timezone);
        job.filters.extend(self.filters.iter().cloned());
        for side in Side::BOTH {
            job.side_mut(side).read = self.read[side].or(&original.side(side).read);
        }
        self.change_result(&mut job);
        job.top = self.top.or(job.top.filter(|_| job.has_totals()));

        let same_columns =
            (&job.select, &job.group_by, &job.measures) == (&original.select, &original.group_by, &original.measures);
        if !same_columns {
            job.plain = PlainForm::Tabs;
        }
        if job.group_by != original.group_by {
            job.always_list.clear();
        }
        if !same_columns || (job.how, &job.on) != (original.how, &original.on) {
            job.question.clear();
        }
        job
    }

    fn change_result(&self, job: &mut Job) {
        if !self.select.is_empty() {
            (job.select, job.group_by, job.measures) = (self.select.clone(), Vec::new(), Vec::new());
        } else if !self.group_by.is_empty() || !self.measures.is_empty() {
            job.select.clear();
        }
        if !self.group_by.is_empty() {
            job.group_by.clone_from(&self.group_by);
        }
        if !self.measures.is_empty() {
            job.measures.clone_from(&self.measures);
        }
    }
}
