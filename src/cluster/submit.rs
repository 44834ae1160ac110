//! One job, from staging its files to its result in the output folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};

use super::client::{Client, Event, Leftovers, configuration, literal, literal_in_list, literal_input, utf8_locale};
use super::inputs::{Inputs, STAGED};
use super::output::OutputFolder;
use super::preview;
use crate::engine::{Account, BoundJob, Results};
use crate::input::lock;
use crate::job::{Pair, Side};
use crate::streaming::{Counters, Settings, merge, needs_line_numbers};

/// The names of the shipped files. The local runner prefers any file of the same name, so they are unusual.
const PROGRAM: &str = "joinscope-task";
const SETTINGS: &str = "joinscope-task.json";

/// More files on the cluster than this are listed in a configuration file, since a command line has a limit.
const MOST_INPUT_FLAGS: usize = 20;
const INPUT_LIST: &str = "joinscope-inputs.xml";
const INPUT_PROPERTY: &str = "mapreduce.input.fileinputformat.inputdir";

/// What the user chooses about a job on the cluster.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterOptions {
    /// The job's name in Hadoop's lists [default: joinscope and the job's own name]
    #[arg(long)]
    name: Option<String>,
    /// The queue to submit to
    #[arg(long)]
    queue: Option<String>,
    /// About how many map tasks to cut the input into
    #[arg(long, value_name = "N")]
    maps: Option<u32>,
    /// Run at most this many map tasks at once
    #[arg(long, value_name = "N")]
    map_limit: Option<u32>,
    /// Run at most this many reduce tasks at once
    #[arg(long, value_name = "N")]
    reduce_limit: Option<u32>,
    /// Compress the part files
    #[arg(long)]
    gzip: bool,
    /// Set any of Hadoop's properties, over all of ours
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = property)]
    properties: Vec<String>,
    /// The joinscope that the nodes run [default: this one]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    binary: Option<PathBuf>,
}

fn property(typed: &str) -> Result<String, &'static str> {
    typed.find('=').filter(|at| *at > 0).map(|_| typed.into()).ok_or("write it as NAME=VALUE")
}

pub struct Submission<'a> {
    client: &'a Client,
    bound: &'a BoundJob,
    inputs: &'a Inputs,
    options: &'a ClusterOptions,
    output: &'a OutputFolder,
    scratch: &'a Path,
    remote_inputs: Vec<String>,
    has_local_files: bool,
    /// No file is split, because a mapper has to see all of it.
    whole_files: bool,
}

/// A job that has ended well, and whose output is not yet in place.
pub struct Finished {
    /// For a job with totals.
    pub results: Option<Results>,
    pub accounts: Pair<Account>,
}

impl<'a> Submission<'a> {
    /// Puts what the job needs in `scratch`.
    pub fn prepare(
        client: &'a Client,
        (bound, inputs): (&'a BoundJob, &'a Inputs),
        options: &'a ClusterOptions,
        output: &'a OutputFolder,
        scratch: &'a Path,
    ) -> Result<Self> {
        let mut whole_files = false;
        for side in Side::BOTH {
            let own = &bound.plan.sides[side];
            ensure!(
                !(own.distinct && own.carried.iter().any(|column| own.is_virtual(*column))),
                "equal lines of {} count once, and Hadoop does not keep the first; leave out its _file and _line",
                own.name
            );
            whole_files |=
                needs_line_numbers(&bound.plan, side) || preview::has_quoted_line_breaks(&bound.inputs[side])?;
        }
        let staged = inputs.stage(bound, scratch)?;
        let settings = Settings::new(&bound.plan, staged.files);
        std::fs::write(scratch.join(SETTINGS), serde_json::to_vec(&settings)?)?;
        std::os::unix::fs::symlink(program(client, options)?, scratch.join(PROGRAM))?;
        let (remote_inputs, has_local_files) = (staged.remote_inputs, staged.has_local_files);
        let submission =
            Self { client, bound, inputs, options, output, scratch, remote_inputs, has_local_files, whole_files };
        if let (_, listed @ [_, ..]) = submission.flagged_and_listed() {
            let list = listed.iter().map(|url| literal_in_list(url)).join(",");
            std::fs::write(scratch.join(INPUT_LIST), configuration(INPUT_PROPERTY, &list))?;
        }
        Ok(submission)
    }

    /// The remote files that `-input` names, and those listed in [`INPUT_LIST`]. Streaming needs at least one `-input`.
    fn flagged_and_listed(&self) -> (&[String], &[String]) {
        let count = self.remote_inputs.len();
        self.remote_inputs.split_at(if count > MOST_INPUT_FLAGS { 1 } else { count })
    }

    /// The commands that run the job straight into the output folder, quoted for a shell.
    pub fn script(&self) -> Result<Vec<String>> {
        let commands = self.upload().into_iter().chain([self.job(&self.output.path)]);
        commands.map(|words| Ok(shlex::try_join(words.iter().map(String::as_str))?)).collect()
    }

    pub fn run(&mut self, leftovers: &Leftovers, notify: &mut dyn FnMut(Event)) -> Result<Finished> {
        // The local runner links shipped files into the folder that it runs in.
        let folder = self.scratch.join("run");
        std::fs::create_dir(&folder)?;
        lock(&leftovers.made).work = Some(self.work());
        if !self.upload().is_empty() {
            notify(Event::Step("uploading the local inputs"));
        }
        self.upload().iter().try_for_each(|words| leftovers.watch(words, &folder, notify).map(drop))?;
        self.verify_local_files()?;
        let mut counters = leftovers.watch(&self.job(&self.parts()), &folder, notify)?;
        if counters.has_open_quotes() && !self.whole_files {
            notify(Event::Step("a quoted value may run across two splits, so the job runs again on whole files"));
            self.whole_files = true;
            self.client.fs(&["-rm", "-r", "-skipTrash", &literal(&self.parts())])?;
            counters = leftovers.watch(&self.job(&self.parts()), &folder, notify)?;
        }
        // With nothing uploaded, the mappers have read the user's own files.
        if self.client.is_local {
            self.verify_local_files()?;
        }
        self.collect(&counters).with_context(|| {
            lock(&leftovers.made).work = None;
            format!("the job ended, and its unchecked output is in {}", self.parts())
        })
    }

    fn verify_local_files(&self) -> Result<()> {
        self.bound.sources().try_for_each(|source| source.verify())
    }

    /// Moves the parts into the output folder.
    pub fn publish(&self, leftovers: &Leftovers) -> Result<()> {
        // Once the old output is gone, the new one must outlive any failure or signal.
        let mut made = lock(&leftovers.made);
        let work = made.work.take();
        let failure = || format!("the result is in {}, and could not be moved", self.parts());
        self.output.replace_with(self.client, self.inputs, &self.parts()).with_context(failure)?;
        made.work = work;
        Ok(())
    }

    fn collect(&self, counters: &Counters) -> Result<Finished> {
        let plan = &self.bound.plan;
        let is_empty = self.bound.inputs.left.sampled + self.bound.inputs.right.sampled == 0;
        ensure!(is_empty || !counters.is_empty(), "Hadoop listed no counters; is its job history server running?");
        ensure!(!counters.has_open_quotes(), "a split ended inside quotes; remove any -D that sets the split size");
        let accounts = Pair::try_from_fn(|side| {
            let ledger = counters.ledger(side).as_on(&plan.sides[side]);
            let accounted: u64 = ledger.parts().iter().map(|(_, lines)| lines).sum();
            ensure!(accounted == ledger.read, "not every line reached a reducer ({ledger}); check any -D");
            if let Some(column) = plan.sides[side].used().find(|column| counters.has_two_readings(side, *column)) {
                bail!(
                    "no result, since {} is written in two ways; \
                     say which with --decimal-comma, --decimal-point or --date-order",
                    plan.sides[side].column_name(column)
                );
            }
            preview::account(&plan.sides[side], &self.bound.inputs[side], ledger)
        })?;
        let parts = format!("{}/part-*", literal(&self.parts()));
        let totals = || self.client.read(&["-text", &parts], false, |text| merge(plan, text));
        Ok(Finished { results: plan.job.has_totals().then(totals).transpose()?, accounts })
    }

    /// A folder beside the output that no other submission uses.
    fn work(&self) -> String {
        // The underscore keeps other jobs from reading it.
        format!("{}_{}", self.output.split().0, self.scratch.file_name().unwrap_or_default().display())
    }

    fn parts(&self) -> String {
        format!("{}/parts/{}", self.work(), self.output.split().1)
    }

    fn upload(&self) -> Vec<Vec<String>> {
        if self.client.is_local || !self.has_local_files {
            return Vec::new();
        }
        let (staged, work) = (self.scratch.join(STAGED), literal(&self.work()));
        let put = ["-put", &staged.to_string_lossy(), &work];
        vec![self.client.words("fs", &["-mkdir", "-p", &work]), self.client.words("fs", &put)]
    }

    fn job(&self, output: &str) -> Vec<String> {
        let scratch = format!("file:{}", self.scratch.display());
        let stage = |name| format!("./{PROGRAM} {name} --settings {SETTINGS}");
        let has_totals = self.bound.plan.job.has_totals();
        let parent = if self.client.is_local { scratch.clone() } else { self.work() };
        let staged = literal_input(&format!("{parent}/{STAGED}"));
        let (flagged, listed) = self.flagged_and_listed();
        let inputs = flagged.iter().map(|url| literal_input(url)).chain(self.has_local_files.then_some(staged));
        let options = chain!(
            (!listed.is_empty()).then(|| ("-conf", format!("{}/{INPUT_LIST}", self.scratch.display()))),
            self.properties().into_iter().map(|property| ("-D", property)),
            [("-files", format!("{scratch}/{PROGRAM},{scratch}/{SETTINGS}"))],
            inputs.map(|input| ("-input", input)),
            // Each property becomes an environment variable, and one as long as the list would stop a task starting.
            (!listed.is_empty()).then(|| ("-cmdenv", format!("{}=many", INPUT_PROPERTY.replace('.', "_")))),
            [("-output", output.into()), ("-mapper", stage("map"))],
            has_totals.then(|| ("-combiner", stage("combine"))),
            [("-reducer", stage(if has_totals { "reduce --partial" } else { "reduce" }))],
        );
        self.client.streaming.iter().cloned().chain(options.flat_map(|(flag, value)| [flag.into(), value])).collect()
    }

    fn properties(&self) -> Vec<String> {
        let (job, options) = (&self.bound.plan.job, self.options);
        let number = |number: Option<u32>| number.map(|number| number.to_string());
        let when = |condition: bool, value: &str| condition.then(|| value.to_owned());
        let has_wide_names = !self.remote_inputs.iter().all(|input| input.is_ascii());
        let properties = [
            ("mapreduce.job.name", options.name.clone().or_else(|| Some(format!("joinscope {}", job.name)))),
            ("mapreduce.job.queuename", options.queue.clone()),
            ("mapreduce.job.maps", number(options.maps)),
            ("mapreduce.job.reduces", number(Some(job.reducers))),
            ("mapreduce.job.running.map.limit", number(options.map_limit)),
            ("mapreduce.job.running.reduce.limit", number(options.reduce_limit)),
            ("mapreduce.output.fileoutputformat.compress", Some(options.gzip.to_string())),
            (
                "mapreduce.output.fileoutputformat.compress.codec",
                when(options.gzip, "org.apache.hadoop.io.compress.GzipCodec"),
            ),
            ("mapreduce.input.fileinputformat.split.minsize", when(self.whole_files, &i64::MAX.to_string())),
            // Otherwise a row with no tab gains one.
            ("stream.reduce.output", when(!job.has_totals(), "keyonlytext")),
            // In any other locale, Java hands the mapper its file's name as question marks. The nodes are
            // likely to have the locales that this machine has.
            ("mapreduce.map.env.LC_ALL", utf8_locale().and_then(|locale| when(has_wide_names, locale))),
        ];
        let own = properties.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        own.chain(options.properties.iter().cloned()).collect_vec()
    }
}

fn program(client: &Client, options: &ClusterOptions) -> Result<PathBuf> {
    let path = options.binary.clone().map_or_else(std::env::current_exe, Ok)?;
    let mut start = [0; 4];
    let read = File::open(&path).and_then(|mut file| file.read_exact(&mut start));
    read.with_context(|| format!("cannot read the program {}", path.display()))?;
    ensure!(
        client.site.runs_tasks_here(&options.properties) || matches!(&start, b"\x7fELF" | [b'#', b'!', ..]),
        "{} is not a Linux program, so the nodes cannot run it; build one that is, and name it with --binary",
        path.display()
    );
    Ok(path.canonicalize()?)
}
