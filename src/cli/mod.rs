//! The command line: a file for each command, and the exit codes.

mod check;
mod completions;
mod explain;
mod explore;
mod generate;
mod hadoop;
mod job_args;
mod output_args;
mod problems;
mod run;
mod signals;
mod sql;
mod stages;
mod trace;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};

use crate::report::is_closed_pipe;
use crate::text::{closest, tame};

const EXAMPLES: &str = "\
Examples:
  joinscope                                    explore the built-in campus sample
  joinscope file1.log file2.log                explore your own logs
  joinscope orders.csv users.csv --on user=id  any two files
  joinscope learn                              guided lessons
  joinscope run file1.log file2.log            just the result

Exit codes: 0 complete; 1 lines were left out, or errors or faults were found; 2 no result.";

#[derive(Parser)]
#[command(name = "joinscope", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(
    about = "A terminal explorer for MapReduce joins. With no command it opens the explorer; in a pipe it prints the result."
)]
#[command(after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::Explore,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Run>),
    Trace(Box<trace::Trace>),
    Problems(Box<problems::ListProblems>),
    Explain(Box<explain::Explain>),
    Sql(Box<sql::Sql>),
    Map(Box<stages::Map>),
    Combine(Box<stages::Combine>),
    Reduce(Box<stages::Reduce>),
    Hadoop(Box<hadoop::Hadoop>),
    Check(Box<check::Check>),
    Learn(explore::Learn),
    Generate(generate::Generate),
    Completions(completions::Completions),
    Man(completions::Manual),
}

/// How a command that gave a result ended. One that gave none returns an error, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Complete = 0,
    /// Lines were left out, or errors or faults were found.
    Flawed = 1,
}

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
        || Command::has_subcommand(&word)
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
    allow_many_open_files();
    // A wider pipe lets whatever feeds us run ahead while we work. If stdin is no pipe, this does nothing.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
    match cli.command {
        None => cli.explore.execute(),
        Some(Command::Run(command)) => command.execute(),
        Some(Command::Trace(command)) => command.execute(),
        Some(Command::Problems(command)) => command.execute(),
        Some(Command::Explain(command)) => command.execute(),
        Some(Command::Sql(command)) => command.execute(),
        Some(Command::Map(command)) => command.execute(),
        Some(Command::Combine(command)) => command.execute(),
        Some(Command::Reduce(command)) => command.execute(),
        Some(Command::Hadoop(command)) => command.execute(),
        Some(Command::Check(command)) => command.execute(),
        Some(Command::Learn(command)) => command.execute(),
        Some(Command::Generate(command)) => command.execute(),
        Some(Command::Completions(command)) => command.execute(),
        Some(Command::Man(command)) => command.execute(),
    }
}

/// Prints lines on stderr, with whatever came from the data made harmless.
fn tell(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let text: String = lines.into_iter().map(|line| format!("{}\n", tame(line.as_ref()))).collect();
    // If stderr is closed there is nobody left to tell.
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Each spooled archive of a folder holds a descriptor, and the default limit is as low as 256.
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum.or(Some(10_240)), ..limit });
}
