//! What the explorer is started with, and what it asks of whoever runs it.

use std::path::PathBuf;

use super::history::History;
use crate::engine::Request;
use crate::lesson::Lesson;

pub struct Launch {
    pub request: Request,
    /// `--job` as it was typed.
    pub job_name: Option<String>,
    pub start: Start,
    pub has_colour: bool,
    pub is_ascii: bool,
    pub history: History,
    pub command_line: CommandLine,
}

pub enum Start {
    Step(u64),
    Lesson(Lesson),
    LessonMenu,
}

/// Spells out a command for a request, with `--job` as it was typed.
pub type CommandLine = fn(&ScreenCommand, &Request, Option<&str>) -> String;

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
