//! `joinscope completions` and `joinscope man`, both made from the clap definitions.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::status::Status;
use crate::report::Destination;

/// Print completions for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  joinscope completions bash > ~/.local/share/bash-completion/completions/joinscope")]
pub struct CompletionsArgs {
    shell: Shell,
}

/// Print the manual page, or that of one command
#[derive(Args)]
#[command(after_help = "Examples:\n  joinscope man > joinscope.1\n  joinscope man run | man -l -")]
pub struct ManArgs {
    command: Option<String>,
}

impl CompletionsArgs {
    pub(super) fn execute(&self, mut command: Command) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "joinscope", &mut script);
        print(&script)
    }
}

impl ManArgs {
    pub(super) fn execute(&self, command: Command) -> Result<Status> {
        let mut command = command.disable_help_subcommand(true);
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
