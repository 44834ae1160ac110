//! The indexed trace against the naive model, on random jobs.

use std::sync::Arc;

use itertools::Itertools;
use joinscope::input::{Progress, Severity};
use joinscope::job::{Pair, Side};
use joinscope::report::narrate;
use joinscope::streaming::Partitioner;
use joinscope::table::{Link, Table};
use joinscope::trace::{IndexedJoin, IndexedTrace, Position, Printed, SharedTrace, Trace, views};

use crate::model::Case;

const CASES: u64 = 300;

fn traces() -> impl Iterator<Item = (Case, Arc<IndexedJoin>, SharedTrace)> {
    (0..CASES).map(|seed| {
        let case = Case::random(seed);
        let trace = IndexedTrace::load(Arc::new(case.bound()), &case.options).unwrap();
        (case, Arc::clone(&trace.join), trace.with_reducers(1 + seed as u32 % 4, &Progress::default()).unwrap())
    })
}

fn cells(table: &dyn Table) -> Vec<Vec<String>> {
    table.entries(0..u64::MAX).unwrap().iter().map(|entry| entry.cells().map(String::from).collect()).collect()
}

#[test]
fn the_last_state_is_the_result() {
    for (case, join, trace) in traces() {
        let (index, printed) =
            (&join.index, |part| cells(&*trace.join().unwrap().printed(part, &Progress::default()).unwrap()));
        let expected = case.expected(index.bound.probe_side());
        assert_eq!(Pair::from_fn(|side| index.accounts[side].total()), expected.ledgers, "{case:?}");
        let expected = expected
            .rows
            .into_iter()
            .map(|row| row.into_iter().map(Option::unwrap_or_default).collect_vec())
            .collect_vec();
        if index.plan().job.has_totals() {
            let totals = printed(trace.timeline().printed_at(Position::Result));
            assert_eq!(totals.into_iter().sorted().collect_vec(), expected, "{case:?}");
        } else {
            assert_eq!(cells(&*trace.result()), expected, "{case:?}");
            let by_key = (0..index.key_count()).flat_map(|key| printed(Printed::RowsOfKey(Some(key))));
            assert_eq!(by_key.sorted().collect_vec(), expected.into_iter().sorted().collect_vec(), "{case:?}");
        }
    }
}

#[test]
fn stepping_back_undoes_stepping_forward() {
    for (.., trace) in traces().take(100) {
        let (timeline, mut position) = (trace.timeline(), Position::Input);
        for step in 0..timeline.last_step() {
            assert_eq!(timeline.step_of(position), step);
            assert!(narrate(&trace, position).unwrap().ends_with('.'));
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
    for (case, _, trace) in traces() {
        let mapped = views::map_output(&trace).entries(0..u64::MAX).unwrap();
        let emitted =
            mapped.iter().filter(|entry| !entry.runs_on).map(|entry| (entry.cell(2), entry.cell(3), entry.link));
        let order = |(key, value, _): &(&str, &str, Link)| {
            (
                Partitioner::WholeKey.reducer_of(key.as_bytes(), trace.shuffle().reducers),
                key.to_string(),
                value.chars().next(),
            )
        };
        let sorted = views::sorted_output(&trace).entries(0..u64::MAX).unwrap();
        let sorted = sorted.iter().map(|entry| (entry.cell(0), entry.cell(1), entry.link)).collect_vec();
        assert_eq!(sorted, emitted.sorted_by_key(order).collect_vec(), "{case:?}");

        for (place, (.., link)) in (0..).zip(sorted) {
            let Link::Line(line) = link else { panic!("a value with no line") };
            assert_eq!(trace.reading_of(line), Some(trace.shuffle().reading_of_value(place)));
        }
    }
}

#[test]
fn problems_are_counted_as_they_are_listed() {
    let mut kinds = Vec::new();
    for (case, join, _) in traces() {
        let (problems, mut listed) = (&join.problems, Vec::new());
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
        let left_out: u64 = Side::BOTH.iter().map(|side| join.index.accounts[*side].total().left_out).sum();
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
