//! The flags that name the user's own scripts, which take the place of a join.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use itertools::Itertools;

use super::job::JoinArgs;
use crate::engine::Origin;
use crate::job::{Changes, MAX_REDUCERS, Pair, Side};
use crate::streaming::{Chain, InputArgument, ScriptJob, Site, Streaming};

/// Hadoop Streaming's word for a job with no reducer.
pub const NO_REDUCER: &str = "NONE";

/// Inputs, and either a join or scripts to run on them.
#[derive(Clone)]
pub struct WorkArgs {
    pub join: JoinArgs,
    /// One for each `--mapper`.
    jobs: Vec<TypedJob>,
    maps: Option<u32>,
    timeout: Option<Duration>,
    /// Where the scripts run.
    pub site: Site,
}

#[derive(Args)]
#[command(next_help_heading = "Your own scripts")]
struct ScriptFlags {
    /// A shell command, in any language; each further one starts another job of a chain
    #[arg(long, value_name = "CMD")]
    mapper: Vec<String>,
    /// Likewise; NONE for a map-only job
    #[arg(long, value_name = "CMD", requires = "mapper")]
    reducer: Vec<String>,
    /// Likewise
    #[arg(long, value_name = "CMD", requires = "mapper")]
    combiner: Vec<String>,
    /// A Hadoop property, such as stream.num.map.output.key.fields=2
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "mapper")]
    properties: Vec<String>,
    /// org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner [default: by the whole key]
    #[arg(long, value_name = "CLASS", requires = "mapper")]
    partitioner: Vec<String>,
    /// Cut the input into at least this many splits [default: one for each file]
    #[arg(long, value_name = "N", requires = "mapper", value_parser = value_parser!(u32).range(1..=i64::from(MAX_REDUCERS)))]
    maps: Option<u32>,
    /// How long a script may get no further before it is stopped [default: 10; for run, 600]
    #[arg(long, value_name = "SECONDS", requires = "mapper", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Clone)]
struct TypedJob {
    mapper: String,
    combiner: Option<String>,
    reducer: Option<String>,
    properties: Vec<String>,
    partitioner: Option<String>,
    reducers: Option<u32>,
}

impl WorkArgs {
    pub fn has_scripts(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub fn chain(&self) -> Result<Chain> {
        ensure!(self.has_scripts(), "name the --mapper");
        let mut jobs: Vec<ScriptJob> = self.jobs.iter().map(TypedJob::checked).try_collect()?;
        jobs[0].streaming.maps = self.maps.unwrap_or(jobs[0].streaming.maps);
        Ok(Chain { jobs, site: self.site.clone(), timeout: self.timeout })
    }

    /// For a command that only runs the scripts, and would pass over these flags.
    pub fn refuse_join_flags(&self) -> Result<()> {
        ensure!(!self.join.states_a_task(), "the scripts state the job, so leave out --on and the other job flags");
        let Changes { read, matching, .. } = self.join.job.changes();
        let reads_a_job = self.join.job.job.is_some() && self.join.left.is_some();
        ensure!(
            read == Pair::default() && matching.is_none() && !reads_a_job,
            "scripts get the lines as they are written, so leave out --job, --match and the flags for reading"
        );
        self.refuse_saving()
    }

    pub fn refuse_saving(&self) -> Result<()> {
        ensure!(self.join.save_job.is_none(), "a job file never holds scripts, so that opening one runs nothing");
        Ok(())
    }

    /// The inputs that were named, or else the sample. Copies are made in `scratch`.
    pub fn script_inputs(&self, scratch: &Path) -> Result<Vec<InputArgument>> {
        if self.join.left.is_none()
            && let Origin::Sample(sample) = self.join.request()?.origin
        {
            let files = Side::BOTH.iter().map(|side| sample.files[*side]);
            return files.map(|(name, text)| InputArgument::copy_of(name, text, scratch)).collect();
        }
        self.join.paths().map(|path| InputArgument::typed(path, scratch)).collect()
    }
}

impl TypedJob {
    fn checked(&self) -> Result<ScriptJob> {
        let mut streaming = Streaming::new(&self.properties, self.partitioner.as_deref())?;
        let none = (self.reducer.as_deref() == Some(NO_REDUCER)).then_some(0);
        streaming.reducers = none.or(self.reducers).or(streaming.reducers);
        let has_reducer = streaming.reducers != Some(0);
        ensure!(
            self.reducer.is_some() || !has_reducer,
            "name the --reducer that goes with `{}`, or {NO_REDUCER} for a map-only job",
            self.mapper
        );
        let [combiner, reducer] = [&self.combiner, &self.reducer].map(|it| it.clone().filter(|_| has_reducer));
        Ok(ScriptJob { mapper: self.mapper.clone(), combiner, reducer, streaming })
    }
}

impl Args for WorkArgs {
    fn augment_args(command: Command) -> Command {
        ScriptFlags::augment_args(JoinArgs::augment_args(command)).mut_arg("reducers", |arg| {
            let (range, help) =
                (..=i64::from(MAX_REDUCERS), "How many reducers share the keys; 0 makes a --mapper map-only");
            arg.action(ArgAction::Append).value_parser(value_parser!(u32).range(range)).help(help)
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// A flag belongs to the job of the `--mapper` before it. Before the first, it belongs to every job.
impl FromArgMatches for WorkArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags = ScriptFlags::from_arg_matches(matches)?;
        let reducers = matches.get_many::<u32>("reducers").into_iter().flatten().copied().collect_vec();
        let (starts, count) = (matches.indices_of("mapper").into_iter().flatten().collect_vec(), flags.mapper.len());
        let refusal = |text: &str| clap::Error::raw(ErrorKind::ArgumentConflict, text);
        if reducers.len() > count.max(1) || flags.reducer.len().max(flags.combiner.len()) > count {
            return Err(refusal("a job takes one --reducer, --combiner and --reducers; each --mapper starts a job"));
        } else if count == 0 && reducers == [0] {
            return Err(refusal("a join needs a reducer; --reducers 0 is for a --mapper of your own"));
        }
        let job = |(nth, mapper): (usize, &String)| {
            let own = |id: &str| {
                let is_own = |place| [0, nth + 1].contains(&starts.partition_point(|start| *start < place));
                matches.indices_of(id).into_iter().flatten().positions(is_own).collect_vec()
            };
            let last = |id: &str, values: &[String]| own(id).last().map(|index| values[*index].clone());
            TypedJob {
                mapper: mapper.clone(),
                combiner: last("combiner", &flags.combiner),
                reducer: last("reducer", &flags.reducer),
                properties: own("properties").iter().map(|index| flags.properties[*index].clone()).collect(),
                partitioner: last("partitioner", &flags.partitioner),
                reducers: if let [only @ (1..)] = reducers[..] {
                    Some(only)
                } else {
                    own("reducers").last().map(|index| reducers[*index])
                },
            }
        };
        let (join, jobs) = (JoinArgs::from_arg_matches(matches)?, flags.mapper.iter().enumerate().map(job).collect());
        Ok(Self { join, jobs, maps: flags.maps, timeout: flags.timeout, site: Site::default() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.01 to 86400")
}
