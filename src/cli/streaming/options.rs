//! Hadoop Streaming's own options. They have one dash and several letters, which clap cannot read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::cli::args::NO_REDUCER;
use crate::streaming::{MAPS, REDUCERS};
use crate::text::closest;

const NAMES: [&str; 12] = [
    "input",
    "output",
    "mapper",
    "reducer",
    "combiner",
    "file",
    "files",
    "D",
    "jobconf",
    "cmdenv",
    "partitioner",
    "numReduceTasks",
];
pub const CHECK: &str = "--check";
pub const EXPLORE: &str = "--explore";
/// A cluster asks for two splits by default.
const DEFAULT_MAPS: u32 = 2;
/// Options with no value, which change nothing in a job's result.
const IGNORED: [&str; 3] = ["verbose", "info", "debug"];

#[derive(Default)]
pub struct StreamingOptions {
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    pub mapper: String,
    pub combiner: Option<String>,
    pub reducer: Option<String>,
    /// Each file, and its name in a task's folder.
    pub shipped: Vec<(PathBuf, OsString)>,
    pub properties: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub partitioner: Option<String>,
    /// joinscope's own flags, such as `--check`, with their values.
    pub own_flags: Vec<String>,
}

impl StreamingOptions {
    pub fn parse(words: &[String]) -> Result<Self> {
        let opens_another_command = words.iter().any(|word| word == CHECK || word.starts_with(EXPLORE));
        let (mut options, mut words, mut reducers) = (Self::default(), words.iter().peekable(), None);
        while let Some(word) = words.next() {
            let name = word
                .strip_prefix('-')
                .with_context(|| format!("{word} belongs to no option; is a command's quote missing?"))?;
            let name = name.trim_start_matches('-');
            if let Some(property) = name.strip_prefix('D').filter(|rest| !rest.is_empty()) {
                options.properties.push(property.to_owned());
                continue;
            } else if IGNORED.contains(&name) {
                continue;
            } else if !NAMES.contains(&name) && word.starts_with("--") && opens_another_command {
                options.own_flags.push(word.clone());
                options.own_flags.extend(words.next_if(|next| !next.starts_with('-')).cloned());
                continue;
            } else if !NAMES.contains(&name) {
                let meant = closest(name, NAMES).filter(|meant| !name.starts_with(meant));
                bail!(
                    "{word} is not an option here{}",
                    meant.map(|meant| format!("; did you mean -{meant}?")).unwrap_or_default()
                );
            }
            let value = words.next().with_context(|| format!("{word} needs a value"))?;
            let mut values =
                || [value].into_iter().chain(words.peeking_take_while(|next| !next.starts_with('-'))).collect_vec();
            match name {
                "input" => values()
                    .into_iter()
                    .flat_map(|list| list.split(','))
                    .try_for_each(|path| local(path).map(|it| options.inputs.push(it)))?,
                "file" => values().into_iter().try_for_each(|path| options.ship(path, None))?,
                "files" => value.split(',').try_for_each(|entry| match entry.split_once('#') {
                    Some((path, name)) => options.ship(path, Some(name)),
                    None => options.ship(entry, None),
                })?,
                "output" => options.output = local(value)?,
                "mapper" => options.mapper = command(value)?,
                "combiner" => options.combiner = Some(command(value)?),
                "reducer" => options.reducer = Some(command(value)?),
                "partitioner" => options.partitioner = Some(value.clone()),
                "numReduceTasks" => reducers = Some(value.as_str()),
                "cmdenv" => {
                    let (name, value) = value.split_once('=').context("-cmdenv takes NAME=VALUE")?;
                    options.environment.push((name.into(), value.into()));
                }
                _ => options.properties.push(value.clone()),
            }
        }
        let given = [
            !options.inputs.is_empty(),
            !options.output.as_os_str().is_empty() || opens_another_command,
            !options.mapper.is_empty(),
        ];
        NAMES.iter().zip(given).try_for_each(|(name, is_given)| {
            is_given.then_some(()).with_context(|| format!("name the job's -{name}"))
        })?;
        let none = options.reducer.take_if(|reducer| reducer == NO_REDUCER).map(|_| "0");
        options.properties.extend(none.or(reducers).map(|count| format!("{REDUCERS}={count}")));
        options.properties.insert(0, format!("{MAPS}={DEFAULT_MAPS}"));
        Ok(options)
    }

    /// The same job as `check` and the explorer take it, on `inputs`.
    pub fn as_flags(&self, inputs: &[PathBuf]) -> Vec<OsString> {
        let scripts = [
            ("mapper", Some(self.mapper.as_str())),
            ("combiner", self.combiner.as_deref()),
            ("reducer", self.reducer.as_deref().or(Some("cat"))),
            ("partitioner", self.partitioner.as_deref()),
        ];
        let scripts = scripts.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        let properties = self.properties.iter().flat_map(|property| ["-D".into(), property.clone()]);
        scripts
            .chain(properties)
            .chain(["--".into()])
            .map(OsString::from)
            .chain(inputs.iter().map(OsString::from))
            .collect()
    }

    fn ship(&mut self, path: &str, name: Option<&str>) -> Result<()> {
        let path = local(path)?;
        ensure!(path.exists(), "{} cannot be shipped, as it does not exist", path.display());
        let name = name
            .map_or(path.as_path(), Path::new)
            .file_name()
            .with_context(|| format!("{} has no name", path.display()))?;
        self.shipped.push((path.clone(), name.to_owned()));
        Ok(())
    }
}

fn local(path: &str) -> Result<PathBuf> {
    let path = path.strip_prefix("file://").or(path.strip_prefix("file:")).unwrap_or(path);
    ensure!(!path.contains("://"), "{path} is not on this machine; name a local path");
    Ok(path.into())
}

fn command(text: &str) -> Result<String> {
    ensure!(
        text != "aggregate" && !text.starts_with("org.apache."),
        "{text} is a Java class, and only scripts can be run; `cat` is the identity"
    );
    Ok(text.to_owned())
}
