//! From an observation to a fault that can be shown, stage by stage.

use std::cmp::Ordering;

use hashbrown::HashSet;
use itertools::Itertools;

use super::harness::{Against, Harness, Observation};
use crate::check::inputs::{CaseLine, by_file};
use crate::check::oracle::Oracle;
use crate::check::trials::{Edge, Failure, Feed, Setup};
use crate::check::verdict::{Cause, Contrast, Detour, Evidence, Fault, InputLine, ScriptFailure};
use crate::streaming::ScriptRole;
use crate::streaming::hadoop_lines;

/// Of a longer result, only the rows that differ are shown.
const LINES_SHOWN_WHOLE: usize = 8;

impl Harness<'_> {
    pub fn fault(&self, cause: Cause, seen: &Observation) -> Fault {
        let mut evidence = self.evidence(seen);
        evidence.detours.extend((seen.is_reordered() && seen.differs()).then_some(Detour::AnyColumnOrder));
        Fault { cause, cure: None, evidence }
    }

    pub fn failed(&self, failure: &Failure) -> Cause {
        let script =
            self.pipeline.of_job(failure.job).runner.script(failure.role).expect("a script that failed was run");
        let (command, sources, is_confined) = (script.typed.clone(), script.sources(), script.is_confined());
        Cause::Failed(ScriptFailure { failure: failure.clone(), command, sources, is_confined })
    }

    fn evidence(&self, seen: &Observation) -> Evidence {
        let (Observation { run, setup, .. }, text) = (seen, |bytes: &[u8]| self.pipeline.decoded(bytes).0);
        let has_sentinels = run.sentinels.iter().any(|mapped| !mapped.is_empty());
        let mut input = self.input_lines(&setup.before, Feed::Files);
        input.retain(|_| has_sentinels);
        input.extend(self.input_lines(&self.lines_of(&seen.case), setup.feed));
        input.extend(self.input_lines(&setup.after, Feed::Files).into_iter().filter(|_| has_sentinels));
        // A sentinel is mapped below a header too.
        let mut shown = HashSet::new();
        input.retain(|line| line.line.is_none_or(|number| shown.insert((line.file.clone(), number))));
        let mapped = || run.sentinels[0].iter().chain(run.mapped.iter().flatten()).chain(&run.sentinels[1]);

        let (mut expected, mut actual) = (seen.expected.as_ref().map(|it| it.text()), Some(run.result.text()));
        actual.take_if(|_| run.result.parts.is_empty() && seen.comparison.is_none());
        let is_long = expected.iter().chain(&actual).any(|text| text.lines().count() > LINES_SHOWN_WHOLE);
        let is_from_file = matches!((&self.exercise.oracle, &seen.against), (Oracle::File(..), Against::Standard));
        let differing =
            seen.comparison.as_ref().filter(|_| seen.differs() && (is_long || is_from_file || has_sentinels));
        if let Some(comparison) = differing {
            let lines = |rows: &[String]| Some(rows.iter().map(|row| format!("{row}\n")).collect());
            (expected, actual) = (lines(&comparison.missing), lines(&comparison.unexpected));
        }

        let said = mapped()
            .map(|it| (ScriptRole::Mapper, &it.output.stderr))
            .chain(run.later_stderr.iter().map(|it| (it.0, &it.1)));
        let mut stderr = said.map(|(role, text)| (role, text.to_string())).collect_vec();
        if let Some(failure) = &run.failure {
            stderr = vec![(failure.role, failure.stderr.clone())];
        }
        stderr.retain(|(_, text)| !text.trim().is_empty());
        let join = |a: (ScriptRole, String), b: (ScriptRole, String)| {
            if a.0 == b.0 { Ok((a.0, a.1 + &b.1)) } else { Err((a, b)) }
        };
        let map_lines = || mapped().flat_map(|it| hadoop_lines(&it.output.stdout));
        Evidence {
            input,
            map_output: run.mapped.as_ref().map(|_| map_lines().map(|line| text(line) + "\n").collect()),
            reducer_inputs: run.reducer_inputs.iter().map(|input| text(input)).collect(),
            expected: expected.filter(|_| actual.is_some()),
            other_run: if let Against::Own(other) = &seen.against { Some(contrast(other, setup)) } else { None },
            actual,
            omits_shared_rows: differing.is_some(),
            reducers: setup.reducers,
            combines: setup.combines,
            detours: detours(setup, has_sentinels),
            stderr: stderr.into_iter().coalesce(join).collect(),
        }
    }

    fn input_lines(&self, lines: &[CaseLine], feed: Feed) -> Vec<InputLine> {
        let mut input = Vec::new();
        for file_lines in by_file(lines) {
            let (file, splits) =
                (&self.pipeline.files[file_lines[0].file], feed.splits(file_lines, &self.pipeline.streaming));
            let mut add = |line, bytes: &[u8], split| {
                let (text, split) = (self.pipeline.decoded(bytes).0, (splits.len() > 1).then_some(split));
                input.push(InputLine { file: file.name().to_owned(), line, text, split });
            };
            (1..).zip(hadoop_lines(&file.preamble)).for_each(|(number, heading)| add(Some(number), heading, 1));
            (1..).zip(&splits).for_each(|(split, own)| own.iter().for_each(|it| add(it.number, &it.text, split)));
        }
        input
    }
}

/// How the setup `other` differs from `own`.
fn contrast(other: &Setup, own: &Setup) -> Contrast {
    match other.reducers.cmp(&own.reducers) {
        Ordering::Less => Contrast::OneReducer,
        _ if other.isolation != own.isolation => Contrast::KeysApart,
        _ if other.before != own.before => Contrast::NotAtEdge(Edge::First),
        _ if other.after != own.after => Contrast::NotAtEdge(Edge::Last),
        _ if other.feed != own.feed => Contrast::FilesUncut,
        _ if other.is_pipe != own.is_pipe => Contrast::AfterSort,
        _ if other.order != own.order => Contrast::OtherOrder,
        _ => Contrast::Combines(other.combines),
    }
}

fn detours(setup: &Setup, has_sentinels: bool) -> Vec<Detour> {
    let edges = [Edge::First, Edge::Last].into_iter().filter(|edge| has_sentinels && !setup.sentinel(*edge).is_empty());
    let feed = match setup.feed {
        Feed::FirstLineTwice => Some(Detour::FirstLineTwice),
        Feed::Concatenated(_) => Some(Detour::OneMapper),
        Feed::Files | Feed::Splits => None,
    };
    edges.map(Detour::Sentinel).chain(setup.isolation.map(|_| Detour::KeysApart)).chain(feed).collect()
}
