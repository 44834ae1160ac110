//! `joinscope` with no command, and `joinscope learn`: the explorer.

use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use super::launch::{Looks, has_screen};
use super::repeat::{script_command_line, typed_command_line};
use super::run::RunArgs;
use super::scripts::{AnswerArgs, scratch_folder};
use super::status::Status;
use crate::engine::{Origin, Request};
use crate::input::SAMPLES;
use crate::job::Changes;
use crate::lesson::Lesson;
use crate::report::{self, Destination, Markup, Page};
use crate::tui::{ScriptOrigin, ScriptRequest, Start, Subject};

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    answer: AnswerArgs,
    /// Open the explorer at this step of the timeline
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, help_heading = "Explorer")]
    step: u64,
    #[command(flatten)]
    looks: Looks,
}

/// Take a guided lesson in the explorer
#[derive(Args)]
#[command(
    after_help = "Examples:\n  joinscope learn\n  joinscope learn skew\n  joinscope learn skew > skew.txt    (the lesson with its answers)"
)]
pub struct Learn {
    /// A lesson's name or number; with none, a menu of them
    lesson: Option<String>,
    #[command(flatten)]
    looks: Looks,
}

impl Explore {
    pub(super) fn execute(&self) -> Result<Status> {
        let (join, output) = (&self.run.work.join, &self.run.output);
        if !has_screen() || output.format.is_some() || output.output.is_some() {
            return self.run.execute();
        } else if self.run.work.has_scripts() {
            return self.explore_scripts();
        }
        let request = join.request()?;
        if let Some(path) = &join.save_job {
            request.refuse_output(path, &request.sources()?)?;
        }
        let job = self.looks.open(Subject::Join(request.into()), join.job.job.clone(), Start::Step(self.step))?;
        job.iter().try_for_each(|job| join.save(job))?;
        Ok(Status::Complete)
    }

    fn explore_scripts(&self) -> Result<Status> {
        let (typed, answer, scratch) = (self.run.work.clone(), self.answer.clone(), scratch_folder()?);
        typed.refuse_saving()?;
        let (chain, arguments, mut work) = (typed.chain()?, typed.script_inputs(scratch.path())?, typed.clone());
        answer.solution(&chain)?;
        // A pipe can be read again only from its copy.
        work.join.paths_mut().zip(&arguments).for_each(|(path, argument)| path.clone_from(&argument.path));
        let own_answer = answer.clone();
        let exercise = move || own_answer.exercise_with_an_answer(&work);
        let has_shipped_files = chain.site.folder.is_some() || !chain.site.environment.is_empty();
        let request = ScriptRequest {
            chain,
            origin: ScriptOrigin::Arguments(arguments),
            exercise: Arc::new(exercise),
            command_line: Box::new(move |screen, chain| {
                if has_shipped_files {
                    typed_command_line()
                } else {
                    script_command_line(screen, &typed.join, chain, &answer)
                }
            }),
        };
        self.looks.open(Subject::Scripts(request.into()), None, Start::Step(self.step))?;
        Ok(Status::Complete)
    }
}

impl Learn {
    pub(super) fn execute(&self) -> Result<Status> {
        let lesson = self.lesson.as_deref().map(Lesson::named).transpose()?;
        if has_screen() {
            let request = Request { origin: Origin::Sample(&SAMPLES[0]), job: None, changes: Changes::default() };
            self.looks.open(Subject::Join(request.into()), None, lesson.map_or(Start::LessonMenu, Start::Lesson))?;
        } else {
            let mut page = Page::new(Destination::stdout(), Markup::Text, u64::MAX);
            lesson
                .map_or_else(Lesson::all, |lesson| vec![lesson])
                .iter()
                .try_for_each(|lesson| report::lesson(lesson, &mut page))?;
            page.finish()?;
        }
        Ok(Status::Complete)
    }
}
