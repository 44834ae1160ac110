//! Which of the lines that a script read are behind a line that it printed.
//!
//! What a mapper prints in a line's step comes from that line. A reducer prints a key's result while it reads the key,
//! or once it has seen the next, or at the very end; so among the keys that it has read since it last printed, those
//! that the printed line names are taken.

use std::ops::Range;

use itertools::Itertools;

use super::job::{RecordedJob, RecordedTask, StepOrigin};
use super::key_index::{KeyIndex, words_of};
use crate::streaming::chain::ScriptRole;

/// How many printed lines are looked at, for those that a key has led to or for a script's habit.
const LINES_TESTED: usize = 8;

impl RecordedJob {
    /// The steps that read the lines of input behind a printed line, in order.
    pub fn lines_behind(&self, printed: usize) -> Vec<usize> {
        self.lines_behind_reads(self.reads_behind(printed).into_iter().flatten())
    }

    /// Likewise, behind what some steps read.
    pub fn lines_behind_reads(&self, steps: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut lines, mut printed) = (Vec::new(), Vec::new());
        for step in steps {
            match self.steps[step].origin {
                StepOrigin::Line { .. } => lines.push(step),
                StepOrigin::Printed(line) => printed.push(line),
                StepOrigin::EndOfInput => {}
            }
        }
        if !printed.is_empty() {
            // Many lines may each have a whole task behind them.
            let earlier = printed.into_iter().flat_map(|line| self.reads_behind(line)).unique().flatten();
            lines.extend(self.lines_behind_reads(earlier.unique().collect_vec()));
        }
        lines.into_iter().sorted().dedup().collect()
    }

    /// The first line that its task printed because of what a step read.
    pub fn printed_because_of(&self, step: usize) -> Option<usize> {
        let (task, own) = (self.task_of(step), &self.steps[step]);
        if task.role == ScriptRole::Mapper && !own.printed.is_empty() {
            return Some(own.printed.start);
        }
        let (end, words) = (task.steps.end - 1, words_of(own.key()));
        let later = if task.role == ScriptRole::Mapper { end } else { self.key_around(step).start }..end;
        let printing = later.filter(|step| !self.steps[*step].printed.is_empty()).take(2).chain([end]);
        let shared = |line: &usize| words_of(&self.printed[*line].text).iter().filter(|it| words.contains(it)).count();
        let lines = printing.flat_map(|step| self.steps[step].printed.clone());
        let mut likeliest = lines.sorted_by_cached_key(|line| std::cmp::Reverse(shared(line))).take(LINES_TESTED);
        likeliest.find(|line| self.reads_behind(*line).iter().any(|steps| steps.contains(&step)))
    }

    /// `step`, and then each later step that reads what came of it.
    pub fn onward_from(&self, step: usize) -> impl Iterator<Item = usize> {
        let next = |step: &usize| {
            let printed =
                (self.task_of(*step).role != ScriptRole::Reducer).then(|| self.printed_because_of(*step))??;
            self.printed[printed].reader
        };
        std::iter::successors(Some(step), next)
    }

    /// The steps that read the same key as this one. In a mapper, each line stands alone.
    pub fn key_around(&self, step: usize) -> Range<usize> {
        let (task, key) = (self.task_of(step), self.steps[step].key());
        let is_same = |other: &usize| {
            task.role != ScriptRole::Mapper && !self.steps[*other].is_end() && self.steps[*other].key() == key
        };
        let [before, after] = [
            (task.steps.start..step).rev().take_while(is_same).count(),
            (step + 1..task.steps.end).take_while(is_same).count(),
        ];
        step - before..step + 1 + after
    }

    /// The steps of each key that some steps of one task read.
    pub fn keys_among(&self, steps: Range<usize>) -> Vec<Range<usize>> {
        let key_at = |step: usize| (step < steps.end && !self.steps[step].is_end()).then(|| self.key_around(step));
        std::iter::successors(key_at(steps.start), |key| key_at(key.end)).collect()
    }

    pub fn index_of_keys(&self, keys: impl IntoIterator<Item = Range<usize>>) -> KeyIndex {
        KeyIndex::new(keys.into_iter().map(|steps| (steps.clone(), self.steps[steps.start].key())))
    }

    /// The steps of its own task that read what is behind a printed line.
    pub fn reads_behind(&self, printed: usize) -> Vec<Range<usize>> {
        let (text, step) = (&self.printed[printed].text, self.printed[printed].step);
        let (task, is_end) = (self.task_of(step), self.steps[step].is_end());
        if task.role == ScriptRole::Mapper && !is_end {
            return vec![self.key_around(step)];
        }
        let index = task.key_index.get_or_init(|| self.index_of_keys(self.keys_among(task.steps.clone())));
        let earlier = self.steps[task.steps.start].printed.start..self.steps[step].printed.start;
        let since = earlier.clone().last().filter(|_| !is_end).map_or(task.steps.start, |line| self.printed[line].step);
        let mut keys = index.read_in(since..step + 1);
        let named = match task.role {
            ScriptRole::Mapper => index.holding(self.job.streaming.from_mapper.record(text).key),
            ScriptRole::Combiner | ScriptRole::Reducer => index.named_by(text, keys.clone()),
        };
        let is_about_all = earlier.is_empty() || printed > earlier.end || task.role == ScriptRole::Mapper;
        let chosen = match () {
            () if !named.is_empty() => named,
            () if is_end && is_about_all => return vec![task.steps.start..step; 1],
            () => keys.nth_back((!is_end && self.finishes_keys(task, step)).into()).into_iter().collect(),
        };
        chosen.into_iter().map(|key| index.steps[key].clone()).collect()
    }

    /// Whether a task, up to a step, prints only where a key starts. It is then finishing the key before.
    fn finishes_keys(&self, task: &RecordedTask, step: usize) -> bool {
        let starts_key = |step: usize| step > task.steps.start && self.steps[step - 1].key() != self.steps[step].key();
        let printed = &self.printed[self.steps[task.steps.start].printed.start..self.steps[step].printed.end];
        printed.iter().rev().take(LINES_TESTED).all(|line| starts_key(line.step))
    }
}
