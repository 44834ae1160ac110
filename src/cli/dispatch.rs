//! From the command line to an exit code.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};

use super::commands::{Cli, CliCommand};
use super::status::{Status, tell};
use crate::report::is_closed_pipe;
use crate::text::closest;

pub fn main() -> ExitCode {
    match refuse_mistyped_command().and_then(|()| dispatch(Cli::parse())) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tell(format!("joinscope: {error:#}").lines());
            ExitCode::from(2)
        }
    }
}

/// The first word may be a command or a file, so clap would take a slip in a command for a file's name.
fn refuse_mistyped_command() -> Result<()> {
    let word = std::env::args_os().nth(1).and_then(|word| word.into_string().ok()).unwrap_or_default();
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic())
        || CliCommand::has_subcommand(&word)
        || Path::new(&word).exists()
    {
        return Ok(());
    }
    match closest(&word, Cli::command().get_subcommands().map(clap::Command::get_name)) {
        Some(meant) => bail!("{word} is neither a command nor a file; did you mean `joinscope {meant}`?"),
        None => Ok(()),
    }
}

fn dispatch(cli: Cli) -> Result<Status> {
    cli.resources.apply()?;
    // A wider pipe lets whatever feeds us run ahead while we work. If stdin is no pipe, this does nothing.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
    match cli.command {
        None => cli.explore.execute(),
        Some(CliCommand::Run(command)) => command.execute(),
        Some(CliCommand::Trace(command)) => command.execute(),
        Some(CliCommand::Problems(command)) => command.execute(),
        Some(CliCommand::Explain(command)) => command.execute(),
        Some(CliCommand::Sql(command)) => command.execute(),
        Some(CliCommand::Map(command)) => command.execute(),
        Some(CliCommand::Combine(command)) => command.execute(),
        Some(CliCommand::Reduce(command)) => command.execute(),
        Some(CliCommand::Hadoop(command)) => command.execute(),
        Some(CliCommand::Streaming(command)) => command.execute(),
        Some(CliCommand::Check(command)) => command.execute(),
        Some(CliCommand::Learn(command)) => command.execute(),
        Some(CliCommand::Generate(command)) => command.execute(),
        Some(CliCommand::Completions(command)) => command.execute(Cli::command()),
        Some(CliCommand::Man(command)) => command.execute(Cli::command()),
    }
}
