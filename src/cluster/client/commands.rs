//! Hadoop's own commands: finding them, and using its file system through them.

use std::env;
use std::fmt;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::locale::utf8_locale;
use super::paths::{ListedFile, NO_COLONS, as_url};
use super::site::Site;

/// Where releases and vendors keep the Streaming jar, from Hadoop's home.
const JAR_FOLDERS: [&str; 2] = ["share/hadoop/tools/lib", "../hadoop-mapreduce"];

#[derive(Clone)]
pub struct Client {
    hadoop: String,
    /// The words that start a Streaming job.
    pub(crate) streaming: Vec<String>,
    /// Whether Hadoop's default file system is this machine's, so that nothing needs uploading.
    pub(crate) is_local: bool,
    pub(crate) site: Site,
}

impl Client {
    /// The installed Hadoop, if there is one.
    pub fn find(jar: Option<&Path>) -> Result<Option<Self>> {
        let home = env::var_os("HADOOP_HOME").map(PathBuf::from);
        let program =
            |name| which::which(name).ok().or_else(|| which::which(home.as_ref()?.join("bin").join(name)).ok());
        let Some(hadoop) = program("hadoop") else { return Ok(None) };
        let around = hadoop.canonicalize()?.ancestors().nth(2).map(Path::to_owned);
        let jar = match jar {
            Some(jar) => Some(jar.canonicalize().with_context(|| format!("cannot read {}", jar.display()))?),
            None => home.iter().chain(&around).find_map(|home| streaming_jar(home)),
        };
        let text = |path: &Path| Ok::<_, anyhow::Error>(std::path::absolute(path)?.to_string_lossy().into_owned());
        // The jar comes first, because `mapred streaming` is new in Hadoop 3.
        let streaming = match (jar, program("mapred")) {
            (Some(jar), _) => vec![text(&hadoop)?, "jar".into(), text(&jar)?],
            (None, Some(mapred)) => vec![text(&mapred)?, "streaming".into()],
            (None, None) => return Err(anyhow!("Hadoop's Streaming jar was not found; name it with --streaming-jar")),
        };
        let mut client = Self { hadoop: text(&hadoop)?, streaming, ..Self::assumed() };
        let usage = client.fs(&["-df", "/"])?;
        let file_system = usage.lines().find_map(|line| as_url(line.split(' ').next()?.as_ref())).unwrap_or_default();
        client.is_local = file_system.starts_with("file:");
        client.site = Site::read(home.iter().chain(&around), file_system);
        Ok(Some(client))
    }

    /// A usual cluster's commands, to print where there is no Hadoop to ask.
    pub fn assumed() -> Self {
        Self {
            hadoop: "hadoop".into(),
            streaming: vec!["mapred".into(), "streaming".into()],
            is_local: false,
            site: Site::default(),
        }
    }

    /// The words of a `hadoop` command.
    pub(crate) fn words(&self, tool: &str, arguments: &[impl AsRef<str>]) -> Vec<String> {
        let arguments = arguments.iter().map(AsRef::as_ref);
        [self.hadoop.as_str(), tool].into_iter().chain(arguments).map(str::to_owned).collect()
    }

    /// Runs `hadoop fs`, and returns what it printed.
    pub(crate) fn fs(&self, arguments: &[&str]) -> Result<String> {
        self.read(arguments, false, |out| Ok(std::io::read_to_string(out)?))
    }

    /// What `hadoop fs -ls` finds, or nothing if there is no such path.
    pub(crate) fn list(&self, flags: &[&str], pattern: &str) -> Result<Option<Vec<ListedFile>>> {
        match self.fs(&[&["-ls"], flags, &[pattern]].concat()) {
            Ok(listing) => Ok(Some(listing.lines().filter_map(ListedFile::parse).collect())),
            Err(error) if error.downcast_ref::<FsFailure>().is_some_and(|failure| failure.is_missing_path) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Runs `hadoop fs`, and hands its output to `take`. With `stops_early`, it is killed if output is left unread.
    pub(crate) fn read<T>(
        &self,
        arguments: &[impl AsRef<str>],
        stops_early: bool,
        take: impl FnOnce(&mut (dyn Read + Send)) -> Result<T>,
    ) -> Result<T> {
        let mut complaints = tempfile::tempfile()?;
        let mut command = command(&self.words("fs", arguments))?;
        let mut child = command.stdout(Stdio::piped()).stderr(complaints.try_clone()?).spawn().map_err(cannot_start)?;
        let mut out = child.stdout.take().expect("stdout is piped");
        let taken = take(&mut out);
        let was_stopped = (stops_early || taken.is_err()) && out.read(&mut [0])? > 0;
        if was_stopped {
            child.kill()?;
        }
        drop(out);
        let status = child.wait()?;
        complaints.rewind()?;
        let said = std::io::read_to_string(complaints).unwrap_or_default();
        let causes: Vec<&str> = said.lines().filter(|line| !is_noise(line)).collect();
        // A glob fails on any name with a colon that it has to look at.
        let has_colon = !status.success() && said.contains("Relative path in absolute URI");
        ensure!(!has_colon, "{NO_COLONS}, and met one; rename that file:\n{}", causes.first().unwrap_or(&""));
        let is_missing_path = causes.iter().any(|line| line.contains("No such file or directory"));
        let failure = FsFailure { operation: arguments[0].as_ref().into(), causes: causes.join("\n"), is_missing_path };
        ensure!(was_stopped || status.success(), failure);
        taken
    }
}

/// `hadoop fs` started, and failed.
#[derive(Debug)]
struct FsFailure {
    operation: String,
    /// In Hadoop's own words.
    causes: String,
    is_missing_path: bool,
}

impl fmt::Display for FsFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`hadoop fs {}` failed:\n{}", self.operation, self.causes)
    }
}

impl std::error::Error for FsFailure {}

pub const NO_HADOOP: &str = "there is no `hadoop` on PATH. Add Hadoop's bin folder to PATH or set HADOOP_HOME; \
    `joinscope run` gives the same result on this machine, and --dry-run prints the command";

pub fn command(words: &[String]) -> Result<Command> {
    if let Some(word) = words.iter().find(|word| !word.is_ascii() && utf8_locale().is_none()) {
        bail!("Java cannot read {word} without a UTF-8 locale, and `locale -a` lists none; install one");
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(utf8_locale().map(|locale| ("LC_ALL", locale))).stdin(Stdio::null());
    // The counters are printed only at this level.
    command.env("HADOOP_ROOT_LOGGER", "INFO,console");
    Ok(command)
}

/// Gives no advice on PATH, since `hadoop` has been found by now.
pub fn cannot_start(error: io::Error) -> anyhow::Error {
    anyhow!("cannot start Hadoop's command: {error}")
}

/// Routine log lines, Java's own warnings about Hadoop's code, and the frames of stack traces.
pub fn is_noise(line: &str) -> bool {
    line.trim().is_empty()
        || line.starts_with('\t')
        || line.starts_with("WARNING: ")
        || line.contains(" INFO ")
        || line.contains(" WARN ")
}

fn streaming_jar(home: &Path) -> Option<PathBuf> {
    let files = JAR_FOLDERS.iter().flat_map(|folder| home.join(folder).read_dir()).flatten().flatten();
    let is_jar = |name: &str| name.starts_with("hadoop-streaming") && name.ends_with(".jar");
    files.filter(|file| file.file_name().to_str().is_some_and(is_jar)).map(|file| file.path()).min()
}
