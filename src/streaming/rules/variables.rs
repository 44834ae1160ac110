//! The job's configuration, as Hadoop puts it in a script's environment.

use std::path::Path;

use super::properties::{OLD_NAMES, REDUCERS, Streaming};

const JOB: &str = "local1_0001";
/// The settings that Hadoop has a default for, and that a script has reason to read.
const DEFAULTS: [(&str, &str); 7] = [
    ("mapreduce.job.name", "streamjob.jar"),
    ("mapreduce.job.queuename", "default"),
    ("mapreduce.framework.name", "local"),
    ("mapreduce.map.maxattempts", "4"),
    ("mapreduce.reduce.maxattempts", "4"),
    ("mapreduce.task.timeout", "600000"),
    ("mapreduce.output.fileoutputformat.compress", "false"),
];

/// One mapper or reducer of a job. A combiner runs in its mapper's task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Task {
    pub is_map: bool,
    /// From 0, among the tasks of its kind.
    pub number: usize,
    /// How many the job has.
    pub reducers: u32,
    pub split: Option<InputSplit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InputSplit {
    pub url: String,
    pub start: usize,
    pub length: usize,
}

impl InputSplit {
    /// A file's name as Hadoop gives it to a mapper.
    pub fn url_of(path: &Path) -> String {
        format!("file:{}", std::path::absolute(path).unwrap_or_else(|_| path.into()).display())
    }
}

impl Streaming {
    /// The environment of `task`, in a job with `maps` mappers that reads the files at `inputs`.
    pub(crate) fn variables(&self, task: &Task, maps: usize, inputs: &[String]) -> Vec<(String, String)> {
        let id = format!("{JOB}_{}_{:06}", if task.is_map { 'm' } else { 'r' }, task.number);
        let (user, output) = (std::env::var("USER").unwrap_or_else(|_| "hadoop".into()), "file:/output");
        let mut own = vec![
            ("mapreduce.job.id", format!("job_{JOB}")),
            ("mapreduce.job.maps", maps.to_string()),
            (REDUCERS, task.reducers.to_string()),
            ("mapreduce.job.user.name", user),
            ("mapreduce.job.working.dir", "file:/".into()),
            (
                "mapreduce.input.fileinputformat.inputdir",
                inputs.iter().take(100).cloned().collect::<Vec<_>>().join(","),
            ),
            ("mapreduce.input.fileinputformat.numinputfiles", inputs.len().to_string()),
            ("mapreduce.output.fileoutputformat.outputdir", output.into()),
            ("mapreduce.task.id", format!("task_{id}")),
            ("mapreduce.task.attempt.id", format!("attempt_{id}_0")),
            ("mapreduce.task.output.dir", format!("{output}/_temporary/0/_temporary/attempt_{id}_0")),
            ("mapreduce.task.partition", task.number.to_string()),
            ("mapreduce.task.ismap", task.is_map.to_string()),
        ];
        own.extend(task.split.iter().flat_map(|split| {
            [
                ("mapreduce.map.input.file", split.url.clone()),
                ("mapreduce.map.input.start", split.start.to_string()),
                ("mapreduce.map.input.length", split.length.to_string()),
            ]
        }));
        let of_job = self.properties.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut variables = Vec::new();
        for (name, value) in
            DEFAULTS.into_iter().chain(of_job).chain(own.iter().map(|(name, value)| (*name, &value[..])))
        {
            let old = OLD_NAMES.iter().find(|(new, _)| *new == name).map(|(_, old)| *old);
            for name in [name].into_iter().chain(old) {
                variables.push((name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.to_owned()));
            }
        }
        variables
    }
}
