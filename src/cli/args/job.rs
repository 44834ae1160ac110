//! The flags that choose the job and its inputs, the same for every command.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, ValueHint, value_parser};
use itertools::Itertools;

use crate::cli::signals;
use crate::engine::{BoundJob, Origin, Request};
use crate::input::{SAMPLES, Sample, Sources};
use crate::job::{
    Changes, How, InputFormat, Job, MAX_REDUCERS, MEASURES, Matching, MeasureKind, MeasureSpec, Pair, Pattern, Quotes,
    ReadOptions, Separator,
};
use crate::report::Destination;
use crate::value::{DateOrder, DecimalMark, Zone};

const JOB: &str = "Job";
const READING: &str = "Reading (each also as --left-… and --right-…)";

/// One input or two, and a job to run on them.
#[derive(Args, Clone)]
pub struct JoinArgs {
    /// A file, folder, quoted glob, pipe, or - for stdin; with none, a built-in sample
    #[arg(value_hint = ValueHint::AnyPath)]
    pub left: Option<PathBuf>,
    /// The other side, for a join
    #[arg(value_hint = ValueHint::AnyPath)]
    pub right: Option<PathBuf>,
    /// Further inputs of scripts. For a join, they get a message of ours.
    #[arg(hide = true)]
    surplus: Vec<PathBuf>,
    /// Use a built-in pair of logs
    #[arg(long, value_name = "NAME", conflicts_with = "left", help_heading = JOB, value_parser = sample_names())]
    pub sample: Option<String>,
    /// Write the job in force to a job file
    #[arg(long, value_name = "FILE", help_heading = JOB)]
    pub save_job: Option<PathBuf>,
    #[command(flatten)]
    pub job: JobArgs,
}

/// A job, and the flags that amend it.
#[derive(Args, Clone)]
#[command(next_help_heading = JOB)]
pub struct JobArgs {
    /// campus, shop or a job file [default: the built-in job that the files fit]
    #[arg(long, value_name = "NAME|FILE", value_hint = ValueHint::FilePath)]
    pub job: Option<String>,
    /// The key, by number or header name: 3=1, 1,3=1,4, movieId, user=id
    #[arg(long, value_name = "LEFT=RIGHT")]
    on: Option<String>,
    /// The kind of join [default: the job's, else inner]
    #[arg(long, ignore_case = true)]
    how: Option<How>,
    /// Which differences between keys count [default: exact, unless most matches would be lost]
    #[arg(long = "match", value_name = "RULE", ignore_case = true)]
    matching: Option<Matching>,
    /// Give rows with these columns, such as left.3,right.title
    #[arg(long, value_name = "COLS", value_delimiter = ',', conflicts_with = "group_by", conflicts_with_all = MEASURES.map(|kind| kind.flag))]
    select: Vec<String>,
    /// Give totals for each value of these columns, or for each minute:COL, hour:COL, day:COL or month:COL
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    group_by: Vec<String>,
    #[command(flatten)]
    measures: MeasureArgs,
    /// Give only the N totals with the largest first measure
    #[arg(long, value_name = "N", conflicts_with = "select")]
    top: Option<NonZeroUsize>,
    /// Group times in this zone, such as UTC, +08:00 or Europe/London [default: that of a column's first time]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<Zone>,
    /// Keep only these lines, before the join; also != < > <= >= and ^= (starts with)
    #[arg(long = "where", value_name = "COL=VALUE")]
    filters: Vec<String>,
    /// How many reducers share the keys
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_REDUCERS)))]
    reducers: Option<u32>,
    #[command(flatten)]
    read: ReadArgs,
}

impl JobArgs {
    pub fn named_job(&self) -> Result<Option<Job>> {
        self.job.as_deref().map(Job::load).transpose()
    }

    pub fn changes(&self) -> Changes {
        Changes {
            on: self.on.clone(),
            how: self.how,
            matching: self.matching,
            select: self.select.clone(),
            group_by: self.group_by.clone(),
            measures: self.measures.0.clone(),
            top: self.top,
            timezone: self.timezone,
            filters: self.filters.clone(),
            reducers: self.reducers,
            read: self.read.0.clone(),
        }
    }
}

impl JoinArgs {
    /// Whether more than two inputs were named.
    pub fn has_surplus(&self) -> bool {
        !self.surplus.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.left.iter().chain(&self.right).chain(&self.surplus)
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.left.iter_mut().chain(&mut self.right).chain(&mut self.surplus)
    }

    /// With `first` before the inputs that were named.
    #[cfg(feature = "sql")]
    pub fn after(self, first: Option<PathBuf>) -> Result<Self> {
        ensure!(
            first.is_none() || self.sample.is_none(),
            "--sample takes the place of inputs; leave out one or the other"
        );
        let mut paths = first.into_iter().chain(self.paths().cloned()).collect_vec().into_iter();
        Ok(Self { left: paths.next(), right: paths.next(), surplus: paths.collect(), ..self })
    }

    /// Whether any flag says what is to be computed.
    pub fn states_a_task(&self) -> bool {
        let JobArgs { on, how, select, group_by, measures, filters, .. } = &self.job;
        on.is_some()
            || how.is_some()
            || !measures.0.is_empty()
            || [select, group_by, filters].iter().any(|it| !it.is_empty())
    }

    pub fn request(&self) -> Result<Request> {
        ensure!(
            !self.has_surplus(),
            "a join has two sides, and {} inputs were named; for several files on a side, name their folder or quote the glob ('logs/*')",
            self.surplus.len() + 2
        );
        let job = self.job.named_job()?;
        let origin = match (&self.left, &self.right, &self.sample) {
            (Some(left), Some(right), _) => Origin::Paths(Pair::new(left.clone(), right.clone())),
            (Some(only), None, _) => Origin::Path(only.clone()),
            (None, _, Some(name)) => Origin::Sample(Sample::named(name)?),
            (None, _, None) => {
                let name = job.as_ref().map_or(SAMPLES[0].name, |job| &job.name);
                Origin::Sample(
                    Sample::named(name)
                        .ok()
                        .with_context(|| format!("the job {name} has no sample; name its input"))?,
                )
            }
        };
        Ok(Request { origin, job, changes: self.job.changes() })
    }

    /// Settles the job, and saves it if asked to. `output` is a file that the command will write.
    pub fn open(&self, output: Option<&PathBuf>) -> Result<BoundJob> {
        let request = self.request()?;
        let sources = request.sources()?;
        output.into_iter().try_for_each(|output| request.refuse_output(output, &sources))?;
        self.open_from(&request, &sources)
    }

    pub fn open_from(&self, request: &Request, sources: &Sources) -> Result<BoundJob> {
        let bound = request.open_from(sources)?;
        if let Some(path) = &self.save_job {
            request.refuse_output(path, sources)?;
        }
        self.save(&bound.plan.job)?;
        Ok(bound)
    }

    /// Writes `job` to the file of `--save-job`, if there is one.
    pub fn save(&self, job: &Job) -> Result<()> {
        let Some(path) = &self.save_job else { return Ok(()) };
        signals::clean_up_on_signal()?;
        let mut file = Destination::file(path)?;
        file.put(job.to_toml().as_bytes())?;
        file.finish()
    }
}

fn sample_names() -> PossibleValuesParser {
    SAMPLES.iter().map(|sample| PossibleValue::new(sample.name).help(sample.about)).collect_vec().into()
}

/// The measures in the order typed, which clap's derive cannot keep across different flags.
#[derive(Clone)]
struct MeasureArgs(Vec<MeasureSpec>);

impl Args for MeasureArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(MEASURES.map(|kind| {
            let arg = Arg::new(kind.flag).long(kind.flag).help(kind.help);
            if kind.takes_a_column() {
                arg.value_name("COL").action(ArgAction::Append)
            } else {
                arg.action(ArgAction::SetTrue)
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MeasureArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |kind: &MeasureKind| {
            let columns = match kind.takes_a_column() {
                true => matches.get_many::<String>(kind.flag).into_iter().flatten().cloned().collect(),
                false => Vec::from_iter(matches.get_flag(kind.flag).then(String::new)),
            };
            matches.indices_of(kind.flag).into_iter().flatten().zip(columns.into_iter().map(kind.of))
        };
        let in_order = MEASURES.iter().flat_map(given).sorted_by_key(|(index, _)| *index);
        Ok(Self(in_order.map(|(_, measure)| measure).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

/// Each reading flag three times over: for both sides, the left and the right.
#[derive(Clone)]
struct ReadArgs(Pair<ReadOptions>);

impl Args for ReadArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(["", "left-", "right-"].into_iter().flat_map(|prefix| {
            let arg = |name, help| {
                let name = format!("{prefix}{name}");
                Arg::new(name.clone()).long(name).help(help).help_heading(READING).hide(!prefix.is_empty())
            };
            let flag = |name, help| arg(name, help).action(ArgAction::SetTrue);
            [
                arg("input-format", "How the file is written [default: as its lines show]")
                    .value_name("FORMAT")
                    .ignore_case(true)
                    .value_parser(value_parser!(InputFormat)),
                arg("pattern", "A regular expression whose named groups are the columns")
                    .value_name("REGEX")
                    .allow_hyphen_values(true)
                    .value_parser(value_parser!(Pattern)),
                arg("columns", "Names for the columns; where blanks part them, the last takes the rest of the line")
                    .value_name("NAMES")
                    .value_delimiter(','),
                arg("sheet", "A workbook's sheet, by name or number").value_name("SHEET"),
                arg("sep", "The separator: any text, tab, blanks, or none for one column")
                    .value_name("SEP")
                    .value_parser(value_parser!(Separator)),
                flag("header", "The first line names the columns").conflicts_with(format!("{prefix}no-header")),
                flag("no-header", "The first line is data"),
                arg("skip-lines", "Skip this many lines at the top of each file, in place of any guess at its titles")
                    .value_name("N")
                    .value_parser(value_parser!(u64)),
                arg("encoding", "Such as gbk or windows-1252 [default: UTF-8, or what a byte-order mark says]")
                    .value_name("NAME"),
                arg("quotes", "Whether double quotes wrap values [default: csv]")
                    .value_name("KIND")
                    .value_parser(value_parser!(Quotes)),
                flag("decimal-comma", "1,234 has three decimals").conflicts_with(format!("{prefix}decimal-point")),
                flag("decimal-point", "1,234 is over a thousand"),
                arg("date-order", "The order of a date's numbers, where its column does not prove one")
                    .value_name("ORDER")
                    .ignore_case(true)
                    .value_parser(value_parser!(DateOrder)),
            ]
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ReadArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let options = |prefix: &str| {
            let id = |name| format!("{prefix}{name}");
            let is_set = |name| matches.get_flag(&id(name));
            ReadOptions {
                format: matches.get_one(&id("input-format")).copied(),
                pattern: matches.get_one(&id("pattern")).cloned(),
                columns: matches
                    .get_many::<String>(&id("columns"))
                    .into_iter()
                    .flatten()
                    .map(|name| name.trim().into())
                    .collect(),
                sheet: matches.get_one(&id("sheet")).cloned(),
                sep: matches.get_one(&id("sep")).cloned(),
                header: (is_set("header") || is_set("no-header")).then(|| is_set("header")),
                encoding: matches.get_one(&id("encoding")).cloned(),
                quotes: matches.get_one(&id("quotes")).copied(),
                decimal: is_set("decimal-comma")
                    .then_some(DecimalMark::Comma)
                    .or(is_set("decimal-point").then_some(DecimalMark::Point)),
                date_order: matches.get_one(&id("date-order")).copied(),
                skip_lines: matches.get_one(&id("skip-lines")).copied(),
            }
        };
        Ok(Self(Pair::from_fn(|side| options(&format!("{}-", side.word())).or(&options("")))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
