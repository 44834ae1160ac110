//! `joinscope completions` and `joinscope man`, both made from the clap definitions.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, Status};
use crate::report::Destination;

/// Print completions for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  joinscope completions bash > ~/.local/share/bash-completion/completions/joinscope")]
pub struct Completions {
    shell: Shell,
}

/// Print the manual page, or that of one command
#[derive(Args)]
#[command(after_help = "Examples:\n  joinscope man > joinscope.1\n  joinscope man run | man -l -")]
pub struct Manual {
    command: Option<String>,
}

impl Completions {
    pub(super) fn execute(&self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "joinscope", &mut script);
        print(&script)
    }
}

impl Manual {
    pub(super) fn execute(&self) -> Result<Status> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        if let Some(name) = &self.command {
            command = command
                .find_subcommand(name)
                .cloned()
                .ok_or_else(|| anyhow::anyhow!("there is no command {name}; see joinscope --help"))?;
        }
        let mut page = Vec::new();
        Man::new(command).render(&mut page)?;
        print(&page)
    }
}

fn print(text: &[u8]) -> Result<Status> {
    let mut stdout = Destination::stdout();
    stdout.put(text)?;
    stdout.finish().map(|()| Status::Complete)
}
