//! Which of the lines that a script read are behind a line that it printed.
//!
//! What a mapper prints in a line's step comes from that line. A reducer prints a key's result while it reads the key,
//! or once it has seen the next, or at the very end; so among the keys that it has read since it last printed, those
//! that the printed line names are taken.

use std::ops::Range;

use hashbrown::HashSet;
use itertools::Itertools;

use super::job::{RecordedJob, StepOrigin};
use crate::streaming::chain::ScriptRole;
use crate::text::words_in;

/// Of the lines that a key may have led to, this many of the likeliest are tested.
const LINES_TESTED: usize = 8;

impl RecordedJob {
    /// The steps that read the lines of input behind a printed line, in order.
    pub fn lines_behind(&self, printed: usize) -> Vec<usize> {
        let reads = self.keys_behind(printed).into_iter().flatten();
        reads.flat_map(|step| self.lines_behind_read(step)).sorted().dedup().collect()
    }

    /// Likewise, behind what a step reads.
    pub fn lines_behind_read(&self, step: usize) -> Vec<usize> {
        match self.steps[step].origin {
            StepOrigin::Line { .. } => vec![step],
            StepOrigin::Printed(printed) => self.lines_behind(printed),
            StepOrigin::EndOfInput => Vec::new(),
        }
    }

    /// The first line that its task printed because of what a step read.
    pub fn printed_because_of(&self, step: usize) -> Option<usize> {
        let (task, own) = (self.task_of(step), self.key_around(step));
        let end = task.steps.end - 1;
        let printing = (own.start..end).filter(|step| !self.steps[*step].printed.is_empty()).take(2);
        let nearby = if task.role == ScriptRole::Mapper { vec![step] } else { printing.collect() };
        let lines = nearby.into_iter().chain([end]).flat_map(|step| self.steps[step].printed.clone());
        let key = words_of(self.steps[step].key());
        let rank = |line: &usize| {
            let is_immediate = self.printed[*line].step == step && task.role == ScriptRole::Mapper;
            std::cmp::Reverse(if is_immediate {
                usize::MAX
            } else {
                (&words_of(&self.printed[*line].text) & &key).len()
            })
        };
        lines.sorted_by_cached_key(rank).take(LINES_TESTED).find(|line| self.keys_behind(*line).contains(&own))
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

    /// The steps of each key that is behind a printed line.
    pub fn keys_behind(&self, printed: usize) -> Vec<Range<usize>> {
        let step = self.printed[printed].step;
        let (task, is_end) = (self.task_of(step), self.steps[step].is_end());
        if task.role == ScriptRole::Mapper && !is_end {
            return vec![self.key_around(step)];
        }
        let earlier = self.steps[task.steps.start].printed.start..self.steps[step].printed.start;
        let since = earlier.clone().last().filter(|_| !is_end).map_or(task.steps.start, |line| self.printed[line].step);
        let mut keys = self.keys_among(since..step + 1);
        let named = self.named_by(&self.printed[printed].text, &keys);
        if !named.is_empty() {
            return named;
        }
        // A script that prints only where a key starts is finishing the key before.
        let starts_key = |step: usize| step > task.steps.start && self.steps[step - 1].key() != self.steps[step].key();
        let is_finishing = starts_key(step) && earlier.clone().all(|line| starts_key(self.printed[line].step));
        match is_end {
            true if earlier.is_empty() || printed > earlier.end || task.role == ScriptRole::Mapper => keys,
            true => keys.pop().into_iter().collect(),
            false => keys.into_iter().rev().skip(is_finishing.into()).take(1).collect(),
        }
    }

    /// Those of `keys` that `text` names: whole if any is, or else by a part. A number names a key only where no word
    /// does, and then only the first such, since the others are likelier to be totals.
    pub fn named_by(&self, text: &[u8], keys: &[Range<usize>]) -> Vec<Range<usize>> {
        let (words, lowered) = (words_of(text), text.to_ascii_lowercase());
        let keys = keys.iter().map(|key| (key, words_of(self.steps[key.start].key()))).collect_vec();
        let is_number = |word: &[u8]| word.iter().all(u8::is_ascii_digit);
        let has_a_word = |own: &HashSet<Vec<u8>>| own.iter().any(|word| !is_number(word) && words.contains(word));
        let mut named = keys.iter().filter(|(_, own)| has_a_word(own)).collect_vec();
        for number in words_in(&lowered).filter(|word| is_number(word)) {
            if named.is_empty() {
                named.extend(keys.iter().filter(|(_, own)| own.contains(number)));
            }
        }
        let whole = named.iter().copied().filter(|(_, own)| own.is_subset(&words)).collect_vec();
        if whole.is_empty() { named } else { whole }.into_iter().map(|(key, _)| (*key).clone()).collect()
    }
}

fn words_of(text: &[u8]) -> HashSet<Vec<u8>> {
    words_in(&text.to_ascii_lowercase()).map(Vec::from).collect()
}
