//! `joinscope` with no command, and `joinscope learn`: the explorer.

use std::io::IsTerminal;

use anyhow::Result;
use clap::Args;

use super::repeat::command_line;
use super::run::RunArgs;
use super::signals;
use super::status::Status;
use crate::engine::{Origin, Request};
use crate::input::SAMPLES;
use crate::job::{Changes, Job};
use crate::lesson::Lesson;
use crate::report::{Destination, Markup, Page, remove_unfinished_files};
use crate::tui::{History, Launch, Start};
use crate::{report, tui};

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    run: RunArgs,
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

#[derive(Args)]
struct Looks {
    /// Draw with ASCII only, for terminals that make symbols double width
    #[arg(long, help_heading = "Explorer")]
    ascii: bool,
}

impl Explore {
    pub(super) fn execute(&self) -> Result<Status> {
        let (join, output) = (&self.run.join, &self.run.output);
        if !has_screen() || output.format.is_some() || output.output.is_some() {
            return self.run.execute();
        }
        let request = join.request()?;
        if let Some(path) = &join.save_job {
            request.refuse_output(path, &request.sources()?)?;
        }
        let job = self.looks.open(request, join.job.job.clone(), Start::Step(self.step))?;
        job.iter().try_for_each(|job| join.save(job))?;
        Ok(Status::Complete)
    }
}

impl Learn {
    pub(super) fn execute(&self) -> Result<Status> {
        let lesson = self.lesson.as_deref().map(Lesson::named).transpose()?;
        if has_screen() {
            let request = Request { origin: Origin::Sample(&SAMPLES[0]), job: None, changes: Changes::default() };
            self.looks.open(request, None, lesson.map_or(Start::LessonMenu, Start::Lesson))?;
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

impl Looks {
    fn open(&self, request: Request, job_name: Option<String>, start: Start) -> Result<Option<Job>> {
        signals::clean_up_on_signal()?;
        signals::before_dying(tui::restore)?;
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let launch = Launch {
            request,
            job_name,
            start,
            has_colour,
            is_ascii: self.ascii,
            history: History::load(),
            command_line,
        };
        let outcome = tui::run(launch, signals::has_job_control());
        remove_unfinished_files();
        outcome
    }
}

fn has_screen() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
