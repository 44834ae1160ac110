//! What a check finds.

use serde::Serialize;

#[derive(Debug)]
pub struct Verdict {
    pub standard: Standard,
    pub trials: Vec<Trial>,
    pub faults: Vec<Fault>,
    /// Remarks for the user that are not faults.
    pub notes: Vec<String>,
}

/// Where the right answer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standard {
    Job,
    ExpectedFile,
    /// The scripts' own result on sorted input.
    Consistency,
}

/// One way in which the scripts were run.
#[derive(Debug, Serialize)]
pub struct Trial {
    pub name: String,
    pub passed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    KeyScattered,
    ValueOrder,
    LastKey,
    StaleValue,
    SplitDependent,
    NoMapOutput,
    Crash,
    Timeout,
    WrongResult,
}

impl FaultKind {
    pub fn id(self) -> &'static str {
        match self {
            Self::KeyScattered => "key-scattered",
            Self::ValueOrder => "value-order",
            Self::LastKey => "last-key",
            Self::StaleValue => "stale-value",
            Self::SplitDependent => "split-dependent",
            Self::NoMapOutput => "no-map-output",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::WrongResult => "wrong-result",
        }
    }
}

#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The cause.
    pub message: String,
    pub fix: String,
    pub evidence: Evidence,
}

/// The smallest run that shows a fault, stage by stage. A stage that was not reached is `None`.
#[derive(Debug, Default)]
pub struct Evidence {
    pub input: Vec<InputLine>,
    pub map_output: Option<String>,
    /// What each reducer reads.
    pub reducer_inputs: Vec<String>,
    pub expected: Option<String>,
    /// What was different, if `expected` is the scripts' own result in another run and not known to be right.
    pub other_run: Option<&'static str>,
    pub actual: Option<String>,
    /// Long results leave out the lines that they share.
    pub omits_shared_lines: bool,
    /// The end of the failed script's stderr.
    pub stderr: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct InputLine {
    pub file: String,
    /// None for a header, and for a line that the check added.
    pub line: Option<u64>,
    pub text: String,
    /// The split of its file that the line was in, from 1, if the file was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<usize>,
}
