//! `joinscope map`, `combine` and `reduce`

use std::io::{self, IsTerminal, Stdin, Write, stdin};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::args::JobArgs;
use super::status::{Status, tell};
use crate::engine::Results;
use crate::input::lock;
use crate::job::{Job, Plan, Side};
use crate::report::{Destination, Format, Printer};
use crate::streaming;
use crate::streaming::{BAD_INPUT_MARK, MapSink, Settings, Split};
use crate::text::{counted, escape_controls};

const MAP_EXAMPLES: &str = "\
With no job flags, the job is campus. Bad lines are named and counted on stderr, and the exit code stays 0.

Examples:
  cat file1.log file2.log | joinscope map | LC_ALL=C sort | joinscope reduce
  joinscope map --job shop --side right < items.csv
  joinscope map --on movieId --group-by right.title --side left < ratings.csv";

const COMBINE_EXAMPLES: &str = "\
Examples:
  cat file1.log file2.log | joinscope map | LC_ALL=C sort | joinscope combine
  joinscope map --job shop --group-by category < events.csv | joinscope combine --job shop --group-by category";

const REDUCE_EXAMPLES: &str = "\
Keys may come in any order, so long as each key's lines are together.

Examples:
  cat file1.log file2.log | joinscope map | LC_ALL=C sort | joinscope reduce
  python3 mapper.py < all.log | LC_ALL=C sort | joinscope reduce --format table
  hadoop fs -text 'totals/part-*' | joinscope reduce --merge";

/// The job of one stage, which every stage must be given alike.
#[derive(Args)]
struct StageArgs {
    /// Take the job from the file that `joinscope hadoop` ships to its tasks
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with_all = ["job", "on"])]
    settings: Option<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
}

impl StageArgs {
    fn settings(&self) -> Result<Option<Settings>> {
        self.settings.as_deref().map(Settings::load).transpose()
    }

    fn plan(&self) -> Result<Plan> {
        if let Some(settings) = self.settings()? {
            return settings.plan();
        }
        let changes = self.job.changes();
        let unnamed = || Job::built_in().next().filter(|_| changes.on.is_none()).unwrap_or_default();
        streaming::plan_without_files(changes.applied_to(&self.job.named_job()?.unwrap_or_else(unnamed)))
    }
}

fn piped_input() -> Result<Stdin> {
    ensure!(
        !stdin().is_terminal(),
        "this stage reads stdin, as in: cat *.log | joinscope map | sort | joinscope reduce"
    );
    Ok(stdin())
}

/// The Streaming mapper: log lines in, keys and values out
#[derive(Args)]
#[command(after_help = MAP_EXAMPLES)]
pub struct Map {
    /// The side that stdin holds [default: by the name of Hadoop's input file, else by each line's fields]
    #[arg(long, ignore_case = true, conflicts_with = "settings")]
    side: Option<Side>,
    #[command(flatten)]
    stage: StageArgs,
}

impl Map {
    pub(super) fn execute(&self) -> Result<Status> {
        piped_input()?;
        let out = Mutex::new(StageOutput::new());
        let mark = if self.stage.settings.is_some() { BAD_INPUT_MARK } else { "" };
        let write = |text: &[u8]| Ok(lock(&out).write_all(text)?);
        let complain = |line: &str| tell([format!("joinscope: {line}{mark}")]);
        let (sink, split) = (MapSink::new(&write, &complain), Split::from_environment());
        let counts = match self.stage.settings()? {
            Some(settings) => {
                let split = split.context("--settings needs mapreduce_map_input_file, which Hadoop sets")?;
                settings.map(&split, &sink).inspect(|counts| tell(counts.other_reports()))?
            }
            None => streaming::map(&self.stage.plan()?, self.side, split.as_ref(), &sink)?,
        };
        lock(&out).flush()?;
        tell(counts.loss_reports());
        if counts.left_out() > 0 {
            complain(&format!("{} left out", counted(counts.left_out(), "line")));
        }
        Ok(Status::Complete)
    }
}

/// The Streaming combiner: equal lines of map output become one, with a count
#[derive(Args)]
#[command(after_help = COMBINE_EXAMPLES)]
pub struct Combine {
    #[command(flatten)]
    stage: StageArgs,
}

impl Combine {
    pub(super) fn execute(&self) -> Result<Status> {
        let mut out = StageOutput::new();
        streaming::combine(&self.stage.plan()?.after_map(), piped_input()?, &mut out)?;
        out.flush()?;
        Ok(Status::Complete)
    }
}

/// The Streaming reducer: sorted map output in, the result out
#[derive(Args)]
#[command(after_help = REDUCE_EXAMPLES)]
pub struct Reduce {
    /// Print totals as state that --merge can add to that of other reducers
    #[arg(long, conflicts_with_all = ["merge", "format"])]
    partial: bool,
    /// Read the --partial output of all reducers, and print the totals
    #[arg(long)]
    merge: bool,
    /// How the result is printed
    #[arg(long, ignore_case = true, default_value = "plain")]
    format: Format,
    #[command(flatten)]
    stage: StageArgs,
}

impl Reduce {
    pub(super) fn execute(&self) -> Result<Status> {
        let (plan, input) = (self.stage.plan()?.after_map(), piped_input()?);
        let ledgers = if self.merge {
            print_totals(&plan, &streaming::merge(&plan, input)?, self.format)?;
            return Ok(Status::Complete);
        } else if !plan.job.has_totals() {
            let printer = Printer::for_plan(Destination::stdout(), self.format, &plan);
            let ledgers = streaming::reduce_rows(&plan, input, &printer)?;
            printer.finish().map(|()| ledgers)?
        } else if self.partial {
            let mut out = StageOutput::new();
            let ledgers = streaming::reduce_partly(&plan, input, &mut out)?;
            out.flush().map(|()| ledgers)?
        } else {
            let (results, ledgers) = streaming::reduce_totals(&plan, input)?;
            print_totals(&plan, &results, self.format).map(|()| ledgers)?
        };
        if self.stage.settings.is_some() {
            tell(streaming::reducer_reports(&ledgers));
        }
        Ok(Status::Complete)
    }
}

pub fn print_totals(plan: &Plan, results: &Results, format: Format) -> Result<()> {
    let printer = Printer::for_plan(Destination::stdout(), format, plan);
    results.write_to(&printer)?;
    printer.finish()
}

/// Stdout for whole lines that are meant for another stage. On a terminal, their fields are made harmless.
struct StageOutput(Destination);

impl StageOutput {
    fn new() -> Self {
        Self(Destination::stdout())
    }
}

impl Write for StageOutput {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        if !self.0.is_terminal() {
            return self.0.writer().write_all(lines).map(|()| lines.len());
        }
        for line in String::from_utf8_lossy(lines).lines() {
            writeln!(self.0.writer(), "{}", line.split('\t').map(escape_controls).format("\t"))?;
        }
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.writer().flush()
    }
}
