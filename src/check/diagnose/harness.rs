//! Trying the scripts on an input, and finding the smallest input that goes wrong in the same way.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;
use rayon::prelude::*;

use crate::check::compare::{Comparison, Printed};
use crate::check::exercise::{Exercise, Material, input_text};
use crate::check::inputs::{Case, CaseLine, case, only, shrink};
use crate::check::oracle::Answer;
use crate::check::trials::{Failure, Pipeline, Run, Setup};

/// Shrinking stops after this long or this many trials, or after this many runs that had to be stopped.
const SHRINKING_TIME: Duration = Duration::from_secs(20);
const SHRINKING_TRIALS: usize = 80;
const SHRINKING_RUNAWAYS: usize = 2;

pub struct Harness<'a> {
    pub exercise: &'a Exercise,
    pub pipeline: Pipeline,
    pub material: Material,
    /// The first run that had to be stopped. From then on, [`Self::observe`] fails.
    pub runaway: OnceLock<Observation>,
}

/// What a run is compared with.
#[derive(Clone)]
pub enum Against {
    /// The right answer, where it is known.
    Standard,
    /// The scripts' own result in another setup.
    Own(Setup),
}

pub struct Observation {
    pub case: Case,
    pub setup: Setup,
    pub against: Against,
    pub run: Run,
    pub expected: Option<Printed>,
    pub comparison: Option<Comparison>,
}

pub enum Hunt {
    Found(Box<Observation>),
    Clean,
    /// Nothing was found, but some case could not be compared.
    Incomplete,
}

/// What a hunt looks for.
pub type Symptom<'a> = &'a (dyn Fn(&Observation) -> bool + Sync);

impl Harness<'_> {
    /// A small input's map output may be recalled from earlier runs, so this is no evidence yet.
    pub fn observe(&self, case: &[CaseLine], setup: &Setup, against: &Against) -> Result<Observation> {
        self.unless_runaway(self.run(case, setup, against, true)?)
    }

    pub fn observe_in_full(&self, case: &[CaseLine], setup: &Setup, against: &Against) -> Result<Observation> {
        self.unless_runaway(self.observe_any(case, setup, against)?)
    }

    /// Like [`Self::observe_in_full`], but a script that has to be stopped does not end the inquiry.
    pub fn observe_any(&self, case: &[CaseLine], setup: &Setup, against: &Against) -> Result<Observation> {
        self.run(case, setup, against, false)
    }

    fn unless_runaway(&self, seen: Observation) -> Result<Observation> {
        if seen.is_runaway() {
            _ = self.runaway.set(seen);
        } else if self.runaway.get().is_none() {
            return Ok(seen);
        }
        bail!("a script had to be stopped")
    }

    /// The smallest input with `symptom`, if any of `cases` has it. The generated small cases are tried before
    /// shrinking.
    pub fn hunt(&self, cases: &[&Case], setup: &Setup, against: &Against, symptom: Symptom) -> Result<Hunt> {
        let mut is_complete = true;
        // Recalling map output saves most runs of the mapper. If a full run does not confirm a find, search without it.
        for recalls in [true, false] {
            let first_of = |cases: &[&Case]| -> Result<(Option<Observation>, bool)> {
                let mut is_complete = true;
                for some in cases.chunks(rayon::current_num_threads()) {
                    let tried =
                        some.par_iter().map(|case| self.unless_runaway(self.run(case, setup, against, recalls)?));
                    for seen in tried.collect::<Result<Vec<_>>>()? {
                        is_complete &= seen.comparison.is_some();
                        if symptom(&seen) {
                            return Ok((Some(seen), is_complete));
                        }
                    }
                }
                Ok((None, is_complete))
            };
            let first;
            (first, is_complete) = first_of(cases)?;
            let Some(first) = first else { break };
            let smaller = self.small_cases().filter(|case| case.len() < first.case.len() && self.may_judge(&first));
            let first = first_of(&smaller.collect_vec())?.0.unwrap_or(first);
            if let Some(smallest) = self.shrunk(&first, symptom, recalls)? {
                return Ok(Hunt::Found(smallest.into()));
            }
        }
        Ok(if is_complete { Hunt::Clean } else { Hunt::Incomplete })
    }

    pub fn small_cases(&self) -> impl Iterator<Item = &Case> {
        self.material.generated.singles.iter().chain(&self.material.generated.pairs)
    }

    /// Without a right answer for it, a generated input can only show that the scripts disagree with themselves.
    fn may_judge(&self, like: &Observation) -> bool {
        self.exercise.oracle.answers_any_input()
            || (matches!(like.against, Against::Own(_)) && like.run.failure.is_none())
    }

    /// `None` if the smaller input lacks `symptom` when it is run in full.
    pub fn shrunk(&self, seen: &Observation, symptom: Symptom, recalls: bool) -> Result<Option<Observation>> {
        let Observation { setup, against, run, .. } = seen;
        let is_alike = |again: &Observation| {
            symptom(again)
                && run
                    .failure
                    .iter()
                    .zip_longest(&again.run.failure)
                    .all(|it| it.both().is_some_and(|(a, b)| a.is_like(b)))
        };
        let can_shrink = run.failure.is_some() || self.may_judge(seen);
        let (deadline, mut trials, mut runaways) = (Instant::now() + SHRINKING_TIME, 0, 0);
        let mut fails = |case: &[CaseLine]| {
            trials += 1;
            if !can_shrink || trials > SHRINKING_TRIALS || runaways == SHRINKING_RUNAWAYS || Instant::now() > deadline {
                return Ok(false);
            }
            let again = self.run(case, setup, against, recalls)?;
            runaways += usize::from(again.is_runaway());
            Ok(is_alike(&again))
        };
        let mut case = seen.case.clone();
        // Most scripts that fail do so on any input.
        if run.failure.is_some() && case.len() > 1 && fails(&case[..1])? {
            case.truncate(1);
        }
        Ok(Some(self.run(&shrink(case, fails)?, setup, against, false)?).filter(is_alike))
    }

    fn run(&self, case: &[CaseLine], setup: &Setup, against: &Against, recalls: bool) -> Result<Observation> {
        let Material { given, generated, whole_side, .. } = &self.material;
        // The large inputs are always mapped in full, which is how the others' map output comes to be known.
        let recalls = recalls && ![given, &generated.mixed, &generated.crowded].iter().any(|large| *large == case);
        let sentinels = setup.before.iter().chain(&setup.after).map(|line| &line.key).collect_vec();
        let case = only(case, |line| setup.renames_sentinels || !sentinels.contains(&&line.key));
        let lines = self.lines_of(&case);
        let (expected, is_defined) = match (self.exercise.oracle.answer(&lines, *whole_side)?, against) {
            (Answer::Undefined, _) => (None, false),
            (_, Against::Own(other)) => {
                let run = self.pipeline.run(&lines, other, recalls)?;
                if run.failure.as_ref().is_some_and(Failure::is_runaway) {
                    return Ok(Observation {
                        case,
                        setup: other.clone(),
                        against: Against::Standard,
                        run,
                        expected: None,
                        comparison: None,
                    });
                }
                let has_result = run.has_result();
                (has_result.then_some(run.result), has_result)
            }
            (Answer::Known(answer), Against::Standard) => (Some(answer), true),
            (Answer::Unknown, Against::Standard) => (None, true),
        };
        self.pipeline.runner.expect_answer(expected.as_ref());
        let run = if is_defined {
            self.pipeline.run(&lines, setup, recalls)?
        } else {
            Run { is_skipped: true, ..Run::default() }
        };
        let comparison = expected.as_ref().filter(|_| run.has_result()).map(|expected| {
            let input = || [&lines, &setup.before, &setup.after].map(|lines| input_text(lines)).concat();
            let comparison = self.material.form.compare(expected, &run.result, input);
            // A generated input may make a tie for the top places that the exercise says nothing about.
            let is_excused = self.material.picks_among_keys && case != *given && self.material.form.is_tie(&comparison);
            if is_excused { Comparison { distance: 0.0, ..comparison } } else { comparison }
        });
        Ok(Observation { case, setup: setup.clone(), against: against.clone(), run, expected, comparison })
    }

    /// What the scripts are given for `lines`.
    pub fn lines_of(&self, lines: &[CaseLine]) -> Case {
        let is_whole = |line: &CaseLine| Some(self.pipeline.files[line.file].side) == self.material.whole_side;
        match self.material.whole_side {
            Some(_) => {
                case(only(lines, |line| !is_whole(line)).into_iter().chain(only(&self.material.given, is_whole)))
            }
            None => lines.to_vec(),
        }
    }

    /// Whether two results say the same, whatever their layout.
    pub fn agree(&self, expected: &Printed, actual: &Printed, lines: &[CaseLine]) -> bool {
        !self.material.form.compare(expected, actual, || input_text(lines)).differs()
    }
}

impl Observation {
    /// Whether the result has other rows than it should, whatever their layout.
    pub fn differs(&self) -> bool {
        self.distance() > 0.0
    }

    /// About how many rows are wrong; 0 if nothing was compared.
    pub fn distance(&self) -> f64 {
        self.comparison.as_ref().map_or(0.0, |comparison| comparison.distance)
    }

    pub fn agrees(&self) -> bool {
        self.comparison.is_some() && !self.differs()
    }

    pub fn fails(&self) -> bool {
        self.run.failure.is_some()
    }

    pub fn is_runaway(&self) -> bool {
        self.run.failure.as_ref().is_some_and(Failure::is_runaway)
    }

    pub fn is_not_added(&self) -> bool {
        // A sentinel may share a label with the keys beside it.
        self.comparison.as_ref().is_some_and(|comparison| comparison.is_not_added) && !self.setup.has_sentinel()
    }

    pub fn is_reordered(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.is_reordered)
    }

    pub fn is_flawed(&self) -> bool {
        self.fails() || self.differs() || self.is_not_added() || self.is_reordered()
    }
}

impl Hunt {
    pub fn found(self) -> Option<Observation> {
        if let Self::Found(seen) = self { Some(*seen) } else { None }
    }
}
