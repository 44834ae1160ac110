//! `joinscope streaming`

mod options;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Command, FromArgMatches};
use itertools::Itertools;
use options::{CHECK, EXPLORE, StreamingOptions};

use super::check::CheckArgs;
use super::explore::Explore;
use super::launch::has_screen;
use super::scripts::scratch_folder;
use super::signals;
use super::status::{Status, tell};
use crate::input::{escaped, expand};
use crate::streaming::{LocalJob, OutputFolder, RecordCounts, Script, Site, Streaming, stop_all};
use crate::text::counted;

const OPTIONS: &str = "\
Hadoop's options:
  -input PATH...       Files, folders or quoted globs
  -output FOLDER       Must not exist; it appears whole or not at all
  -mapper CMD          A shell command, in any language
  -reducer CMD         Likewise; NONE for a map-only job [default: none, which leaves the records sorted]
  -combiner CMD        Likewise
  -file FILE...        Put these in the folder that the scripts run in
  -files A,B#NAME      Likewise, each perhaps under another name
  -D NAME=VALUE        A Hadoop property
  -cmdenv NAME=VALUE   A variable for the scripts
  -partitioner CLASS   org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner
  -numReduceTasks N    [default: 1]

In place of running it:
  --explore            Step through the job in the explorer
  --check              Find its faults; check's own flags, such as --expected, may follow

Example:
  joinscope streaming -input logs -output out -mapper mapper.py -reducer reducer.py -numReduceTasks 2";

/// Run a Hadoop Streaming command on this machine, with no Hadoop
#[derive(Args)]
#[command(after_help = OPTIONS)]
pub struct StreamingArgs {
    /// What follows `hadoop jar hadoop-streaming.jar`
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true, value_name = "OPTIONS")]
    words: Vec<String>,
}

impl StreamingArgs {
    pub(super) fn execute(&self) -> Result<Status> {
        let options = StreamingOptions::parse(&self.words)?;
        let streaming = Streaming::new(&options.properties, options.partitioner.as_deref())?;
        let inputs: Vec<PathBuf> = options.inputs.iter().map(|input| expand(input)).flatten_ok().try_collect()?;
        let scratch = scratch_folder()?;
        let site = Site { environment: options.environment.clone(), ..site_with(&options, scratch.path())? };
        if !options.own_flags.is_empty() {
            // Two files, as a glob such as `*.log` may name, can be the sides of a built-in job.
            return hand_over(&options, if inputs.len() == 2 { &inputs } else { &options.inputs }, site);
        }
        let script = |command: &String| Script::new(command, &site);
        let job = LocalJob {
            inputs,
            mapper: script(&options.mapper),
            combiner: options.combiner.as_ref().map(script),
            reducer: options.reducer.as_ref().map(script),
            streaming,
            timeout: None,
            tell: &|line| tell([escaped(line)]),
        };
        let output = OutputFolder::new(&options.output)?;
        let unfinished = output.staged().to_owned();
        signals::before_dying(move || {
            stop_all();
            _ = std::fs::remove_dir_all(unfinished);
        })?;
        let RecordCounts { mappers, reducers, read, mapped, written } = job.run(&output)?;
        output.publish()?;
        let [read, mapped, written] = [read, mapped, written].map(|count| count.load(Relaxed));
        let map = format!(
            "{} read {} and printed {}",
            counted(mappers, "mapper"),
            counted(read, "line"),
            counted(mapped, "record")
        );
        let parts = counted(if reducers == 0 { mappers } else { reducers as usize }, "part");
        tell([format!("{map}; {} has {} in {parts}", options.output.display(), counted(written, "line"))]);
        Ok(Status::Complete)
    }
}

/// Has `check` or the explorer take the job.
fn hand_over(options: &StreamingOptions, inputs: &[PathBuf], site: Site) -> Result<Status> {
    fn parsed<T: Args + FromArgMatches>(options: &StreamingOptions, inputs: &[PathBuf], command: &str) -> Result<T> {
        let own = options.own_flags.iter().filter(|flag| *flag != command).map(OsString::from);
        let definition = T::augment_args(Command::new(format!("joinscope streaming {command}")).no_binary_name(true));
        let matches = definition.try_get_matches_from(own.chain(options.as_flags(inputs)));
        matches
            .and_then(|it| T::from_arg_matches(&it))
            .map_err(|error| anyhow!("{}", error.to_string().trim().trim_start_matches("error: ")))
    }
    // Only `check` knows faults by name.
    if options.own_flags.iter().any(|flag| flag == CHECK || flag.starts_with(&format!("{EXPLORE}="))) {
        let mut check: CheckArgs = parsed(options, inputs, CHECK)?;
        check.work.site = site;
        return check.execute();
    }
    ensure!(has_screen(), "{EXPLORE} needs a terminal");
    let mut explore: Explore = parsed(options, inputs, EXPLORE)?;
    explore.run.work.site = site;
    explore.execute()
}

/// The current folder, or if files are shipped, a folder of links to them and to all that the current one has.
fn site_with(options: &StreamingOptions, scratch: &Path) -> Result<Site> {
    if options.shipped.is_empty() {
        return Ok(Site::default());
    }
    let folder = scratch.join("shipped");
    std::fs::create_dir(&folder)?;
    let own = std::fs::read_dir(".")?.flatten().map(|entry| (entry.path(), entry.file_name()));
    for (path, name) in options.shipped.iter().cloned().chain(own).unique_by(|(_, name)| name.clone()) {
        symlink(std::path::absolute(path)?, folder.join(name))?;
    }
    Ok(Site { folder: Some(folder), scratch_parent: scratch.into(), ..Site::default() })
}
