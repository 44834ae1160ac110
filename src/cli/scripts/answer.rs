//! The flags that name the right answer, and the exercise that scripts are judged on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use crate::check::{Brief, Exercise, Student, placeholder_job};
use crate::cli::args::{NO_REDUCER, WorkArgs};
use crate::engine::NoJobFits;
use crate::input::{Source, locate_one};
use crate::job::{Pair, ReadOptions};
use crate::streaming::{Chain, ScriptJob, Streaming};

#[derive(Args, Clone)]
#[command(next_help_heading = "The right answer for your scripts [default: the job's]")]
pub struct AnswerArgs {
    /// The mapper of a right solution, which is run on every input tried
    #[arg(long, value_name = "CMD", requires = "mapper", conflicts_with = "expected")]
    pub solution_mapper: Vec<String>,
    /// Its reducer
    #[arg(long, value_name = "CMD", requires = "solution_mapper")]
    pub solution_reducer: Vec<String>,
    /// The right result for the inputs
    #[arg(long, value_name = "FILE", requires = "mapper", value_hint = ValueHint::FilePath)]
    pub expected: Option<PathBuf>,
    /// Accept the columns in any one order
    #[arg(long, requires = "mapper")]
    pub any_column_order: bool,
}

impl AnswerArgs {
    /// `own` is the user's chain. The solution's later jobs get the options that those of `own` have.
    pub fn solution(&self, own: &Chain) -> Result<Option<Chain>> {
        ensure!(
            self.solution_reducer.len() == self.solution_mapper.len()
                || (self.solution_reducer.is_empty() && own.jobs.iter().all(|job| job.reducer.is_none())),
            "name the --solution-reducer too; {NO_REDUCER} if the solution has none"
        );
        let plain = Streaming::new(&[], None)?;
        let job = |(index, mapper): (usize, &String)| ScriptJob {
            mapper: mapper.clone(),
            combiner: None,
            reducer: self.solution_reducer.get(index).filter(|command| *command != NO_REDUCER).cloned(),
            streaming: own.jobs.get(index).filter(|_| index > 0).map_or(&plain, |job| &job.streaming).clone(),
        };
        let jobs = self.solution_mapper.iter().enumerate().map(job).collect_vec();
        Ok((!jobs.is_empty()).then(|| Chain { jobs, ..own.clone() }))
    }

    /// The exercise, if an answer was named, or if a built-in job fits the inputs.
    pub fn exercise_with_an_answer(&self, work: &WorkArgs) -> Result<Option<Arc<Exercise>>> {
        let is_named = !self.solution_mapper.is_empty() || self.expected.is_some() || work.join.states_a_task();
        let is_a_join = || work.join.request().and_then(|it| it.open()).is_ok_and(|bound| !bound.plan.has_one_input());
        let fits_a_job = || work.join.job.job.is_some() || is_a_join();
        (is_named || fits_a_job()).then(|| Ok(self.exercise(work, None, true)?.0.into())).transpose()
    }

    /// With `student`, `{}` in a path is that student's folder. Also returns the inputs' files.
    pub fn exercise(
        &self,
        work: &WorkArgs,
        student: Option<&Student>,
        is_quick: bool,
    ) -> Result<(Exercise, Vec<PathBuf>)> {
        let own = |path: &Path| student.map_or(path.to_owned(), |it| it.own(path));
        let (mut join, expected, chain) = (work.join.clone(), self.expected.as_deref().map(own), work.chain()?);
        join.paths_mut().for_each(|path| *path = own(path));
        let is_inside = |path: &Path| student.map_or(Ok(()), |student| student.require_inside(path));
        join.paths().chain(&expected).try_for_each(|path| is_inside(path))?;
        let (mut read, solution) = (join.job.changes().read, self.solution(&chain)?);
        ensure!(
            !join.states_a_task() || solution.is_none(),
            "the solution states the task, so leave out --on and the other job flags"
        );

        let names_a_job = join.job.job.is_some() || join.states_a_task();
        let (inputs, bound) = match join.paths().count() {
            count @ (1 | 3..) if count > 1 || !names_a_job => {
                ensure!(
                    !names_a_job,
                    "a join needs two inputs; to judge scripts on more, name a solution or an --expected file"
                );
                // Several inputs have no columns in common, so each of their lines is taken whole.
                if count > 1 {
                    read = Pair::from_fn(|_| ReadOptions {
                        sep: "none".parse().ok(),
                        header: Some(false),
                        ..read.left.clone()
                    });
                }
                let sources = join.paths().map(|path| locate_one(path, &read.left));
                (vec![sources.flatten_ok().try_collect()?], None)
            }
            count => {
                let mut request = join.request()?;
                // A job has at least one reducer, and its result is the same with any number.
                request.changes.reducers.take_if(|count| *count == 0);
                let sources = request.sources()?;
                let bound = match solution.is_none().then(|| join.open_from(&request, &sources)).transpose() {
                    Err(error) if error.is::<NoJobFits>() => None,
                    bound => bound?,
                };
                ([sources.left, sources.right].into_iter().take(if count == 1 { 1 } else { 2 }).collect(), bound)
            }
        };
        let files: Vec<PathBuf> =
            inputs.iter().flatten().filter_map(|source| Source::path(source)).map(Path::to_owned).collect();
        files.iter().try_for_each(|file| is_inside(file))?;

        let text = |path: &PathBuf| -> Result<String> {
            let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
        };
        let streaming = chain.jobs[0].streaming.clone();
        let exercise = Exercise::new(Brief {
            reducers: streaming
                .reducers
                .or(bound.as_ref().map(|bound| bound.plan.job.reducers).filter(|count| *count > 1)),
            has_job: bound.is_some(),
            bound: bound.map_or_else(|| placeholder_job(&inputs, &read), Ok)?,
            inputs: inputs.len(),
            solution,
            expected: expected.as_ref().map(text).transpose()?,
            streaming,
            takes_any_column_order: self.any_column_order,
            is_quick,
        })?;
        Ok((exercise, files))
    }
}
