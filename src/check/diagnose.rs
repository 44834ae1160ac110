//! From a smallest failing run to a fault's name, cause and fix.

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use super::hints::fix_for;
use super::inputs::{Case, CaseLine, case, keys, only};
use super::trials::{Against, Failure, Feed, Harness, Observation, Setup, Shortcuts, Symptom};
use super::verdict::{Fault, FaultKind};
use crate::job::{How, Job, Side};
use crate::streaming::FailureCause;
use crate::text::{counted, listed, plural};

impl Harness<'_> {
    pub fn fault(
        &self,
        kind: FaultKind,
        seen: &Observation,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Fault {
        Fault { kind, message: message.into(), fix: fix.into(), evidence: self.evidence(seen) }
    }

    pub fn failure(&self, seen: &Observation, failure: &Failure) -> Fault {
        let kind = match failure.cause {
            FailureCause::Timeout(_) => FaultKind::Timeout,
            FailureCause::NotText => FaultKind::WrongResult,
            FailureCause::Exit(_) | FailureCause::UnreadInput | FailureCause::Flood(_) => FaultKind::Crash,
        };
        self.fault(kind, seen, format!("The {failure}."), fix_for(failure, self.pipeline.command(failure.role)))
    }

    pub fn silence(&self, given: &Case, side: Side) -> Result<Fault> {
        let first = given.iter().find(|line| line.side == side).cloned();
        let mut seen = self.observe(first.as_slice(), &Setup::PLAIN, &Against::Nothing)?;
        (seen.run.reducer_inputs, seen.run.parts) = Default::default();
        let input = &self.oracle.bound.inputs[side];
        let (name, width) = (input.title(), counted(input.columns.len(), "field"));
        let fix = format!(
            "Its lines have {width} ({}). Cut them that way, and check any test of their width or of the file's name.",
            input.summary()
        );
        Ok(self.fault(FaultKind::NoMapOutput, &seen, format!("The mapper prints nothing for {name}."), fix))
    }

    /// The fault behind a result that differs between the setups `varied` and `base`.
    pub fn dependence(&self, seen: &Observation, varied: &Setup, base: &Setup) -> Fault {
        let fault = |kind, message, fix| self.fault(kind, seen, message, fix);
        if varied.order != base.order {
            fault(
                FaultKind::ValueOrder,
                "The result depends on the order of one key's values, which sort fixes and Hadoop does not.",
                "Collect a key's values, and decide only when the key ends. Or make the tag part of the key, with \
                 -D stream.num.map.output.key.fields=2, and partition by the first field alone.",
            )
        } else if varied.feed == Feed::Splits {
            fault(
                FaultKind::SplitDependent,
                "The result changes when a file is cut into splits, each with a mapper of its own.",
                "Map each line by itself, with nothing kept from the lines before. Know a header by its text, or skip \
                 the first line only if mapreduce_map_input_start is 0.",
            )
        } else if varied.feed != base.feed {
            fault(
                FaultKind::SplitDependent,
                "The result is right only if one mapper reads both files, as after cat. On Hadoop, none does.",
                "Map each line by itself, and leave the matching to the reducer. A line's side shows in its width, \
                 or in the variable mapreduce_map_input_file.",
            )
        } else if varied.combines != base.combines {
            fault(
                FaultKind::WrongResult,
                "The result depends on how often the combiner runs, and Hadoop may run it any number of times, \
                 or never.",
                "Make the combiner print what the mapper prints, in the same order, so that both it and the reducer \
                 can read either. Add up counts; do not count lines.",
            )
        } else if varied.is_pipe != base.is_pipe {
            fault(
                FaultKind::WrongResult,
                "The result is right after sort, but Hadoop cuts each line into key and value and joins them with a \
                 tab, so the reducer reads other lines.",
                "Print a tab after the key in the mapper, and cut there in the reducer.",
            )
        } else {
            self.scattering(seen)
        }
    }

    fn scattering(&self, seen: &Observation) -> Fault {
        let cut = &self.pipeline.streaming.from_mapper;
        let records = seen.run.map_lines().flat_map(|line| cut.records(line)).collect_vec();
        let whole_line = records.iter().find(|record| record.key.len() == record.line.len() && cut.key_fields == 1);
        let separator = whole_line.and_then(|record| record.line.chars().find(|c| ",;|: ".contains(*c)));
        let is_scattered = records.iter().map(|record| record.key).unique().count() > keys(&seen.case).len();
        let (message, fix) = match separator {
            Some(separator) if is_scattered => (
                "The mapper prints no tab, so Hadoop takes the whole line as the key, and lines that belong together \
                 go to different reducers.",
                format!(
                    "Print a tab after the key. Or name the separator, with \
                     -D 'stream.map.output.field.separator={separator}' and \
                     -D 'stream.reduce.input.field.separator={separator}'."
                ),
            ),
            _ if is_scattered => (
                "Lines that belong together have different keys, so they go to different reducers.",
                "Keep the tag and values out of the key. If they are there to be sorted, partition by the first field \
                 alone, with KeyFieldBasedPartitioner and -D mapreduce.partition.keypartitioner.options=-k1,1."
                    .to_owned(),
            ),
            _ => (
                "The reducers' parts do not add up to the result of one reducer, as each sees only some of the keys.",
                "Key the map output by what must meet in one reducer, or run the job with --reducers 1.".to_owned(),
            ),
        };
        self.fault(FaultKind::KeyScattered, seen, message, fix)
    }

    pub fn last_key(&self, seen: &Observation, is_lost: bool) -> Fault {
        let (message, fix) = if is_lost {
            (
                "The reducer loses its last key: it settles a key when the next one starts, and none follows the last.",
                "After the loop, settle the last key just as the loop settles the others.",
            )
        } else {
            (
                "The reducer prints its last key, though that key should add nothing.",
                "Give the code after the loop the same test as the code inside it; best, call one function from both.",
            )
        };
        self.fault(FaultKind::LastKey, seen, message, fix)
    }

    /// True if losing one key explains the result; else false if some key adds nothing to the answer; else none.
    pub fn is_a_key_lost(&self, seen: &Observation) -> Result<Option<bool>> {
        let (expected, mut verdict) = (seen.expected.as_deref().unwrap_or_default(), None);
        for key in keys(&seen.case).into_iter().take(8) {
            let without = self.oracle.answer(&only(&seen.case, |line| line.key != *key))?;
            if self.form.agrees(&without, &seen.run.result()) {
                return Ok(Some(true));
            }
            verdict = verdict.or(self.form.agrees(&without, expected).then_some(false));
        }
        Ok(verdict)
    }

    /// The fault, if the mapper gives one key to lines that the job keeps apart.
    pub fn merged_keys(&self, seen: &Observation) -> Option<Fault> {
        let records = seen.run.map_lines().flat_map(|line| self.pipeline.streaming.from_mapper.records(line));
        let is_merged = records.map(|record| record.key).counts().into_values().eq([seen.case.len()]);
        let names = listed(self.oracle.bound.plan.key_names(Side::Left));
        (is_merged && keys(&seen.case).len() > 1).then(|| {
            let message = "The mapper gives one key to lines that do not belong together.";
            self.fault(
                FaultKind::WrongResult,
                seen,
                message,
                format!("Put all of the job's key in the mapper's: {names}."),
            )
        })
    }

    pub fn stale_value(&self, seen: &Observation) -> Fault {
        self.fault(
            FaultKind::StaleValue,
            seen,
            "A key with no partner is joined with what the key before it left behind.",
            "Reset every flag, count and saved value whenever the key changes.",
        )
    }

    /// Whether the result would be right if one key had the lines of another, on a side where it has none.
    pub fn is_stale(&self, seen: &Observation) -> Result<bool> {
        let (lines, plan) = (&seen.case, &self.oracle.bound.plan);
        for (pair, side) in keys(lines).into_iter().take(4).permutations(2).cartesian_product(Side::BOTH) {
            let of = |index: usize| only(lines, |line| line.key == *pair[index] && line.side == side);
            let lend = |line: &CaseLine| self.oracle.files[line.file].rekeyed(line, pair[1], plan);
            let lent = case(lines.iter().cloned().chain(of(0).iter().filter_map(lend)));
            if of(1).is_empty() && self.form.agrees(&self.oracle.answer(&lent)?, &seen.run.result()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The fault for a difference that no other kind explains. `others` are larger inputs to test an explanation on.
    pub fn wrong_result(&self, seen: &Observation, others: [&Case; 2], is_lucky: bool) -> Result<Fault> {
        let luck = if is_lucky { " On your data as it stands, the result is right by luck." } else { "" };
        let fault = |message: String, fix: &str| self.fault(FaultKind::WrongResult, seen, message + luck, fix);
        if matches!(seen.against, Against::Text(_)) {
            return Ok(fault(
                "The result is not the expected one.".into(),
                "Follow a line that differs through the stages below.",
            ));
        }
        if seen.symptom == Some(Symptom::Differs) {
            let mut runs = vec![(&seen.case, seen.run.result())];
            for other in others {
                let shortcuts = Shortcuts { recalls: true, is_impatient: false };
                runs.push((other, self.pipeline.run(other, &seen.setup, shortcuts)?.result()));
            }
            let mut best = None;
            for question in self.other_questions() {
                let explains = |(case, result): &&(&Case, String)| {
                    let answer = self.oracle.answer_to(&question.job, &(question.narrow)(case));
                    answer.is_ok_and(|answer| self.form.agrees(&answer, result))
                };
                let explained = runs.iter().take_while(explains).count();
                if explained > best.as_ref().map_or(1, |(most, _)| *most) {
                    best = Some((explained, question));
                }
            }
            if let Some((explained, question)) = best {
                let scope = if explained == runs.len() { "The" } else { "On one key alone, the" };
                return Ok(fault(
                    format!("{scope} scripts answer another question: {}.", question.words),
                    &question.fix,
                ));
            }
        }
        let sides = &self.oracle.bound.plan.sides;
        let lines =
            Side::BOTH.map(|side| counted(seen.case.iter().filter(|it| it.side == side).count(), &sides[side].noun));
        let fix = if self.form.has_as_many_rows(seen.expected.as_deref().unwrap_or_default(), &seen.run.result()) {
            "The rows are there, with other values in them. \
             If the scripts are meant to print other columns, name those with --select."
        } else {
            "Follow the lines below through the stages: the first stage that surprises you holds the fault."
        };
        Ok(fault(format!("The result is wrong for {}.", listed(lines)), fix))
    }

    fn other_questions(&self) -> Vec<Question> {
        let plan = &self.oracle.bound.plan;
        let (job, left, right) = (&plan.job, plural(&plan.sides.left.noun), plural(&plan.sides.right.noun));
        let question = |job: Job, narrow, words: String, fix: String| Question { job, narrow, words, fix };
        let whole: fn(&Case) -> Case = Case::clone;
        let count_left = format!("Count a key's {left}, and add that count once, when the key ends.");
        let mut questions = vec![question(
            job.clone(),
            |case| case.iter().unique_by(|line| (line.side, &line.key)).cloned().collect(),
            format!("they take each key once, not each of its {left}"),
            if job.has_totals() { count_left.clone() } else { "Keep all of a key's values, not only one.".into() },
        )];
        for how in [How::Inner, How::Semi, How::Left, How::Right, How::Full, How::Anti] {
            let fix = match (plan.how, how) {
                (How::Semi, How::Inner) => {
                    format!("Let {right} raise a flag, however many a key has; do not multiply by them.")
                }
                _ => {
                    "Check what the reducer does with a key that has lines on one side only, or several on both.".into()
                }
            };
            let words = format!("theirs is the {} join, and the job's is the {} join", how.word(), plan.how.word());
            questions.extend((how != plan.how).then(|| question(Job { how, ..job.clone() }, whole, words, fix)));
        }
        let [with_repeats, without_repeats] = [false, true].map(|distinct| {
            let mut job = job.clone();
            (job.left.distinct, job.right.distinct) = (distinct, distinct);
            job
        });
        questions.extend([
            question(
                Job { how: How::Inner, ..job.clone() },
                |case| {
                    only(case, |line| line.side == Side::Right)
                        .into_iter()
                        .chain(case.iter().filter(|line| line.side == Side::Left).unique_by(|line| &line.key).cloned())
                        .collect()
                },
                format!("they count {right}, not {left}"),
                count_left,
            ),
            question(
                with_repeats,
                whole,
                "they join with each copy of a repeated line".into(),
                "Keep a key's values in a set, so that identical lines count once.".into(),
            ),
            question(
                without_repeats,
                whole,
                format!("they take identical {left} once"),
                "Keep a key's values in a list, not in a set.".into(),
            ),
        ]);
        questions
    }
}

/// Another job, which scripts may compute by mistake.
struct Question {
    job: Job,
    /// Keeps the lines that such scripts count.
    narrow: fn(&Case) -> Case,
    words: String,
    fix: String,
}
