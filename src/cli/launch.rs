//! Opening the explorer, for whichever command does.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::Args;

use super::repeat::command_line;
use super::signals;
use crate::job::Job;
use crate::report::remove_unfinished_files;
use crate::resources::{free_memory, has_address_limit};
use crate::streaming::stop_all;
use crate::text::byte_size;
use crate::tui::{self, History, Launch, Start, Subject};

/// Room for its threads' stacks and the first rows.
const LEAST_MEMORY: u64 = 24_000_000;

#[derive(Args, Clone)]
pub struct Looks {
    /// Draw with ASCII only, for terminals that make symbols double width
    #[arg(long, help_heading = "Explorer")]
    ascii: bool,
}

impl Looks {
    pub fn open(&self, subject: Subject, job_name: Option<String>, start: Start) -> Result<Option<Job>> {
        ensure!(
            !has_address_limit() || free_memory() >= LEAST_MEMORY,
            "the explorer needs {} of memory to start; raise `ulimit -v`, or use `joinscope run`",
            byte_size(LEAST_MEMORY)
        );
        signals::clean_up_on_signal()?;
        signals::before_dying(tui::restore)?;
        let launch = Launch {
            subject,
            job_name,
            start,
            has_colour: allows_colour(),
            is_ascii: self.ascii,
            history: History::load(),
            command_line,
        };
        let outcome = tui::run(launch, signals::has_job_control());
        stop_all();
        remove_unfinished_files();
        outcome
    }
}

pub fn has_screen() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn allows_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
