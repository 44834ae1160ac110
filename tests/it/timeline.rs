//! The explorer's engine against the naive model, on random jobs.

use std::sync::Arc;

use itertools::Itertools;
use joinscope::explore::table::{Link, Table};
use joinscope::explore::{Exploration, Position, RunningTotals, Timeline, narrate, views};
use joinscope::input::{Progress, Severity};
use joinscope::job::{Pair, Side};
use joinscope::join::shuffle;

use crate::model::Case;

const CASES: u64 = 300;

fn timelines() -> impl Iterator<Item = (Case, Arc<Timeline>)> {
    (0..CASES).map(|seed| {
        let case = Case::random(seed);
        let exploration = Exploration::load(Arc::new(case.task()), &case.options).unwrap();
        (case, Timeline::new(exploration, 1 + seed as u32 % 4))
    })
}

fn cells(table: &dyn Table) -> Vec<Vec<String>> {
    table.entries(0..u64::MAX).unwrap().iter().map(|entry| entry.cells().map(String::from).collect()).collect()
}

#[test]
fn the_last_state_is_the_result() {
    for (case, timeline) in timelines() {
        let index = &timeline.exploration.index;
        let expected = case.expected(index.task.streamed_side());
        assert_eq!(Pair::from_fn(|side| index.accounts[side].total()), expected.ledgers, "{case:?}");
        let expected = expected
            .rows
            .into_iter()
            .map(|row| row.into_iter().map(Option::unwrap_or_default).collect_vec())
            .collect_vec();
        if index.plan().job.has_totals() {
            let ended = RunningTotals::ended_keys(&timeline, timeline.position_at(u64::MAX));
            let results = RunningTotals::new(Arc::clone(&timeline)).of(ended, &Progress::default()).unwrap();
            assert_eq!((0..results.len()).map(|group| results.row(group)).sorted().collect_vec(), expected, "{case:?}");
        } else {
            assert_eq!(cells(&*views::joined_rows(index)), expected, "{case:?}");
            let by_key = (0..index.key_count()).flat_map(|key| cells(&*views::rows_of_key(index, Some(key))));
            assert_eq!(by_key.sorted().collect_vec(), expected.into_iter().sorted().collect_vec(), "{case:?}");
        }
    }
}

#[test]
fn stepping_back_undoes_stepping_forward() {
    for (_, timeline) in timelines().take(100) {
        let mut position = Position::Input;
        for step in 0..timeline.last_step() {
            assert_eq!(timeline.step_of(position), step);
            assert!(narrate(&timeline, position).unwrap().ends_with('.'));
            let next = timeline.stepped(position, 1);
            assert!(next > position);
            assert_eq!(timeline.stepped(next, -1), position);
            position = next;
        }
        assert_eq!(position, Position::Result);
    }
}

#[test]
fn the_shuffle_is_the_map_output_sorted_by_reducer_and_key() {
    for (case, timeline) in timelines() {
        let mapped = views::map_output(&timeline).entries(0..u64::MAX).unwrap();
        let emitted =
            mapped.iter().filter(|entry| !entry.runs_on).map(|entry| (entry.cell(2), entry.cell(3), entry.link));
        let order = |(key, value, _): &(&str, &str, Link)| {
            (shuffle::reducer_of(key.as_bytes(), timeline.reducers), key.to_string(), value.chars().next())
        };
        let sorted = views::sorted_output(&timeline).entries(0..u64::MAX).unwrap();
        let sorted = sorted.iter().map(|entry| (entry.cell(0), entry.cell(1), entry.link)).collect_vec();
        assert_eq!(sorted, emitted.sorted_by_key(order).collect_vec(), "{case:?}");

        for (place, (.., link)) in (0..).zip(sorted) {
            let Link::Line(line) = link else { panic!("a value with no line") };
            assert_eq!(timeline.reading_of(line), Some(timeline.reading_of_value(place)));
        }
    }
}

#[test]
fn problems_are_counted_as_they_are_listed() {
    let mut kinds = Vec::new();
    for (case, timeline) in timelines() {
        let (problems, mut listed) = (&timeline.exploration.problems, Vec::new());
        for cause in &problems.causes {
            problems.visit(cause, 0..cause.count, |finding| listed.push((finding.problem.kind, finding.line))).unwrap();
        }
        let mut surveyed = Vec::new();
        problems
            .survey(&problems.blocks(3), 3, |_, finding| surveyed.push((finding.problem.kind, finding.line)))
            .unwrap();
        let first_three = listed.chunk_by(|a, b| a.0 == b.0).flat_map(|cause| cause.iter().take(3).copied());
        assert_eq!(surveyed.into_iter().sorted().collect_vec(), first_three.collect_vec(), "{case:?}");
        let counts = problems.causes.iter().map(|cause| (cause.count as usize, cause.kind)).collect_vec();
        assert_eq!(listed.iter().map(|(kind, _)| *kind).dedup_with_count().collect_vec(), counts, "{case:?}");
        let left_out: u64 = Side::BOTH.iter().map(|side| timeline.index().accounts[*side].total().left_out).sum();
        assert_eq!(problems.count(Severity::Error), left_out, "{case:?}");

        let lines = listed.iter().map(|(_, line)| *line).sorted().dedup().collect_vec();
        let walked = std::iter::successors(problems.next_line(None, true).unwrap(), |line| {
            problems.next_line(Some(*line), true).unwrap()
        });
        assert_eq!(walked.take(lines.len()).collect_vec(), lines, "{case:?}");
        kinds.extend(listed.into_iter().map(|(kind, _)| kind));
    }
    assert!(kinds.into_iter().unique().count() >= 4);
}
