//! Job files, and the ones that are built in.

use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::spec::{FORMAT_VERSION, Job};
use crate::text::{closest, listed};

const BUILT_IN: [&str; 2] =
    [include_str!("../../assets/jobs/campus.toml"), include_str!("../../assets/jobs/shop.toml")];
const MAX_FILE_BYTES: u64 = 1 << 20;

impl Job {
    /// The built-in jobs, the default one first.
    pub fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|text| Self::from_toml(text).expect("built-in jobs are valid"))
    }

    /// A built-in job by name, or else a job file by path.
    pub fn load(name: &str) -> Result<Self> {
        if let Some(job) = Self::built_in().find(|job| job.name.eq_ignore_ascii_case(name)) {
            return Ok(job);
        }
        let file = std::fs::File::open(name).map_err(|error| {
            let names: Vec<String> = Self::built_in().map(|job| job.name).collect();
            anyhow!("cannot read the job file {name}: {error}. The built-in jobs are {}", listed(names))
        })?;
        let mut text = String::new();
        let read = encoding_rs_io::DecodeReaderBytes::new(file).take(MAX_FILE_BYTES + 1).read_to_string(&mut text);
        let length = read.with_context(|| format!("cannot read the job file {name}"))?;
        ensure!(length as u64 <= MAX_FILE_BYTES, "{name} is over 1 MiB, so it is not a job file");
        Self::from_toml(&text).map_err(|error| anyhow!("{name}:{error}"))
    }

    /// Errors start with the line number.
    pub fn from_toml(text: &str) -> Result<Self> {
        let table: toml::Table = toml::from_str(text).map_err(|error| located(text, &error))?;
        let version = table.get("version").and_then(toml::Value::as_integer).unwrap_or(1);
        if version > i64::from(FORMAT_VERSION) {
            bail!("1: this job file has version {version}, and needs a newer joinscope");
        }
        toml::from_str(text).map_err(|error| located(text, &error))
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a job holds only what TOML can")
    }
}

fn located(text: &str, error: &toml::de::Error) -> anyhow::Error {
    let offset = error.span().map_or(0, |span| span.start);
    let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    let message = error.message().trim_end();
    // serde quotes the unknown name first, then those that it expected.
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next().and_then(|typed| closest(typed, quoted).map(|meant| (typed, meant))) {
        Some((typed, meant)) => anyhow!("{line}: unknown name `{typed}`; did you mean `{meant}`?"),
        None => anyhow!("{line}: {message}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_job_loads_unchanged() {
        for job in Job::built_in() {
            assert_eq!(Job::from_toml(&job.to_toml()).unwrap(), job);
        }
    }

    #[test]
    fn a_typo_is_named_with_its_line() {
        let error = Job::from_toml("on = 'id'\ngroupby = ['os']\n").unwrap_err();
        assert_eq!(error.to_string(), "2: unknown name `groupby`; did you mean `group_by`?");
    }

    #[test]
    fn a_later_version_asks_for_a_later_program() {
        let error = Job::from_toml("version = 2\nnovelty = 1").unwrap_err();
        assert!(error.to_string().contains("newer joinscope"));
    }
}
