//! `joinscope hadoop`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use indicatif::ProgressBar;

use super::args::{JoinArgs, ReportArgs};
use super::signals;
use super::stages::print_totals;
use super::status::{Status, tell};
use crate::cluster;
use crate::cluster::{Client, ClusterOptions, Event, Finished, Inputs, Leftovers, NO_HADOOP, OutputFolder, Submission};
use crate::engine::BoundJob;
use crate::job::Side;
use crate::report::{Destination, Format};
use crate::text::escape_controls;

const EXAMPLES: &str = "\
An input is a local path, which is uploaded, or a URL such as hdfs:///logs. Totals are printed, and rows stay in DIR.

Examples:
  joinscope hadoop file1.log file2.log -o clicks-per-os
  joinscope hadoop hdfs:///shop/events hdfs:///shop/items -o /shop/joined --reducers 6 --queue etl --gzip
  joinscope hadoop ratings.csv movies.csv --on movieId --group-by title -o titles --dry-run";

/// Run the job on a Hadoop cluster
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Hadoop {
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    cluster: ClusterOptions,
    /// Hadoop's Streaming jar [default: the one in HADOOP_HOME, else `mapred streaming`]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    streaming_jar: Option<PathBuf>,
    /// Print Hadoop's commands, and run nothing
    #[arg(long, help_heading = "Cluster")]
    dry_run: bool,
    /// The folder for the part files, on Hadoop's file system
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    output: String,
    /// Replace an earlier job's output, once this one has succeeded
    #[arg(long, help_heading = "Output")]
    overwrite: bool,
    /// How totals are printed [default: table on a terminal, else plain]
    #[arg(long, ignore_case = true, help_heading = "Output")]
    format: Option<Format>,
    /// Show Hadoop's own log
    #[arg(short, long, conflicts_with = "quiet", help_heading = "Output")]
    verbose: bool,
    #[command(flatten)]
    report: ReportArgs,
}

impl Hadoop {
    pub(super) fn execute(&self) -> Result<Status> {
        let client = Client::find(self.streaming_jar.as_deref())?;
        let client = client.or_else(|| self.dry_run.then(Client::assumed)).context(NO_HADOOP)?;
        let (leftovers, scratch) = Leftovers::with_scratch(&client)?;
        let on_signal = leftovers.clone();
        let outcome =
            signals::before_dying(move || on_signal.remove()).and_then(|()| self.submit(&client, &leftovers, &scratch));
        leftovers.remove();
        outcome
    }

    fn submit(&self, client: &Client, leftovers: &Leftovers, scratch: &Path) -> Result<Status> {
        let request = self.join.request()?;
        let inputs = Inputs::find(client, &request, scratch)?;
        let bound = self.join.open_from(&request, &inputs.sources)?;
        ensure!(
            bound.plan.job.has_totals() || self.format.is_none_or(|format| format == Format::Plain),
            "rows stay in the output folder as plain lines, so --format is only for totals"
        );
        let output = match self.dry_run {
            true => OutputFolder::unchecked(client, &self.output)?,
            false => OutputFolder::claim(client, &self.output, self.overwrite, &inputs)?,
        };
        output.local_path().into_iter().try_for_each(|path| request.refuse_output(path.as_ref(), &inputs.sources))?;
        let near_misses = cluster::near_misses(&bound)?.map(|near| format!("at the start of the files, {near}"));
        let mut submission = Submission::prepare(client, (&bound, &inputs), &self.cluster, &output, scratch)?;
        if self.dry_run {
            print_script(&submission.script()?)?;
            leftovers.keep_scratch();
            self.say(&format!("these commands use the files in {}, which are yours to remove", scratch.display()));
            return Ok(Status::Complete);
        }

        let finished = self.follow(&mut submission, leftovers)?;
        self.require_most_lines(&bound, &finished)?;
        submission.publish(leftovers)?;
        let Finished { results, accounts } = finished;
        match results {
            Some(results) => {
                let by_default = if std::io::stdout().is_terminal() { Format::Table } else { Format::Plain };
                print_totals(&bound.plan, &results, self.format.unwrap_or(by_default))?;
            }
            None => self.say(&format!("the rows are in {}/part-*", output.name)),
        }
        let has_keys_but_no_match =
            |side: &Side| matches!(accounts[*side].total(), all if all.unmatched > 0 && all.matched == 0);
        let hint = Side::BOTH.iter().all(has_keys_but_no_match).then(|| "no line matched; check --on".to_owned());
        Ok(self.report.conclude(&bound, &accounts, near_misses, hint.as_slice()))
    }

    /// Runs the job, with its progress on one line of a terminal, or else a line for each change.
    fn follow(&self, submission: &mut Submission, leftovers: &Leftovers) -> Result<Finished> {
        let spins = std::io::stderr().is_terminal() && !self.report.quiet && !self.verbose;
        let spinner = if spins { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        spinner.set_message("waiting for Hadoop");
        spinner.enable_steady_tick(Duration::from_millis(200));
        let finished = submission.run(leftovers, &mut |event| match event {
            Event::Logged(line) if self.verbose => tell([line.replace('\t', "    ")]),
            Event::Progress(progress) if spins => spinner.set_message(escape_controls(progress).into_owned()),
            Event::Progress(news) | Event::Step(news) if !self.verbose => spinner.suspend(|| self.say(news)),
            _ => {}
        });
        spinner.finish_and_clear();
        finished
    }

    /// As for `run`, even if none of the bad lines is near enough to the start to be shown.
    fn require_most_lines(&self, bound: &BoundJob, finished: &Finished) -> Result<()> {
        self.report.require_most_lines(bound, &finished.accounts)?;
        for side in Side::BOTH {
            let (ledger, files) = (finished.accounts[side].total(), bound.inputs[side].title());
            ensure!(
                self.report.skip_bad || !ledger.is_mostly_left_out(),
                "no result, since most of {files} was left out: {ledger} (--skip-bad uses the rest); \
                 the mappers' logs name the lines"
            );
        }
        Ok(())
    }

    fn say(&self, news: &str) {
        if !self.report.quiet {
            tell([format!("hadoop: {news}")]);
        }
    }
}

fn print_script(commands: &[String]) -> Result<()> {
    let mut out = Destination::stdout();
    for command in commands {
        let command = if out.is_terminal() { escape_controls(command) } else { command.into() };
        out.put(format!("{command}\n").as_bytes())?;
    }
    out.finish()
}
