//! What a wrong result comes from, when no choice of Hadoop's and no other key has a part in it.

use anyhow::Result;
use itertools::Itertools;

use super::harness::{Against, Harness, Observation};
use crate::check::inputs::{Case, keys, only};
use crate::check::oracle::{JobOracle, Oracle};
use crate::check::verdict::{Mistake, Question};
use crate::job::{How, Job, Pair, Side};

/// No small case has this many lines for a key.
const MANY_LINES: usize = 8;

impl Harness<'_> {
    pub fn mistake(&self, seen: &Observation) -> Result<Mistake> {
        let lines = Pair::from_fn(|side| seen.case.iter().filter(|line| line.side == side).count());
        let has_its_rows = seen.comparison.as_ref().is_some_and(|it| it.missing.len() == it.unexpected.len());
        Ok(match &self.exercise.oracle {
            Oracle::File(..) => Mistake::NotTheExpectedFile,
            _ if self.merges_keys(seen) => Mistake::MergedKeys,
            Oracle::Job(oracle) if let Some(question) = self.other_question(oracle, seen)? => {
                Mistake::OtherQuestion(question)
            }
            _ if keys(&seen.case).len() == 1 && seen.case.len() >= MANY_LINES && self.is_right_on_few(seen)? => {
                Mistake::ManyValues(seen.case.len())
            }
            _ => Mistake::Unexplained { lines, has_its_rows },
        })
    }

    fn is_right_on_few(&self, seen: &Observation) -> Result<bool> {
        Ok(self.observe(&self.material.generated.core, &seen.setup, &Against::Standard)?.agrees())
    }

    /// Another job whose answer the scripts give on every input that they can be run on.
    fn other_question(&self, oracle: &JobOracle, seen: &Observation) -> Result<Option<Question>> {
        let cases =
            [&seen.case, &self.material.generated.mixed].into_iter().chain(self.material.generated.singles.iter());
        let runs: Vec<Observation> =
            cases.map(|case| self.observe(case, &seen.setup, &Against::Standard)).try_collect()?;
        let job = &oracle.bound.plan.job;
        let joins = [How::Inner, How::Semi, How::Left, How::Right, How::Full, How::Anti].map(Question::Join);
        let others = [Question::CountsRightLines, Question::KeepsRepeats, Question::DropsRepeats];
        let explains = |question: &Question| {
            runs.iter().filter(|seen| seen.run.has_result()).all(|Observation { case, run, .. }| {
                let answer = oracle.answer_to(&question.job(job), &question.counted(case), self.material.whole_side);
                answer.is_ok_and(|answer| self.agree(&answer, &run.result, case))
            })
        };
        Ok([Question::EachKeyOnce].into_iter().chain(joins).chain(others).find(explains))
    }
}

impl Question {
    fn job(self, asked: &Job) -> Job {
        let mut job = asked.clone();
        match self {
            Self::EachKeyOnce => {}
            Self::Join(how) => job.how = how,
            Self::CountsRightLines => job.how = How::Inner,
            Self::KeepsRepeats => (job.left.distinct, job.right.distinct) = (false, false),
            Self::DropsRepeats => (job.left.distinct, job.right.distinct) = (true, true),
        }
        job
    }

    /// The lines that scripts which answer it take notice of.
    fn counted(self, case: &Case) -> Case {
        let first_of_each = |case: Case| case.into_iter().unique_by(|line| (line.side, line.key.clone())).collect_vec();
        let side = |side| only(case, |line| line.side == side);
        match self {
            Self::EachKeyOnce => first_of_each(case.clone()),
            Self::CountsRightLines => [first_of_each(side(Side::Left)), side(Side::Right)].concat(),
            _ => case.clone(),
        }
    }
}
