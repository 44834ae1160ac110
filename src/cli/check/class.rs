//! `joinscope check --each`

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::CheckArgs;
use crate::check::{Class, Exercise, Grade, Student};
use crate::cli::args::destination;
use crate::cli::scripts::scratch_folder;
use crate::cli::status::{Status, tell};
use crate::input::lock;
use crate::report::{Format, commonest_faults, print_class, write_feedback};
use crate::streaming::{Chain, Script, Site, require_confinement};

impl CheckArgs {
    pub(super) fn check_class(&self, pattern: &Path) -> Result<Status> {
        let (chain, scratch) = (self.work.chain()?, scratch_folder()?);
        let class = self.class(pattern, &chain, scratch.path())?;
        let destination = destination(self.output.as_deref())?;
        let has_own_inputs = self.paths().any(|it| Student::is_named_in(it));
        let shared = (!has_own_inputs).then(|| self.exercise(None)).transpose()?;

        let style = ProgressStyle::with_template("Checking {bar:40} {pos} of {len} folders, {elapsed}")?;
        let bar = ProgressBar::new(class.students.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(500));
        let judge_on = |student: &Student, (exercise, files): &(Exercise, Vec<PathBuf>)| {
            let site = class.site(student, files.iter().flat_map(std::fs::canonicalize).collect())?;
            exercise.judge(
                &Chain { site: Site { environment: chain.site.environment.clone(), ..site }, ..chain.clone() },
                |_| {},
            )
        };
        let judge = |student: &Student| match &shared {
            Some(exercise) => judge_on(student, exercise),
            None => judge_on(student, &self.exercise(Some(student))?),
        };
        let unwritten = Mutex::new(Vec::new());
        let grades = class.grade(judge, |student, grade| {
            let error = self.feedback.as_ref().and_then(|name| write_feedback(student, name, grade).err());
            lock(&unwritten).extend(error.map(|error| format!("warning: {error:#}")));
            bar.inc(1);
        })?;
        bar.finish_and_clear();

        print_class(&class.students, &grades, destination, self.format())?;
        let gap = (self.format() == Format::Table && self.output.is_none()).then(String::new);
        tell(gap.into_iter().chain(commonest_faults(&class.students, &grades)).chain(lock(&unwritten).clone()));
        Ok(if grades.iter().all(Grade::has_passed) && lock(&unwritten).is_empty() {
            Status::Complete
        } else {
            Status::Flawed
        })
    }

    fn class(&self, pattern: &Path, chain: &Chain, scratch: &Path) -> Result<Class> {
        let is_sibling =
            self.work.join.left.as_ref().is_some_and(|left| left.is_dir() && left.parent() == pattern.parent());
        let was_expanded = pattern.is_dir() && (is_sibling || self.work.join.has_surplus());
        ensure!(!was_expanded, "the shell has expanded the pattern of --each; put it in quotes, as in 'class/*'");
        let solution = self.answer.solution(chain)?;
        let words = solution.iter().flat_map(Chain::commands).flat_map(Script::words_of);
        let secrets = words.map(PathBuf::from).chain(self.answer.expected.clone()).filter(|path| path.is_file());
        if !self.unconfined {
            require_confinement()
                .context("cannot confine the scripts here; --unconfined runs them with your own rights")?;
        }
        let class = Class::new(pattern, chain, scratch, (!self.unconfined).then(|| secrets.collect()))?;
        if let Some(name) = &self.feedback {
            ensure!(name.file_name() == Some(name.as_os_str()), "--feedback takes a file's name, with no folder");
            let is_input = self.paths().any(|it| it.ends_with(name));
            ensure!(!class.runs(name) && !is_input, "--feedback {} would replace a script or an input", name.display());
        }
        Ok(class)
    }
}
