//! The commands, as clap defines them.

use clap::{Parser, Subcommand};

use super::args::ResourceArgs;
use super::check::CheckArgs;
use super::completions::{CompletionsArgs, ManArgs};
use super::explain::Explain;
use super::explore::{Explore, Learn};
use super::generate::Generate;
use super::hadoop::Hadoop;
use super::problems::ListProblems;
use super::run::RunArgs;
use super::sql::Sql;
use super::stages::{Combine, Map, Reduce};
use super::streaming::StreamingArgs;
use super::trace::TraceArgs;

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
    pub command: Option<CliCommand>,
    #[command(flatten)]
    pub explore: Explore,
    #[command(flatten)]
    pub resources: ResourceArgs,
}

#[derive(Subcommand)]
pub enum CliCommand {
    Run(Box<RunArgs>),
    Trace(Box<TraceArgs>),
    Problems(Box<ListProblems>),
    Explain(Box<Explain>),
    Sql(Box<Sql>),
    Map(Box<Map>),
    Combine(Box<Combine>),
    Reduce(Box<Reduce>),
    Hadoop(Box<Hadoop>),
    Streaming(StreamingArgs),
    Check(Box<CheckArgs>),
    Learn(Learn),
    Generate(Generate),
    Completions(CompletionsArgs),
    Man(ManArgs),
}
