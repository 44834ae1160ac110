//! Following a job through the log of Hadoop's client, and stopping it.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use bstr::io::BufReadExt;
use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process_group};

use super::commands::{Client, cannot_start, command, is_noise};
use super::paths::literal;
use crate::input::lock;
use crate::streaming::{BAD_INPUT_MARK, Counters};
use crate::text::fit;

/// How many lines of a failed job's log are shown.
const CAUSES_SHOWN: usize = 6;

pub enum Event<'a> {
    /// A line of Hadoop's own log.
    Logged(&'a str),
    /// A step that is worth a line of its own.
    Step(&'a str),
    /// Such as `map 40% reduce 0%`.
    Progress(&'a str),
}

/// What a submission has made and started, so that a signal can undo it.
#[derive(Clone)]
pub struct Leftovers {
    client: Client,
    pub(crate) made: Arc<Mutex<Made>>,
}

#[derive(Default)]
pub struct Made {
    process: Option<Pid>,
    job: Option<String>,
    /// Folders that this submission alone uses: on Hadoop's file system, and on this machine.
    pub work: Option<String>,
    pub scratch: Option<PathBuf>,
}

impl Leftovers {
    /// Makes a scratch folder on this machine, at a path that Hadoop's options can name as it is.
    pub fn with_scratch(client: &Client) -> Result<(Self, PathBuf)> {
        let is_plain = |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let wanted = std::path::absolute(std::env::temp_dir())?;
        let parent = if wanted.to_str().is_some_and(is_plain) { &wanted } else { Path::new("/tmp") };
        let created = tempfile::Builder::new().prefix("joinscope-").tempdir_in(parent);
        let scratch =
            created.with_context(|| format!("cannot make a folder in {}; set TMPDIR", parent.display()))?.keep();
        let made = Made { scratch: Some(scratch.clone()), ..Made::default() };
        Ok((Self { client: client.clone(), made: Arc::new(made.into()) }, scratch))
    }

    /// Leaves the scratch folder, for commands that will be run later.
    pub fn keep_scratch(&self) {
        lock(&self.made).scratch = None;
    }

    /// Stops what is still running, and removes what was made. This is the last step, so it cannot fail.
    pub fn remove(&self) {
        let mut guard = lock(&self.made);
        let made = std::mem::take(&mut *guard);
        if let Some(process) = made.process {
            _ = kill_process_group(process, Signal::KILL);
        }
        // A job on a cluster outlives its client.
        if let Some(job) = made.job.filter(|job| !is_local_job(job)) {
            _ = command(&self.client.words("job", &["-kill", &job])).map(|mut kill| kill.output());
        }
        if let Some(work) = made.work {
            _ = self.client.fs(&["-rm", "-r", "-f", "-skipTrash", &literal(&work)]);
        }
        if let Some(scratch) = made.scratch {
            _ = std::fs::remove_dir_all(scratch);
        }
    }

    /// Runs one of Hadoop's commands in `folder` to its end, and returns any counters that it listed.
    pub(crate) fn watch(&self, words: &[String], folder: &Path, notify: &mut dyn FnMut(Event)) -> Result<Counters> {
        let mut log = tempfile::tempfile()?;
        let mut command = command(words)?;
        // In its own process group the command does not get Ctrl+C, so our handler can stop it and clean up.
        command.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut child = {
            let mut made = lock(&self.made);
            let child = command.spawn().map_err(cannot_start)?;
            made.process = Some(Pid::from_child(&child));
            child
        };
        let (mut counters, mut causes, mut job, mut has_ended) = (Counters::default(), Vec::new(), None, false);
        for line in BufReader::new(child.stderr.take().expect("stderr is piped")).byte_lines() {
            let line = line?;
            let line = &*line.to_str_lossy();
            writeln!(log, "{line}")?;
            counters.read(line);
            notify(Event::Logged(line));
            let said = line.split_once("Job: ").map_or("", |(_, said)| said.trim());
            if let Some(id) = said.strip_prefix("Running job: ") {
                job = Some(id.to_owned());
                lock(&self.made).job.clone_from(&job);
                notify(Event::Step(&format!("running {id}")));
            } else if said.starts_with("map ") {
                notify(Event::Progress(said));
            } else if let Some(url) = said.strip_prefix("The url to track the job: ") {
                // The local runner names a page that nobody serves.
                if url.contains("application_") {
                    notify(Event::Step(&format!("follow it at {url}")));
                }
            } else if said.contains(" failed with state ") {
                has_ended = true;
                causes.push(said.to_owned());
            } else if !is_noise(line) && causes.len() < 100 {
                causes.push(line.to_owned());
            }
        }
        let succeeded = child.wait()?.success();
        let mut made = lock(&self.made);
        if made.process.take().is_none() {
            // A signal's handler has stopped the client, and is about to end the program.
            drop(made);
            loop {
                std::thread::park();
            }
        }
        made.job.take_if(|_| succeeded || has_ended);
        if succeeded {
            return Ok(counters);
        }
        let causes = causes.iter().filter(|line| !line.ends_with(BAD_INPUT_MARK)).unique().take(CAUSES_SHOWN);
        let task_logs = job.filter(|job| !is_local_job(job)).map_or_else(String::new, |job| {
            format!(", and `yarn logs -applicationId {}` has the tasks' own", job.replacen("job", "application", 1))
        });
        bail!(
            "Hadoop failed, and the output folder is as it was:\n{}Its whole log is in {}{task_logs}. \
             If the nodes cannot run this program, give them one with --binary.",
            causes.map(|line| format!("  {}\n", fit(line, 300))).join(""),
            kept(log)?.display()
        )
    }
}

/// Gives an unnamed temporary file a name that outlives the program.
fn kept(mut log: File) -> io::Result<PathBuf> {
    let mut named = tempfile::Builder::new().prefix("joinscope-hadoop-").suffix(".log").tempfile()?;
    log.rewind()?;
    io::copy(&mut log, &mut named)?;
    Ok(named.keep()?.1)
}

fn is_local_job(id: &str) -> bool {
    id.starts_with("job_local")
}
