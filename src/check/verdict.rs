//! What a check finds. `report` puts it into words.

use itertools::Itertools;
use serde::Serialize;

use super::trials::{Edge, Failure};
use crate::job::{How, Pair, Plan};
use crate::streaming::{Excerpt, FailureCause, ScriptRole};

pub struct Verdict {
    pub standard: Standard,
    /// The job, if it is the standard.
    pub plan: Option<Plan>,
    pub inputs: Vec<InputSummary>,
    pub trials: Vec<(Trial, Outcome)>,
    pub faults: Vec<Fault>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub struct InputSummary {
    pub title: String,
    /// How it was read, and its number of fields, if it was read as a table.
    pub reading: Option<(String, usize)>,
}

/// Where the right answer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standard {
    Job,
    Solution,
    ExpectedFile,
    /// The scripts' own result on sorted input.
    Consistency,
}

/// One way in which the scripts are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    LocalTest,
    /// The user's lines as Hadoop would run them, with one reducer if the job has any.
    GivenLines {
        is_map_only: bool,
    },
    Generated,
    Crowded,
    ValueOrders,
    Splits,
    Reducers(u32),
    Combiner,
    AllAtOnce,
    IdleReducer,
    /// With the input's number of lines.
    Slices(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Failed,
    /// It showed no fault of its own, but another fault keeps it from giving the right result.
    Hidden,
    NotRun,
}

pub struct Fault {
    pub cause: Cause,
    /// Options under which the scripts, unchanged, were tried and did not have this fault or any new one.
    pub cure: Option<Cure>,
    pub evidence: Evidence,
}

/// In the order in which faults are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    Timeout,
    Crash,
    NoMapOutput,
    FirstKey,
    LastKey,
    StaleValue,
    NotAdded,
    ColumnOrder,
    WrongResult,
    ValueOrder,
    SplitDependent,
    KeyScattered,
}

#[derive(Debug)]
pub enum Cause {
    Failed(ScriptFailure),
    FailsWhenIdle(Failure),
    NoMapOutput(InputSummary),
    /// A key's result changes when another key comes before or after it.
    AtEdge(Edge, EdgeEffect),
    /// `is_borrowed` if a key with no partner gets one.
    Leaks {
        is_borrowed: bool,
    },
    NotAdded,
    ColumnOrder,
    ValueOrder,
    Splits,
    NeedsOneMapper,
    Combiner,
    /// Right after `sort`, but not once Hadoop has cut the lines and joined them again.
    Framing,
    Scattered(Scattering),
    /// Only a combination of Hadoop's choices shows it.
    Combination,
    /// `is_lucky` if the result on the user's own lines is right.
    Wrong {
        mistake: Mistake,
        is_lucky: bool,
    },
}

#[derive(Debug)]
pub struct ScriptFailure {
    pub failure: Failure,
    pub command: String,
    /// The name and text of each script that the command names.
    pub sources: Vec<(String, String)>,
    pub is_confined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeEffect {
    Lost,
    Extra,
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scattering {
    /// The whole line is the key, and this sign separates its fields.
    NoTab(char),
    ValuesInKey,
    /// Each key is in one reducer, and the result needs several keys together.
    PartsDiffer,
}

#[derive(Clone, Debug)]
pub enum Mistake {
    MergedKeys,
    /// Of the keys that share a total, only one is in it.
    TotalReplaced,
    /// The scripts compute something else, on every input that this was tried on.
    OtherQuestion(Question),
    /// Right on a few lines of a key, and wrong on this many.
    ManyValues(usize),
    NotTheExpectedFile,
    /// The lines of each side, and whether the result has the right number of rows.
    Unexplained {
        lines: Pair<usize>,
        has_its_rows: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Question {
    EachKeyOnce,
    Join(How),
    CountsRightLines,
    KeepsRepeats,
    DropsRepeats,
}

#[derive(Clone, Debug, Default)]
pub struct Cure {
    /// Each as `-D` takes it.
    pub properties: Vec<String>,
    pub partitioner: Option<&'static str>,
    pub is_one_reducer: bool,
}

/// A remark that is not a fault.
#[derive(Debug)]
pub enum Note {
    LocalTestLacksOptions,
    /// A side that is read from its file, and so was not altered.
    SideReadWhole(String),
    FailsWhenIdle(Failure),
    /// With the place of a line that causes it, and how the scripts fail if they do.
    DirtyLines {
        place: Option<(String, u64)>,
        failure: Option<Failure>,
    },
    Sampled {
        lines: usize,
        total: u64,
    },
    IgnoredOption(String),
    Utf16(String),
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
    pub other_run: Option<Contrast>,
    pub actual: Option<String>,
    /// `expected` and `actual` have only the rows that differ.
    pub omits_shared_rows: bool,
    pub reducers: u32,
    /// How many times any combiner was run.
    pub combines: u8,
    /// How the run was arranged to get past other faults.
    pub detours: Vec<Detour>,
    /// The end of each script's stderr; of a run that failed, only the failed script's.
    pub stderr: Vec<(ScriptRole, String)>,
}

/// The run that a result is compared with.
#[derive(Clone, Copy, Debug)]
pub enum Contrast {
    OneReducer,
    KeysApart,
    NotAtEdge(Edge),
    FilesUncut,
    AfterSort,
    OtherOrder,
    Combines(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Detour {
    Sentinel(Edge),
    KeysApart,
    FirstLineTwice,
    OneMapper,
    AnyColumnOrder,
}

#[derive(Debug, Serialize)]
pub struct InputLine {
    pub file: String,
    /// None for a line that the check added.
    pub line: Option<u64>,
    pub text: String,
    /// The split of its file that the line was in, from 1, if the file was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<usize>,
}

impl Evidence {
    /// The same run, to be recorded.
    pub fn excerpt(&self) -> Excerpt {
        let mut lines = self.input.iter().collect_vec();
        lines.sort_by_cached_key(|line| (self.input.iter().position(|it| it.file == line.file), line.split));
        let split =
            |lines: &[&InputLine]| (lines[0].file.clone(), lines.iter().map(|it| it.text.as_bytes().into()).collect());
        let splits = lines.chunk_by(|a, b| (&a.file, a.split) == (&b.file, b.split)).map(split).collect();
        let value_order = self.reducer_inputs.iter().flat_map(|input| input.lines()).map(Vec::from).collect();
        Excerpt { value_order, combines: self.combines, ..Excerpt::of_splits(splits) }
    }
}

impl Verdict {
    pub fn kinds(&self) -> Vec<FaultKind> {
        let mut kinds: Vec<_> = self.faults.iter().map(|fault| fault.cause.kind()).collect();
        kinds.dedup();
        kinds
    }
}

impl Cause {
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::Failed(ScriptFailure { failure, .. }) | Self::FailsWhenIdle(failure) => match failure.cause {
                FailureCause::Timeout(_) => FaultKind::Timeout,
                FailureCause::NotText => FaultKind::WrongResult,
                _ => FaultKind::Crash,
            },
            Self::NoMapOutput(_) => FaultKind::NoMapOutput,
            Self::AtEdge(Edge::First, _) => FaultKind::FirstKey,
            Self::AtEdge(Edge::Last, _) => FaultKind::LastKey,
            Self::Leaks { .. } => FaultKind::StaleValue,
            Self::NotAdded => FaultKind::NotAdded,
            Self::ColumnOrder => FaultKind::ColumnOrder,
            Self::ValueOrder => FaultKind::ValueOrder,
            Self::Splits | Self::NeedsOneMapper => FaultKind::SplitDependent,
            Self::Scattered(_) => FaultKind::KeyScattered,
            Self::Combiner | Self::Framing | Self::Combination | Self::Wrong { .. } => FaultKind::WrongResult,
        }
    }
}

impl FaultKind {
    pub fn id(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Crash => "crash",
            Self::NoMapOutput => "no-map-output",
            Self::FirstKey => "first-key",
            Self::LastKey => "last-key",
            Self::StaleValue => "stale-value",
            Self::NotAdded => "not-added",
            Self::ColumnOrder => "column-order",
            Self::WrongResult => "wrong-result",
            Self::ValueOrder => "value-order",
            Self::SplitDependent => "split-dependent",
            Self::KeyScattered => "key-scattered",
        }
    }
}
