//! `joinscope check`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum, ValueHint};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::JoinArgs;
use super::signals;
use super::status::Status;
use crate::check;
use crate::check::{Scripts, SliceProgress};
use crate::engine::NoJobFits;
use crate::report::{Destination, verdict_json, verdict_text};
use crate::streaming::{Streaming, stop_all};

const EXAMPLES: &str = "\
The scripts run on this machine, with your own rights.

Examples:
  joinscope generate demo --scripts
  joinscope check --mapper demo/campus_mapper.py --reducer demo/lucky_reducer.py
  joinscope check --mapper 'python3 m.py' --reducer 'python3 r.py' file1.log file2.log --format json";
const SCRIPTS: &str = "Scripts";

/// Find the fault in your own mapper and reducer
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CheckArgs {
    /// A shell command, in any language
    #[arg(long, value_name = "CMD", help_heading = SCRIPTS)]
    mapper: String,
    /// Likewise
    #[arg(long, value_name = "CMD", help_heading = SCRIPTS)]
    reducer: String,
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
    /// The right result [default: the job's]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = SCRIPTS)]
    expected: Option<PathBuf>,
    /// Of a large input, check only the sample
    #[arg(long, help_heading = SCRIPTS)]
    quick: bool,
    #[command(flatten)]
    join: JoinArgs,
    /// How the verdict is printed
    #[arg(long, ignore_case = true, default_value = "text", help_heading = "Output")]
    format: VerdictFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum VerdictFormat {
    #[value(alias = "plain", alias = "table")]
    Text,
    Json,
}

impl CheckArgs {
    pub(super) fn execute(&self) -> Result<Status> {
        let streaming = Streaming::new(&self.properties, self.partitioner.as_deref())?;
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let expected = self.expected.as_ref().map(read).transpose()?;
        let request = self.join.request()?;
        let sources = request.sources()?;
        let (bound, has_job) = match self.join.open_from(&request, &sources) {
            Ok(bound) => (bound, true),
            Err(error) => (check::placeholder_job(&error.downcast::<NoJobFits>()?, &request.changes, &sources)?, false),
        };
        let Self { mapper, combiner, reducer, timeout, .. } = self;
        let check = check::Check {
            bound: &bound,
            has_job,
            scripts: &Scripts {
                mapper: mapper.clone(),
                combiner: combiner.clone(),
                reducer: reducer.clone(),
                timeout: *timeout,
            },
            streaming: &streaming,
            reducers: request
                .changes
                .reducers
                .or(streaming.reducers)
                .or(Some(bound.plan.job.reducers).filter(|it| *it > 1)),
            expected: expected.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
            is_quick: self.quick,
        };

        signals::before_dying(stop_all)?;
        let bar = ProgressBar::new_spinner().with_message("Trying the scripts").with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        let style = ProgressStyle::with_template("The sample passes. Now every line: {wide_bar} {percent}%")?;
        let verdict = check.run(|SliceProgress { done, total }| {
            bar.set_style(style.clone());
            bar.set_length(total);
            bar.set_position(done);
        });
        bar.finish_and_clear();
        let verdict = verdict?;
        match self.format {
            VerdictFormat::Text => verdict_text(&verdict, &bound, Destination::stdout()),
            VerdictFormat::Json => verdict_json(&verdict, Destination::stdout()),
        }?;
        Ok(if verdict.faults.is_empty() { Status::Complete } else { Status::Flawed })
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.01 to 86400")
}
