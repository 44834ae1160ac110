//! From the flags to the exercise that scripts are judged on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::args::CheckArgs;
use crate::check::{Brief, Exercise, Student, placeholder_job};
use crate::engine::NoJobFits;
use crate::input::{Source, locate_one, refuse_output_among};
use crate::job::Pair;

impl CheckArgs {
    /// With `student`, `{}` in a path is that student's folder. Also returns the inputs' files.
    pub(super) fn exercise(&self, student: Option<&Student>) -> Result<(Exercise, Vec<PathBuf>)> {
        let own =
            |path: &Option<PathBuf>| path.as_deref().map(|path| student.map_or(path.to_owned(), |it| it.own(path)));
        let (mut join, expected, solution) = (self.join.clone(), own(&self.expected), self.solution()?);
        (join.left, join.right) = (own(&join.left), own(&join.right));
        let is_inside = |path: &Path| student.map_or(Ok(()), |student| student.require_inside(path));
        [&join.left, &join.right, &expected].into_iter().flatten().try_for_each(|path| is_inside(path))?;
        let changes = join.job.changes();
        let (read, lists) = (&changes.read, [&changes.select, &changes.group_by, &changes.filters]);
        let states_a_task = changes.on.is_some()
            || changes.how.is_some()
            || !changes.measures.is_empty()
            || lists.iter().any(|it| !it.is_empty());
        ensure!(
            !states_a_task || solution.is_none(),
            "the solution states the task, so leave out --on and the other job flags"
        );

        let (inputs, bound) = match (&join.left, &join.right) {
            (Some(only), None) => {
                let names_a_job = join.job.job.is_some() || states_a_task;
                ensure!(
                    !names_a_job,
                    "a join needs two inputs; to judge scripts on one, name a solution or an --expected file"
                );
                (vec![locate_one(only, read.left.encoding.as_deref())?], None)
            }
            _ => {
                let mut request = join.request()?;
                // A job has at least one reducer, and its result is the same with any number.
                request.changes.reducers.take_if(|count| *count == 0);
                let sources = request.sources()?;
                let bound = match solution.is_none().then(|| join.open_from(&request, &sources)).transpose() {
                    Err(error) if error.is::<NoJobFits>() => None,
                    bound => bound?,
                };
                (vec![sources.left, sources.right], bound)
            }
        };
        let files: Vec<PathBuf> =
            inputs.iter().flatten().filter_map(|source| Source::path(source)).map(Path::to_owned).collect();
        files.iter().try_for_each(|file| is_inside(file))?;
        if let (Some(output), Some(left)) = (&self.output, &join.left) {
            let arguments = Pair::new(left.clone(), join.right.clone().unwrap_or(left.clone()));
            refuse_output_among(output, &arguments, &Pair::new(inputs.concat(), Vec::new()))?;
        }

        let text = |path: &PathBuf| -> Result<String> {
            let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
        };
        let exercise = Exercise::new(Brief {
            reducers: self
                .reducers()?
                .or(bound.as_ref().map(|bound| bound.plan.job.reducers).filter(|count| *count > 1)),
            has_job: bound.is_some(),
            bound: bound.map_or_else(|| placeholder_job(&inputs, read), Ok)?,
            inputs: inputs.len(),
            solution,
            expected: expected.as_ref().map(text).transpose()?,
            streaming: self.streaming()?,
            takes_any_column_order: self.any_column_order,
            is_quick: self.quick,
        })?;
        Ok((exercise, files))
    }
}
