//! The flags of `joinscope check`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, ValueHint, value_parser};

use crate::check::Commands;
use crate::cli::args::JoinArgs;
use crate::job::MAX_REDUCERS;
use crate::report::Format;
use crate::streaming::Streaming;

const EXAMPLES: &str = "\
Without --each, the scripts run on this machine with your own rights.

Examples:
  joinscope generate demo --scripts
  joinscope check --mapper demo/campus_mapper.py --reducer demo/lucky_reducer.py
  joinscope check words.txt --mapper m.py --reducer r.py --solution-mapper key/m.py --solution-reducer key/r.py
  joinscope check --each 'class/*' --mapper m.py --reducer r.py file1.log file2.log --feedback feedback.txt";
const SCRIPTS: &str = "Scripts";
const ANSWER: &str = "The right answer [default: the job's]";
const CLASS: &str = "A class";
/// Hadoop Streaming's word for a job with no reducer.
const NO_REDUCER: &str = "NONE";

/// Find the faults in your own mapper and reducer, or in a whole class's
#[derive(Args, Clone)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("reducers", |arg| arg.value_parser(value_parser!(u32).range(..=i64::from(MAX_REDUCERS))).help("How many reducers share the keys; 0 for a map-only job")))]
pub struct CheckArgs {
    /// A shell command, in any language
    #[arg(long, value_name = "CMD", help_heading = SCRIPTS)]
    mapper: String,
    /// Likewise; NONE for a map-only job
    #[arg(long, value_name = "CMD", help_heading = SCRIPTS)]
    reducer: Option<String>,
    /// Likewise; it is tried once, twice and never
    #[arg(long, value_name = "CMD", help_heading = SCRIPTS)]
    combiner: Option<String>,
    /// A Hadoop property, such as stream.num.map.output.key.fields=2
    #[arg(short = 'D', value_name = "NAME=VALUE", help_heading = SCRIPTS)]
    properties: Vec<String>,
    /// org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner [default: by the whole key]
    #[arg(long, value_name = "CLASS", help_heading = SCRIPTS)]
    partitioner: Option<String>,
    /// How long one run of a script may take, and again for each MiB that it reads
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, help_heading = SCRIPTS)]
    timeout: Duration,
    /// Of a large input, check only the sample
    #[arg(long, help_heading = SCRIPTS)]
    pub(super) quick: bool,

    /// The mapper of a right solution, which is run on every input tried
    #[arg(long, value_name = "CMD", help_heading = ANSWER, conflicts_with = "expected")]
    solution_mapper: Option<String>,
    /// Its reducer
    #[arg(long, value_name = "CMD", help_heading = ANSWER, requires = "solution_mapper")]
    solution_reducer: Option<String>,
    /// The right result for the inputs
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = ANSWER)]
    pub(super) expected: Option<PathBuf>,
    /// Accept the columns in any one order
    #[arg(long, help_heading = ANSWER)]
    pub(super) any_column_order: bool,

    /// Check the scripts inside each of these folders, confined; {} in an input's path is the folder
    #[arg(long, value_name = "GLOB", help_heading = CLASS)]
    pub(super) each: Option<PathBuf>,
    /// Leave each report in its folder under this name; as JSON if it ends in .json
    #[arg(long, value_name = "NAME", requires = "each", help_heading = CLASS)]
    pub(super) feedback: Option<PathBuf>,
    /// Run the class's scripts with your own rights
    #[arg(long, requires = "each", help_heading = CLASS)]
    pub(super) unconfined: bool,

    #[command(flatten)]
    pub(super) join: JoinArgs,
    /// Text or json for one verdict; any for a class's table [default: text, or by the extension of -o]
    #[arg(long, ignore_case = true, help_heading = "Output")]
    format: Option<VerdictFormat>,
    /// Write the verdict or the table to a file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    pub(super) output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum VerdictFormat {
    #[value(alias = "table")]
    Text,
    Plain,
    Csv,
    Json,
    Jsonl,
}

impl CheckArgs {
    pub(super) fn streaming(&self) -> Result<Streaming> {
        Streaming::new(&self.properties, self.partitioner.as_deref())
    }

    /// The number of reducers, if the user gave one.
    pub(super) fn reducers(&self) -> Result<Option<u32>> {
        let none = (self.reducer.as_deref() == Some(NO_REDUCER)).then_some(0);
        Ok(none.or(self.join.job.changes().reducers).or(self.streaming()?.reducers))
    }

    pub(super) fn commands(&self) -> Result<Commands> {
        let has_reducer = self.reducers()? != Some(0);
        ensure!(self.reducer.is_some() || !has_reducer, "name the --reducer, or add --reducers 0 for a map-only job");
        let [combiner, reducer] =
            [&self.combiner, &self.reducer].map(|command| command.clone().filter(|_| has_reducer));
        Ok(Commands { mapper: self.mapper.clone(), combiner, reducer, timeout: self.timeout })
    }

    pub(super) fn solution(&self) -> Result<Option<Commands>> {
        let Some(mapper) = self.solution_mapper.clone() else { return Ok(None) };
        ensure!(
            self.solution_reducer.is_some() || self.reducers()? == Some(0),
            "name the --solution-reducer too; {NO_REDUCER} if the solution has none"
        );
        let reducer = self.solution_reducer.clone().filter(|command| command != NO_REDUCER);
        Ok(Some(Commands { mapper, combiner: None, reducer, timeout: self.timeout }))
    }

    pub(super) fn format(&self) -> Format {
        match self.format {
            None => {
                self.output.as_deref().map(Format::of_path).filter(|it| *it != Format::Plain).unwrap_or(Format::Table)
            }
            Some(VerdictFormat::Text) => Format::Table,
            Some(VerdictFormat::Plain) => Format::Plain,
            Some(VerdictFormat::Csv) => Format::Csv,
            Some(VerdictFormat::Json) => Format::Json,
            Some(VerdictFormat::Jsonl) => Format::Jsonl,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.01 to 86400")
}
