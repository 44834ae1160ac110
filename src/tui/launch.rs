//! What the explorer is started with, and what it asks of whoever runs it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::history::History;
use crate::check::Exercise;
use crate::engine::Request;
use crate::lesson::Lesson;
use crate::streaming::{Chain, Excerpt, InputArgument};

pub struct Launch {
    pub subject: Subject,
    /// `--job` as it was typed.
    pub job_name: Option<String>,
    pub start: Start,
    pub has_colour: bool,
    pub is_ascii: bool,
    pub history: History,
    pub command_line: CommandLine,
}

pub enum Subject {
    Join(Box<Request>),
    Scripts(Box<ScriptRequest>),
}

/// The user's own scripts, and what they are to be run on.
pub struct ScriptRequest {
    pub chain: Chain,
    pub origin: ScriptOrigin,
    /// Finds what knows the right answer, if anything does. It reads the files afresh.
    pub exercise: Arc<dyn Fn() -> Result<Option<Arc<Exercise>>> + Send + Sync>,
    pub command_line: ScriptCommandLine,
}

#[derive(Clone)]
pub enum ScriptOrigin {
    Arguments(Vec<InputArgument>),
    /// The smallest input that shows a fault.
    Evidence(Excerpt),
}

impl ScriptOrigin {
    pub fn paths(&self) -> Vec<PathBuf> {
        let Self::Arguments(arguments) = self else { return Vec::new() };
        arguments.iter().map(|argument| argument.path.clone()).collect()
    }
}

pub enum Start {
    Step(u64),
    FirstWrongStep,
    Lesson(Lesson),
    LessonMenu,
}

/// Spells out a command for a request, with `--job` as it was typed.
pub type CommandLine = fn(&ScreenCommand, &Request, Option<&str>) -> String;

/// Likewise for scripts, which have their reducers as the chain says.
pub type ScriptCommandLine = Box<dyn Fn(&ScreenCommand, &Chain) -> String>;

/// The command that shows what a screen shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScreenCommand {
    Explore { step: u64 },
    Run,
    Problems,
    Explain { key: String },
    Sql { query: String },
}

/// What only the terminal can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Suspend,
    Edit(PathBuf, u64),
    Copy(String),
}
